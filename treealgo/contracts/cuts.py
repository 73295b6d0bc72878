"""The cuts that a tree makes in a column, each of which needs a threshold."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats
from treealgo.compiling import kernel
from treealgo.contracts.asking import ReadOnly
from treealgo.model.schema import Column

_HALVES_ARE_EXACT = 2**51
_EXACT_POWERS_OF_TEN = 22


@frozen(eq=False)
class Cuts(ReadOnly):
    """Cuts in one `column`. Each lies between the value `below` it at its node and the one `above`.

    Dates and durations are whole numbers here.
    """

    column: Column
    below: Array
    above: Array
    _training_floor: Callable[[Any], Array]

    def midpoints(self, *, strict: bool = False, tidy: bool = True) -> Array:
        """The numbers halfway. Where none lies between, that `below`, or that `above` if `strict`.

        `tidy` drops the digits that only rounding put there, so that 0.1 and 0.2 give 0.15.
        """
        if self.below.dtype.kind != "f":
            return self._between_integers(strict)
        precision = 7 if self.below.dtype == np.float32 else 15
        digits = precision if tidy else 0
        return _midpoints(self.below.astype(float), self.above.astype(float), strict, digits)

    def training_values_up_to(self, points: Any) -> Array:
        """For each cut, the largest value in the training set that does not pass its point.

        It is at least the value `below` the cut, and less than that `above`.
        """
        return self._training_floor(points)

    def _between_integers(self, strict: bool) -> Array:
        """Floats where those are exact. Times and large numbers get Python's integers."""
        halves: Floats = self.below / 2 + self.above / 2
        is_small = (self.below > -_HALVES_ARE_EXACT) & (self.above < _HALVES_ARE_EXACT)
        is_float = is_small & (self.column.kind == "numeric")
        if is_float.all():
            return halves
        return np.where(is_float, halves, (self.below.astype(object) + self.above + strict) // 2)


@kernel
def _midpoints(low: Floats, high: Floats, strict: bool, digits: int) -> Floats:
    """The points halfway, rounded to some significant `digits` unless that is 0."""
    points = np.empty(len(low))
    for i in range(len(low)):
        middle = short = low[i] / 2 + high[i] / 2
        if digits and 0 < abs(middle) < np.inf:
            places = digits - 1 - math.floor(math.log10(abs(middle)))
            if 0 <= places <= _EXACT_POWERS_OF_TEN:
                short = np.rint(middle * 10.0**places) / 10.0**places
            elif -_EXACT_POWERS_OF_TEN <= places < 0:
                short = np.rint(middle / 10.0**-places) * 10.0**-places
        if not low[i] < middle < high[i]:
            middle = high[i] if strict else low[i]
        point = short if low[i] < short < high[i] else middle
        points[i] = point + 0.0  # This turns -0.0 into 0.0.
    return points
