"""Codes: the numbers that stand for a column's distinct values, bins or levels while trees grow."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, offsets
from treealgo.compiling import kernel
from treealgo.model.schema import Column, Schema

# The code of a missing value, which sorts after every other.
MISSING = 2**31 - 1
# The parts of an algorithm that split columns.
NUMERIC, CATEGORICAL, ORDERED = range(3)


@frozen(eq=False)
class Codebook:
    """What the codes of a column stand for: the values from `lowest` to `highest`.

    The two differ only in a binned column. A column with levels has its codes as values.
    """

    _values: Array
    _low: Ints
    _high: Ints

    @classmethod
    def of_levels(cls, column: Column) -> "Codebook":
        codes = np.arange(len(column.levels))
        return cls(codes, codes, codes)

    def __len__(self) -> int:
        return len(self._low)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._values.dtype

    def lowest(self, codes: Ints | slice) -> Array:
        return self._values[self._low[codes]]

    def highest(self, codes: Ints | slice) -> Array:
        return self._values[self._high[codes]]

    def find(self, values: Array, first: Ints, last: Ints) -> Ints:
        """The code of each value, if it has one from its `first` to its `last`, or else -1."""
        return _bisect(values.astype(self.dtype), first, last, self._values, self._low, self._high)


@frozen(eq=False)
class Encoding:
    """What the codes mean to some trees that grow together.

    Codes are those of the whole table, which has these `columns` and `codebooks`. But a tree must
    show no trace of the rows that it gave no weight. So each has its own schema in `schemas`, and
    `present(feature)` says which codes its rows have, as (trees, codes). That is `None` for a
    tree that has all the rows.
    """

    columns: Sequence[Column]
    codebooks: Sequence[Codebook]
    schemas: Sequence[Schema]
    present: Callable[[int], Bools] | None = None
    # For each feature, whether it is NUMERIC, CATEGORICAL or ORDERED.
    role: Ints = field(init=False)

    @role.default
    def _find_roles(self) -> Ints:
        roles = {"categorical": CATEGORICAL, "boolean": CATEGORICAL, "ordered": ORDERED}
        return np.array([roles.get(column.kind, NUMERIC) for column in self.columns], np.int64)

    @cached_property
    def highest_values(self) -> tuple[Ints, Floats]:
        """Where each feature's codes begin among all, and the highest value of each as a float."""
        return self._joined([each.highest(slice(None)) for each in self.codebooks])

    @cached_property
    def lowest_values(self) -> tuple[Ints, Floats]:
        return self._joined([each.lowest(slice(None)) for each in self.codebooks])

    @staticmethod
    def _joined(values: list[Array]) -> tuple[Ints, Floats]:
        return offsets(np.array(list(map(len, values)))), np.concatenate(values, dtype=float)


def codes_present(codes: Ints, count: int, is_used: Bools) -> Bools:
    """Which of `count` codes each tree has, given each row's code and the rows that it uses."""
    known = np.flatnonzero((codes >= 0) & (codes < count))
    rows = known[codes[known].argsort(kind="stable")]
    first = np.flatnonzero(np.diff(codes[rows], prepend=-1))
    present = np.zeros((len(is_used), count), bool)
    present[:, codes[rows[first]]] = np.logical_or.reduceat(is_used[:, rows], first, axis=1)
    return present


def trees_alike(present: Collection[Bools], trees: int) -> list[list[int]]:
    """The trees, in groups that have the same `codes_present` in each of some columns."""
    alike: dict[bytes, list[int]] = {}
    for tree in range(trees):
        alike.setdefault(b"".join(has[tree].tobytes() for has in present), []).append(tree)
    return list(alike.values())


@kernel
def _bisect(wanted: Array, first: Ints, last: Ints, values: Array, low: Ints, high: Ints) -> Ints:
    """`searchsorted` would first have to gather the whole column."""
    codes = np.full(len(wanted), -1)
    for i, value in enumerate(wanted):
        begin, end = first[i], last[i]
        while begin < end:
            middle = (begin + end) // 2
            if values[high[middle]] < value:
                begin = middle + 1
            else:
                end = middle
        if values[low[begin]] <= value <= values[high[begin]]:
            codes[i] = begin
    return codes
