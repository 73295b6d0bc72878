"""Columns that are sorted once, and stay sorted as their rows go down the tree.

A *key* has a value's code in its upper 32 bits, and an entry in its lower. Each feature has a row
of keys, in which each node has a stretch in ascending order, with the missing values last.
"""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.compiling import INDEX, helper, kernel, prefetch
from treealgo.engine.coded_tests import BRANCH, FIRST, LAST, UNPLACED, CodedTests
from treealgo.engine.codes import MISSING
from treealgo.engine.entries import WeightedTerms

ENTRY = 2**31 - 1
# In a stretch this long, what the entries point to no longer fits the nearer caches.
LONG = 2**15
_AHEAD = 24


class NodeKeys(NamedTuple):
    """Node i has the `keys` from `bounds[i]` to `bounds[i + 1]`, in each feature's row."""

    keys: Ints
    bounds: Ints


@helper
def look_ahead(values: Array, keys: Ints, i: int) -> None:
    """Start to fetch what a key some way after the i-th points to."""
    prefetch(values, keys[min(i + _AHEAD, len(keys) - 1) & INDEX] & ENTRY)


@helper
def count_known(stretch: Ints) -> int:
    """How many keys come before the missing values."""
    count = len(stretch)
    while count and stretch[count - 1] >> 32 == MISSING:
        count -= 1
    return count


@kernel
def keys_of_roots(table: Ints, entry_of: Ints, entries: int) -> Ints:
    """The keys of several roots, from those of the `table`.

    `entry_of` has the number of each row's entry at each root, or -1.
    """
    keys = np.empty((len(table), entries), np.int64)
    for feature in range(len(table)):
        column = keys[feature]
        place = 0
        for root in range(len(entry_of)):
            for key in table[feature]:
                entry = int(entry_of[root, key & ENTRY])
                if entry >= 0:
                    column[place & INDEX] = key & ~ENTRY | entry
                    place += 1
    return keys


@kernel
def invert(origin: Ints, new_entry: Ints) -> None:
    for entry in range(len(origin)):
        new_entry[origin[entry] & ENTRY] = entry


@kernel
def partition_in_two(keys: Ints, forks: Ints, start: Ints, is_open: Bools, new_entry: Ints) -> None:
    """Move the keys of two-way forks to their open children, in place and still sorted.

    `forks` has the ends of each fork's keys. `new_entry` has each entry's number among the
    children, or -1, and the children's entries begin at `start`.
    """
    spare = np.empty(forks[-1, 1] - forks[0, 0], np.int64)
    for feature in range(len(keys)):
        column = keys[feature]
        # Keys only ever move down: `place` is never past the start of the fork being read.
        place = forks[0, 0]
        for fork in range(len(forks)):
            if not (is_open[2 * fork] or is_open[2 * fork + 1]):
                continue
            middle = start[2 * fork + 1]
            is_long = forks[fork, 1] - forks[fork, 0] > LONG
            first = place
            second = 0
            # A branch on the side would be mispredicted half the time. So each key is written for
            # both children, and only its own child's cursor moves on. An entry of -1 moves neither.
            for i in range(forks[fork, 0], forks[fork, 1]):
                if is_long:
                    look_ahead(new_entry, column, i)
                key = column[i & INDEX]
                entry = int(new_entry[key & ENTRY])
                column[first & INDEX] = spare[second & INDEX] = key & ~ENTRY | entry
                first += int(entry & ENTRY < middle)
                second += int(entry >= middle)
            if is_open[2 * fork]:
                place = first
            if is_open[2 * fork + 1]:
                for i in range(second):
                    column[(place + i) & INDEX] = spare[i]
                place += second


@kernel
def partition_in_many(old: Ints, span: Ints, first: Ints, targets: Ints, new: NodeKeys) -> None:
    """Copy the `old` keys within `span` to any number of new nodes, where they stay sorted.

    An entry goes to the `targets` from `first[entry]` to `first[entry + 1]`. Each has a new node in
    its upper bits, and the entry's number there in its lower.
    """
    keys, bounds = new
    for feature in range(len(old)):
        column = keys[feature]
        cursors = bounds.copy()
        for key in old[feature, span[0] : span[1]]:
            entry = key & ENTRY
            for i in range(first[entry], first[entry + 1]):
                target = targets[i & INDEX]
                node = target >> 32 & INDEX
                column[cursors[node] & INDEX] = key & ~ENTRY | target & ENTRY
                cursors[node] += 1


@kernel
def assign(at: NodeKeys, node: Ints, tests: CodedTests, branch: Ints) -> None:
    """Give a `branch` to each entry that has none yet, if its node's test has a place for it."""
    keys, bounds = at
    runs = tests.runs
    for test in range(len(node)):
        # Keys and runs both ascend, so `run` is always the first that can hold the code.
        run = tests.start[test]
        last_run = tests.start[test + 1] - 1
        for key in keys[tests.feature[test], bounds[node[test]] : bounds[node[test] + 1]]:
            code = key >> 32
            while run < last_run and runs[run, LAST] < code:
                run += 1
            if branch[key & ENTRY] == UNPLACED:
                if code == MISSING:
                    branch[key & ENTRY] = tests.missing[test]
                elif runs[run, FIRST] <= code <= runs[run, LAST]:
                    branch[key & ENTRY] = runs[run, BRANCH]


