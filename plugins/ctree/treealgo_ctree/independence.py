"""The quadratic test that a feature is independent of the target (Strasser and Weber, 1999).

The linear statistic is T = Σw·g(x)·h(y)ᵀ. A nominal feature has an indicator for each level as g,
and any other its value. Likewise h is an indicator for each class, or the number itself. With μ and
Σ the mean and covariance of T when the targets are shuffled, (T − μ)ᵀ·Σ⁺·(T − μ) is about χ², with
the rank of Σ as its degrees of freedom.

Σ is the Kronecker product of the covariances of g and h, so no matrix needs inverting. For n cases
the form is (n − 1)/n times Pearson's χ² of levels by classes, or else (n − 1)·R².
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import treealgo as ta
from treealgo.contracts import Histogram
from treealgo.criteria import classes, moments

Floats: TypeAlias = NDArray[np.floating[Any]]

NOMINAL = ("categorical", "boolean")
# Figures that differ by less than this part of their size are equal up to rounding.
TIE = 1e-10


class QuadraticTest(NamedTuple):
    """The `statistic` and its degrees of `freedom`, and the largest `variance` in Σ.

    `bin_variance` is that variance if each bin counts as a level, as it does for a split.
    """

    statistic: float
    freedom: int
    variance: float
    bin_variance: float


def quadratic_test(histogram: Histogram) -> QuadraticTest:
    """Test one feature at one node, on the rows where it is known."""
    sums = histogram.stats / histogram.case_weight
    if histogram.criterion.statistic == classes:
        cases = sums.sum(1)
        sums = sums[:, sums.any(0)]
        mean = scale = sums.sum(0) / cases.sum()
        rank = len(mean) - 1
        variance_of_h = (mean * (1 - mean)).max()
    elif histogram.criterion.statistic == moments:
        cases = sums[:, 0]
        _, mean, mean_square = sums.sum(0) / cases.sum()
        sums = sums[:, 1:2]
        variance_of_h = scale = mean_square - mean**2
        rank = int(variance_of_h > TIE * mean_square)
    else:
        raise ta.ArgumentError(
            f"ctree cannot test the sums of {histogram.criterion!r}. Give one target, and a "
            "criterion on classes or moments, such as chi_square or squared_error."
        )

    n = cases.sum()
    excess = sums - cases[:, None] * mean  # This is T − μ, if each bin counts as a level.
    squares_of_bins = (cases * (1 - cases / n)).max()
    if histogram.column.kind in NOMINAL:
        squares_of_g = squares_of_bins
        explained = (excess**2 / cases[:, None]).sum(0)
        rank *= len(cases) - 1
    else:
        g = histogram.lowest.astype(float) / 2 + histogram.highest.astype(float) / 2
        g -= g[0]  # A large offset would otherwise leave its rounding in the mean.
        g -= cases @ g / n
        squares_of_g = cases @ g**2
        explained = (g @ excess) ** 2 / squares_of_g
    statistic = (n - 1) / n * (explained / scale).sum()
    unbiased = variance_of_h * n / (n - 1)
    return QuadraticTest(statistic, rank, unbiased * squares_of_g, unbiased * squares_of_bins)
