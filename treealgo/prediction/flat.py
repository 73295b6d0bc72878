"""A tree's tests as the numbers that the kernels compare, and rows as the floats that they read."""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats
from treealgo.compiling import expect_work
from treealgo.data.cells import Cells, read_cells
from treealgo.data.kinds import conform
from treealgo.data.sample import Sample, in_levels_of
from treealgo.model.conditions import Groups, Intervals, Presence, Test, Threshold
from treealgo.model.schema import EXACT_IN_FLOAT, Column, Name, feature_positions, numeric_features
from treealgo.model.tree import Tree, all_tests, derived, features_read, node_arrays
from treealgo.prediction.descent import (
    COLUMN,
    FLIPPED,
    LINK,
    NOWHERE,
    PROBE,
    Routing,
    link,
)

_BELOW_ALL_LEVELS = -1.0
_NO_PROBES = np.empty((0, 4), np.int32)
_NO_STEPS = np.empty((0, 2))


@frozen(eq=False)
class Axis:
    """How the values of one feature become floats that compare as the values do.

    `position` maps each level, or each cut, to its float. Floats cannot tell large integers
    apart, so a feature with such cuts lists them in `ladder`, and values become ranks on it.
    """

    column: Column
    position: dict[Any, float]
    ladder: Array | None = None


@frozen(eq=False)
class FlatTree:
    """A tree made ready for rows.

    `axes` leaves out the commonest features: numbers that are tested only by thresholds which
    floats hold exactly. `reads_floats` says that an array of floats can be read as it is.
    """

    routing: Routing
    depth: int
    axes: Mapping[Name, Axis]
    reads_floats: bool


def flatten(tree: Tree) -> FlatTree:
    arrays = node_arrays(tree)
    size = len(arrays)
    axes = _axes(tree)
    positions = feature_positions(tree.schema)
    links = np.zeros((size + 1, len(LINK)), np.int32)
    limit = np.full(size, np.nan)
    probes: list[tuple[int, ...]] = []
    steps: list[tuple[float, int]] = []

    def add_probe(test: Test, branches: Sequence[int] | None = None) -> None:
        begin = len(steps)
        axis = axes.get(test.feature)
        if axis and axis.column.has_levels and not isinstance(test, Presence):
            steps.append((_BELOW_ALL_LEVELS, NOWHERE))
        for bound, branch in _steps(test, axis):
            steps.append((bound, branch if branches is None else branches[branch]))
        probes.append((positions[test.feature], begin, len(steps), isinstance(test, Groups)))

    for node, test, surrogates in zip(count(), arrays.test.tolist(), arrays.surrogates.tolist()):
        if test is None:
            continue
        links[node, COLUMN] = positions[test.feature]
        axis = axes.get(test.feature)
        if axis is None or (isinstance(test, Threshold) and not axis.column.has_levels):
            limit[node], low = _limit(test, axis)
            if low:
                links[node, FLIPPED] = True
        else:
            add_probe(test)
        for surrogate in surrogates:
            add_probe(surrogate.test, surrogate.branches)
        if probes:
            links[node + 1, PROBE] = len(probes)

    routing = Routing(
        links,
        limit,
        probes=np.array(probes, np.int32) if probes else _NO_PROBES,
        steps=np.array(steps, float) if probes else _NO_STEPS,
        children=np.empty(size - 1, np.int32),
        shares=np.empty(size - 1),
    )
    expect_work(size)
    depth = link(arrays.after, arrays.weight, arrays.missing, arrays.unseen, routing)
    reads_floats = all(a.column.kind == "numeric" and a.ladder is None for a in axes.values())
    return FlatTree(routing, depth, axes, reads_floats)


def positions_read(tree: Tree) -> list[int]:
    """Where the features that some test or surrogate reads stand in the schema, ascending."""
    positions = feature_positions(tree.schema)
    return sorted(positions[name] for name in derived(tree, features_read))


