"""What a splitter is given, and the candidates that it makes of it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints, offsets, spans
from treealgo.contracts.plans import Plans, Scale
from treealgo.contracts.policy import read_only
from treealgo.contracts.splits import take_tables
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.contracts.tables import either_side
from treealgo.data.cells import decode
from treealgo.model.schema import Column

# The numbers in one block of candidates. NumPy's temporaries should stay in the cache.
BLOCK = 2**17


@frozen(eq=False)
class Candidates:
    """A block of ways to split: their `tables`, of shape (candidates, branches, table).

    `pair` says which histogram each comes from. The candidates of a histogram are consecutive,
    and the earliest wins a tie. `plans` spells out the few that are asked for.
    """

    pair: Ints
    tables: Floats
    plans: Callable[[Ints], Plans]

    def __len__(self) -> int:
        return len(self.pair)

    def take(self, chosen: Ints) -> "Candidates":
        tables = take_tables(self.tables, chosen)
        return Candidates(self.pair[chosen], tables, lambda some: self.plans(chosen[some]))

    def blocks(self) -> Iterator["Candidates"]:
        """The same candidates, in pieces of a good size to score."""
        pieces = min(len(self), max(1, round(self.tables.size / BLOCK)))
        for piece in range(pieces):
            yield self._slice(len(self) * piece // pieces, len(self) * (piece + 1) // pieces)

    def _slice(self, begin: int, end: int) -> "Candidates":
        pair, tables = self.pair[begin:end], self.tables[begin:end]
        return Candidates(pair, tables, lambda some: self.plans(begin + some))


@frozen(eq=False)
class Histogram:
    """One feature at one node: a *bin* for each value or level that occurs there, ascending.

    `case_weight` is the weight that counts as one case.
    """

    column: Column
    tables: Floats
    _scale: Scale
    _codes: Ints
    case_weight: float = 1.0

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def values(self) -> list[Any]:
        return decode(self.column, self._scale.highest(self._codes))

    @property
    def stats(self) -> Floats:
        """The sums of the statistic: (bins, statistic)."""
        return read_only(self.tables[:, STATS])

    @property
    def weights(self) -> Floats:
        return read_only(self.tables[:, WEIGHT])

    @property
    def rows(self) -> Floats:
        return read_only(self.tables[:, ROWS])


@frozen(eq=False)
class Histograms:
    """Many histograms. The i-th is of `feature[i]` at `node[i]`, and has at least one bin.

    Its bins are those from `start[i]` to `start[i + 1]`, each with a code and a table.
    `known[i]` is their sum, and `gaps[i]` the table of the node's other rows.
    """

    columns: Sequence[Column]
    scales: Sequence[Scale]
    node: Ints
    feature: Ints
    start: Ints
    codes: Ints
    tables: Floats
    known: Floats
    gaps: Floats
    case_weight: float = 1.0

    def __len__(self) -> int:
        return len(self.node)

    def __getitem__(self, pair: int) -> Histogram:
        feature, bins = self.feature[pair], slice(self.start[pair], self.start[pair + 1])
        column, scale = self.columns[feature], self.scales[feature]
        return Histogram(column, self.tables[bins], scale, self.codes[bins], self.case_weight)

    def sizes(self) -> Ints:
        return self.start[1:] - self.start[:-1]

    def bounds(self) -> tuple[Floats, Floats]:
        """The lowest and the highest value in each bin."""
        low, high = np.empty((2, len(self.codes)))
        for feature in np.unique(self.feature):
            scale, bins = self.scales[feature], self.bins(np.flatnonzero(self.feature == feature))
            low[bins], high[bins] = scale.lowest(self.codes[bins]), scale.highest(self.codes[bins])
        return low, high

    def by_size(self, among: Bools) -> Iterator[tuple[Ints, Ints]]:
        """Those of these histograms that have equally many bins, two or more, and their bins."""
        sizes = np.where(among, self.sizes(), 0)
        for size in np.unique(sizes[sizes > 1]):
            pairs = np.flatnonzero(sizes == size)
            yield pairs, self.start[pairs, None] + np.arange(size)

    def cuts(self, order: Ints | None = None) -> Candidates:
        """Every cut between neighbouring bins, as they are or as `order` sorts them."""
        sides, pair = either_side(self.tables if order is None else self.tables[order], self.start)

        def in_order(chosen: Ints) -> Plans:
            below = chosen + pair[chosen]
            return Plans.cuts(self.feature[pair[chosen]], self.codes[below], self.codes[below + 1])

        def reordered(chosen: Ints) -> Plans:
            assert order is not None
            pairs, place = pair[chosen], np.empty_like(order)
            place[order] = np.arange(len(order))
            last = (chosen + pairs).repeat(self.sizes()[pairs])
            return self.plans(pairs, place[self.bins(pairs)] > last)

        return Candidates(pair, sides.transpose(2, 0, 1), in_order if order is None else reordered)

    def bins(self, pairs: Ints) -> Ints:
        return spans(self.start[pairs], self.start[pairs + 1])

    def plans(self, pairs: Ints, branch: Ints | Bools) -> Plans:
        """A plan for each of `pairs`, given the branch of each of their `bins` in turn."""
        codes, start = self.codes[self.bins(pairs)], offsets(self.sizes()[pairs])
        runs = np.stack([codes, codes, branch], 1, dtype=np.int64)
        branches = np.maximum.reduceat(runs[:, 2], start[:-1]) + 1
        return Plans(self.feature[pairs], branches, np.full(len(pairs), -1), start, runs)
