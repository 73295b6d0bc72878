"""State that starts at the root, and that each fork hands on to its children."""

from collections.abc import Sequence
from typing import Any

from treealgo.arrays import Array, Ints
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy


class PathState(Policy):
    """Something that is known of the path to each node. A subclass defines `init` and `update`.

    Any policy reads it as `nodes.state(it)` or `splits.state(it)`, and nothing else need declare
    it. It is worked out when it is first asked for, in growth and again for `refit` or `explain`.

    >>> import attrs
    >>> @attrs.frozen
    ... class LeftTurns(ta.contracts.PathState):
    ...     def init(self, roots):
    ...         return np.zeros(len(roots))
    ...     def update(self, turns, feature, children):
    ...         return [turns + (branch == 0) for branch in range(len(children))]
    >>> once = ta.stopping.before(lambda nodes: nodes.state(LeftTurns()) > 0)
    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abcc"), ta.cart(stop=once))
    <Tree for 'y': leaves=2, depth=1>
    """

    __slots__ = ()

    def init(self, roots: Nodes) -> Any:
        """The state of each root: an array of shape (roots, ...)."""
        raise NotImplementedError

    def update(self, state: Array, feature: Ints, children: Sequence[Nodes]) -> Any:
        """The state below some forks: an array like `state`, or a list with one for each branch.

        - `state`: that of each fork.
        - `feature`: the position of the feature that each fork tests.
        - `children`: the forks' first children, then their second, and so on. They stand in the
          order of the feature's values, with a branch of missing values last.
        """
        raise NotImplementedError
