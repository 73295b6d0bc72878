"""Our thresholds as scikit-learn's, which tests `float32(x) <= threshold`.

Here a test is a *limit*: the greatest float64 on its low side. Rounding to float32 moves no value
across a limit, except among those that round to the same float32 as the threshold itself. That
*cell* must go to one side as a whole, so it follows the value that rows most likely have in it.
"""

import math

import numpy as np

from treealgo.arrays import Floats
from treealgo.model.conditions import Threshold
from treealgo.model.tree import Tree

_LARGEST = float(np.finfo(np.float32).max)
_DOWN = np.float32(-np.inf)
# From here on, float32 skips whole numbers.
_EXACT_IN_FLOAT32 = 2**24
# A midpoint this near to a short decimal is that decimal, but for the rounding of its own sum.
_NEAR = 1e-12


def has_midpoints(tree: Tree) -> bool:
    """Whether a tree's thresholds are known to lie between the training values, and not on them."""
    splitter = tree.algorithm and tree.algorithm.numeric
    return getattr(splitter, "at", None) in ("midpoint", "raw_midpoint")


def limit_of(test: Threshold) -> float:
    value = float(test.value)
    return math.nextafter(value, -math.inf) if test.comparison in ("<", ">=") else value


def their_threshold(test: Threshold, is_midpoint: bool, values: Floats | None) -> float:
    """The threshold that agrees best with a test. `values` are some of its column's, ascending."""
    limit = limit_of(test)
    cell = _rounded(test.value)
    likely = _likely_value(float(test.value), is_midpoint)
    sides = set() if values is None else _sides_in_cell(values, cell, limit)
    goes_low = sides.pop() if len(sides) == 1 else likely <= limit
    if goes_low == (float(cell) <= limit):
        return limit
    return float(cell if goes_low else np.nextafter(cell, _DOWN))


def last_float32(threshold: float) -> float:
    """The greatest float32 on the low side of one of their thresholds."""
    cell = _rounded(threshold)
    return float(cell if float(cell) <= threshold else np.nextafter(cell, _DOWN))


def parts_long_integers(test: Threshold) -> bool:
    """Whether a threshold seems to come from whole numbers with more digits than float32 has."""
    is_long = _EXACT_IN_FLOAT32 <= abs(test.value) <= _LARGEST
    return bool(is_long and test.value % 0.5 == 0 and float(_rounded(test.value)) != test.value)


def is_short(threshold: float) -> bool:
    """Whether float32 has enough digits for a threshold, but for the rounding of its sum."""
    return math.isinf(threshold) or math.isclose(_decimal(threshold), threshold, rel_tol=_NEAR)


def _rounded(value: float) -> np.float32:
    return np.float32(min(max(value, -_LARGEST), _LARGEST))


def _likely_value(threshold: float, is_midpoint: bool) -> float:
    """The value in a threshold's cell that a row most likely has."""
    if not is_midpoint:
        return threshold
    # The raw midpoint of 0.1 and 0.7 is 0.39999999999999997, and a new row will hold 0.4.
    return _decimal(threshold) if is_short(threshold) else float(_rounded(threshold))


def _decimal(threshold: float) -> float:
    """The shortest decimal in a threshold's cell."""
    return float(np.format_float_scientific(_rounded(threshold)))


def _sides_in_cell(values: Floats, cell: np.float32, limit: float) -> set[bool]:
    """Whether each of the values that round to the cell goes low."""
    reach = abs(float(cell - np.nextafter(cell, np.float32(0)))) * 2 or math.ulp(1.0)
    first, last = values.searchsorted([float(cell) - reach, float(cell) + reach])
    near = values[first:last]
    return set((near[near.astype(np.float32) == cell] <= limit).tolist())
