"""Monotonic constraints: bounds that tighten on the way down, and values that keep within them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.contracts import (
    Algorithm,
    Criterion,
    Nodes,
    PathState,
    Splits,
    Splitter,
    Statistic,
    frozen_value,
)
from treealgo.contracts.algorithm import splitter_for
from treealgo.contracts.asking import overrides
from treealgo.errors import ArgumentError, suggest
from treealgo.leaf_models.averages import Estimate
from treealgo.model.schema import Column, Name
from treealgo.rounding import TIE
from treealgo.splitters import multiway, random_cuts, subsets, threshold


@frozen
class monotonic(Estimate):
    """Means or class shares that never fall, or never rise, as certain features rise.

    `directions` has 1 or -1 for each such feature. With two classes it is the probability of the
    second that keeps its direction. A cut that goes against it is passed over. Below one that does
    not, the value halfway between its two sides bounds them both, as in scikit-learn's
    `monotonic_cst`. `loss` is as for `majority`.

    >>> algorithm = ta.cart(criterion="squared_error", leaf=ta.leaf_models.monotonic({"x": 1}))
    >>> X = {"x": [1, 2, 3, 4]}
    >>> ta.predict(ta.grow(X, [1, 4, 2, 9], algorithm), X).tolist()
    [1.0, 3.0, 3.0, 9.0]
    """

    directions: Mapping[Name, int] = field(converter=frozen_value)

    @directions.validator
    def _check(self, attribute: object, value: Any) -> None:
        if not (isinstance(value, Mapping) and all(each in (-1, 0, 1) for each in value.values())):
            raise ArgumentError(
                f"monotonic got {value!r:.80}. Give a dict from features to 1 for rising, "
                "-1 for falling or 0 for free."
            )

    def value(self, nodes: Nodes) -> Floats:
        low, high = nodes.state(_Bounds(self.directions)).T
        value = np.clip(_response(nodes), low, high)
        classes = nodes.counts.shape[1]
        return np.stack([1 - value, value], 1)[:, -classes:] if classes else value

    def forbids(self, splits: Splits, algorithm: Algorithm) -> Bools:
        direction = splits.by_column(partial(self._direction, algorithm))
        nodes = splits.nodes
        # The statistic tells the mean of each branch only up to a constant for its node.
        of_branches, of_node = map(
            algorithm.criterion.statistic.mean, (splits.tables, nodes.tables)
        )
        assert of_branches is not None and of_node is not None
        sides = of_branches[:, :2] + (_response(nodes) - of_node)[:, None]

        low, high = splits.state(_Bounds(self.directions)).T
        slack = TIE * np.abs(sides).max(1)
        is_within = (sides.min(1) >= low - slack) & (sides.max(1) <= high + slack)
        keeps_direction = direction * (sides[:, 1] - sides[:, 0]) >= -slack
        forbidden: Bools = (direction != 0) & ~(is_within & keeps_direction)
        return forbidden

    @property
    def no_surrogates(self) -> tuple[Name, ...]:
        return tuple(name for name, direction in self.directions.items() if direction)

    def check(self, criterion: Criterion) -> None:
        super().check(criterion)
        if not overrides(criterion.statistic, Statistic, "mean"):
            raise ArgumentError(
                f"monotonic needs the mean of one target, which the sums of {criterion!r} do not "
                "tell. Use a criterion such as squared_error or gini."
            )

    def _direction(self, algorithm: Algorithm, column: Column) -> int:
        direction = self.directions.get(column.name, 0)
        if direction and not _keeps_order(splitter := splitter_for(algorithm, column), column):
            raise ArgumentError(
                f"monotonic needs {column.name!r} to be cut in two, and {splitter!r} splits it "
                "otherwise. List its levels in order with `kinds=`, if it has any, and use the "
                "splitter `threshold` for its kind, as in ordered='threshold'."
            )
        return direction


def _keeps_order(splitter: Splitter, column: Column) -> bool:
    """Whether every candidate is one cut, with the lower values first and a side for each value."""
    groupings = type(splitter).groupings
    if groupings is threshold.groupings:
        return True
    if groupings in (Splitter.groupings, random_cuts.groupings):  # These come from cut points.
        return column.kind != "ordered"
    in_turn = splitter == multiway() or (type(splitter) is subsets and not splitter.sort)
    return in_turn and column.kind == "boolean"


@frozen
class _Bounds(PathState):
    """The least and the greatest value that a node may have."""

    directions: Mapping[Name, int]

    def init(self, roots: Nodes) -> Floats:
        self._check(roots)
        return np.tile([-np.inf, np.inf], (len(roots), 1))

    def update(self, state: Array, feature: Ints, children: Sequence[Nodes]) -> Any:
        names = children[0].root.features
        direction = np.array([self.directions.get(names[each], 0) for each in feature.tolist()])
        low, high = children[:2]
        middle = _response(low) / 2 + _response(high) / 2
        # After `refit`, a side may be empty and have its parent's value. That is then the middle.
        assert low.parent is not None
        middle = np.where(low.key == high.key, _response(low.parent), middle)
        middle = np.clip(middle, *state.T)  # Other rows may also put it out of bounds.
        below, above = state.copy(), state.copy()
        rises, falls = direction > 0, direction < 0
        below[rises, 1] = above[rises, 0] = middle[rises]
        below[falls, 0] = above[falls, 1] = middle[falls]
        # A third branch has the missing values, which have no place in the order.
        return [below, above, *[state] * (len(children) - 2)]

    def _check(self, roots: Nodes) -> None:
        if (classes := roots.counts.shape[1]) > 2:
            raise ArgumentError(
                f"monotonic needs numbers or two classes, and y has {classes}. "
                "Grow a tree for one class against the rest."
            )
        columns = {column.name: column for column in roots.root.schema.features}
        for name, direction in self.directions.items():
            if name not in columns:
                raise ArgumentError(
                    f"monotonic names {name!r}, not a feature. {suggest(name, columns)}"
                )
            if direction and columns[name].kind == "categorical":
                raise ArgumentError(
                    f"monotonic names {name!r}, whose levels have no order. "
                    "List them in order with `kinds=`."
                )


def _response(nodes: Nodes) -> Floats:
    """The mean, or the share of the last class."""
    return nodes.shares[:, -1] if nodes.counts.shape[1] else nodes.mean
