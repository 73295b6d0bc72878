"""`predict`, `predict_proba` and `apply`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.data.cells import Cells
from treealgo.data.matching import read_features
from treealgo.data.sample import Sample
from treealgo.data.tables import read_table
from treealgo.errors import ArgumentError
from treealgo.model.arrays import SPREAD
from treealgo.model.tree import Tree, derived
from treealgo.prediction.answers import answers, decide, heaviest, predictions
from treealgo.prediction.descent import CHILD, MISSING, UNSEEN, Routing, blend, descend
from treealgo.prediction.doubts import warn_of_doubts, warn_of_empty_columns
from treealgo.prediction.flat import as_floats, cells_read, columns_read, flatten
from treealgo.threads import Threads

_BLOCK_ROWS = 16_384
_ALL = slice(None)
_ROOT = np.zeros(1, np.int64)

Reader: TypeAlias = Callable[[Tree, Array], Array]


def predict(tree: Tree, X: Any, *, threads: int | None = None) -> Array:
    """Return the label or the number that a tree gives each row, as an array of shape (rows,).

    For several targets the shape is (rows, targets), and for a leaf model that gives a vector it
    is (rows, entries), in the order of `tree.schema.output.names`.

    - `X`: a table of any sort that `grow` takes. Columns are matched by name, or by position in an
      array, and others are ignored. Only those that some test or surrogate reads are needed.
    - `threads`: the most threads to use. By default a large table gets one for each core.

    A row that a missing value spreads over several branches gets the class with the best vote, or
    the mean, over the leaves that it reaches.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"])
    >>> ta.predict(tree, {"x": [0, 9]}).tolist()
    ['a', 'b']
    """
    return _in_blocks(_predict, tree, X, threads)


def predict_proba(tree: Tree, X: Any, *, threads: int | None = None) -> Floats:
    """Return the probability of each class for each row, as an array of shape (rows, classes).

    Columns follow `tree.classes`. A leaf's probabilities are its leaf model's: by default the
    shares of its counts, after any priors. `X` and `threads` are as for `predict`.

    >>> tree = ta.grow({"x": [1, 1, 2, 2]}, ["a", "b", "b", "b"])
    >>> ta.predict_proba(tree, {"x": [1, 2]}).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    if isinstance(tree, Tree) and (output := tree.schema.output).kind != "class":
        what = f"A tree whose leaves give {output.model}" if tree.classes else "A regression tree"
        raise ArgumentError(f"{what} has no class probabilities. Use `predict`.")
    return _in_blocks(_probabilities, tree, X, threads)


def apply(tree: Tree, X: Any, *, threads: int | None = None) -> Ints:
    """Return the number of the node where each row ends, as an array of shape (rows,).

    A node's number is its position in `walk(tree)`. A row that prediction would spread over several
    branches follows the heaviest. `X` and `threads` are as for `predict`.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"])
    >>> ta.apply(tree, {"x": [0, 9]}).tolist()
    [1, 2]
    """
    return _in_blocks(_apply, tree, X, threads)


def _predict(tree: Tree, matrix: Array) -> Array:
    ends, spread = _descend(derived(tree, flatten).routing, matrix)
    result: Array = derived(tree, predictions).take(ends, axis=0, mode="wrap")
    if spread:
        rows, mixed = _blend(tree, matrix, ends)
        result[rows] = decide(tree, mixed)
    return result


def _probabilities(tree: Tree, matrix: Array) -> Floats:
    ends, spread = _descend(derived(tree, flatten).routing, matrix)
    result = derived(tree, answers).take(ends, axis=0, mode="wrap")
    if spread:
        rows, mixed = _blend(tree, matrix, ends)
        result[rows] = mixed
    return result


def _apply(tree: Tree, matrix: Array) -> Ints:
    return _descend(derived(tree, _without_spreading), matrix)[0]


def _descend(routing: Routing, matrix: Array) -> tuple[Ints, int]:
    ends = np.empty((1, len(matrix)), np.int64)
    return ends[0], descend(matrix, tuple(routing), _ROOT, ends)


def _blend(tree: Tree, matrix: Array, ends: Ints) -> tuple[Ints, Floats]:
    """The rows that must be spread, and their answers."""
    routing = derived(tree, flatten).routing
    nodes = len(routing.limit)
    rows = np.flatnonzero(ends >= nodes)
    expect_work(len(rows) * nodes)  # Such a row may visit every node, and not just one path.
    return rows, blend(matrix, routing, derived(tree, answers), rows, ends[None])


def _without_spreading(tree: Tree) -> Routing:
    """The routing in which a row that would be spread takes the heaviest branch."""
    routing = derived(tree, flatten).routing
    links = routing.links.copy()
    routes = links[:, MISSING : UNSEEN + 1]
    for fork in np.flatnonzero((routes == SPREAD).any(1)):
        shares = routing.shares[links[fork, CHILD] : links[fork + 1, CHILD]]
        routes[fork, routes[fork] == SPREAD] = heaviest(shares.tolist())
    return routing._replace(links=links)


def _in_blocks(read: Reader, tree: Tree, X: Any, threads: int | None) -> Array:
    flat = derived(tree, flatten)
    if flat.reads_floats and _is_float_matrix(X, len(tree.schema.features)):
        rows = len(X)
        if rows > 1:
            warn_of_empty_columns(tree, X)
        block = X.__getitem__
    else:
        rows, features = _read(tree, X)

        def block(part: slice) -> Array:
            return as_floats(tree, [cells.take(part) for cells in features], len(range(rows)[part]))

    expect_work(rows * flat.depth)
    if rows <= _BLOCK_ROWS and threads is None:
        return read(tree, block(_ALL))
    parts = [slice(start, start + _BLOCK_ROWS) for start in range(0, rows or 1, _BLOCK_ROWS)]
    with Threads(threads) as workers:
        # The first goes alone, so that only one thread derives the tables.
        first = read(tree, block(parts[0]))
        rest = workers.map(lambda part: read(tree, block(part)), parts[1:], rows)
    return np.concatenate([first, *rest])


def _is_float_matrix(X: Any, width: int) -> bool:
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == width > 0
    return is_matrix and X.dtype.char in "fd" and X.dtype.isnative


def _read(tree: Tree, X: Any) -> tuple[int, Sequence[Cells]]:
    if isinstance(X, Sample):
        return len(X), cells_read(tree, X)
    table = read_table(X)
    features = read_features(table, tree.schema, derived(tree, columns_read))
    warn_of_doubts(tree, table, features)
    return table.rows or 0, features
