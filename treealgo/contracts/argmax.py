"""Picking the best. A later score takes over only if it clears the best so far by a margin."""

import numpy as np

from treealgo.arrays import Bools, Floats, Ints
from treealgo.compiling import helper, kernel
from treealgo.rounding import TIE


@helper
def to_beat(score: float, tolerance: float) -> float:
    """What a later score must exceed, to count as better than this one."""
    return score + tolerance + TIE * abs(score)


@kernel
def argmax_of_rows(scores: Floats, tolerance: Floats) -> Ints:
    """The column of each row's best score, or -1 if all are -inf."""
    best = np.full(len(scores), -1)
    for row in range(len(scores)):
        bar = -np.inf
        for column in range(scores.shape[1]):
            if scores[row, column] > bar:
                best[row] = column
                bar = to_beat(scores[row, column], tolerance[row])
    return best


@kernel
def argmax_of_groups(sizes: Floats, start: Ints) -> tuple[Ints, Bools]:
    """The place in each group of its largest size, and whether a later one equals that."""
    largest = np.zeros(len(start) - 1, np.int64)
    is_tied = np.zeros(len(start) - 1, np.bool_)
    for group in range(len(largest)):
        most = sizes[start[group]]
        for i in range(start[group] + 1, start[group + 1]):
            if sizes[i] > to_beat(most, 0.0):
                most = sizes[i]
                largest[group] = i - start[group]
                is_tied[group] = False
            elif sizes[i] >= most * (1 - TIE):
                is_tied[group] = True
    return largest, is_tied