def columns_read(tree: Tree) -> list[Column]:
    """The features at `positions_read`."""
    return [tree.schema.features[position] for position in derived(tree, positions_read)]


def cells_read(tree: Tree, sample: Sample) -> list[Cells]:
    """A sample's cells at `positions_read`. They are put in the tree's levels, if need be."""
    columns = tree.schema.features
    return [in_levels_of(sample.features[i], columns[i]) for i in derived(tree, positions_read)]


def as_floats(tree: Tree, features: Sequence[Cells], rows: int) -> Floats:
    """(rows, features) for the kernels, from the cells of `columns_read`. Others are left unset."""
    axes = derived(tree, flatten).axes
    matrix = np.empty((max(len(tree.schema.features), 1), rows))
    matrix[0] = 0  # The kernels load this column at a leaf, to no effect.
    for position, cells in zip(derived(tree, positions_read), features, strict=True):
        axis = axes.get(cells.column.name)
        if axis and axis.ladder is not None:
            matrix[position] = np.where(cells.gaps(), np.nan, _ranks(axis.ladder, cells.values))
        elif cells.mask is not None:
            matrix[position] = np.where(cells.gaps(), np.nan, cells.values)
        else:
            matrix[position] = cells.values
    return matrix.T


def _limit(test: Threshold, axis: Axis | None) -> tuple[float, int]:
    """The greatest float on the low side of a threshold, and the branch of that side."""
    value = test.value if axis is None else axis.position[test.value]
    if test.comparison in ("<", ">="):
        value = math.nextafter(value, -math.inf)
    return value, 1 if test.comparison in (">", ">=") else 0


def _steps(test: Test, axis: Axis | None) -> list[tuple[float, int]]:
    """Ascending bounds, each with the branch of the values that reach no higher."""
    if isinstance(test, Threshold):
        limit, low = _limit(test, axis)
        return [(limit, low), (math.inf, 1 - low)]
    assert axis is not None
    match test:
        case Intervals(_, cuts):
            return [*((axis.position[cut], b) for b, cut in enumerate(cuts)), (math.inf, len(cuts))]
        case Groups(_, groups):
            return sorted((axis.position[x], b) for b, group in enumerate(groups) for x in group)
        case Presence():
            return [(math.inf, 0)]


def _axes(tree: Tree) -> dict[Name, Axis]:
    tests = all_tests(tree)
    numeric = numeric_features(tree.schema)
    cuts: dict[Name, list[Any]] = {
        test.feature: []
        for test in tests
        if not isinstance(test, Threshold)
        or test.feature not in numeric
        or abs(test.value) >= EXACT_IN_FLOAT
    }
    if not cuts:
        return {}
    for test in tests:
        if isinstance(test, Intervals):
            cuts[test.feature] += test.cuts
        elif isinstance(test, Threshold) and test.feature in cuts:
            cuts[test.feature].append(test.value)
    return {name: _axis(tree.schema.feature(name), values) for name, values in cuts.items()}


def _axis(column: Column, cuts: list[Any]) -> Axis:
    if column.has_levels:
        return Axis(column, {level: code for code, level in enumerate(column.levels)})
    numbers = cuts
    if column.kind != "numeric":
        numbers = conform(read_cells(column.name, cuts), column).values.tolist()
    if max(map(abs, numbers), default=0) < EXACT_IN_FLOAT:
        return Axis(column, dict(zip(cuts, numbers, strict=True)))
    ladder = np.array(sorted(set(numbers)), object)
    ranks = _ranks(ladder, np.array(numbers, object)).tolist()
    return Axis(column, dict(zip(cuts, ranks, strict=True)), ladder)


def _ranks(ladder: Array, values: Array) -> Array:
    """Odd for a value that is on the ladder, even for one between two of its rungs."""
    distinct, position = np.unique(values, return_inverse=True)
    exact = distinct.astype(object)
    with np.errstate(invalid="ignore"):
        ranks: Array = ladder.searchsorted(exact, "left") + ladder.searchsorted(exact, "right")
    return ranks[position]
