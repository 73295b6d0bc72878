"""The scan of `counting`, for a feature that has few codes. It needs no sorting.

A pair's *tally* has a cell for each code and class. A cell has its weight in the lower half, and
its number of rows in the upper.
"""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.engine.coded_tests import UNPLACED
from treealgo.engine.exact.counting import WholeCounts, purity_of
from treealgo.engine.exact.keys import ENTRY
from treealgo.engine.exact.scans import GINI, BestCuts, Rules
from treealgo.rounding import TIE

_ROW = 1 << 32


class Unsorted(NamedTuple):
    """A table's `keys` and `codes`, as in `SortedColumns`, and the rows at some nodes.

    Each feature has so many `code_counts`, and so many rows `above_lowest` code. Node i has the
    entries from `begin[i]` to `end[i]`, and each of those has a `row`.
    """

    keys: Ints
    codes: Ints
    code_counts: Ints
    above_lowest: Ints
    row: Ints
    begin: Ints
    end: Ints


@kernel
def scan(
    cells: Unsorted, node: Ints, feature: Ints, rows: WholeCounts, rules: Rules, best: BestCuts
) -> None:
    """As `counting.scan_sorted`. Sparse features are quickest if their pairs come node by node."""
    keys, codes, code_counts, above_lowest, row, begin, end = cells
    y, times, counts, spread, lookup = rows
    formula, least_rows, least_weight, sizes, tolerance, _ = rules
    score, tried, code_below, code_above, missing = best
    is_gini = formula == GINI
    classes = counts.shape[1]
    tally = np.zeros(code_counts[feature].max() * classes, np.int64)
    below = np.zeros(classes, np.int64)
    entry_of = np.empty(keys.shape[1], np.int32)
    noted = -1  # The node whose rows have their entries in `entry_of`.
    for pair in range(len(node)):
        first, stop = begin[node[pair]], end[node[pair]]
        own = counts[node[pair]]
        if above_lowest[feature[pair]] < stop - first:
            if noted != node[pair]:
                noted = node[pair]
                for entry in range(first, stop):
                    entry_of[row[entry]] = entry
            unusual = keys[feature[pair], keys.shape[1] - above_lowest[feature[pair]] :]
            _tally_sparse(unusual, entry_of, row, (first, stop), y, times, own, tally)
        else:
            _tally_dense(codes[feature[pair]], row, (first, stop), y, times, classes, tally)

        size = int(sizes[pair])
        all_rows = stop - first
        for k in range(classes):
            below[k] = 0
        left, lower, upper = 0, 0.0, spread[node[pair]]
        whole = purity_of(is_gini, size, upper, lookup)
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
                purity = purity_of(is_gini, left, lower, lookup)
                purity += purity_of(is_gini, size - left, upper, lookup)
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
def _tally_dense(
    codes: Ints,
    row: Ints,
    entries: tuple[int, int],
    y: Ints,
    times: Ints,
    classes: int,
    tally: Ints,
) -> None:
    """Look up the code of each of a node's `entries`."""
    for i in range(entries[0], entries[1]):
        entry = i & INDEX
        cell = int(codes[row[entry] & INDEX]) * classes + int(y[entry])
        tally[cell & INDEX] += _ROW + (int(times[entry]) if len(times) else 1)


@helper
def _tally_sparse(
    unusual: Ints,
    entry_of: Ints,
    row: Ints,
    entries: tuple[int, int],
    y: Ints,
    times: Ints,
    counts: Ints,
    tally: Ints,
) -> None:
    """Give the lowest code all of a node's `entries`, and then move those with `unusual` keys."""
    for k in range(len(counts)):
        tally[k] = counts[k]
    tally[0] += _ROW * (entries[1] - entries[0])  # Only the total of a code's rows is read.
    for key in unusual:
        entry = int(entry_of[key & ENTRY])  # For a row of another node, it may be anything.
        if entries[0] <= entry < entries[1] and row[entry] == key & ENTRY:
            weight = int(times[entry]) if len(times) else 1
            tally[(key >> 32) * len(counts) + y[entry]] += _ROW + weight
            tally[y[entry]] -= weight
            tally[0] -= _ROW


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
