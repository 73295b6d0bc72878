"""The trees while they grow: a log of their nodes, which are numbered as they come."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from attrs import define, evolve, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, offsets
from treealgo.contracts import Algorithm, Branches, Policy
from treealgo.contracts.algorithm import splitter_for
from treealgo.contracts.statistic import ROWS, WEIGHT
from treealgo.contracts.stop import rules_at
from treealgo.engine.budget import Claim, replay
from treealgo.engine.coded_tests import FIRST, CodedTests
from treealgo.engine.codes import MISSING
from treealgo.engine.generation import Descent, Generation, set_tolerance
from treealgo.engine.limits import Footprint
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.partition import CodedSurrogates, Partition
from treealgo.engine.progress import Progress
from treealgo.engine.values import Valuer
from treealgo.engine.winners import Winners
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.arrays import SPREAD


@define(eq=False)
class Forks:
    """Some forks: the `number` and the `tree` of each, and the number of its `first` child."""

    number: Ints
    tree: Ints
    first: Ints
    score: Floats
    tests: CodedTests
    surrogates: CodedSurrogates | None = None

    def take(self, is_kept: Bools) -> "Forks":
        kept = np.flatnonzero(is_kept)
        if surrogates := self.surrogates:
            surrogates = surrogates.take(np.flatnonzero(is_kept[surrogates.fork]))
            surrogates = evolve(surrogates, fork=kept.searchsorted(surrogates.fork))
        return Forks(
            self.number[kept],
            self.tree[kept],
            self.first[kept],
            self.score[kept],
            self.tests.take(kept),
            surrogates,
        )


@frozen(eq=False)
class Leaves:
    """Some leaves, with a `reason` for each or one for them all."""

    number: Ints
    reason: Any


class Builder:
    """Notes which nodes become leaves and which forks. The root of tree i is node i."""

    def __init__(self, roots: Partition, algorithm: Algorithm) -> None:
        self.algorithm = algorithm
        self.encoding = roots.encoding
        self.size = 0
        self.generations: list[Generation] = []
        self.leaves: list[Leaves] = []
        self.forks: list[Forks] = []
        self.claims: dict[int, Claim] = {}

        tables = roots.statistics.tables
        rows = int(tables[:, ROWS].sum())
        self.trees = len(tables)
        self.footprint = Footprint(algorithm, self.encoding.columns, rows, tables.shape[1])
        self.valuer = Valuer(leaf_of(algorithm), algorithm.criterion, self.encoding.schemas[0])
        self._weight = float(tables[:, WEIGHT].sum())
        self._budget_rules = rules_at(algorithm.stop, "budget")
        self._depth = 0

    def add_roots(self, roots: Partition, seeds: Sequence[int]) -> NumberedNodes:
        return self._add(roots, seeds)

    def close(
        self, nodes: NumberedNodes, where: Bools, reason: Policy | Array | None
    ) -> NumberedNodes:
        """Make leaves of some nodes, because of a policy or for a reason each. Return the rest."""
        if not np.count_nonzero(where):
            return nodes
        why = repr(reason) if isinstance(reason, Policy) else reason
        self.leaves.append(Leaves(nodes.number[where], why))
        return nodes.take((~where).nonzero()[0])

    def within_leaf_budget(self, nodes: NumberedNodes) -> NumberedNodes:
        """Those of the nodes that a leaf budget may still reach. The others need no reason."""
        if not self.claims:
            return nodes
        reached, _ = replay(self.claims, self.trees)
        is_unreached = np.array([number not in reached for number in nodes.number.tolist()])
        return self.close(nodes, is_unreached, reason=None)

    def add_forks(self, nodes: NumberedNodes, winners: Winners) -> CodedTests:
        """Make forks of these nodes, and return their tests. `add_children` must come next."""
        tests = winners.tests(nodes)
        self.footprint.add_forks(tests)
        self.footprint.check_values(len(self.valuer.output.names))
        first = self.size + offsets(tests.branches)[:-1]
        self.forks.append(Forks(nodes.number, nodes.tree, first, winners.score(nodes), tests))
        if self._budget_rules:
            self._claim(nodes, winners)
        return tests

    def check_memory(self, forks: NumberedNodes, placed: Branches, routes: Ints) -> None:
        """Refuse the routes of the latest forks, if the rows that they spread take too much."""
        if SPREAD in routes:
            self.footprint.add_spread(forks, self.forks[-1].tests, placed, routes, self._waiting)

    def add_children(
        self, parents: NumberedNodes, surrogates: CodedSurrogates | None, children: Partition
    ) -> NumberedNodes:
        """Add the children of the latest forks."""
        forks = self.forks[-1]
        forks.surrogates = surrogates
        tests = forks.tests
        descent = Descent(
            cast(Generation, parents._lineage),
            parents.position,
            tests.feature,
            tests.branches,
            tests.ranks,
        )
        return self._add(children, descent)

    def progress(self, unsettled: list[NumberedNodes]) -> Progress:
        """How far growth has come, if the last of these batches is about to be searched."""
        if unsettled:
            self._depth = int(unsettled[-1].depth[0])
        weight = sum(float(nodes.weight.sum()) for nodes in unsettled)
        return Progress(self.size, self._depth, max(0.0, 1 - weight / self._weight))

    def _add(self, rows: Partition, origin: Descent | Sequence[int]) -> NumberedNodes:
        generation = Generation(rows.statistics, self.encoding.schemas, origin, first=self.size)
        nodes = self.valuer.fill_in(generation, rows.over_rows)
        set_tolerance(generation, nodes, self.algorithm)
        self.generations.append(generation)
        self.size += len(nodes)
        return nodes

    def _waiting(self) -> float:
        """The entries of the nodes that are not leaves, and have no children yet."""
        rows = np.concatenate([each.statistics.tables[:, ROWS] for each in self.generations])
        for leaves in self.leaves:
            rows[leaves.number] = 0
        for forks in self.forks[:-1]:
            rows[forks.number] = 0
        return float(rows.sum())

    def _claim(self, nodes: NumberedNodes, winners: Winners) -> None:
        forks = self.forks[-1]
        tests = forks.tests
        names = [repr(rule) for rule in self._budget_rules]
        budgets = np.array([winners.ask(rule.budget, nodes, float) for rule in self._budget_rules])
        tightest = budgets.argmin(0)
        priority = forks.score * nodes.weight
        is_on_levels = tests.last_runs()[:, FIRST] != MISSING
        levels_with_rows = tests.run_counts()
        for i, number in enumerate(forks.number.tolist()):
            column = self.encoding.schemas[forks.tree[i]].features[tests.feature[i]]
            branches = leaves = int(tests.branches[i])
            if is_on_levels[i] and splitter_for(self.algorithm, column).every_level:
                leaves += len(column.levels) - int(levels_with_rows[i])
            self.claims[number] = Claim(
                priority=float(priority[i]),
                children=range(forks.first[i], forks.first[i] + branches),
                leaves=leaves - 1,
                limit=float(budgets[tightest[i], i]),
                rule=names[tightest[i]],
            )
