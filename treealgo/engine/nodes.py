"""Nodes as the loop holds them: what policies are shown, and where each belongs."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Nodes


@frozen(eq=False)
class NumberedNodes(Nodes):
    """Each node has a `number` in the builder, and a `position` in its partition.

    `row_weight` is the weight below which a branch has only slivers of rows: see `slivers`.
    """

    number: Ints
    position: Ints
    row_weight: Floats | None = None

    @property
    def tree(self) -> Ints:
        """Which of the trees that grow together each node is in."""
        return self._tree

    @property
    def case_weight(self) -> Floats:
        """That of each node's own tree."""
        return np.take(self._roots.case_weight, self._tree, mode="clip")

    def batch(self, some: slice) -> "NumberedNodes":
        is_all = some.stop - some.start == len(self)
        return self if is_all else self.take(np.arange(some.start, some.stop))
