"""Medians and other quantiles, which need a node's rows and not just their sums."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Floats, Ints
from treealgo.compiling import expect_work, kernel
from treealgo.contracts import Criterion, LeafModel, Nodes, Rows, frozen_value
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
        return over_targets(np.stack([_absolute_losses(*each) for each in _ascending(nodes)], 1))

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


def _quantiles(nodes: Nodes, q: float | tuple[float, ...]) -> Floats:
    """Of shape (nodes, targets, shares)."""
    either_side = np.outer([1 - TIE, 1 + TIE], q).ravel()
    found = np.stack([_reach(*target, either_side) for target in _ascending(nodes)], 1)
    low, high = np.split(found, 2, -1)
    middle: Floats = (low + high) / 2
    return middle


def _ascending(nodes: Nodes) -> Iterator[tuple[Floats, Floats, Ints]]:
    """Each target's values, ascending within each node, their weights, and where nodes start."""
    targets, weights, start = nodes._known_lineage().raw_together(nodes)
    expect_work(targets.size)
    for number, y in enumerate(by_target(targets)):
        if number == 0:  # The first is sorted.
            yield np.ascontiguousarray(y), weights, start
        else:
            order = np.lexsort([weights, y, np.arange(len(nodes)).repeat(np.diff(start))])
            yield y[order], weights[order], start


@kernel
def _reach(y: Floats, weights: Floats, start: Ints, shares: Floats) -> Floats:
    """Each node's least `y` with each share of its weight at or below it, or else its greatest."""
    found = np.empty((len(start) - 1, len(shares)))
    for node in range(len(found)):
        below = weights[start[node] : start[node + 1]].cumsum()
        for i in range(len(shares)):
            place = np.searchsorted(below[:-1], below[-1] * shares[i])
            found[node, i] = y[start[node] + place]
    return found


@kernel
def _absolute_losses(y: Floats, weights: Floats, start: Ints) -> Floats:
    """Each node's Σw·|y − median|. A step in `y` is crossed by the weight on its lighter side."""
    losses = np.zeros(len(start) - 1)
    for node in range(len(losses)):
        below = weights[start[node] : start[node + 1]].cumsum()
        above = 0.0
        for i in range(start[node + 1] - 1, start[node], -1):
            above += weights[i]
            losses[node] += min(below[i - 1 - start[node]], above) * (y[i] - y[i - 1])
    return losses
