"""The shortcut: offers from the compiled scans, without histograms or NumPy."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.contracts import Algorithm, Splits
from treealgo.contracts.algorithm import splitter_for
from treealgo.contracts.splits import Pairs
from treealgo.contracts.stop import acts
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.codes import NUMERIC, Encoding
from treealgo.engine.entries import Entries, WeightedTerms
from treealgo.engine.exact import counting, medians, scans
from treealgo.engine.exact.counting import WholeCounts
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


@frozen(eq=False)
class Rows:
    """What a scan reads of a batch: its nodes' `keys` and `positions`, `entries` and `terms`."""

    keys: Keys
    positions: Ints
    entries: Entries
    terms: WeightedTerms


@frozen
class _Way:
    """A `scan` of the stretches of some pairs, given their nodes and features."""

    scan: Callable[[Stretches, Ints, Ints, Rules, BestCuts], None]
    can_subtract: bool = False
    needs_order: bool = True


def _any_weights(terms: WeightedTerms) -> _Way:
    return _Way(lambda keys, node, feature, rules, best: scans.scan(keys, terms, rules, best))


def _by_medians(rows: Rows) -> _Way:
    targets = medians.RankedTargets.of(rows.entries, rows.terms)
    first_entry = rows.entries.start[rows.positions]

    def scan(keys: Stretches, node: Ints, feature: Ints, rules: Rules, best: BestCuts) -> None:
        medians.scan(keys, first_entry[node], targets, rules, best)

    return _Way(scan)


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
        self.has_missing = has_missing
        self.may_spread = algorithm.missing.placement == "aside" and bool(has_missing.any())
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
        self.codes = np.array([len(codebook) for codebook in encoding.codebooks], np.int64)

    def tallies_most(self, algorithm: Algorithm, rows: int, classes: int) -> bool:
        """Whether few keys need sorting, since the features have so few values for these rows."""
        if self.lookup is None or len(self.others) or self.has_missing.any():
            return False
        if algorithm.missing.max_surrogates or is_charged(algorithm, algorithm.numeric):
            return False  # These read every feature's keys once more, in order.
        return 32 * int(self.codes.max(initial=0)) * classes <= rows

    def scan(self, search: Search, wanted: Bools, rows: Rows, threads: Threads) -> Ints:
        """See `Partition.scan`."""
        if not len(self.served) or not comes_down_to_sizes(search.stop):
            return np.flatnonzero(wanted.any(0))
        node, feature = pairs_of(wanted, self.served)
        if self.formula == scans.ABSOLUTE:
            expect_work(_STEPS_FOR_A_MEDIAN * int(search.nodes.rows[node].sum()))
            self._scan(search, node, feature, rows, _by_medians(rows), threads)
        elif (whole := self._whole_counts(search.nodes, rows.terms)) is None:
            self._scan(search, node, feature, rows, _any_weights(rows.terms), threads)
        else:
            self._scan_counts(search, node, feature, rows, whole, threads)
        return self.others[wanted[:, self.others].any(0)] if len(self.others) else self.others

    def _scan_counts(
        self,
        search: Search,
        node: Ints,
        feature: Ints,
        rows: Rows,
        whole: WholeCounts,
        threads: Threads,
    ) -> None:
        """Give each pair to the quickest scan that can take it."""
        spread = counting.spreads(self.formula == scans.GINI, whole.counts, whole.lookup)

        def sweep(keys: Stretches, node: Ints, feature: Ints, rules: Rules, best: BestCuts) -> None:
            counting.scan_sorted(keys, node, whole, spread, rules, best)

        def tally(keys: Stretches, node: Ints, feature: Ints, rules: Rules, best: BestCuts) -> None:
            counting.scan_tallies(keys, node, whole, self.codes[feature], rules, best)

        ways = [_Way(sweep, can_subtract=True)]
        way = np.zeros(len(node), np.int8)
        if not rows.keys.are_sorted:
            cells = self.codes[feature] * (whole.counts.shape[1] + _CELLS_FOR_A_CODE)
            way[cells <= _CELLS_FOR_A_KEY * search.nodes.rows[node]] = len(ways)
            ways.append(_Way(tally, can_subtract=True, needs_order=False))
        if self.has_missing.any():
            way[self.has_missing[feature]] = len(ways)
            ways.append(_any_weights(rows.terms))
        for number, each in enumerate(ways):
            own = (way == number).nonzero()[0] if len(ways) > 1 else slice(None)
            self._scan(search, node[own], feature[own], rows, each, threads)

    def _scan(
        self, search: Search, node: Ints, feature: Ints, rows: Rows, way: _Way, threads: Threads
    ) -> None:
        """Scan some pairs, and put their offers in the search."""
        if not len(node):
            return
        nodes = search.nodes
        size = self.criterion.statistic.size(nodes.tables)
        score = np.full(len(node), -np.inf)
        best = BestCuts(score, np.full(len(node), -1), *np.empty((3, len(node)), np.int64))
        join_a_side = search.algorithm.missing.placement == "side"

        def run(some: slice) -> None:
            assert self.formula is not None
            own = node[some]
            stretches = rows.keys.stretches(
                rows.positions[own], feature[some], in_order=way.needs_order
            )
            least = self._least_sizes(search, own, feature[some], stretches, rows.terms.weight)
            rules = Rules(self.formula, *least, size[own], nodes.tolerance[own], join_a_side)
            way.scan(stretches, own, feature[some], rules, BestCuts._make(a[some] for a in best))

        threads.map_by_size(run, nodes.rows[node], rows.keys.most_at_once)
        rows_of = search.rows_of if self.criterion.raw else None
        source = _Scanned(nodes, rows, search.place, best, way.can_subtract, rows_of)
        search.add_offers(node, feature, best.score, source, tried=best.tried)

    def _least_sizes(
        self, search: Search, node: Ints, feature: Ints, stretches: Stretches, weight: Floats
    ) -> tuple[Floats, Floats]:
        """The fewest rows and the least weight that each side of each pair's cuts may have."""
        if not acts(search.stop, "forbids"):
            none = np.zeros(len(node))
            return none, none
        nodes = search.nodes
        rows_to_cut = nodes.rows[node]
        weight_to_cut = nodes.weight[node]
        if search.algorithm.missing.placement == "aside" and self.has_missing.any():
            missing_rows, missing_weight = sizes_of_missing(stretches, weight)
            rows_to_cut -= missing_rows
            weight_to_cut -= missing_weight
        is_numeric = search.encoding.role[feature] == NUMERIC
        return least_sizes(search.stop, ToCut(nodes, node, rows_to_cut, weight_to_cut, is_numeric))

    def _whole_counts(self, nodes: NumberedNodes, terms: WeightedTerms) -> WholeCounts | None:
        """`None` unless the weight of every entry is whole, as that of a spread one seldom is."""
        if self.lookup is None or (self.may_spread and (terms.weight % 1).any()):
            return None
        # As 16 bits, the classes and the weights fit a nearer cache.
        y = terms.slot.astype(np.int16)
        times = terms.weight.astype(np.int16) if self.has_times else y[:0]
        return WholeCounts(y, times, nodes.counts.astype(np.int64), self.lookup)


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
