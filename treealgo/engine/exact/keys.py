"""Keys: the entries of a node in the order of a feature, and what is summed from them.

A *key* has a value's code in its upper 32 bits, and an entry in its lower. A *pair* is a node and
a feature. Its *stretch* has its keys in ascending order, and so with the missing values last.
"""

from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.compiling import INDEX, helper, kernel, prefetch
from treealgo.engine.coded_tests import BRANCH, FIRST, LAST, UNPLACED, CodedTests
from treealgo.engine.codes import MISSING
from treealgo.engine.entries import Entries, WeightedTerms

ENTRY = 2**31 - 1
# In a stretch this long, what the entries point to no longer fits the nearer caches.
LONG = 2**15
_AHEAD = 24

# Which of some pairs have a histogram, and then the fields of `Histograms` from `start` on.
Summed: TypeAlias = tuple[Ints, Ints, Ints, Floats, Floats, Floats]


class Stretches(NamedTuple):
    """The i-th of some pairs has the `keys` from `begin[i]` to `end[i]`."""

    keys: Ints
    begin: Ints
    end: Ints


@frozen(eq=False)
class Parents:
    """The `forks` that new nodes came from, by position, and their `sizes` in entries.

    Those lie among some `entries`, and each new entry came from its `origin` there. The forks were
    `halved` if each has two children, and no row went to both.
    """

    forks: Ints
    sizes: Ints
    entries: slice
    origin: Ints
    halved: bool


class Keys(Protocol):
    """Has the keys of the nodes of one partition: `presorted`, or sorted `on_demand`."""

    # How many keys a task should ask for.
    most_at_once: int

    def open(self, entries: Entries, nodes: Ints) -> None:
        """Make ready for these nodes, and forget the others."""

    def stretches(self, node: Ints, feature: Ints, *, in_order: bool = True) -> Stretches:
        """Those of some pairs. They may be left unsorted unless they are wanted `in_order`."""

    def of_children(self, parents: Parents) -> "Keys": ...


def pairs_of(wanted: Bools, features: Ints, *, by_node: bool = False) -> tuple[Ints, Ints]:
    """The node and the feature of each wanted pair. Feature by feature suits the caches."""
    if by_node:
        node, place = np.divmod(np.flatnonzero(wanted[:, features]), len(features))
    else:
        place, node = np.divmod(np.flatnonzero(wanted.T[features]), len(wanted))
    return node, features[place]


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


@helper
def count_up_to(stretch: Ints, code: int) -> int:
    """How many keys have this code or a lower one."""
    low = 0
    high = len(stretch)
    while low < high:
        middle = (low + high) // 2
        if stretch[middle] >> 32 <= code:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def assign(stretches: Stretches, tests: CodedTests, branch: Ints) -> None:
    """Give a `branch` to each entry that has none yet, if its pair's test has a place for it."""
    keys, begin, end = stretches
    runs = tests.runs
    for test in range(len(begin)):
        first_run = tests.start[test]
        count = tests.start[test + 1] - first_run
        for key in keys[begin[test] : end[test]]:
            code = key >> 32
            # Bisect for the last run that begins by this code, with no branch on the code.
            run = first_run
            among = count
            while among > 1:
                half = among // 2
                run += half * int(runs[(run + half) & INDEX, FIRST] <= code)
                among -= half
            if branch[key & ENTRY] == UNPLACED:
                if code == MISSING:
                    branch[key & ENTRY] = tests.missing[test]
                elif runs[run & INDEX, FIRST] <= code <= runs[run & INDEX, LAST]:
                    branch[key & ENTRY] = runs[run & INDEX, BRANCH]


@helper
def _add(tables: Floats, table: int, entry: int, slot: Ints, values: Floats) -> None:
    tables[table, slot[entry] & INDEX] += values[entry, 0]
    if values.shape[1] > 1:  # A loop is slow for the usual single value.
        for j in range(1, values.shape[1]):
            tables[table, (slot[entry] + j) & INDEX] += values[entry, j]


