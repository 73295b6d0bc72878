"""The χ² test of a split, adjusted for the number of ways that its levels could have merged."""

import math
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy.special import gammaln, log_ndtr

from treealgo.contracts import Criterion, Nodes, Splits
from treealgo.criteria import chi_square

Floats: TypeAlias = NDArray[np.floating[Any]]

UNORDERED = ("categorical", "boolean")


def log_p(splits: Splits) -> Floats:
    """The natural log of each candidate's p-value, which itself underflows on large tables.

    With h half of χ², the tail is Σe^−h·h^a / a! over a = freedom/2 − 1, freedom/2 − 2, … ≥ 0,
    plus erfc(√h) where the degrees of freedom are odd.
    """
    freedom = (splits.stats.shape[1] - 1) * (splits.stats.any(1).sum(-1) - 1)
    half = np.maximum(chi_square.score(splits) / 2, 1e-300)[:, None]
    powers = freedom[:, None] / 2 - np.arange(1, freedom.max() // 2 + 1)
    terms = np.where(powers >= 0, powers * np.log(half) - half - gammaln(abs(powers) + 1), -np.inf)
    odd = np.where(freedom[:, None] % 2, math.log(2) + log_ndtr(-np.sqrt(2 * half)), -np.inf)
    return np.where(freedom > 0, np.logaddexp.reduce(np.hstack([terms, odd]), 1), 0)


@lru_cache(maxsize=4096)
def ways(levels: int, groups: int, unordered: bool) -> int:
    """In how many ways some levels can merge into so many groups: any levels, or neighbours."""
    if not unordered:
        return math.comb(levels - 1, groups - 1)
    onto: int = sum(
        (-1) ** i * math.comb(groups, i) * (groups - i) ** levels for i in range(groups)
    )
    return onto // math.factorial(groups)


@frozen
class logworth(Criterion):
    """−log₁₀ of the χ² p-value times its Bonferroni factor (Kass, 1980)."""

    nonnegative = False

    def score(self, splits: Splits) -> Floats:
        groups = splits.stats.shape[1]
        unordered = splits.by_column(lambda column: column.kind in UNORDERED, bool)
        features = zip(splits.bins.tolist(), unordered.tolist(), strict=True)
        factors = [math.log(ways(levels, groups, free)) for levels, free in features]
        worth: Floats = -(log_p(splits) + np.array(factors)) / math.log(10)
        return worth

    def scale(self, nodes: Nodes) -> Floats:
        cases: Floats = np.maximum(nodes.weight / nodes.root.case_weight, 1)
        return cases
