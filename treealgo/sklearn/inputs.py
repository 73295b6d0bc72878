"""X and y, checked as scikit-learn checks them, but with every column left in its own type."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import frozen
from narwhals.stable.v2.dependencies import is_into_dataframe
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, validate_data

from treealgo.arrays import Array, Bools
from treealgo.contracts import Algorithm
from treealgo.contracts.algorithm import side_columns
from treealgo.data.arguments import name_of, read_weights
from treealgo.data.cells import Cells
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, read_sample
from treealgo.data.sorts import is_gap, sort_of
from treealgo.data.tables import Table, read_table
from treealgo.errors import ArgumentError, DataError
from treealgo.model.schema import Name
from treealgo.model.targets import side_by_side

# Growth makes a sparse matrix dense, at about 24 bytes a cell.
_MOST_SPARSE_CELLS = 250_000_000


@frozen(eq=False)
class Data:
    """What an estimator learns from. As in scikit-learn, shares and positions refer to the `table`.

    The `sample` has just its features, and the rows that are `used` because they have weight. `y`
    has every row's numbers, or its positions in the `classes` of each target.
    """

    table: Table
    sample: Sample
    used: Bools
    y: Array
    classes: Sequence[Sequence[Any]]

    @classmethod
    def read(
        cls,
        table: Table,
        targets: Sequence[Cells],
        weights: Any,
        algorithm: Algorithm,
        kinds: Mapping[Name, KindChoice] | None,
        classes: Sequence[Sequence[Any]] = (),
    ) -> "Data":
        sample = read_sample(
            table,
            targets[0] if len(targets) == 1 else {cells.column.name: cells for cells in targets},
            algorithm.criterion.statistic.task,
            weights=weights,
            side=side_columns(algorithm),
            kinds=kinds,
        )
        y = side_by_side([cells.values for cells in targets])
        used = np.ones(len(y), bool)
        if len(sample) < len(y):
            used = read_weights(table, weights, len(y))[0] > 0
        return cls(table, sample, used, y, classes)

    @classmethod
    def of(cls, sample: Sample) -> "Data":
        """A sample that is the whole table."""
        features = {cells.column.name: cells for cells in sample.features}
        table = Table(tuple(features), len(sample), features.__getitem__)
        classes = [target.levels for target in sample.schema.targets]
        return cls(table, sample, np.ones(len(sample), bool), sample.y, classes)


def checked_table(estimator: Any, X: Any, *, reset: bool) -> Any:
    """A frame as it is, and anything else as columns. `reset`, in `fit`, records those."""
    if isinstance(X, Mapping) and not issparse(X):
        raise ArgumentError("X is a dict. Give an estimator a frame or an array, or use `grow`.")
    if issparse(X):
        if reset:
            _check_size(X.shape)
        X = check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False)
    elif not is_into_dataframe(X):
        X = _array(estimator, X)
    X = validate_data(estimator, X, reset=reset, skip_check_array=True)
    if not issparse(X):
        return X
    return X.toarray() if reset else _on_demand(X)


def checked_targets(estimator: Any, y: Any, dtype: type | None) -> dict[str, Array]:
    """The values of each target, under the name that `grow` would give it."""
    if y is None:
        raise ArgumentError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    if isinstance(y, str):
        raise ArgumentError(f"y is a name. An estimator takes the values, as in X.pop({y!r}).")
    checked = partial(
        check_array, ensure_2d=False, dtype=dtype, input_name="y", estimator=estimator
    )
    if is_into_dataframe(y) and len((table := read_table(y)).names) > 1:  # Each keeps its type.
        return {str(name): checked(table.source(name)) for name in table.names}
    values = checked(y.toarray() if issparse(y) else y)
    columns = values.reshape(len(values), -1).T
    if len(columns) == 1:
        return {name_of(y): columns[0]}
    return {f"y{number}": column for number, column in enumerate(columns)}


def _check_size(shape: tuple[int, ...]) -> None:
    if (cells := math.prod(shape)) > _MOST_SPARSE_CELLS:
        raise DataError(
            f"X is a sparse matrix of shape {shape}. Growth makes it dense, and its {cells:,} "
            f"cells pass the limit of {_MOST_SPARSE_CELLS:,}. Select fewer columns first, as "
            "with SelectKBest, or pass X.toarray() if there is memory for it."
        )


def _on_demand(matrix: Any) -> Table:
    """A sparse matrix of which only the columns that a tree tests are ever made dense."""
    rows, width = matrix.shape
    return Table(tuple(range(width)), rows, lambda column: matrix[:, [column]].toarray().ravel())


def _array(estimator: Any, X: Any) -> Array:
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, object)  # Or the numbers among the text would become text.
    array: Array = check_array(X, dtype=None, ensure_all_finite=False, estimator=estimator)
    if array.dtype == object:
        for cell in {type(cell): cell for cell in array.flat}.values():
            if sort_of(type(cell)) is None and not is_gap(cell):
                raise ArgumentError(
                    f"X holds a {type(cell).__name__}. Each cell of that argument must be a "
                    "string, a number, a boolean, a date or a duration."
                )
    return array
