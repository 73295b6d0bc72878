"""Rows as codes of bins: making the codes, summing by them, and routing by them.

`codes` has a row for each row and a column for each feature. A *grid* holds dense histograms, as
(nodes, cells, sums). Feature f has the cells from `first[f]` to `first[f + 1]`: one for each of
its bins, and the last for its gaps.
"""

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import INDEX, kernel
from treealgo.engine.routing import UNPLACED

_LANES = 256


@kernel
def encode(values: Array, tops: Array, gap: int, codes: Array) -> None:
    """Give each value the first bin whose top it does not pass, and NaN the code `gap`.

    The length of `tops` is a power of two. Many binary searches advance in step, without branches.
    """
    block, found = np.empty(_LANES, values.dtype), np.empty(_LANES, np.int32)
    for begin in range(0, len(values), _LANES):
        count = min(_LANES, len(values) - begin)
        for i in range(count):
            block[i], found[i] = values[(begin + i) & INDEX], 0
        step = len(tops) // 2
        while step:
            for i in range(count):
                found[i] += step * (tops[(found[i] + step - 1) & INDEX] < block[i])
            step //= 2
        for i in range(count):
            codes[(begin + i) & INDEX] = found[i] if block[i] == block[i] else gap


@kernel
def count(codes: Array, first: Ints, row: Ints, start: Ints, y: Ints, grid: Array) -> None:
    """Add to the grid the number of rows of each class."""
    width = grid.shape[2]
    for node in range(len(start) - 1):
        sums = grid[node].reshape(-1)
        for entry in range(start[node], start[node + 1]):
            source = row[entry & INDEX] & INDEX
            k = y[source]
            for feature in range(codes.shape[1]):
                sums[np.uint64((first[feature] + codes[source, feature]) * width + k)] += 1


@kernel
def accumulate(
    codes: Array,
    first: Ints,
    row: Ints,
    start: Ints,
    slot: Ints,
    amounts: Floats,
    weight: Floats,
    grid: Floats,
) -> None:
    """Add to the grid the table of each entry: its amounts, its weight, and one row."""
    width, cells = grid.shape[2], np.empty(codes.shape[1], np.int64)
    for node in range(len(start) - 1):
        sums = grid[node].reshape(-1)
        for entry in range(start[node], start[node + 1]):
            source, heft = row[entry] & INDEX, weight[entry]
            for feature in range(len(cells)):
                cell = (first[feature] + codes[source, feature]) * width
                cells[feature] = cell
                sums[np.uint64(cell + width - 2)] += heft
                sums[np.uint64(cell + width - 1)] += 1
            for j in range(amounts.shape[1]):
                amount, k = amounts[entry, j], slot[entry] + j
                for feature in range(len(cells)):
                    sums[np.uint64(cells[feature] + k)] += amount


@kernel
def occupied(
    grid: Array, first: Ints, node: Ints, feature: Ints, factors: Floats, most: int
) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """Of the pairs that can be split: which they are, their `start`, `codes` and `tables`, and the
    sums of their known rows and of their gaps. At most `most` cells have rows.

    If there are `factors`, the grid counts classes, and they multiply the counts.
    """
    classes = len(factors)
    width = classes + 2 if classes else grid.shape[2]
    kept, start = np.empty(len(node), np.int64), np.zeros(len(node) + 1, np.int64)
    codes, tables = np.empty(most + 1, np.int64), np.empty((most + 1, width))
    sums, pairs = np.zeros((2, len(node), width)), 0
    for pair in range(len(node)):
        cells = grid[node[pair], first[feature[pair]] : first[feature[pair] + 1]]
        begin = end = start[pairs]
        for code in range(len(cells)):
            place, rows = end & INDEX, 0.0
            if classes:
                for k in range(classes):
                    rows += cells[code, k]
                    tables[place, k] = cells[code, k] * factors[k]
                tables[place, classes] = tables[place, classes + 1] = rows
            else:
                rows += cells[code, width - 1]
                for k in range(width):
                    tables[place, k] = cells[code, k]
            codes[place] = code
            end += int(rows > 0)
        if end - begin < 2:
            continue
        if codes[end - 1] == len(cells) - 1:
            end -= 1
            for k in range(width):
                sums[1, pairs, k] = tables[end, k]
        for k in range(width):
            total = 0.0
            for place in range(begin, end):
                total += tables[place & INDEX, k]
            sums[0, pairs, k] = total
        kept[pairs], start[pairs + 1] = pair, end
        pairs += 1
    end = start[pairs]
    return kept[:pairs], start[: pairs + 1], codes[:end], tables[:end], sums[:, :pairs]


@kernel
def follow(
    codes: Array,
    first: Ints,
    row: Ints,
    start: Ints,
    node: Ints,
    feature: Ints,
    gaps: Ints,
    first_run: Ints,
    runs: Ints,
    branch: Ints,
) -> None:
    """Give a `branch` to each entry that has none yet, if its node's plan has a place for it."""
    for plan in range(len(node)):
        column = feature[plan] & INDEX
        leads = np.full(first[column + 1] - first[column], UNPLACED, np.int32)
        for run in range(first_run[plan], first_run[plan + 1]):
            leads[runs[run, 0] : runs[run, 1] + 1] = runs[run, 2]
        leads[-1] = gaps[plan]
        for entry in range(start[node[plan]], start[node[plan] + 1]):
            if branch[entry & INDEX] == UNPLACED:
                branch[entry & INDEX] = leads[codes[row[entry & INDEX] & INDEX, column]]
