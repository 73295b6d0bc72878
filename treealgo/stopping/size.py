"""Rules on the size of the tree, and of its nodes."""

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Bools, Floats
from treealgo.contracts import Nodes, Splits, Stop, number
from treealgo.contracts.shortcuts import is_outdated, withdraw
from treealgo.contracts.stop import Floors
from treealgo.rounding import TIE


@frozen
class max_depth(Stop):
    """Do not split a node at this depth. The root has depth 0."""

    depth: int = number(whole=True)

    def before(self, nodes: Nodes) -> Bools:
        return nodes.depth >= self.depth


@frozen
class max_leaves(Stop):
    """Split best first, by score times weight, until a split would exceed this many leaves."""

    leaves: int = number(least=1, whole=True)

    def after(self, splits: Splits) -> Bools:
        return np.full(len(splits), self.leaves < 2)

    def budget(self, splits: Splits) -> Floats:
        return np.minimum(super().budget(splits), self.leaves)


@frozen
class min_node_size(Stop):
    """Do not split a node with fewer rows than this."""

    rows: int = number(whole=True)

    def before(self, nodes: Nodes) -> Bools:
        return nodes.rows < self.rows


class _OnBranches(Stop):
    """A rule whose `before` only saves the search of a node where `forbids` would leave nothing."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if is_outdated(cls, "before", "forbids"):
            withdraw(cls, Stop, "before")
            withdraw(cls, Stop, "limits_weight")


@frozen
class min_leaf_size(_OnBranches):
    """Pass over a candidate that leaves a branch with fewer rows than this."""

    rows: int = number(whole=True)

    def before(self, nodes: Nodes) -> Bools:
        return nodes.rows < 2 * self.rows

    def forbids(self, splits: Splits) -> Bools:
        small: Bools = splits.rows.min(-1) < self.rows
        return small

    def floors(self, nodes: Nodes, rows: Floats, weight: Floats, numeric: Bools) -> Floors:
        return self.rows, 0


@frozen
class min_leaf_weight(_OnBranches):
    """Pass over a candidate that leaves a branch with less weight than this."""

    limits_weight = True

    weight: float = number()

    def before(self, nodes: Nodes) -> Bools:
        return nodes.weight < 2 * self.weight * (1 - TIE)

    def forbids(self, splits: Splits) -> Bools:
        light: Bools = splits.weights.min(-1) < self.weight * (1 - TIE)
        return light

    def floors(self, nodes: Nodes, rows: Floats, weight: Floats, numeric: Bools) -> Floors:
        return 0, self.weight * (1 - TIE)


@frozen
class min_cases(_OnBranches):
    """C4.5's rule: at least two branches must have this many cases (Quinlan, 1993).

    A cut needs more in a large node: a tenth of the cases per class, up to 25. J48 compares with
    a fixed `slack`, and with `count_rows` also asks for twice that minimum in rows.
    """

    limits_weight = True

    cases: float = number()
    slack: float = number(0, kw_only=True)
    count_rows: bool = field(default=False, kw_only=True)

    def before(self, nodes: Nodes) -> Bools:
        return nodes.weight / nodes.root.case_weight < self._just_under(2 * self.cases)

    def forbids(self, splits: Splits) -> Bools:
        placed = splits.rows.sum(-1), splits.weights.sum(-1)
        rows, weight = self._floors(splits.pairs.nodes, *placed, ~splits.has_levels)
        enough = (splits.weights >= np.asarray(weight)[:, None]).sum(-1) >= 2
        forbidden: Bools = ~enough | (rows == np.inf)
        return forbidden

    def floors(self, nodes: Nodes, rows: Floats, weight: Floats, numeric: Bools) -> Floors:
        return self._floors(nodes, rows, weight, numeric)

    def _floors(self, nodes: Nodes, rows: Floats, weight: Floats, numeric: Bools) -> Floors:
        case_weight = nodes.root.case_weight
        share = 0.1 * (weight / case_weight) / max(1, nodes.counts.shape[1])
        raised = numeric & (self._just_under(share) > self.cases)
        least = np.where(raised, np.minimum(share, 25), self.cases)
        too_few = self.count_rows & numeric & (rows < self._just_under(2 * least))
        return np.where(too_few, np.inf, 0), self._just_under(least) * case_weight

    def _just_under(self, cases: Array | float) -> Array | float:
        return cases * (1 - TIE) - self.slack
