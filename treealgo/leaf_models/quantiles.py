"""Medians and other quantiles, which need a node's rows and not just their sums."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Floats
from treealgo.contracts import Criterion, LeafModel, Nodes, RawRows, Rows, frozen_value
from treealgo.errors import ArgumentError
from treealgo.leaf_models.averages import require_task
from treealgo.leaf_models.losses import over_targets
from treealgo.model.targets import by_target
from treealgo.rounding import TIE


@frozen
class median(LeafModel):
    """The weighted median of the target, judged by absolute error.

    This is the default of the criterion `absolute_error`.

    >>> algorithm = ta.cart(criterion="squared_error", leaf="median")
    >>> ta.grow({"x": [1, 2, 3]}, [1, 2, 9], algorithm).root.prediction
    2.0
    """

    raw = True

    def value(self, nodes: Nodes) -> Floats:
        return _quantiles(nodes, 0.5).reshape(nodes.mean.shape)

    def loss(self, rows: Rows, value: Floats) -> Floats:
        return over_targets(np.abs(rows.y - value))

    def risk(self, nodes: Nodes) -> Floats:
        risks = [[absolute_loss(*target) for target in _ascending(rows)] for rows in nodes.raw()]
        return over_targets(np.array(risks))

    def check(self, criterion: Criterion) -> None:
        require_task(self, criterion, "regression")


@frozen
class quantile(LeafModel):
    """The weighted quantile `q` of the target, judged by the pinball loss (Koenker and Bassett).

    It is the least value with a share `q` of the weight at or below it. Where that share is met
    exactly, it is halfway to the next value, as a median is. A list of shares gives a vector.

    >>> algorithm = ta.cart(criterion="squared_error", leaf="quantile([0.1, 0.9])")
    >>> ta.grow({"x": [0] * 5}, [1, 2, 3, 4, 9], algorithm).root.prediction
    (1.0, 9.0)
    """

    raw = True

    q: float | tuple[float, ...] = field(converter=frozen_value)

    @q.validator
    def _check(self, attribute: object, value: Any) -> None:
        shares = value if isinstance(value, tuple) else (value,)
        if not (shares and all(isinstance(q, Real) and 0 <= float(q) <= 1 for q in shares)):
            raise ArgumentError(
                f"quantile got q={value!r:.80}. Give a share from 0 to 1, or a list of them."
            )

    def outputs(self, rows: Rows) -> Sequence[Any]:
        targets = rows.schema.targets
        if not isinstance(self.q, tuple):
            return ()
        if len(targets) == 1:
            return self.q
        return [f"{target.name} {q}" for target in targets for q in self.q]

    def value(self, nodes: Nodes) -> Floats:
        shape = (len(nodes), -1) if isinstance(self.q, tuple) else nodes.mean.shape
        return _quantiles(nodes, self.q).reshape(shape)

    def loss(self, rows: Rows, value: Floats) -> Floats:
        q = np.atleast_1d(self.q)
        excess = rows.y.reshape(len(value), -1, 1) - value.reshape(len(value), -1, len(q))
        return over_targets(np.maximum(q * excess, (q - 1) * excess))

    def check(self, criterion: Criterion) -> None:
        require_task(self, criterion, "regression")


def absolute_loss(y: Floats, weights: Floats) -> Floats:
    """Σw·|y − median| for each row of `weights`, given ascending `y`.

    The step between two neighbours is crossed by all the weight on its lighter side.
    """
    below = weights[..., :-1].cumsum(-1)
    above = weights[..., :0:-1].cumsum(-1)[..., ::-1]
    loss: Floats = np.einsum("...i,i", np.minimum(below, above), np.diff(y))
    return loss


def _quantiles(nodes: Nodes, q: float | tuple[float, ...]) -> Floats:
    """Of shape (nodes, targets, shares)."""
    either_side = np.outer([1 - TIE, 1 + TIE], q)

    def of_target(y: Floats, weights: Floats) -> Floats:
        below = weights.cumsum()
        low, high = y.take(below.searchsorted(below[-1] * either_side), mode="clip")
        middle: Floats = (low + high) / 2
        return middle

    return np.array([[of_target(*target) for target in _ascending(rows)] for rows in nodes.raw()])


def _ascending(rows: RawRows) -> Iterator[tuple[Floats, Floats]]:
    """Each target's values in ascending order, and their weights."""
    for number, y in enumerate(by_target(rows.y)):
        order = np.lexsort([rows.weights, y]) if number else slice(None)  # The first is sorted.
        yield y[order], rows.weights[order]
