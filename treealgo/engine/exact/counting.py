"""The scan for weights that are whole, as those of plain rows and of a bootstrap are.

Whole counts subtract exactly, so one sweep from the lower end knows both sides of each cut. The
words are those of `scans`. A side's *spread* is Σn² over its class counts for Gini, and Σn·log₂n
for entropy.
"""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.engine.coded_tests import UNPLACED
from treealgo.engine.exact.keys import ENTRY, LONG, Stretches, count_up_to, look_ahead
from treealgo.engine.exact.scans import GINI, BestCuts, Rules, admissible
from treealgo.rounding import TIE

# A cell of a tally has its weight in the lower half, and its number of rows in the upper.
_ROW = 1 << 32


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


class Unsorted(NamedTuple):
    """A table's `codes`, of shape (features, rows), and the `code_counts` of its features.

    Node i has the entries from `begin[i]` to `end[i]`, and each of those has a `row`.
    """

    codes: Ints
    code_counts: Ints
    row: Ints
    begin: Ints
    end: Ints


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
    keys, begin, end = stretches
    y, times, counts, spread, lookup = rows
    formula, least_rows, least_weight, sizes, tolerance, _ = rules
    score, tried, code_below, code_above, missing = best
    below = np.zeros(counts.shape[1], np.int64)
    for pair in range(len(begin)):
        if keys[begin[pair]] >> 32 == keys[end[pair] - 1] >> 32:
            continue
        stretch = keys[begin[pair] : end[pair]]
        own = counts[node[pair]]
        if len(times):
            places = admissible(stretch, times, (least_rows[pair], least_weight[pair]))
        else:
            places = admissible(stretch, times, (max(least_rows[pair], least_weight[pair]), 0.0))
        whole = int(sizes[pair]), spread[node[pair]], tolerance[pair] * sizes[pair]

        # With constants for the first two arguments, each is compiled into a loop of its own.
        if formula != GINI:
            found = _sweep(
                False, len(times) > 0, stretch, y, times, own, below, lookup, whole, places
            )
        elif len(times):
            found = _sweep(True, True, stretch, y, times, own, below, lookup, whole, places)
        else:
            found = _sweep(True, False, stretch, y, times, own, below, lookup, whole, places)
        gain, place, tried[pair] = found
        score[pair] = gain / sizes[pair]
        code_below[pair] = stretch[place - 1] >> 32
        code_above[pair] = stretch[place] >> 32
        missing[pair] = UNPLACED


@helper
def _sweep(
    is_gini: bool,
    has_times: bool,
    keys: Ints,
    y: Ints,
    times: Ints,
    counts: Ints,
    below: Ints,
    lookup: Floats,
    node: tuple[int, float, float],
    places: tuple[int, int],
) -> tuple[float, int, int]:
    """Move the keys one by one from the upper side to the lower, which has the counts `below`.

    The `node` is its size, its spread and the margin of a tie. Returns the best gain of the cuts
    between two `places`, its place, and how many there are.
    """
    size, spread, margin = node
    whole = _purity(is_gini, size, spread, lookup)
    first = _skip_long_run(has_times, keys, y, times, counts, below)
    left, lower, upper = _sides(is_gini, counts, below, lookup) if first else (0, 0.0, spread)
    squares_below, squares_above = int(lower), int(upper)  # Whole numbers add up sooner.
    best = bar = -np.inf
    place = tried = 0
    key = keys[first]
    for i in range(first + 1, min(places[1] + 1, len(keys))):
        if len(keys) > LONG:
            look_ahead(y, keys, i)
        k = int(y[key & ENTRY]) & INDEX
        moved = int(times[key & ENTRY]) if has_times else 1
        previous, key = key, keys[i & INDEX]
        was_below = below[k]
        was_above = counts[k] - was_below
        below[k] = was_below + moved
        left += moved
        if is_gini:
            squares_below += moved * (2 * was_below + moved)
            squares_above -= moved * (2 * was_above - moved)
            lower, upper = float(squares_below), float(squares_above)
        else:
            lower += lookup[(was_below + moved) & INDEX] - lookup[was_below & INDEX]
            upper += lookup[(was_above - moved) & INDEX] - lookup[was_above & INDEX]

        if (key ^ previous) >> 32 and i >= places[0]:
            tried += 1
            purity = _purity(is_gini, left, lower, lookup)
            purity += _purity(is_gini, size - left, upper, lookup)
            if purity > bar:
                best = purity
                bar = purity + margin + TIE * abs(purity - whole)
                place = i
    return best - whole, place, tried


