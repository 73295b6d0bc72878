"""Rules on how much there is to gain at a node, or how much its best split gains."""

import math

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Bools
from treealgo.contracts import Nodes, Splits, Stop, number
from treealgo.errors import ArgumentError, PolicyError
from treealgo.rounding import TIE

# A slack below this only allows for rounding, as J48's does.
_NEGLIGIBLE_CASES = 1e-3


@frozen
class pure(Stop):
    """Do not split a node whose rows all have the same target.

    With `slack`, a node is also pure if its other classes have fewer cases than that together.

    >>> [leaf.reason for leaf in ta.leaves(ta.grow({"x": [1, 2, 3, 4]}, list("aabb")))]
    ['pure()', 'pure()']
    """

    slack: float = number(0, kw_only=True)

    @property
    def reason(self) -> str:
        if self.slack < _NEGLIGIBLE_CASES:
            return "its rows all have the same outcome"
        return f"fewer than {self.slack:g} of its cases differ from the rest"

    def before(self, nodes: Nodes) -> Bools:
        if not self.slack:
            return nodes.pure
        others = nodes.weight - nodes.counts.max(-1, initial=0)
        nearly: Bools = others < self.slack * nodes.root.case_weight * (1 - TIE)
        return nodes.pure | nearly


@frozen
class min_impurity(Stop):
    """Do not split a node whose impurity, as the criterion measures it, is below `impurity`.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("aaab"), ta.cart(stop="min_impurity(0.4)")).root.reason
    'min_impurity(0.4)'
    """

    impurity: float = number(least=-math.inf)

    @property
    def reason(self) -> str:
        return f"its impurity is already below {self.impurity:g}"

    def before(self, nodes: Nodes) -> Bools:
        if np.isnan(nodes.impurity).any():
            raise PolicyError(
                f"{self!r} needs a criterion that gives each node an impurity. "
                "Use one made with `impurity`, or stop by min_gain or min_risk."
            )
        return nodes.impurity < self.impurity - TIE * abs(self.impurity)


@frozen
class min_risk(Stop):
    """Do not split a node whose risk is at most this `share` of the root's.

    A node's risk is the cost of its prediction: its misclassified weight, or its squared errors.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("aabc"), ta.cart(stop="min_risk(0.5)"))
    <Tree for 'y': leaves=2, depth=1>
    """

    share: float = number()

    @property
    def reason(self) -> str:
        if not self.share:
            return "it makes no error on its rows"
        return f"its error is at most {100 * self.share:g}% of the root's, so little can be gained"

    def before(self, nodes: Nodes) -> Bools:
        if not self.share:
            is_free: Bools = nodes.risk == 0
            return is_free
        if not (nodes.risk >= 0).all():
            raise ArgumentError(
                f"{self!r} needs a leaf model that has a loss, and one that is never negative. "
                "Stop by min_gain instead. In `rpart` it comes with `cp`, so give another `prune`."
            )
        return nodes.risk <= self.share * nodes.root.risk * (1 + TIE)


@frozen
class min_gain(Stop):
    """Refuse a winner whose score is below `gain`.

    With `weighted`, the score is first multiplied by the node's share of the training weight.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abab"), ta.cart(stop="min_gain(0.2)")).root.reason
    'min_gain(0.2)'
    """

    gain: float = number(least=-math.inf)
    weighted: bool = field(default=False, kw_only=True)

    @property
    def reason(self) -> str:
        times = ", times its share of the training weight," if self.weighted else ""
        return f"the score of its best split{times} is below {self.gain:g}"

    def after(self, splits: Splits) -> Bools:
        nodes = splits.nodes
        share = nodes.weight / nodes.root.weight if self.weighted else 1
        return (splits.score + nodes.tolerance) * share < self.gain


@frozen
class no_gain(Stop):
    """Refuse a winner whose score is zero, up to the tolerance for ties.

    >>> xor = {"u": [0, 0, 1, 1], "v": [0, 1, 0, 1]}
    >>> ta.grow(xor, list("abba"), ta.cart(stop="no_gain")).root.reason
    'no_gain()'
    """

    @property
    def reason(self) -> str:
        return "its best split gains nothing"

    def after(self, splits: Splits) -> Bools:
        nil: Bools = np.abs(splits.score) <= splits.tolerance
        return nil
