"""The shortcut: offers from the compiled scans, without histograms or NumPy."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts import Algorithm, Splits
from treealgo.contracts.algorithm import splitter_for
from treealgo.contracts.splits import Pairs
from treealgo.contracts.stop import acts
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.codes import NUMERIC, Encoding
from treealgo.engine.entries import WeightedTerms
from treealgo.engine.exact import scans
from treealgo.engine.exact.keys import NodeKeys, sizes_of_missing, sums_of_cuts
from treealgo.engine.exact.scans import BestCuts, Rules, WholeCounts
from treealgo.engine.fast_paths import (
    ToCut,
    comes_down_to_sizes,
    least_sizes,
    scan_formula,
    tries_every_cut,
)
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.search import Search
from treealgo.threads import Threads

_TASK_CELLS = 2**23


class Scanner:
    """Scans the features that it can, of some trees whose roots have `most_rows` or fewer.

    `has_missing` says which features have missing values. The trees `count_rows` if each row adds
    just 1 to its class.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        encoding: Encoding,
        has_missing: Bools,
        most_rows: int,
        *,
        count_rows: bool,
    ) -> None:
        self.criterion = (
            algorithm.criterion.gain if algorithm.numeric.by_gain else algorithm.criterion
        )
        self.formula = scan_formula(self.criterion)
        self.has_missing = has_missing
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
        if count_rows and self.formula in (scans.GINI, scans.ENTROPY):
            n = np.arange(1.0, most_rows + 1)
            self.lookup = np.append(0, 1 / n if self.formula == scans.GINI else n * np.log2(n))

    def scan(
        self, search: Search, wanted: Bools, at: NodeKeys, terms: WeightedTerms, threads: Threads
    ) -> Ints:
        """See `Partition.scan`."""
        if not len(self.served) or not comes_down_to_sizes(search.stop):
            return np.flatnonzero(wanted.any(0))
        rules = self._rules(search, wanted, at, terms)
        below, above, missing = np.empty((3, *search.score.shape), np.int64)
        best = BestCuts(search.score, search.tried, below, above, missing)
        whole = self._whole_counts(search, terms)

        def run(some: slice) -> None:
            features = self.served[some]
            if whole is not None:
                has_missing = self.has_missing[features]
                scans.scan_counts(at, features[~has_missing], whole, rules, best)
                features = features[has_missing]
            if len(features):
                scans.scan(at, features, terms, rules, best)

        cells = int(at.bounds[-1] - at.bounds[0]) * len(self.served)
        threads.map(run, threads.divide(len(self.served), cells, _TASK_CELLS), cells)
        totals = np.zeros((0, 0)) if whole is None else search.nodes.tables.copy()
        if search.sources:  # Every offer starts out with the first source.
            search.source[:, self.served] += wanted[:, self.served] * len(search.sources)
        search.sources.append(_Scanned(search.nodes, at, terms, totals, best))
        return self.others[wanted[:, self.others].any(0)] if len(self.others) else self.others

    def _rules(self, search: Search, wanted: Bools, at: NodeKeys, terms: WeightedTerms) -> Rules:
        assert self.formula is not None
        nodes = search.nodes
        placement = search.algorithm.missing.placement
        least_rows: Floats = np.zeros(search.score.shape)
        least_weight = least_rows
        if acts(search.stop, "forbids"):
            rows = least_rows + nodes.rows[:, None]
            weight = least_weight + nodes.weight[:, None]
            if placement == "aside" and self.has_missing.any():
                missing_rows, missing_weight = sizes_of_missing(at, terms.weight)
                rows -= missing_rows
                weight -= missing_weight
            to_cut = ToCut(nodes, rows, weight, search.encoding.role == NUMERIC)
            least_rows, least_weight = least_sizes(search.stop, to_cut)
        size = np.array(self.criterion.statistic.size(nodes.tables))
        return Rules(
            wanted,
            self.formula,
            least_rows,
            least_weight,
            size,
            nodes.tolerance,
            placement == "side",
        )

    def _whole_counts(self, search: Search, terms: WeightedTerms) -> WholeCounts | None:
        """`None` unless every entry weighs 1, as one that was spread does not."""
        if self.lookup is None or (self.has_missing.any() and terms.weight.min() < 1):
            return None
        y = terms.slot.astype(np.int16)  # It then fits a nearer cache.
        return WholeCounts(y, search.nodes.counts.astype(np.int64), self.lookup)


@frozen(eq=False)
class _Scanned:
    """The `Source` of a scan's offers. Their tables are summed only if a policy wants them."""

    nodes: NumberedNodes
    at: NodeKeys
    terms: WeightedTerms
    totals: Floats
    best: BestCuts

    def tests(self, node: Ints, feature: Ints) -> CodedTests:
        below = self.best.below[node, feature]
        above = self.best.above[node, feature]
        return CodedTests.cuts(feature, below, above, self.best.missing[node, feature])

    def splits(self, node: Ints, feature: Ints) -> Splits:
        below = self.best.below[node, feature]
        tables = sums_of_cuts(self.at, node, feature, below, self.terms, self.totals)
        sides, aside = tables[:, :2], tables[:, 2]
        side = self.best.missing[node, feature]
        joined = np.flatnonzero(side != UNPLACED)
        sides[joined, side[joined]] += aside[joined]
        aside[joined] = 0
        pairs = Pairs(self.nodes, node.view(), feature.view(), sides[:, 0] + sides[:, 1], aside)
        return Splits(sides, pairs, np.arange(len(node)))
