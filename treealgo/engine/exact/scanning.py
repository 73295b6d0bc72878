"""The shortcut: offers from the compiled scans, without histograms or NumPy."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.contracts import Algorithm, Splits
from treealgo.contracts.algorithm import splitter_for
from treealgo.contracts.splits import Pairs
from treealgo.contracts.stop import acts
from treealgo.criteria.concavity import class_impurity
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.codes import NUMERIC, Encoding
from treealgo.engine.entries import Entries, WeightedTerms
from treealgo.engine.exact import counting, medians, scans
from treealgo.engine.exact.counting import Unsorted, WholeCounts
from treealgo.engine.exact.impurities import ImpurityScan
from treealgo.engine.exact.keys import Keys, Stretches, pairs_of, sizes_of_missing, sums_of_cuts
from treealgo.engine.exact.scans import BestCuts, Rules
from treealgo.engine.fast_paths import (
    ToCut,
    comes_down_to_sizes,
    least_sizes,
    scan_formula,
    tries_every_cut,
)
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.search import RowsOf, Search, is_charged, raw_source
from treealgo.threads import Threads

# Weights count as whole only up to this mean, which bounds the table that `WholeCounts` needs.
_MOST_TIMES = 16
# To sort and sweep a key takes about as long as to go through this many cells of a tally.
_CELLS_FOR_A_KEY = 6
# Each code of a tally costs as much as this many cells more.
_CELLS_FOR_A_CODE = 16
# To add a row to both sides and find their medians takes about this many steps.
_STEPS_FOR_A_MEDIAN = 20
# An impurity's scan holds the sums of all the cuts of a pair at once, up to this many for a side.
_MOST_SUMS = 2**23
_CELLS_FOR_NUMPY = 2**17
_ALL = slice(None)


@frozen(eq=False)
class Rows:
    """What a scan reads of a batch: its nodes' `keys` and `positions`, `entries` and `terms`."""

    keys: Keys
    positions: Ints
    entries: Entries
    terms: WeightedTerms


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


def _of_tallies(whole: WholeCounts, code_counts: Ints, task: _Task, rules: Rules) -> None:
    keys, entries, positions = task.rows.keys, task.rows.entries, task.rows.positions
    assert keys.codes is not None
    cells = Unsorted(
        keys.codes, code_counts, entries.row, entries.start[positions], entries.start[positions + 1]
    )
    counting.scan_tallies(cells, task.node, task.feature, whole, rules, task.best)


