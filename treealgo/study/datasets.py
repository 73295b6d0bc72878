"""The data sets of a study, and how they are divided into folds."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import field, frozen
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from treealgo.arrays import Ints
from treealgo.contracts import Algorithm
from treealgo.contracts.algorithm import side_columns
from treealgo.data.arguments import read_weights
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, read_sample
from treealgo.data.tables import read_table
from treealgo.errors import DataError
from treealgo.model.schema import Name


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
