"""The offers that the features made at a node, found again from the training rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo import survey
from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm, Criterion
from treealgo.contracts.algorithm import side_columns
from treealgo.contracts.recipes import algorithm_of, unknown_algorithm
from treealgo.criteria.targets import for_targets
from treealgo.data.matching import read_sample_like, require_known_levels
from treealgo.data.sample import Sample
from treealgo.engine.weighing import rows_grown_on
from treealgo.errors import ArgumentError, DataError
from treealgo.model.conditions import Test
from treealgo.model.nodes import AnyNode, Fork, Leaf, Route
from treealgo.model.schema import Name
from treealgo.model.targets import by_target
from treealgo.model.tree import Tree
from treealgo.prediction.predict import apply
from treealgo.prediction.sending import Ends, send_down
from treealgo.stopping import pure
from treealgo.wording.conditions import edge_texts
from treealgo.wording.outputs import predicts_means
from treealgo.wording.values import count_text, number_text

# Weights may have been through a file or a float32 since the tree was grown.
_SAME_WEIGHT = 1e-6


@frozen
class Branch:
    """The rows that an offer sends down one branch.

    - `label`: the branch's condition, in words.
    - `weight`: the total weight of the rows.
    - `counts`: their weight in each of `tree.classes`.
    - `mean`: their mean target, or a tuple of them for several. It is `None` for classification,
      and where neither the rows nor the tree's predictions tell it.
    - `impurity`: the criterion's impurity, if it has one.
    - `prediction`: that of the branch's node if the tree made this split, or else `None`.

    >>> X, y = {"x": [1, 2, 3, 4]}, ["no", "no", "yes", "yes"]
    >>> [offer] = ta.explain(ta.grow(X, y), X, y).offers
    >>> offer.branches[0].label, offer.branches[0].counts
    ('≤ 2.5', (2.0, 0.0))
    """

    label: str
    weight: float
    counts: tuple[float, ...]
    mean: float | tuple[float, ...] | None
    impurity: float | None
    prediction: Any = None


@frozen
class Offer:
    """A feature's best split at a node, or why it has none.

    - `feature`: the name of the column.
    - `test`, `score`: the split, and what the criterion gives it. Both are `None` if there is none.
    - `gain`: the score before it is normalised. For gain ratio, that is the information gain.
    - `branches`: the rows of each branch, and last any missing values that the search set aside.
    - `reason`: why the feature has no split, or else empty.
    - `remark`: what the selector says of the feature, such as why it left it out, or else empty.

    >>> X, y = {"x": [1, 2, 3, 4]}, ["no", "no", "yes", "yes"]
    >>> [offer] = ta.explain(ta.grow(X, y), X, y).offers
    >>> offer.test, offer.score
    (Threshold(feature='x', value=2.5, comparison='<='), 0.5)
    """

    feature: Name
    test: Test | None = None
    score: float | None = None
    gain: float | None = None
    branches: tuple[Branch, ...] = ()
    reason: str = ""
    remark: str = ""


@frozen(eq=False)
class Replay:
    """A tree's training rows, sent down it again. `criterion` applies to all their targets."""

    algorithm: Algorithm
    criterion: Criterion
    sample: Sample
    ends: Ends
    surveyor: survey.Surveyor
    is_honest: bool

    def offers(self, number: int, node: AnyNode) -> tuple[Offer, ...]:
        """There are none at a leaf that is pure or fits all its rows: nothing can be gained."""
        rows, weights = self.ends.at(number)
        is_perfect = isinstance(node, Leaf) and (node.risk == 0 or node.reason == repr(pure()))
        if not len(rows) or is_perfect:
            return ()
        here = evolve(self.sample.take(rows), weights=weights)
        found = self.surveyor.offers(number)
        offers = []
        for each in found:
            if each.test is None:
                offers.append(Offer(each.feature, reason=each.reason, remark=each.remark))
                continue
            sums = np.column_stack([each.stats, each.weights, each.rows])
            with np.errstate(all="ignore"):
                impurities = self.criterion.impurity(sums)
            stump = _stump(node, each.test, len(sums), each.gaps)
            stump, branch_of = _partition(stump, node, here)
            branches = _branches(stump, branch_of, here, impurities)
            if isinstance(node, Fork):
                branches = _with_predictions(branches, stump.test, node)
            offer = Offer(each.feature, stump.test, each.score, each.gain, branches)
            offers.append(evolve(offer, remark=each.remark))
        return tuple(offers)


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
    side = side_columns(algorithm)
    sample = read_sample_like(tree.schema, X, y, weights=weights, side=side)
    sample, held_out = rows_grown_on(sample, algorithm)
    is_honest = any(_has_totals_of(tree.root, rows) for rows in held_out)
    if not is_honest:  # An honest tree has the figures of rows that were held out.
        _check_totals(tree.root, sample)
    require_known_levels(sample)
    ends = send_down(tree, sample, learning=True)
    surveyor = survey.Surveyor(tree, sample, ends, algorithm)
    return Replay(
        algorithm, for_targets(algorithm.criterion, sample), sample, ends, surveyor, is_honest
    )


