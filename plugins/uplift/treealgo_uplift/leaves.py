"""Leaves that predict the effect, and the pruner that makes them honest."""

from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

import treealgo as ta
from treealgo.contracts import Criterion, LeafModel, Nodes, Pruner, Rows, Training, number
from treealgo_uplift.arms import Arms, Floats, Task, arms_for


@frozen
class effect(LeafModel):
    """The mean outcome of the treated less that of the controls; for classes, each one's share.

    A node that lacks an arm takes its parent's value. The arguments are as for `uplift_tree`.

    The loss is the squared distance from the transformed outcome (y − m)·(t − p)/(p·(1 − p)), whose
    mean in a randomised trial is the effect (Athey and Imbens, 2016). t is 1 for the treated, and
    p is their share of the training set. Any constant m keeps that mean. The one used gives about
    the least variance, so the loss is the same whatever offset the outcomes have.

    >>> X = {"age": [1, 1, 1, 1], "treatment": [0, 0, 1, 1]}
    >>> ta.grow(X, list("abbb"), ta.cart(criterion=uplift(), leaf=effect())).root.prediction
    (-0.5, 0.5)
    """

    treatment: str | int = "treatment"
    control: Any = field(default=None, kw_only=True)
    task: Task = field(default="classification", kw_only=True)

    @property
    def arms(self) -> Arms:
        return arms_for(self.task)(self.treatment, self.control)

    def check(self, criterion: Criterion) -> None:
        if criterion.statistic != self.arms:
            raise ta.ArgumentError(
                f"{self!r} needs the criterion uplift or effect_variance, with the same "
                f"arguments, not {criterion!r}."
            )

    def outputs(self, rows: Rows) -> tuple[Any, ...]:
        if rows.y.ndim > 1:
            raise ta.DataError(f"{self!r} got several targets. Grow a tree for each outcome.")
        return rows.classes

    def value(self, nodes: Nodes) -> Floats:
        value = self.arms.effect(nodes.stats)
        lacks_arm = np.flatnonzero(self.arms.weights(nodes.stats).min(1) == 0)
        if self.task == "regression":
            value = value[:, 0]
        if len(lacks_arm):
            if nodes.parent is None:
                raise ta.DataError(
                    f"Column {self.treatment!r} puts all the rows that measure the effect in one "
                    "arm. Give rows of both, and as control= the value that marks the controls."
                )
            value[lacks_arm] = nodes.parent.value[lacks_arm]
        return value

    def loss(self, rows: Rows, value: Floats) -> Floats:
        arms = self.arms
        weights = arms.weights(rows.root_stats)
        p = weights[:, 1:] / weights.sum(1, keepdims=True)
        control_mean, treated_mean = arms.means(rows.root_stats).swapaxes(0, 1)
        m = p * control_mean + (1 - p) * treated_mean
        t = arms.treated(rows)[:, None]
        transformed = (arms.outcomes(rows) - m) * (t - p) / (p * (1 - p))
        losses: Floats = ((transformed - value.reshape(transformed.shape)) ** 2).sum(1)
        return losses


@frozen
class honest(Pruner):
    """Keep half of each arm out of growth, and take every node's figures from that half alone.

    Splits favour rows whose effect is extreme by chance, so only other rows measure it without
    bias (Athey and Imbens, 2016). `treatment` names the column of arms, and `seed` draws the half.
    As the last of an algorithm's pruners, it hides that half from the others too.

    >>> X = {"age": [1] * 8, "treatment": [0, 1] * 4}
    >>> ta.grow(X, list("ab" * 4), ta.cart(criterion=uplift(), prune=honest())).root.stats
    (2.0, 0.0, 0.0, 2.0)
    """

    needs_rows = True

    treatment: str | int = "treatment"
    seed: int = number(0, whole=True, kw_only=True)

    def reserve(self, sample: Any) -> NDArray[np.bool_] | None:
        if self.treatment not in sample.side:
            raise ta.ArgumentError(f"{self!r} needs a criterion that reads {self.treatment!r}.")
        # Take every second row of a random order in which each arm's rows stand together.
        order = sample.shuffled(self.seed)
        order = order[sample.side[self.treatment].values[order].argsort(kind="stable")]
        is_held: NDArray[np.bool_] = order.argsort() % 2 == 1
        return is_held if is_held.any() else None

    def prune(self, tree: ta.Tree, training: Training | None) -> ta.Tree:
        assert training is not None
        return ta.edits.refit(tree, training.sample)
