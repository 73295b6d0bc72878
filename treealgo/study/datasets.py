"""The data sets of a study, and how they are divided into folds."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from attrs import field, frozen
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from treealgo.arrays import Array, Ints
from treealgo.contracts import Algorithm
from treealgo.contracts.algorithm import side_columns
from treealgo.data.arguments import are_equal, read_arguments, read_weights
from treealgo.data.cells import Cells, decode
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, read_kinds, read_sample
from treealgo.data.tables import read_table
from treealgo.errors import DataError
from treealgo.model.schema import Column, Name
from treealgo.model.targets import by_target


@frozen(eq=False)
class Dataset:
    """A data set for `compare` that needs more than a pair `(X, y)`.

    - `X`: a table of any sort that `grow` takes.
    - `y`, `weights`: a value for each row, or the name of a column of `X`. The weights count
      in the scores too, and a row of weight 0 is in no fold.
    - `kinds`: for any column, its kind, or its levels in order.

    >>> from treealgo.study import Dataset, compare
    >>> zones = Dataset({"zone": [1, 2, 3] * 4}, list("aba" * 4), kinds={"zone": "categorical"})
    >>> compare(["cart"], {"zones": zones}, folds=2, progress=False)
    <Study: algorithms=1, datasets=1, trials=2, failed=0>
    """

    X: Any
    y: Any
    weights: Any = field(default=None, kw_only=True)
    kinds: Mapping[Name, KindChoice] | None = field(default=None, kw_only=True)


def encode(data: Dataset, algorithm: Algorithm) -> Sample:
    task = algorithm.criterion.statistic.task
    side = side_columns(algorithm)
    return read_sample(data.X, data.y, task, weights=data.weights, side=side, kinds=data.kinds)


def row_numbers(data: Dataset, sample: Sample) -> Ints:
    """Where in the table each row of the sample stands. Those of no weight were left out."""
    if data.weights is None:
        return np.arange(len(sample))
    weights, _ = read_weights(read_table(data.X), data.weights, None)
    return np.flatnonzero(weights)


def raw_features(data: Dataset, sample: Sample) -> Any:
    """X as the user gave it, with the sample's rows, and without the targets and the weights.

    A frame or an array keeps its type, and any other table becomes a pandas frame.
    Text that the trees leave out stays, since a pipeline may read it. A copy of a target goes.
    """
    table = read_table(data.X)
    given = read_arguments(table, data.y, data.weights, read_kinds(data.kinds))
    used = {*sample.side, *(column.name for column in sample.schema.features)}

    def is_feature(name: Name) -> bool:
        if name in used or name in given.columns:
            return name not in given.columns
        return not any(are_equal(table.cells(name), target) for target in given.targets)

    names = list(filter(is_feature, table.names))
    X: Any
    if isinstance(data.X, np.ndarray) and table.positional:
        X = data.X[:, np.array(names, int)]
    elif isinstance(frame := nw.from_native(data.X, pass_through=True), nw.DataFrame):
        position = {name: number for number, name in enumerate(table.names)}
        X = frame[:, [position[name] for name in names]].to_native()
    else:
        X = pd.DataFrame(
            {name: _as_series(table.cells(name)) for name in names}, range(len(given.weights))
        )
    return take_rows(X, row_numbers(data, sample))


def _as_series(cells: Cells) -> Any:
    """A column with NaN for a missing value, which is what scikit-learn's imputers look for."""
    known = np.flatnonzero(~cells.gaps())
    return pd.Series(decode(cells.column, cells.values[known]), known)


def take_rows(X: Any, rows: Ints) -> Any:
    """Some rows of what `raw_features` gave."""
    return X[rows] if isinstance(X, np.ndarray) else nw.from_native(X)[rows].to_native()


def labels_of(targets: Sequence[Column], y: Array) -> Array:
    """The labels that positions among the classes stand for. Numbers stay as they are."""
    if not targets[0].levels:
        return y
    pairs = zip(targets, by_target(y), strict=True)
    labels = [np.array(target.levels)[own] for target, own in pairs]
    if len(labels) == 1:
        return labels[0]
    are_alike = len({each.dtype.kind for each in labels}) == 1  # Or 1 might become "1".
    return np.stack(labels, 1, dtype=None if are_alike else object)


def held_out(sample: Sample, folds: int, repeats: int, seed: int) -> list[Ints]:
    """The test rows of each fold of each repeat. Stratified if any class can reach every fold."""
    if len(sample) < folds:
        raise DataError(f"{len(sample)} rows cannot fill {folds} folds. Ask for fewer folds.")
    strata = sample.y
    if strata.ndim > 1:  # Each combination of labels counts as a class.
        strata = np.unique(strata, axis=0, return_inverse=True)[1].ravel()
    stratified = sample.schema.classes and np.bincount(strata).max() >= folds
    divider = RepeatedStratifiedKFold if stratified else RepeatedKFold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        warnings.filterwarnings("ignore", "The number of unique classes")
        plan = divider(n_splits=folds, n_repeats=repeats, random_state=seed)
        return [test for _, test in plan.split(strata, strata)]
