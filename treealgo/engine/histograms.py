"""Many histograms at once, and the candidate splits that are made of them."""

from collections.abc import Callable, Iterator

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints, offsets, spans
from treealgo.compiling import INDEX, kernel
from treealgo.contracts.splits import take_tables
from treealgo.engine.coded_tests import BRANCH, UNPLACED, CodedTests

# The numbers in one block of candidates. Python's share of the time grows in smaller blocks, and
# NumPy's temporaries outgrow the cache in larger ones.
BLOCK = 2**19

# glibc hands freed memory back to the system once it has twice the largest piece that was ever
# freed (see M_MMAP_THRESHOLD in mallopt(3)). Each block would then fault its pages in again, which
# doubles its time. So free one large piece now. It is never touched, and costs nothing.
np.empty(4 * BLOCK)


@frozen(eq=False)
class Candidates:
    """A block of ways to split: their `tables`, of shape (candidates, branches, table).

    `pair` says which histogram each comes from. The candidates of a histogram are consecutive,
    and the earliest wins a tie. `tests` spells out the few that are asked for.
    """

    pair: Ints
    tables: Floats
    tests: Callable[[Ints], CodedTests]

    def __len__(self) -> int:
        return len(self.pair)

    def take(self, chosen: Ints) -> "Candidates":
        tables = take_tables(self.tables, chosen)
        return Candidates(self.pair[chosen], tables, lambda some: self.tests(chosen[some]))

    def blocks(self) -> Iterator["Candidates"]:
        """The same candidates, in pieces of a good size to score."""
        pieces = min(len(self), max(1, round(self.tables.size / BLOCK)))
        for piece in range(pieces):
            yield self._slice(len(self) * piece // pieces, len(self) * (piece + 1) // pieces)

    def _slice(self, begin: int, end: int) -> "Candidates":
        some = slice(begin, end)
        return Candidates(self.pair[some], self.tables[some], lambda i: self.tests(begin + i))


@frozen(eq=False)
class Histograms:
    """The i-th histogram is of `feature[i]` at `node[i]`, and has at least one bin.

    Its bins are those from `start[i]` to `start[i + 1]`, each with a code and a table.
    `known[i]` is their sum, and `missing[i]` the table of the node's other rows.
    """

    node: Ints
    feature: Ints
    start: Ints
    codes: Ints
    tables: Floats
    known: Floats
    missing: Floats

    def __len__(self) -> int:
        return len(self.node)

    def sizes(self) -> Ints:
        return self.start[1:] - self.start[:-1]

    def bins(self, pairs: Ints) -> Ints:
        return spans(self.start[pairs], self.start[pairs + 1])

    def by_size(self, among: Bools) -> Iterator[tuple[Ints, Ints]]:
        """Those of these histograms that have equally many bins, two or more, and their bins."""
        sizes = np.where(among, self.sizes(), 0)
        for size in np.unique(sizes[sizes > 1]):
            pairs = np.flatnonzero(sizes == size)
            yield pairs, self.start[pairs, None] + np.arange(size)

    def cuts(self) -> Candidates:
        """Every cut between neighbouring bins."""
        tables, pair = sums_either_side(self.tables, self.start)

        def tests(chosen: Ints) -> CodedTests:
            below = chosen + pair[chosen]  # Each earlier histogram has one bin more than cuts.
            feature = self.feature[pair[chosen]]
            return CodedTests.cuts(feature, self.codes[below], self.codes[below + 1])

        return Candidates(pair, tables.transpose(2, 0, 1), tests)

    def tests(self, pairs: Ints, branch: Ints | Bools) -> CodedTests:
        """A test for each of `pairs`, given the branch of each of their `bins` in turn."""
        codes = self.codes[self.bins(pairs)]
        start = offsets(self.sizes()[pairs])
        runs = np.stack([codes, codes, branch], 1, dtype=np.int64)
        branches = np.maximum.reduceat(runs[:, BRANCH], start[:-1]) + 1
        missing = np.full(len(pairs), UNPLACED)
        point = np.full(len(pairs), np.nan)
        return CodedTests(self.feature[pairs], branches, missing, start, runs, point)


@kernel
def sums_either_side(tables: Floats, start: Ints) -> tuple[Floats, Ints]:
    """The sums below and above each cut between two bins, as (2, table, cuts), and its histogram.

    Each side is summed from its own end, because a total less a heavy side can lose a light one.
    """
    pairs = len(start) - 1
    width = tables.shape[1]
    sides = np.empty((2, width, len(tables) - pairs))
    pair_of = np.empty(len(tables) - pairs, np.int64)
    for pair in range(pairs):
        # The cut above bin b has the number b - pair.
        first = start[pair]
        last = start[pair + 1] - 1
        for b in range(first, last):
            pair_of[(b - pair) & INDEX] = pair
        # Each addition waits for the one before, so two columns take little longer than one.
        for column in range(0, width, 2):
            j = column & INDEX
            k = min(column + 1, width - 1) & INDEX
            below = above = (0.0, 0.0)
            for i in range(last - first):
                up = (first + i) & INDEX
                down = (last - i) & INDEX
                below = below[0] + tables[up, j], below[1] + tables[up, k]
                above = above[0] + tables[down, j], above[1] + tables[down, k]
                cut = (up - pair) & INDEX
                sides[0, j, cut], sides[0, k, cut] = below
                cut = (down - 1 - pair) & INDEX
                sides[1, j, cut], sides[1, k, cut] = above
    return sides, pair_of


@kernel
def sums_at_limits(
    tables: Floats,
    codes: Ints,
    begin: Ints,
    end: Ints,
    values: Floats,
    offset: Ints,
    limits: Floats,
) -> tuple[Floats, Ints, Ints]:
    """As `sums_either_side`, but only for the cuts at some `limits`: (histograms, cuts).

    Histogram i has the bins from `begin[i]` to `end[i]`, and its code c stands for
    `values[offset[i] + c]`. For each limit that has bins on both sides, this also gives its place
    among all the limits, and its first bin above.
    """
    width = tables.shape[1]
    sides = np.zeros((2, width, limits.size))
    cell = np.empty(limits.size, np.int64)
    first_above = np.empty(limits.size, np.int64)
    count = 0
    for i in range(len(limits)):
        for j in range(limits.shape[1]):
            above = begin[i]
            while above < end[i] and values[offset[i] + codes[above]] <= limits[i, j]:
                above += 1
            if above == begin[i] or above == end[i]:
                continue
            for b in range(begin[i], end[i]):
                for k in range(width):
                    sides[int(b >= above), k, count] += tables[b, k]
            cell[count] = i * limits.shape[1] + j
            first_above[count] = above
            count += 1
    return sides[:, :, :count], cell[:count], first_above[:count]


def slices_of_load(load: Floats) -> list[slice]:
    """Consecutive slices of some items, each of which has a total `load` of about 1 or less."""
    edges = np.flatnonzero(np.diff(load.cumsum().astype(int))) + 1
    ends = [0, *edges.tolist(), len(load)]
    return list(map(slice, ends, ends[1:]))
