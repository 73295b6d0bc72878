"""`predict`, `predict_proba` and `apply`, for a tree or a forest."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.data.cells import Cells
from treealgo.data.matching import read_features
from treealgo.data.sample import Sample
from treealgo.data.tables import read_table
from treealgo.model.arrays import SPREAD
from treealgo.model.forest import Forest, derived_from
from treealgo.model.tree import Tree, derived
from treealgo.prediction.answers import (
    answers,
    decide,
    heaviest_branches,
    predictions,
    require_probabilities,
)
from treealgo.prediction.bags import Bags, bagging_of, require_training_table
from treealgo.prediction.descent import ABSTAINS, MISSING, UNSEEN, blend, descend
from treealgo.prediction.doubts import warn_of_doubts, warn_of_empty_columns
from treealgo.prediction.flat import FlatTree, as_floats, cells_read, columns_read, flatten
from treealgo.prediction.joining import joined, joined_answers
from treealgo.threads import Threads

# Rows go in blocks. A forest's are shorter, since it notes where each row ends in every tree.
_BLOCK_ROWS = 16_384
_BLOCK_ENDS = 2**18
_ALL = slice(None)

# From a tree or forest, and a block of rows as floats, to the result for those rows.
Reader: TypeAlias = Callable[..., Array]


def predict(
    tree: Tree | Forest, X: Any, *, threads: int | None = None, out_of_bag: bool = False
) -> Array:
    """Return the label or number that a tree or forest gives each row, in the shape (rows,).

    For several targets the shape is (rows, targets), and for a leaf model that gives a vector it
    is (rows, entries), in the order of `tree.schema.output.names`.

    - `X`: a table of any sort that `grow` takes. Columns are matched by name, or by position in an
      array, and others are ignored. Only those that some test or surrogate reads are needed.
    - `threads`: the most threads to use. By default a large table gets one for each core.
    - `out_of_bag`: whether each row is left to the trees of a forest that did not draw it. `X`
      must be the training table. A row that every tree drew gets NaN, or `None` for a label, with
      a warning.

    A forest averages its trees' numbers, vectors or probabilities, and then chooses a class as a
    leaf does. So does a tree over the leaves of a row that a missing value spreads.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"])
    >>> ta.predict(tree, {"x": [0, 9]}).tolist()
    ['a', 'b']
    """
    if out_of_bag:
        return _out_of_bag(_vote, tree, X, threads)
    return _read_rows(_vote if isinstance(tree, Forest) else _predict, tree, X, threads)


def predict_proba(
    tree: Tree | Forest, X: Any, *, threads: int | None = None, out_of_bag: bool = False
) -> Floats:
    """Return the probability of each class for each row, as an array of shape (rows, classes).

    Columns follow `tree.classes`. A leaf's probabilities are its leaf model's: by default the
    shares of its counts, after any priors. A forest gives the mean of its trees'. The other
    arguments are as for `predict`.

    >>> tree = ta.grow({"x": [1, 1, 2, 2]}, ["a", "b", "b", "b"])
    >>> ta.predict_proba(tree, {"x": [1, 2]}).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    if isinstance(tree, Tree | Forest):
        require_probabilities(tree, cure="Use `predict`.")
    if out_of_bag:
        return _out_of_bag(_average, tree, X, threads)
    return _read_rows(_average if isinstance(tree, Forest) else _probabilities, tree, X, threads)


def apply(tree: Tree | Forest, X: Any, *, threads: int | None = None) -> Ints:
    """Return the number of the node where each row ends: (rows,), or (rows, trees) for a forest.

    A node's number is its position in `walk` of its tree. A row that prediction would spread over
    several branches follows the heaviest. `X` and `threads` are as for `predict`.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"])
    >>> ta.apply(tree, {"x": [0, 9]}).tolist()
    [1, 2]
    """
    return _read_rows(_apply, tree, X, threads)


def _predict(tree: Tree, matrix: Array) -> Array:
    ends, spread = _descend(derived(tree, flatten), matrix)
    result: Array = derived(tree, predictions).take(ends[0], axis=0, mode="wrap")
    if spread:
        rows, mixed = _blend_spread_rows(tree, matrix, ends)
        result[rows] = decide(tree, mixed)
    return result


def _probabilities(tree: Tree, matrix: Array) -> Floats:
    ends, spread = _descend(derived(tree, flatten), matrix)
    result: Floats = derived(tree, answers).take(ends[0], axis=0, mode="wrap")
    if spread:
        rows, mixed = _blend_spread_rows(tree, matrix, ends)
        result[rows] = mixed
    return result


