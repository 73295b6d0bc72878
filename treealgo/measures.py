"""The textbook's measures, as plain functions of columns. Entropies are in bits.

Every column is read as categories, and a missing value is one more of them.
"""

from typing import Any

import numpy as np

from treealgo.arrays import Floats
from treealgo.contracts import Impurity
from treealgo.criteria import classic
from treealgo.data.cells import read_cells
from treealgo.data.sample import read_sample
from treealgo.errors import ArgumentError, DataError
from treealgo.model.schema import Kind, Name

__all__ = ["conditional_entropy", "entropy", "gain", "gain_ratio", "gini"]


def entropy(y: Any, *, weights: Any = None) -> float:
    """The entropy H(y) = −Σp·log₂p, where p is the share of each class (Shannon 1948).

    - `y`: a class for each row.
    - `weights`: a weight for each row, or 1 for all. A table of counts goes here.

    >>> round(ta.measures.entropy(["yes", "no"], weights=[9, 6]), 3)
    0.971
    """
    return conditional_entropy(y, None, weights=weights)


def conditional_entropy(y: Any, x: Any, *, weights: Any = None) -> float:
    """The conditional entropy H(y | x): the entropy of `y` within each value of `x`, averaged.

    - `y`: a class for each row.
    - `x`: a category for each row.
    - `weights`: a weight for each row, or 1 for all. A table of counts goes here.

    >>> round(ta.measures.conditional_entropy(["yes", "yes", "no", "no"], ["a", "a", "a", "b"]), 3)
    0.689
    """
    return _mean_impurity(classic.entropy, y, x, weights)


def gain(y: Any, x: Any, *, weights: Any = None) -> float:
    """The information gain H(y) − H(y | x), by which ID3 splits (Quinlan 1986).

    - `y`: a class for each row.
    - `x`: a category for each row.
    - `weights`: a weight for each row, or 1 for all. A table of counts goes here.

    >>> round(ta.measures.gain(["yes", "yes", "no", "no"], ["a", "a", "a", "b"]), 3)
    0.311
    """
    return max(0.0, entropy(y, weights=weights) - conditional_entropy(y, x, weights=weights))


def gain_ratio(y: Any, x: Any, *, weights: Any = None) -> float:
    """The information gain over H(x), or 0 if `x` has one value (Quinlan 1986).

    - `y`: a class for each row.
    - `x`: a category for each row.
    - `weights`: a weight for each row, or 1 for all. A table of counts goes here.

    >>> round(ta.measures.gain_ratio(["yes", "yes", "no", "no"], ["a", "a", "a", "b"]), 3)
    0.384
    """
    sizes = _contingency_table(y, x, weights).sum(1)
    split_information = float(classic.bits(sizes / sizes.sum()))
    return gain(y, x, weights=weights) / split_information if split_information else 0.0


def gini(y: Any, x: Any = None, *, weights: Any = None) -> float:
    """The Gini impurity 1 − Σp², where p is the share of each class (Breiman et al. 1984).

    - `y`: a class for each row.
    - `x`: a category for each row. With it, the impurity within each of its values is averaged.
    - `weights`: a weight for each row, or 1 for all. A table of counts goes here.

    >>> round(ta.measures.gini(["yes", "yes", "no", "no"], ["a", "a", "a", "b"]), 3)
    0.333
    """
    return _mean_impurity(classic.gini, y, x, weights)


def _mean_impurity(criterion: Impurity, y: Any, x: Any, weights: Any) -> float:
    table = _contingency_table(y, x, weights)
    sizes = table.sum(1)
    return float((sizes * criterion.of_means(table / sizes[:, None])).sum() / sizes.sum())


def _contingency_table(y: Any, x: Any, weights: Any) -> Floats:
    """The weight of each class, in a row for each value of `x` that occurs."""
    for argument, given in {"y": y, "x": x}.items():
        if isinstance(given, str):
            raise ArgumentError(f"{argument} is {given!r}. Give a column, as in table[{given!r}].")
    if (labels := read_cells("y", y)).column.kind == "numeric" and (labels.values % 1 > 0).any():
        raise DataError(
            "y holds fractions, and should hold a class for each row. For the shares or counts "
            "of classes, write entropy(['yes', 'no'], weights=[0.6, 0.4])."
        )
    X = {} if x is None else {"x": x}
    kinds: dict[Name, Kind] = dict.fromkeys(X, "categorical")
    sample = read_sample(X, y, "classification", weights=weights, kinds=kinds, screen=False)
    codes = np.zeros(len(sample), int) if x is None else sample.features[0].values
    row = np.unique(codes, return_inverse=True)[1]
    table = np.zeros((row.max() + 1, len(sample.schema.classes)))
    np.add.at(table, (row, sample.y), sample.weights)
    return table
