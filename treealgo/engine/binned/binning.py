"""Finding the bins of every column, and turning rows into their codes."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints, offsets
from treealgo.compiling import expect_work
from treealgo.data.cells import Cells
from treealgo.data.sample import Sample
from treealgo.engine.binned import kernels
from treealgo.engine.binned.sketch import Sketch
from treealgo.engine.codes import Codebook
from treealgo.engine.shards import Shards
from treealgo.model.schema import Schema

# On Dask, for an algorithm that sets no `max_bins`.
DEFAULT_BINS = 255
_LEAST_SPANS = 2**13
# Rows are encoded this many at a time, so that a table stored row by row stays in the cache.
_BLOCK_ROWS = 2**14
# A feature's part of a grid pays if it has this many sums at most, or this many rows for each.
_FEW_SUMS = 2**13
_ROWS_FOR_A_SUM = 64


@frozen(eq=False)
class Bins:
    """The codebook of each feature, whose missing values have the code after its last.

    `has_missing` says which features have any in the table's `rows`.
    """

    codebooks: Sequence[Codebook]
    has_missing: Bools
    rows: int

    @cached_property
    def first_cell(self) -> Ints:
        """Where each feature begins in a grid. See `kernels`."""
        return offsets(np.array([len(codebook) + 1 for codebook in self.codebooks], np.int64))

    def suit_grids(self, classes: int) -> bool:
        """Whether to sum rows in grids, which cost every node time for each bin and class.

        Otherwise it is quicker to sort the codes, which cost a node time only for its rows.
        """
        sums = int(self.first_cell[-1]) * max(1, classes)
        return sums <= len(self.codebooks) * max(_FEW_SUMS, self.rows // _ROWS_FOR_A_SUM)

    def codes(self, sample: Sample) -> Array:
        """A code for each row and feature, in the narrowest type that holds them all."""
        most = np.max(np.diff(self.first_cell) - 2 + self.has_missing, initial=0)
        codes = np.empty((len(sample), len(self.codebooks)), np.min_scalar_type(most))
        expect_work(codes.size * 8)
        tops = [_padded(codebook.highest(slice(None))) for codebook in self.codebooks]
        for begin in range(0, len(sample), _BLOCK_ROWS):
            rows = slice(begin, begin + _BLOCK_ROWS)
            for f, cells in enumerate(sample.features):
                _encode(cells.take(rows), tops[f], len(self.codebooks[f]), codes[rows, f])
        return codes


@frozen(eq=False)
class _Profile:
    """What one pass learns of some rows. The features without levels have `sketches`."""

    sketches: Mapping[int, Sketch]
    has_missing: Bools
    rows: int

    def __add__(self, other: "_Profile") -> "_Profile":
        sketches = {f: sketch + other.sketches[f] for f, sketch in self.sketches.items()}
        return _Profile(sketches, self.has_missing | other.has_missing, self.rows + other.rows)


def find_bins(samples: Shards[Sample], schema: Schema, max_bins: int) -> Bins:
    """One pass over the rows, and more while a sketch is too coarse where they crowd."""
    capacity = max(_LEAST_SPANS, 4 * max_bins)
    numeric = dict.fromkeys(f for f, column in enumerate(schema.features) if not column.has_levels)
    profile = samples.sum(partial(_profile, numeric, capacity))
    sketches = dict(profile.sketches)
    while crowds := _crowds(sketches, max_bins):
        for f, finer in samples.sum(partial(_profile, crowds, capacity)).sketches.items():
            sketches[f] = sketches[f].refined(sketches[f].crowded(max_bins), finer)
    codebooks = [
        sketches[f].codebook(max_bins) if f in sketches else Codebook.of_levels(each)
        for f, each in enumerate(schema.features)
    ]
    return Bins(codebooks, profile.has_missing, profile.rows)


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
    sketches, has_missing = {}, np.zeros(len(sample.features), bool)
    for f, cells in enumerate(sample.features):
        cells = Cells(cells.column, np.ascontiguousarray(cells.values), cells.mask)
        missing = cells.gaps()
        has_missing[f] = missing.any()
        if f in wanted:
            sketches[f] = _sketch(cells.values, weights, missing, wanted[f], capacity)
    return _Profile(sketches, has_missing, len(sample))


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


def _encode(cells: Cells, tops: Array, missing: int, codes: Array) -> None:
    if cells.column.has_levels:
        codes[:] = cells.values
    else:
        kernels.encode(cells.values, tops, missing, codes)
    if cells.mask is not None and cells.mask.any():
        codes[cells.mask] = missing
