"""A tree as the flat arrays that `kernels.descent` walks, and rows as the floats that it reads."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.data.cells import Cells, read_cells
from treealgo.data.kinds import conform
from treealgo.model.arrays import SPREAD, STAY
from treealgo.model.conditions import Groups, Intervals, Presence, Test, Threshold
from treealgo.model.nodes import AnyNode, Fork, Leaf, Route
from treealgo.model.schema import Column, Name
from treealgo.model.tree import Tree, walk
from treealgo.prediction.answers import branch_shares
from treealgo.prediction.descent import NOWHERE

_EXACT_IN_FLOAT = 2**53
_BELOW_ALL_LEVELS = -1.0


@frozen(eq=False)
class Axis:
    """How the values of one feature become floats that compare as the values do.

    `position` maps each level, or each cut, to its float. Floats cannot tell large integers
    apart, so a feature with such cuts lists them in `ladder`, and values become ranks on it.
    """

    column: Column
    number: int
    position: dict[Any, float]
    ladder: Array | None = None

    def floats(self, cells: Cells) -> Array:
        values = cells.values if self.ladder is None else _ranks(self.ladder, cells.values)
        if cells.mask is None and self.ladder is None:
            return values
        return np.where(cells.gaps(), np.nan, values)


@frozen(eq=False)
class FlatTree:
    """See `kernels.descent` for the arrays. `axes` has the features that some test reads.

    `plain` says that an array of floats can be read as it is.
    """

    axes: tuple[Axis, ...]
    plain: bool
    links: Ints
    limit: Floats
    probes: Ints
    bounds: Floats
    targets: Ints
    share: Floats

    def matrix(self, features: Sequence[Cells], width: int, rows: int) -> Floats:
        """Floats for the kernels, from the cells of each axis. Other columns are never read."""
        matrix = np.empty((max(width, 1), rows))
        matrix[0] = 0
        for axis, cells in zip(self.axes, features, strict=True):
            matrix[axis.number] = axis.floats(cells)
        return matrix.T


def flatten(tree: Tree) -> FlatTree:
    nodes = list(walk(tree))
    axes = _axes(tree, nodes)
    after = _subtree_ends(nodes)
    links: list[tuple[int, ...]] = []
    probes: list[tuple[int, ...]] = []
    bounds: list[float] = []
    targets: list[int] = []
    limit, share = [math.nan] * len(nodes), [1.0] * len(nodes)
    for number, node in enumerate(nodes):
        if isinstance(node, Leaf):
            links.append((0, 0, 0, 0, 0, STAY, STAY, number + 1))
            continue
        children = [number + 1]
        for part in branch_shares(node.children):
            share[children[-1]] = part
            children.append(after[children[-1]])
        first = len(probes)
        stand_ins = [(each.test, [children[b] for b in each.branches]) for each in node.surrogates]
        for test, leads_to in [(node.test, children), *stand_ins]:
            axis, begin = axes[test.feature], len(bounds)
            if axis.column.has_levels and not isinstance(test, Presence):
                bounds.append(_BELOW_ALL_LEVELS)
                targets.append(NOWHERE)
            for bound, branch in _steps(test, axis):
                bounds.append(bound)
                targets.append(leads_to[branch])
            probes.append((axis.number, begin, len(bounds), isinstance(test, Groups)))
        column, begin, *_ = probes[first]
        low = high = 0
        if isinstance(node.test, Threshold) and not axes[node.test.feature].column.has_levels:
            limit[number] = bounds[begin]
            low, high = (t if nodes[t].children else ~t for t in targets[begin : begin + 2])
        routes = _target(node.missing, children), _target(node.unseen, children)
        links.append((column, low, high, first, len(probes), *routes, after[number]))
    return FlatTree(
        tuple(axes.values()),
        all(axis.column.kind == "numeric" and axis.ladder is None for axis in axes.values()),
        np.array(links, np.int32),
        np.array(limit),
        np.array(probes, np.int32).reshape(-1, 4),
        np.array(bounds, float),
        np.array(targets, np.int32),
        np.array(share),
    )


def _target(route: Route, children: list[int]) -> int:
    return SPREAD if route == "spread" else STAY if route == "stay" else children[route]


def _subtree_ends(nodes: list[AnyNode]) -> list[int]:
    after = list(range(1, len(nodes) + 1))
    for number in reversed(range(len(nodes))):
        for _ in nodes[number].children:
            after[number] = after[after[number]]
    return after


def _steps(test: Test, axis: Axis) -> list[tuple[float, int]]:
    """Ascending bounds, each with the branch of the values that reach no higher."""
    match test:
        case Threshold(_, value, comparison):
            bound = axis.position[value]
            if comparison in ("<", ">="):
                bound = math.nextafter(bound, -math.inf)
            low = int(comparison in (">", ">="))
            return [(bound, low), (math.inf, 1 - low)]
        case Intervals(_, cuts):
            return [*((axis.position[cut], b) for b, cut in enumerate(cuts)), (math.inf, len(cuts))]
        case Groups(_, groups):
            return sorted((axis.position[x], b) for b, group in enumerate(groups) for x in group)
        case Presence():
            return [(math.inf, 0)]


def _axes(tree: Tree, nodes: list[AnyNode]) -> dict[Name, Axis]:
    cuts: dict[Name, list[Any]] = {}
    for node in nodes:
        if isinstance(node, Fork):
            for test in (node.test, *(each.test for each in node.surrogates)):
                found = cuts.setdefault(test.feature, [])
                if isinstance(test, Threshold):
                    found.append(test.value)
                elif isinstance(test, Intervals):
                    found += test.cuts
    return {
        column.name: _axis(column, number, cuts[column.name])
        for number, column in enumerate(tree.schema.features)
        if column.name in cuts
    }


def _axis(column: Column, number: int, cuts: list[Any]) -> Axis:
    if column.has_levels:
        return Axis(column, number, {level: code for code, level in enumerate(column.levels)})
    numbers = cuts
    if column.kind != "numeric":
        numbers = conform(read_cells(column.name, cuts), column).values.tolist()
    if max(map(abs, numbers), default=0) < _EXACT_IN_FLOAT:
        return Axis(column, number, dict(zip(cuts, numbers, strict=True)))
    ladder = np.array(sorted(set(numbers)), object)
    ranks = _ranks(ladder, np.array(numbers, object)).tolist()
    return Axis(column, number, dict(zip(cuts, ranks, strict=True)), ladder)


def _ranks(ladder: Array, values: Array) -> Array:
    """Odd for a value that is on the ladder, even for one between two of its rungs."""
    distinct, position = np.unique(values, return_inverse=True)
    exact = distinct.astype(object)
    with np.errstate(invalid="ignore"):
        ranks: Array = ladder.searchsorted(exact, "left") + ladder.searchsorted(exact, "right")
    return ranks[position]
