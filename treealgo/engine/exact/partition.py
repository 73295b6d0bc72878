"""The partition for exact search: entries, and their keys in the order of each feature."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints, offsets
from treealgo.compiling import expect_work
from treealgo.contracts import Algorithm, Branches, Criterion, RawRows
from treealgo.data.sample import Sample
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.codes import MISSING, Encoding
from treealgo.engine.costs import Priors
from treealgo.engine.entries import Entries
from treealgo.engine.exact import keys as kernels
from treealgo.engine.exact.keys import ENTRY, Keys, Parents, Stretches, Summed, pairs_of
from treealgo.engine.exact.on_demand import KeysOnDemand
from treealgo.engine.exact.presorted import PresortedKeys
from treealgo.engine.exact.scanned import Rows
from treealgo.engine.exact.scanning import Scanner
from treealgo.engine.exact.sorting import SortedColumns
from treealgo.engine.histograms import BLOCK, Histograms, slices_of_load
from treealgo.engine.limits import check_histogram
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.partition import OtherRows, as_branches, batches_within
from treealgo.engine.routing import Routing, move_to_children
from treealgo.engine.search import Search
from treealgo.engine.slivers import Fractions
from treealgo.engine.statistics import summarise
from treealgo.engine.table import TrainingSets
from treealgo.model.arrays import SPREAD
from treealgo.model.targets import by_target
from treealgo.threads import Threads

T = TypeVar("T")

# A batch has about this many offers at most, and no more entries than the roots have, or this
# many. That bounds memory even where spread rows multiply.
_MOST_OFFERS = 2**18
_MOST_ENTRIES = 2**17
# Each entry may get a child to itself, so past this many sums a batch has fewer entries still.
_MANY_SUMS = 64
# A thread takes on at most this many keys at a time, so that Ctrl-C is soon obeyed.
_KEYS_TO_SUM = 2**20


@frozen(eq=False)
class _Shared:
    """What all the partitions of some trees have in common.

    `weights` has those of the whole rows in each tree, and the roots have `rows` in all.
    `has_missing` and `codes` say whether each feature has missing values, and how many codes.
    """

    sample: Sample
    weights: Floats
    rows: int
    encoding: Encoding
    has_missing: Bools
    codes: Ints
    criterion: Criterion
    scanner: Scanner
    threads: Threads


class ExactPartition:
    """See `Partition`."""

    # The nodes of the current batch.
    _nodes: Ints
    # Its forks, their tests, and the branch of each entry.
    _forks: Ints
    _tests: CodedTests
    _branch: Ints
    all_are_assigned: bool

    def __init__(self, shared: _Shared, entries: Entries, priors: Priors, keys: Keys) -> None:
        self._shared = shared
        self._entries = entries
        self._priors = priors
        self._keys = keys
        self.encoding = shared.encoding
        self.statistics, self._terms = summarise(shared.sample, entries, shared.criterion, priors)

    @classmethod
    def of_roots(
        cls,
        sets: TrainingSets,
        columns: SortedColumns,
        algorithm: Algorithm,
        priors: Priors,
        threads: Threads,
        whole_rows: Floats | None = None,
    ) -> "ExactPartition":
        """A tree that has the table to itself takes over the keys of the `columns`.

        If the sets are nodes of one tree, they may hold fractions of rows. `whole_rows` then has
        the weight of each row in that tree: (1, rows).
        """
        sample = sets.table.sample
        entries = Entries.of_roots(sets.weights)
        is_used = sets.weights > 0 if sets.table.is_shared else None
        code_counts = np.array([len(codebook) + 1 for codebook in columns.codebooks], np.int64)
        present = None if is_used is None else partial(columns.codes_present, is_used)
        encoding = Encoding(sample.schema.features, columns.codebooks, sets.schemas, present)
        has_missing = columns.keys[:, -1] >> 32 == MISSING
        plain_weights = sets.weights if priors.altered is None else None
        scanner = Scanner(algorithm, columns, encoding, has_missing, plain_weights)
        keys: Keys
        if scanner.on_demand:
            keys = KeysOnDemand(columns.codes, np.frexp(code_counts - 1)[1].astype(np.int64))
        else:
            keys = PresortedKeys.of_roots(columns.keys, is_used, entries, threads)
        shared = _Shared(
            sample=sample,
            weights=sets.weights if whole_rows is None else whole_rows,
            rows=len(entries),
            encoding=encoding,
            has_missing=has_missing,
            codes=code_counts,
            criterion=algorithm.criterion,
            scanner=scanner,
            threads=threads,
        )
        return cls(shared, entries, priors, keys)

    def over_rows(self, step: Callable[[Sample, Entries], T]) -> T:
        return step(self._shared.sample, self._entries)

    def batches(self, nodes: NumberedNodes) -> Iterator[NumberedNodes]:
        if not len(nodes):
            return
        width = self._terms.width
        self._keys.open(self._entries, nodes.position)
        most_nodes = _MOST_OFFERS // max(len(self.encoding.columns), width)
        most_entries = max(self._shared.rows, _MOST_ENTRIES) * _MANY_SUMS // max(width, _MANY_SUMS)
        for some in batches_within(offsets(nodes.rows.astype(int)), most_nodes, most_entries):
            self._nodes = nodes.position[some]
            yield nodes.batch(some)
        vars(self).clear()  # Whoever still holds this partition need not hold its memory.

    def scan(self, search: Search, wanted: Bools) -> Ints:
        rows = Rows(self._keys, self._nodes, self._entries, self._terms)
        return self._shared.scanner.scan(search, wanted, rows, self._shared.threads)

    def histograms(self, features: Ints, wanted: Bools, use: Callable[[Histograms], T]) -> list[T]:
        add_up = partial(kernels.histograms, self._terms)
        node, feature = pairs_of(wanted, features)
        return self._histograms(self._nodes, node, feature, add_up, self._terms.width + 2, use)

    def raw(self, node: int, feature: int) -> tuple[RawRows, Ints]:
        keys, (begin,), (end,) = self._keys.stretches(self._nodes[[node]], np.array([feature]))
        sample = self._shared.sample
        stretch = keys[begin:end]
        y = sample.y[self._entries.row[stretch & ENTRY]]
        order = by_target(y)[0].argsort()
        entry = stretch[order] & ENTRY
        row = self._entries.row[entry]
        rows = RawRows(y[order], self._entries.weight[entry], side=sample.side, row=row)
        return rows, stretch[order] >> 32

    def fractions(self, nodes: NumberedNodes) -> Fractions | None:
        if not self._shared.has_missing.any():
            return None
        entries = self._entries.take(self._nodes)
        whole = self._shared.weights[nodes.tree.repeat(entries.sizes()), entries.row]
        return None if (entries.weight == whole).all() else Fractions.of(entries, whole)

    def assign(self, forks: NumberedNodes, tests: CodedTests) -> None:
        self._forks = forks.position
        self._tests = tests
        self._branch = np.empty(len(self._entries), np.int32)
        self._branch[self._entries_of_batch()] = UNPLACED
        self._assign(self._forks, tests)
        leaves_some = self._shared.has_missing[tests.feature] & (tests.missing == UNPLACED)
        self.all_are_assigned = not leaves_some.any()

    def assigned(self) -> tuple[Entries, Ints]:
        """After `assign`: the entries of the forks, and the branch of each or `UNPLACED`."""
        return self._entries.take(self._forks), self._branch[self._entries.at(self._forks)]

    def branches(self) -> Branches:
        sums = self._entries.branch_sums(self._forks, self._branch, self._tests.branches)
        return as_branches(sums, self._tests)

    def agreement(self, use: Callable[[Histograms], T], branches: int) -> list[T]:
        add_up = partial(kernels.histograms_by_branch, self._branch, self._entries.weight, branches)
        pairs = np.arange(len(self.encoding.columns) * len(self._forks))
        feature, fork = np.divmod(pairs, len(self._forks))
        return self._histograms(self._forks, fork, feature, add_up, 2 * branches + 4, use)

    def split(self, others: OtherRows | None = None) -> "ExactPartition":
        others = others or OtherRows.none(len(self._forks))
        if (surrogates := others.surrogates) and not self.all_are_assigned:
            self._assign(self._forks[surrogates.fork], surrogates.tests)
        old = self._entries
        forks = self._forks
        branches = self._tests.branches
        routing = Routing(
            old.start[forks], old.start[forks + 1], offsets(branches), others.routes, others.shares
        )
        row, weight, start, origin = move_to_children(old.row, old.weight, self._branch, routing)

        has_spread = not self.all_are_assigned and SPREAD in others.routes
        parents = Parents(
            forks,
            sizes=routing.end - routing.begin,
            entries=self._entries_of_batch(),
            origin=origin,
            halved=not has_spread and len(start) - 1 == 2 * len(forks),
        )
        priors = self._priors.take(forks.repeat(branches))
        keys = self._keys.of_children(parents)
        return ExactPartition(self._shared, Entries(row, weight, start), priors, keys)

    def _assign(self, nodes: Ints, tests: CodedTests) -> None:
        stretches = self._keys.stretches(nodes, tests.feature, in_order=False)
        kernels.assign(stretches, tests, self._branch)

    def _entries_of_batch(self) -> slice:
        start = self._entries.start
        return slice(int(start[self._nodes[0]]), int(start[self._nodes[-1] + 1]))

    def _histograms(
        self,
        nodes: Ints,
        place: Ints,
        feature: Ints,
        add_up: Callable[[Stretches, int], Summed],
        width: int,
        use: Callable[[Histograms], T],
    ) -> list[T]:
        """A histogram for each `feature`, at the node with that `place` among these `nodes`."""
        shared = self._shared
        node = nodes[place]
        sizes = self._entries.sizes()[node]
        most_bins = np.minimum(sizes, shared.codes[feature])
        largest = most_bins.argmax()
        column = self.encoding.columns[feature[largest]]
        check_histogram(column, int(most_bins[largest]), width, shared.rows, len(shared.codes))
        expect_work(int(most_bins.sum()) * width)

        def run(pairs: slice) -> list[T]:
            stretches = self._keys.stretches(node[pairs], feature[pairs])
            kept, start, codes, tables, known, missing = add_up(
                stretches, int(most_bins[pairs].sum())
            )
            if not len(kept):
                return []
            own = place[pairs][kept], feature[pairs][kept]
            return [use(Histograms(*own, start, codes, tables, known, missing))]

        # A bin makes a cut with two sides, and the cuts of one task should fill one block.
        tasks = slices_of_load(most_bins * (2 * width / BLOCK) + sizes / _KEYS_TO_SUM)
        results = shared.threads.map(run, tasks, int(sizes.sum()))
        return [result for some in results for result in some]
