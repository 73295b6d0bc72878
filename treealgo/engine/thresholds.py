"""From cuts between codes to the thresholds that a tree tests."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.contracts import Cuts, Splitter
from treealgo.contracts.splitter import ask_thresholds, parts
from treealgo.data.cells import decode
from treealgo.data.times import TIME_UNITS
from treealgo.engine.codes import Codebook, Encoding


@frozen(eq=False)
class CodedCuts:
    """Cuts of one feature. Each is in a `tree`, between the codes `below` and `above`."""

    encoding: Encoding
    feature: int
    tree: Ints
    below: Ints
    above: Ints

    @property
    def codebook(self) -> Codebook:
        return self.encoding.codebooks[self.feature]

    def training_values_up_to(self, points: Any) -> Array:
        """See `Cuts`."""
        values = self.codebook.highest(slice(None))
        exact = np.array(points, object)
        code = values.searchsorted(exact.astype(values.dtype), "right") - 1
        code -= values[code].astype(object) > exact  # The cast may have rounded up.
        return values[self.last_in_tree(np.clip(code, self.below, self.above - 1))] + 0

    def is_in_training(self, values: Floats) -> Bools:
        """For each cut, whether the value is among its tree's rows, or within a bin of them."""
        code = self.codebook.find(values, self.below, self.above)
        in_table: Bools = code >= 0
        return in_table & (self.last_in_tree(code) == code) if in_table.any() else in_table

    def last_in_tree(self, codes: Ints) -> Ints:
        """For each cut, the last code up to this one that the rows of its tree have."""
        return codes if self._last_codes is None else self._last_codes[self.tree, codes]

    @cached_property
    def _last_codes(self) -> Ints | None:
        if self.encoding.present is None:
            return None
        present = self.encoding.present(self.feature)
        return np.maximum.accumulate(present * np.arange(present.shape[1]), axis=1)


def find_thresholds(cuts: CodedCuts, splitter: Splitter, points: Floats) -> list[Any]:
    """The splitter's threshold for each cut, as a value of the column's kind.

    That is the cut's point, unless it is NaN or lies within a bin.
    """
    column = cuts.encoding.columns[cuts.feature]
    below = cuts.codebook.highest(cuts.below) + 0  # Adding 0 turns -0.0 into 0.0.
    above = cuts.codebook.lowest(cuts.above) + 0
    thresholds = ask_thresholds(splitter, Cuts(column, below, above, cuts.training_values_up_to))
    for cut in np.flatnonzero(np.isfinite(points)).tolist():
        point = points.item(cut)
        if column.kind in TIME_UNITS:
            point = math.ceil(point) if splitter.strict else math.floor(point)
        if parts(below.item(cut), point, above.item(cut), strict=splitter.strict):
            thresholds[cut] = point
    if column.kind in TIME_UNITS:
        return decode(column, np.array(thresholds, np.int64))
    if column.float16 or below.dtype == np.float32:
        narrow = np.float16 if column.float16 else np.float32
        _admit_decimals(thresholds, cuts, narrow, strict=splitter.strict)
    return thresholds


def _admit_decimals(thresholds: list[Any], cuts: CodedCuts, narrow: type, *, strict: bool) -> None:
    """Move each threshold that would part a narrow float from the decimal that prints it.

    The float32 that prints as 0.7 is 0.699999988. Written to a file and read as a float64, it is
    0.7, and the test `x <= 0.699999988` would send it the other way.
    """
    goes_low = np.less if strict else np.less_equal
    points = np.array(thresholds, float)

    # A decimal rounds to its own value, so only the value that a threshold rounds to can be parted.
    nearest: Array = points.astype(narrow)
    suspects = np.flatnonzero(cuts.is_in_training(nearest))
    if not len(suspects):
        return
    values = nearest[suspects]
    is_parted = goes_low(values, points[suspects]) != goes_low(_decimals(values), points[suspects])
    moved = suspects[is_parted]
    values = values[is_parted]

    # The threshold goes onto that value, unless the value must stay on the far side of it.
    below = cuts.codebook.highest(cuts.below[moved])
    above = cuts.codebook.lowest(cuts.above[moved])
    if strict:
        values = np.where(values == below, above, values).astype(narrow)
        places = np.minimum(values, _decimals(values))
    else:
        values = np.where(values == above, below, values).astype(narrow)
        places = np.maximum(values, _decimals(values))
    for cut, place in zip(moved.tolist(), places.tolist(), strict=True):
        thresholds[cut] = place + 0.0


def _decimals(values: Array) -> Array:
    """The shortest decimal of each value, as a float64."""
    return values.astype(str).astype(float)
