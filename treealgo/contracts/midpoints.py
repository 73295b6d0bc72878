"""Floats between floats."""

import math

import numpy as np

from treealgo.arrays import Floats
from treealgo.compiling import kernel

_EXACT_POWERS = 22  # Of ten.


@kernel
def midpoints(low: Floats, high: Floats, strict: bool, digits: int) -> Floats:
    """The points halfway, rounded to some significant `digits` unless that is 0.

    Where nothing lies between, the point is `high` if `strict`, and otherwise `low`.
    """
    points = np.empty(len(low))
    for i in range(len(low)):
        middle = short = low[i] / 2 + high[i] / 2
        if digits and 0 < abs(middle) < np.inf:
            places = digits - 1 - math.floor(math.log10(abs(middle)))
            if 0 <= places <= _EXACT_POWERS:
                short = np.rint(middle * 10.0**places) / 10.0**places
            elif -_EXACT_POWERS <= places < 0:
                short = np.rint(middle / 10.0**-places) * 10.0**-places
        if not low[i] < middle < high[i]:
            middle = high[i] if strict else low[i]
        points[i] = (short if low[i] < short < high[i] else middle) + 0.0
    return points
