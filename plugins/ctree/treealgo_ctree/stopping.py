"""partykit's limits on the size of a node. They count cases, so a row of weight 3 is three."""

from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from treealgo.contracts import Nodes, Splits, Stop, number


@frozen
class min_split(Stop):
    """Do not split a node with fewer `cases` than this.

    >>> ta.grow({"x": [1, 2, 3]}, list("abc"), ta.cart(stop=min_split(4))).root.reason
    'min_split(4)'
    """

    cases: float = number()

    @property
    def reason(self) -> str:
        return f"it has fewer than the {self.cases:g} cases that a split needs"

    def before(self, nodes: Nodes) -> NDArray[np.bool_]:
        return _cases(nodes.weight, nodes.root.case_weight) < self.cases


@frozen
class min_bucket(Stop):
    """Pass over a candidate that leaves a branch too small.

    A branch needs this many `cases`, and this `share` of its node's, rounded up to a whole number.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abbb"), ta.cart(stop=min_bucket(2))).root.test.value
    2.5
    """

    cases: float = number()
    share: float = number(0, most=1, kw_only=True)

    @property
    def reason(self) -> str:
        return "no split leaves enough cases in every branch"

    def forbids(self, splits: Splits) -> NDArray[np.bool_]:
        in_node = _cases(splits.weights.sum(-1) + splits.missing_weight, splits.case_weight)
        least = np.maximum(self.cases, np.ceil(self.share * in_node))
        return _cases(splits.weights.min(-1), splits.case_weight) < least


def _cases(weight: NDArray[np.floating[Any]], case_weight: float) -> NDArray[np.floating[Any]]:
    """Weights as cases. Rounding in a sum must not carry a whole number of them over a limit."""
    return np.round(weight / case_weight, 6)
