"""The figures of docs/performance.md. Run it on a quiet machine:

    python tests/benchmarks/speed.py [--chart FILE] [SECTION ...]

It needs the `dev` extra and lightgbm. Weka and R's rpart are used if they are installed.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from contextlib import suppress
from functools import partial
from statistics import median

import cases
import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealgo as ta

THREADS = 2
CHARTED = {}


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


def versus(name, data, algorithm, model, *, weights=None, threads=THREADS, repeats=5):
    X, y, X_test, y_test = data
    mine, other, ratio, tree, model = race(
        lambda: ta.grow(X, y, algorithm, weights=weights, threads=threads),
        lambda: model.fit(X, y, sample_weight=weights),
        repeats,
    )
    CHARTED[name] = ratio
    leaves = f"{len(list(ta.leaves(tree))):,} / {model.get_n_leaves():,}"
    scores = (
        f"{quality(ta.predict(tree, X_test), y_test)} / {quality(model.predict(X_test), y_test)}"
    )
    row(name, shown(mine), shown(other), f"{ratio:.3g}", leaves, scores)


def growth():
    header("case", "treealgo", "scikit-learn", "speed-up", "leaves", "accuracy or R²")
    data, classifier = cases.classes(100_000), DecisionTreeClassifier(random_state=0)
    for name in ("gini", "entropy"):
        model = DecisionTreeClassifier(criterion=name, random_state=0)
        versus(f"100,000 × 20, {name}", data, ta.cart(criterion=name), model)
        versus(f"100,000 × 20, {name}, one thread", data, ta.cart(criterion=name), model, threads=1)
    regression = ta.cart(criterion="squared_error", stop="max_depth(12)")
    regressor = DecisionTreeRegressor(max_depth=12, random_state=0)
    versus("100,000 × 20, regression to depth 12", cases.numbers(100_000), regression, regressor)
    weights, gappy = np.random.default_rng(0).uniform(0.5, 2, 100_000), cases.with_gaps(data, 0.1)
    versus("100,000 × 20, weights and 10% gaps", gappy, "cart", classifier, weights=weights)


def custom():
    header("case", "treealgo", "scikit-learn's Gini", "speed-up", "leaves", "accuracy")
    data, classifier = cases.classes(100_000), DecisionTreeClassifier(random_state=0)
    for name in ("twoing", "tsallis"):
        algorithm = ta.cart(criterion=getattr(cases, name))
        versus(f"100,000 × 20, {name} in NumPy", data, algorithm, classifier)


def public():
    header("case", "treealgo", "scikit-learn", "speed-up", "leaves", "training accuracy")
    for name, repeats in (("LetterRecognition", 21), ("Shuttle", 21), ("iris", 301)):
        classifier = DecisionTreeClassifier(random_state=0)
        versus(name, cases.public(name), "cart", classifier, repeats=repeats)


def folds():
    header("100 folds of", "scikit-learn", "`gini`", "speed-up", "Gini in NumPy", "speed-up")
    for name in ("iris", "wine", "breast_cancer", "digits"):
        X, y, is_test = cases.folds(name)

        def theirs(X=X, y=y, is_test=is_test):
            model = DecisionTreeClassifier(random_state=0)
            return [model.fit(X[~test], y[~test]).predict(X[test]) for test in is_test]

        def ours(criterion, X=X, y=y, is_test=is_test):
            trees = ta.grow_many(X, y, ta.cart(criterion=criterion), weights=~is_test, threads=1)
            return [
                ta.predict(t, X[test], threads=1) for t, test in zip(trees, is_test, strict=True)
            ]

        built_in, other, ratio, _, _ = race(partial(ours, "gini"), theirs, 5)
        own, _, own_ratio, _, _ = race(partial(ours, cases.gini), theirs, 5)
        name = name.replace("_", " ")
        CHARTED[f"100 folds of {name}, one thread"] = ratio
        row(name, shown(other), shown(built_in), f"{ratio:.3g}", shown(own), f"{own_ratio:.3g}")


def wide():
    header("case", "treealgo", "scikit-learn", "speed-up")
    X, y, X_test, _ = cases.wide()
    mine, other, ratio, _, _ = race(
        lambda: ta.predict(ta.grow(X, y, threads=1), X_test, threads=1),
        lambda: DecisionTreeClassifier(random_state=0).fit(X, y).predict(X_test),
        5,
    )
    CHARTED["200 × 20,000, one thread"] = ratio
    row("200 × 20,000", shown(mine), shown(other), f"{ratio:.3g}")


def first_uses():
    header("on a new tree", "time")
    X, y, _, _ = cases.classes(100_000)
    uses = {
        "the first prediction": lambda t: ta.predict(t, X[:1]),
        "the first node": lambda t: t.root,
    }
    for name, use in uses.items():
        row(name, shown(median(seconds(partial(use, ta.grow(X, y)))[0] for _ in range(5))))


def million():
    import lightgbm

    header("case", "treealgo", "other", "speed-up", "leaves", "accuracy")
    data, algorithm = cases.classes(1_000_000, 2), ta.cart(stop="max_depth(10)")
    model = DecisionTreeClassifier(max_depth=10, random_state=0)
    versus("1,000,000 × 20, depth 10", data, algorithm, model, repeats=3)
    X, y, X_test, y_test = data
    options = {"max_depth": 10, "num_leaves": 1024, "min_data_in_leaf": 1, "learning_rate": 1}
    options |= {"objective": "binary", "num_threads": THREADS, "verbose": -1}
    mine, other, ratio, tree, booster = race(
        lambda: ta.grow(X, y, algorithm, threads=THREADS),
        lambda: lightgbm.train(options, lightgbm.Dataset(X, y), 1),
        5,
    )
    leaves = booster.dump_model()["tree_info"][0]["num_leaves"]
    sizes = f"{len(list(ta.leaves(tree))):,} / {leaves:,}"
    predicted = ta.predict(tree, X_test), booster.predict(X_test) > 0.5
    scores = " / ".join(quality(each, y_test) for each in predicted)
    name = "the same, against LightGBM's one binned tree"
    row(name, shown(mine), shown(other), f"{ratio:.3g}", sizes, scores)


def originals():
    header("case", "treealgo", "original", "speed-up", "leaves")
    for name in ("LetterRecognition", "Shuttle"):
        X, y, _, _ = cases.public(name)
        for preset, original in (("j48", cases.weka), ("rpart", cases.rpart)):
            if (found := original(X, y, 5)) is None:
                row(f"{preset} on {name}", "the original is not installed", "", "", "")
                continue
            runs = [seconds(partial(ta.grow, X, y, preset, threads=THREADS)) for _ in range(8)]
            mine, other = median(time for time, _ in runs[1:]), median(found[0])
            leaves = f"{len(list(ta.leaves(runs[0][1]))):,} / {found[1]:,}"
            row(f"`{preset}` on {name}", shown(mine), shown(other), f"{other / mine:.3g}", leaves)


def prediction():
    header("case", "treealgo", "scikit-learn", "speed-up")
    X, y, _, _ = cases.classes(100_000)
    tree, model = ta.grow(X, y), DecisionTreeClassifier(random_state=0).fit(X, y)
    many = np.tile(X, (10, 1)) + np.random.default_rng(0).normal(0, 0.1, (10**6, 20)).astype("f4")
    for name, rows, repeats in (("1,000,000 rows", many, 7), ("one row", many[:1], 2001)):
        ours, theirs = partial(ta.predict, tree, rows), partial(model.predict, rows)
        mine, other, ratio, _, _ = race(ours, theirs, repeats)
        CHARTED[f"predict {name}"] = ratio
        row(f"predict {name}", shown(mine), shown(other), f"{ratio:.3g}")


PENGUINS = f"""
import csv, sys, treealgo as ta
def cell(text):
    return None if text == "NA" else float(text) if text[0].isdigit() else text
