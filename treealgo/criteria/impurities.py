"""More impurities of class proportions. Each scores a split by the fall in it."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats
from treealgo.contracts import Impurity, number
from treealgo.criteria.named import Named


def others(values: Floats) -> Floats:
    """For each place on the last axis, the sum of all the others.

    Subtracting from the total would leave rounding behind, which a square root magnifies.
    """
    rest = np.zeros_like(values)
    rest[..., 1:] += values[..., :-1].cumsum(-1)
    rest[..., :-1] += values[..., :0:-1].cumsum(-1)[..., ::-1]
    return rest


def _deformed_log(x: Floats, power: float) -> Floats:
    """(x^power − 1) / power, which tends to ln x as the power nears 0."""
    log: Floats = np.log(np.maximum(x, 1e-300))
    return np.expm1(power * log) / power if power else log


@frozen
class Misclassification(Named, Impurity):
    """The fall in the error rate, 1 − max p (Breiman et al., 1984).

    >>> ta.criteria.misclassification.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]]))
    array([0.25])
    """

    concave = True

    def of_means(self, p: Floats) -> Floats:
        error: Floats = 1 - p.max(-1)
        return error


@frozen
class Dkm(Named, Impurity):
    """The fall in Σ√(p(1 − p)) (Dietterich, Kearns and Mansour, 1996).

    The source has two classes, for which this is 2√(p(1 − p)).

    >>> ta.criteria.dkm.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]])).round(3)
    array([0.134])
    """

    concave = True

    def of_means(self, p: Floats) -> Floats:
        impurity: Floats = np.sqrt(p * others(p)).sum(-1)
        return impurity


@frozen
class tsallis(Impurity):
    """The fall in Tsallis entropy, (1 − Σp^q) / (q − 1) (Maszczyk and Duch, 2008).

    `q` is the order. At 1 this is entropy in nats, and at 2 it is Gini impurity.

    >>> ta.criteria.tsallis(q=2).score(ta.contracts.Splits.of([[[3, 1], [1, 3]]]))
    array([0.125])
    """

    concave = True

    q: float = number(1.5, most=1000)

    def of_means(self, p: Floats) -> Floats:
        entropy: Floats = 0.0 - (p * _deformed_log(p, self.q - 1)).sum(-1)
        return entropy


@frozen
class renyi(Impurity):
    """The fall in Rényi entropy, log₂(Σp^α) / (1 − α) (Maszczyk and Duch, 2008).

    `alpha` is the order α. At 1 this is information gain. Above that it is not concave, and a
    score can be negative.

    >>> ta.criteria.renyi(alpha=2).score(ta.contracts.Splits.of([[[3, 1], [1, 3]]])).round(3)
    array([0.322])
    """

    alpha: float = number(2, most=1000)

    @property
    def concave(self) -> bool:
        return self.alpha <= 1

    @property
    def nonnegative(self) -> bool:
        return self.concave

    def of_means(self, p: Floats) -> Floats:
        # Powers of p over the largest p do not all underflow.
        top, power = p.max(-1), self.alpha - 1
        mean = (p * _deformed_log(p / top[..., None], power)).sum(-1)
        nats = 0.0 - np.log(top) - (np.log1p(power * mean) / power if power else mean)
        entropy: Floats = nats / np.log(2)
        return entropy


misclassification = Misclassification()
dkm = Dkm()
