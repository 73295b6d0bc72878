"""How fast the command line reads CSV: python tests/benchmarks/reading.py [--megabytes 20]

Each file is read to the typed columns that `grow` is given, and by `pandas.read_csv`, which
leaves dates and prices as text. Times are the least of three, by the clock and for all cores.
Exits with 1 if a file takes more than twice as long as pandas by the clock.
"""

import argparse
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from treealgo.cli.notation import Notation
from treealgo.cli.reading.frames import read_training

TARGET, REPEATS = 2, 3


def floats(rng, rows):
    return {f"x{i}": rng.normal(size=rows) for i in range(20)}


def rounded(rng, rows):
    """Measurements of six digits, of which one in twenty is missing."""
    columns = rng.uniform(0, 10_000, (20, rows)).round(2)
    columns[rng.random(columns.shape) < 0.05] = np.nan
    return {f"x{i}": column for i, column in enumerate(columns)}


def integers(rng, rows):
    return {f"x{i}": rng.integers(10 ** (1 + i % 6), size=rows) for i in range(20)}


def customers(rng, rows):
    """An identifier, text with few levels and some quotes, dates, numbers and gaps."""
    levels = ["Yes", "No", "No internet service", "Bank transfer, automatic", None]
    days = pd.date_range("2010-01-01", periods=3000).strftime("%m/%d/%Y")
    return {
        "id": [f"{number:07}-ABCDE" for number in rng.permutation(rows)],
        **{f"service{i}": rng.choice(levels, rows) for i in range(14)},
        "joined": rng.choice(days, rows),
        "tenure": rng.integers(72, size=rows),
        "charges": rng.uniform(18, 9000, rows).round(2),
    }


def sales(rng, rows):
    """As a spreadsheet shows them: times and prices that hardly ever repeat."""
    moments = pd.to_datetime(rng.integers(10**9, 2 * 10**9, rows), unit="s")
    return {
        "ordered": moments.strftime("%m/%d/%Y %H:%M:%S"),
        "sent": moments,
        "price": [f"${amount:,.2f}" for amount in rng.uniform(0, 50_000, rows)],
        "discount": [f"{share}%" for share in rng.integers(60, size=rows)],
        "region": rng.choice(["North", "South", "East", "West"], rows),
    }


def write(path, columns, megabytes):
    def text(rows):
        rng = np.random.default_rng(0)
        table = pd.DataFrame(columns(rng, rows) | {"y": rng.choice(["no", "yes"], rows)})
        return table.to_csv(index=False)

    path.write_text(text(int(megabytes * 1e6 * 1000 / len(text(1000)))))


def seconds(read, path):
    """By the clock, and of the processors."""

    def once():
        start = np.array([time.perf_counter(), time.process_time()])
        read(path)
        return np.array([time.perf_counter(), time.process_time()]) - start

    return np.min([once() for _ in range(REPEATS)], axis=0)


def read_typed(path):
    with warnings.catch_warnings(action="ignore"):
        return read_training(path, Notation(), "y", regression=False).X


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    megabytes = parser.parse_args().megabytes
    print("| file | treealgo | pandas | ratio | of CPU times |\n|---|---|---|---|---|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for columns in (floats, rounded, integers, customers, sales):
            path = Path(folder, "table.csv")
            write(path, columns, megabytes)
            ours, theirs = seconds(read_typed, path), seconds(pd.read_csv, path)
            ratio, of_cpu = ours / theirs
            ratios.append(ratio)
            times = f"{ours[0]:.2f} s | {theirs[0]:.2f} s"
            print(f"| {columns.__name__} | {times} | {ratio:.1f} | {of_cpu:.1f} |")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
