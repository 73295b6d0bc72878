"""Criteria that look for a difference in the effect, and the rule that keeps both arms large."""

from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

import treealgo as ta
from treealgo.contracts import Criterion, LeafModel, Nodes, Splits, Stop, number
from treealgo_uplift.arms import Arms, Floats, NumericArms, Task, arms_for
from treealgo_uplift.leaves import effect


@frozen
class OnEffects(Criterion):
    """Base of the criteria that compare the effects in the branches."""

    treatment: str | int = "treatment"
    control: Any = field(default=None, kw_only=True)

    @property
    def statistic(self) -> Arms:
        return Arms(self.treatment, self.control)

    @property
    def leaf(self) -> LeafModel:
        return effect(self.treatment, control=self.control, task=self.statistic.task)

    def total(self, splits: Splits) -> Floats:
        """The score times the weight of the node, or NaN if a branch lacks an arm."""
        raise NotImplementedError

    def score(self, splits: Splits) -> Floats:
        arms = self.statistic
        with np.errstate(invalid="ignore"):
            score = self.total(splits) / arms.weights(splits.parent).sum(-1)
        # Rows with one outcome are not pure while their arms differ, yet hold no effect to find.
        return np.where(np.isnan(score) | (arms.scale(splits.parent) == 0), -np.inf, score)

    def scale(self, nodes: Nodes) -> Floats:
        return self.statistic.scale(nodes.stats)


@frozen
class uplift(OnEffects):
    """The rise in Σ(P(c | treated) − P(c | control))² (Rzepakowski and Jaroszewicz, 2012).

    The sum is over the classes c. `treatment` and `control` are as for `uplift_tree`. A branch
    that lacks either arm is forbidden.

    >>> uplift().score(ta.contracts.Splits.of([[[2, 0, 0, 2], [1, 1, 1, 1]]]))
    array([0.5])
    """

    nonnegative = False

    def total(self, splits: Splits) -> Floats:
        before = (Arms.effect(splits.stats.sum(1)) ** 2).sum(-1)
        after = (Arms.effect(splits.stats) ** 2).sum(-1)
        rise: Floats = (splits.weights * (after - before[:, None])).sum(-1)
        return rise


@frozen
class effect_variance(OnEffects):
    """The variance of the effect among the branches, for classes or for a numeric outcome.

    Unlike `uplift`, it ignores an effect that all rows share. For classes it is the sum of each
    one's variance. The arguments are as for `uplift_tree`. A branch that lacks either arm is
    forbidden.

    >>> effect_variance().score(ta.contracts.Splits.of([[[2, 0, 0, 2], [1, 1, 1, 1]]]))
    array([0.5])
    """

    task: Task = field(default="classification", kw_only=True)

    @property
    def statistic(self) -> Arms:
        return arms_for(self.task)(self.treatment, self.control)

    def total(self, splits: Splits) -> Floats:
        effects = self.statistic.effect(splits.stats)
        weights = splits.weights[..., None]
        mean = (weights * effects).sum(1, keepdims=True) / weights.sum(1, keepdims=True)
        squares: Floats = (weights * (effects - mean) ** 2).sum((1, 2))
        return squares


@frozen
class min_arm(Stop):
    """Pass over a candidate that leaves a branch with less `weight` than this in either arm.

    Weights with a mean under 1 count as if they were scaled to a mean of 1.

    >>> min_arm(2).forbids(ta.contracts.Splits.of([[[2, 0, 0, 1], [1, 1, 1, 1]]]))
    array([ True])
    """

    weight: float = number(30)

    @property
    def reason(self) -> str:
        return f"no split leaves {self.weight:g} or more cases of each arm in every branch"

    def check(self, criterion: Criterion) -> None:
        if not isinstance(criterion.statistic, Arms):
            raise ta.ArgumentError(
                f"{self!r} needs the criterion uplift or effect_variance, not {criterion!r}."
            )

    def forbids(self, splits: Splits) -> NDArray[np.bool_]:
        arms = Arms if splits.nodes.counts.size else NumericArms  # Only classes have counts.
        lightest: Floats = arms.weights(splits.stats).min((1, 2)) / splits.case_weight
        return lightest < self.weight * (1 - 1e-10)
