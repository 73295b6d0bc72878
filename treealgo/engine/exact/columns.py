"""Sorting the columns, and what all the nodes of one tree then share."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.contracts import Algorithm, Scale
from treealgo.contracts.plans import GAP
from treealgo.data.cells import Cells
from treealgo.data.sample import Sample
from treealgo.engine.binned.binning import Bins
from treealgo.engine.exact import keys as kernels
from treealgo.threads import Threads

# From here a radix sort pays: it matches NumPy's at its best, and on some processors, such as
# AMD's Zen 4, it is four times faster.
_MANY_ROWS = 2**14


@frozen(eq=False)
class Shared:
    """What every node of one tree needs.

    `gappy` says which features have gaps, if any do. `scanned` lists those that a scan serves.
    `table` is for `scan_counts`. It is empty unless every row weighs 1.
    """

    sample: Sample
    algorithm: Algorithm
    factors: Floats | None
    workers: Threads
    scales: Sequence[Scale]
    gappy: Bools | None
    scanned: Ints
    unscanned: Ints
    table: Floats


def presort(
    sample: Sample,
    algorithm: Algorithm,
    factors: Floats | None,
    workers: Threads,
    bins: Bins | None,
) -> tuple[Shared, Ints]:
    """What the nodes share, and the keys of the root."""
    keys = np.empty((len(sample.features), len(sample)), np.int64)
    numbers = range(len(keys))
    scales: Sequence[Scale]
    if bins is None:
        scales = workers.map(lambda f: _sort(sample.features[f], keys[f]), numbers, keys.size)
    else:
        scales, codes = bins.scales, bins.codes(sample).T
        workers.map(lambda f: _sort_bins(codes[f], scales[f], keys[f]), numbers, keys.size)
    gappy = keys[:, -1] >> 32 == GAP
    own_branch = algorithm.missing.placement == "branch"
    formula = algorithm.judge(algorithm.numeric).scan
    served = [
        formula is not None
        and not (own_branch and gappy[f])
        and splitter.by_gain == algorithm.numeric.by_gain
        and splitter.tries_every_cut(scales[f])
        for f, splitter in enumerate(map(algorithm.splitter, sample.schema.features))
    ]
    table = np.zeros(0)
    if formula in ("gini", "entropy") and factors is None and (sample.weights == 1).all():
        table = np.arange(len(sample) + 1.0)
        table[1:] = 1 / table[1:] if formula == "gini" else table[1:] * np.log2(table[1:])
    scanned, unscanned = np.array(served, bool).nonzero()[0], np.logical_not(served).nonzero()[0]
    some_gaps = gappy if gappy.any() else None
    shared = Shared(
        sample, algorithm, factors, workers, scales, some_gaps, scanned, unscanned, table
    )
    return shared, keys


def _sort(cells: Cells, keys: Ints) -> Scale:
    """Fill in a column's keys.

    Sorting keys is several times faster than an argsort. So each value goes beside its row as a
    32-bit image, and only values that share an image need a second look.
    """
    values, has_levels = np.ascontiguousarray(cells.values), cells.column.has_levels
    gaps = Cells(cells.column, values, cells.mask).gaps()
    single = values.astype(np.int32 if has_levels else np.float32, copy=False)
    _fill_keys(single.view(np.int32), gaps, keys)
    if has_levels:
        codes = np.arange(len(cells.column.levels))
        return Scale(codes, codes, codes)
    known = keys[: len(keys) - np.count_nonzero(gaps)]
    if not _is_faithful(single, values, gaps):
        rows = known & kernels.ENTRY
        nearly_sorted = values[rows]
        order = nearly_sorted.argsort(kind="stable")
        ascending, known[:] = nearly_sorted[order], rows[order]
        known[1:] |= (ascending[1:] != ascending[:-1]).cumsum() << 32
    holders = np.empty(len(known), np.int32)
    holders = holders[: kernels.rank(known, holders)]
    return Scale(cells.values, holders, holders)


def _sort_bins(codes: Array, scale: Scale, keys: Ints) -> None:
    """Fill in the keys of a binned column, whose gaps have the code after its last bin."""
    wide = codes.astype(np.int32)
    _fill_keys(wide, wide == len(scale), keys)


def _fill_keys(images: Ints, gaps: Bools, keys: Ints) -> None:
    """Put each row's 32-bit image beside its number, in ascending order."""
    kernels.pack(images, gaps, keys)
    if len(keys) < _MANY_ROWS:
        keys.sort()
    else:
        expect_work(5 * len(keys))
        kernels.sort_by_code(keys)


def _is_faithful(single: Array, values: Array, gaps: Bools) -> bool:
    if values.dtype.kind != "f":
        return bool(np.abs(single).max() < 2**24)
    return single is values or bool(((single == values) | gaps).all())
