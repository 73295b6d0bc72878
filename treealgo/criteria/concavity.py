"""Which criteria are functions of class proportions, and where to try whether one is concave."""

import numpy as np

from treealgo.arrays import Floats
from treealgo.contracts import Criterion, Impurity
from treealgo.contracts.asking import overrides
from treealgo.contracts.statistic import classes
from treealgo.criteria.combinators import charged


def class_impurity(criterion: Criterion) -> Impurity | None:
    """The impurity of classes whose fall ranks candidates as the criterion does, if any.

    Of any other criterion, `concave` says nothing about the cuts of a column.
    """
    if type(criterion) is charged:  # The charge comes later, and only for the best cut.
        return class_impurity(criterion.criterion)
    if not isinstance(criterion, Impurity) or overrides(criterion, Impurity, "score"):
        return None
    return criterion if criterion.statistic == classes else None


def spread_proportions(width: int, number: int) -> Floats:
    """Class proportions from even to nearly pure, some with a class absent: (number, width)."""
    random = np.random.default_rng(0)
    weights = random.random((number, width)) ** np.geomspace(1, 16, number)[:, None]
    weights[np.arange(0, number, 4), random.integers(width, size=number)[::4]] = 0
    proportions: Floats = weights / weights.sum(1, keepdims=True)
    return proportions
