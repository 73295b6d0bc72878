"""The merging of levels whose classes do not differ significantly."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

import treealgo as ta
from treealgo.contracts import Histogram, Splits, Splitter, number
from treealgo_chaid.significance import UNORDERED, log_p

# Merging takes time in the cube of the number of levels.
MOST_LEVELS = 200


@frozen
class merged(Splitter):
    """Merge the two most alike groups until all differ at level `alpha`, or two are left.

    In a column with an order only neighbours merge. Numbers are first put in `bins` at quantiles.
    """

    alpha: float = number(0.05, most=1)
    bins: int = number(10, least=2, most=MOST_LEVELS, whole=True, kw_only=True)

    @property
    def max_bins(self) -> int:
        return self.bins

    def groupings(self, histogram: Histogram) -> Iterator[NDArray[np.integer[Any]]]:
        if len(histogram.node.root.targets) > 1:
            raise ta.DataError(
                f"{self!r} tests one target, and y has several. Grow a tree for each."
            )
        if len(histogram) > MOST_LEVELS:
            raise ta.DataError(
                f"Column {histogram.column.name!r} has {len(histogram)} levels, and {self!r} takes "
                f"at most {MOST_LEVELS}. Drop the column, or group its rare levels."
            )
        group, counts = np.arange(len(histogram)), histogram.stats / histogram.case_weight
        while len(counts) > 2:
            pairs = _pairs(len(counts), histogram.column.kind in UNORDERED)
            p = np.exp(log_p(Splits.of(counts[pairs])))
            if p.max() <= self.alpha:
                break
            # Rounding must not choose between pairs that are equally alike.
            kept, gone = pairs[(p >= p.max() * (1 - 1e-9)).argmax()]
            counts[kept] += counts[gone]
            counts = np.delete(counts, gone, 0)
            group = np.where(group == gone, kept, group - (group > gone))
        yield group


def _pairs(groups: int, unordered: bool) -> NDArray[np.integer[Any]]:
    if unordered:
        return np.column_stack(np.triu_indices(groups, 1))
    return np.arange(groups - 1)[:, None] + np.arange(2)
