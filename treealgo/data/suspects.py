"""Columns that would grow a wrong tree if they were taken at face value."""

import numpy as np

from treealgo.arrays import Array, Ints
from treealgo.data.cells import Cells

# With no more distinct values than this, a column is never in doubt.
_FEW_VALUES = 32
# A value is rare if fewer rows than this have it.
_RARE = 5


def identifies_rows(cells: Cells) -> bool:
    """Whether a column is text like names or ticket numbers, of which no split carries over."""
    return may_identify_rows(cells) and is_mostly_rare(level_counts(cells))


def may_identify_rows(cells: Cells) -> bool:
    """Whether a column is plain text. One whose levels were declared is meant as it is."""
    column = cells.column
    return column.kind == "categorical" and column.holds_text and not cells.declared


def level_counts(cells: Cells) -> Ints:
    """How many rows have each level."""
    return np.bincount(cells.values[cells.values >= 0], minlength=len(cells.column.levels))


def is_mostly_rare(counts: Ints) -> bool:
    """Whether there are many levels, and most of the known rows have a rare one.

    A long tail of rare levels does not count against a column whose common levels hold the rows.
    """
    many = np.count_nonzero(counts) > _FEW_VALUES
    return bool(many and 2 * counts[counts < _RARE].sum() > counts.sum())


def holds_amounts(target: Cells) -> bool:
    """Whether a target's whole numbers are amounts, such as prices, and not codes for classes."""
    if target.column.kind != "numeric":
        return False
    return are_amounts(*np.unique(target.values, return_counts=True))


def are_amounts(values: Array, counts: Ints) -> bool:
    """Whether ascending distinct numbers, each in `counts` rows, look like amounts.

    Codes are few, or run on without holes, or fill the range from about 0, or are all common.
    Amounts thin out towards their ends.
    """
    if len(values) <= _FEW_VALUES:
        return False
    low, high = float(values[0]), float(values[-1])
    filled = len(values) / (high - low + 1)
    counts_from_zero = -1 <= low <= 1 + high / 50
    if filled > 0.95 or (counts_from_zero and filled > 0.5):
        return False
    return bool(np.mean(counts < _RARE) > 0.1)
