"""A generation: some nodes of one depth, as they were made, with a link to their parents.

Through that link a policy reads a node's parent, and the state of the path that leads to it.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Floats, Ints, offsets, read_only, spans
from treealgo.contracts import Algorithm, Nodes, PathState, RawRows
from treealgo.contracts.asking import ask
from treealgo.contracts.nodes import Roots
from treealgo.contracts.statistic import ROWS, WEIGHT
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.path_states import Families, hand_down, start_states
from treealgo.engine.statistics import NodeStatistics
from treealgo.errors import PolicyError
from treealgo.leaf_models.averages import average
from treealgo.model.schema import Schema
from treealgo.rounding import TIE

# A child's key is its parent's times this odd number, plus its branch.
_KEY_STEP = np.uint64(0x9E3779B97F4A7C15)


@frozen(eq=False)
class Descent:
    """How a generation comes from the forks at some positions among its `parents`.

    Each fork tests a `feature` and has so many `branches`, whose nodes follow one another.
    `ranks()` gives each child's place among its siblings, in the order of the feature's values.
    """

    parents: "Generation"
    fork: Ints
    feature: Ints
    branches: Ints
    ranks: Callable[[], Ints]


class Generation:
    """The `Lineage` of some nodes, which are numbered from `first`.

    Their `origin` is a descent from their parents or, for roots, the seed of each one's tree.

    It is scratch: `risk`, `impurity` and `tolerance` are filled in place, since the policies that
    give them are shown the nodes. `prediction` and `own_values` come from the leaf model, and
    `rows` are at hand only while that runs. Plain shares or means are not kept as `own_values`,
    since with many classes they would double the memory.
    """

    def __init__(
        self,
        statistics: NodeStatistics,
        schemas: Sequence[Schema],
        origin: Descent | Sequence[int],
        first: int = 0,
    ) -> None:
        self.statistics = statistics
        self.descent = origin if isinstance(origin, Descent) else None
        self.first = first
        count = len(statistics.tables)
        self.risk = np.full(count, np.nan)
        self.impurity = statistics.impurity
        self.tolerance = np.zeros(count)
        self.prediction: Array = np.empty(0)
        self.own_values: Floats | None = None
        self.rows: tuple[RawRows, Ints] | None = None
        self._states: dict[PathState, Array] = {}

        if (descent := self.descent) is None:
            self.tree: Ints = np.arange(count)
            self.depth = 0
            self.key: Array = np.array(origin, np.uint64) + 1
            self.root_stats: Floats = statistics.stats
            rows, weight = statistics.tables[:, ROWS].astype(int), statistics.tables[:, WEIGHT]
            self.roots: Roots = Roots.of(schemas, rows.tolist(), weight.tolist(), [np.nan])
            return
        parents = descent.parents
        self.parent_place = descent.fork.repeat(descent.branches)
        branch = np.arange(count) - offsets(descent.branches)[:-1].repeat(descent.branches)
        self.tree = parents.tree[self.parent_place]
        self.depth = parents.depth + 1
        self.key = parents.key[self.parent_place] * _KEY_STEP + (branch + 1).view(np.uint64)
        self.root_stats = parents.root_stats
        self.roots = parents.roots

    def __len__(self) -> int:
        return len(self.tree)

    def nodes(self) -> NumberedNodes:
        """All of them, as policies see them."""
        statistics = self.statistics
        place = np.arange(len(self))
        return NumberedNodes(
            self.roots,
            tree=self.tree,
            tables=statistics.tables,
            counts=statistics.counts,
            risk=self.risk.view(),
            impurity=self.impurity.view(),
            pure=statistics.pure,
            tolerance=self.tolerance.view(),
            depth=np.full(len(self), self.depth),
            key=self.key,
            magnitudes=statistics.magnitudes,
            mean=statistics.mean,
            squared_error=statistics.squared_error,
            adjusted_counts=statistics.adjusted_counts,
            lineage=self,
            place=place,
            number=self.first + place,
            position=place,
        )

    def value(self, nodes: Nodes) -> Floats:
        if not len(self.prediction):
            raise PolicyError(
                "These nodes have no value yet. While a leaf model works them out, it and its "
                "path states can read only `nodes.parent.value`."
            )
        return (
            average(nodes) if self.own_values is None else read_only(self.own_values[nodes._place])
        )

    def parent(self, nodes: Nodes) -> Nodes | None:
        if self.descent is None:
            return None
        parents = self.descent.parents.nodes().take(self.parent_place[nodes._place])
        return evolve(parents, roots=nodes._roots)

    def raw(self, nodes: Nodes) -> Iterator[RawRows]:
        rows, begin, end = self._rows_of(nodes)
        return map(rows._take, map(slice, begin.tolist(), end.tolist()))

    def raw_together(self, nodes: Nodes) -> tuple[Array, Floats, Ints]:
        rows, begin, end = self._rows_of(nodes)
        own = spans(begin, end)
        return rows.y[own], rows.weights[own], offsets(end - begin)

    def _rows_of(self, nodes: Nodes) -> tuple[RawRows, Ints, Ints]:
        """All the rows, and where those of each node begin and end."""
        if self.rows is None:
            raise PolicyError(
                "There are no raw rows here. Only a leaf model that declares `raw=True` has those, "
                "and only of the nodes that it is asked about."
            )
        rows, start = self.rows
        return rows, start[nodes._place], start[nodes._place + 1]

    def state(self, nodes: Nodes, policy: PathState) -> Array:
        unknown = []
        generation: Generation | None = self
        while generation is not None and policy not in generation._states:
            unknown.append(generation)
            generation = generation.descent.parents if generation.descent else None
        for generation in reversed(unknown):
            generation._states[policy] = read_only(generation._work_out(policy))
        return self._states[policy]

    def _work_out(self, policy: PathState) -> Array:
        """The state of every node, once that of the parents is known."""
        if (descent := self.descent) is None:
            return start_states(policy, self.nodes())
        return hand_down(
            policy,
            self.nodes(),
            descent.parents._states[policy][descent.fork],
            Families(descent.feature, descent.branches, descent.ranks()),
        )


def set_tolerance(generation: Generation, nodes: Nodes, algorithm: Algorithm) -> None:
    """Work out how close two scores must be to tie, at all the `nodes` of a generation."""
    if nodes._roots.features[0]:
        scale = ask(algorithm.criterion.scale, nodes, float)
        np.fmax(TIE * scale, algorithm.tolerance, out=generation.tolerance)
