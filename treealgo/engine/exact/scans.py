"""The best cut by Gini, entropy or squared error, straight from sorted keys (see `keys`).

Each formula gives a group of rows a *purity*, which is minus its size times its impurity, up to a
sum over rows that cancels. A cut's *gain* is the purities of its sides less that of both together,
and its score is that over the size of the node. A cut's *place* is the first key above it.
"""

import math
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.contracts.argmax import to_beat
from treealgo.engine.coded_tests import UNPLACED
from treealgo.engine.entries import WeightedTerms
from treealgo.engine.exact.keys import ENTRY, Stretches, count_known
from treealgo.rounding import TIE

# The last two have scans of their own, in `medians` and `impurities`.
GINI, ENTROPY, SQUARES, ABSOLUTE, ANY_IMPURITY = range(5)
# The groups that a sweep sums: the rows below a cut, those above, and each with the missing.
BELOW, ABOVE, BELOW_JOINED, ABOVE_JOINED = range(4)


class Rules(NamedTuple):
    """What a scan goes by, besides the rows. Each array has an entry for each pair.

    Each side of a cut needs `least_rows` and `least_weight`. The pair's node has a `size` and a
    `tolerance`. Missing values are set aside, unless they `join_a_side`.
    """

    formula: int
    least_rows: Floats
    least_weight: Floats
    size: Floats
    tolerance: Floats
    join_a_side: bool


class BestCuts(NamedTuple):
    """What a scan fills in for each pair that has a cut. `score` and `tried` are as in `Search`.

    The best cut lies between the codes `below` and `above`, and sends missing values to `missing`.
    """

    score: Floats
    tried: Ints
    below: Ints
    above: Ints
    missing: Ints


@kernel
def scan(stretches: Stretches, terms: WeightedTerms, rules: Rules, best: BestCuts) -> None:
    """Fill in the `best` cut of each pair."""
    keys, begin, end = stretches
    slot, values, weight, width = terms
    purities = np.empty((4, (end - begin).max()))
    sums = np.empty((8, width))
    for pair in range(len(begin)):
        stretch = keys[begin[pair] : end[pair]]
        count = count_known(stretch)
        known = stretch[:count]
        missing = stretch[count : len(stretch) if rules.join_a_side else count]
        if count == 0 or (known[0] >> 32 == known[-1] >> 32 and len(missing) == 0):
            continue

        # With a constant for the formula, each is compiled into a loop of its own.
        if rules.formula == GINI:
            alone = _sweep(GINI, known, missing, slot, values, sums, purities)
        elif rules.formula == SQUARES:
            alone = _sweep(SQUARES, known, missing, slot, values, sums, purities)
        else:
            alone = _sweep(ENTROPY, known, missing, slot, values, sums, purities)

        margin = rules.tolerance[pair] * rules.size[pair]
        least = rules.least_rows[pair], rules.least_weight[pair]
        gain, place, tried, side = best_of_sweep(
            known, missing, purities, alone, weight, least, margin
        )
        best.score[pair] = gain / rules.size[pair]
        best.tried[pair] = tried
        best.below[pair] = known[place - 1] >> 32
        best.above[pair] = stretch[place] >> 32
        best.missing[pair] = side


@helper
def _sweep(
    formula: int, known: Ints, missing: Ints, slot: Ints, values: Floats, sums: Floats, out: Floats
) -> float:
    """Note in `out[group, i]` the purity of the first i + 1 known keys, or of the last i + 1.

    No side is found by subtraction, which could lose light rows. Returns the purity of the
    `missing` keys alone.
    """
    sums[:] = alone = 0.0
    below = above = below_joined = above_joined = (0.0, 0.0)
    for key in missing:
        entry = key & ENTRY
        below_joined, alone = _add(formula, entry, slot, values, sums, BELOW_JOINED, below_joined)
        above_joined, alone = _add(formula, entry, slot, values, sums, ABOVE_JOINED, above_joined)
    for i in range(len(known)):
        first = known[i] & ENTRY
        last = known[(len(known) - 1 - i) & INDEX] & ENTRY
        below, out[BELOW, i] = _add(formula, first, slot, values, sums, BELOW, below)
        above, out[ABOVE, i] = _add(formula, last, slot, values, sums, ABOVE, above)
        if len(missing):
            below_joined, out[BELOW_JOINED, i] = _add(
                formula, first, slot, values, sums, BELOW_JOINED, below_joined
            )
            above_joined, out[ABOVE_JOINED, i] = _add(
                formula, last, slot, values, sums, ABOVE_JOINED, above_joined
            )
    return alone


