"""The tree while it grows: arrays for each batch, with nodes numbered as they come."""

from collections.abc import Sequence

import numpy as np
from attrs import define, field, frozen

from treealgo.arrays import Array, Bools, Ints, offsets
from treealgo.contracts import Algorithm, Nodes, Scale, StandIns
from treealgo.contracts.nodes import Root
from treealgo.contracts.plans import FIRST, GAP
from treealgo.contracts.policy import blaming
from treealgo.contracts.statistic import ROWS, WEIGHT
from treealgo.engine.budget import Claim, replay
from treealgo.engine.choice import Winners
from treealgo.engine.totals import Totals
from treealgo.model.schema import Schema
from treealgo.rounding import TIE

_KEY_STEP = np.uint64(0x9E3779B97F4A7C15)


@frozen(eq=False)
class Forked:
    """Some forks: their node `number`s, and the number of each one's `first` child."""

    number: Ints
    first: Ints
    winners: Winners
    stand_ins: StandIns | None


@define(eq=False)
class Draft:
    schema: Schema
    algorithm: Algorithm
    scales: Sequence[Scale]
    root: Root = field(init=False)
    size: int = 0
    totals: list[Totals] = field(factory=list)
    forks: list[Forked] = field(factory=list)
    leaves: list[tuple[Ints, str]] = field(factory=list)
    claims: dict[int, Claim] = field(factory=dict)

    def add_root(self, totals: Totals) -> tuple[Ints, Nodes]:
        rows, weight = totals.tables[0, [ROWS, WEIGHT]].tolist()
        self.root = Root(self.schema, int(rows), weight, float(totals.risk[0]))
        return self._add(totals, np.zeros(1, np.int64), np.array([1], np.uint64))

    def add_forks(
        self,
        numbers: Ints,
        nodes: Nodes,
        winners: Winners,
        stand_ins: StandIns | None,
        children: Totals,
    ) -> tuple[Ints, Nodes]:
        """Note that the winners among these nodes are forks. Returns their children."""
        branches = winners.plans.branches
        first = offsets(branches)[:-1]
        self.forks.append(Forked(numbers[winners.node], self.size + first, winners, stand_ins))
        if self.algorithm.stop.acts("budget"):
            self._claim(self.forks[-1], nodes)
        parent = winners.node.repeat(branches)
        branch = np.arange(1, len(parent) + 1) - first.repeat(branches)
        key = nodes.key[parent] * _KEY_STEP + branch.view(np.uint64)
        return self._add(children, nodes.depth[parent] + 1, key)

    def affordable(self, numbers: Ints) -> Bools:
        """Which of these nodes the leaf budget may still reach."""
        reached, _ = replay(self.claims)
        return np.array([number in reached for number in numbers.tolist()])

    def _add(self, totals: Totals, depth: Ints, key: Array) -> tuple[Ints, Nodes]:
        self.totals.append(totals)
        self.size += len(depth)
        tolerance = np.zeros(len(depth))
        facts = totals.tables, totals.counts, totals.risk, totals.impurity, totals.pure
        magnitudes = totals.magnitudes if totals.magnitudes.size else None
        nodes = Nodes(self.root, *facts, tolerance, depth, key, magnitudes)
        if self.schema.features:
            with blaming(self.algorithm.criterion):
                least = self.algorithm.tolerance
                np.fmax(TIE * self.algorithm.criterion.scale(nodes), least, out=tolerance)
        return np.arange(self.size - len(depth), self.size), nodes

    def _claim(self, forks: Forked, nodes: Nodes) -> None:
        winners, rules = forks.winners, self.algorithm.stop.alternatives
        plans, weight = winners.plans, nodes.weight[winners.node]
        for i, number in enumerate(forks.number.tolist()):
            column, branches = self.schema.features[plans.feature[i]], int(plans.branches[i])
            runs, empty = plans.runs[plans.start[i] : plans.start[i + 1]], 0
            if self.algorithm.splitter(column).every_level and runs[-1, FIRST] != GAP:
                empty = len(column.levels) - len(runs)
            tightest = winners.budgets[:, i].argmin()
            self.claims[number] = Claim(
                float(winners.score[i] * weight[i]),
                range(forks.first[i], forks.first[i] + branches),
                branches + empty - 1,
                float(winners.budgets[tightest, i]),
                repr(rules[tightest]),
            )
