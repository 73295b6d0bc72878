"""The single trees of docs/performance.md. Run it on a quiet machine:

    python tests/benchmarks/speed.py [--chart FILE] [SECTION ...]

Growth is timed together with the first predictions, on both sides.
It needs the `dev` extra and lightgbm. Weka and R's rpart are used if they are installed.
"""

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
from timing import (
    FIRST_ROWS,
    THREADS,
    fitted,
    grown,
    header,
    parser_for,
    quality,
    race,
    row,
    seconds,
    shown,
)

import treealgo as ta

CHARTED = {}


def versus(name, data, algorithm, model, *, weights=None, threads=THREADS, repeats=5, theirs=None):
    """A row of a table. scikit-learn gets `theirs`, the data in another form, if any."""
    theirs = theirs or data
    mine, other, ratio, tree, model = race(
        partial(grown, data, algorithm, weights=weights, threads=threads),
        partial(fitted, theirs, model, sample_weight=weights),
        repeats,
    )
    CHARTED[name] = ratio
    leaves = f"{len(list(ta.leaves(tree))):,} / {model.get_n_leaves():,}"
    predicted = ta.predict(tree, data[2]), model.predict(theirs[2])
    scores = " / ".join(quality(each, data[3]) for each in predicted)
    row(name, shown(mine), shown(other), f"{ratio:.3g}", leaves, scores)
    return tree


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
    versus(
        "100,000 × 20, weights and 10% missing values", gappy, "cart", classifier, weights=weights
    )


def custom():
    header("case", "treealgo", "scikit-learn's Gini", "speed-up", "leaves", "accuracy")
    data, classifier = cases.classes(100_000), DecisionTreeClassifier(random_state=0)
    trees = {
        name: versus(f"100,000 × 20, {name}", data, ta.cart(criterion=criterion), classifier)
        for name, criterion in (
            ("twoing in NumPy", cases.twoing),
            ("tsallis in NumPy", cases.tsallis),
            ("tsallis declared concave", cases.concave_tsallis),
        )
    }
    assert trees["tsallis declared concave"].root == trees["tsallis in NumPy"].root


def absolute_error():
    header("case", "treealgo", "scikit-learn", "speed-up", "leaves", "R²")
    algorithm = ta.cart(criterion="absolute_error", stop="max_depth(5)")
    model = DecisionTreeRegressor(criterion="absolute_error", max_depth=5, random_state=0)
    for rows in (3_000, 30_000):
        versus(f"{rows:,} × 20, absolute error to depth 5", cases.numbers(rows), algorithm, model)


def text():
    header("case", "treealgo", "scikit-learn", "speed-up", "leaves", "accuracy")
    X, y, X_test, y_test = as_sparse = cases.messages()
    dense = X.toarray(), y, X_test.toarray(), y_test
    classifier = DecisionTreeClassifier(random_state=0)
    for form, theirs, repeats in (("sparse", as_sparse, 5), ("dense", dense, 1)):
        name = f"TF-IDF, {X.shape[0]:,} × {X.shape[1]:,}, against {form}"
        versus(name, dense, "cart", classifier, repeats=repeats, theirs=theirs)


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
        "the first prediction": lambda tree: ta.predict(tree, X[:1]),
        "the first walk over its nodes": lambda tree: list(ta.walk(tree)),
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

    def boosted():
        booster = lightgbm.train(options, lightgbm.Dataset(X, y), 1)
        booster.predict(X_test[:FIRST_ROWS], num_threads=THREADS)
        return booster

    mine, other, ratio, tree, booster = race(partial(grown, data, algorithm), boosted, 5)
    leaves = booster.dump_model()["tree_info"][0]["num_leaves"]
    sizes = f"{len(list(ta.leaves(tree))):,} / {leaves:,}"
    predicted = ta.predict(tree, X_test), booster.predict(X_test) > 0.5
    scores = " / ".join(quality(each, y_test) for each in predicted)
    name = "the same, against LightGBM's one binned tree"
    row(name, shown(mine), shown(other), f"{ratio:.3g}", sizes, scores)


