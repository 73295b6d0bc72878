"""New nodes, and the dealing of their parents' keys among those that stay open."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints, offsets, spans
from treealgo.contracts import Algorithm, Scale
from treealgo.data.sample import Sample
from treealgo.engine.binned.binning import Bins
from treealgo.engine.entries import Amounts, Entries
from treealgo.engine.exact import keys as kernels
from treealgo.engine.exact.batch import Inherited, SortedBatch
from treealgo.engine.exact.columns import Shared, presort
from treealgo.engine.limits import check_keys
from treealgo.engine.totals import Totals, tally
from treealgo.threads import Threads

# A batch has about this many offers at most, and no more entries than the table has rows, or
# this many. That bounds memory even where spread rows multiply.
_MOST_OFFERS = 2**18
_MOST_ENTRIES = 2**17
# Each entry may get a child to itself, so past this many sums a batch has fewer entries still.
_MANY_SUMS = 64
_TASK_CELLS = 2**23


@np.errstate(all="ignore")
def start(
    sample: Sample,
    algorithm: Algorithm,
    factors: Floats | None,
    workers: Threads,
    bins: Bins | None = None,
) -> "SortedFrontier":
    """The frontier that holds just the root. With `bins`, the codes are theirs."""
    shared, keys = presort(sample, algorithm, factors, workers, bins)
    return _counted(shared, Entries.root(sample), keys, None)


def _counted(
    shared: Shared, entries: Entries, keys: Ints, inherited: Inherited | None
) -> "SortedFrontier":
    totals, amounts = tally(shared.sample, entries, shared.algorithm.criterion, shared.factors)
    return SortedFrontier(shared, entries, amounts, totals, keys, inherited)


@frozen(eq=False)
class SortedFrontier:
    shared: Shared
    entries: Entries
    amounts: Amounts
    totals: Totals
    keys: Ints
    inherited: Inherited | None

    @property
    def scales(self) -> Sequence[Scale]:
        return self.shared.scales

    def open(self, nodes: Ints) -> Iterator[tuple[Ints, SortedBatch]]:
        begin, end = self.entries.start[nodes], self.entries.start[nodes + 1]
        keys, bounds = self.keys, offsets(end - begin)
        if self.inherited and self.inherited.halved:
            self._deal(self.inherited, nodes)
            bounds += self.inherited.forks[0, 0]
        elif self.inherited:
            check_keys(int(bounds[-1]), len(self.shared.sample), len(keys))
            keys = self._deal_parts(self.inherited, begin, end, bounds)
        most_entries = max(len(self.shared.sample), _MOST_ENTRIES)
        most_entries = min(most_entries, most_entries * _MANY_SUMS // max(1, self.amounts.width))
        most_nodes, first = max(1, _MOST_OFFERS // max(len(keys), self.amounts.width)), 0
        while first < len(nodes):
            fitting = int(bounds.searchsorted(bounds[first] + most_entries, "right")) - 1
            some = slice(first, min(max(fitting, first + 1), first + most_nodes))
            stretches = keys, bounds[first : some.stop + 1], begin[some], end[some]
            batch = SortedBatch(self.shared, self.entries, self.amounts, *stretches, _counted)
            yield nodes[some], batch
            first = some.stop

    def _deal(self, parents: Inherited, nodes: Ints) -> None:
        target = np.empty(parents.olds.stop, np.int32)
        is_open = np.zeros(2 * len(parents.forks), bool)
        target[parents.olds], is_open[nodes] = -1, True
        kernels.invert(parents.origin, target)

        def deal(features: slice) -> None:
            start, base = self.entries.start, int(parents.forks[0, 0])
            kernels.partition(self.keys[features], parents.forks, start, is_open, target, base)

        workers, cells = self.shared.workers, len(self.keys) * len(self.entries)
        workers.map(deal, workers.shares(len(self.keys), cells, _TASK_CELLS), cells)

    def _deal_parts(self, parents: Inherited, begin: Ints, end: Ints, cursors: Ints) -> Ints:
        kept = spans(begin, end)
        origin = parents.origin[kept]
        targets = (np.arange(len(begin)).repeat(end - begin) << 32 | kept)[origin.argsort()]
        first = offsets(np.bincount(origin, minlength=parents.olds.stop))
        new = np.empty((len(self.keys), len(kept)), np.int64)

        def deal(features: slice) -> None:
            old, span = self.keys[features], (parents.forks[0, 0], parents.forks[-1, 1])
            kernels.partition_parts(old, *span, first, targets, cursors, new[features])

        workers = self.shared.workers
        workers.map(deal, workers.shares(len(new), new.size, _TASK_CELLS), new.size)
        return new
