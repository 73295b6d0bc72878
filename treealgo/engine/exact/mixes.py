"""Every admissible cut of some stretches, with the class proportions on either side of it."""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.engine.coded_tests import UNPLACED
from treealgo.engine.codes import MISSING
from treealgo.engine.entries import WeightedTerms
from treealgo.engine.exact.keys import ENTRY, Stretches, count_known
from treealgo.engine.exact.scans import Rules, admissible, admissible_with_missing


class Cuts(NamedTuple):
    """The i-th of the `pairs` that have admissible cuts has those from `start[i]` to the next.

    They come in the order that wins ties. Each has a `place`, and sends missing values to a `side`.
    """

    pairs: Ints
    start: Ints
    place: Ints
    side: Ints


class Mixes(NamedTuple):
    """Groups of rows: their `sizes`, (sides, groups), and `shares`, (sides, classes, groups)."""

    sizes: Floats
    shares: Floats

    def take(self, chosen: Ints) -> "Mixes":
        return Mixes(self.sizes.take(chosen, -1), self.shares.take(chosen, -1))


def list_cuts(stretches: Stretches, weight: Floats, rules: Rules, tried: Ints) -> Cuts:
    """Also sets `tried` to 0 for each pair that has a cut, even one that is not admissible."""
    return Cuts(*_list_cuts(stretches, weight, rules, tried))


def mixes_of(stretches: Stretches, cuts: Cuts, terms: WeightedTerms) -> tuple[Mixes, Mixes]:
    """Those of both sides of each cut, and that of the rows which each pair's cuts divide."""
    sides, whole = _sum_cuts(stretches, cuts, terms)
    return Mixes(_normalise(sides), sides), Mixes(_normalise(whole), whole)


@kernel
def _list_cuts(
    stretches: Stretches, weight: Floats, rules: Rules, tried: Ints
) -> tuple[Ints, Ints, Ints, Ints]:
    keys, begin, end = stretches
    most = 2 * (end - begin).sum()
    pairs = np.empty(len(begin), np.int64)
    start = np.zeros(len(begin) + 1, np.int64)
    place = np.empty(most, np.int32)
    side = np.full(most, UNPLACED, np.int8)
    listed = count = 0
    for pair in range(len(begin)):
        stretch = keys[begin[pair] : end[pair]]
        known = stretch[: count_known(stretch)]
        missing = stretch[len(known) : len(stretch) if rules.join_a_side else len(known)]
        if len(known) == 0 or (known[0] >> 32 == known[-1] >> 32 and len(missing) == 0):
            continue
        tried[pair] = 0
        least = rules.least_rows[pair], rules.least_weight[pair]
        if len(missing):
            count = _list_with_missing(known, missing, weight, least, place, side, count)
        else:
            count = _list(known, admissible(known, weight, least), place, count)
        if count > start[listed]:
            pairs[listed] = pair
            listed += 1
            start[listed] = count
    return pairs[:listed], start[: listed + 1], place[:count], side[:count]


@helper
def _list(known: Ints, places: tuple[int, int], place: Ints, count: int) -> int:
    """Add the cuts between two `places` to the `count` so far. Returns the new count."""
    for i in range(max(places[0], 1), min(places[1] + 1, len(known))):
        place[count & INDEX] = i
        count += int(known[i & INDEX] >> 32 != known[(i - 1) & INDEX] >> 32)
    return count


@helper
def _list_with_missing(
    known: Ints,
    missing: Ints,
    weight: Floats,
    least: tuple[float, float],
    place: Ints,
    side: Ints,
    count: int,
) -> int:
    """Each cut comes with the missing values below it, and then above. Last they stand alone."""
    if_below, if_above = admissible_with_missing(known, missing, weight, least)
    for i in range(1, len(known) + 1):
        is_cut = i < len(known) and known[i] >> 32 != known[i - 1] >> 32
        if is_cut and if_below[0] <= i <= if_below[1]:
            place[count], side[count] = i, 0
            count += 1
        if (is_cut or i == len(known)) and if_above[0] <= i <= if_above[1]:
            place[count], side[count] = i, 1
            count += 1
    return count


@kernel
def _sum_cuts(stretches: Stretches, cuts: Cuts, terms: WeightedTerms) -> tuple[Floats, Floats]:
    pairs, start, _, side = cuts
    bins = _bins(stretches, cuts, terms)
    sums = np.empty((2, terms.width, len(side)))
    whole = np.empty((1, terms.width, len(pairs)))
    for k in range(terms.width):
        for i in range(len(pairs)):
            first = start[i]
            count = start[i + 1] - first
            first_bin = first + 2 * i
            # Each side is summed from its own end: a total less a heavy side can lose a light one.
            below = above = 0.0
            for b in range(count):
                below += bins[k, (first_bin + b) & INDEX]
                above += bins[k, (first_bin + count - b) & INDEX]
                sums[0, k, (first + b) & INDEX] = below
                sums[1, k, (first + count - 1 - b) & INDEX] = above
            if side[first] != UNPLACED:
                for cut in range(first, first + count):
                    sums[side[cut], k, cut] += bins[k, first_bin + count + 1]
            whole[0, k, i] = sums[0, k, first] + sums[1, k, first]
    return sums, whole


@helper
def _bins(stretches: Stretches, cuts: Cuts, terms: WeightedTerms) -> Floats:
    """The class weights of each pair: below each cut, above the last, and of its missing values."""
    keys, begin, end = stretches
    pairs, start, place, _ = cuts
    slot, values, _, classes = terms
    bins = np.zeros((classes, len(place) + 2 * len(pairs)))
    for i in range(len(pairs)):
        first_key = next_key = begin[pairs[i]]
        for cut in range(start[i], start[i + 1]):
            stop = first_key + place[cut & INDEX]
            while next_key < stop:
                entry = keys[next_key & INDEX] & ENTRY
                bins[slot[entry] & INDEX, (cut + 2 * i) & INDEX] += values[entry, 0]
                next_key += 1
        for rest in range(next_key, end[pairs[i]]):
            key = keys[rest & INDEX]
            b = start[i + 1] + 2 * i + int(key >> 32 == MISSING)
            bins[slot[key & ENTRY] & INDEX, b & INDEX] += values[key & ENTRY, 0]
    return bins


@kernel
def _normalise(sums: Floats) -> Floats:
    """Turn sums into shares, in place. Returns the sizes."""
    sides, classes, groups = sums.shape
    sizes = np.zeros((sides, groups))
    for side in range(sides):
        for k in range(classes):
            for group in range(groups):
                sizes[side, group] += sums[side, k, group]
        for k in range(classes):
            for group in range(groups):
                sums[side, k, group] /= sizes[side, group]
    return sizes
