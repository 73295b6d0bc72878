"""Columns that are sorted once, and stay sorted as their rows go down the tree.

A *key* is a value's code in its upper 32 bits, and an entry in its lower. Each feature has a row
of keys, in which each node has a stretch in ascending order, with the gaps last.
"""

import numpy as np

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.compiling import INDEX, helper, kernel, prefetch
from treealgo.engine.routing import UNPLACED

GAP = 2**31 - 1
ENTRY = 2**31 - 1
# In a stretch this long, what the entries point to no longer fits the nearer caches.
LONG = 2**15
_AHEAD = 24
_DIGIT = 11
_RADIX = 1 << _DIGIT


@helper
def look_ahead(values: Array, keys: Ints, i: int) -> None:
    """Start to fetch what a key some way after the i-th points to."""
    prefetch(values, keys[min(i + _AHEAD, len(keys) - 1) & INDEX] & ENTRY)


@kernel
def pack(bits: Ints, gaps: Bools, keys: Ints) -> None:
    """Make keys that sort as the 32-bit floats, or the natural numbers, with these `bits`."""
    for row in range(len(bits)):
        image = np.int64(bits[row])
        keys[row] = (GAP if gaps[row] else -(image & GAP) if image < 0 else image) << 32 | row


@helper
def _digit(key: int, place: int) -> int:
    unsigned = (key >> 32) + 2**31
    return (unsigned >> (_DIGIT * place)) & (_RADIX - 1)


@kernel
def sort_by_code(keys: Ints) -> None:
    """A stable radix sort, which skips the digits that all the codes share."""
    counts = np.zeros((3, _RADIX), np.int64)
    for key in keys:
        for place in range(3):
            counts[place, _digit(key, place)] += 1
    source, target, in_place = keys, np.empty(len(keys), np.int64), True
    for place in range(3):
        cursors, start = counts[place], 0
        if cursors[_digit(keys[0], place)] == len(keys):
            continue
        for digit in range(_RADIX):
            cursors[digit], start = start, start + cursors[digit]
        for key in source:
            digit = _digit(key, place)
            target[cursors[digit] & INDEX] = key
            cursors[digit] += 1
        source, target, in_place = target, source, not in_place
    for i in range(0 if in_place else len(keys)):
        keys[i] = source[i]


@kernel
def rank(keys: Ints, holders: Ints) -> int:
    """Renumber the codes of sorted keys from 0, and count them. `holders` gets a row for each."""
    code, previous = -1, GAP
    for i in range(len(keys)):
        code += int(keys[i] >> 32 != previous)
        previous, holders[code & ENTRY] = keys[i] >> 32, keys[i] & ENTRY
        keys[i] = code << 32 | keys[i] & ENTRY
    return code + 1


@kernel
def partition(
    keys: Ints, forks: Ints, start: Ints, is_open: Bools, target: Ints, base: int
) -> None:
    """Deal the keys of two-way forks to their open children, in place, from `base` on.

    `forks` has the ends of each one's keys. `target` has each entry's new number or -1, and the
    children's entries begin at `start`.
    """
    seconds = np.empty(forks[-1, 1] - forks[0, 0], np.int64)
    for feature in range(len(keys)):
        column, place = keys[feature], base
        for fork in range(len(forks)):
            if not (is_open[2 * fork] or is_open[2 * fork + 1]):
                continue
            middle, first, second = start[2 * fork + 1], place, 0
            is_long = forks[fork, 1] - forks[fork, 0] > LONG
            for i in range(forks[fork, 0], forks[fork, 1]):
                if is_long:
                    look_ahead(target, column, i)
                key = column[i & ENTRY]
                entry = int(target[key & ENTRY])
                column[first & ENTRY] = seconds[second & ENTRY] = key & ~ENTRY | entry
                first += int(entry & ENTRY < middle)
                second += int(entry >= middle)
            place = first if is_open[2 * fork] else place
            if is_open[2 * fork + 1]:
                for i in range(second):
                    column[(place + i) & ENTRY] = seconds[i]
                place += second


@kernel
def partition_parts(
    old: Ints, begin: int, end: int, first: Ints, targets: Ints, cursors: Ints, new: Ints
) -> None:
    """Deal the keys from `begin` to `end` to any number of nodes, which start at `cursors`.

    An entry has the `targets` from `first[entry]` to `first[entry + 1]`. Each has a new node in
    its upper bits, and the entry's number there in its lower.
    """
    for feature in range(len(old)):
        cursor = cursors.copy()
        for key in old[feature, begin:end]:
            for part in range(first[key & ENTRY], first[(key & ENTRY) + 1]):
                node = targets[part] >> 32
                new[feature, cursor[node]] = (key & ~ENTRY) | (targets[part] & ENTRY)
                cursor[node] += 1


@kernel
def invert(origin: Ints, target: Ints) -> None:
    for entry in range(len(origin)):
        target[origin[entry] & ENTRY] = entry


