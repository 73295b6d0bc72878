"""Picking the best. A later score takes over only if it clears the record by a margin."""

import numpy as np

from treealgo.arrays import Bools, Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.rounding import TIE


@helper
def _bar(score: float, tolerance: float) -> float:
    return score + tolerance + TIE * abs(score)


@kernel
def break_records(
    pair: Ints, score: Floats, tolerance: Floats, bar: Floats, tried: Ints, seen: Bools
) -> Ints:
    """The candidates that end up holding a record. `bar` is what each pair's next must exceed.

    Also notes which pairs are `seen`, and counts as `tried` the candidates that are not -inf.
    """
    holders = np.empty(len(pair), np.int64)
    count = i = 0
    while i < len(pair):
        current, holder, admissible = pair[i], -1, 0
        to_beat = bar[current]
        while i < len(pair) and pair[i & INDEX] == current:
            value = score[i & INDEX]
            admissible += int(value > -np.inf)
            if value > to_beat:
                holder, to_beat = i, _bar(value, tolerance[current])
            i += 1
        bar[current], seen[current], holders[count] = to_beat, True, holder
        tried[current] += admissible
        count += int(holder >= 0)
    return holders[:count].copy()


@kernel
def best_in_rows(score: Floats, tolerance: Floats) -> Ints:
    """The column of each row's best score, or -1 if all are -inf."""
    best = np.full(len(score), -1)
    for row in range(len(score)):
        bar = -np.inf
        for column in range(score.shape[1]):
            if score[row, column] > bar:
                best[row], bar = column, _bar(score[row, column], tolerance[row])
    return best


@kernel
def largest_in_groups(sizes: Floats, start: Ints) -> tuple[Ints, Bools]:
    """The place in each group of its earliest largest size, and whether another equals that."""
    largest, tied = np.zeros(len(start) - 1, np.int64), np.zeros(len(start) - 1, np.bool_)
    for group in range(len(largest)):
        record = sizes[start[group]]
        for i in range(start[group] + 1, start[group + 1]):
            if sizes[i] > record * (1 + TIE):
                largest[group], tied[group], record = i - start[group], False, sizes[i]
            elif sizes[i] >= record * (1 - TIE):
                tied[group] = True
    return largest, tied
