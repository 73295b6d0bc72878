"""Keys that are sorted only when they are asked for, which pays where few features are searched."""

import numpy as np

from treealgo.arrays import Ints, offsets
from treealgo.compiling import INDEX, expect_work, helper, kernel
from treealgo.contracts import Algorithm
from treealgo.contracts.selector import ask_enough
from treealgo.engine.entries import Entries
from treealgo.engine.exact.keys import Parents, Stretches

# To sort a key takes about as long as to move this many down the tree.
_COST_OF_SORTING = 3
# Up to this many keys are sorted by insertion, and more by radix.
_FEW = 14
_MOST_DIGIT_BITS = 11


def searches_few_features(algorithm: Algorithm, features: int) -> bool:
    """Whether it is quicker to sort the pairs that are searched than to keep all of them sorted."""
    few = _COST_OF_SORTING * ask_enough(algorithm.selector, features) <= features
    return few and not algorithm.missing.max_surrogates  # Those are sought among all the features.


class KeysOnDemand:
    """See `Keys`. The table has these `codes`, of shape (features, rows).

    Each feature's codes differ only in so many low `bits`, in which those of MISSING are highest.
    """

    most_at_once = 2**18

    def __init__(self, codes: Ints, bits: Ints) -> None:
        self._codes = codes
        self._bits = bits

    def open(self, entries: Entries, nodes: Ints) -> None:
        self._entries = entries

    def stretches(self, node: Ints, feature: Ints, *, in_order: bool = True) -> Stretches:
        row, start = self._entries.row, self._entries.start
        first = start[node]
        bounds = offsets(start[node + 1] - first)
        expect_work(8 * int(bounds[-1]))
        bits = self._bits[feature] * in_order
        keys = _sorted_keys(self._codes, row, feature, first, bounds, bits)
        return Stretches(keys, bounds[:-1], bounds[1:])

    def of_children(self, parents: Parents) -> "KeysOnDemand":
        return KeysOnDemand(self._codes, self._bits)


@kernel
def _sorted_keys(
    codes: Ints, row: Ints, feature: Ints, first: Ints, bounds: Ints, bits: Ints
) -> Ints:
    """For each pair, the keys of the entries from its `first` on, sorted by its `bits`."""
    keys = np.empty(bounds[-1], np.int64)
    spare = np.empty((bounds[1:] - bounds[:-1]).max(), np.int64)
    cursors = np.empty(1 << _MOST_DIGIT_BITS, np.int32)
    for pair in range(len(feature)):
        stretch = keys[bounds[pair] : bounds[pair + 1]]
        differing = _gather(codes[feature[pair]], row, first[pair], stretch)
        differing &= (1 << bits[pair]) - 1
        if differing and len(stretch) <= _FEW:
            _sort_few(stretch)
        elif differing:
            _sort_by_radix(stretch, _bit_length(differing), spare[: len(stretch)], cursors)
    return keys


@helper
def _gather(codes: Ints, row: Ints, first: int, keys: Ints) -> int:
    """Fill in the keys of consecutive entries. Returns the bits in which their codes differ."""
    some = int(codes[row[first]])
    differing = 0
    for i in range(len(keys)):
        code = int(codes[row[(first + i) & INDEX] & INDEX])
        differing |= code ^ some
        keys[i] = code << 32 | (first + i)
    return differing


@helper
def _sort_few(keys: Ints) -> None:
    """An insertion sort. Each key passes all before it, so that no branch depends on its value."""
    for i in range(1, len(keys)):
        moving = keys[i]
        for j in range(i):
            keys[j], moving = min(keys[j], moving), max(keys[j], moving)
        keys[i] = moving


@helper
def _sort_by_radix(keys: Ints, bits: int, spare: Ints, cursors: Ints) -> None:
    """A stable sort by the low `bits` of the codes, a digit at a time from the lowest."""
    # A pass costs a step for each key and for each value of a digit, so the two are kept alike.
    widest = min(_bit_length(len(keys)) + 1, _MOST_DIGIT_BITS)
    passes = -(-bits // widest)
    width = -(-bits // passes)
    for digit in range(passes):
        if digit % 2:
            _sort_by_digit(spare, keys, 32 + digit * width, cursors[: 1 << width])
        else:
            _sort_by_digit(keys, spare, 32 + digit * width, cursors[: 1 << width])
    if passes % 2:
        for i in range(len(keys)):
            keys[i] = spare[i]


@helper
def _sort_by_digit(source: Ints, target: Ints, shift: int, cursors: Ints) -> None:
    mask = (len(cursors) - 1) & INDEX
    for digit in range(len(cursors)):
        cursors[digit] = 0
    for i in range(len(source)):
        cursors[source[i] >> shift & mask] += 1
    start = 0
    for digit in range(len(cursors)):
        count = cursors[digit]
        cursors[digit] = start
        start += count
    for i in range(len(source)):
        digit = source[i] >> shift & mask
        place = cursors[digit]
        target[place & INDEX] = source[i]
        cursors[digit] = place + 1


@helper
def _bit_length(number: int) -> int:
    bits = 0
    while number >> bits:
        bits += 1
    return bits