@kernel
def follow(
    keys: Ints,
    bounds: Ints,
    node: Ints,
    feature: Ints,
    gaps: Ints,
    start: Ints,
    runs: Ints,
    branch: Ints,
) -> None:
    """Give a `branch` to each entry that has none yet, if its node's plan has a place for it."""
    for plan in range(len(node)):
        run, last = start[plan], start[plan + 1] - 1
        for key in keys[feature[plan], bounds[node[plan]] : bounds[node[plan] + 1]]:
            code = key >> 32
            while run < last and runs[run, 1] < code:
                run += 1
            if branch[key & ENTRY] == UNPLACED:
                if code == GAP:
                    branch[key & ENTRY] = gaps[plan]
                elif runs[run, 0] <= code <= runs[run, 1]:
                    branch[key & ENTRY] = runs[run, 2]


@helper
def _add(tables: Floats, table: int, entry: int, slot: Ints, amounts: Floats) -> None:
    tables[table, slot[entry] & ENTRY] += amounts[entry, 0]
    if amounts.shape[1] > 1:
        for j in range(1, amounts.shape[1]):
            tables[table, (slot[entry] + j) & ENTRY] += amounts[entry, j]


@kernel
def histograms(
    keys: Ints,
    bounds: Ints,
    node: Ints,
    feature: Ints,
    slot: Ints,
    amounts: Floats,
    weight: Floats,
    width: int,
    most: int,
) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """Of the pairs that can be split: which they are, their `start`, `codes` and `tables`, and the
    sums of their known rows and of their gaps. There are at most `most` bins."""
    kept, start = np.empty(len(node), np.int64), np.zeros(len(node) + 1, np.int64)
    codes, tables = np.empty(most, np.int64), np.zeros((most, width + 2))
    sums = np.zeros((2, len(node), width + 2))
    pairs, cell, known = 0, -1, sums[0]
    for pair in range(len(node)):
        stretch = keys[feature[pair], bounds[node[pair]] : bounds[node[pair] + 1]]
        if stretch[0] >> 32 == stretch[-1] >> 32:
            continue
        previous, heft, rows, count = -1, 0.0, 0.0, len(stretch)
        while stretch[count - 1] >> 32 == GAP:
            count -= 1
            _add(sums[1], pairs, stretch[count] & ENTRY, slot, amounts)
            sums[1, pairs, width] += weight[stretch[count] & ENTRY]
        total = 0.0
        for i in range(count):
            code, entry = stretch[i] >> 32, stretch[i] & ENTRY
            same = int(code == previous)
            cell, previous = (cell + 1 - same) & ENTRY, code
            heft, rows = (heft if same else 0.0) + weight[entry], (rows if same else 0.0) + 1
            tables[cell, width & INDEX], tables[cell, (width + 1) & INDEX] = heft, rows
            codes[cell] = code
            _add(tables, cell, entry, slot, amounts)
            _add(known, pairs & ENTRY, entry, slot, amounts)
            total += weight[entry]
        known[pairs, width], known[pairs, width + 1] = total, count
        sums[1, pairs, width + 1] = len(stretch) - count
        kept[pairs], start[pairs + 1] = pair, cell + 1
        pairs += 1
    return kept[:pairs], start[: pairs + 1], codes[: cell + 1], tables[: cell + 1], sums[:, :pairs]


@kernel
def sides(
    keys: Ints,
    bounds: Ints,
    node: Ints,
    feature: Ints,
    below: Ints,
    slot: Ints,
    amounts: Floats,
    weight: Floats,
    width: int,
) -> Floats:
    """For each pair, three tables: of the codes up to `below`, of the others, and of the gaps."""
    tables = np.zeros((len(node), 3, width + 2))
    for pair in range(len(node)):
        stretch, first = keys[feature[pair], bounds[node[pair]] : bounds[node[pair] + 1]], 0
        three = tables[pair]
        for side, last_code in enumerate((int(below[pair]), GAP - 1, GAP)):
            last, total = first, 0.0
            while last < len(stretch) and stretch[last & ENTRY] >> 32 <= last_code:
                entry = stretch[last & ENTRY] & ENTRY
                _add(three, side, entry, slot, amounts)
                total += weight[entry]
                last += 1
            three[side, width], three[side, width + 1], first = total, last - first, last
    return tables


@kernel
def gap_sizes(keys: Ints, bounds: Ints, features: Ints, weight: Floats) -> Floats:
    """The rows and the weight of the gaps: (2, nodes, features)."""
    sizes = np.zeros((2, len(bounds) - 1, len(features)))
    for column, feature in enumerate(features):
        for node in range(len(bounds) - 1):
            i = bounds[node + 1] - 1
            while i >= bounds[node] and keys[feature, i] >> 32 == GAP:
                sizes[0, node, column] += 1
                sizes[1, node, column] += weight[keys[feature, i] & ENTRY]
                i -= 1
    return sizes