@helper
def _add(
    formula: int,
    entry: int,
    slot: Ints,
    values: Floats,
    sums: Floats,
    group: int,
    running: tuple[float, float],
) -> tuple[tuple[float, float], float]:
    """Add an entry to a group. Returns the group's new `running` total and size, and its purity.

    The total is Σw·d for squared error, and over the classes Σw² for Gini or Σw·log₂w for entropy.
    `sums[group]` has the weight of each class, and `sums[group + 4]` its w·log₂w.
    """
    total, size = running
    weight = values[entry, 0]
    size += weight
    if formula == SQUARES:
        total += values[entry, 1]
        return (total, size), total * (total / size)
    k = slot[entry] & INDEX
    old = sums[group, k]
    sums[group, k] = old + weight
    if formula == GINI:
        total += weight * (2 * old + weight)
        return (total, size), total / size
    logged = _x_log_x(old + weight)
    total += logged - sums[group + 4, k]
    sums[group + 4, k] = logged
    return (total, size), total - _x_log_x(size)


@helper
def _x_log_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


@helper
def best_of_sweep(
    known: Ints,
    missing: Ints,
    purities: Floats,
    alone: float,
    weight: Floats,
    least: tuple[float, float],
    margin: float,
) -> tuple[float, int, int, int]:
    """The best gain, its place, how many cuts are admissible, and the side for missing values."""
    if len(missing):
        return _best_with_missing(known, missing, purities, alone, weight, least, margin)
    places = admissible(known, weight, least)
    whole = purities[BELOW, len(known) - 1]
    gain, place, tried = _best_cut(known, purities[BELOW], purities[ABOVE], places, whole, margin)
    return gain, place, tried, UNPLACED


@helper
def _best_cut(
    known: Ints, below: Floats, above: Floats, places: tuple[int, int], whole: float, margin: float
) -> tuple[float, int, int]:
    """Of the cuts between two `places`: the best gain, its place, and how many there are."""
    first = max(places[0], 1)
    last = min(places[1], len(known) - 1)
    # These four line up, so that item i of each belongs to the cut at place `first + i`.
    keys_below = known[first - 1 :]
    keys_above = known[first:]
    lower = below[first - 1 :]
    upper = above[: len(known) - first][::-1]
    best = bar = -np.inf
    place = tried = 0
    for i in range(last + 1 - first):
        is_cut = keys_below[i] >> 32 != keys_above[i] >> 32
        gain = lower[i] + upper[i] - whole
        tried += int(is_cut)
        if gain > bar and is_cut:
            best = gain
            bar = to_beat(gain, margin)
            place = first + i
    return best, place, tried


@helper
def _best_with_missing(
    known: Ints,
    missing: Ints,
    purities: Floats,
    alone: float,
    weight: Floats,
    least: tuple[float, float],
    margin: float,
) -> tuple[float, int, int, int]:
    """Try the missing values below each cut, then above it, and last alone. Adds their side."""
    count = len(known)
    whole = purities[BELOW_JOINED, count - 1]
    if_below, if_above = admissible_with_missing(known, missing, weight, least)
    best, place, tried = _best_cut(
        known, purities[BELOW_JOINED], purities[ABOVE], if_below, whole, margin
    )
    side = 0
    gain, other, more = _best_cut(
        known, purities[BELOW], purities[ABOVE_JOINED], if_above, whole, margin
    )
    slack = margin + TIE * abs(gain)
    if more and gain > best + (-slack if other < place else slack):  # The lower cut wins a tie.
        best, place, side = gain, other, 1
    can_stand_alone = if_above[0] <= count <= if_above[1]
    gain = purities[BELOW, count - 1] + alone - whole
    if can_stand_alone and gain > best + margin + TIE * abs(gain):
        best, place, side = gain, count, 1
    return best, place, tried + more + int(can_stand_alone), side


@helper
def admissible(known: Ints, weight: Array, least: tuple[float, float]) -> tuple[int, int]:
    """The first and the last place of a cut that leaves each side the `least` rows and weight."""
    return _fewest(known, False, weight, least), len(known) - _fewest(known, True, weight, least)


@helper
def admissible_with_missing(
    known: Ints, missing: Ints, weight: Floats, least: tuple[float, float]
) -> tuple[tuple[int, int], tuple[int, int]]:
    """As `admissible`, if the `missing` keys go below the cut, and if they go above it."""
    missing_weight = 0.0
    if least[1] > 0:
        for key in missing:
            missing_weight += weight[key & ENTRY]
    # The side that they join needs that much less of the known rows.
    first, last = admissible(known, weight, least)
    helped = admissible(known, weight, (least[0] - len(missing), least[1] - missing_weight))
    return (helped[0], last), (first, helped[1])


@helper
def _fewest(keys: Ints, from_end: bool, weight: Array, least: tuple[float, float]) -> int:
    """How many keys it takes, from one end, to have the `least` rows and weight."""
    rows, lacking = least
    count = 0
    while lacking > 0 and count < len(keys):
        lacking -= weight[keys[-1 - count if from_end else count] & ENTRY]
        count += 1
    return len(keys) + 1 if lacking > 0 or rows > len(keys) else max(count, math.ceil(rows))
