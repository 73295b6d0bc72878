"""Open nodes over sorted keys: their histograms, and the sending of their rows."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints, offsets, spans
from treealgo.contracts import Branches, Histograms, Nodes, Plans, StandIns
from treealgo.contracts.histograms import BLOCK
from treealgo.engine.entries import Amounts, Entries
from treealgo.engine.exact import keys as kernels
from treealgo.engine.exact.columns import Shared
from treealgo.engine.exact.scanning import Stretches, scan
from treealgo.engine.frontier import Found, Frontier
from treealgo.engine.limits import check_histogram
from treealgo.engine.parts import Parts
from treealgo.engine.routing import UNPLACED, divide
from treealgo.model.arrays import SPREAD

T = TypeVar("T")

_TASK_CELLS = 2**20
_ENDS = np.array([0, 1])


@frozen(eq=False)
class Inherited:
    """`forks` has the ends of each parent's keys, which name entries among `olds`.

    Each new entry came from its `origin`. The parents were `halved` if each has two children,
    and no row went to both.
    """

    forks: Ints
    olds: slice
    origin: Ints
    halved: bool


@frozen(eq=False)
class SortedBatch:
    """Node i has keys `bounds[i]` to `bounds[i + 1]`, and entries `begin[i]` to `end[i]`."""

    shared: Shared
    entries: Entries
    amounts: Amounts
    keys: Ints
    bounds: Ints
    begin: Ints
    end: Ints
    successor: Callable[[Shared, Entries, Ints, Inherited], Frontier]

    def scan(self, nodes: Nodes) -> tuple[list[Found], Ints]:
        stretches = Stretches(self.keys, self.bounds, self.amounts, self.entries.weight)
        found = scan(self.shared, stretches, nodes, self.raw) if len(self.shared.scanned) else None
        if found is None:
            return [], np.arange(len(self.keys))
        return [found], self.shared.unscanned

    def histograms(self, features: Ints, use: Callable[[Histograms], T]) -> list[T]:
        return self.histograms_of(self.amounts, np.arange(len(self.begin)), features, use)

    def histograms_of(
        self, amounts: Amounts, nodes: Ints, features: Ints, use: Callable[[Histograms], T]
    ) -> list[T]:
        shared, sizes = self.shared, (self.end - self.begin)[nodes]
        place, feature = np.tile(np.arange(len(nodes)), len(features)), features.repeat(len(nodes))
        most = np.array([len(shared.scales[each]) + 1 for each in features])
        bins = np.minimum(sizes, most[:, None]).ravel()
        column = shared.sample.schema.features[feature[bins.argmax()]]
        shape = len(shared.sample), len(self.keys)
        check_histogram(column, int(bins.max()), amounts.width + 2, *shape)
        load = (bins * ((amounts.width + 2) / BLOCK) + sizes[place] / _TASK_CELLS).cumsum()
        edges = [0, *(np.flatnonzero(np.diff(load.astype(int))) + 1).tolist(), len(load)]

        def run(pairs: slice) -> list[T]:
            node, of = place[pairs], feature[pairs]
            kept, start, codes, tables, sums = kernels.histograms(
                self.keys, self.bounds, nodes[node], of, amounts.slot, amounts.values,
                self.entries.weight, amounts.width, int(bins[pairs].sum()),
            )  # fmt: skip
            which = shared.sample.schema.features, shared.scales, node[kept], of[kept]
            histograms = Histograms(*which, start, codes, tables, sums[0], sums[1])
            return [use(histograms)] if len(kept) else []

        tasks = [slice(*edge) for edge in pairwise(edges)]
        results = shared.workers.map(run, tasks, int(sizes.sum()) * len(features))
        return [result for some in results for result in some]

    def parts(self) -> Parts | None:
        if self.shared.gappy is None:
            return None
        entry = spans(self.begin, self.end)
        row, weight = self.entries.row[entry], self.entries.weight[entry]
        whole = self.shared.sample.weights[row]
        if (weight == whole).all():
            return None
        return Parts.of(Entries(row, weight, offsets(self.end - self.begin)), whole)

    def raw(self, node: int, feature: int) -> tuple[Array, Floats, Ints]:
        keys = self.keys[feature, self.bounds[node] : self.bounds[node + 1]]
        entry = keys & kernels.ENTRY
        return self.shared.sample.y[self.entries.row[entry]], self.entries.weight[entry], keys >> 32

    def send(self, nodes: Ints, plans: Plans) -> "SortedSent":
        branch = np.empty(len(self.entries), np.int32)
        branch[self.begin[0] : self.end[-1]] = UNPLACED
        self.follow(nodes, plans, branch)
        return SortedSent(self, nodes, plans, branch)

    def follow(self, nodes: Ints, plans: Plans, branch: Ints) -> None:
        planned = plans.feature, plans.gaps, plans.start, plans.runs
        kernels.follow(self.keys, self.bounds, nodes, *planned, branch)


@frozen(eq=False)
class SortedSent:
    batch: SortedBatch
    nodes: Ints
    plans: Plans
    branch: Ints

    @property
    def complete(self) -> bool:
        gappy = self.batch.shared.gappy
        return gappy is None or not (gappy[self.plans.feature] & (self.plans.gaps < 0)).any()

    def branches(self) -> Branches:
        begin, end = self.batch.begin[self.nodes], self.batch.end[self.nodes]
        return self.batch.entries.placed(begin, end, self.branch, offsets(self.plans.branches))

    def agreement(self, use: Callable[[Histograms], T], width: int) -> list[T]:
        amounts = self.batch.entries.by_branch(self.branch, width)
        return self.batch.histograms_of(amounts, self.nodes, np.arange(len(self.batch.keys)), use)

    def divide(self, stand_ins: StandIns | None, routes: Ints, shares: Floats) -> Frontier:
        batch, complete = self.batch, self.complete
        if stand_ins is not None and not complete:
            batch.follow(self.nodes[stand_ins.fork], stand_ins.plans, self.branch)
        rows, weights, start, origin = divide(
            batch.entries.row, batch.entries.weight, batch.begin[self.nodes], batch.end[self.nodes],
            self.branch, offsets(self.plans.branches), routes, shares,
        )  # fmt: skip
        olds = slice(int(batch.begin[0]), int(batch.end[-1]))
        spread = not complete and bool((routes == SPREAD).any())
        halved = not spread and len(start) == 2 * len(self.nodes) + 1
        inherited = Inherited(batch.bounds[self.nodes[:, None] + _ENDS], olds, origin, halved)
        return batch.successor(batch.shared, Entries(rows, weights, start), batch.keys, inherited)
