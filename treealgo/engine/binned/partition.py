"""The partition for search over bins. It asks the shards for sums, and holds no rows itself."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, offsets
from treealgo.contracts import Algorithm, Branches, Criterion, RawRows, Statistic
from treealgo.contracts.statistic import ROWS, classes
from treealgo.data.sample import Sample
from treealgo.engine.binned import steps
from treealgo.engine.binned.binning import Bins
from treealgo.engine.binned.grids import Grid, batches_of_grids
from treealgo.engine.binned.steps import BinnedRows, Measure, StoredEntries
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.codes import Encoding
from treealgo.engine.costs import Priors
from treealgo.engine.entries import Entries
from treealgo.engine.histograms import Histograms
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.partition import OtherRows, as_branches
from treealgo.engine.search import Search
from treealgo.engine.shards import Shards
from treealgo.engine.slivers import Fractions
from treealgo.engine.statistics import statistics_from_sums
from treealgo.errors import PolicyError
from treealgo.model.arrays import SPREAD
from treealgo.model.schema import Schema
from treealgo.threads import Threads

T = TypeVar("T")


@frozen(eq=False)
class _Shared:
    """What all the partitions of one tree have in common."""

    rows: Shards[BinnedRows]
    bins: Bins
    encoding: Encoding
    criterion: Criterion
    priors: Priors
    threads: Threads


@frozen(eq=False)
class _Parents:
    """The counts of a batch of nodes, some of which are now `forks` with these `branches`."""

    grid: Grid
    forks: Ints
    branches: Ints

    def subtractions(self, nodes: Ints, rows: Floats) -> tuple[Ints, Ints, Ints]:
        """Those of these children that are their parent less a smaller sibling; then those two.

        `rows` has an entry for every child.
        """
        first = offsets(self.branches)
        fork = first.searchsorted(nodes, "right") - 1
        is_binary = self.branches[fork] == 2
        nodes, fork = nodes[is_binary], fork[is_binary]
        parent = self.forks[fork]
        sibling = 2 * first[fork] + 1 - nodes
        is_larger = rows[nodes] + (nodes > sibling) > rows[sibling]
        chosen = is_larger & (rows[nodes] + rows[sibling] == self.grid.rows[parent])
        return nodes[chosen], parent[chosen], sibling[chosen]


class BinnedPartition:
    """See `Partition`. Each step follows the tests afresh, so that the shards keep only entries.

    If every entry weighs 1, a grid of classes holds whole counts. Only those are subtracted,
    because rounding could leave something in a bin that has no rows.
    """

    # The current batch: its nodes, and their histograms.
    _nodes: Ints
    _grid: Grid
    # Its forks, and their tests.
    _forks: Ints
    _tests: CodedTests
    all_are_assigned: bool

    def __init__(
        self,
        shared: _Shared,
        entries: Shards[StoredEntries],
        parents: _Parents | None,
        *,
        unweighted: bool,
    ) -> None:
        self._shared = shared
        self._entries = entries
        self._parents = parents
        self._unweighted = unweighted
        self.encoding = shared.encoding
        targets = self._sum(steps.target_sums)
        self._means = targets.means()

        def add_up(statistic: Statistic) -> Floats:
            measure = Measure(statistic, self._means, shared.priors.altered)
            return self._sum(partial(steps.sums, measure)).total()

        self.statistics = statistics_from_sums(
            targets, add_up, self.over_rows, shared.criterion, shared.priors
        )

    @classmethod
    def of_root(
        cls,
        samples: Shards[Sample],
        schema: Schema,
        bins: Bins,
        algorithm: Algorithm,
        priors: Priors,
        threads: Threads,
    ) -> "BinnedPartition":
        rows = samples.keep(partial(steps.encode, bins))
        encoding = Encoding(schema.features, bins.codebooks, [schema])
        shared = _Shared(rows, bins, encoding, algorithm.criterion, priors, threads)
        unweighted = not rows.sum(steps.weighted_rows)
        return cls(shared, rows.keep(steps.root), None, unweighted=unweighted)

    def over_rows(self, step: Callable[[Sample, Entries], T]) -> T:
        return self._sum(partial(steps.on_entries, step))

    def batches(self, nodes: NumberedNodes) -> Iterator[NumberedNodes]:
        shared = self._shared
        counts_rows = self._unweighted and shared.criterion.statistic == classes
        count_type = np.int32 if shared.bins.rows < 2**31 else np.int64
        if counts_rows:
            cell_bytes = nodes.counts.shape[1] * count_type().itemsize
        else:
            cell_bytes = nodes.tables.shape[1] * 8
        for some in batches_of_grids(shared.bins, self.encoding.columns, nodes.rows, cell_bytes):
            self._nodes = nodes.position[some].copy()
            sums = self._counts(count_type) if counts_rows else self._tables()
            self._grid = Grid(sums, nodes.rows[some])
            yield nodes.batch(some)

    def scan(self, search: Search, wanted: Bools) -> Ints:
        """The scans read sorted rows, and there are none here."""
        return np.flatnonzero(wanted.any(0))

    def histograms(self, features: Ints, wanted: Bools, use: Callable[[Histograms], T]) -> list[T]:
        shared = self._shared
        node, feature = np.nonzero(wanted[:, features])
        pairs = node, features[feature]
        return self._grid.histograms(shared.bins, shared.priors, pairs, use, shared.threads)

    def raw(self, node: int, feature: int) -> tuple[RawRows, Ints]:
        raise PolicyError("Bins keep only sums, so there are no raw rows. Drop max_bins.")

    def fractions(self, nodes: NumberedNodes) -> Fractions | None:
        if self._unweighted or not self._shared.bins.has_missing.any():
            return None
        return self._sum(partial(steps.fractions, self._nodes))

    def assign(self, forks: NumberedNodes, tests: CodedTests) -> None:
        self._forks = self._nodes.searchsorted(forks.position)
        self._tests = tests
        leaves_some = self._shared.bins.has_missing[tests.feature] & (tests.missing == UNPLACED)
        self.all_are_assigned = not leaves_some.any()

    def branches(self) -> Branches:
        sums = self._sum(partial(steps.branch_sums, self._nodes[self._forks], self._tests))
        return as_branches(sums, self._tests)

    def agreement(self, use: Callable[[Histograms], T], branches: int) -> list[T]:
        shared = self._shared
        forks = self._nodes[self._forks]
        rows = self.statistics.tables[forks, ROWS]
        features = len(self.encoding.columns)
        cell_bytes = (2 * branches + 4) * 8
        results = []
        for some in batches_of_grids(shared.bins, self.encoding.columns, rows, cell_bytes):
            tests = self._tests.take(np.arange(some.start, some.stop))
            sums = self._sum(partial(steps.agreement_grid, forks[some], tests, branches))
            grid = Grid(sums, rows[some], first_node=some.start)
            pairs = np.divmod(np.arange(len(sums) * features), features)
            results += grid.histograms(shared.bins, shared.priors, pairs, use, shared.threads)
        return results

    def split(self, others: OtherRows | None = None) -> "BinnedPartition":
        others = others or OtherRows.none(len(self._forks))
        if self.all_are_assigned:
            others = evolve(others, surrogates=None)
        unweighted = self._unweighted and (self.all_are_assigned or SPREAD not in others.routes)
        forks = self._nodes[self._forks]
        step = partial(steps.split, forks, self._tests, others, unweighted)
        entries = self._shared.rows.keep(step, self._entries)

        # The children may wait long, so they keep the grid only if it saves more than its size.
        grid = self._grid
        saves_work = grid.rows.sum() * len(self.encoding.columns) > grid.sums.size
        parents = None
        if unweighted and grid.is_counts and saves_work:
            parents = _Parents(grid, self._forks, self._tests.branches)
        return BinnedPartition(self._shared, entries, parents, unweighted=unweighted)

    def _sum(self, step: Callable[[BinnedRows, StoredEntries], T | None]) -> T:
        return self._shared.rows.sum(step, self._entries)

    def _tables(self) -> Floats:
        means = None if self._means is None else self._means[self._nodes]
        measure = Measure(self._shared.criterion.statistic, means, self._shared.priors.altered)
        return self._sum(partial(steps.table_grid, self._nodes, measure))

    def _counts(self, count_type: type) -> Array:
        nodes = self._nodes
        if self._parents is None:
            return self._sum(partial(steps.count_grid, nodes, count_type))

        # In place of the larger of two children, count its sibling, and take that from the parent.
        larger, parent, sibling = self._parents.subtractions(nodes, self.statistics.tables[:, ROWS])
        place = nodes.searchsorted(larger)
        counted = nodes.copy()
        counted[place] = sibling
        distinct, position = np.unique(counted, return_inverse=True)
        sums = self._sum(partial(steps.count_grid, distinct, count_type))[position]
        for child, whole in zip(place.tolist(), parent.tolist(), strict=True):
            np.subtract(self._parents.grid.sums[whole], sums[child], out=sums[child])
        return sums