def recorded_offer(tree: Tree, fork: Fork) -> Offer:
    """The one offer that a tree remembers without its rows."""
    branches = []
    for label, child in zip(edge_texts(fork), fork.children, strict=True):
        mean = child.prediction if predicts_means(tree) else None
        branches.append(Branch(label, child.weight, child.counts, mean, child.impurity))
    predicted = _with_predictions(branches, fork.test, fork)
    return Offer(fork.test.feature, fork.test, fork.score, None, predicted)


def _with_predictions(branches: Sequence[Branch], test: Test, fork: Fork) -> tuple[Branch, ...]:
    """The branches of a test, with their children's predictions if it is the fork's own.

    A selector may have put the children in another order. `None` stands for missing values.
    """
    conditions = [*test.conditions(), None]
    own = [*fork.test.conditions(), None]
    if set(conditions) != set(own):
        return tuple(branches)
    predictions = {each: child.prediction for each, child in zip(own, fork.children, strict=False)}
    pairs = zip(branches, conditions, strict=False)
    return tuple(evolve(branch, prediction=predictions.get(each)) for branch, each in pairs)


def _stump(node: AnyNode, test: Test, branches: int, missing_branch: int | None) -> Fork:
    """A fork that serves only to apply a test at a node. Rows that it does not place stay."""
    figures = node.prediction, 0, 0, (), 0, None, ()
    missing: Route = "stay" if missing_branch is None else missing_branch
    return Fork(*figures, test, (Leaf(*figures, ""),) * branches, None, missing, "stay")


def _partition(stump: Fork, node: AnyNode, here: Sample) -> tuple[Fork, Ints]:
    """The stump to show, and the branch that each row takes in it.

    Some splitters move a cut to a value from elsewhere in the training set. So the node's own test
    is shown if it parts the rows in the same way.
    """
    branch_of = _branch_of(stump, here)
    if isinstance(node, Fork) and node.test.feature == stump.test.feature:
        own = evolve(stump, test=node.test)
        if len(node.children) == len(own.children) and (_branch_of(own, here) == branch_of).all():
            return own, branch_of
    return stump, branch_of


def _branch_of(stump: Fork, here: Sample) -> Ints:
    """The branch that each row takes, or one past the last for a row that stays."""
    numbers = apply(Tree(stump, here.schema), here)
    return np.where(numbers == 0, len(stump.children), numbers - 1)


def _branches(
    stump: Fork, branch_of: Ints, here: Sample, impurities: Floats | None
) -> tuple[Branch, ...]:
    labels = edge_texts(stump, always_mark_missing=True)
    order = branch_of.argsort(kind="stable")
    *groups, aside = np.split(order, branch_of[order].searchsorted(np.arange(len(labels)) + 1))
    figures = [None] * len(labels) if impurities is None else impurities.tolist()
    branches = [
        _branch(label, here, rows, impurity)
        for label, rows, impurity in zip(labels, groups, figures, strict=True)
    ]
    if len(aside):
        branches.append(_branch("missing (set aside)", here, aside, None))
    return tuple(branches)


def _branch(label: str, here: Sample, rows: Ints, impurity: float | None) -> Branch:
    y = here.y[rows]
    weights = here.weights[rows]
    counts: list[float] = []
    means = []
    for target, own in zip(here.schema.targets, by_target(y), strict=True):
        if target.levels:
            counts += np.bincount(own, weights, len(target.levels)).astype(float).tolist()
        elif len(own):
            means.append(float(np.average(own, weights=weights)))
    mean = means[0] if len(means) == 1 else tuple(means) or None
    return Branch(label, float(weights.sum()), tuple(counts), mean, impurity if len(y) else None)


def _has_totals_of(root: AnyNode, sample: Sample) -> bool:
    weight = float(sample.weights.sum())
    return len(sample) == root.rows and math.isclose(weight, root.weight, rel_tol=_SAME_WEIGHT)


def _check_totals(root: AnyNode, sample: Sample) -> None:
    cure = "Give the X, y and weights that it was grown on."
    weight = float(sample.weights.sum())
    if not _has_totals_of(root, sample):
        raise DataError(
            f"The tree was grown on {count_text(root.rows, 'row')} of weight "
            f"{number_text(root.weight)}, and these are {len(sample)} of weight "
            f"{number_text(weight)}. {cure} To explain a prediction, use `row=`."
        )