class Scanner:
    """Scans the features that it can, of some trees. `has_missing` says which have missing values.

    `root_weights` are those of the rows in each tree, or `None` if priors alter them.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        encoding: Encoding,
        has_missing: Bools,
        root_weights: Floats | None,
    ) -> None:
        self.criterion = (
            algorithm.criterion.gain if algorithm.numeric.by_gain else algorithm.criterion
        )
        self.formula = scan_formula(self.criterion)
        impurity = class_impurity(self.criterion) if self.formula == scans.ANY_IMPURITY else None
        self.by_impurity = impurity and ImpurityScan(impurity, encoding.columns)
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

    def tallies_most(self, algorithm: Algorithm, rows: int, classes: int) -> bool:
        """Whether few keys need sorting, since the features have so few values for these rows."""
        if self.lookup is None or len(self.others) or self.has_missing.any():
            return False
        if algorithm.missing.max_surrogates or is_charged(algorithm, algorithm.numeric):
            return False  # These read every feature's keys once more, in order.
        return 32 * int(self.code_counts.max(initial=0)) * classes <= rows

    def scan(self, search: Search, wanted: Bools, rows: Rows, threads: Threads) -> Ints:
        """See `Partition.scan`."""
        too_wide = self.by_impurity and search.nodes.rows.max() * rows.terms.width > _MOST_SUMS
        if not len(self.served) or too_wide or not comes_down_to_sizes(search.stop):
            return np.flatnonzero(wanted.any(0))
        node, feature = pairs_of(wanted, self.served)
        whole = self._whole_counts(search.nodes, rows.terms)
        for scan, own in self._divide(search.nodes, node, feature, rows, whole):
            if len(own_node := node[own]):
                best = self._run(scan, search, own_node, feature[own], rows, threads)
                rows_of = search.rows_of if self.criterion.raw else None
                source = _Scanned(
                    search.nodes, rows, search.place, best, whole is not None, rows_of
                )
                search.add_offers(own_node, feature[own], best.score, source, tried=best.tried)
        return self.others[wanted[:, self.others].any(0)] if len(self.others) else self.others

    def _divide(
        self, nodes: NumberedNodes, node: Ints, feature: Ints, rows: Rows, whole: WholeCounts | None
    ) -> list[tuple[_Scan, Bools | slice]]:
        """Give each pair to the quickest scan that can take it."""
        if self.formula == scans.ABSOLUTE:
            expect_work(_STEPS_FOR_A_MEDIAN * int(nodes.rows[node].sum()))
            targets = medians.RankedTargets.of(rows.entries, rows.terms)
            return [(partial(_of_medians, targets), _ALL)]
        if self.by_impurity:
            return [(partial(_of_impurity, self.by_impurity), _ALL)]
        if whole is None:
            return [(_of_any_weights, _ALL)]
        if rows.keys.codes is None and not self.has_missing.any():
            return [(partial(_of_sorted_counts, whole), _ALL)]

        expect_work(int(nodes.rows[node].sum()))
        is_complete = ~self.has_missing[feature]
        is_tallied = is_complete & (rows.keys.codes is not None)
        cells = self.code_counts * (whole.counts.shape[1] + _CELLS_FOR_A_CODE)
        is_tallied &= cells[feature] <= _CELLS_FOR_A_KEY * nodes.rows[node]
        return [
            (partial(_of_tallies, whole, self.code_counts), is_tallied),
            (partial(_of_sorted_counts, whole), is_complete & ~is_tallied),
            (_of_any_weights, ~is_complete),
        ]

    def _run(
        self, scan: _Scan, search: Search, node: Ints, feature: Ints, rows: Rows, threads: Threads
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
            scan(task, Rules(self.formula, *least, *of_node, join_a_side))

        cells, most_cells = nodes.rows[node], rows.keys.most_at_once
        if self.by_impurity:  # Its sums should stay in the cache until NumPy has read them.
            cells = cells + np.minimum(cells, self.code_counts[feature]) * 2 * rows.terms.width
            most_cells = _CELLS_FOR_NUMPY
            expect_work(int(cells.sum()))
        threads.map_by_size(run, cells, most_cells)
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


@frozen(eq=False)
class _Scanned:
    """The `Source` of a scan's offers. Their tables are summed only if a policy wants them.

    `place` is the search's own grid, which says where each pair is in `best`.
    """

    nodes: NumberedNodes
    rows: Rows
    place: Ints
    best: BestCuts
    can_subtract: bool
    rows_of: RowsOf | None

    def tests(self, node: Ints, feature: Ints) -> CodedTests:
        best = self.best
        pair = self.place[node, feature]
        return CodedTests.cuts(feature, best.below[pair], best.above[pair], best.missing[pair])

    def splits(self, node: Ints, feature: Ints) -> Splits:
        rows = self.rows
        pair = self.place[node, feature]
        stretches = rows.keys.stretches(rows.positions[node], feature)
        totals = self.nodes.tables[node] if self.can_subtract else np.zeros((0, 0))
        tables = sums_of_cuts(stretches, self.best.below[pair], rows.terms, totals)
        sides, aside = tables[:, :2], tables[:, 2]
        side = self.best.missing[pair]
        joined = np.flatnonzero(side != UNPLACED)
        sides[joined, side[joined]] += aside[joined]
        aside[joined] = 0
        pairs = Pairs(self.nodes, node.view(), feature.view(), sides[:, 0] + sides[:, 1], aside)
        each = np.arange(len(node))
        raw = raw_source(self.rows_of, pairs, each, lambda i: self.tests(node[i], feature[i]))
        return Splits(sides, pairs, each, raw)
