"""The shortcut: offers without histograms, from the quickest compiled scan for each pair."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.contracts import Algorithm
from treealgo.contracts.algorithm import splitter_for, stop_of
from treealgo.contracts.stop import acts
from treealgo.criteria.concavity import class_impurity
from treealgo.engine.codes import NUMERIC, Encoding
from treealgo.engine.entries import WeightedTerms
from treealgo.engine.exact import counting, medians, scans, tallies
from treealgo.engine.exact.counting import WholeCounts
from treealgo.engine.exact.impurities import ImpurityScan
from treealgo.engine.exact.keys import Stretches, pairs_of, sizes_of_missing
from treealgo.engine.exact.on_demand import searches_few_features
from treealgo.engine.exact.scanned import Rows, Scanned
from treealgo.engine.exact.scans import BestCuts, Rules
from treealgo.engine.exact.sorting import SortedColumns
from treealgo.engine.fast_paths import (
    ToCut,
    comes_down_to_sizes,
    least_sizes,
    scan_formula,
    tries_every_cut,
)
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.search import Search, is_charged
from treealgo.threads import Threads

# Weights count as whole only up to this mean, which bounds the table that `WholeCounts` needs.
_MOST_TIMES = 16
# To sort and sweep a key takes about as long as to go through this many cells of a tally.
_CELLS_FOR_A_KEY = 6
# Each code of a tally costs as much as this many cells more.
_CELLS_FOR_A_CODE = 16
# A thread takes on at most this many cells at a time, so that Ctrl-C is soon obeyed.
_CELLS_TO_TALLY = 2**22
# Tallies beat presorted keys with this many rows for each cell of the largest tally. So they do in
# a table where at most one value in `_SPARSE` is above its column's lowest.
_ROWS_FOR_A_CELL = 128
_SPARSE = 8
# To add a row to both sides and find their medians takes about this many steps.
_STEPS_FOR_A_MEDIAN = 20
# An impurity's scan holds the sums of all the cuts of a pair at once, up to this many for a side.
_MOST_SUMS = 2**23
# Its sums should stay in the cache until NumPy has read them, so a task has about this many.
_CELLS_FOR_NUMPY = 2**17
_ALL = slice(None)


@frozen(eq=False)
class _Task:
    """Some pairs for one thread to scan, and where it is to put their `best` cuts."""

    rows: Rows
    node: Ints
    feature: Ints
    best: BestCuts

    @cached_property
    def stretches(self) -> Stretches:
        return self.rows.keys.stretches(self.rows.positions[self.node], self.feature)


# Each of the functions that follow runs one of the kernels on a task.
_Scan: TypeAlias = Callable[[_Task, Rules], None]


def _of_any_weights(task: _Task, rules: Rules) -> None:
    scans.scan(task.stretches, task.rows.terms, rules, task.best)


def _of_medians(targets: medians.RankedTargets, task: _Task, rules: Rules) -> None:
    first_entry = task.rows.entries.start[task.rows.positions[task.node]]
    medians.scan(task.stretches, first_entry, targets, rules, task.best)


def _of_impurity(scan: ImpurityScan, task: _Task, rules: Rules) -> None:
    scan.scan(task.stretches, task.feature, task.rows.terms, rules, task.best)


def _of_sorted_counts(whole: WholeCounts, task: _Task, rules: Rules) -> None:
    counting.scan_sorted(task.stretches, task.node, whole, rules, task.best)


def _of_tallies(whole: WholeCounts, cells: tallies.Unsorted, task: _Task, rules: Rules) -> None:
    tallies.scan(cells, task.node, task.feature, whole, rules, task.best)


class _Share(NamedTuple):
    """The `pairs` that go to one `scan`. Each reads so many `cells`, and a task `most_cells`."""

    scan: _Scan
    pairs: Bools | slice
    cells: Floats
    most_cells: int


class Scanner:
    """Scans the features that it can, of some trees. `has_missing` says which have missing values.

    `root_weights` are those of the rows in each tree, or `None` if priors alter them. The scanner
    also decides whether keys are best sorted `on_demand`, which leaves the `columns` as they are.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        columns: SortedColumns,
        encoding: Encoding,
        has_missing: Bools,
        root_weights: Floats | None,
    ) -> None:
        self.criterion = (
            algorithm.criterion.gain if algorithm.numeric.by_gain else algorithm.criterion
        )
        self.formula = scan_formula(self.criterion)
        self.by_impurity = None
        if self.formula == scans.ANY_IMPURITY:
            impurity = class_impurity(self.criterion)
            assert impurity is not None
            self.by_impurity = ImpurityScan(impurity, encoding.columns)
        self.has_missing = has_missing
        self.sets_aside = algorithm.missing.placement == "aside" and bool(has_missing.any())
        is_served = np.zeros(len(has_missing), bool)
        if self.formula is not None:
            splitters = (splitter_for(algorithm, column) for column in encoding.columns)
            is_served[:] = [
                splitter.by_gain == algorithm.numeric.by_gain
                and tries_every_cut(splitter, codebook)
                for splitter, codebook in zip(splitters, encoding.codebooks, strict=True)
            ]
        if algorithm.missing.placement == "branch":  # A scan knows only two branches.
            is_served &= ~has_missing
        self.served = np.flatnonzero(is_served)
        self.others = np.flatnonzero(~is_served)

        self.lookup = None  # See `WholeCounts`.
        if self.formula in (scans.GINI, scans.ENTROPY) and _are_whole(root_weights):
            assert root_weights is not None
            n = np.arange(1.0, root_weights.sum(1).max() + 1)
            self.lookup = np.append(0, 1 / n if self.formula == scans.GINI else n * np.log2(n))
            self.has_times = root_weights.max() > 1
        self.code_counts = np.array([len(codebook) for codebook in encoding.codebooks], np.int64)

        classes = len(encoding.schemas[0].classes)
        rows = columns.keys.shape[1]
        self.is_sparse = _SPARSE * int(columns.above_lowest.sum()) <= columns.keys.size
        searches_few = searches_few_features(algorithm, len(has_missing))
        self.on_demand = searches_few or self._tallies_most(algorithm, rows, classes)
        # Presorted keys may outgrow these and replace them, so they must not be kept alive here.
        self.columns = columns if self.on_demand else None

    def _tallies_most(self, algorithm: Algorithm, rows: int, classes: int) -> bool:
        """Whether few keys need sorting, since the features have so few values for their rows."""
        if self.lookup is None or len(self.others) or self.has_missing.any():
            return False
        if algorithm.missing.max_surrogates or is_charged(algorithm, algorithm.numeric):
            return False  # These read every feature's keys once more, in order.
        if not comes_down_to_sizes(stop_of(algorithm)):
            return False
        cells = int(self.code_counts.max(initial=0)) * classes
        return self.is_sparse or _ROWS_FOR_A_CELL * cells <= rows

    def scan(self, search: Search, wanted: Bools, rows: Rows, threads: Threads) -> Ints:
        """See `Partition.scan`."""
        nodes = search.nodes
        too_wide = self.by_impurity and nodes.rows.max() * rows.terms.width > _MOST_SUMS
        if not len(self.served) or too_wide or not comes_down_to_sizes(search.stop):
            return np.flatnonzero(wanted.any(0))
        node, feature = pairs_of(wanted, self.served, by_node=self.is_sparse and self.on_demand)
        whole = self._whole_counts(nodes, rows.terms)
        rows_of = search.rows_of if self.criterion.raw else None
        for share in self._divide(nodes.rows[node], feature, rows, whole):
            own = node[share.pairs], feature[share.pairs]
            if len(own[0]):
                best = self._run(share, search, *own, rows, threads)
                source = Scanned(nodes, rows, search.place, best, whole is not None, rows_of)
                search.add_offers(*own, best.score, source, tried=best.tried)
        return self.others[wanted[:, self.others].any(0)] if len(self.others) else self.others

    def _divide(
        self, keys: Floats, feature: Ints, rows: Rows, whole: WholeCounts | None
    ) -> list[_Share]:
        """Give each pair, which has so many `keys`, to the quickest scan that can take it."""
        most_keys = rows.keys.most_at_once
        if self.formula == scans.ABSOLUTE:
            expect_work(_STEPS_FOR_A_MEDIAN * int(keys.sum()))
            targets = medians.RankedTargets.of(rows.entries, rows.terms)
            return [_Share(partial(_of_medians, targets), _ALL, keys, most_keys)]
        if self.by_impurity:
            cells = keys + np.minimum(keys, self.code_counts[feature]) * 2 * rows.terms.width
            expect_work(int(cells.sum()))
            return [_Share(partial(_of_impurity, self.by_impurity), _ALL, cells, _CELLS_FOR_NUMPY)]
        if whole is None:
            return [_Share(_of_any_weights, _ALL, keys, most_keys)]
        sweep = partial(_of_sorted_counts, whole)
        if not self.on_demand and not self.has_missing.any():
            return [_Share(sweep, _ALL, keys, most_keys)]

        is_complete = ~self.has_missing[feature]
        of_incomplete = _Share(_of_any_weights, ~is_complete, keys, most_keys)
        if self.columns is None:
            return [_Share(sweep, is_complete, keys, most_keys), of_incomplete]

        cells = self.code_counts * (whole.counts.shape[1] + _CELLS_FOR_A_CODE)
        is_tallied = is_complete & (cells[feature] <= _CELLS_FOR_A_KEY * keys)
        shares = [_Share(sweep, is_complete & ~is_tallied, keys, most_keys), of_incomplete]
        if is_tallied.any():
            read = np.minimum(keys, self.columns.above_lowest[feature])
            expect_work(int(read.sum()))
            scan = partial(_of_tallies, whole, self._unsorted(self.columns, rows))
            shares.append(_Share(scan, is_tallied, read, _CELLS_TO_TALLY))
        return shares

    def _unsorted(self, columns: SortedColumns, rows: Rows) -> tallies.Unsorted:
        start = rows.entries.start
        return tallies.Unsorted(
            columns.keys,
            columns.codes,
            self.code_counts,
            columns.above_lowest,
            rows.entries.row,
            begin=start[rows.positions],
            end=start[rows.positions + 1],
        )

    def _run(
        self, share: _Share, search: Search, node: Ints, feature: Ints, rows: Rows, threads: Threads
    ) -> BestCuts:
        nodes = search.nodes
        size = self.criterion.statistic.size(nodes.tables)
        score = np.full(len(node), -np.inf)
        best = BestCuts(score, np.full(len(node), -1), *np.empty((3, len(node)), np.int64))
        join_a_side = search.algorithm.missing.placement == "side"

        def run(some: slice) -> None:
            assert self.formula is not None
            task = _Task(rows, node[some], feature[some], BestCuts._make(a[some] for a in best))
            least = self._least_sizes(search, task)
            of_node = size[task.node], nodes.tolerance[task.node]
            share.scan(task, Rules(self.formula, *least, *of_node, join_a_side))

        threads.map_by_size(run, share.cells[share.pairs], share.most_cells)
        return best

    def _least_sizes(self, search: Search, task: _Task) -> tuple[Floats, Floats]:
        """The fewest rows and the least weight that each side of each pair's cuts may have."""
        node, feature = task.node, task.feature
        if not acts(search.stop, "forbids"):
            none = np.zeros(len(node))
            return none, none
        nodes = search.nodes
        rows_to_cut = nodes.rows[node]
        weight_to_cut = nodes.weight[node]
        if self.sets_aside and self.has_missing[feature].any():
            missing_rows, missing_weight = sizes_of_missing(task.stretches, task.rows.terms.weight)
            rows_to_cut -= missing_rows
            weight_to_cut -= missing_weight
        is_numeric = search.encoding.role[feature] == NUMERIC
        return least_sizes(search.stop, ToCut(nodes, node, rows_to_cut, weight_to_cut, is_numeric))

    def _whole_counts(self, nodes: NumberedNodes, terms: WeightedTerms) -> WholeCounts | None:
        """`None` unless the weight of every entry is whole, as that of a spread one seldom is."""
        if self.lookup is None or (self.sets_aside and (terms.weight % 1).any()):
            return None
        # As 16 bits, the classes and the weights fit a nearer cache.
        y = terms.slot.astype(np.int16)
        times = terms.weight.astype(np.int16) if self.has_times else y[:0]
        counts = nodes.counts.astype(np.int64)
        spread = counting.spreads(self.formula == scans.GINI, counts, self.lookup)
        return WholeCounts(y, times, counts, spread, self.lookup)


def _are_whole(weights: Floats | None) -> bool:
    if weights is None or weights.max() >= 2**15 or weights.mean() > _MOST_TIMES:
        return False
    return bool((weights == weights.round()).all())
