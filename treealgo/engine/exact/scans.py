"""The best cut by Gini, entropy or squared error, straight from sorted keys (see `keys`).

Each formula gives a group of rows a *term*, which is minus its size times its impurity, up to a
sum over rows that cancels. A cut's *gain* is the terms of its sides less that of both together,
and its score is that over the size of the node.
"""

import math

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import helper, kernel
from treealgo.engine.exact.keys import ENTRY, GAP, LONG, look_ahead
from treealgo.rounding import TIE

GINI, ENTROPY, SQUARES = range(3)
# What is found for each pair besides a score: the codes either side of the best cut, the branch
# of the gaps or -1, and how many candidates were admissible, or -1 if there were none at all.
BELOW, ABOVE, GAPS, TRIED = range(4)


@helper
def _scan_counts(
    is_gini: bool,
    keys: Ints,
    y: Ints,
    counts: Ints,
    below: Ints,
    table: Floats,
    least: int,
    together: float,
    margin: float,
) -> tuple[float, int, int]:
    """Move the keys one by one from the upper side to the lower. Returns as `_best_cut` does."""
    size, lower, upper, logs = len(keys), 0, int(together), together
    whole = together * table[size] if is_gini else together - table[size]
    best, bar, place, cuts = whole, -np.inf, 0, 0
    long_runs = 8 * ((keys[-1] >> 32) - (keys[0] >> 32)) < size
    for i in range(size - least):
        if size > LONG:
            look_ahead(y, keys, i)
        k = int(y[keys[i] & ENTRY]) & ENTRY
        old = below[k] & ENTRY
        rest, left, right = (counts[k] - old - 1) & ENTRY, i + 1, (size - 1 - i) & ENTRY
        below[k] = old + 1
        if is_gini:
            lower, upper = lower + 2 * old + 1, upper - 2 * rest - 1
        else:
            logs += (table[old + 1] - table[old]) + (table[rest] - table[rest + 1])
        fresh = keys[i] >> 32 != keys[left] >> 32
        if long_runs and not fresh:
            continue
        if is_gini:
            terms = lower * table[left] + upper * table[right]
        else:
            terms = logs - (table[left] + table[right])
        cuts += int(fresh & (left >= least))
        if terms > bar and fresh and left >= least:
            best, bar, place = terms, terms + margin + TIE * abs(terms - whole), left
    return best - whole if cuts else -np.inf, place, cuts


@kernel
def scan_counts(
    formula: int,
    keys: Ints,
    bounds: Ints,
    features: Ints,
    columns: Ints,
    y: Ints,
    counts: Ints,
    table: Floats,
    floors: Floats,
    tolerance: Floats,
    score: Floats,
    found: Ints,
) -> None:
    """As `scan`, for classes where every row weighs 1 and the features have no gaps.

    Whole `counts` subtract exactly, so one sweep is enough. `table` holds 1/n for Gini, and
    n·log₂n for entropy.
    """
    below = np.zeros(counts.shape[1], np.int64)
    for node in range(len(bounds) - 1):
        size, together = bounds[node + 1] - bounds[node], 0.0
        for count in counts[node]:
            together += count * count if formula == GINI else table[count]
        for column in columns:
            stretch = keys[features[column], bounds[node] : bounds[node + 1]]
            score[node, column], found[node, column, TRIED] = -np.inf, -1
            if stretch[0] >> 32 == stretch[-1] >> 32:
                continue
            floor = max(1.0, floors[0, node, column], floors[1, node, column])
            least, margin = math.ceil(min(floor, size)), tolerance[node] * size
            below[:] = 0
            gain, place, cuts = _scan_counts(
                formula == GINI, stretch, y, counts[node], below, table, least, together, margin
            )
            score[node, column] = gain / size
            found[node, column, BELOW] = stretch[place - 1] >> 32
            found[node, column, ABOVE] = stretch[place] >> 32
            found[node, column, GAPS], found[node, column, TRIED] = -1, cuts


@helper
def _x_log_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


@helper
def _add(
    formula: int,
    entry: int,
    slot: Ints,
    amounts: Floats,
    sums: Floats,
    side: int,
    running: tuple[float, float],
) -> tuple[tuple[float, float], float]:
    """Add an entry to a side. Returns the side's new `running` total and size, and its term."""
    amount = amounts[entry, 0]
    total, size = running[0], running[1] + amount
    if formula == SQUARES:
        total += amounts[entry, 1]
        return (total, size), total * (total / size)
    k = slot[entry] & ENTRY
    old = sums[side, k]
    sums[side, k] = old + amount
    if formula == GINI:
        total += amount * (2 * old + amount)
        return (total, size), total / size
    logged = _x_log_x(old + amount)
    total += logged - sums[side + 4, k]
    sums[side + 4, k] = logged
    return (total, size), total - _x_log_x(size)


@helper
def _sweep(
    formula: int, gaps: Ints, known: Ints, slot: Ints, amounts: Floats, sums: Floats, terms: Floats
) -> float:
    """Note the terms of the first i + 1 keys in `terms[0, i]`, and of the last in `terms[1, i]`.

    Rows 2 and 3 have the same with the gaps joined. No side is found by subtraction, which could
    lose light rows. Returns the gaps' own term.
    """
    sums[:] = alone = 0.0
    low = high = low_joined = high_joined = (0.0, 0.0)
    for key in gaps:
        low_joined, alone = _add(formula, key & ENTRY, slot, amounts, sums, 2, low_joined)
        high_joined, _ = _add(formula, key & ENTRY, slot, amounts, sums, 3, high_joined)
    for i in range(len(known)):
        first, last = known[i] & ENTRY, known[(len(known) - 1 - i) & ENTRY] & ENTRY
        low, terms[0, i] = _add(formula, first, slot, amounts, sums, 0, low)
        high, terms[1, i] = _add(formula, last, slot, amounts, sums, 1, high)
        if len(gaps):
            low_joined, terms[2, i] = _add(formula, first, slot, amounts, sums, 2, low_joined)
            high_joined, terms[3, i] = _add(formula, last, slot, amounts, sums, 3, high_joined)
    return alone


