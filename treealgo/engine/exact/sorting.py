"""Sorting the columns of a table into keys, and numbering their distinct values. See `keys`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Ints
from treealgo.compiling import INDEX, expect_work, helper, kernel
from treealgo.data.cells import Cells
from treealgo.data.sample import Sample
from treealgo.engine.codes import MISSING, Codebook, codes_present
from treealgo.engine.exact.keys import ENTRY, count_up_to
from treealgo.threads import Threads

# Short columns are sorted together, in blocks of this many cells.
_BLOCK_CELLS = 2**15
# From here a radix sort pays. It about matches NumPy's where that is at its best, is twice as fast
# on a long column of few values, and on some processors, such as AMD's Zen 4, four times as fast.
_MANY_ROWS = 2**14
_DIGIT = 11
_RADIX = 1 << _DIGIT


@frozen(eq=False)
class SortedColumns:
    """The `keys` of a table, of shape (features, rows), in which each entry is a row."""

    keys: Ints
    codebooks: Sequence[Codebook]

    @cached_property
    def codes(self) -> Ints:
        """The code of each cell, of the same shape."""
        return _codes_of_rows(self.keys)

    @cached_property
    def above_lowest(self) -> Ints:
        """How many rows of each feature have another code than 0. Few of a sparse one do."""
        return _count_above_lowest(self.keys)

    def codes_present(self, is_used: Bools, feature: int) -> Bools:
        """Which codes of a feature each tree has, given the rows that it uses."""
        keys = self.keys[feature]
        return codes_present(keys >> 32, len(self.codebooks[feature]), is_used[:, keys & ENTRY])


def sort_columns(sample: Sample, threads: Threads) -> SortedColumns:
    keys = np.empty((len(sample.features), len(sample)), np.int64)
    expect_work(2 * keys.size)

    def sort(block: slice) -> list[Codebook]:
        return _sort_block(sample.features[block], keys[block])

    blocks = threads.map(sort, list(_blocks(sample)), keys.size)
    return SortedColumns(keys, [codebook for block in blocks for codebook in block])


def sort_bins(codes: Array, codebooks: Sequence[Codebook], threads: Threads) -> SortedColumns:
    """From the `Bins.codes` of a table, in which missing values come after the last bin."""
    keys = np.empty(codes.T.shape, np.int64)

    def sort(feature: int) -> None:
        column = codes[:, feature].astype(np.int32)[None]
        _sort_images(column, column == len(codebooks[feature]), keys[feature, None])

    threads.map(sort, range(len(keys)), keys.size)
    return SortedColumns(keys, codebooks)


def _blocks(sample: Sample) -> Iterator[slice]:
    """Neighbouring columns that have one type, few enough to stay in the cache."""
    most = max(1, _BLOCK_CELLS // len(sample))
    end = 0
    for _, alike in groupby(sample.features, lambda c: (c.values.dtype, c.column.has_levels)):
        begin, end = end, end + len(list(alike))
        for first in range(begin, end, most):
            yield slice(first, min(first + most, end))


def _sort_block(block: Sequence[Cells], keys: Ints) -> list[Codebook]:
    """Fill in the keys of some columns.

    Sorting keys is several times faster than an argsort. So each value goes beside its row as a
    32-bit *image*, and only values that share an image need a second look.
    """
    values = np.array([cells.values for cells in block])
    is_float = values.dtype.kind == "f"
    is_missing = np.isnan(values) if is_float else np.array([cells.gaps() for cells in block])
    if block[0].column.has_levels:
        _sort_images(values.astype(np.int32, copy=False), is_missing, keys)
        return [Codebook.of_levels(cells.column) for cells in block]

    with np.errstate(over="ignore"):  # Huge values share the image of infinity.
        images = values.astype(np.float32, copy=False)
    _sort_images(images.view(np.int32), is_missing, keys)
    if is_float:
        is_faithful = images is values or ((images == values) | is_missing).all()
    else:
        is_faithful = np.abs(images).max() < 2**24
    if not is_faithful:
        _sort_by_value(values, keys)
    holders = np.empty(keys.shape, np.int32)
    counts = _number_values(keys, holders).tolist()
    return [
        Codebook(cells.values, rows[:count], rows[:count])
        for cells, rows, count in zip(block, holders, counts, strict=True)
    ]


def _sort_images(images: Ints, is_missing: Bools, keys: Ints) -> None:
    _pack(images, is_missing, keys)
    if keys.shape[1] < _MANY_ROWS:
        keys.sort()
    else:
        for column in keys:
            _radix_sort(column)


def _sort_by_value(values: Array, keys: Ints) -> None:
    """From keys in the order of their images to keys in the order of their values."""
    rows = keys & ENTRY
    is_known = keys >> 32 != MISSING
    ascending = np.take_along_axis(values, rows, 1)
    falls = (ascending[:, 1:] < ascending[:, :-1]) & is_known[:, 1:]
    for column in np.flatnonzero(falls.any(1)):
        known = slice(np.count_nonzero(is_known[column]))
        order = ascending[column, known].argsort(kind="stable")  # Quick, as it is nearly sorted.
        ascending[column, known] = ascending[column, order]
        rows[column, known] = rows[column, order]
    keys[:, 0] = 0
    np.cumsum(ascending[:, 1:] != ascending[:, :-1], axis=1, out=keys[:, 1:])
    keys[~is_known] = MISSING
    keys <<= 32
    keys |= rows


@kernel
def _pack(images: Ints, is_missing: Bools, keys: Ints) -> None:
    """Make keys that sort as the 32-bit floats, or the natural numbers, whose bits are `images`."""
    for column in range(len(keys)):
        for row in range(keys.shape[1]):
            # A float is a sign and a magnitude, and magnitudes sort as their bits do.
            image = np.int64(images[column, row])
            signed = -(image & INDEX) if image < 0 else image
            keys[column, row] = (MISSING if is_missing[column, row] else signed) << 32 | row


@kernel
def _number_values(keys: Ints, holders: Ints) -> Ints:
    """Replace the images in sorted keys by codes from 0, and count the codes of each column.

    `holders` gets a row that has each code.
    """
    counts = np.zeros(len(keys), np.int64)
    for column in range(len(keys)):
        code = -1
        previous = MISSING
        for i in range(keys.shape[1]):
            image = keys[column, i] >> 32
            if image == MISSING:
                break
            row = keys[column, i] & ENTRY
            code += int(image != previous)
            previous = image
            holders[column, code & INDEX] = row
            keys[column, i] = code << 32 | row
        counts[column] = code + 1
    return counts


@kernel
def _codes_of_rows(keys: Ints) -> Ints:
    codes = np.empty(keys.shape, np.int32)
    for column in range(len(keys)):
        for key in keys[column]:
            codes[column, key & ENTRY] = key >> 32
    return codes


@kernel
def _count_above_lowest(keys: Ints) -> Ints:
    counts = np.empty(len(keys), np.int64)
    for column in range(len(keys)):
        counts[column] = keys.shape[1] - count_up_to(keys[column], 0)
    return counts


@helper
def _digit(key: int, place: int) -> int:
    unsigned = (key >> 32) + 2**31
    return (unsigned >> (_DIGIT * place)) & (_RADIX - 1)


@kernel
def _radix_sort(keys: Ints) -> None:
    """A stable sort by the upper halves, which skips the digits that they all share."""
    counts = np.zeros((3, _RADIX), np.int64)
    for key in keys:
        for place in range(3):
            counts[place, _digit(key, place)] += 1
    source = keys
    target = np.empty(len(keys), np.int64)
    is_in_place = True
    for place in range(3):
        cursors = counts[place]
        if cursors[_digit(keys[0], place)] == len(keys):
            continue
        start = 0
        for digit in range(_RADIX):
            cursors[digit], start = start, start + cursors[digit]
        for key in source:
            digit = _digit(key, place)
            target[cursors[digit] & INDEX] = key
            cursors[digit] += 1
        source, target = target, source
        is_in_place = not is_in_place
    if not is_in_place:
        for i in range(len(keys)):
            keys[i] = source[i]