def originals():
    header("case", "treealgo", "original", "speed-up", "leaves")
    for name in ("LetterRecognition", "Shuttle"):
        X, y, _, _ = data = cases.public(name)
        for preset, original in (("j48", cases.weka), ("rpart", cases.rpart)):
            if (found := original(X, y, 5, FIRST_ROWS)) is None:
                row(f"{preset} on {name}", "the original is not installed", "", "", "")
                continue
            runs = [seconds(partial(grown, data, preset)) for _ in range(8)]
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
STATUS = """
def status(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if field in line) * 1024
"""
MEMORY = f"""{STATUS}
import sys, numpy as np, treealgo as ta
X, y = np.load(sys.argv[1]), np.load(sys.argv[2])
algorithm = ta.Algorithm.of(sys.argv[3])
ta.grow(X[:20_000], y[:20_000], algorithm)
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
ta.grow(X, y, algorithm, threads=2)
print((status("VmHWM") - before) / X.size)
"""
# Each side imports only its own library, and first warms up on two classes.
ONE_SIDE = f"""{STATUS}
import sys, time, numpy as np
X, y, X_test, y_test = np.load(sys.argv[1]).values()
if sys.argv[2] == "treealgo":
    from treealgo import grow, predict
else:
    from sklearn.tree import DecisionTreeClassifier as Tree
    grow, predict = Tree(random_state=0).fit, Tree.predict
predict(grow(X, y % 2), X_test)
open("/proc/self/clear_refs", "w").write("5")
before, start = status("VmRSS"), time.perf_counter()
tree = grow(X, y)
predict(tree, X_test[:{FIRST_ROWS}])
print(time.perf_counter() - start, before, status("VmHWM"))
print((predict(tree, X_test) == y_test).mean())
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


def many_classes():
    header("1,000 classes, 20,000 × 10", "time", "peak memory", "its rise in growth", "accuracy")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := f"{folder}/data.npz", *cases.many_classes())
        for side in ("treealgo", "scikit-learn"):
            runs = [python(ONE_SIDE, path, side).split() for _ in range(3)]
            time, before, peak, accuracy = np.median(np.array(runs, float), axis=0)
            sizes = (f"{size / 1e6:,.0f} MB" for size in (peak, peak - before))
            row(side, shown(time), *sizes, f"{accuracy:.3f}")


def memory_of_many():
    header("folds of digits", "held by the trees", "peak above that")
    X, y, is_test = cases.folds("digits")
    for trees in (100, 1000):
        weights = np.tile(~is_test, (trees // len(is_test), 1))
        tracemalloc.start()
        kept = ta.grow_many(X, y, weights=weights)
        held, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        row(f"{len(kept):,} trees", f"{held / 1e6:.0f} MB", f"{(peak - held) / 1e6:.0f} MB")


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
        runs = [seconds(partial(grown, (X, y, X, y), algorithm, kinds=kinds)) for _ in range(4)]
        return median(time for time, _ in runs[1:])

    header("from 20,000 × 20 and 3 classes", "before", "after", "factor")
    for name, algorithm, before, after in (
        ("rows × 10", "cart", {}, {"rows": 200_000}),
        ("columns × 10", "cart", {}, {"columns": 200}),
        ("classes × 10", "cart", {}, {"classes": 30}),
        ("levels 12 to 120, `cart`", "cart", {"levels": 12}, {"levels": 120}),
        ("levels 12 to 120, `c45`", "c45", {"levels": 12}, {"levels": 120}),
        ("missing values from 0 to 30%, `c45`", "c45", {}, {"gaps": 0.3}),
        (
            "rows 2,000 to 20,000, `c45` with 30% missing values",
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


SECTIONS = [growth, million, custom, absolute_error, public, folds, wide, text, originals]
SECTIONS += [prediction, first_uses, startup, memory, many_classes, memory_of_many]
SECTIONS += [interrupts, scaling]

if __name__ == "__main__":
    parser = parser_for(SECTIONS, __doc__)
    parser.add_argument("--chart", help="where to draw the speed-ups, as SVG")
    arguments = parser.parse_args()
    grown(cases.classes(20_000))  # Enough work that the kernels are compiled from here on.
    for section in arguments.sections:
        section()
    if arguments.chart:
        chart(arguments.chart)
