"""An algorithm's class weights, priors and loss, checked against the classes that turn up."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm
from treealgo.errors import ArgumentError, suggest
from treealgo.model.schema import Costs, Schema


@frozen(eq=False)
class Priors:
    """What the priors and the loss make of each class, in a row for each node or one for all.

    `adjusted` has the `prior_factors` of `Costs`, and `altered` the `altered_priors`.
    """

    adjusted: Floats | None
    altered: Floats | None

    @classmethod
    def of(cls, schemas: Sequence[Schema], counts: Callable[[], Floats]) -> "Priors":
        """For the roots of trees with these schemas. `counts` gives their class weights."""
        costs = [schema.costs for schema in schemas]
        if not costs[0].alter_priors:
            return cls(None, None)
        adjusted = np.array([each.adjusted(np.ones(len(schemas[0].classes))) for each in costs])
        altered = np.array(list(map(altered_priors, costs, counts())))
        return cls(adjusted, altered)

    def take(self, nodes: Ints) -> "Priors":
        if self.adjusted is None or self.altered is None or len(self.altered) == 1:
            return self
        return Priors(self.adjusted[nodes], self.altered[nodes])


def altered_priors(costs: Costs, counts: Floats) -> Floats | None:
    """The factor of each class in the choice of splits, given the training set's class weights.

    It is the class's prior over its share, times its row of the loss (Breiman et al., 4.4).
    """
    if not costs.alter_priors:
        return None
    factors = costs.adjusted(np.ones(len(counts)))
    if costs.loss is not None:
        factors = factors * np.sum(costs.loss, axis=1)
    altered: Floats = factors * counts.sum() / (factors * counts).sum()
    return altered


def costs_of(algorithm: Algorithm, classes: tuple[Any, ...], counts: Floats) -> Costs:
    """`counts` has the weight of each class in the training set, before any class weights."""
    class_weights = prior_factors = loss = None
    if algorithm.class_weight == "balanced":
        class_weights = _over(float(counts.sum()) / int(np.count_nonzero(counts)), counts)
    elif algorithm.class_weight is not None:
        class_weights = _by_class("class_weight", algorithm.class_weight, classes, default=1)
        if not (class_weights * counts).any():
            raise ArgumentError("class_weight is zero for every class that occurs. Raise one.")
    if algorithm.priors is not None:
        priors = _by_class("priors", algorithm.priors, classes, default=0)
        if not np.isclose(priors.sum(), 1) or not priors[counts > 0].all():
            raise ArgumentError(
                f"priors is {algorithm.priors!r:.200}. "
                "Give each class a positive share, with a sum of 1."
            )
        weighted = counts if class_weights is None else counts * class_weights
        prior_factors = _over(priors * weighted.sum(), weighted)
    if algorithm.loss is not None:
        loss = tuple(map(tuple, _loss(algorithm.loss, classes).tolist()))
    return Costs(_plain(class_weights), _plain(prior_factors), loss)


def _by_class(argument: str, given: Any, classes: tuple[Any, ...], default: float) -> Floats:
    values = given
    if isinstance(given, Mapping):
        for label in given.keys() - set(classes):
            raise ArgumentError(
                f"{argument} names {label!r}, not a class. {suggest(label, classes)}"
            )
        values = [given.get(label, default) for label in classes]
    if (numbers := _numbers(values, (len(classes),))) is None:
        raise ArgumentError(
            f"{argument} is {given!r:.200}. Give a number, not negative, for each class: "
            f"in a dict by label, or in the order {list(classes)!r:.200}."
        )
    return numbers


def _loss(given: Any, classes: tuple[Any, ...]) -> Floats:
    loss = _numbers(given, (len(classes),) * 2)
    if loss is None or loss.diagonal().any() or not loss.any(1).all():
        raise ArgumentError(
            f"loss is {given!r:.200}. Give a row for each true class and a column for each "
            f"predicted one, in the order {list(classes)!r:.200}, with zeros on the diagonal, no "
            "negative cost, and a positive one in every row."
        )
    return loss


def _numbers(given: Any, shape: tuple[int, ...]) -> Floats | None:
    try:
        numbers = np.array(given, float)
    except (TypeError, ValueError):
        return None
    return numbers if numbers.shape == shape and ((numbers >= 0) & (numbers < 1e50)).all() else None


def _over(top: Floats | float, bottom: Floats) -> Floats:
    quotient: Floats = np.divide(top, bottom, out=np.zeros(len(bottom)), where=bottom > 0)
    return quotient


def _plain(values: Floats | None) -> tuple[float, ...] | None:
    return None if values is None else tuple(values.tolist())
