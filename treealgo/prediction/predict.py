"""`predict`, `predict_proba` and `apply`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.data.cells import Cells
from treealgo.data.matching import read_features
from treealgo.data.sample import Sample
from treealgo.data.tables import read_table
from treealgo.errors import ArgumentError
from treealgo.model.arrays import SPREAD
from treealgo.model.tree import Tree, depth, derived
from treealgo.prediction.answers import answers, class_array, heaviest, predictions
from treealgo.prediction.descent import AFTER, IF_MISSING, IF_UNSEEN, blend, descend
from treealgo.prediction.doubts import warn_of_doubts, warn_of_empty_columns
from treealgo.prediction.flat import FlatTree, flatten
from treealgo.threads import Threads

_BLOCK_ROWS = 16_384

Reader: TypeAlias = Callable[[Tree, Array], Array]


def predict(tree: Tree, X: Any, *, threads: int | None = None) -> Array:
    """The label or the number that the tree gives each row of `X`.

    Columns are matched by name, or by position in an array, and others are ignored. Only
    those that the tree's tests and surrogates read are needed.
    """
    return _in_blocks(_predict, tree, X, threads)


def predict_proba(tree: Tree, X: Any, *, threads: int | None = None) -> Floats:
    """The probability of each class for each row. Columns follow `tree.classes`."""
    if isinstance(tree, Tree) and not tree.classes:
        raise ArgumentError("A regression tree has no class probabilities. Use `predict`.")
    return _in_blocks(_probabilities, tree, X, threads)


def apply(tree: Tree, X: Any, *, threads: int | None = None) -> Ints:
    """The number of the node where each row ends: its position in `walk(tree)`.

    A row that prediction would spread over several branches follows the heaviest.
    """
    return _in_blocks(_apply, tree, X, threads)


def _predict(tree: Tree, matrix: Array) -> Array:
    ends, spread = _descend(derived(tree, flatten), matrix)
    result: Array = derived(tree, predictions).take(ends, mode="wrap")
    if spread:
        rows, mixed = _blend(tree, matrix, ends)
        if tree.classes:
            result[rows] = derived(tree, class_array)[tree.schema.costs.labels(mixed)]
        else:
            result[rows] = mixed[:, 0]
    return result


def _probabilities(tree: Tree, matrix: Array) -> Floats:
    ends, spread = _descend(derived(tree, flatten), matrix)
    result = derived(tree, answers).take(ends, axis=0, mode="wrap")
    if spread:
        rows, mixed = _blend(tree, matrix, ends)
        result[rows] = mixed
    return result


def _apply(tree: Tree, matrix: Array) -> Ints:
    return _descend(derived(tree, _without_spreading), matrix)[0]


def _descend(flat: FlatTree, matrix: Array) -> tuple[Ints, int]:
    ends = np.empty(len(matrix), np.int64)
    spread = descend(matrix, flat.links, flat.limit, flat.probes, flat.bounds, flat.targets, ends)
    return ends, spread


def _blend(tree: Tree, matrix: Array, ends: Ints) -> tuple[Ints, Floats]:
    flat = derived(tree, flatten)
    rows = np.flatnonzero(ends >= len(flat.links))
    expect_work(len(rows) * len(flat.links))
    tests = flat.links, flat.probes, flat.bounds, flat.targets
    forks = ends[rows] - len(flat.links)
    return rows, blend(matrix, *tests, flat.share, derived(tree, answers), rows, forks)


def _without_spreading(tree: Tree) -> FlatTree:
    flat = derived(tree, flatten)
    links = flat.links.copy()
    routes = links[:, IF_MISSING : IF_UNSEEN + 1]
    for fork in np.flatnonzero((routes == SPREAD).any(1)):
        children = [fork + 1]
        while links[children[-1], AFTER] < links[fork, AFTER]:
            children.append(links[children[-1], AFTER])
        routes[fork, routes[fork] == SPREAD] = children[heaviest(flat.share[children].tolist())]
    return evolve(flat, links=links)


def _in_blocks(read: Reader, tree: Tree, X: Any, threads: int | None) -> Array:
    flat, width = derived(tree, flatten), len(tree.schema.features)
    if flat.plain and _is_float_matrix(X, width):
        warn_of_empty_columns(X, flat)
        rows, block = len(X), X.__getitem__
    else:
        rows, features = _read(tree, flat, X)

        def block(part: slice) -> Array:
            size = len(range(rows)[part])
            return flat.matrix([cells.take(part) for cells in features], width, size)

    expect_work(rows * derived(tree, depth))
    if rows <= _BLOCK_ROWS and threads is None:
        return read(tree, block(slice(None)))
    parts = [slice(start, start + _BLOCK_ROWS) for start in range(0, rows or 1, _BLOCK_ROWS)]
    with Threads(threads) as workers:
        first = read(tree, block(parts[0]))  # Alone, so that only one thread derives the tables.
        rest = workers.map(lambda part: read(tree, block(part)), parts[1:], rows)
    return np.concatenate([first, *rest])


def _is_float_matrix(X: Any, width: int) -> bool:
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == width > 0
    return is_matrix and X.dtype.char in "fd" and X.dtype.isnative


def _read(tree: Tree, flat: FlatTree, X: Any) -> tuple[int, Sequence[Cells]]:
    if isinstance(X, Sample):
        return len(X), [X.features[axis.number] for axis in flat.axes]
    table = read_table(X)
    wanted = [axis.column for axis in flat.axes]
    features = read_features(table, tree.schema, wanted)
    warn_of_doubts(tree, table, features)
    return table.rows or 0, features
