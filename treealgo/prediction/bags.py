"""Which trees of a forest drew each training row, and whether a table is the one they drew from."""

import zlib
from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Bools
from treealgo.data.cells import Cells
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError, DataError, warn
from treealgo.model.forest import Bagging, Forest, set_bagging
from treealgo.prediction.flat import cells_read
from treealgo.prediction.joining import joined

_CURE = "With out_of_bag=True, give the very table that the forest grew on, in the same order."


def record_bagging(forest: Forest, bagging: Bagging, sample: Sample) -> Forest:
    """Tell a new forest how its trees drew from a sample, which has just the rows with weight."""
    checksum = _checksum(cells_read(joined(forest), sample), slice(None))
    return set_bagging(forest, evolve(bagging, checksum=checksum))


def bagging_of(model: object) -> Bagging:
    if not isinstance(model, Forest):
        raise ArgumentError(
            f"out_of_bag=True needs a forest, not a {type(model).__name__}. "
            "Pass what `grow_forest` returned."
        )
    if model.bagging is None:
        raise ArgumentError(
            "This forest was put together from trees, so it does not know which rows they drew. "
            "For out-of-bag predictions, pass what `grow_forest` returned."
        )
    return model.bagging


def require_training_table(bagging: Bagging, rows: int, features: Sequence[Cells]) -> None:
    """The `features` are those that some tree reads. No other can change a prediction."""
    if rows != bagging.rows:
        raise DataError(f"X has {rows:,} rows, and the forest grew on {bagging.rows:,}. {_CURE}")
    is_used = np.ones(rows, bool)
    is_used[list(bagging.unused)] = False
    if _checksum(features, is_used) != bagging.checksum:
        raise DataError(f"X has other values than the training table, or another order. {_CURE}")


@frozen(eq=False)
class Bags:
    """Whether each of some `trees` drew each row, as `bits` with eight trees to a byte."""

    trees: int
    bits: Array
    is_in_all: Bools

    @classmethod
    def of(cls, bagging: Bagging) -> "Bags":
        trees = len(bagging.seeds)
        bits = np.zeros(((trees + 7) // 8, bagging.rows), np.uint8)
        is_in_all = np.ones(bagging.rows, bool)
        for tree in range(trees):
            is_drawn = bagging.counts(tree) > 0
            bits[tree // 8] |= is_drawn * np.uint8(1 << tree % 8)
            is_in_all &= is_drawn
        if is_in_all.sum() == bagging.rows - len(bagging.unused):
            raise ArgumentError(
                "Every tree drew every row, so none is out of bag. "
                "Grow more trees, or let each draw fewer rows."
            )
        return cls(trees, bits, is_in_all)

    def hold(self, rows: slice) -> Bools:
        """Whether each tree drew each of some rows: (trees, rows)."""
        return np.unpackbits(self.bits[:, rows], 0, self.trees, "little").view(bool)

    def blanked(self, result: Array, *, labels: bool) -> Array:
        """The result with NaN, or `None` for a label, in the rows that no tree could answer."""
        if not self.is_in_all.any():
            return result
        blank = None if labels else np.nan
        warn(
            f"{self.is_in_all.sum():,} of {len(result):,} rows were drawn by every tree, so their "
            f"out-of-bag prediction is {'None' if labels else 'NaN'}. Grow more trees."
        )
        result = result.astype(object) if labels else result
        result[self.is_in_all] = blank
        return result


def _checksum(features: Sequence[Cells], rows: Bools | slice) -> int:
    """The CRC-32 of the columns as floats, so that it is the same from any sort of table."""
    checksum = 0
    for cells in features:
        floats = np.where(cells.gaps(), np.nan, cells.values)[rows].astype("<f8")
        floats[floats == 0] = 0  # A zero may have a sign.
        checksum = zlib.crc32(floats.data, checksum)
    return checksum
