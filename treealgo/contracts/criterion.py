"""A criterion is a statistic, and a score over a batch of candidates."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats
from treealgo.contracts.asking import ask, naming_errors, one_for_each, overrides
from treealgo.contracts.claims import reset_if_outdated
from treealgo.contracts.leaf_model import LeafModel
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy
from treealgo.contracts.probes import probed_scale
from treealgo.contracts.splits import Splits
from treealgo.contracts.statistic import SMALLEST_SCALE, STATS, Statistic, classes, is_opaque
from treealgo.errors import PolicyError
from treealgo.model.schema import Name
from treealgo.model.targets import by_target


class Criterion(Policy):
    """Scores candidates. Higher wins, -inf forbids a candidate, and NaN is an error.

    A subclass defines `score`, and may override the properties. `treealgo.testing` checks what
    they declare. `concave` is inherited only together with the formula.

    >>> class evenness(ta.contracts.Criterion):
    ...     def score(self, splits):
    ...         return splits.weights.min(-1) / splits.weights.sum(-1)
    >>> evenness().score(ta.contracts.Splits.of([[[1, 0], [1, 2]]]))
    array([0.25])
    """

    __slots__ = ()
    role = "criteria"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        reset_if_outdated(cls, Criterion, "concave", about=("score", "of_means", "statistic"))
        reset_if_outdated(cls, Criterion, "score_name", about=("score",))
        reset_if_outdated(cls, Criterion, "impurity_name", about=("impurity", "of_means"))

    def score(self, splits: Splits) -> Floats:
        """One number for each candidate."""
        raise NotImplementedError

    @property
    def statistic(self) -> Statistic:
        """What is summed over the rows of each branch."""
        return classes

    @property
    def gain(self) -> "Criterion":
        """The score before it is normalised or penalised: the numerator of a ratio."""
        return self

    @property
    def concave(self) -> bool:
        """Whether, for two classes or a mean, the best two subsets of levels are a sorted cut.

        Of an `Impurity` it also says that `of_means` is concave, which lets growth skip cuts.
        """
        return False

    @property
    def symmetric(self) -> bool:
        """Whether the score stays the same when the classes change places."""
        return True

    @property
    def nonnegative(self) -> bool:
        """Whether every score that is not -inf is at least zero."""
        return True

    @property
    def raw(self) -> bool:
        """Whether `score` calls `splits.raw()`. That rules out bins and Dask."""
        return False

    @property
    def pays_for_cuts(self) -> bool:
        """Whether each feature's best cut is scored once more, with its `splits.charge`."""
        return False

    @property
    def leaf(self) -> LeafModel | None:
        """The leaf model for an algorithm that names none, in place of the majority or the mean."""
        describes = self.raw and overrides(self, Criterion, "describe")
        return Described(self) if describes and self.statistic.task == "regression" else None

    @property
    def score_name(self) -> str:
        """What explanations call the score. By default it is the criterion's name, in words."""
        return self._title

    @property
    def impurity_name(self) -> str:
        """What explanations call the impurity."""
        return "impurity"

    @property
    def reason(self) -> str:
        """If it can give -inf: plain words to follow "It is a leaf because", for when it does."""
        return ""

    def workings(self, splits: Splits) -> Mapping[str, Floats]:
        """For explanations: the figures that each score is worked out from, by name and in order.

        By default that is the gain, if it is not the score itself.
        """
        return {} if self.gain is self else {"gain": ask(self.gain.score, splits, float)}

    def impurity(self, tables: Floats) -> Floats | None:
        """The impurity of each of some tables, if the criterion has such a thing."""
        return None

    def describe(self, y: Array, weights: Floats) -> tuple[float, float]:
        """A raw regression criterion may give a node's prediction and risk, as its own `leaf`."""
        raise NotImplementedError

    def scale(self, nodes: Nodes) -> Floats:
        """The size of a good score at each node. Ties are judged in proportion to it.

        By default it is found by scoring made-up splits of the node.
        """
        return probed_scale(self.score, nodes, self.statistic, raw=self.raw)


