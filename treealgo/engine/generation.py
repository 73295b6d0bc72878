"""A generation: some nodes of one depth, as they were made, with a link to their parents.

Through that link a policy reads a node's parent, and the state of the path that leads to it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Floats, Ints, groups, offsets, read_only
from treealgo.contracts import Algorithm, Nodes, PathState, RawRows
from treealgo.contracts.asking import SeveralTrees, ask, naming_errors
from treealgo.contracts.nodes import Roots
from treealgo.contracts.statistic import ROWS, WEIGHT
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.statistics import NodeStatistics
from treealgo.errors import PolicyError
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
    """The `Lineage` of some nodes, which are numbered from `first`. Without a descent, roots.

    It is scratch: `risk`, `impurity` and `tolerance` are filled in place, since the policies that
    give them are shown the nodes. `values` and `prediction` come from the leaf model, and `rows`
    are at hand only while that runs.
    """

    prediction: Array

    def __init__(
        self,
        statistics: NodeStatistics,
        schemas: Sequence[Schema],
        descent: Descent | None,
        first: int = 0,
    ) -> None:
        self.statistics = statistics
        self.descent = descent
        self.first = first
        count = len(statistics.tables)
        self.risk = np.full(count, np.nan)
        self.impurity = statistics.impurity
        self.tolerance = np.zeros(count)
        self.values: Callable[[Nodes], Floats] | None = None
        self.own_values: Floats | None = None
        self.rows: tuple[RawRows, Ints] | None = None
        self._states: dict[PathState, Array] = {}

        if descent is None:
            self.tree: Ints = np.arange(count)
            self.depth = 0
            self.key: Array = np.ones(count, np.uint64)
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
        if self.values is None:
            raise PolicyError(
                "These nodes have no value yet. While a leaf model works them out, it and its "
                "path states can read only `nodes.parent.value`."
            )
        return read_only(self.values(nodes))

    def parent(self, nodes: Nodes) -> Nodes | None:
        if self.descent is None:
            return None
        parents = self.descent.parents.nodes().take(self.parent_place[nodes._place])
        return evolve(parents, roots=nodes._roots)

    def raw(self, nodes: Nodes) -> Iterator[RawRows]:
        if self.rows is None:
            raise PolicyError(
                "There are no raw rows here. Only a leaf model that declares `raw=True` has those, "
                "and only of the nodes that it is asked about."
            )
        rows, start = self.rows
        ends = list(pairwise(start.tolist()))
        return (rows._take(slice(*ends[place])) for place in nodes._place.tolist())

    def state(self, nodes: Nodes, policy: PathState) -> Array:
        unknown = []
        generation: Generation | None = self
        while generation is not None and policy not in generation._states:
            unknown.append(generation)
            generation = generation.descent.parents if generation.descent else None
        for generation in reversed(unknown):
            with naming_errors(policy):
                generation._states[policy] = read_only(generation._work_out(policy))
        return self._states[policy]

    def _work_out(self, policy: PathState) -> Array:
        """The state of every node, once that of the parents is known."""
        nodes = self.nodes()
        try:
            parts = list(self._states_of(nodes, policy))
        except SeveralTrees:
            parts = [part for _, own in nodes._by_tree() for part in self._states_of(own, policy)]
        places, states = zip(*parts, strict=True)
        joined = np.concatenate(states)
        joined[np.concatenate(places)] = joined.copy()
        return joined

    def _states_of(self, nodes: Nodes, policy: PathState) -> Iterator[tuple[Ints, Array]]:
        """The places and the states of some nodes, among which are all their siblings."""
        if (descent := self.descent) is None:
            state = np.array(policy.init(nodes))
            yield nodes._place, _checked(policy, "init", state, (len(nodes), *state.shape[1:]))
            return
        rank = descent.ranks()[nodes._place]
        parent = self.parent_place[nodes._place]
        in_order = np.lexsort([rank, parent])
        forks, first, sizes = np.unique(parent[in_order], return_index=True, return_counts=True)
        for alike in groups(sizes):
            state = read_only(descent.parents._states[policy][forks[alike]])
            feature = descent.feature[descent.fork.searchsorted(forks[alike])]
            child = in_order[first[alike] + np.arange(sizes[alike[0]])[:, None]]
            # After `refit`, one child may have all the rows. It then stands in for its sibling too.
            shown = [nodes.take(own) for own in child] * (2 if len(child) == 1 else 1)
            below = np.array(policy.update(state, feature, shown))
            if below.ndim == state.ndim:
                below = below[None].repeat(len(shown), 0)
            _checked(policy, "update", below, (len(shown), *state.shape))
            if len(child) == 1:
                below = below[np.minimum(rank[child], 1), np.arange(len(state))]
            yield nodes._place[child.ravel()], below.reshape(child.size, *state.shape[1:])


def set_tolerance(generation: Generation, nodes: Nodes, algorithm: Algorithm) -> None:
    """Work out how close two scores must be to tie, at all the `nodes` of a generation."""
    if nodes._roots.features[0]:
        scale = ask(algorithm.criterion.scale, nodes, float)
        np.fmax(TIE * scale, algorithm.tolerance, out=generation.tolerance)


def _checked(policy: PathState, method: str, state: Array, shape: tuple[int, ...]) -> Array:
    if state.shape != shape:
        raise PolicyError(
            f"The `{method}` of {policy!r} returned shape {state.shape}, where {shape} was due. "
            "`init` gives an entry for each root. `update` gives an array like the state that it "
            "was given, or a list with one for each branch."
        )
    return state