with open({str(cases.HERE.parents[1] / "docs/examples/penguins.csv")!r}) as file:
    rows = [{{name: cell(text) for name, text in row.items()}} for row in csv.DictReader(file)]
str(ta.grow(rows, "species", "c45"))
assert "numba" not in sys.modules
"""
FIRST_LARGE = """
import numpy as np, treealgo as ta
X = np.random.default_rng(0).random((20_000, 20))
ta.predict(ta.grow(X, X[:, 0] + X[:, 1] > 1), X)
"""
MEMORY = """
import sys, numpy as np, treealgo as ta
def status(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if field in line) * 1024
X, y = np.load(sys.argv[1]), np.load(sys.argv[2])
algorithm = ta.Algorithm.of(sys.argv[3])
ta.grow(X[:20_000], y[:20_000], algorithm)
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
ta.grow(X, y, algorithm, threads=2)
print((status("VmHWM") - before) / X.size)
"""


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(
        command, env=os.environ | environment, check=True, stdout=subprocess.PIPE
    ).stdout


def startup():
    header("a new process", "time")
    with tempfile.TemporaryDirectory() as cache:
        mine, other, *_ = race(
            lambda: python(PENGUINS, NUMBA_CACHE_DIR=cache),
            lambda: python("import sklearn.tree"),
            7,
        )
        row("grows and prints the penguins' tree, with an empty compile cache", shown(mine))
        row("only runs `import sklearn.tree`", shown(other))
        for state in ("with an empty compile cache", "the next time"):
            time, _ = seconds(lambda: python(FIRST_LARGE, NUMBA_CACHE_DIR=cache))
            row(f"grows and predicts on 20,000 × 20, {state}", shown(time))


def memory():
    header("1,000,000 × 20", "peak memory above the input")
    X, y, _, _ = cases.classes(1_000_000, 2)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/X.npy", X)
        np.save(f"{folder}/y.npy", y)
        for name, algorithm in (
            ("depth 10", "cart(stop=max_depth(10))"),
            ("full tree", "cart"),
            ("regression to depth 10", "cart(criterion=squared_error, stop=max_depth(10))"),
        ):
            used = float(python(MEMORY, f"{folder}/X.npy", f"{folder}/y.npy", algorithm))
            row(name, f"{used:.1f} bytes a cell")


def memory_of_many():
    header("folds of digits", "held by the trees", "peak above that")
    X, y, is_test = cases.folds("digits")
    for trees in (100, 1000):
        weights = np.tile(~is_test, (trees // len(is_test), 1))
        tracemalloc.start()
        grown = ta.grow_many(X, y, weights=weights)
        held, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        row(f"{len(grown):,} trees", f"{held / 1e6:.0f} MB", f"{(peak - held) / 1e6:.0f} MB")


def interrupts():
    def delay(algorithm, after):
        threading.Timer(after, signal.raise_signal, [signal.SIGINT]).start()
        start = time.perf_counter()
        with suppress(KeyboardInterrupt):
            ta.grow(X, y, algorithm, threads=THREADS)
        return time.perf_counter() - start - after

    header("1,000,000 × 20, full tree", "longest wait after Ctrl-C")
    X, y, _, _ = cases.classes(1_000_000, 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    custom = ta.cart(criterion=cases.tsallis)
    for name, algorithm in (("`cart`", "cart"), ("`c45`", "c45"), ("tsallis in NumPy", custom)):
        ta.grow(X[:20_000], y[:20_000], algorithm)
        row(name, shown(max(delay(algorithm, after) for after in np.arange(1, 9) / 5)))


def scaling():
    def table(rows=20_000, columns=20, classes=3, levels=0, gaps=0):
        X, y, _, _ = cases.with_gaps(cases.classes(rows, classes, columns), gaps)
        if not levels:
            return X, y, None
        ranks = X.argsort(0).argsort(0) * levels // rows
        return ranks, y, dict.fromkeys(range(columns), "categorical")

    def time(algorithm, **shape):
        X, y, kinds = table(**shape)
        runs = [
            seconds(lambda: ta.grow(X, y, algorithm, kinds=kinds, threads=THREADS))
            for _ in range(4)
        ]
        return median(time for time, _ in runs[1:])

    header("from 20,000 × 20 and 3 classes", "before", "after", "factor")
    for name, algorithm, before, after in (
        ("rows × 10", "cart", {}, {"rows": 200_000}),
        ("columns × 10", "cart", {}, {"columns": 200}),
        ("classes × 10", "cart", {}, {"classes": 30}),
        ("levels 12 to 120, `cart`", "cart", {"levels": 12}, {"levels": 120}),
        ("levels 12 to 120, `c45`", "c45", {"levels": 12}, {"levels": 120}),
        ("no gaps to 30%, `c45`", "c45", {}, {"gaps": 0.3}),
        (
            "rows 2,000 to 20,000, `c45` with 30% gaps",
            "c45",
            {"gaps": 0.3, "rows": 2_000},
            {"gaps": 0.3},
        ),
    ):
        first, second = time(algorithm, **before), time(algorithm, **after)
        row(name, shown(first), shown(second), f"{second / first:.1f}")


def chart(path):
    import matplotlib.pyplot as plt

    names, ratios = list(CHARTED)[::-1], list(CHARTED.values())[::-1]
    figure, axes = plt.subplots(figsize=(8, 0.32 * len(names) + 1), layout="constrained")
    colours = ["#0072B2" if ratio >= 1 else "#D55E00" for ratio in ratios]
    axes.bar_label(
        axes.barh(names, ratios, color=colours), [f"{r:.3g}×" for r in ratios], padding=4
    )
    axes.axvline(1, color="grey", linewidth=0.8, zorder=0)
    axes.set_xlabel("speed, as a multiple of scikit-learn's")
    axes.margins(x=0.1, y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


SECTIONS = [growth, million, custom, public, folds, wide, originals, prediction, first_uses]
SECTIONS += [startup, memory, memory_of_many, interrupts, scaling]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(each.__name__ for each in SECTIONS))
    parser.add_argument("--chart", help="where to draw the speed-ups, as SVG")
    arguments = parser.parse_args()
    ta.grow(*cases.classes(20_000)[:2])  # Enough work that the kernels are compiled from here on.
    for section in SECTIONS:
        if section.__name__ in arguments.sections or not arguments.sections:
            section()
    if arguments.chart:
        chart(arguments.chart)