@helper
def _skip_long_run(
    has_times: bool, keys: Ints, y: Ints, times: Ints, counts: Ints, below: Ints
) -> int:
    """The key to start from, with the counts of those before it in `below`.

    That is 0, unless most keys have the lowest code, as the zeros of a sparse column do.
    """
    if len(keys) < 4 * len(below) or (keys[0] ^ keys[len(keys) // 2]) >> 32:
        for k in range(len(below)):
            below[k] = 0
        return 0
    first = count_up_to(keys, keys[0] >> 32) - 1
    for k in range(len(below)):
        below[k] = counts[k]
    for i in range(first, len(keys)):
        below[y[keys[i] & ENTRY]] -= times[keys[i] & ENTRY] if has_times else 1
    return first


@kernel
def scan_tallies(
    cells: Unsorted, node: Ints, feature: Ints, rows: WholeCounts, rules: Rules, best: BestCuts
) -> None:
    """As `scan_sorted`, with no need of keys. Each pair tallies its classes by its few codes."""
    codes, code_counts, row, begin, end = cells
    y, times, counts, spread, lookup = rows
    formula, least_rows, least_weight, sizes, tolerance, _ = rules
    score, tried, code_below, code_above, missing = best
    is_gini = formula == GINI
    classes = counts.shape[1]
    tally = np.zeros(code_counts[feature].max() * classes, np.int64)
    below = np.zeros(classes, np.int64)
    for pair in range(len(node)):
        column = codes[feature[pair]]
        for i in range(begin[node[pair]], end[node[pair]]):
            entry = i & INDEX
            cell = int(column[row[entry] & INDEX]) * classes + int(y[entry])
            tally[cell & INDEX] += _ROW + (int(times[entry]) if len(times) else 1)

        own = counts[node[pair]]
        size = int(sizes[pair])
        all_rows = end[node[pair]] - begin[node[pair]]
        for k in range(classes):
            below[k] = 0
        left, lower, upper = 0, 0.0, spread[node[pair]]
        whole = _purity(is_gini, size, upper, lookup)
        bar = -np.inf
        rows_left = previous = 0
        for code in range(code_counts[feature[pair]]):
            rows_here = _move_tally(tally, code * classes, below)
            if rows_here and left:  # The sides are still those of the cut before this code.
                fewest_rows = min(rows_left, all_rows - rows_left)
                is_admissible = (fewest_rows >= least_rows[pair]) & (
                    min(left, size - left) >= least_weight[pair]
                )
                tried[pair] = max(tried[pair], 0) + int(is_admissible)
                purity = _purity(is_gini, left, lower, lookup)
                purity += _purity(is_gini, size - left, upper, lookup)
                if is_admissible and purity > bar:
                    bar = purity + tolerance[pair] * size + TIE * abs(purity - whole)
                    score[pair] = (purity - whole) / size
                    code_below[pair] = previous
                    code_above[pair] = code
                    missing[pair] = UNPLACED
            if rows_here:
                left, lower, upper = _sides(is_gini, own, below, lookup)
                rows_left += rows_here
                previous = code


@helper
def _move_tally(tally: Ints, first: int, below: Ints) -> int:
    """Empty the cells of one code into the counts `below`. Returns how many rows they had."""
    total = 0
    for k in range(len(below)):
        cell = tally[(first & INDEX) + k]
        tally[(first & INDEX) + k] = 0
        below[k] += cell & INDEX
        total += cell
    return total >> 32


@helper
def _sides(is_gini: bool, counts: Ints, below: Ints, lookup: Floats) -> tuple[int, float, float]:
    """The size of the lower side of a cut, and the spreads of both."""
    left = squares_below = squares_above = 0
    for k in range(len(below)):
        low = below[k] & INDEX
        high = (counts[k] - low) & INDEX
        left += low
        squares_below += low * low
        squares_above += high * high
    if is_gini:
        return left, float(squares_below), float(squares_above)
    lower = upper = 0.0
    for k in range(len(below)):
        lower += lookup[below[k] & INDEX]
        upper += lookup[(counts[k] - below[k]) & INDEX]
    return left, lower, upper


@helper
def _purity(is_gini: bool, size: int, spread: float, lookup: Floats) -> float:
    of_size: float = lookup[size & INDEX]
    return spread * of_size if is_gini else spread - of_size
