"""Nodes as the loop holds them: what policies are shown, and where each belongs."""

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Nodes


@frozen(eq=False)
class NumberedNodes(Nodes):
    """Each node has a `number` in the builder, and a `position` in the partition or its batch.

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

    def as_batch(self, some: slice) -> "NumberedNodes":
        """Some of the nodes, with positions that count from 0."""
        nodes = self.take(np.arange(some.start, some.stop))
        return evolve(nodes, position=np.arange(len(nodes)))