def _vote(forest: Forest, matrix: Array, in_bag: Bools | None = None) -> Array:
    # All the trees have the same classes and loss matrix, so any of them can decide.
    return decide(forest.trees[0], _average(forest, matrix, in_bag))


def _average(forest: Forest, matrix: Array, in_bag: Bools | None = None) -> Floats:
    """The mean of the trees' answers, without those that have the row `in_bag`: (trees, rows)."""
    flat = derived(joined(forest), flatten)
    of_nodes = derived_from(forest, joined_answers)
    ends, spread = _descend(flat, matrix)
    voters: Any = len(ends)
    if in_bag is not None:
        ends[in_bag] = ABSTAINS
        voters = np.maximum(voters - in_bag.sum(0), 1)[:, None]
    expect_work(ends.size * of_nodes.shape[1] + spread * len(of_nodes) // len(ends))
    mean: Floats = blend(matrix, flat.routing, of_nodes, np.arange(len(matrix)), ends) / voters
    return mean


def _apply(model: Tree | Forest, matrix: Array) -> Ints:
    flat = derived(joined(model), _without_spreading)
    ends, _ = _descend(flat, matrix)
    numbers: Ints = ends.T - flat.roots if isinstance(model, Forest) else ends[0]
    return numbers


def _descend(flat: FlatTree, matrix: Array) -> tuple[Ints, int]:
    """Where each row ends in each tree, as (trees, rows), and how many must be spread there."""
    ends = np.empty((len(flat.roots), len(matrix)), np.int64)
    return ends, descend(matrix, tuple(flat.routing), flat.roots, ends)


def _blend_spread_rows(tree: Tree, matrix: Array, ends: Ints) -> tuple[Ints, Floats]:
    """The rows that must be spread, and their answers."""
    routing = derived(tree, flatten).routing
    nodes = len(routing.limit)
    rows = np.flatnonzero(ends >= nodes)
    expect_work(len(rows) * nodes)  # Such a row may visit every node, and not just one path.
    return rows, blend(matrix, routing, derived(tree, answers), rows, ends)


def _without_spreading(tree: Tree) -> FlatTree:
    """The flat tree in which a row that would be spread takes the heaviest branch."""
    flat = derived(tree, flatten)
    routing = flat.routing
    links = routing.links.copy()
    routes = links[:-1, MISSING : UNSEEN + 1]  # The last row of links is no node's.
    routes[:] = np.where(routes == SPREAD, heaviest_branches(tree)[:, None], routes)
    return evolve(flat, routing=routing._replace(links=links))


def _read_rows(read: Reader, model: Tree | Forest, X: Any, threads: int | None) -> Array:
    tree = joined(model)
    flat = derived(tree, flatten)
    if flat.reads_floats and _is_float_matrix(X, len(tree.schema.features)):
        rows = len(X)
        if rows > 1:
            warn_of_empty_columns(tree, X)
        block = X.__getitem__
    else:
        rows, features = _read(tree, X)
        block = partial(_block, tree, rows, features)
    return _in_blocks(lambda part: read(model, block(part)), flat, rows, threads)


def _out_of_bag(read: Reader, model: Tree | Forest, X: Any, threads: int | None) -> Array:
    bagging = bagging_of(model)
    tree = joined(model)
    rows, features = _read(tree, X)
    require_training_table(bagging, rows, features)
    bags = Bags.of(bagging)

    def read_part(part: slice) -> Array:
        return read(model, _block(tree, rows, features, part), bags.hold(part))

    result = _in_blocks(read_part, derived(tree, flatten), rows, threads)
    return bags.blanked(result, labels=read is _vote and model.schema.output.kind == "class")


def _in_blocks(
    read: Callable[[slice], Array], flat: FlatTree, rows: int, threads: int | None
) -> Array:
    trees = len(flat.roots)
    expect_work(rows * trees * flat.depth)
    size = min(_BLOCK_ROWS, _BLOCK_ENDS // trees + 1)
    if rows <= size and threads is None:
        return read(_ALL)
    parts = [slice(start, start + size) for start in range(0, rows or 1, size)]
    with Threads(threads) as workers:
        first = read(parts[0])  # It goes alone, so that only one thread derives the tables.
        rest = workers.map(read, parts[1:], rows * trees)
    return np.concatenate([first, *rest])


def _block(tree: Tree, rows: int, features: Sequence[Cells], part: slice) -> Floats:
    return as_floats(tree, [cells.take(part) for cells in features], len(range(rows)[part]))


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
