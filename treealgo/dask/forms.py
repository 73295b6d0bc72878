"""What the partitions of a Dask frame hold in one column, and the one form that suits them all."""

from collections import Counter
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Ints
from treealgo.data.categories import merged_order
from treealgo.data.cells import Cells
from treealgo.data.kinds import conform
from treealgo.data.suspects import level_counts
from treealgo.errors import DataError
from treealgo.model.schema import Column, Value


@frozen(eq=False)
class ColumnSummary:
    """What some partitions hold in a column. If that is only missing values, it is `blank`.

    `column` has no levels until they are `merged`. `counts` has the rows of each level, and
    `declared` each list of levels that some partition declares.
    """

    column: Column
    dtype: np.dtype[Any]
    blank: bool
    counts: Counter[Value]
    declared: frozenset[tuple[Value, ...]]

    @classmethod
    def of(cls, cells: Cells) -> "ColumnSummary":
        column = cells.column
        counts = level_counts(cells).tolist() if column.has_levels else []
        return cls(
            evolve(column, levels=()),
            cells.values.dtype,
            bool(cells.gaps().all()),
            Counter(dict(zip(column.levels, counts, strict=True))),
            frozenset([column.levels] if cells.declared and column.levels else []),
        )

    def __add__(self, other: "ColumnSummary") -> "ColumnSummary":
        mine, theirs = self.column, other.column
        if mine == theirs:
            counts = self.counts.copy()
            counts.update(other.counts)  # Unlike `+`, it keeps a declared level that no row has.
            dtype = np.result_type(self.dtype, other.dtype)
            declared = self.declared | other.declared
            return ColumnSummary(mine, dtype, self.blank & other.blank, counts, declared)
        if self.blank or other.blank:
            return min(self, other, key=lambda each: (each.blank, each.column.kind == "numeric"))
        raise DataError(
            f"Column {mine.name!r} is {_described(mine)} in one partition and "
            f"{_described(theirs)} in another. Give it one type with `astype`."
        )

    def merged(self) -> Column:
        """The column with all its levels, once every partition has been added."""
        if len(self.declared) == 1 and len(levels := min(self.declared)) == len(self.counts):
            return evolve(self.column, levels=levels)
        if self.declared and self.column.kind == "ordered":
            order = merged_order(self.column.name, sorted(self.declared, key=repr))
            return evolve(self.column, levels=tuple(order))
        try:
            return evolve(self.column, levels=tuple(sorted(self.counts)))
        except TypeError:
            sorts = {(type(each), getattr(each, "tzinfo", None)): each for each in self.counts}
            first, second, *_ = sorts.values()
            raise DataError(
                f"Column {self.column.name!r} holds {first!r} in one partition and "
                f"{second!r} in another. Give it one type with `astype`."
            ) from None

    def level_counts(self, column: Column) -> Ints:
        """How many rows have each level of the `merged` column."""
        return np.array([self.counts[level] for level in column.levels], int)


def fitted(cells: Cells, column: Column, dtype: np.dtype[Any]) -> Cells:
    """A partition's cells in the form that all share."""
    cells = conform(cells, column)
    values = cells.values.astype(dtype, copy=False)
    if cells.mask is not None and dtype.kind == "f":
        return Cells(column, np.where(cells.mask, np.nan, values))
    return evolve(cells, values=values)


def _described(column: Column) -> str:
    return f"{column.kind}{' with a time zone' * column.utc}"
