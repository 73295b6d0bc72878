"""Criteria that measure how far a split's table of branches by classes is from independence.

Rows that are set aside count for nothing. A test statistic shrinks with them by itself, and a
distance is multiplied by the share of the node that is placed, as the fall in an impurity is.
"""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats
from treealgo.contracts import Criterion, Splits
from treealgo.criteria.classic import bits, entropy
from treealgo.criteria.combinators import ratio
from treealgo.criteria.impurities import others
from treealgo.criteria.named import Named


def pearson(counts: Floats) -> Floats:
    """Pearson's χ² of each table of (branches, classes). An absent class adds nothing."""
    total, share, excess, overall = _departures(counts)
    statistic: Floats = total * (share * _over(excess**2, overall).sum(-1)).sum(-1)
    return statistic


def _departures(counts: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The total, each branch's share of it, its proportions less the overall ones, and those."""
    sizes = counts.sum(-1)
    total = sizes.sum(-1)
    overall = (counts.sum(1) / total[:, None])[:, None]
    return total, sizes / total[:, None], counts / sizes[..., None] - overall, overall


def _over(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.inf)


def _placed_share(splits: Splits) -> Floats:
    placed = splits.stats.sum((1, 2))
    share: Floats = placed / (placed + splits.missing.sum(-1))
    return share


@frozen
class ChiSquare(Named, Criterion):
    """Pearson's χ², Σ(observed − expected)² / expected (Mingers, 1989).

    The sum is over the cases of each class in each branch, and independence gives the expected.

    >>> ta.criteria.chi_square.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]]))
    array([2.])
    """

    concave = True

    def score(self, splits: Splits) -> Floats:
        return pearson(splits.stats) / splits.case_weight


@frozen
class GStatistic(Named, Criterion):
    """The likelihood ratio G, 2·Σ observed·ln(observed / expected) (Mingers, 1989).

    The sum is over the cases of each class in each branch, and independence gives the expected.

    >>> ta.criteria.g_statistic.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]])).round(3)
    array([2.093])
    """

    concave = True

    def score(self, splits: Splits) -> Floats:
        cases = splits.parent.sum(-1) / splits.case_weight
        statistic: Floats = 2 * np.log(2) * cases * entropy.score(splits)
        return statistic


@frozen
class Twoing(Named, Criterion):
    """Twoing, ¼·P(left)·P(right)·(Σ|p(c | left) − p(c | right)|)² (Breiman et al., 1984).

    It is computed as ¼·ΣP(b)·(Σ|p(c | b) − p(c)|)², which is the same for two branches b and
    extends to more.

    >>> ta.criteria.twoing.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]]))
    array([0.0625])
    """

    concave = True

    def score(self, splits: Splits) -> Floats:
        _, share, excess, _ = _departures(splits.stats)
        value: Floats = (share * np.abs(excess).sum(-1) ** 2).sum(-1) / 4
        return value * _placed_share(splits)


class _ClassDistance(Criterion):
    """The largest distance between how one class and how the rest divide among the branches."""

    __slots__ = ()
    concave = True

    def distance(self, one: Floats, rest: Floats) -> Floats:
        """Reduce the branch axis of two distributions: (candidates, branches, classes)."""
        raise NotImplementedError

    def score(self, splits: Splits) -> Floats:
        one, rest = splits.stats, others(splits.stats)
        all_one, all_rest = one.sum(1, keepdims=True), rest.sum(1, keepdims=True)
        distance = self.distance(_over(one, all_one), _over(rest, all_rest))
        largest: Floats = (distance * ((all_one > 0) & (all_rest > 0))[:, 0]).max(-1)
        return largest * _placed_share(splits)


@frozen
class Hellinger(Named, _ClassDistance):
    """The Hellinger distance √Σ(√P(b | +) − √P(b | −))² (Cieslak and Chawla, 2008).

    It ignores how rare a class is. With more than two classes, + is the one that scores best.

    >>> ta.criteria.hellinger.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]])).round(3)
    array([0.518])
    """

    def distance(self, one: Floats, rest: Floats) -> Floats:
        distance: Floats = np.sqrt(((np.sqrt(one) - np.sqrt(rest)) ** 2).sum(1))
        return distance


@frozen
class KolmogorovSmirnov(Named, _ClassDistance):
    """The Kolmogorov–Smirnov distance |P(left | +) − P(left | −)| (Friedman, 1977).

    With more branches it is ½·Σ|P(b | +) − P(b | −)|. With more than two classes, + is the one
    that scores best.

    >>> ta.criteria.kolmogorov_smirnov.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]]))
    array([0.5])
    """

    def distance(self, one: Floats, rest: Floats) -> Floats:
        distance: Floats = np.abs(one - rest).sum(1) / 2
        return distance


@frozen
class JointEntropy(Criterion):
    """The entropy of branch and class together."""

    def score(self, splits: Splits) -> Floats:
        joint: Floats = bits(splits.stats / splits.stats.sum((1, 2), keepdims=True)).sum(-1)
        return joint


@frozen
class Mantaras(Named, ratio):
    """One less the normalised distance of López de Mántaras (1991): gain over joint entropy.

    The score is information gain / H(branch, class).

    >>> ta.criteria.mantaras.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]])).round(3)
    array([0.104])
    """

    concave = True


chi_square = ChiSquare()
g_statistic = GStatistic()
twoing = Twoing()
hellinger = Hellinger()
kolmogorov_smirnov = KolmogorovSmirnov()
mantaras = Mantaras(entropy, JointEntropy())
