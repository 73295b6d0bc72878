"""Reading a matrix of weights, with a row for each of many trees."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from treealgo.arrays import Array
from treealgo.contracts import Algorithm, LeafModel
from treealgo.contracts.algorithm import side_columns
from treealgo.data.cells import read_cells
from treealgo.data.checks import MAX_MAGNITUDE, check_weights
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, has_own_levels, read_sample
from treealgo.engine.codes import codes_present, trees_alike
from treealgo.engine.values import named_output
from treealgo.errors import DataError
from treealgo.model.schema import Name


def read_weight_rows(
    X: Any, y: Any, algorithm: Algorithm, weights: Any, kinds: Mapping[Name, KindChoice] | None
) -> tuple[Sample, Array]:
    """The rows that some tree gives weight, and their weights: (trees, rows)."""
    weights = as_weight_matrix(weights)
    is_used = weights.any(0) if len(weights) else np.ones(weights.shape[1], bool)
    task = algorithm.criterion.statistic.task
    table = read_sample(X, y, task, side=side_columns(algorithm), kinds=kinds, rows=is_used)
    return table, weights if is_used.all() else weights[:, is_used]


def by_classes(
    table: Sample, weights: Array, leaf: LeafModel
) -> Iterator[tuple[list[int], Sample, Array]]:
    """The trees that can grow together, with their table and weights.

    Their rows have the same classes and side levels, which decide the width of the sums. A leaf
    model that names its outputs by the rows themselves may give each tree another width.
    """
    columns = list(filter(has_own_levels, table.side.values()))
    if table.schema.classes:
        columns += [target for target in table.targets() if not target.declared]
    is_used = weights > 0
    present = [codes_present(each.values, len(each.column.levels), is_used) for each in columns]
    if leaf.raw and named_output(leaf, table).model:
        present.append(is_used)
    alike = trees_alike(present, len(weights))
    if len(alike) == 1:
        yield list(range(len(weights))), table, weights
        return
    for trees in alike:
        rows: Array = np.any(is_used[trees], axis=0)
        yield trees, table.narrowed(rows), weights[trees][:, rows]


def as_weight_matrix(weights: Any, rows: int | None = None) -> Array:
    """Checked weights. Whole numbers and booleans keep their type, which takes less memory."""
    cure = "Give a matrix of numbers, with a row for each tree and a column for each row of X."
    try:
        matrix = np.asarray(weights)
        if matrix.dtype.kind not in "biuf" or np.ma.is_masked(weights):
            matrix = np.ma.filled(np.ma.array(weights, float), np.nan)
    except (TypeError, ValueError):
        raise DataError(f"weights is {weights!r:.80}. {cure}") from None
    if matrix.ndim != 2 or rows not in (None, matrix.shape[1]):
        raise DataError(f"weights has shape {matrix.shape}. {cure}")

    # The least weight that is not 0 is NaN or too low in a row with a NaN or a negative weight.
    most = matrix.max(1, initial=0).astype(float)
    least = matrix.min(1, where=matrix != 0, initial=1).astype(float)
    is_sound = (most > 0) & (most <= MAX_MAGNITUDE) & (least >= 1 / MAX_MAGNITUDE)
    for tree in np.flatnonzero(~is_sound):
        try:
            check_weights(read_cells("weights", matrix[tree]))
        except DataError as error:
            raise DataError(f"For tree {tree}: {error}") from None
    return matrix
