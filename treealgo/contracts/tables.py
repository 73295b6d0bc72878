"""Adding up tables. Sums are never found by subtraction, which could lose a light branch."""

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, kernel


@kernel
def either_side(tables: Floats, start: Ints) -> tuple[Floats, Ints]:
    """For each cut between two bins of a histogram: the sums below and above, and the histogram.

    The sums have shape (2, table, cuts).
    """
    pairs, width = len(start) - 1, tables.shape[1]
    sides = np.empty((2, width, len(tables) - pairs))
    pair_of = np.empty(len(tables) - pairs, np.int64)
    for pair in range(pairs):
        first, last = start[pair], start[pair + 1] - 1
        for cell in range(first, last):
            pair_of[(cell - pair) & INDEX] = pair
        for k in range(width):
            below = above = 0.0
            for i in range(last - first):
                up, down = (first + i) & INDEX, (last - i) & INDEX
                below += tables[up, k]
                above += tables[down, k]
                sides[0, k, (up - pair) & INDEX] = below
                sides[1, k, (down - 1 - pair) & INDEX] = above
    return sides, pair_of


@kernel
def add_up(start: Ints, slot: Ints, amounts: Floats, width: int) -> Floats:
    """The sums of each stretch of entries, as (2, stretches, width): rounded, and what that lost.

    Together the two are exact enough that the order of the entries does not show.
    """
    sums = np.zeros((2, len(start) - 1, width))
    for node in range(len(start) - 1):
        rounded, lost = sums[0, node], sums[1, node]
        for entry in range(start[node], start[node + 1]):
            for j in range(amounts.shape[1]):
                k = (slot[entry] + j) & INDEX
                old, amount = rounded[k], amounts[entry, j]
                new = old + amount
                kept = new - old
                rounded[k] = new
                lost[k] += (old - (new - kept)) + (amount - kept)
    return sums
