"""Cuts that treat a narrow float and the decimal that prints it as one value.

The float32 that prints as 0.7 is 0.699999988. Written to a file and read as a float64, it is 0.7,
and the test `x <= 0.699999988` would send it the other way.
"""

from typing import Any

import numpy as np

from treealgo.arrays import Array, Bools, Ints
from treealgo.contracts import Scale
from treealgo.model.schema import Column


def with_decimals(
    cuts: list[Any], column: Column, scale: Scale, below: Ints, above: Ints, *, strict: bool
) -> list[Any]:
    """The cuts, moved where one would part a value of the column from its decimal.

    Cut i lies between the codes `below[i]` and `above[i]`, and stays between them. A value that
    equals a cut goes high if `strict`, and otherwise low.
    """
    low, high = scale.highest(below), scale.lowest(above)
    if low.dtype != np.float32 and not column.float16:
        return cuts
    narrow = np.float16 if column.float16 else np.float32
    goes_low, admitting = (np.less, np.minimum) if strict else (np.less_equal, np.maximum)
    points = np.array(cuts, float)

    # A decimal rounds to its own value, so only the value that a cut rounds to can be parted.
    nearest = points.astype(narrow)
    suspects = np.flatnonzero(_occurs(nearest, scale, below, above))
    if not len(suspects):
        return cuts
    values, points = nearest[suspects], points[suspects]
    is_parted = goes_low(values, points) != goes_low(_decimals(values), points)
    moved, values = suspects[is_parted], values[is_parted]

    # The cut goes onto that value, unless the value must stay on the far side of it.
    if strict:
        values = np.where(values == low[moved], high[moved], values).astype(narrow)
    else:
        values = np.where(values == high[moved], low[moved], values).astype(narrow)
    places = admitting(values, _decimals(values)) + 0.0  # Adding 0 turns -0.0 into 0.0.
    replacements = dict(zip(moved.tolist(), places.tolist(), strict=True))
    return [replacements.get(i, cut) for i, cut in enumerate(cuts)]


def _decimals(values: Array) -> Array:
    """The shortest decimal of each value, as a float64."""
    return values.astype(str).astype(float)


def _occurs(values: Array, scale: Scale, below: Ints, above: Ints) -> Bools:
    """Whether each value has a code from `below` to `above`, or lies within the bin of one.

    This bisects the codes, because `searchsorted` would first have to gather the whole column.
    """
    first, last = below, above
    for _ in range(int((above - below).max()).bit_length()):
        middle = (first + last) // 2
        is_higher = (scale.highest(middle) < values) & (middle < last)
        first, last = np.where(is_higher, middle + 1, first), np.where(is_higher, last, middle)
    inside: Bools = (scale.lowest(first) <= values) & (values <= scale.highest(first))
    return inside