@kernel
def histograms(terms: WeightedTerms, stretches: Stretches, most_bins: int) -> Summed:
    """The histograms of some pairs, but for those whose rows all have one code."""
    keys, begin, end = stretches
    slot, values, weight, width = terms
    kept = np.empty(len(begin), np.int64)
    start = np.zeros(len(begin) + 1, np.int64)
    codes = np.empty(most_bins, np.int64)
    tables = np.zeros((most_bins, width + 2))
    known = np.zeros((len(begin), width + 2))
    missing = np.zeros((len(begin), width + 2))
    pairs = 0
    b = -1
    for pair in range(len(begin)):
        stretch = keys[begin[pair] : end[pair]]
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


@kernel
def histograms_by_branch(
    branch: Ints, weight: Floats, branches: int, stretches: Stretches, most_bins: int
) -> Summed:
    """As `histograms` of `Entries.by_branch`, in half the time. Surrogates need them everywhere."""
    keys, begin, end = stretches
    width = 2 * branches + 2
    kept = np.flatnonzero(keys[begin] >> 32 != keys[end - 1] >> 32)
    start = np.zeros(len(kept) + 1, np.int64)
    codes = np.empty(most_bins, np.int64)
    tables = np.zeros((most_bins, width + 2))
    known = np.zeros((len(kept), width + 2))
    missing = np.zeros((len(kept), width + 2))
    b = -1
    for i, pair in enumerate(kept):
        stretch = keys[begin[pair] : end[pair]]
        count = count_known(stretch)
        previous = -1
        for key in stretch[:count]:
            b = (b + int(key >> 32 != previous)) & INDEX
            codes[b] = previous = key >> 32
            _tally(tables, b, branch[key & ENTRY], branches, weight[key & ENTRY])
        for key in stretch[count:]:
            _tally(missing, i, branch[key & ENTRY], branches, weight[key & ENTRY])
        start[i + 1] = b + 1

        _total(missing, i, width)
        for own in range(start[i], start[i + 1]):
            _total(tables, own, width)
            for k in range(width + 2):
                known[i, k] += tables[own, k]
    return kept, start, codes[: b + 1], tables[: b + 1], known, missing


@helper
def _tally(tables: Floats, table: int, branch: int, branches: int, weight: float) -> None:
    k = 2 * min(branch & INDEX, branches)  # The mask makes UNPLACED the greatest.
    tables[table, k & INDEX] += weight
    tables[table, (k + 1) & INDEX] += 1


@helper
def _total(tables: Floats, table: int, width: int) -> None:
    """Add up the weight and the rows of all the branches."""
    weight = rows = 0.0
    for k in range(0, width, 2):
        weight += tables[table, k]
        rows += tables[table, k + 1]
    tables[table, width] = weight
    tables[table, width + 1] = rows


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
def sums_of_cuts(stretches: Stretches, below: Ints, terms: WeightedTerms, totals: Floats) -> Floats:
    """Three tables for each pair: of the codes up to `below`, of the others, and of the missing.

    Whole counts subtract exactly. For those, `totals` has each pair's table, which saves summing
    the larger side. Otherwise it is empty.
    """
    keys, begin, end = stretches
    tables = np.zeros((3 * len(begin), terms.width + 2))
    for pair in range(len(begin)):
        stretch = keys[begin[pair] : end[pair]]
        known = count_known(stretch)
        place = count_up_to(stretch, below[pair])
        low = 3 * pair
        larger = -1 if not len(totals) else low if 2 * place > known else low + 1
        edges = 0, place, known, len(stretch)
        for part in range(3):
            if low + part != larger:
                _sum_into(tables, low + part, stretch[edges[part] : edges[part + 1]], terms)
        if len(totals):
            for k in range(tables.shape[1]):
                others = tables[low, k] + tables[low + 1, k] + tables[low + 2, k]
                tables[larger, k] = totals[pair, k] - others
    return tables.reshape(len(begin), 3, terms.width + 2)


@kernel
def sizes_of_missing(stretches: Stretches, weight: Floats) -> tuple[Floats, Floats]:
    """The number and the weight of each pair's rows that have a missing value."""
    keys, begin, end = stretches
    rows = np.zeros(len(begin))
    weights = np.zeros(len(begin))
    for pair in range(len(begin)):
        i = end[pair] - 1
        while i >= begin[pair] and keys[i] >> 32 == MISSING:
            rows[pair] += 1
            weights[pair] += weight[keys[i] & ENTRY]
            i -= 1
    return rows, weights
