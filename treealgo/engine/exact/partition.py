"""The partition for exact search: entries, and their keys in every sorted column."""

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
from treealgo.engine.entries import Entries, WeightedTerms
from treealgo.engine.exact import keys as kernels
from treealgo.engine.exact.keys import ENTRY, NodeKeys
from treealgo.engine.exact.scanning import Scanner
from treealgo.engine.exact.sorting import SortedColumns
from treealgo.engine.histograms import BLOCK, Histograms, slices_of_load
from treealgo.engine.limits import check_histogram, check_keys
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
_KEYS_TO_MOVE = 2**23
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


@frozen(eq=False)
class _Parents:
    """Where the keys of new nodes still lie. `forks` has the ends of each parent's keys.

    Those name the parents' `entries`, and each new entry came from its `origin` among them. The
    parents were `halved` if each has two children, and no row went to both.
    """

    forks: Ints
    entries: slice
    origin: Ints
    halved: bool


class ExactPartition:
    """See `Partition`. Keys move to a node only once it is known to be open."""

    # The current batch: its nodes, and their keys.
    _nodes: Ints
    _at: NodeKeys
    # Its forks, their tests, and the branch of each entry.
    _forks: Ints
    _tests: CodedTests
    _branch: Ints
    all_are_assigned: bool

    def __init__(
        self,
        shared: _Shared,
        entries: Entries,
        priors: Priors,
        keys: Ints,
        parents: _Parents | None,
    ) -> None:
        self._shared = shared
        self._entries = entries
        self._priors = priors
        self._keys = keys
        self._parents = parents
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
    ) -> "ExactPartition":
        """A tree that has the table to itself takes over the keys of the `columns`."""
        sample = sets.table.sample
        entries = Entries.of_roots(sets.weights)
        keys = columns.keys
        present = None
        if sets.table.is_shared:
            is_used = sets.weights > 0
            entry_of = np.full(is_used.shape, -1, np.int32)
            entry_of[is_used] = np.arange(len(entries))
            expect_work(len(keys) * is_used.size)
            keys = kernels.keys_of_roots(keys, entry_of, len(entries))
            present = partial(columns.codes_present, is_used)

        encoding = Encoding(sample.schema.features, columns.codebooks, sets.schemas, present)
        has_missing = columns.keys[:, -1] >> 32 == MISSING
        count_rows = priors.altered is None and bool((entries.weight == 1).all())
        shared = _Shared(
            sample=sample,
            weights=sets.weights,
            rows=len(entries),
            encoding=encoding,
            has_missing=has_missing,
            codes=np.array([len(codebook) + 1 for codebook in columns.codebooks]),
            criterion=algorithm.criterion,
            scanner=Scanner(algorithm, encoding, has_missing, len(sample), count_rows=count_rows),
            threads=threads,
        )
        return cls(shared, entries, priors, keys, None)

    def over_rows(self, step: Callable[[Sample, Entries], T]) -> T:
        return step(self._shared.sample, self._entries)

    def batches(self, nodes: NumberedNodes) -> Iterator[NumberedNodes]:
        if not len(nodes):
            return
        features = len(self._keys)
        width = self._terms.width
        expect_work(3 * features * len(self._entries))
        keys, bounds = self._move_keys(nodes.position)
        most_nodes = _MOST_OFFERS // max(features, width)
        most_entries = max(self._shared.rows, _MOST_ENTRIES) * _MANY_SUMS // max(width, _MANY_SUMS)
        for some in batches_within(bounds, most_nodes, most_entries):
            self._nodes = nodes.position[some]
            self._at = NodeKeys(keys, bounds[some.start : some.stop + 1])
            yield nodes.batch(some)
        vars(self).clear()  # Whoever still holds this partition need not hold its memory.

    def scan(self, search: Search, wanted: Bools) -> Ints:
        shared = self._shared
        return shared.scanner.scan(search, wanted, self._at, self._terms, shared.threads)

    def histograms(self, features: Ints, wanted: Bools, use: Callable[[Histograms], T]) -> list[T]:
        feature, node = np.nonzero(wanted.T[features])
        nodes = np.arange(len(self._nodes))
        return self._histograms(nodes, node, features[feature], self._terms, use)

    def raw(self, node: int, feature: int) -> tuple[RawRows, Ints]:
        keys, bounds = self._at
        sample = self._shared.sample
        stretch = keys[feature, bounds[node] : bounds[node + 1]]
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
        self._forks = self._nodes.searchsorted(forks.position)
        self._tests = tests
        self._branch = np.empty(len(self._entries), np.int32)
        self._branch[self._entries_of_batch()] = UNPLACED
        kernels.assign(self._at, self._forks, tests, self._branch)
        leaves_some = self._shared.has_missing[tests.feature] & (tests.missing == UNPLACED)
        self.all_are_assigned = not leaves_some.any()

    def branches(self) -> Branches:
        forks = self._nodes[self._forks]
        branch = self._branch[self._entries.at(forks)]
        sums = self._entries.take(forks).branch_sums(branch, self._tests.branches)
        return as_branches(sums, self._tests)

    def agreement(self, use: Callable[[Histograms], T], branches: int) -> list[T]:
        terms = self._entries.by_branch(self._branch, branches)
        feature, fork = np.divmod(np.arange(len(self._keys) * len(self._forks)), len(self._forks))
        return self._histograms(self._forks, fork, feature, terms, use)

    def split(self, others: OtherRows | None = None) -> "ExactPartition":
        others = others or OtherRows.none(len(self._forks))
        if (surrogates := others.surrogates) and not self.all_are_assigned:
            kernels.assign(self._at, self._forks[surrogates.fork], surrogates.tests, self._branch)
        old = self._entries
        forks = self._nodes[self._forks]
        branches = self._tests.branches
        routing = Routing(
            old.start[forks], old.start[forks + 1], offsets(branches), others.routes, others.shares
        )
        row, weight, start, origin = move_to_children(old.row, old.weight, self._branch, routing)

        keys, bounds = self._at
        has_spread = not self.all_are_assigned and SPREAD in others.routes
        parents = _Parents(
            forks=bounds[self._forks[:, None] + np.arange(2)],
            entries=self._entries_of_batch(),
            origin=origin,
            halved=not has_spread and len(start) - 1 == 2 * len(forks),
        )
        priors = self._priors.take(forks.repeat(branches))
        return ExactPartition(self._shared, Entries(row, weight, start), priors, keys, parents)

    def _entries_of_batch(self) -> slice:
        start = self._entries.start
        return slice(int(start[self._nodes[0]]), int(start[self._nodes[-1] + 1]))

    def _move_keys(self, nodes: Ints) -> NodeKeys:
        """The keys of these nodes, side by side."""
        start = self._entries.start
        bounds = offsets(start[nodes + 1] - start[nodes])
        if self._parents is None:
            is_all = len(nodes) == len(start) - 1
            return NodeKeys(
                self._keys if is_all else self._keys.take(self._entries.at(nodes), 1), bounds
            )
        if self._parents.halved:
            self._partition_in_two(self._parents, nodes)
            return NodeKeys(self._keys, bounds + self._parents.forks[0, 0])
        check_keys(int(bounds[-1]), self._shared.rows, len(self._keys))
        new = NodeKeys(np.empty((len(self._keys), bounds[-1]), np.int64), bounds)
        self._partition_in_many(self._parents, nodes, new)
        return new

    def _partition_in_two(self, parents: _Parents, nodes: Ints) -> None:
        is_open = np.zeros(2 * len(parents.forks), bool)
        is_open[nodes] = True
        new_entry = np.empty(parents.entries.stop, np.int32)
        new_entry[parents.entries] = -1  # An entry that stayed at its fork keeps this.
        kernels.invert(parents.origin, new_entry)

        def move(features: slice) -> None:
            keys = self._keys[features]
            kernels.partition_in_two(keys, parents.forks, self._entries.start, is_open, new_entry)

        self._for_features(move, len(self._entries))

    def _partition_in_many(self, parents: _Parents, nodes: Ints, new: NodeKeys) -> None:
        entry = self._entries.at(nodes)
        node = np.arange(len(nodes)).repeat(np.diff(new.bounds))
        origin = parents.origin[entry]
        targets = (node << 32 | entry)[origin.argsort()]
        first = offsets(np.bincount(origin, minlength=parents.entries.stop))
        span = np.array([parents.forks[0, 0], parents.forks[-1, 1]])

        def move(features: slice) -> None:
            into = NodeKeys(new.keys[features], new.bounds)
            kernels.partition_in_many(self._keys[features], span, first, targets, into)

        self._for_features(move, len(entry))

    def _for_features(self, task: Callable[[slice], None], entries: int) -> None:
        threads = self._shared.threads
        cells = len(self._keys) * entries
        threads.map(task, threads.divide(len(self._keys), cells, _KEYS_TO_MOVE), cells)

    def _histograms(
        self,
        nodes: Ints,
        place: Ints,
        feature: Ints,
        terms: WeightedTerms,
        use: Callable[[Histograms], T],
    ) -> list[T]:
        """A histogram for each `feature`, at the node with that `place` among these `nodes`."""
        shared, at = self._shared, self._at
        width = terms.width + 2
        sizes = (at.bounds[nodes + 1] - at.bounds[nodes])[place]
        most_bins = np.minimum(sizes, shared.codes[feature])
        largest = most_bins.argmax()
        column = self.encoding.columns[feature[largest]]
        check_histogram(column, int(most_bins[largest]), width, shared.rows, len(at.keys))
        expect_work(int(most_bins.sum()) * width)

        def run(pairs: slice) -> list[T]:
            kept, start, codes, tables, known, missing = kernels.histograms(
                at, nodes[place[pairs]], feature[pairs], terms, int(most_bins[pairs].sum())
            )
            if not len(kept):
                return []
            node, own = place[pairs][kept], feature[pairs][kept]
            return [use(Histograms(node, own, start, codes, tables, known, missing))]

        # A bin makes a cut with two sides, and the cuts of one task should fill one block.
        tasks = slices_of_load(most_bins * (2 * width / BLOCK) + sizes / _KEYS_TO_SUM)
        results = shared.threads.map(run, tasks, int(sizes.sum()))
        return [result for some in results for result in some]
