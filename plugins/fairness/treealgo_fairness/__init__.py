"""Fairness-aware splitting: prefer splits that tell of the class and not of a protected group."""

from typing import Any, ClassVar, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

import treealgo as ta
from treealgo.contracts import Criterion, Impurity, Rows, Splits, Statistic, Terms
from treealgo.criteria import entropy, weighted_sum

__all__ = ["class_gain", "fair", "group_gain"]

Floats: TypeAlias = NDArray[np.floating[Any]]


@frozen
class ClassesAndGroups(Statistic):
    """The weight of each class, then of each group. Zeros pad the two halves to one width."""

    protected: str | int

    @property
    def side(self) -> tuple[str | int, ...]:
        return (self.protected,)

    def measure(self, rows: Rows) -> Terms:
        group, levels = rows.side(self.protected), rows.levels(self.protected)
        if not levels and not np.isin(group, (0, 1)).all():
            raise ta.DataError(
                f"Column {self.protected!r} holds numbers other than 0 and 1. If they name groups, "
                f"give kinds={{{self.protected!r}: 'categorical'}}. Otherwise put them in bands."
            )
        half = np.arange(max(len(rows.classes), len(levels), 2))
        values = np.hstack([rows.y[:, None] == half, group[:, None] == half])
        return Terms(values.shape[1], values=values.astype(float))


@frozen
class _Gain(Impurity):
    half: ClassVar[int]

    protected: str | int = "group"

    @property
    def statistic(self) -> Statistic:
        return ClassesAndGroups(self.protected)

    def of_means(self, p: Floats) -> Floats:
        return entropy.of_means(np.split(p, 2, -1)[self.half])

    def score(self, splits: Splits) -> Floats:
        # Rows of one class are not pure while their groups differ, yet leave nothing to predict.
        classes = np.count_nonzero(np.split(splits.parent, 2, -1)[0], axis=-1)
        return np.where(classes > 1, super().score(splits), -np.inf)


@frozen
class class_gain(_Gain):
    """Information gain about the class, in a form that combines with `group_gain`."""

    half = 0


@frozen
class group_gain(_Gain):
    """Information gain about the protected group."""

    half = 1


def fair(protected: str | int = "group", strength: float = 1) -> Criterion:
    """Gain about the class, less `strength` times gain about the protected column.

    With a strength of 1 this is the IGC − IGS of Kamiran, Calders and Pechenizkiy (2010).
    """
    if not strength >= 0:
        raise ta.ArgumentError(f"fair got strength={strength!r}. Give a number of at least 0.")
    return weighted_sum([class_gain(protected), group_gain(protected)], [1, -strength])
