"""From cuts between codes to the thresholds that a tree tests."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints, objects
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

    def last_in_tree(self, codes: Ints, chosen: Ints | slice = slice(None)) -> Ints:
        """For each chosen cut, the last code up to this one that the rows of its tree have."""
        return codes if self._last_codes is None else self._last_codes[self.tree[chosen], codes]

    @cached_property
    def _last_codes(self) -> Ints | None:
        if self.encoding.present is None:
            return None
        present = self.encoding.present(self.feature)
        return np.maximum.accumulate(present * np.arange(present.shape[1]), axis=1)


def find_thresholds(cuts: CodedCuts, splitter: Splitter, points: Floats) -> Array:
    """The splitter's threshold for each cut, as a value of the column's kind.

    That is the cut's point, unless it is NaN or lies within a bin. The result is an array of
    floats, or of objects.
    """
    column = cuts.encoding.columns[cuts.feature]
    below = cuts.codebook.highest(cuts.below) + 0  # Adding 0 turns -0.0 into 0.0.
    above = cuts.codebook.lowest(cuts.above) + 0
    thresholds = ask_thresholds(splitter, Cuts(column, below, above, cuts.training_values_up_to))
    if len(asked := np.isfinite(points).nonzero()[0]):
        points = points[asked]
        if column.kind in TIME_UNITS:
            points = objects(map(math.ceil if splitter.strict else math.floor, points))
            thresholds = thresholds.astype(object)
        is_between = parts(below[asked], points, above[asked], strict=splitter.strict)
        thresholds[asked[is_between]] = points[is_between]
    if column.kind in TIME_UNITS:
        return objects(decode(column, thresholds.astype(np.int64)))
    if column.float16 or below.dtype == np.float32:
        narrow = np.float16 if column.float16 else np.float32
        _admit_decimals(thresholds, cuts, narrow, strict=splitter.strict)
    return thresholds


def _admit_decimals(thresholds: Array, cuts: CodedCuts, narrow: type, *, strict: bool) -> None:
    """Move each threshold that would part a narrow float from the decimal that prints it.

    The float32 that prints as 0.7 is 0.699999988. Written to a file and read as a float64, it is
    0.7, and the test `x <= 0.699999988` would send it the other way.
    """
    goes_low = np.less if strict else np.less_equal
    points = thresholds.astype(float)

    # A decimal rounds to its own value, so only the value that a threshold rounds to can be parted.
    nearest: Array = points.astype(narrow)
    codes = cuts.codebook.find(nearest, cuts.below, cuts.above)
    suspects = (codes >= 0).nonzero()[0]
    if not len(suspects):
        return
    values = nearest[suspects]
    is_parted = goes_low(values, points[suspects]) != goes_low(_decimals(values), points[suspects])
    parted = suspects[is_parted]
    if not len(parted):
        return
    # It counts only if the cut's own tree has that value. This is the costliest thing to ask.
    moved = parted[cuts.last_in_tree(codes[parted], parted) == codes[parted]]
    values = nearest[moved]

    # The threshold goes onto that value, unless the value must stay on the far side of it.
    below = cuts.codebook.highest(cuts.below[moved])
    above = cuts.codebook.lowest(cuts.above[moved])
    if strict:
        values = np.where(values == below, above, values).astype(narrow)
        places = np.minimum(values, _decimals(values))
    else:
        values = np.where(values == above, below, values).astype(narrow)
        places = np.maximum(values, _decimals(values))
    thresholds[moved] = places + 0.0


def _decimals(values: Array) -> Array:
    """The shortest decimal of each value, as a float64."""
    return values.astype(str).astype(float)
