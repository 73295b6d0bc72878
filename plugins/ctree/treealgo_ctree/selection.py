"""The choice of a feature by its p-value, before any split is sought."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy.special import chdtrc

from treealgo.contracts import Features, Offers, Selector, number
from treealgo_ctree.independence import TIE, Floats, quadratic_test

# partykit's default `tol`: the square root of a float's precision.
TOL = 2.0**-26
# To partykit, all p-values below this are equal, and the larger statistic comes first.
TINY = 2.0**-511


@frozen
class most_significant(Selector):
    """Split on the feature with the smallest p-value in a quadratic test of independence.

    - `alpha`: a feature's adjusted p-value must be below this. With m features tested at the
      node, it is 1 − (1 − p)^m, which partykit calls the Bonferroni adjustment.
    - `tries`: how many features are tried, in order of p-value, until one makes an offer.
    - `tol`: a feature is tested, or split, only if the statistic for that has a larger variance.

    >>> X, y = {"u": [0, 1] * 10, "v": range(20)}, ["a"] * 10 + ["b"] * 10
    >>> ta.grow(X, y, ta.cart(selector=most_significant(0.01))).root.test.feature
    'v'
    """

    alpha: float = number(0.05, most=1)
    tries: int = number(2, least=1, whole=True, kw_only=True)
    tol: float = number(TOL, kw_only=True)

    def shortlist(self, features: Features) -> Floats:
        statistic, p, can_split = self._test(features)
        # The statistic of a tiny p-value is above −ln(TINY), so those features rank first.
        evidence = np.where(p < TINY, statistic, -np.log(np.maximum(p, TINY)))
        is_waiting = p < self.alpha
        priority = np.full(p.shape, -np.inf)
        for turn in range(min(self.tries, p.shape[1])):
            most = evidence.max(1, where=is_waiting, initial=0, keepdims=True)
            is_tied = is_waiting & (evidence >= most * (1 - TIE))
            # As in partykit, the last column wins a tie.
            is_next = is_tied & (is_tied.cumsum(1) == is_tied.sum(1, keepdims=True))
            priority[is_next & can_split] = -turn
            is_waiting &= ~is_next
        return priority

    def enough(self, features: int) -> int:
        return 1

    def reasons(self, features: Features, offers: Offers) -> list[str]:
        _, p, can_split = self._test(features)
        return list(map(self._describe, p[0], can_split[0]))

    def _test(self, features: Features) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """The statistics, the adjusted p-values or NaN, and whether `tol` allows a split."""
        figures = np.zeros((4, *features.eligible.shape))
        for node, feature, histogram in features.histograms():
            figures[:, node, feature] = quadratic_test(histogram)
        statistic, freedom, variance, bin_variance = figures
        is_tested = (freedom > 0) & (variance > self.tol) & np.isfinite(variance)
        p = np.where(is_tested, chdtrc(freedom, statistic), np.nan)
        adjusted = -np.expm1(is_tested.sum(1, keepdims=True) * np.log1p(-p))
        return statistic, adjusted, bin_variance > self.tol

    def _describe(self, p: float, can_split: bool) -> str:
        if np.isnan(p):
            return f"it hardly varies here (tol={self.tol:.2g}), or has an infinite value"
        figure = "p < 1e-300" if p < 1e-300 else f"p = {p:.3g}"
        if p >= self.alpha:
            return f"{figure}, which is not below {self.alpha:g}"
        return figure if can_split else f"{figure}, but a split's variance is at most tol"
