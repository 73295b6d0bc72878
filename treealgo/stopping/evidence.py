"""Rules that refuse a winner whose effect could be chance. They count cases by weight."""

import math

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts import Criterion, Splits, Stop, number
from treealgo.criteria import classes
from treealgo.criteria.association import pearson
from treealgo.criteria.classic import bits
from treealgo.errors import ArgumentError


class _OnClasses(Stop):
    __slots__ = ()

    def check(self, criterion: Criterion) -> None:
        if criterion.statistic != classes:
            raise ArgumentError(
                f"{self!r} needs a criterion on class weights, which {criterion!r} is not. "
                "Stop by min_gain instead."
            )


@frozen
class significance(_OnClasses):
    """Refuse a winner unless a χ² test of branch against class gives p < `alpha` (Quinlan, 1986).

    The test has (branches − 1)·(classes present − 1) degrees of freedom. The p-value takes no
    account of the winner's being the best of many candidates.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("aabb"), ta.cart(stop="significance(0.01)")).root.reason
    'significance(alpha=0.01)'
    """

    alpha: float = number(0.05, most=1)

    @property
    def reason(self) -> str:
        return f"its best split could be chance: a χ² test does not give p < {self.alpha:g}"

    def after(self, splits: Splits) -> Bools:
        counts = splits.stats / splits.case_weight
        freedom = (counts.shape[1] - 1) * (counts.any(1).sum(-1) - 1)
        return chi_square_tail(pearson(counts), freedom) >= self.alpha


@frozen
class mdl(_OnClasses):
    """Refuse a winner that saves fewer bits than it takes to describe (Fayyad and Irani, 1993).

    With N cases, entropy H and k classes present, and H_b and k_b in each of B branches, it must
    have N·gain > log₂(N − 1) + log₂((2^B − 1)^k − 2) − k·H + Σk_b·H_b. The source has B = 2.

    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abab"), ta.cart(stop="mdl")).root.reason
    'mdl()'
    """

    @property
    def reason(self) -> str:
        return "its best split saves fewer bits than it takes to describe"

    def after(self, splits: Splits) -> Bools:
        counts = splits.stats / splits.case_weight
        whole = counts.sum(1)
        sizes, cases, present = counts.sum(-1), whole.sum(-1), (whole > 0).sum(-1)
        before, within = bits(whole / cases[:, None]), bits(counts / sizes[..., None])
        saved = cases * before - (sizes * within).sum(-1)
        ways = present * math.log2(2 ** counts.shape[1] - 1)
        which_classes = ways + np.log2(1 - np.exp2(1 - ways))
        codes = ((counts > 0).sum(-1) * within).sum(-1) - present * before
        spent = np.log2(np.maximum(cases - 1, 1)) + which_classes + codes
        refused: Bools = saved <= np.maximum(spent, 0)
        return refused


def chi_square_tail(statistic: Floats, freedom: Ints) -> Floats:
    """P(χ² ≥ statistic), or 1 where there are no degrees of freedom.

    With h half the statistic, it is Σe^−h·h^a / a! over a = freedom/2 − 1, freedom/2 − 2, … ≥ 0,
    plus erfc(√h) if `freedom` is odd.
    """
    tail = np.ones(len(statistic))
    for degrees in np.unique(freedom[freedom > 0]).tolist():
        half = np.maximum(statistic[freedom == degrees] / 2, 1e-300)[:, None]
        powers = np.arange(degrees % 2, degrees - 1, 2) / 2
        terms = np.exp(powers * np.log(half) - half - [math.lgamma(a + 1) for a in powers])
        odd = [math.erfc(math.sqrt(h)) for h in half[:, 0]] if degrees % 2 else 0
        tail[freedom == degrees] = terms.sum(-1) + odd
    return tail
