"""Reading the event column, and counting who is at risk when each event happens."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import treealgo as ta
from treealgo.contracts import RawRows, Rows

Floats: TypeAlias = NDArray[np.floating[Any]]


def read_events(rows: Rows | RawRows, name: str | int) -> NDArray[np.bool_]:
    """Whether each row's event was seen. Any other coding than 0 and 1 could mean either."""
    cells = rows.side(name)
    if levels := rows.levels(name):
        cells = np.array(levels, object)[cells]
    is_seen: NDArray[np.bool_] = cells == 1
    if not (is_clear := is_seen | (cells == 0)).all():
        raise ta.DataError(
            f"Column {name!r} holds {cells.tolist()[is_clear.argmin()]!r}, which does not say "
            "whether the event was seen. Give 1 or true if it was, and 0 or false if the time is "
            "censored."
        )
    return is_seen


class RiskSets(NamedTuple):
    """For each of the `times` of an event, the weight of its `events` and of the rows `at_risk`.

    Those are the rows from `first` on, so they include any that are censored at that very time.
    """

    times: Floats
    events: Floats
    at_risk: Floats
    first: NDArray[np.intp]


def count_risk_sets(time: Floats, is_seen: NDArray[np.bool_], weights: Floats) -> RiskSets:
    """The risk sets of some rows, which are in ascending order of `time`."""
    times, first = np.unique(time, return_index=True)
    events = np.add.reduceat(weights * is_seen, first)
    at_risk = sum_from_end(np.add.reduceat(weights, first))
    has_event = events > 0
    return RiskSets(times[has_event], events[has_event], at_risk[has_event], first[has_event])


def sum_from_end(values: Floats) -> Floats:
    """Each entry plus all that follow it along the last axis."""
    return values[..., ::-1].cumsum(-1)[..., ::-1]
