"""A feature's values, and the bins that they fall in.

A *bin* is a range of values that no split parts. Without `max_bins`, each value has its own.
"""

from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.data.cells import Cells, decode
from treealgo.model.schema import Column
from treealgo.rounding import TIE

# `grow` finds the exact quantiles of at least this many distinct values, and may estimate others.
EXACT_QUANTILES = 8192


@frozen(eq=False)
class Feature:
    """A column of the training set, with times as whole numbers and levels as their positions.

    `low` and `high` have the ends of each bin, in ascending order. `bin` has the bin of each row,
    or -1 if its value is missing. If it `is_estimated`, the bins of `grow` may differ a little.
    """

    cells: Cells
    low: Array
    high: Array
    bin: Ints
    is_estimated: bool

    @classmethod
    def of(cls, cells: Cells, weights: Floats, max_bins: int | None) -> "Feature":
        known = ~cells.gaps()
        values, position = np.unique(cells.values[known] + 0, return_inverse=True)
        bin_of_value = np.arange(len(values))
        is_estimated = False
        if max_bins and len(values) > max_bins and not cells.column.has_levels:
            bin_of_value = _quantile_bins(np.bincount(position, weights[known]), max_bins)
            is_estimated = len(values) > max(EXACT_QUANTILES, 4 * max_bins)
        bins = np.unique(bin_of_value)
        low = values[bin_of_value.searchsorted(bins)]
        high = values[bin_of_value.searchsorted(bins, "right") - 1]
        bin_of_row = np.full(len(cells), -1)
        bin_of_row[known] = bin_of_value[position]
        return cls(cells, low, high, bin_of_row, is_estimated)

    @property
    def column(self) -> Column:
        return self.cells.column

    @cached_property
    def values(self) -> list[Any]:
        """Each row's value as a Python object, or `None` if it is missing."""
        known = iter(decode(self.column, self.cells.values[self.bin >= 0]))
        return [next(known) if each >= 0 else None for each in self.bin]


def _quantile_bins(weights: Array, max_bins: int) -> Ints:
    """The bin of each distinct value, given their weights in ascending order of value.

    A value that would fill two bins stands alone, and uses up two, since it may cut one in half.
    The others share the rest equally: each goes to the quantile that holds its middle.
    """
    is_heavy = weights > 2 * weights.sum() / max_bins * (1 + TIE)
    quantiles = max_bins - 2 * is_heavy.sum()
    total = weights[~is_heavy].sum()
    labels = []
    below = 0.0
    for position, weight in enumerate(weights):
        if is_heavy[position]:
            labels.append(-1 - position)
        else:
            middle = (below + weight / 2) / total
            labels.append(min(int((middle + TIE) * quantiles), quantiles - 1))
            below += weight
    return np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