@helper
def _fewest(keys: Ints, from_end: bool, weight: Floats, rows: float, heft: float) -> int:
    """How many keys it takes, from one end, to have this many rows and this much weight."""
    count = 0
    while heft > 0 and count < len(keys):
        heft -= weight[keys[-1 - count if from_end else count] & ENTRY]
        count += 1
    return len(keys) + 1 if heft > 0 or rows > len(keys) else max(count, math.ceil(rows))


@helper
def _admissible(known: Ints, weight: Floats, rows: float, heft: float) -> tuple[int, int]:
    """The first and the last key before which a cut leaves enough on both sides."""
    from_end = _fewest(known, True, weight, rows, heft)
    return _fewest(known, False, weight, rows, heft), len(known) - from_end


@helper
def _best_cut(
    known: Ints, up: Floats, down: Floats, first: int, last: int, whole: float, margin: float
) -> tuple[float, int, int]:
    """Of the cuts before the keys `first` to `last`: the best gain, its key, and their number."""
    best, bar, place, cuts = -np.inf, -np.inf, 0, 0
    first, last = max(first, 1), min(last, len(known) - 1)
    before, after = known[first - 1 :], known[first:]
    lower, upper = up[first - 1 :], down[: len(known) - first][::-1]
    for i in range(last + 1 - first):
        fresh, gain = before[i] >> 32 != after[i] >> 32, lower[i] + upper[i] - whole
        cuts += int(fresh)
        if gain > bar and fresh:
            best, bar, place = gain, gain + margin + TIE * abs(gain), first + i
    return best, place, cuts


@helper
def _scan_with_gaps(
    known: Ints,
    gaps: Ints,
    terms: Floats,
    alone: float,
    weight: Floats,
    rows: float,
    heft: float,
    margin: float,
) -> tuple[float, int, int, int]:
    """Try the gaps below each cut, then above it, and last alone. Also returns their side."""
    count, whole, gap_weight = len(known), terms[2, len(known) - 1], 0.0
    for key in gaps if heft > 0 else gaps[:0]:
        gap_weight += weight[key & ENTRY]
    first, last = _admissible(known, weight, rows, heft)
    helped = _admissible(known, weight, rows - len(gaps), heft - gap_weight)
    best, place, tried = _best_cut(known, terms[2], terms[1], helped[0], last, whole, margin)
    gain, other, cuts = _best_cut(known, terms[0], terms[3], first, helped[1], whole, margin)
    side, slack = 0, margin + TIE * abs(gain)
    if cuts and gain > best + (-slack if other < place else slack):
        best, place, side = gain, other, 1
    apart, gain = first <= count and helped[0] == 0, terms[0, count - 1] + alone - whole
    if apart and gain > best + margin + TIE * abs(gain):
        best, place, side = gain, count, 1
    return best, place, tried + cuts + int(apart), side


@kernel
def scan(
    formula: int,
    keys: Ints,
    bounds: Ints,
    features: Ints,
    columns: Ints,
    slot: Ints,
    amounts: Floats,
    weight: Floats,
    width: int,
    either_side: bool,
    size: Floats,
    floors: Floats,
    tolerance: Floats,
    score: Floats,
    found: Ints,
) -> None:
    """Fill in `score` and `found` for these `columns`, which hold `features`, at every node.

    `floors` has the least rows and weight of a side: (2, nodes, columns). Gaps are set aside, or
    tried on `either_side`.
    """
    longest = 0
    for node in range(len(bounds) - 1):
        longest = max(longest, bounds[node + 1] - bounds[node])
    terms, sums = np.empty((4, longest)), np.empty((8, width))
    for node in range(len(bounds) - 1):
        for column in columns:
            stretch = keys[features[column], bounds[node] : bounds[node + 1]]
            count = len(stretch)
            while count and stretch[count - 1] >> 32 == GAP:
                count -= 1
            known, gaps = stretch[:count], stretch[count : len(stretch) if either_side else count]
            score[node, column], found[node, column, TRIED] = -np.inf, -1
            if count == 0 or (known[0] >> 32 == known[-1] >> 32 and len(gaps) == 0):
                continue
            rows, heft = floors[0, node, column], floors[1, node, column]
            margin = tolerance[node] * size[node]
            # With a constant for the formula, each gets a loop of its own.
            if formula == GINI:
                alone = _sweep(GINI, gaps, known, slot, amounts, sums, terms)
            elif formula == SQUARES:
                alone = _sweep(SQUARES, gaps, known, slot, amounts, sums, terms)
            else:
                alone = _sweep(ENTROPY, gaps, known, slot, amounts, sums, terms)
            if len(gaps):
                gain, place, tried, side = _scan_with_gaps(
                    known, gaps, terms, alone, weight, rows, heft, margin
                )
            else:
                (first, last), side = _admissible(known, weight, rows, heft), -1
                gain, place, tried = _best_cut(
                    known, terms[0], terms[1], first, last, terms[0, count - 1], margin
                )
            score[node, column] = gain / size[node]
            found[node, column, BELOW] = known[place - 1] >> 32
            found[node, column, ABOVE] = stretch[place] >> 32
            found[node, column, GAPS], found[node, column, TRIED] = side, tried
