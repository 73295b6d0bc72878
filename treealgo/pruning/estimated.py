"""Pruners that estimate a leaf's errors on new rows from its training counts."""

from statistics import NormalDist

import numpy as np
from attrs import field, frozen

from treealgo.contracts import Pruner, Training, number
from treealgo.errors import ArgumentError
from treealgo.model.tree import Tree, node_arrays
from treealgo.pruning.cutting import case_factors, cases, cheapest, cut_where, over_leaves
from treealgo.pruning.estimates import Limit, upper_errors
from treealgo.pruning.raising import Raising
from treealgo.rounding import at_most

# C4.5 prefers the simpler shape unless that adds more estimated errors than this.
_MARGIN = 0.1


@frozen(kw_only=True)
class error_based(Pruner):
    """C4.5's pruning: by the upper confidence limit of each leaf's errors (Quinlan, 1993).

    A lower `confidence` prunes more. With `subtree_raising`, a fork may also give way to its
    largest child, which needs the training rows. Estimates and weights within `slack` of each
    other count as equal, as they do in J48.

    >>> tree = ta.grow({"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"])
    >>> ta.pruning.error_based(subtree_raising=False)(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    confidence: float = number(0.25, most=0.5)
    subtree_raising: bool = field(default=True)
    slack: float = number(0, kw_only=True)

    @property
    def reason(self) -> str:
        return "pruning expects that splitting it would not reduce the errors on new rows"

    def __attrs_post_init__(self) -> None:
        if not self.confidence:
            raise ArgumentError("error_based got confidence=0. Give a number above 0, up to 0.5.")

    @property
    def needs_rows(self) -> bool:
        return bool(self.subtree_raising)

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        limit = Limit(float(self.confidence), -NormalDist().inv_cdf(self.confidence))
        margin = _MARGIN + self.slack
        if not self.subtree_raising:
            return cheapest(tree, upper_errors(cases(tree, self), limit), repr(self), margin)
        assert training is not None
        factors = case_factors(tree, self)
        if len(node_arrays(tree)) == 1:
            return tree
        return Raising(tree, training, factors, limit).run(repr(self), margin, self.slack)


@frozen(kw_only=True)
class pessimistic(Pruner):
    """Add half an error to each leaf, and cut from the root down (Quinlan, 1987).

    A fork of n cases whose leaves make E such errors is cut if, as a leaf, it would make no more
    than E + `standard_errors` × √(E·(n − E)/n). Empty leaves do not count.

    >>> tree = ta.grow({"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"])
    >>> ta.pruning.pessimistic()(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    standard_errors: float = number(1)

    @property
    def reason(self) -> str:
        return "pruning found that splitting it saves too few errors to be trusted on new rows"

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        counts = cases(tree, self)
        n = counts.sum(1)
        as_leaf = n - counts.max(1) + 0.5 * (n > 0)
        kept = over_leaves(tree, as_leaf)
        deviation = np.sqrt(kept * np.maximum(n - kept, 0) / np.where(n > 0, n, 1))
        verdicts = at_most(as_leaf, kept + self.standard_errors * deviation)
        return cut_where(tree, verdicts, repr(self))


@frozen(kw_only=True)
class minimum_error(Pruner):
    """Keep the subtree with the least expected error (Niblett and Bratko, 1986).

    A leaf of n cases, with nₖ in class k, errs at the rate 1 − max (nₖ + 1)/(n + classes).
    Given `m`, the rate is 1 − max (nₖ + m·πₖ)/(n + m), where π has the shares of the classes at
    the root (Cestnik and Bratko, 1991).

    >>> tree = ta.grow({"x": [1, 1, 1, 1, 1, 2]}, ["a", "a", "a", "b", "b", "a"])
    >>> ta.pruning.minimum_error()(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    m: float | None = number(None, most=1e100)

    @property
    def reason(self) -> str:
        return "pruning expects that splitting it would not reduce the errors on new rows"

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        counts = cases(tree, self)
        smoothed = counts + (1 if self.m is None else self.m * counts[0] / counts[0].sum())
        n = counts.sum(1)
        total = smoothed.sum(1)
        errors = n * (total - smoothed.max(1)) / np.where(n > 0, total, 1)
        return cheapest(tree, errors, repr(self))
