"""Class shares and means, plain or smoothed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Criterion, LeafModel, Nodes, PathState, Rows, number
from treealgo.errors import ArgumentError
from treealgo.leaf_models.losses import (
    ClassLoss,
    as_class_loss,
    class_losses,
    losses_by_class,
    over_targets,
)
from treealgo.model.schema import Costs
from treealgo.model.targets import class_shares, class_slices


def require_task(leaf: LeafModel, criterion: Criterion, task: str) -> None:
    if criterion.statistic.task != task:
        other = "squared_error" if task == "regression" else "gini"
        raise ArgumentError(
            f"The leaf model {leaf!r} is for {task}, and the criterion {criterion!r} is not. "
            f"Change the leaf model, or give a criterion such as {other}."
        )


def average(nodes: Nodes) -> Floats:
    """Each node's class shares, or its mean."""
    return nodes.shares if nodes.counts.shape[1] else nodes.mean


@frozen
class Estimate(LeafModel):
    """Base of the models that estimate class probabilities, or else the mean of the target.

    Probabilities are judged by the `loss` that is named, and means by squared error.
    """

    _loss: ClassLoss = field(default="misclassification", converter=as_class_loss, kw_only=True)

    def loss(self, rows: Rows, value: Floats) -> Floats:
        if rows.classes:
            return class_losses(self._loss, rows, value)
        return over_targets((rows.y - value) ** 2)

    def check(self, criterion: Criterion) -> None:
        if self._loss != "misclassification":
            require_task(self, criterion, "classification")


@frozen
class majority(Estimate):
    """Each class's share of the node. The prediction is the most probable class.

    This is the default for classes. `loss` is what pruners and studies judge it by:
    "misclassification", the Brier score "brier", or "log_loss".

    >>> tree = ta.grow({"x": [1, 1, 1, 1]}, list("abbb"), ta.cart(leaf="majority(loss='brier')"))
    >>> tree.root.prediction, tree.root.risk
    ('b', 1.5)
    """

    def value(self, nodes: Nodes) -> Floats:
        return nodes.shares

    def risk(self, nodes: Nodes) -> Floats:
        targets = nodes.root.targets
        costs = Costs(loss=nodes.root.loss)
        counts = nodes.adjusted_counts
        if self._loss == "misclassification":
            risks = [costs.risks(counts[:, own]) for own in class_slices(targets)]
            return sum(risks[1:], risks[0]) / len(risks)
        risk: Floats = (counts * losses_by_class(self._loss, nodes.value, targets, costs)).sum(1)
        return risk

    def check(self, criterion: Criterion) -> None:
        require_task(self, criterion, "classification")

    @property
    def _name(self) -> str:
        return "" if self == majority() else super()._name


@frozen
class mean(LeafModel):
    """The weighted mean of the target, judged by squared error. This is the default for numbers.

    >>> algorithm = ta.cart(criterion="absolute_error", leaf="mean")
    >>> ta.grow({"x": [1, 2, 3]}, [1, 2, 9], algorithm).root.prediction
    4.0
    """

    def value(self, nodes: Nodes) -> Floats:
        return nodes.mean

    def loss(self, rows: Rows, value: Floats) -> Floats:
        return over_targets((rows.y - value) ** 2)

    def risk(self, nodes: Nodes) -> Floats:
        return over_targets(nodes.squared_error)

    def check(self, criterion: Criterion) -> None:
        require_task(self, criterion, "regression")

    @property
    def _name(self) -> str:
        return "" if self == mean() else super()._name


@frozen
class laplace(Estimate):
    """Laplace's estimate: a class with nₖ of a node's n cases has (nₖ + α)/(n + α·classes).

    No probability is then 0, and small leaves rank rows better (Provost and Domingos, 2003).
    `alpha` is α, and `loss` is as for `majority`.

    >>> tree = ta.grow({"x": [1, 1, 2]}, list("aab"), ta.cart(leaf="laplace"))
    >>> ta.predict_proba(tree, {"x": [1]}).tolist()
    [[0.75, 0.25]]
    """

    alpha: float = number(1, most=1e100)

    def value(self, nodes: Nodes) -> Floats:
        cases = nodes.shares * _cases(nodes)[:, None] + self.alpha
        targets = nodes.root.targets
        slices = zip(targets, class_slices(targets), strict=True)
        return np.hstack([class_shares([target], cases[:, own]) for target, own in slices])

    def check(self, criterion: Criterion) -> None:
        require_task(self, criterion, "classification")


@frozen
class RootAverage(PathState):
    """The class shares, or the mean, of the whole training set."""

    def init(self, roots: Nodes) -> Floats:
        return average(roots)

    def update(self, state: Array, feature: Ints, children: Sequence[Nodes]) -> Any:
        return state


@frozen
class m_estimate(Estimate):
    """The m-estimate: a class with nₖ of a node's n cases has (nₖ + m·πₖ)/(n + m) (Cestnik, 1990).

    π has the shares of the classes at the root, so `m` is a number of made-up average cases. For
    regression the root's mean takes its place. `loss` is as for `majority`.

    >>> tree = ta.grow({"x": [1, 1, 1, 2]}, list("aaab"), ta.cart(leaf="m_estimate(1)"))
    >>> ta.predict_proba(tree, {"x": [2]}).tolist()
    [[0.375, 0.625]]
    """

    m: float = number(2, most=1e100)

    def value(self, nodes: Nodes) -> Floats:
        own = average(nodes)
        pull = self.m / (_cases(nodes) + self.m)
        return own + _times(pull, nodes.state(RootAverage()) - own)


@frozen
class shrinkage(Estimate):
    """Hierarchical shrinkage: each split's effect is divided by 1 + λ/n (Agarwal et al., 2022).

    A node's value is its parent's, plus that part of the step from the parent's class shares or
    mean to its own. λ is the `strength`, and n the parent's cases. `loss` is as for `majority`.

    >>> algorithm = ta.cart(criterion="squared_error", leaf="shrinkage(2)")
    >>> ta.predict(ta.grow({"x": [1, 2]}, [0, 8], algorithm), {"x": [1, 2]}).tolist()
    [2.0, 6.0]
    """

    strength: float = number(1, most=1e100)

    def value(self, nodes: Nodes) -> Floats:
        if (parents := nodes.parent) is None:
            return average(nodes)
        kept = 1 / (1 + self.strength / _cases(parents))
        value = parents.value + _times(kept, average(nodes) - average(parents))
        return np.maximum(value, 0) if nodes.counts.shape[1] else value  # Rounding may pass 0.


def _cases(nodes: Nodes) -> Floats:
    return nodes.weight / nodes.root.case_weight


def _times(factor: Floats, values: Floats) -> Floats:
    """Each node's number or vector, times its factor."""
    return (factor * values.T).T
