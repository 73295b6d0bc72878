"""Finding the bins of every column, and turning rows into their codes."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints, offsets
from treealgo.contracts import Scale
from treealgo.data.cells import Cells
from treealgo.data.sample import Sample
from treealgo.engine.binned import kernels
from treealgo.engine.binned.sketch import Sketch
from treealgo.engine.shards import Shards
from treealgo.model.schema import Schema

_LEAST_SPANS = 2**13
# Rows are encoded this many at a time, so that a table stored row by row stays in the cache.
_BLOCK_ROWS = 2**14
# A feature's part of a grid pays if it has this many sums at most, or this many rows for each.
_FEW_SUMS = 2**13
_ROWS_FOR_A_SUM = 64


@frozen(eq=False)
class Bins:
    """The scale of each feature, whose gaps have the code after its last.

    `gappy` says which features have gaps in the table's `rows`.
    """

    scales: Sequence[Scale]
    gappy: Bools
    rows: int

    def first_cells(self) -> Ints:
        """Where each feature begins in a grid. See `kernels.bins`."""
        return offsets(np.array([len(scale) + 1 for scale in self.scales], np.int64))

    def suit_grids(self, classes: int) -> bool:
        """Whether to sum rows in grids, which cost every node time for each bin and class.

        Otherwise it is quicker to sort the codes, which cost a node time only for its rows.
        """
        sums = int(self.first_cells()[-1]) * max(1, classes)
        return sums <= len(self.scales) * max(_FEW_SUMS, self.rows // _ROWS_FOR_A_SUM)

    def codes(self, sample: Sample) -> Array:
        """A code for each row and feature, in the narrowest type that holds them all."""
        most = np.max(np.diff(self.first_cells()) - 2 + self.gappy, initial=0)
        codes = np.empty((len(sample), len(self.scales)), np.min_scalar_type(most))
        tops = [_padded(scale.highest(slice(None))) for scale in self.scales]
        for begin in range(0, len(sample), _BLOCK_ROWS):
            rows = slice(begin, begin + _BLOCK_ROWS)
            for f, cells in enumerate(sample.features):
                _encode(cells.take(rows), tops[f], len(self.scales[f]), codes[rows, f])
        return codes


@frozen(eq=False)
class _Profile:
    """What one pass learns of some rows. The features without levels have `sketches`."""

    sketches: Mapping[int, Sketch]
    gappy: Bools
    rows: int

    def __add__(self, other: "_Profile") -> "_Profile":
        sketches = {f: sketch + other.sketches[f] for f, sketch in self.sketches.items()}
        return _Profile(sketches, self.gappy | other.gappy, self.rows + other.rows)


def find_bins(samples: Shards[Sample], schema: Schema, max_bins: int) -> Bins:
    """One pass over the rows, and more while a sketch is too coarse where they crowd."""
    capacity = max(_LEAST_SPANS, 4 * max_bins)
    numeric = dict.fromkeys(f for f, column in enumerate(schema.features) if not column.has_levels)
    profile = samples.sum(partial(_profile, numeric, capacity))
    sketches = dict(profile.sketches)
    while crowds := _crowds(sketches, max_bins):
        for f, finer in samples.sum(partial(_profile, crowds, capacity)).sketches.items():
            sketches[f] = sketches[f].refined(sketches[f].crowded(max_bins), finer)
    scales = [
        sketches[f].scale(max_bins) if f in sketches else Scale(*[np.arange(len(each.levels))] * 3)
        for f, each in enumerate(schema.features)
    ]
    return Bins(scales, profile.gappy, profile.rows)


def _crowds(sketches: Mapping[int, Sketch], max_bins: int) -> dict[int, tuple[Array, Array]]:
    return {
        f: (sketch.low[crowded], sketch.high[crowded])
        for f, sketch in sketches.items()
        if (crowded := sketch.crowded(max_bins)).any()
    }


def _profile(
    wanted: Mapping[int, tuple[Array, Array] | None], capacity: int, sample: Sample
) -> _Profile:
    """Sketch the `wanted` features: whole, or only between some lows and highs."""
    weights = None if (sample.weights == 1).all() else sample.weights
    sketches, gappy = {}, np.zeros(len(sample.features), bool)
    for f, cells in enumerate(sample.features):
        cells = Cells(cells.column, np.ascontiguousarray(cells.values), cells.mask)
        gaps = cells.gaps()
        gappy[f] = gaps.any()
        if f in wanted:
            sketches[f] = _sketch(cells.values, weights, gaps, wanted[f], capacity)
    return _Profile(sketches, gappy, len(sample))


def _sketch(
    values: Array,
    weights: Floats | None,
    left_out: Bools,
    within: tuple[Array, Array] | None,
    capacity: int,
) -> Sketch:
    if within is not None:
        low, high = within
        left_out = left_out | (low.searchsorted(values, "right") == high.searchsorted(values))
    if left_out.any():
        values, weights = values[~left_out], None if weights is None else weights[~left_out]
    return Sketch.of(values, weights, capacity)


def _padded(tops: Array) -> Array:
    """The last is repeated, to a length that is a power of two."""
    size = 1 << (len(tops) - 1).bit_length()
    return tops.take(np.arange(size), mode="clip") if len(tops) else tops


def _encode(cells: Cells, tops: Array, gap: int, codes: Array) -> None:
    if cells.column.has_levels:
        codes[:] = cells.values
    else:
        kernels.encode(cells.values, tops, gap, codes)
    if cells.mask is not None and cells.mask.any():
        codes[cells.mask] = gap
