"""Rules on the size of the tree, and of its nodes."""

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Bools, Floats
from treealgo.contracts import Nodes, Splits, Stop, number
from treealgo.contracts.stop import OnSizes
from treealgo.rounding import TIE


@frozen
class max_depth(Stop):
    """Do not split a node at this `depth`. The root has depth 0.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abcd"), ta.cart(stop="max_depth(1)"))
    <Tree for 'y': leaves=2, depth=1>
    """

    depth: int = number(whole=True)

    @property
    def reason(self) -> str:
        return f"the tree may not grow past depth {self.depth}"

    def before(self, nodes: Nodes) -> Bools:
        return nodes.depth >= self.depth


@frozen
class max_leaves(Stop):
    """Split best first, by score times weight, until a split would exceed this many `leaves`.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abcd"), ta.cart(stop="max_leaves(3)"))
    <Tree for 'y': leaves=3, depth=2>
    """

    leaves: int = number(least=1, whole=True)

    @property
    def reason(self) -> str:
        return f"the tree has reached its limit on leaves, which is {self.leaves}"

    def after(self, splits: Splits) -> Bools:
        return np.full(len(splits), self.leaves < 2)

    def budget(self, splits: Splits) -> Floats:
        return np.minimum(super().budget(splits), self.leaves)


@frozen
class min_node_size(Stop):
    """Do not split a node with fewer `rows` than this.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abcd"), ta.cart(stop="min_node_size(4)"))
    <Tree for 'y': leaves=2, depth=1>
    """

    rows: int = number(whole=True)

    @property
    def reason(self) -> str:
        return f"it has fewer than the {self.rows} rows that a split needs"

    def before(self, nodes: Nodes) -> Bools:
        return nodes.rows < self.rows


@frozen
class min_leaf_size(OnSizes):
    """Pass over a candidate that leaves a branch with fewer `rows` than this.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abbb"), ta.cart(stop="min_leaf_size(2)")).root.test.value
    2.5
    """

    rows: int = number(whole=True)

    @property
    def reason(self) -> str:
        return f"no split leaves {self.rows} or more rows in every branch"

    def before(self, nodes: Nodes) -> Bools:
        return nodes.rows < 2 * self.rows

    def forbids(self, splits: Splits) -> Bools:
        small: Bools = splits.rows.min(-1) < self.rows
        return small


@frozen
class min_leaf_weight(OnSizes):
    """Pass over a candidate that leaves a branch with less `weight` than this.

    >>> algorithm = ta.cart(stop="min_leaf_weight(2)")
    >>> ta.grow({"x": [1, 2, 3]}, list("abb"), algorithm, weights=[1, 1, 2]).root.test.value
    2.5
    """

    weight: float = number()

    @property
    def reason(self) -> str:
        return f"no split leaves a weight of {self.weight:g} or more in every branch"

    def before(self, nodes: Nodes) -> Bools:
        return nodes.weight < 2 * self.weight * (1 - TIE)

    def forbids(self, splits: Splits) -> Bools:
        light: Bools = splits.weights.min(-1) < self.weight * (1 - TIE)
        return light


@frozen
class min_cases(OnSizes):
    """C4.5's rule: at least two branches must have this many `cases` (Quinlan, 1993).

    A cut needs more in a large node: a tenth of the cases per class, up to 25. J48 compares with
    a fixed `slack`, and with `count_rows` also asks for twice that minimum in rows.

    >>> tree = ta.grow({"x": list("ppqqr")}, list("aabbc"), ta.id3(stop="min_cases(2)"))
    >>> [child.rows for child in tree.root.children]
    [2, 2, 1]
    """

    cases: float = number()
    slack: float = number(0, kw_only=True)
    count_rows: bool = field(default=False, kw_only=True)

    @property
    def reason(self) -> str:
        return f"no split leaves enough cases in two branches (at least {self.cases:g} in each)"

    def before(self, nodes: Nodes) -> Bools:
        return nodes.weight / nodes.root.case_weight < _just_under(2 * self.cases, self.slack)

    def forbids(self, splits: Splits) -> Bools:
        least_rows, least_weight = least_for_cases(
            self,
            rows=splits.rows.sum(-1),
            weight=splits.weights.sum(-1),
            is_numeric=~splits.has_levels,
            classes=splits.nodes.counts.shape[1],
            case_weight=splits.case_weight,
        )
        large_enough = (splits.weights >= least_weight[:, None]).sum(-1)
        forbidden: Bools = (large_enough < 2) | (least_rows == np.inf)
        return forbidden


def least_for_cases(
    rule: min_cases,
    rows: Floats,
    weight: Floats,
    is_numeric: Bools,
    classes: int,
    case_weight: Floats | float,
) -> tuple[Floats, Floats]:
    """The least rows and weight of a branch, if the branches share these `rows` and `weight`."""
    tenth = 0.1 * (weight / case_weight) / max(1, classes)
    is_raised = is_numeric & (_just_under(tenth, rule.slack) > rule.cases)
    cases = np.where(is_raised, np.minimum(tenth, 25), rule.cases)
    too_few_rows = rule.count_rows & is_numeric & (rows < _just_under(2 * cases, rule.slack))
    return np.where(too_few_rows, np.inf, 0), _just_under(cases, rule.slack) * case_weight


def _just_under(cases: Array | float, slack: float) -> Floats:
    under: Floats = np.multiply(cases, 1 - TIE) - slack
    return under
