"""Policies that place a missing value without looking at other columns."""

from attrs import frozen

from treealgo.arrays import Ints
from treealgo.contracts import Branches, Missing


@frozen
class own_branch(Missing):
    """Missing values get a branch of their own. Where training had none, they take the heaviest.

    >>> tree = ta.grow({"x": [1, 2, None]}, list("abc"), ta.cart(missing="own_branch"))
    >>> [child.prediction for child in tree.root.children]
    ['a', 'b', 'c']
    """

    placement = "branch"


@frozen
class better_side(Missing):
    """Missing values join the branch where they score best, or are split from all other rows.

    Where training had none, they take the heaviest branch.

    >>> tree = ta.grow({"x": [1, 2, 3, None]}, list("aabb"), ta.cart(missing="better_side"))
    >>> [child.counts for child in tree.root.children]
    [(2.0, 0.0), (0.0, 2.0)]
    """

    placement = "side"


@frozen
class fractional(Missing):
    """A row with a missing value goes down every branch, in proportion to their weights.

    This is C4.5's way (Quinlan, 1993). Splits are scored on the rows that have a value.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, list("aaab"), ta.cart(missing="fractional"))
    >>> ta.predict_proba(tree, {"x": [1, None]}).tolist()
    [[1.0, 0.0], [0.75, 0.25]]
    """

    def route(self, branches: Branches) -> Ints:
        return branches.spread()
