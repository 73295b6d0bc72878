"""The shortcut: offers from the compiled scan, without histograms or NumPy."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Nodes, Plans, Splits
from treealgo.contracts.splits import Pairs, RawSource
from treealgo.contracts.statistic import ROWS, WEIGHT
from treealgo.engine.entries import Amounts
from treealgo.engine.exact import keys as kernels
from treealgo.engine.exact import scans
from treealgo.engine.exact.columns import Shared
from treealgo.engine.exact.scans import ABOVE, BELOW, GAPS, TRIED
from treealgo.engine.slivers import restrictions

_FORMULAS = {"gini": scans.GINI, "entropy": scans.ENTROPY, "squares": scans.SQUARES}
_TASK_CELLS = 2**23


@frozen(eq=False)
class Stretches:
    """The sorted keys of some nodes, and the amounts and weights of their entries."""

    keys: Ints
    bounds: Ints
    amounts: Amounts
    weight: Floats


@frozen(eq=False)
class Scanned:
    """See `Found`, and `kernels.scans` for the columns of `found`."""

    stretches: Stretches
    nodes: Nodes
    raw: RawSource
    node: Ints
    feature: Ints
    score: Floats
    found: Ints

    @property
    def tried(self) -> Ints:
        return self.found[:, TRIED]

    def plans(self, chosen: Ints) -> Plans:
        found = self.found.take(chosen, 0)
        return Plans.cuts(
            self.feature[chosen], found[:, BELOW], found[:, ABOVE], found[:, GAPS].copy()
        )

    def splits(self, chosen: Ints) -> Splits:
        node, feature, each = self.node[chosen], self.feature[chosen], np.arange(len(chosen))
        at, amounts = self.stretches, self.stretches.amounts
        tables = kernels.sides(
            at.keys, at.bounds, node, feature, self.found[chosen, BELOW], amounts.slot,
            amounts.values, at.weight, amounts.width,
        )  # fmt: skip
        side = self.found[chosen, GAPS]
        joined = each[side >= 0]
        tables[joined, side[joined]] += tables[joined, 2]
        tables[joined, 2] = 0
        pairs = Pairs(
            self.nodes, node, feature, tables[:, 0] + tables[:, 1], tables[:, 2], self.raw
        )
        return Splits(tables[:, :2], pairs, each, lambda some: self.plans(chosen[some]))


def scan(shared: Shared, at: Stretches, nodes: Nodes, raw: RawSource) -> Scanned | None:
    """The offers of the features that the scan serves, unless a stopping rule needs more."""
    algorithm, features = shared.algorithm, shared.scanned
    floors = _floors(shared, at, nodes)
    if floors is None:
        return None
    judge, gappy = algorithm.judge(algorithm.numeric), shared.gappy
    shape = len(nodes), len(features)
    score, found = np.empty(shape), np.empty((*shape, 4), np.int64)
    where = _FORMULAS[str(judge.scan)], at.keys, at.bounds, features
    results, amounts = (floors, nodes.tolerance, score, found), at.amounts
    whole = len(shared.table) and (gappy is None or at.weight.min() == 1)
    y = amounts.slot.astype(np.int16) if whole else amounts.slot  # It then fits a nearer cache.

    def by_counts(columns: Ints) -> None:
        scans.scan_counts(*where, columns, y, nodes.counts.astype(np.int64), shared.table, *results)

    def by_sums(columns: Ints) -> None:
        rows = amounts.slot, amounts.values, at.weight, amounts.width
        size = np.ascontiguousarray(judge.statistic.size(nodes.tables))
        scans.scan(*where, columns, *rows, algorithm.missing.placement == "side", size, *results)

    def run(some: slice) -> None:
        columns = np.arange(some.start, some.stop)
        if whole and gappy is not None:
            by_counts(columns[~gappy[features[some]]])
            by_sums(columns[gappy[features[some]]])
        else:
            (by_counts if whole else by_sums)(columns)

    cells = int(at.bounds[-1] - at.bounds[0]) * len(features)
    shared.workers.map(run, shared.workers.shares(len(features), cells, _TASK_CELLS), cells)
    node, column = np.divmod(np.arange(score.size), len(features))
    offers = node, features[column], score.ravel(), found.reshape(-1, 4)
    return Scanned(at, nodes, raw, *offers)


def _floors(shared: Shared, at: Stretches, nodes: Nodes) -> Floats | None:
    stop, features = restrictions(shared.algorithm, nodes), shared.scanned
    result = np.zeros((2, len(nodes), len(features)))
    if not stop.acts("forbids"):
        return result
    placed = result + nodes.tables[:, [ROWS, WEIGHT]].T[..., None]
    if shared.algorithm.missing.placement == "aside" and shared.gappy is not None:
        placed -= kernels.gap_sizes(at.keys, at.bounds, features, at.weight)
    numeric = np.array([not nodes.root.schema.features[each].has_levels for each in features])
    if (floors := stop.floors(nodes, placed[0], placed[1], numeric)) is None:
        return None
    result[0], result[1] = floors
    return result
