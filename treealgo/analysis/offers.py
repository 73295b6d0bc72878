"""The offers that the features made at a node, found again from the training rows."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Bools
from treealgo.contracts import Algorithm, Criterion
from treealgo.contracts.algorithm import side_columns
from treealgo.contracts.recipes import algorithm_of, unknown_algorithm
from treealgo.criteria.targets import for_targets
from treealgo.data.cells import Cells
from treealgo.data.matching import read_sample_like, require_known_levels
from treealgo.data.sample import Sample
from treealgo.engine.weighing import rows_grown_on
from treealgo.engine.worked import WorkedSplit
from treealgo.errors import ArgumentError, DataError
from treealgo.model.conditions import Test
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.schema import Name
from treealgo.model.tree import Tree, child_numbers, derived
from treealgo.prediction.sending import Ends, send_down
from treealgo.stopping import pure
from treealgo.survey import Finding, survey
from treealgo.wording.conditions import edge_texts, offer_texts
from treealgo.wording.outputs import predicts_means
from treealgo.wording.values import count_text, number_text

# Weights may have been through a file or a float32 since the tree was grown.
_SAME_WEIGHT = 1e-6
_PURE = repr(pure())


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
    - `workings`: the figures that the score is worked out from, by name. For gain ratio, those
      are the information gain and the split information.
    - `ruled_out`: if there is a `reason`, the offer that the feature would have made but for it.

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
    workings: Mapping[str, float | None] = field(factory=dict, hash=False)
    ruled_out: "Offer | None" = None


def _as_it_is(test: Test) -> Test:
    return test


@frozen(eq=False)
class Replay:
    """A tree's training rows, sent down it again. `criterion` applies to all their targets.

    `sample` has the rows that grew the tree, and `held_out` those that pruners kept from growth.
    The missing-value policy `ignored` so many others.
    `restate` may give each offer's test in another form that parts those rows in the same way.
    """

    tree: Tree
    algorithm: Algorithm
    criterion: Criterion
    sample: Sample
    held_out: Sequence[Sample]
    ends: Ends
    is_honest: bool
    ignored: int
    restate: Callable[[Test], Test] = _as_it_is

    def offers(
        self, nodes: Mapping[int, AnyNode]
    ) -> Iterator[tuple[int, tuple[Offer, ...], Mapping[str, float]]]:
        """The number of each of some nodes, its offers and the selector's workings, in any order.

        A node that no row reaches has none. Nor has a leaf with nothing to gain.
        """
        wanted = np.zeros(len(self.ends.after), bool)
        wanted[[number for number, node in nodes.items() if not _is_perfect(node)]] = True
        wanted &= np.less(*self.ends.through(np.arange(len(wanted))))
        yield from ((number, (), {}) for number in nodes if not wanted[number])
        for found in survey(self.tree, self.sample, self.ends, self.algorithm, wanted):
            node = nodes[found.number]
            pairs = zip(self.sample.features, found.findings, strict=True)
            offers = tuple(self._offer(found.number, node, *pair) for pair in pairs)
            workings = {name: x for name, x in found.workings.items() if not math.isnan(x)}
            yield found.number, offers, workings

    def _offer(self, number: int, node: AnyNode, cells: Cells, finding: Finding) -> Offer:
        name = cells.column.name
        split, reason, remark = finding
        if split is None:
            return Offer(name, reason=reason, remark=remark)
        test = self.restate(split.test)
        if isinstance(node, Fork) and node.test.feature == name:
            test = node.test if self._cuts_alike(number, node, cells, test, split) else test
            branches = _with_predictions(_branches(test, split), test, node)
        else:
            branches = _branches(test, split)
        score, gain = _unless_refused(split.score), _unless_refused(split.gain)
        workings = {name: _unless_refused(figure) for name, figure in split.workings.items()}
        if not reason:
            return Offer(name, test, score, gain, branches, remark=remark, workings=workings)
        ruled_out = Offer(name, test, score, gain, branches, workings=workings)
        return Offer(name, reason=reason, remark=remark, ruled_out=ruled_out)

    def _cuts_alike(
        self, number: int, fork: Fork, cells: Cells, test: Test, split: WorkedSplit
    ) -> bool:
        """Whether an offer's cuts lie at other values than the fork's, but part its rows alike.

        Some splitters move a cut to a value from elsewhere in the training set.
        """
        is_comparable = not cells.column.has_levels and len(fork.children) == len(split.branches)
        if test == fork.test or not is_comparable or _direction(test) != _direction(fork.test):
            return False

        def missing_at(node: int) -> Bools:
            return cells.take(self.ends.at(node)[0]).gaps()

        # Cuts of one column in one direction part rows alike if they part as many.
        known = [share.rows for share in split.branches]
        if split.missing is not None:
            known[split.missing] -= int(missing_at(number).sum())
        children = derived(self.tree, child_numbers)[number]
        return known == [int((~missing_at(child)).sum()) for child in children]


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
    table = read_sample_like(tree.schema, X, y, weights=weights, side=side)
    sample, held_out = rows_grown_on(table, algorithm)
    ignored = len(table) - len(sample) - sum(map(len, held_out))
    is_honest = any(_has_totals_of(tree.root, rows) for rows in held_out)
    if not is_honest:  # An honest tree has the figures of rows that were held out.
        _check_totals(tree.root, sample)
    require_known_levels(sample)
    ends = send_down(tree, sample, learning=True)
    criterion = for_targets(algorithm.criterion, sample)
    return Replay(tree, algorithm, criterion, sample, held_out, ends, is_honest, ignored)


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


def _branches(test: Test, split: WorkedSplit) -> tuple[Branch, ...]:
    labels = offer_texts(test, len(split.branches), split.missing)
    branches = list(zip(labels, split.branches, split.impurities, strict=True))
    if split.aside.rows:
        branches.append(("missing (set aside)", split.aside, None))
    return tuple(
        Branch(label, share.weight, share.counts, share.mean, impurity)
        for label, share, impurity in branches
    )


def _direction(test: Test) -> list[bool]:
    """For each branch, whether it has the lowest values."""
    return [getattr(condition, "low", None) is None for condition in test.conditions()]


def _is_perfect(node: AnyNode) -> bool:
    return isinstance(node, Leaf) and (node.risk == 0 or node.reason == _PURE)


def _unless_refused(figure: float) -> float | None:
    """`None` in place of -inf, by which a criterion refuses a split, and of NaN."""
    return figure if figure > -math.inf else None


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
