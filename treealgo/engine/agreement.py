"""The kernels that find the split of a histogram which agrees best with a fork's own.

Here a table holds the weight and the rows of the fork's branch 0, of its branch 1, and so on, then
of the rows that it did not place, and last of all rows. `known` is the sum of a histogram's bins.
"""

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import helper, kernel
from treealgo.engine.coded_tests import UNPLACED
from treealgo.rounding import TIE

# A surrogate must rest on at least this many rows for each side of a cut, or in agreement.
_LEAST_ROWS = 2


@helper
def _placed_rows(tables: Floats, i: int) -> float:
    return float(tables[i, -1] - tables[i, -3])


@kernel
def agreeing_cuts(
    tables: Floats, known: Floats, start: Ints, pairs: Ints
) -> tuple[Floats, Floats, Ints, Ints]:
    """The best cut of each of `pairs`, with each side sent where most of its weight went.

    Returns the weight that agrees, the rows that do not, the bin below the cut, and the branches
    of its two sides.
    """
    branches = tables.shape[1] // 2 - 2
    agreed = np.zeros(len(pairs))
    dissent = np.zeros(len(pairs))
    last_below = np.zeros(len(pairs), np.int64)
    sides = np.zeros((len(pairs), 2), np.int64)
    below = np.empty(2 * branches)
    for i, pair in enumerate(pairs):
        rows = _placed_rows(known, pair)
        below[:] = rows_below = 0.0
        # After bin b, `below` is the table of the bins up to it.
        for b in range(start[pair], start[pair + 1] - 1):
            rows_below += _placed_rows(tables, b)
            low = high = 0  # The columns of the heaviest branch on each side.
            for k in range(0, 2 * branches, 2):
                below[k] += tables[b, k]
                below[k + 1] += tables[b, k + 1]
                if below[k] > below[low] * (1 + TIE):
                    low = k
                if known[pair, k] - below[k] > (known[pair, high] - below[high]) * (1 + TIE):
                    high = k
            weight = below[low] + known[pair, high] - below[high]
            is_split = low != high and min(rows_below, rows - rows_below) >= _LEAST_ROWS
            if is_split and weight > agreed[i] * (1 + TIE):
                agreed[i] = weight
                dissent[i] = rows - (below[low + 1] + known[pair, high + 1] - below[high + 1])
                last_below[i] = b
                sides[i, 0] = low // 2
                sides[i, 1] = high // 2
    return agreed, dissent, last_below, sides


@kernel
def agreeing_levels(
    tables: Floats, known: Floats, start: Ints, pairs: Ints
) -> tuple[Floats, Floats, Ints]:
    """The best grouping of each of `pairs`, with each level sent where most of its weight went.

    A tie goes to the branch with more weight in all, and then to the later. Returns the weight
    that agrees, the rows that do not, and the branch of each bin.
    """
    branches = tables.shape[1] // 2 - 2
    agreed = np.zeros(len(pairs))
    dissent = np.zeros(len(pairs))
    branch_of = np.full(len(tables), UNPLACED)
    for i, pair in enumerate(pairs):
        weight = rows = 0.0
        for b in range(start[pair], start[pair + 1]):
            if _placed_rows(tables, b) == 0:
                continue
            best = 0
            for k in range(2, 2 * branches, 2):
                wins_ties = known[pair, k] >= known[pair, best] * (1 - TIE)
                if tables[b, k] > tables[b, best] * (1 - TIE if wins_ties else 1 + TIE):
                    best = k
            branch_of[b] = best // 2
            weight += tables[b, best]
            rows += tables[b, best + 1]
        if rows >= _LEAST_ROWS:
            agreed[i] = weight
            dissent[i] = _placed_rows(known, pair) - rows
    return agreed, dissent, branch_of
