"""The rows of one node themselves, for the policies that sums cannot serve."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Floats, Ints, read_only
from treealgo.contracts.asking import ReadOnly
from treealgo.data.cells import Cells
from treealgo.model.schema import Name
from treealgo.model.targets import by_target


@frozen(eq=False)
class RawRows(ReadOnly):
    """A node's rows: `y` has their targets in ascending order, and `weights` their weights.

    For a criterion, `branch` has that of each row under some consecutive candidates. Its shape is
    (candidates, rows), and it holds -1 for a row that is set aside.
    """

    y: Array
    weights: Floats
    branch: Ints = field()
    # The side columns of a table, and where these rows stand in it. Made-up rows have neither.
    _side: Mapping[Name, Cells] | None = field(default=None, kw_only=True)
    _row: Ints | None = field(default=None, kw_only=True)

    @branch.default
    def _no_candidates(self) -> Ints:
        return np.empty((0, len(self.y)), np.int64)

    def side(self, name: Name) -> Array:
        """A side column: its numbers, or each row's position in its `levels`."""
        if self._side is None:
            return read_only(np.arange(len(self.y)) % 2)
        return read_only(self._side[name].values[self._row])

    def levels(self, name: Name) -> tuple[Any, ...]:
        """The levels of a side column. Empty if it is numeric."""
        return () if self._side is None else self._side[name].column.levels

    def _take(self, rows: Ints | slice) -> "RawRows":
        row = None if self._row is None else self._row[rows]
        return RawRows(
            self.y[rows], self.weights[rows], self.branch[:, rows], side=self._side, row=row
        )

    def _ascending(self) -> "RawRows":
        """In the order of the target, or of the first of several."""
        return self._take(by_target(self.y)[0].argsort())
