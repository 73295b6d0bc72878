"""The criteria of ID3, C4.5 and CART."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats
from treealgo.contracts import Criterion, Impurity, Nodes, Splits
from treealgo.contracts.statistic import moments
from treealgo.criteria.combinators import charged, ratio
from treealgo.criteria.composite import any_statistic
from treealgo.criteria.named import Named


def bits(p: Floats) -> Floats:
    """The entropy of the proportions along the last axis."""
    logs = np.maximum(p, 1e-300)
    entropy: Floats = 0.0 - np.einsum("...k,...k->...", p, np.log2(logs, out=logs))
    return entropy


@frozen
class Gini(Named, Impurity):
    """The fall in Gini impurity, 1 − Σp² (Breiman et al., 1984).

    >>> ta.criteria.gini.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]]))
    array([0.125])
    """

    concave = True
    impurity_name = "Gini impurity"

    def of_means(self, p: Floats) -> Floats:
        impurity: Floats = 1 - (p * p).sum(-1)
        return impurity


@frozen
class Entropy(Named, Impurity):
    """Information gain: the fall in entropy, −Σp·log₂p (Quinlan, 1986).

    >>> ta.criteria.entropy.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]])).round(3)
    array([0.189])
    """

    concave = True
    impurity_name = "entropy"

    def of_means(self, p: Floats) -> Floats:
        return bits(p)


@frozen
class SquaredError(Named, Impurity):
    """The fall in the variance of a numeric target (Breiman et al., 1984).

    The variance is the mean of (y − ȳ)², and a node predicts its mean ȳ.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, [1, 1, 5, 5], ta.cart(criterion="squared_error"))
    >>> tree.root.prediction, tree.root.score
    (3.0, 4.0)
    """

    concave = True
    statistic = moments
    impurity_name = "variance"

    def of_means(self, p: Floats) -> Floats:
        variance: Floats = np.maximum(p[..., 2] - p[..., 1] ** 2, 0)
        return variance


@frozen
class SplitInformation(Named, Criterion):
    """The entropy of the branches' weights. Rows that are set aside count as one more branch.

    With the share w of the weight in each branch, it is −Σw·log₂w (Quinlan, 1993).

    >>> ta.criteria.split_information.score(ta.contracts.Splits.of([[[3, 1], [1, 3]]]))
    array([1.])
    """

    statistic = any_statistic

    def scale(self, nodes: Nodes) -> Floats:
        return np.ones(len(nodes))

    def score(self, splits: Splits) -> Floats:
        aside = splits.missing_weight
        whole = splits.weights.sum(-1) + aside
        return bits(splits.weights / whole[:, None]) + bits((aside / whole)[:, None])


@frozen
class NodeEntropy(Criterion):
    """The entropy of the classes before the split."""

    def score(self, splits: Splits) -> Floats:
        parent = splits.parent
        return bits(parent / parent.sum(-1, keepdims=True))


@frozen
class GainRatio(Named, ratio):
    """Information gain over the split's own entropy (Quinlan, 1993).

    It is the textbook's ratio, and pays for a cut only if the splitter asks, as C4.5's does.

    >>> ta.criteria.gain_ratio.score(ta.contracts.Splits.of([[[2, 0], [2, 0], [0, 4]]])).round(3)
    array([0.667])
    """

    pays_for_cuts = False


@frozen
class UncertaintyCoefficient(Named, ratio):
    """Information gain over the entropy of the classes, which some textbooks call gain ratio.

    >>> splits = ta.contracts.Splits.of([[[2, 0], [2, 0], [0, 4]]])
    >>> ta.criteria.uncertainty_coefficient.score(splits)
    array([1.])
    """


gini = Gini()
entropy = Entropy()
squared_error = SquaredError()
split_information = SplitInformation()
gain_ratio = GainRatio(charged(entropy), split_information)
uncertainty_coefficient = UncertaintyCoefficient(entropy, NodeEntropy())
