"""Kaplan–Meier curves as leaves, and the loss that judges them."""

import numpy as np
from attrs import frozen

import treealgo as ta
from treealgo.contracts import Criterion, LeafModel, Nodes, RawRows, Rows
from treealgo_survival.events import Floats, count_risk_sets, read_events

# The percentiles of the training times at which the periods of the loss start and end. The last
# times are left out, because too few rows are followed that far to judge a curve fairly.
EDGES = (0, 20, 40, 60, 80)


@frozen
class kaplan_meier(LeafModel):
    """The chance to outlast each training time t: Π(1 − events/at risk) over the times up to t.

    This is the estimate of Kaplan and Meier (1958). `event` is as for `survival`.

    The loss is the Brier score of a life table, Σ e·(d − h)². The sum is over four periods, each
    with a fifth of the training times. In a period, h is the curve's chance of an event for one who
    enters it, and d is 1 if the row's event falls in it. e is then 1, and otherwise the part of the
    period for which the row was followed. So a row is judged only while its fate is known.

    >>> X = {"dose": [1, 1, 1, 1], "died": [1, 0, 1, 0]}
    >>> algorithm = ta.cart(criterion="squared_error", leaf=kaplan_meier("died"))
    >>> ta.grow(X, [1, 2, 3, 4], algorithm).root.prediction
    (0.75, 0.75, 0.375, 0.375)
    """

    raw = True

    event: str | int = "event"

    @property
    def side(self) -> tuple[str | int, ...]:
        return (self.event,)

    def check(self, criterion: Criterion) -> None:
        if criterion.statistic.task != "regression":
            raise ta.ArgumentError(f"{self!r} needs times. Replace {criterion!r} with log_rank.")

    def outputs(self, rows: Rows) -> list[float]:
        if rows.y.ndim > 1:
            raise ta.DataError(
                f"{self!r} got several targets. Give the time alone as y, "
                f"and keep {self.event!r} as a column of X."
            )
        if (rows.y < 0).any():
            raise ta.DataError(f"y holds {rows.y.min()}. Give times from the start of follow-up.")
        return list(map(float, np.unique(rows.y)))

    def value(self, nodes: Nodes) -> Floats:
        times = np.array(nodes.root.outputs)
        return np.array([self._curve(rows, times) for rows in nodes.raw()])

    def loss(self, rows: Rows, value: Floats) -> Floats:
        times = np.array(rows.schema.output.names)
        # Period j has the times from position start[j] up to, but without, end[j].
        edges = np.unique(np.ceil(np.array(EDGES) * len(times) / 100)).astype(int)
        start, end = edges[:-1], edges[1:]

        leaving = value[:, end - 1]
        entering = np.column_stack([np.ones(len(value)), leaving[:, :-1]])
        hazard = 1 - leaving / np.where(entering > 0, entering, 1)

        due = times.searchsorted(rows.y)[:, None]
        has_event = read_events(rows, self.event)[:, None] & (start <= due) & (due < end)
        reached = times.searchsorted(rows.y, "right")[:, None]
        followed = np.where(has_event, 1, np.clip((reached - start) / (end - start), 0, 1))
        losses: Floats = (followed * (has_event - hazard) ** 2).sum(1)
        return losses

    def _curve(self, rows: RawRows, times: Floats) -> Floats:
        sets = count_risk_sets(rows.y, read_events(rows, self.event), rows.weights)
        steps = np.append(1.0, np.cumprod(1 - sets.events / sets.at_risk))
        return steps[sets.times.searchsorted(times, "right")]
