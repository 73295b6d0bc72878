"""A criterion that weighs what each feature costs to measure."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Floats
from treealgo.contracts import Criterion, Nodes, Splits, frozen_value, number
from treealgo.contracts.statistic import SMALLEST_SCALE
from treealgo.criteria.composite import (
    OfOne,
    is_finite,
    score_of,
)
from treealgo.errors import ArgumentError, PolicyError, suggest, warn
from treealgo.model.schema import Column, Name


@frozen
class per_cost(OfOne):
    """EG2's preference for cheap features: (2^score − 1) / (cost + 1)^power (Núñez, 1991).

    - `criterion`: what gives the score. A score below zero is left as it is.
    - `costs`: a dict from names of features to their costs. Any other feature is free.
    - `power`: how much the costs count. At 0 they count for nothing.
    - `bits`: whether the score is in bits, as EG2's is. If not, it takes the place of 2^score − 1.

    >>> thrifty = ta.criteria.per_cost("entropy", {"scan": 3})
    >>> thrifty.score(ta.contracts.Splits.of([[[4, 0], [0, 4]]], feature="scan"))
    array([0.25])
    """

    costs: Mapping[Name, float] = field(converter=frozen_value)
    power: float = number(1, most=10, kw_only=True)
    bits: bool = field(default=True, kw_only=True)

    @costs.validator
    def _check(self, attribute: object, value: object) -> None:
        costs: Iterable[Any] = value.values() if isinstance(value, Mapping) else [None]
        if not all(is_finite(cost) and cost >= 0 for cost in costs):
            raise ArgumentError(
                f"per_cost got costs={value!r:.80}. "
                "Give a dict from names of features to finite numbers of at least 0."
            )
        if self.bits and self.statistic.task == "regression":
            raise ArgumentError(self._not_bits())

    @property
    def score_name(self) -> str:
        return "score for the cost"

    @property
    def gain(self) -> Criterion:
        return self.criterion.gain

    def score(self, splits: Splits) -> Floats:
        score = score_of(self.criterion, splits)
        if self.bits and (score >= np.finfo(float).maxexp).any():
            raise PolicyError(self._not_bits())
        worth = np.expm1(score * np.log(2)) if self.bits else score
        return np.where(score > 0, worth / splits.by_column(self._discount), score)

    def scale(self, nodes: Nodes) -> Floats:
        features = nodes.root.schema.features
        if not nodes.depth.all():
            self._warn_of_strangers([column.name for column in features])
        # Fine enough for the dearest feature, but not finer than the rounding of the cheapest.
        discounts = list(map(self._discount, features))
        return super().scale(nodes) / min(max(discounts), min(discounts) / SMALLEST_SCALE)

    def _discount(self, column: Column) -> float:
        return float((self.costs.get(column.name, 0) + 1) ** self.power)

    def _not_bits(self) -> str:
        return f"per_cost expects bits, which {self.criterion!r} does not give. Add bits=False."

    def _warn_of_strangers(self, names: list[Name]) -> None:
        for name in self.costs:
            if name not in names:
                message = f"per_cost has a cost for {name!r}, not a feature. {suggest(name, names)}"
                warn(message)
