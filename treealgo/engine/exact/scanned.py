"""What a scan reads, and the details of the offers that it has made."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Ints
from treealgo.contracts import Splits
from treealgo.contracts.splits import Pairs
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.entries import Entries, WeightedTerms
from treealgo.engine.exact.keys import Keys, sums_of_cuts
from treealgo.engine.exact.scans import BestCuts
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.search import RowsOf, raw_source


@frozen(eq=False)
class Rows:
    """What a scan reads of a batch: its nodes' `keys` and `positions`, `entries` and `terms`."""

    keys: Keys
    positions: Ints
    entries: Entries
    terms: WeightedTerms


@frozen(eq=False)
class Scanned:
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
