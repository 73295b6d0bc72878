"""The forests of docs/performance.md. Run it on a quiet machine:

    python tests/benchmarks/forests.py [SECTION ...]

Every side grows 100 full trees on bootstrap samples, draws the square root of the features at each
node, averages probabilities, and has two threads. R's ranger is used if it is installed, and so is
YDF. If YDF has an environment of its own, set YDF_PYTHON to that interpreter.
"""

from functools import partial
from statistics import median

import cases
from sklearn.ensemble import RandomForestClassifier
from timing import FIRST_ROWS, THREADS, fitted, grown, header, parser_for, quality, race, row, shown

import treealgo as ta
from treealgo.sklearn import ForestClassifier

TREES = 100


def versus(name, data, repeats, criterion="gini"):
    """A row for each side. The speed-up is that of treealgo over the side in the row."""
    _, _, X_test, y_test = data
    algorithm = ta.cart(criterion=criterion)
    theirs = RandomForestClassifier(TREES, n_jobs=THREADS, random_state=0)
    mine, other, ratio, forest, theirs = race(
        partial(grown, data, algorithm, grow=ta.grow_forest, trees=TREES),
        partial(fitted, data, theirs),
        repeats,
    )
    nodes = sum(1 for tree in forest.trees for _ in ta.walk(tree))
    row(
        name, "treealgo", shown(mine), "", f"{nodes:,}", quality(ta.predict(forest, X_test), y_test)
    )
    nodes = sum(tree.tree_.node_count for tree in theirs)
    accuracy = quality(theirs.predict(X_test), y_test)
    row("", "scikit-learn", shown(other), f"{ratio:.3g}", f"{nodes:,}", accuracy)
    for label, peer in (("YDF", cases.ydf), ("ranger", cases.ranger)):
        if (found := peer(data, repeats, TREES, THREADS, FIRST_ROWS)) is None:
            row("", label, "not installed", "", "", "")
            continue
        times, nodes, accuracy = found
        time = median(times)
        row("", label, shown(time), f"{time / mine:.3g}", f"{nodes:,}", f"{accuracy:.3f}")


def heading():
    header("forest of 100", "grown by", "time", "treealgo's speed-up", "nodes", "accuracy")


def small():
    heading()
    versus("breast cancer", cases.bundled("breast_cancer"), 9)
    versus("digits", cases.bundled("digits"), 9)


def large():
    heading()
    versus("10,000 × 100", cases.classes(10_000, columns=100), 3)


def custom():
    heading()
    versus("10,000 × 100, Gini in NumPy", cases.classes(10_000, columns=100), 3, cases.gini)


def estimator():
    header("forest of 100", "`ForestClassifier`", "`grow_forest`")
    for name in ("breast_cancer", "digits"):
        data = cases.bundled(name)
        wrapped, bare, *_ = race(
            partial(fitted, data, ForestClassifier(TREES, n_jobs=THREADS, random_state=0)),
            partial(grown, data, grow=ta.grow_forest, trees=TREES),
            9,
        )
        row(name.replace("_", " "), shown(wrapped), shown(bare))


if __name__ == "__main__":
    arguments = parser_for([small, large, custom, estimator], __doc__).parse_args()
    grown(cases.classes(20_000))  # Enough work that the kernels are compiled from here on.
    for section in arguments.sections:
        section()
