"""The frontier, its batches and their forks. Each asks the shards for sums, and holds no rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints, offsets
from treealgo.contracts import Algorithm, Branches, Histograms, Nodes, Plans, Scale, StandIns
from treealgo.contracts.statistic import ROWS, Statistic, classes
from treealgo.data.sample import Sample
from treealgo.engine.binned import steps
from treealgo.engine.binned.binning import Bins
from treealgo.engine.binned.grids import Grid, Shared
from treealgo.engine.binned.steps import Held, Measure
from treealgo.engine.frontier import Found
from treealgo.engine.parts import Parts
from treealgo.engine.shards import Shards
from treealgo.engine.totals import Totals, totals_of
from treealgo.errors import PolicyError
from treealgo.model.arrays import SPREAD
from treealgo.model.schema import Schema
from treealgo.threads import Threads

T = TypeVar("T")


def start(
    samples: Shards[Sample],
    schema: Schema,
    bins: Bins,
    algorithm: Algorithm,
    factors: Floats | None,
    workers: Threads,
) -> "BinnedFrontier":
    """The frontier that holds just the root."""
    coded = samples.keep(partial(steps.encode, bins))
    shared = Shared(coded, schema, bins, bins.first_cells(), algorithm, factors, workers)
    return _counted(shared, coded.keep(steps.root), not coded.sum(steps.weighted_rows), None)


@frozen(eq=False)
class Parents:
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
        binary = self.branches[fork] == 2
        nodes, parent = nodes[binary], self.forks[fork[binary]]
        sibling = 2 * first[fork[binary]] + 1 - nodes
        larger = rows[nodes] + (nodes > sibling) > rows[sibling]
        chosen = larger & (rows[nodes] + rows[sibling] == self.grid.rows[parent])
        return nodes[chosen], parent[chosen], sibling[chosen]


def _counted(
    shared: Shared, held: Shards[Held], unweighted: bool, parents: Parents | None
) -> "BinnedFrontier":
    census = shared.coded.sum(steps.census, held)

    def sums(statistic: Statistic) -> Floats:
        measure = Measure(statistic, census.means(), shared.factors)
        return shared.coded.sum(partial(steps.sums, measure), held).total()

    totals = totals_of(census, sums, shared.schema, shared.algorithm.criterion, shared.factors)
    return BinnedFrontier(shared, held, unweighted, parents, totals)


@frozen(eq=False)
class BinnedFrontier:
    """If every entry weighs 1, a grid of classes holds whole counts. Only those are subtracted,
    because rounding could leave something in a bin that has no rows."""

    shared: Shared
    held: Shards[Held]
    unweighted: bool
    parents: Parents | None
    totals: Totals

    @property
    def scales(self) -> Sequence[Scale]:
        return self.shared.bins.scales

    def open(self, nodes: Ints) -> Iterator[tuple[Ints, "BinnedBatch"]]:
        rows, width = self.totals.tables[nodes, ROWS], self.totals.tables.shape[1]
        counted = self.unweighted and self.shared.algorithm.criterion.statistic == classes
        dtype = np.int32 if self.shared.bins.rows < 2**31 else np.int64
        cell_bytes = (width - 2) * dtype().itemsize if counted else width * 8
        for some in self.shared.batches(rows, cell_bytes):
            sums = self._counts(nodes[some], dtype) if counted else self._tables(nodes[some])
            yield nodes[some], BinnedBatch(self, nodes[some], Grid(sums, rows[some]))

    def _tables(self, nodes: Ints) -> Floats:
        shared = self.shared
        means = None if shared.schema.classes else self.totals.value[nodes]
        measure = Measure(shared.algorithm.criterion.statistic, means, shared.factors)
        return shared.coded.sum(partial(steps.table_grid, nodes, measure), self.held)

    def _counts(self, nodes: Ints, dtype: type) -> Array:
        if self.parents is None:
            return self.shared.coded.sum(partial(steps.count_grid, nodes, dtype), self.held)
        larger, parent, sibling = self.parents.subtractions(nodes, self.totals.tables[:, ROWS])
        source = nodes.copy()
        source[place := nodes.searchsorted(larger)] = sibling
        wanted, position = np.unique(source, return_inverse=True)
        sums = self.shared.coded.sum(partial(steps.count_grid, wanted, dtype), self.held)[position]
        for child, whole in zip(place.tolist(), parent.tolist(), strict=True):
            np.subtract(self.parents.grid.sums[whole], sums[child], out=sums[child])
        return sums


@frozen(eq=False)
class BinnedBatch:
    frontier: BinnedFrontier
    nodes: Ints
    grid: Grid

    def scan(self, nodes: Nodes) -> tuple[list[Found], Ints]:
        return [], np.arange(len(self.frontier.scales))

    def histograms(self, features: Ints, use: Callable[[Histograms], T]) -> list[T]:
        return self.grid.histograms(self.frontier.shared, features, use)

    def parts(self) -> Parts | None:
        shared = self.frontier.shared
        if self.frontier.unweighted or not shared.bins.gappy.any():
            return None
        return shared.coded.sum(partial(steps.parts, self.nodes), self.frontier.held)

    def raw(self, node: int, feature: int) -> tuple[Array, Floats, Ints]:
        raise PolicyError("Bins keep only sums, so there are no raw rows. Drop max_bins.")

    def send(self, nodes: Ints, plans: Plans) -> "BinnedSent":
        parents = Parents(self.grid, nodes, plans.branches)
        return BinnedSent(self.frontier, self.nodes[nodes], plans, parents)


@frozen(eq=False)
class BinnedSent:
    """No row has moved yet: each step follows the plans afresh, so that the shards keep nothing."""

    frontier: BinnedFrontier
    forks: Ints
    plans: Plans
    parents: Parents

    @property
    def complete(self) -> bool:
        gappy = self.frontier.shared.bins.gappy
        return not (gappy[self.plans.feature] & (self.plans.gaps < 0)).any()

    def branches(self) -> Branches:
        step = partial(steps.placed, self.forks, self.plans)
        sums = self.frontier.shared.coded.sum(step, self.frontier.held)
        weight, rows = sums.total().reshape(-1, 2)[:-1].T.copy()
        return Branches(offsets(self.plans.branches), weight, rows)

    def agreement(self, use: Callable[[Histograms], T], width: int) -> list[T]:
        shared, rows = self.frontier.shared, self.frontier.totals.tables[self.forks, ROWS]
        features, results = np.arange(len(shared.bins.scales)), []
        for some in shared.batches(rows, (2 * width + 4) * 8):
            plans = self.plans.take(np.arange(len(rows))[some])
            step = partial(steps.agreement_grid, self.forks[some], plans, width)
            grid = Grid(shared.coded.sum(step, self.frontier.held), rows[some], some.start)
            results += grid.histograms(shared, features, use)
        return results

    def divide(self, stand_ins: StandIns | None, routes: Ints, shares: Floats) -> BinnedFrontier:
        shared, unweighted = self.frontier.shared, self.frontier.unweighted
        attempts = [(np.arange(len(self.forks)), self.plans)]
        if not self.complete:
            unweighted = unweighted and not (routes == SPREAD).any()
            attempts += [] if stand_ins is None else [(stand_ins.fork, stand_ins.plans)]
        step = partial(steps.divide, self.forks, attempts, routes, shares, unweighted)
        held, grid = shared.coded.keep(step, self.frontier.held), self.parents.grid
        # The children may wait long, so they keep the grid only if it saves more than its size.
        useful = grid.counted and grid.rows.sum() * len(shared.bins.scales) > grid.sums.size
        return _counted(shared, held, unweighted, self.parents if useful and unweighted else None)