@frozen
class Described(LeafModel):
    """The leaf model of a criterion that defines `describe`. It has no loss for other rows."""

    raw = True

    criterion: Criterion

    def __repr__(self) -> str:
        return f"{self.criterion!r}.describe"

    def value(self, nodes: Nodes) -> Floats:
        return self._figures(nodes)[..., 0].reshape(nodes.mean.shape)

    def risk(self, nodes: Nodes) -> Floats:
        risk: Floats = self._figures(nodes)[..., 1].mean(1)
        return risk

    def _figures(self, nodes: Nodes) -> Floats:
        describe = self.criterion.describe
        figures = [[describe(y, rows.weights) for y in by_target(rows.y)] for rows in nodes.raw()]
        return np.array(figures, float)


class Impurity(Criterion):
    """The fall in an impurity: that of the placed rows, less the branches' weighted mean.

    Where missing values are set aside, the fall is multiplied by the share of the node that is
    placed. A subclass defines `of_means`.

    >>> class error_rate(ta.contracts.Impurity):
    ...     def of_means(self, p):
    ...         return 1 - p.max(-1)
    >>> error_rate().score(ta.contracts.Splits.of([[[4, 0], [0, 4]]]))
    array([0.5])
    """

    __slots__ = ()

    def of_means(self, p: Floats) -> Floats:
        """Reduce the last axis: class proportions, or the means of another statistic."""
        raise NotImplementedError

    @property
    def score_name(self) -> str:
        name = self.impurity_name
        return "information gain" if name == "entropy" else f"fall in {name}"

    def impurity(self, tables: Floats) -> Floats:
        return self._impurity(tables, self.statistic.size(tables))

    def score(self, splits: Splits) -> Floats:
        size = self.statistic.size
        pairs = splits._pairs
        # The candidates of one node and feature share what they start from.
        placed = size(pairs.placed)
        before = placed * self._impurity(pairs.placed, placed)
        sizes = size(splits.tables)
        after = sizes * self._impurity(splits.tables, sizes)
        fall: Floats = splits._of_pair(before) - after.sum(-1)
        fall /= splits._of_pair(placed + size(pairs.aside))
        return fall

    def scale(self, nodes: Nodes) -> Floats:
        scale: Floats = np.abs(nodes.impurity)
        if is_opaque(self.statistic):
            # Sums of unknown meaning may have an impurity of 0, and still some rounding.
            scale = np.fmax(scale, super().scale(nodes))
        elif self.statistic.task == "classification":
            mixed = self.of_means(_even_mix(nodes.stats.shape[1]).copy())[0]
            scale = np.fmax(scale, SMALLEST_SCALE * abs(mixed))
        return scale

    def _impurity(self, tables: Floats, sizes: Floats) -> Floats:
        return ask_impurity(self, tables[..., STATS] / sizes[..., None])


def ask_impurity(impurity: Impurity, means: Floats) -> Floats:
    """Its `of_means`, held to the contract."""
    result = impurity.of_means(means)
    if np.shape(result) != means.shape[:-1]:
        raise PolicyError(
            f"{impurity!r} turned shape {means.shape} into {np.shape(result)}. "
            "It must reduce the last axis and no other, as p.sum(-1) does."
        )
    return np.asarray(result)


@cache
def _even_mix(classes: int) -> Floats:
    return np.full((1, classes), 1 / classes)


def ask_scores(criterion: Criterion, splits: Splits, forbidden: Bools | None = None) -> Floats:
    """The criterion's scores, held to its contract. Forbidden candidates get -inf."""
    with np.errstate(all="ignore"):
        scores = ask(criterion.score, splits, float)
    if forbidden is not None:
        scores = np.where(forbidden, -np.inf, scores)
    if np.isnan(scores.max(initial=0)):
        bad = int(np.isnan(scores).argmax())
        raise nan_error(criterion, splits.feature[bad], splits.stats[bad])
    return scores


def ask_workings(criterion: Criterion, splits: Splits) -> dict[str, Floats]:
    with naming_errors(criterion):
        return one_for_each(criterion, criterion.workings(splits), splits)


def nan_error(criterion: Criterion, feature: Name, stats: Floats) -> PolicyError:
    return PolicyError(
        f"{criterion!r} scored NaN for a split on {feature!r} whose branches hold\n"
        f"{stats}\nLook for 0/0 or 0·log(0). To forbid a split, score it -inf."
    )
