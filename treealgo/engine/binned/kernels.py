"""Rows as codes of bins: making the codes, summing by them, and routing by them.

A *grid* holds dense histograms, as (nodes, cells, sums). Feature f has the cells from
`first_cell[f]` to `first_cell[f + 1]`: one for each of its bins, and the last for missing values.
"""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import INDEX, kernel
from treealgo.engine.coded_tests import BRANCH, FIRST, LAST, UNPLACED, CodedTests
from treealgo.engine.entries import WeightedTerms

_LANES = 256


class NodeRows(NamedTuple):
    """The `codes` of a table, as (rows, features), and the `row` of each entry of some nodes."""

    codes: Array
    first_cell: Ints
    row: Ints
    start: Ints


@kernel
def encode(values: Array, tops: Array, missing: int, codes: Array) -> None:
    """Give each value the first bin whose top it does not pass, and NaN the code `missing`.

    The length of `tops` is a power of two. Many binary searches advance in step, without branches.
    """
    block = np.empty(_LANES, values.dtype)
    found = np.empty(_LANES, np.int32)
    for begin in range(0, len(values), _LANES):
        count = min(_LANES, len(values) - begin)
        for i in range(count):
            block[i] = values[(begin + i) & INDEX]
            found[i] = 0
        # The bin of value i is among the 2·step that start at `found[i]`.
        step = len(tops) // 2
        while step:
            for i in range(count):
                found[i] += step * (tops[(found[i] + step - 1) & INDEX] < block[i])
            step //= 2
        for i in range(count):
            codes[(begin + i) & INDEX] = found[i] if block[i] == block[i] else missing


@kernel
def count_classes(at: NodeRows, y: Ints, grid: Array) -> None:
    """Add to the grid the number of rows of each class."""
    codes, first_cell, rows, start = at
    width = grid.shape[2]
    for node in range(len(start) - 1):
        sums = grid[node].reshape(-1)
        for entry in range(start[node], start[node + 1]):
            row = rows[entry & INDEX] & INDEX
            k = y[row]
            for feature in range(codes.shape[1]):
                sums[np.uint64((first_cell[feature] + codes[row, feature]) * width + k)] += 1


@kernel
def add_tables(at: NodeRows, terms: WeightedTerms, grid: Floats) -> None:
    """Add to the grid the table of each entry: its terms, its weight, and one row."""
    codes, first_cell, rows, start = at
    slot, values, weights, _ = terms
    width = grid.shape[2]
    cells = np.empty(codes.shape[1], np.int64)
    for node in range(len(start) - 1):
        sums = grid[node].reshape(-1)
        for entry in range(start[node], start[node + 1]):
            row = rows[entry] & INDEX
            weight = weights[entry]
            for feature in range(len(cells)):
                cell = (first_cell[feature] + codes[row, feature]) * width
                cells[feature] = cell
                sums[np.uint64(cell + width - 2)] += weight
                sums[np.uint64(cell + width - 1)] += 1
            for j in range(values.shape[1]):
                value = values[entry, j]
                k = slot[entry] + j
                for feature in range(len(cells)):
                    sums[np.uint64(cells[feature] + k)] += value


@kernel
def occupied_bins(
    grid: Array, first_cell: Ints, node: Ints, feature: Ints, factors: Floats, most_bins: int
) -> tuple[Ints, Ints, Ints, Floats, Floats, Floats]:
    """The histograms of some pairs, but for those whose rows all have one code.

    Returns which pairs are kept, and then the other fields of `Histograms`. If there are
    `factors`, the grid counts classes, and they multiply the counts.
    """
    classes = len(factors)
    width = classes + 2 if classes else grid.shape[2]
    kept = np.empty(len(node), np.int64)
    start = np.zeros(len(node) + 1, np.int64)
    codes = np.empty(most_bins + 1, np.int64)
    tables = np.empty((most_bins + 1, width))
    known = np.zeros((len(node), width))
    missing = np.zeros((len(node), width))
    pairs = 0
    for pair in range(len(node)):
        cells = grid[node[pair], first_cell[feature[pair]] : first_cell[feature[pair] + 1]]
        # Every cell is copied to `end`, which moves on only if the cell has rows.
        begin = end = start[pairs]
        for code in range(len(cells)):
            place = end & INDEX
            rows = 0.0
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
                missing[pairs, k] = tables[end, k]
        for k in range(width):
            total = 0.0
            for place in range(begin, end):
                total += tables[place & INDEX, k]
            known[pairs, k] = total
        kept[pairs] = pair
        pairs += 1
        start[pairs] = end
    bins = start[pairs]
    return (
        kept[:pairs],
        start[: pairs + 1],
        codes[:bins],
        tables[:bins],
        known[:pairs],
        missing[:pairs],
    )


@kernel
def assign(at: NodeRows, node: Ints, tests: CodedTests, branch: Ints) -> None:
    """Give a `branch` to each entry that has none yet, if its node's test has a place for it."""
    codes, first_cell, rows, start = at
    runs = tests.runs
    for test in range(len(node)):
        feature = tests.feature[test] & INDEX
        branch_of = np.full(first_cell[feature + 1] - first_cell[feature], UNPLACED, np.int32)
        for run in range(tests.start[test], tests.start[test + 1]):
            branch_of[runs[run, FIRST] : runs[run, LAST] + 1] = runs[run, BRANCH]
        branch_of[-1] = tests.missing[test]
        for entry in range(start[node[test]], start[node[test] + 1]):
            if branch[entry & INDEX] == UNPLACED:
                branch[entry & INDEX] = branch_of[codes[rows[entry & INDEX] & INDEX, feature]]