@helper
def _add(tables: Floats, table: int, entry: int, slot: Ints, values: Floats) -> None:
    tables[table, slot[entry] & INDEX] += values[entry, 0]
    if values.shape[1] > 1:  # A loop is slow for the usual single value.
        for j in range(1, values.shape[1]):
            tables[table, (slot[entry] + j) & INDEX] += values[entry, j]


@kernel
def histograms(
    at: NodeKeys, node: Ints, feature: Ints, terms: WeightedTerms, most_bins: int
) -> tuple[Ints, Ints, Ints, Floats, Floats, Floats]:
    """The histograms of some pairs, but for those whose rows all have one code.

    Returns which pairs are kept, and then the other fields of `Histograms`.
    """
    keys, bounds = at
    slot, values, weight, width = terms
    kept = np.empty(len(node), np.int64)
    start = np.zeros(len(node) + 1, np.int64)
    codes = np.empty(most_bins, np.int64)
    tables = np.zeros((most_bins, width + 2))
    known = np.zeros((len(node), width + 2))
    missing = np.zeros((len(node), width + 2))
    pairs = 0
    b = -1
    for pair in range(len(node)):
        stretch = keys[feature[pair], bounds[node[pair]] : bounds[node[pair] + 1]]
        if stretch[0] >> 32 == stretch[-1] >> 32:
            continue
        count = count_known(stretch)
        for key in stretch[count:]:
            _add(missing, pairs, key & ENTRY, slot, values)
            missing[pairs, width] += weight[key & ENTRY]
        missing[pairs, width + 1] = len(stretch) - count

        # With few bins, it is quicker to add those up afterwards than to add each entry twice.
        first_bin = b + 1
        has_few_bins = width * ((stretch[count - 1] >> 32) - (stretch[0] >> 32)) < count

        # Whether a key starts a new bin is hard to predict, so nothing here branches on it.
        previous = -1
        bin_weight = bin_rows = total_weight = 0.0
        for i in range(count):
            code = stretch[i] >> 32
            entry = stretch[i] & ENTRY
            same = int(code == previous)
            previous = code
            b = (b + 1 - same) & INDEX
            bin_weight = (bin_weight if same else 0.0) + weight[entry]
            bin_rows = (bin_rows if same else 0.0) + 1
            total_weight += weight[entry]
            codes[b] = code
            tables[b, width & INDEX] = bin_weight
            tables[b, (width + 1) & INDEX] = bin_rows
            _add(tables, b, entry, slot, values)
            if not has_few_bins:
                _add(known, pairs & INDEX, entry, slot, values)
        if has_few_bins:
            for own in range(first_bin, b + 1):
                for k in range(width):
                    known[pairs, k] += tables[own, k]
        known[pairs, width] = total_weight
        known[pairs, width + 1] = count
        kept[pairs] = pair
        pairs += 1
        start[pairs] = b + 1
    bins = b + 1
    return (
        kept[:pairs],
        start[: pairs + 1],
        codes[:bins],
        tables[:bins],
        known[:pairs],
        missing[:pairs],
    )


@helper
def _sum_into(tables: Floats, table: int, stretch: Ints, terms: WeightedTerms) -> None:
    slot, values, weight, width = terms
    total_weight = 0.0
    for key in stretch:
        _add(tables, table, key & ENTRY, slot, values)
        total_weight += weight[key & ENTRY]
    tables[table, width] = total_weight
    tables[table, width + 1] = len(stretch)


@kernel
def sums_of_cuts(
    at: NodeKeys, node: Ints, feature: Ints, below: Ints, terms: WeightedTerms, totals: Floats
) -> Floats:
    """Three tables for each pair: of the codes up to `below`, of the others, and of the missing.

    Whole counts subtract exactly. For those, `totals` has each node's table, which saves summing
    the larger side. Otherwise it is empty.
    """
    keys, bounds = at
    tables = np.zeros((3 * len(node), terms.width + 2))
    for pair in range(len(node)):
        stretch = keys[feature[pair], bounds[node[pair]] : bounds[node[pair] + 1]]
        known = count_known(stretch)
        place = 0
        end = known
        while place < end:  # Bisect for the first key above the cut.
            middle = (place + end) // 2
            place, end = (
                (middle + 1, end) if stretch[middle] >> 32 <= below[pair] else (place, middle)
            )

        low = 3 * pair
        larger = -1 if not len(totals) else low if 2 * place > known else low + 1
        for table, (begin, end) in enumerate(
            ((0, place), (place, known), (known, len(stretch))), low
        ):
            if table != larger:
                _sum_into(tables, table, stretch[begin:end], terms)
        if len(totals):
            for k in range(tables.shape[1]):
                others = tables[low, k] + tables[low + 1, k] + tables[low + 2, k]
                tables[larger, k] = totals[node[pair], k] - others
    return tables.reshape(len(node), 3, terms.width + 2)


@kernel
def sizes_of_missing(at: NodeKeys, weight: Floats) -> tuple[Floats, Floats]:
    """The number and the weight of the rows with a missing value, each as (nodes, features)."""
    keys, bounds = at
    rows = np.zeros((len(bounds) - 1, len(keys)))
    weights = np.zeros((len(bounds) - 1, len(keys)))
    for feature in range(len(keys)):
        for node in range(len(bounds) - 1):
            i = bounds[node + 1] - 1
            while i >= bounds[node] and keys[feature, i] >> 32 == MISSING:
                rows[node, feature] += 1
                weights[node, feature] += weight[keys[feature, i] & ENTRY]
                i -= 1
    return rows, weights
