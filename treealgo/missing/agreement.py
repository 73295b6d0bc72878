"""Finding the split of a histogram that agrees best with a fork's own.

Here a table holds the weight and the rows of the fork's branch 0, of its branch 1, and so on, and
last of the rows that it did not place. `known` has the sum of each histogram's bins.
"""

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import kernel
from treealgo.rounding import TIE

# A surrogate must rest on at least this many rows for each side of a cut, or in agreement.
_LEAST_ROWS = 2


@kernel
def agreeing_cuts(tables: Floats, known: Floats, start: Ints, pairs: Ints) -> tuple[Floats, Ints]:
    """For each of `pairs`: the agreeing weight; the bin below the cut, and each side's branch."""
    branches = tables.shape[1] // 2 - 2
    agreed, found = np.zeros(len(pairs)), np.zeros((len(pairs), 3), np.int64)
    below = np.empty(branches)
    for i, pair in enumerate(pairs):
        below[:] = rows_below = 0.0
        rows = known[pair, -1] - known[pair, -3]
        for cell in range(start[pair], start[pair + 1] - 1):
            rows_below += tables[cell, -1] - tables[cell, -3]
            low = high = 0
            for branch in range(branches):
                below[branch] += tables[cell, 2 * branch]
                if below[branch] > below[low] * (1 + TIE):
                    low = branch
                above = known[pair, 2 * branch] - below[branch]
                if above > (known[pair, 2 * high] - below[high]) * (1 + TIE):
                    high = branch
            weight = below[low] + known[pair, 2 * high] - below[high]
            is_split = low != high and min(rows_below, rows - rows_below) >= _LEAST_ROWS
            if is_split and weight > agreed[i] * (1 + TIE):
                agreed[i], found[i, 0], found[i, 1], found[i, 2] = weight, cell, low, high
    return agreed, found


@kernel
def agreeing_levels(
    tables: Floats, known: Floats, start: Ints, pairs: Ints, least_dissent: int
) -> tuple[Floats, Ints]:
    """For each of `pairs`, the agreeing weight; and for each of their bins, its branch or -1.

    A level goes where most of its weight went. A tie goes to the branch with more weight in all,
    and then to the later.
    """
    branches = tables.shape[1] // 2 - 2
    agreed, branch_of = np.zeros(len(pairs)), np.full(len(tables), -1)
    for i, pair in enumerate(pairs):
        weight = rows = 0.0
        for cell in range(start[pair], start[pair + 1]):
            if tables[cell, -1] == tables[cell, -3]:
                continue
            best = 0
            for branch in range(1, branches):
                mine, record = tables[cell, 2 * branch], tables[cell, 2 * best]
                heavier = known[pair, 2 * branch] >= known[pair, 2 * best] * (1 - TIE)
                if mine > record * (1 - TIE if heavier else 1 + TIE):
                    best = branch
            branch_of[cell] = best
            weight += tables[cell, 2 * best]
            rows += tables[cell, 2 * best + 1]
        if rows >= _LEAST_ROWS and known[pair, -1] - known[pair, -3] - rows >= least_dissent:
            agreed[i] = weight
    return agreed, branch_of
