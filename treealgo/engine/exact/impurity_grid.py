"""An impurity on a grid of class proportions, from which a kernel reads lower bounds.

A concave function is nowhere below the flat pieces that join its values at the points of a grid.
So once the points are known, any impurity has a *floor* that costs no call to the criterion.
"""

import math
from bisect import bisect_left
from itertools import chain, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import helper, kernel
from treealgo.contracts import Impurity
from treealgo.criteria.concavity import spread_proportions
from treealgo.engine.exact.mixes import Mixes

# A formula may be off by this part of its largest value, as it is in single precision.
_SLACK = 1e-6
_SPOT_CHECKS = 2**11
# The kernel's notes on this many cuts fit the nearest cache.
_CHUNK = 512


class Grid(NamedTuple):
    """The `impurity` wherever all the class proportions are multiples of 1 / `steps`.

    A point's coordinates are the running totals of its proportions but the last, in steps. Times
    the `strides`, they add up to its place. No value is further from 0 than `largest`.
    """

    impurity: Floats
    strides: tuple[int, ...]  # A kernel unrolls its loops over a tuple.
    steps: int
    largest: float

    @property
    def slack(self) -> float:
        """How far rounding may put an impurity below its floor."""
        return _SLACK * self.largest


def tabulate(criterion: Impurity, classes: int, points: int) -> Grid | None:
    """A grid of about so many `points`, or `None` unless its floors pass a spot check.

    A formula may be concave for two classes and not for three, or it may fail on proportions that
    no real cut has. Neither is an error.
    """
    steps, coordinates = _lattice(classes, points)
    on_grid = np.diff(coordinates, prepend=0, append=steps) / steps
    spots = spread_proportions(classes, _SPOT_CHECKS)
    try:
        values = criterion.of_means(np.concatenate([on_grid, spots]))
    except Exception:
        return None
    if not np.isfinite(values).all():
        return None
    at_points, at_spots = np.split(values, [len(on_grid)])

    side = steps + 2  # A piece at the edge names a point beyond it, and gives that no weight.
    strides = tuple(side**axis for axis in range(classes - 1))
    impurity = np.zeros(side ** (classes - 1))
    impurity[coordinates @ strides] = at_points
    grid = Grid(impurity, strides, steps, float(np.abs(values).max()))
    under_spots = floors(grid, Mixes(np.ones((1, len(spots))), spots.T[None].copy()))
    return grid if (at_spots >= under_spots - grid.slack / 2).all() else None


def _lattice(classes: int, points: int) -> tuple[int, Ints]:
    """The steps of a grid of about so many points, and the coordinates of each: (points, axes)."""
    axes = classes - 1
    steps = bisect_left(range(points), points, key=lambda steps: math.comb(steps + axes, axes))
    ascending = combinations_with_replacement(range(steps + 1), axes)
    return steps, np.fromiter(chain.from_iterable(ascending), np.int64).reshape(-1, axes)


@kernel
def floors(grid: Grid, mixes: Mixes) -> Floats:
    """For each cut, a floor under the total over its sides of size times impurity."""
    values, strides, steps, _ = grid
    axes = len(strides)
    total = np.zeros(mixes.sizes.shape[1])
    cells = np.empty(_CHUNK, np.uint32)
    fractions = np.empty((axes, _CHUNK))
    corners = np.empty((axes, _CHUNK), np.uint32)
    for first in range(0, len(total), _CHUNK):
        chunk = total[first : first + _CHUNK]
        for side in range(len(mixes.sizes)):  # To iterate over the array would halve the speed.
            sizes = mixes.sizes[side, first:]
            # Only the look-ups go one by one. The processor does the rest for several at a time.
            _locate(mixes.shares[side], first, strides, steps, cells[: len(chunk)], fractions)
            _find_corners(cells[: len(chunk)], fractions, strides, corners)
            for i in range(len(chunk)):
                value = values[cells[i]]
                for axis in range(axes):
                    corner = corners[axis, i]
                    rise = values[corner + np.uint32(strides[axis])] - values[corner]
                    value += fractions[axis, i] * rise
                chunk[i] += sizes[i] * value
    return total


@helper
def _locate(
    shares: Floats,
    first: int,
    strides: tuple[int, ...],
    steps: int,
    cells: Array,
    fractions: Floats,
) -> None:
    """Note the cell of each column of `shares` from the `first`, and how far in it lies."""
    for i in range(len(cells)):
        running = cell = 0.0
        for axis in range(len(strides)):
            running += shares[axis, np.uint64(first + i)]
            coordinate = running * steps
            coordinate = coordinate if coordinate < steps else steps  # Even NaN stays on the grid.
            cell += np.floor(coordinate) * strides[axis]
            fractions[axis, i] = coordinate - np.floor(coordinate)
        cells[i] = np.int32(cell)


@helper
def _find_corners(
    cells: Array, fractions: Floats, strides: tuple[int, ...], corners: Array
) -> None:
    """Note, for each axis, the corner of each cell from which a path steps along that axis.

    The path takes the axes from the largest fraction to the smallest. Its corners, one for each
    class, span the flat piece that holds the point (Freudenthal's triangulation). In a tie the
    later axis goes first, so that no proportion turns negative.
    """
    for i in range(len(cells)):
        for axis in range(len(strides)):
            own = fractions[axis, i]
            corner = cells[i]
            for other in range(axis):
                corner += np.uint32(strides[other] if fractions[other, i] > own else 0)
            for other in range(axis + 1, len(strides)):
                corner += np.uint32(strides[other] if fractions[other, i] >= own else 0)
            corners[axis, i] = corner
