"""A tree's tests as the numbers that the kernels compare, and rows as the floats that they read."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.data.cells import Cells, read_cells
from treealgo.data.kinds import conform
from treealgo.data.sample import Sample, in_levels_of
from treealgo.model.conditions import COMPARISONS, Groups, Intervals, Presence, Test, Threshold
from treealgo.model.schema import EXACT_IN_FLOAT, Column, Name, feature_positions, numeric_features
from treealgo.model.tree import Tree, derived, features_read, node_arrays, unpacked_tests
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
# For each of the `COMPARISONS`: whether a value at the threshold goes high, and the low branch.
_IS_STRICT = np.array([each in ("<", ">=") for each in COMPARISONS])
_LOW_BRANCH = np.array([each in (">", ">=") for each in COMPARISONS], np.int32)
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
    """A tree made ready for rows. It has several `roots` if it is a forest, joined end to end.

    `axes` leaves out the commonest features: numbers that are tested only by thresholds which
    floats hold exactly. `reads_floats` says that an array of floats can be read as it is.
    """

    routing: Routing
    roots: Ints
    depth: int
    axes: Mapping[Name, Axis]
    reads_floats: bool


def flatten(tree: Tree) -> FlatTree:
    arrays = node_arrays(tree)
    size = len(arrays)
    links = np.zeros((size + 1, len(LINK)), np.int32)
    links[:-1, COLUMN] = np.maximum(arrays.feature, 0)
    links[:-1, FLIPPED] = _LOW_BRANCH.take(arrays.comparison)
    limit = arrays.threshold.copy()
    np.nextafter(limit, -np.inf, out=limit, where=_IS_STRICT.take(arrays.comparison))
    routing = Routing(
        links,
        limit,
        probes=_NO_PROBES,
        steps=_NO_STEPS,
        children=np.empty(size - 1, np.int32),
        shares=np.empty(size - 1),
    )

    # So far it has the plain thresholds, which are often all that there is.
    axes = {}
    if others := unpacked_tests(tree):
        axes = _axes(tree, others)
        routing = _with_other_tests(routing, tree, axes)

    expect_work(size)
    depth = link(arrays.after, arrays.weight, arrays.missing, arrays.unseen, tuple(routing))
    reads_floats = all(a.column.kind == "numeric" and a.ladder is None for a in axes.values())
    return FlatTree(routing, _roots(arrays.after), depth, axes, reads_floats)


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


def _roots(after: Ints) -> Ints:
    """The nodes that have no parent. Each comes where the tree before it ends."""
    roots = [0]
    while (end := after.item(roots[-1])) < len(after):
        roots.append(end)
    return np.array(roots, np.int64)


def _with_other_tests(routing: Routing, tree: Tree, axes: Mapping[Name, Axis]) -> Routing:
    """Add the surrogates, and the tests that are not plain or that read a feature with an axis."""
    arrays = node_arrays(tree)
    positions = feature_positions(tree.schema)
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

    is_other = arrays.other_test.astype(bool) | arrays.surrogates.astype(bool)
    forks = np.flatnonzero(is_other | _reads_any(tree, axes))
    for fork, test in zip(forks.tolist(), arrays.tests(tree.schema, forks), strict=True):
        axis = axes.get(test.feature)
        if axis is None or (isinstance(test, Threshold) and not axis.column.has_levels):
            routing.limit[fork], routing.links[fork, FLIPPED] = _limit(test, axis)
        else:
            add_probe(test)
        for surrogate in arrays.surrogates[fork]:
            add_probe(surrogate.test, surrogate.branches)
        routing.links[fork + 1, PROBE] = len(probes)
    if not probes:
        return routing
    return routing._replace(probes=np.array(probes, np.int32), steps=np.array(steps, float))


def _reads_any(tree: Tree, names: Iterable[Name]) -> Bools:
    """Whether each node's own test reads one of these features."""
    positions = feature_positions(tree.schema)
    return np.isin(node_arrays(tree).feature, [positions[name] for name in names])


def _limit(test: Threshold, axis: Axis | None) -> tuple[float, int]:
    """The greatest float on the low side of a threshold, and the branch of that side."""
    value = test.value if axis is None else axis.position[test.value]
    comparison = COMPARISONS.index(test.comparison)
    if _IS_STRICT[comparison]:
        value = math.nextafter(value, -math.inf)
    return value, _LOW_BRANCH.item(comparison)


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


def _axes(tree: Tree, others: list[Test]) -> dict[Name, Axis]:
    """Only the `others`, which are the unpacked tests, can give a feature an axis."""
    numeric = numeric_features(tree.schema)
    cuts: dict[Name, list[Any]] = {
        test.feature: []
        for test in others
        if not isinstance(test, Threshold)
        or test.feature not in numeric
        or abs(test.value) >= EXACT_IN_FLOAT
    }
    arrays = node_arrays(tree)
    plain = arrays.tests(tree.schema, _reads_any(tree, cuts) & ~np.isnan(arrays.threshold))
    for test in others + plain:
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
