"""The scan for weights that are whole, as those of plain rows and of a bootstrap are.

Whole counts subtract exactly, so one sweep from the lower end knows both sides of each cut. The
words are those of `scans`. A side's *spread* is Σn² over its class counts for Gini, and Σn·log₂n
for entropy.
"""

import math
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.engine.coded_tests import UNPLACED
from treealgo.engine.exact.keys import ENTRY, LONG, Stretches, look_ahead
from treealgo.engine.exact.scans import GINI, BestCuts, Rules
from treealgo.rounding import TIE


class WholeCounts(NamedTuple):
    """The class `y` of each entry, and the `counts` and the `spread` of each node.

    Each entry counts so many `times`, or once if that is empty. `lookup[n]` is 1/n for Gini, and
    n·log₂n for entropy.
    """

    y: Ints
    times: Ints
    counts: Ints
    spread: Floats
    lookup: Floats


@kernel
def spreads(is_gini: bool, counts: Ints, lookup: Floats) -> Floats:
    """That of each node."""
    result = np.zeros(len(counts))
    for node in range(len(counts)):
        for count in counts[node]:
            result[node] += count * count if is_gini else lookup[count]
    return result


@kernel
def scan_sorted(
    stretches: Stretches,
    node: Ints,
    rows: WholeCounts,
    rules: Rules,
    best: BestCuts,
) -> None:
    """As `scans.scan`, for pairs without missing values."""
    # With constants for the first two arguments, each is compiled into a loop of its own.
    if rules.formula != GINI:
        _sweep(False, len(rows.times) > 0, stretches, node, rows, rules, best)
    elif len(rows.times):
        _sweep(True, True, stretches, node, rows, rules, best)
    else:
        _sweep(True, False, stretches, node, rows, rules, best)


@helper
def _sweep(
    is_gini: bool,
    has_times: bool,
    stretches: Stretches,
    node: Ints,
    rows: WholeCounts,
    rules: Rules,
    best: BestCuts,
) -> None:
    """Move each pair's keys one by one from the upper side to the lower, whose counts are `below`.

    No array is sliced or passed on for each pair, since numba would count its references.
    """
    keys, begin, end = stretches
    y, times, counts, spread, lookup = rows
    _, least_rows, least_weight, sizes, tolerance, _ = rules
    score, tried, code_below, code_above, missing = best
    below = np.zeros(counts.shape[1], np.int64)
    for pair in range(len(begin)):
        if keys[begin[pair]] >> 32 == keys[end[pair] - 1] >> 32:
            continue
        own = node[pair] & INDEX
        size = int(sizes[pair])
        whole = purity_of(is_gini, size, spread[own], lookup)
        margin = tolerance[pair] * size
        # Each side of a cut needs so many rows, and so much weight.
        fewest = math.ceil(min(least_rows[pair], size))
        lightest = math.ceil(min(least_weight[pair], size))
        if not has_times:
            fewest = max(fewest, lightest)
        first = begin[pair] + fewest
        last = end[pair] - max(fewest, 1)

        for k in range(len(below)):
            below[k] = 0
        left, lower, upper = 0, 0.0, spread[own]
        squares_below, squares_above = 0, int(upper)  # Whole numbers add up sooner.
        most = bar = -np.inf
        place = cuts = 0
        is_long = end[pair] - begin[pair] > LONG
        key = keys[begin[pair]]
        for i in range(begin[pair] + 1, last + 1):
            if is_long:
                look_ahead(y, keys, i)
            k = int(y[key & ENTRY]) & INDEX
            moved = int(times[key & ENTRY]) if has_times else 1
            previous, key = key, keys[np.uint64(i)]
            was_below = below[k]
            below[k] = was_below + moved
            left += moved
            if is_gini:
                rise = moved * (2 * was_below + moved)
                squares_below += rise
                squares_above += rise - 2 * moved * counts[own, k]
                lower, upper = float(squares_below), float(squares_above)
            else:
                was_above = counts[own, k] - was_below
                lower += lookup[(was_below + moved) & INDEX] - lookup[was_below & INDEX]
                upper += lookup[(was_above - moved) & INDEX] - lookup[was_above & INDEX]

            is_too_light = has_times and min(left, size - left) < lightest
            if (key ^ previous) >> 32 and i >= first and not is_too_light:
                cuts += 1
                purity = purity_of(is_gini, left, lower, lookup)
                purity += purity_of(is_gini, size - left, upper, lookup)
                if purity > bar:
                    most = purity
                    bar = purity + margin + TIE * abs(purity - whole)
                    place = i
        score[pair] = (most - whole) / size
        tried[pair] = cuts
        code_below[pair] = keys[place - 1] >> 32
        code_above[pair] = keys[place] >> 32
        missing[pair] = UNPLACED


@helper
def purity_of(is_gini: bool, size: int, spread: float, lookup: Floats) -> float:
    of_size: float = lookup[size & INDEX]
    return spread * of_size if is_gini else spread - of_size
