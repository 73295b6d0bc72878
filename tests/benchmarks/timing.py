"""What the benchmarks share: clocks, the tables that they print, and their command line."""

import argparse
import time
from statistics import median

import treealgo as ta

THREADS = 2
# A model may put off work until it first predicts, so growth is timed with this many predictions.
FIRST_ROWS = 1_000


def seconds(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def race(ours, theirs, repeats):
    """Time the two in turn. Gives median times, the median ratio, and what each returned."""
    ours()
    runs = [(seconds(ours), seconds(theirs)) for _ in range(repeats)]
    mine, others = ([run[side][0] for run in runs] for side in (0, 1))
    ratio = median(other / own for own, other in zip(mine, others, strict=True))
    return median(mine), median(others), ratio, runs[0][0][1], runs[0][1][1]


def grown(data, algorithm="cart", *, grow=ta.grow, threads=THREADS, **options):
    """Our model of some training rows, once it has predicted the first held-out rows."""
    X, y, X_test, _ = data
    model = grow(X, y, algorithm, threads=threads, **options)
    ta.predict(model, X_test[:FIRST_ROWS], threads=threads)
    return model


def fitted(data, estimator, **options):
    """The same for an estimator."""
    X, y, X_test, _ = data
    estimator.fit(X, y, **options).predict(X_test[:FIRST_ROWS])
    return estimator


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def shown(time):
    if time >= 0.2:
        return f"{time:.2f} s"
    return f"{time * 1e3:.3g} ms" if time >= 1e-3 else f"{time * 1e6:.0f} µs"


def quality(predicted, y):
    if y.dtype.kind == "f":
        return f"{1 - ((predicted - y) ** 2).mean() / y.var():.3f}"
    return f"{(predicted == y).mean():.3f}"


def parser_for(sections, description):
    """A command line that takes the names of some of these functions."""
    by_name = {each.__name__: each for each in sections}

    def section(name):
        if name not in by_name:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(by_name)}")
        return by_name[name]

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "sections", nargs="*", type=section, default=sections, help=", ".join(by_name)
    )
    return parser
