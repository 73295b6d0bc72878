"""A criterion is a statistic, and a score over a batch of candidates."""

from functools import cache, partial
from typing import Literal, TypeAlias

import numpy as np

from treealgo.arrays import Array, Bools, Floats
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy, blaming, one_each
from treealgo.contracts.probes import scale_of_rows, scale_of_separated, scale_of_sums
from treealgo.contracts.shortcuts import is_outdated, withdraw
from treealgo.contracts.splits import Splits
from treealgo.contracts.statistic import SMALLEST_SCALE, STATS, Statistic, classes
from treealgo.errors import PolicyError

Scan: TypeAlias = Literal["gini", "entropy", "squares"]


class Criterion(Policy):
    """Scores candidates. Higher wins, -inf forbids a candidate, and NaN is an error.

    A subclass defines `score`, and may override the properties. `treealgo.testing` checks what
    they declare. `scan` is never inherited, and `concave` only together with the formula.
    """

    __slots__ = ()
    role = "criteria"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        withdraw(cls, Criterion, "scan")
        if is_outdated(cls, "concave", "score", "of_means", "statistic"):
            withdraw(cls, Criterion, "concave")

    def score(self, splits: Splits) -> Floats:
        """One number for each candidate."""
        raise NotImplementedError

    @property
    def statistic(self) -> Statistic:
        return classes

    @property
    def gain(self) -> "Criterion":
        """The score before it is normalised or penalised: the numerator of a ratio."""
        return self

    @property
    def concave(self) -> bool:
        """Whether, for two classes or a mean, the best two subsets of levels are a sorted cut."""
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
        """Whether `score` is to be told the `charge` for a cut, whatever splitter chose it."""
        return False

    @property
    def scan(self) -> Scan | None:
        """The compiled formula that gives the same scores to cuts, if there is one."""
        return None

    def impurity(self, tables: Floats) -> Floats | None:
        """The impurity of each node, if the criterion has such a thing."""
        return None

    def describe(self, y: Array, weights: Floats) -> tuple[float, float] | None:
        """A raw regression criterion may give a node its own prediction and risk."""
        return None

    def scale(self, nodes: Nodes) -> Floats:
        """The size of a good score at each node. Ties are judged in proportion to it.

        By default it is found by scoring made-up splits of the node.
        """
        score = partial(_unchecked, self)
        if self.raw:
            return scale_of_rows(score, nodes, self.statistic)
        if (tables := self.statistic.separated(nodes.tables)) is None:
            return scale_of_sums(score, nodes)
        scale = scale_of_separated(score, nodes, tables)
        # The criterion may forbid a split that good, or give it a score of just 0.
        if len(unknown := np.flatnonzero((scale == 0) & ~nodes.pure)):
            scale[unknown] = scale_of_sums(score, nodes.take(unknown))
        return scale


class Impurity(Criterion):
    """The fall in an impurity: that of the placed rows, less the branches' weighted mean.

    Where gaps are set aside, the fall is multiplied by the share of the node that is placed.
    A subclass defines `of_means`.
    """

    __slots__ = ()

    def of_means(self, p: Floats) -> Floats:
        """Reduce the last axis: class proportions, or the means of another statistic."""
        raise NotImplementedError

    def impurity(self, tables: Floats) -> Floats:
        return self._impurity(tables, self.statistic.size(tables))

    def score(self, splits: Splits) -> Floats:
        pairs, size = splits.pairs, self.statistic.size
        placed, sizes = size(pairs.placed), size(splits.tables)
        before = placed * self._impurity(pairs.placed, placed)
        after = sizes * self._impurity(splits.tables, sizes)
        fall: Floats = before.take(splits.pair) - after.sum(-1)
        fall /= (placed + size(pairs.aside)).take(splits.pair)
        return fall

    def scale(self, nodes: Nodes) -> Floats:
        if self.statistic.is_opaque:
            # Sums of unknown meaning may have an impurity of 0, and still some rounding.
            probed: Floats = np.fmax(np.abs(nodes.impurity), super().scale(nodes))
            return probed
        if self.statistic.task == "regression":
            return np.abs(nodes.impurity)
        mixed = abs(self.of_means(_evenly(nodes.tables.shape[1] - 2).copy())[0])
        least: Floats = np.fmax(np.abs(nodes.impurity), SMALLEST_SCALE * mixed)
        return least

    def _impurity(self, tables: Floats, sizes: Floats) -> Floats:
        result = self.of_means(tables[..., STATS] / sizes[..., None])
        if np.shape(result) != sizes.shape:
            raise PolicyError(
                f"{self!r} turned shape {tables[..., STATS].shape} into {np.shape(result)}. "
                "It must reduce the last axis and no other, as p.sum(-1) does."
            )
        return result


@cache
def _evenly(classes: int) -> Floats:
    return np.full((1, classes), 1 / classes)


def scores(criterion: Criterion, splits: Splits, forbidden: Bools | None = None) -> Floats:
    """The criterion's scores, held to its contract. Forbidden candidates get -inf."""
    result = _unchecked(criterion, splits)
    if forbidden is not None:
        result = np.where(forbidden, -np.inf, result)
    if np.isnan(result.max(initial=0)):
        bad = int(np.isnan(result).argmax())
        raise PolicyError(
            f"{criterion!r} scored NaN for a split on {splits.feature[bad]!r} whose branches hold\n"
            f"{splits.stats[bad]}\nLook for 0/0 or 0·log(0). To forbid a split, score it -inf."
        )
    return result


def _unchecked(criterion: Criterion, splits: Splits) -> Floats:
    with blaming(criterion), np.errstate(all="ignore"):
        return one_each(criterion, criterion.score(splits), len(splits), "candidate", float)
