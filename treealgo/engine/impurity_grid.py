"""An impurity on a grid of class proportions, from which a kernel reads lower bounds.

A concave function is nowhere below the flat pieces that join its values at the points of a grid.
So once the points are known, any impurity has a *floor* that costs no call to the criterion.
"""

import math
from bisect import bisect_left
from itertools import chain, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Array, Floats, Ints, read_only
from treealgo.compiling import helper, kernel
from treealgo.contracts import Impurity
from treealgo.criteria.concavity import spread_proportions

# A formula may be off by this part of its largest value, as it is in single precision.
_SLACK = 1e-6
_SPOT_CHECKS = 2**11
# The kernel's notes on this many candidates fit the nearest cache.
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

    A formula may be concave for two classes and not for three, as Rényi's of order 2 is. It may
    also fail on proportions that no real candidate has. Neither is an error.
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
    under_spots = floors(grid, spots[:, None])
    return grid if (at_spots >= under_spots - grid.slack / 2).all() else None


def _lattice(classes: int, points: int) -> tuple[int, Ints]:
    """The steps of a grid of about so many points, and the coordinates of each: (points, axes)."""
    axes = classes - 1
    steps = bisect_left(range(points), points, key=lambda steps: math.comb(steps + axes, axes))
    ascending = combinations_with_replacement(range(steps + 1), axes)
    return steps, np.fromiter(chain.from_iterable(ascending), np.int64).reshape(-1, axes)


def floors(grid: Grid, sums: Floats) -> Floats:
    """For each candidate, a floor under the total over its branches of size times impurity.

    `sums` has the shape (candidates, branches, sums), and the first sums are those of the classes.
    """
    return _floors(grid, read_only(np.ascontiguousarray(sums.transpose(1, 2, 0))))


@kernel
def _floors(grid: Grid, branches: Floats) -> Floats:
    values, strides, steps, _ = grid
    axes = len(strides)
    total = np.zeros(branches.shape[2])
    sizes = np.empty(_CHUNK)
    cells = np.empty(_CHUNK, np.uint32)
    fractions = np.empty((axes, _CHUNK))
    corners = np.empty((axes, _CHUNK), np.uint32)
    for first in range(0, len(total), _CHUNK):
        chunk = total[first : first + _CHUNK]
        for branch in range(len(branches)):  # To iterate over the array would halve the speed.
            sums = branches[branch]
            # Only the look-ups go one by one. The processor does the rest for several at a time.
            _locate(sums, first, strides, steps, sizes[: len(chunk)], cells, fractions)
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
    sums: Floats,
    first: int,
    strides: tuple[int, ...],
    steps: int,
    sizes: Floats,
    cells: Array,
    fractions: Floats,
) -> None:
    """Note the size of each column of `sums` from the `first`, its cell, and how far in it lies."""
    for i in range(len(sizes)):
        column = np.uint64(first + i)
        size = running = cell = 0.0
        for k in range(len(strides) + 1):
            size += sums[k, column]
        for axis in range(len(strides)):
            running += sums[axis, column]
            coordinate = running * (steps / size)
            coordinate = coordinate if coordinate < steps else steps  # Even NaN stays on the grid.
            cell += np.floor(coordinate) * strides[axis]
            fractions[axis, i] = coordinate - np.floor(coordinate)
        sizes[i] = size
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
