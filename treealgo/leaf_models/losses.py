"""The losses of class probabilities and of means. Those of several targets are averaged."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from treealgo.arrays import Floats
from treealgo.contracts import Rows
from treealgo.errors import ArgumentError, suggest
from treealgo.model.schema import Column, Costs
from treealgo.model.targets import by_target, class_slices

ClassLoss: TypeAlias = Literal["misclassification", "brier", "log_loss"]

# Log loss takes a lower probability as this, so that one surprise does not cost infinity.
_LEAST_PROBABILITY = 1e-15


def as_class_loss(name: Any) -> ClassLoss:
    if not isinstance(name, str) or name not in get_args(ClassLoss):
        raise ArgumentError(f"There is no loss {name!r:.80}. {suggest(name, get_args(ClassLoss))}")
    loss: ClassLoss = name  # type: ignore[assignment]
    return loss


def losses_by_class(
    loss: ClassLoss, probabilities: Floats, targets: Sequence[Column], costs: Costs
) -> Floats:
    """What each row of probabilities costs if the truth is each class: (rows, classes).

    A row's loss is the sum of the entries of its true classes, one for each target.
    """
    each = [_of_one_target(loss, probabilities[:, own], costs) for own in class_slices(targets)]
    return np.hstack(each) / len(targets)


def class_losses(loss: ClassLoss, rows: Rows, probabilities: Floats) -> Floats:
    targets = rows.schema.targets
    by_class = losses_by_class(loss, probabilities, targets, rows.schema.costs)
    true = np.column_stack(by_target(rows.y)) + [own.start for own in class_slices(targets)]
    losses: Floats = np.take_along_axis(by_class, true, 1).sum(1)
    return losses


def over_targets(figures: Floats) -> Floats:
    """The mean over all axes but the first."""
    return figures if figures.ndim == 1 else figures.reshape(len(figures), -1).mean(1)


def _of_one_target(loss: ClassLoss, p: Floats, costs: Costs) -> Floats:
    by_class: Floats
    if loss == "brier":  # Σ(p − truth)², where the truth is 1 for one class and 0 for the others.
        by_class = np.maximum((p * p).sum(1, keepdims=True) - 2 * p + 1, 0)
    elif loss == "log_loss":
        by_class = -np.log(np.clip(p, _LEAST_PROBABILITY, 1))
    elif costs.loss is None:
        by_class = 1.0 * (costs.labels(p)[:, None] != np.arange(p.shape[1]))
    else:
        by_class = np.transpose(costs.loss)[costs.labels(p)]
    return by_class
