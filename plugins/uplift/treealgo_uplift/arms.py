"""The sums of a trial's two arms, and the effect that they tell."""

from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

import treealgo as ta
from treealgo.contracts import Rows, Statistic, Terms

Floats: TypeAlias = NDArray[np.floating[Any]]
Task: TypeAlias = Literal["classification", "regression"]


@frozen
class Arms(Statistic):
    """The weight of each class among the controls, and then among the treated."""

    treatment: str | int
    control: Any

    @property
    def side(self) -> tuple[str | int, ...]:
        return (self.treatment,)

    def measure(self, rows: Rows) -> Terms:
        return Terms(2 * len(rows.classes), slot=self.treated(rows) * len(rows.classes) + rows.y)

    def orders(self, tables: Floats) -> Floats:
        return np.nan_to_num(self.effect(tables[..., :-2]))

    def treated(self, rows: Rows) -> NDArray[np.bool_]:
        """Whether each row was treated."""
        control = self._control_in(rows.levels(self.treatment))
        treated: NDArray[np.bool_] = rows.side(self.treatment) != control
        return treated

    @staticmethod
    def outcomes(rows: Rows) -> Floats:
        """For each row, 1 for its class and 0 for the others: (rows, outcomes)."""
        return np.equal.outer(rows.y, np.arange(len(rows.classes))).astype(float)

    @staticmethod
    def weights(stats: Floats) -> Floats:
        """The weight of each arm: (..., 2)."""
        weights: Floats = by_arm(stats).sum(-1)
        return weights

    @staticmethod
    def means(stats: Floats) -> Floats:
        """Each arm's mean outcomes, or NaN if it is empty: (..., 2, outcomes)."""
        return by_arm(stats) / Arms.weights(stats)[..., None]

    @staticmethod
    def effect(stats: Floats) -> Floats:
        """The mean outcomes of the treated less those of the controls: (..., outcomes)."""
        return np.diff(Arms.means(stats), axis=-2)[..., 0, :]

    @staticmethod
    def scale(stats: Floats) -> Floats:
        """The size of a large squared effect, or 0 if all the rows have one outcome."""
        classes: Floats = np.count_nonzero(by_arm(stats).sum(-2), axis=-1)
        return np.where(classes > 1, 1.0, 0.0)

    def _control_in(self, levels: tuple[Any, ...]) -> Any:
        """What the side column holds for a control: a number, or a position among `levels`."""
        if self.control is None:
            return 0
        if self.control in levels:
            return levels.index(self.control)
        if levels or not isinstance(self.control, int | float):
            raise ta.DataError(
                f"Column {self.treatment!r} has no value {self.control!r}. "
                f"Give control= one of {levels or 'its numbers'}."
            )
        return self.control


@frozen
class NumericArms(Arms):
    """Σw, Σw·y, Σw·d and Σw·d² among the controls, and then among the treated.

    d is the outcome y less the mean of its node. Effects come from d, so they lose no digits.
    """

    task = "regression"

    def measure(self, rows: Rows) -> Terms:
        d = rows.y - rows.centre
        values = np.column_stack([np.ones(len(d)), rows.y, d, d * d])
        return Terms(8, slot=4 * self.treated(rows), values=values)

    @staticmethod
    def outcomes(rows: Rows) -> Floats:
        return rows.y[:, None]

    @staticmethod
    def weights(stats: Floats) -> Floats:
        return by_arm(stats)[..., 0]

    @staticmethod
    def means(stats: Floats) -> Floats:
        return by_arm(stats)[..., 1:2] / by_arm(stats)[..., :1]

    @staticmethod
    def effect(stats: Floats) -> Floats:
        return np.diff(by_arm(stats)[..., 2] / by_arm(stats)[..., 0])

    @staticmethod
    def scale(stats: Floats) -> Floats:
        both = by_arm(stats).sum(-2)
        variance: Floats = both[..., 3] / both[..., 0]
        return variance


def by_arm(stats: Floats) -> Floats:
    return stats.reshape(*stats.shape[:-1], 2, stats.shape[-1] // 2)


def arms_for(task: Task) -> type[Arms]:
    if task not in ("classification", "regression"):
        raise ta.ArgumentError(f"task is {task!r:.80}. Give 'classification' or 'regression'.")
    return Arms if task == "classification" else NumericArms
