"""Criteria for counts and for medians."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats
from treealgo.contracts import (
    Criterion,
    Impurity,
    LeafModel,
    Nodes,
    RawRows,
    Rows,
    Splits,
    Statistic,
    Terms,
)
from treealgo.contracts.statistic import WEIGHT, moments
from treealgo.criteria.named import Named
from treealgo.errors import DataError
from treealgo.leaf_models.quantiles import median

_Y, _EXCESS, _CENTRE, _DEVIANCE = range(4)


def _deviance(y: Floats, excess: Floats, centre: Floats) -> Floats:
    """2·(y·ln(y / centre) − excess), where `excess` is y − centre."""
    u = excess / centre
    direct = 2 * (y * np.log(np.maximum(y / centre, 1e-300)) - excess)
    # Near the centre the two terms cancel, and the series keeps the digits.
    near = np.clip(u, -0.01, 0.01)
    series = excess * near * np.polyval([-1 / 21, 1 / 15, -1 / 10, 1 / 6, -1 / 3, 1], near)
    return np.where(u == near, series, direct)


@frozen
class PoissonSums(Statistic):
    """The sums of y, y − c, c and the deviance of y from c, where c is the mean of the node."""

    task = "regression"

    def measure(self, rows: Rows) -> Terms:
        if (rows.y < 0).any():
            raise DataError(
                f"y holds {rows.y.min()}, and poisson_deviance needs counts or rates, which are "
                "never negative. Drop such rows, or use criterion='squared_error'."
            )
        centre = np.where(rows.centre > 0, rows.centre, 1)
        excess = rows.y - centre
        columns = rows.y, excess, centre, _deviance(rows.y, excess, centre)
        return Terms(4, values=np.stack(columns, 1))

    def orders(self, tables: Floats) -> Floats:
        return self.mean(tables)[..., None]

    def mean(self, tables: Floats) -> Floats:
        return tables[..., _EXCESS] / tables[..., WEIGHT]

    def separated(self, tables: Floats) -> Floats:
        sides = np.stack([tables / 2, tables / 2], 1)
        # A small excess e has the deviance e²/c. The limit keeps both means above zero.
        explained = np.sqrt(sides[..., _DEVIANCE]) * np.sqrt(sides[..., _CENTRE])
        sides[..., _EXCESS] = np.minimum(explained, sides[..., _Y] / 2) * [-1, 1]
        sides[..., _Y] += sides[..., _EXCESS]
        return sides


@frozen
class PoissonDeviance(Named, Impurity):
    """The fall in the mean Poisson deviance, 2·(y·ln(y / ȳ) − y + ȳ), of counts or rates.

    As in scikit-learn, a branch of nothing but zeros is forbidden: it would predict a rate of 0,
    which any later count refutes with infinite deviance.

    >>> ta.grow({"x": [1, 2, 3]}, [0, 1, 1], ta.cart(criterion="poisson_deviance")).root.test.value
    2.5
    """

    statistic = PoissonSums()

    def of_means(self, p: Floats) -> Floats:
        of_mean = _deviance(p[..., _Y], p[..., _EXCESS], p[..., _CENTRE])
        deviance: Floats = np.maximum(p[..., _DEVIANCE] - of_mean, 0)
        return deviance

    def score(self, splits: Splits) -> Floats:
        return np.where(splits.stats[..., _Y].min(-1) > 0, super().score(splits), -np.inf)


def _absolute_loss(y: Floats, weights: Floats) -> Floats:
    """Σw·|y − median| for each row of `weights`, given ascending `y`.

    The step between two neighbours is crossed by all the weight on its lighter side.
    """
    below = weights[..., :-1].cumsum(-1)
    above = weights[..., :0:-1].cumsum(-1)[..., ::-1]
    loss: Floats = np.einsum("...i,i", np.minimum(below, above), np.diff(y))
    return loss


@frozen
class AbsoluteError(Named, Criterion):
    """The fall in the mean of |y − median|. Nodes predict their median (Breiman et al., 1984).

    A compiled scan finds the best threshold among n rows in n log n. Any other candidate is scored
    from the raw rows, in time n each.

    >>> ta.grow({"x": [1, 2, 3]}, [1, 2, 90], ta.cart(criterion="absolute_error")).root.prediction
    2.0
    """

    raw = True
    statistic = moments
    score_name = "fall in absolute error"

    def score(self, splits: Splits) -> Floats:
        return np.concatenate([self._fall(rows, splits.stats.shape[1]) for rows in splits.raw()])

    @property
    def leaf(self) -> LeafModel:
        return super().leaf or median()

    def scale(self, nodes: Nodes) -> Floats:
        spread: Floats = np.sqrt(nodes.stats[:, 2] / nodes.weight)
        return spread

    def _fall(self, rows: RawRows, branches: int) -> Floats:
        before = _absolute_loss(rows.y, rows.weights * (rows.branch[0] >= 0))
        after = sum(
            _absolute_loss(rows.y, rows.weights * (rows.branch == branch))
            for branch in range(branches)
        )
        fall: Floats = (before - after) / rows.weights.sum()
        return fall


poisson_deviance = PoissonDeviance()
absolute_error = AbsoluteError()
