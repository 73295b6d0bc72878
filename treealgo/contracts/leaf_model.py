"""A leaf model says what each node predicts, and what a wrong prediction costs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from treealgo.arrays import Bools, Floats
from treealgo.contracts.asking import naming_errors, overrides
from treealgo.contracts.claims import reset_if_outdated
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy
from treealgo.contracts.splits import Splits
from treealgo.contracts.statistic import Rows
from treealgo.errors import PolicyError
from treealgo.model.schema import Name, Value

if TYPE_CHECKING:
    from treealgo.contracts.algorithm import Algorithm
    from treealgo.contracts.criterion import Criterion


class LeafModel(Policy):
    """Gives each node the value that it predicts. A subclass defines `value`, and usually `loss`.

    Forks get values too, since pruning may make leaves of them. A tree stores the values, so it
    predicts without its leaf model.

    >>> class midrange(ta.contracts.LeafModel):
    ...     raw = True
    ...     def value(self, nodes):
    ...         return [(rows.y[0] + rows.y[-1]) / 2 for rows in nodes.raw()]
    ...     def loss(self, rows, value):
    ...         return np.abs(rows.y - value)
    >>> algorithm = ta.cart(criterion="squared_error", leaf=midrange())
    >>> ta.grow({"x": [1, 2, 3]}, [1, 2, 9], algorithm).root.prediction
    5.0
    """

    __slots__ = ()
    role = "leaf_models"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        reset_if_outdated(cls, LeafModel, "risk", about=("value", "loss"))

    def value(self, nodes: Nodes) -> Floats:
        """A number for each node, or a vector: (nodes,) or (nodes, entries).

        A vector with an entry for each class holds their probabilities, unless `outputs` names it.
        """
        raise NotImplementedError

    def loss(self, rows: Rows, value: Floats) -> Floats:
        """For each row, the cost of predicting its entry of `value`, before its weight counts."""
        raise NotImplementedError

    def risk(self, nodes: Nodes) -> Floats:
        """The weighted sum of each node's losses under `nodes.value`. This only saves time."""
        raise NotImplementedError

    def outputs(self, rows: Rows) -> Sequence[Value]:
        """A name for each entry of the vector, which all the trees on one table then share.

        `rows` has the whole table if the model is `raw`, and otherwise just classes and levels.
        """
        return ()

    def forbids(self, splits: Splits, algorithm: "Algorithm") -> Bools:
        """Which candidates are passed over, because their branches would get unsound values."""
        return np.zeros(len(splits), bool)

    def check(self, criterion: "Criterion") -> None:
        """Raise `ArgumentError` if the model cannot work with this criterion's sums."""

    @property
    def raw(self) -> bool:
        """Whether the model calls `nodes.raw()`."""
        return False

    @property
    def side(self) -> tuple[Name, ...]:
        """Columns of X that the model reads besides the criterion's, and that no split may use."""
        return ()

    @property
    def no_surrogates(self) -> tuple[Name, ...]:
        """Features that may not stand in for another, since the values rely on where they lead."""
        return ()

    @property
    def _has_loss(self) -> bool:
        return overrides(self, LeafModel, "loss")

    @property
    def _name(self) -> str:
        """What text and pictures call the value."""
        return repr(self).removesuffix("()")


def ask_losses(leaf: LeafModel, rows: Rows, value: Floats) -> Floats:
    """A leaf model's loss for each row, held to its contract."""
    with naming_errors(leaf), np.errstate(all="ignore"):
        losses = np.asarray(leaf.loss(rows, value), float)
    if losses.shape != (len(rows.y),):
        raise PolicyError(
            f"The loss of {leaf!r} has shape {losses.shape}. "
            f"It must be one number for each row: shape ({len(rows.y)},)."
        )
    if not np.isfinite(losses).all():
        raise PolicyError(f"The loss of {leaf!r} is NaN or infinite. Look for 0/0 or log(0).")
    return losses
