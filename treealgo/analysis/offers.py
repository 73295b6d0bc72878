"""The offers that the features made at a node, found again from the training rows."""

import math
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Ints
from treealgo.contracts import Algorithm
from treealgo.contracts.recipes import algorithm_of, unknown_algorithm
from treealgo.data.matching import read_sample_like, require_known_levels
from treealgo.data.sample import Sample
from treealgo.engine import survey
from treealgo.engine.weighing import weighed
from treealgo.errors import ArgumentError, DataError
from treealgo.model.conditions import Test
from treealgo.model.nodes import AnyNode, Fork, Leaf, Route
from treealgo.model.schema import Name
from treealgo.model.tree import Tree
from treealgo.prediction.predict import apply
from treealgo.prediction.sending import Ends, send_down
from treealgo.wording.conditions import edge_texts
from treealgo.wording.values import count_text, number_text

_SAME_WEIGHT = 1e-6


@frozen
class Branch:
    """The rows that an offer sends one way: their class `counts`, or their `mean`."""

    label: str
    weight: float
    counts: tuple[float, ...]
    mean: float | None
    impurity: float | None


@frozen
class Offer:
    """A feature's best split at a node or, in `reason`, why it made none.

    `gain` is the score before it is normalised: for gain ratio, the information gain. Gaps that
    the search set aside come last among the `branches`.
    """

    feature: Name
    test: Test | None = None
    score: float | None = None
    gain: float | None = None
    branches: tuple[Branch, ...] = ()
    reason: str = ""


@frozen(eq=False)
class Replay:
    """A tree's training rows, sent down it again."""

    algorithm: Algorithm
    sample: Sample
    ends: Ends

    def offers(self, number: int, node: AnyNode, depth: int) -> tuple[Offer, ...]:
        """There are none at a leaf that fits all of its rows, where nothing can be gained."""
        rows, weights = self.ends.at(number)
        if not len(rows) or not (node.risk or node.children):
            return ()
        here = evolve(self.sample.take(rows), weights=weights)
        found = survey.survey(self.sample, rows, weights, self.algorithm, depth)
        return tuple(self._offer(each, node, here) for each in found)

    def _offer(self, found: survey.Offer, node: AnyNode, here: Sample) -> Offer:
        if found.test is None:
            return Offer(found.feature, reason=found.reason)
        stump = _stump(found.test, len(found.weights), found.gaps)
        way = _ways(stump, here)
        if isinstance(node, Fork) and node.test.feature == found.feature:
            # Some splitters move a cut to a value from elsewhere in the training set.
            own = evolve(stump, test=node.test)
            if len(node.children) == len(stump.children) and (_ways(own, here) == way).all():
                stump = own
        tables = np.column_stack([found.stats, found.weights, found.rows])
        with np.errstate(all="ignore"):
            impurities = self.algorithm.criterion.impurity(tables)
        labels = [*edge_texts(stump, obvious_gaps=True), "missing (set aside)"]
        order = way.argsort(kind="stable")
        groups = np.split(order, way[order].searchsorted(np.arange(1, len(labels))))
        known = [None] * len(tables) if impurities is None else impurities.tolist()
        branches = tuple(
            _branch(label, here, rows, impurity)
            for label, rows, impurity in zip(labels, groups, [*known, None], strict=True)
        )
        shown = branches if len(groups[-1]) else branches[:-1]
        return Offer(found.feature, stump.test, found.score, found.gain, shown)


def replay(
    tree: Tree, X: Any, y: Any, weights: Any, given: Algorithm | str | None
) -> Replay | None:
    """Read the training rows as growth did, if they are given."""
    if X is None:
        if y is not None or weights is not None:
            raise ArgumentError("X is missing. Give the rows that the tree was grown on.")
        return None
    if (algorithm := algorithm_of(tree, given)) is None:
        raise unknown_algorithm(tree)
    side = algorithm.criterion.statistic.side
    sample = read_sample_like(tree.schema, X, y, weights=weights, side=side)
    # The tree's schema has its costs already, and reading has applied them.
    sample = weighed(sample, evolve(algorithm, class_weight=None, priors=None, loss=None))
    for pruner in reversed(algorithm.prune):
        if (reserved := pruner.reserve(sample)) is not None:
            sample = sample.take(~reserved)
    _check_rows(tree.root, sample)
    return Replay(algorithm, sample, send_down(tree, sample, learning=True))


def recorded_offer(fork: Fork) -> Offer:
    """The one offer that a tree remembers without its rows."""
    branches = (
        Branch(label, n.weight, n.counts, None if n.counts else n.prediction, n.impurity)
        for label, n in zip(edge_texts(fork), fork.children, strict=True)
    )
    return Offer(fork.test.feature, fork.test, fork.score, None, tuple(branches))


def _stump(test: Test, branches: int, gaps: int | None) -> Fork:
    """A fork that serves only to apply a test. Rows that it does not place stay."""
    children = (Leaf(None, 0, 0, (), 0, None, (), ""),) * branches
    missing: Route = "stay" if gaps is None else gaps
    return Fork(None, 0, 0, (), 0, None, (), test, children, None, missing, "stay")


def _ways(stump: Fork, here: Sample) -> Ints:
    """The branch that each row takes, or one past the last."""
    return (apply(Tree(stump, here.schema), here) - 1) % (len(stump.children) + 1)


def _branch(label: str, here: Sample, rows: Ints, impurity: float | None) -> Branch:
    y, weights, classes = here.y[rows], here.weights[rows], len(here.schema.classes)
    counts = tuple(np.bincount(y, weights, classes).astype(float).tolist()) if classes else ()
    mean = float(np.average(y, weights=weights)) if len(y) and not classes else None
    return Branch(label, float(weights.sum()), counts, mean, impurity if len(y) else None)


def _check_rows(root: AnyNode, sample: Sample) -> None:
    cure = "Give the X, y and weights that it was grown on."
    weight = float(sample.weights.sum())
    if len(sample) != root.rows or not math.isclose(weight, root.weight, rel_tol=_SAME_WEIGHT):
        raise DataError(
            f"The tree was grown on {count_text(root.rows, 'row')} of weight "
            f"{number_text(root.weight)}, and these are {len(sample)} of weight "
            f"{number_text(weight)}. {cure} To explain a prediction, use `row=`."
        )
    require_known_levels(sample)
