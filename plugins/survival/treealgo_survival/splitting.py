"""The log-rank criterion."""

import numpy as np
from attrs import frozen

from treealgo.contracts import Criterion, LeafModel, Nodes, RawRows, Rows, Splits, Statistic, Terms
from treealgo_survival.curves import kaplan_meier
from treealgo_survival.events import Floats, count_risk_sets, read_events, sum_from_end

# Sums that differ by less than this part of their size differ only by rounding.
ROUNDING = 1e-12


@frozen
class Exposure(Statistic):
    """The number of events, and the total time at risk."""

    task = "regression"

    event: str | int

    @property
    def side(self) -> tuple[str | int, ...]:
        return (self.event,)

    def measure(self, rows: Rows) -> Terms:
        return Terms(2, values=np.column_stack([read_events(rows, self.event), rows.y]))

    def orders(self, tables: Floats) -> Floats:
        # The angle rises with the rate of events, and needs no division by a time that may be 0.
        return np.arctan2(tables[..., :1], tables[..., 1:2])


@frozen
class log_rank(Criterion):
    """The log-rank statistic |O − E|/√V, which tests whether the branches survive alike.

    O and E are a branch's observed and expected events, and V is the variance of O − E (Mantel,
    1966). For more than two branches it is the root of the test's χ². A candidate whose V is 0 is
    forbidden. `event` is as for `survival`.

    >>> X = {"dose": [1, 2], "died": [True, True]}
    >>> ta.grow(X, [5, 9], ta.cart(criterion=log_rank("died"))).root.score
    1.0
    """

    raw = True

    event: str | int = "event"

    @property
    def statistic(self) -> Statistic:
        return Exposure(self.event)

    @property
    def leaf(self) -> LeafModel:
        return kaplan_meier(self.event)

    def score(self, splits: Splits) -> Floats:
        branches = splits.weights.shape[1]
        return np.concatenate(
            [self._test(rows, branches, splits.case_weight) for rows in splits.raw()]
        )

    def scale(self, nodes: Nodes) -> Floats:
        patients: Floats = nodes.weight / nodes.root.case_weight
        return np.sqrt(patients)

    def _test(self, rows: RawRows, branches: int, case_weight: float) -> Floats:
        """The statistic of each of some candidates, which share their node and feature."""
        patients = rows.weights / case_weight
        weights = patients * (rows.branch[0] >= 0)  # Rows that are set aside do not count.
        is_seen = read_events(rows, self.event)
        _, events, at_risk, first = count_risk_sets(rows.y, is_seen, weights)

        # The last branch follows from the others. The axes are candidates, branches, and then
        # rows or the times of events.
        is_in = rows.branch[:, None] == np.arange(branches - 1)[:, None]
        in_branch = is_in * weights
        share = sum_from_end(in_branch)[..., first] / at_risk
        excess = in_branch @ is_seen - share @ events

        # By chance alone, the events of one time would be drawn from those at risk without
        # replacement, so their numbers in the branches would be hypergeometric.
        others = np.where(at_risk > 1 + ROUNDING, at_risk - 1, np.inf)
        spread = events * (at_risk - events) / others
        covariance = (share @ spread)[..., None] * np.eye(branches - 1)
        covariance -= (share * spread) @ share.swapaxes(1, 2)

        # χ² adds up along the principal axes, of which one without variance tells nothing.
        variance, axes = np.linalg.eigh(covariance)
        tells = variance > ROUNDING * spread.sum()
        squares = (excess[:, None] @ axes)[:, 0] ** 2 / np.where(tells, variance, np.inf)
        return np.where(tells.any(1), np.sqrt(squares.sum(1)), -np.inf)
