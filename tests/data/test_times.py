from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from treealgo import DataError
from treealgo.data.cells import decode, read_cells

EARLIEST = datetime(1677, 9, 21, 0, 12, 43, 145224)
NANOSECOND = np.datetime64("2020-01-01T00:00:00.000000001")


def values(source):
    cells = read_cells("t", source)
    return decode(cells.column, cells.values[~cells.gaps()])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ([pd.Timestamp.min, None], [EARLIEST]),
        (pd.Series([pd.Timestamp.min, pd.NaT]), [EARLIEST]),
        (pd.Series([pd.Timestamp.min]).to_numpy(), [EARLIEST]),
        (pd.Series([pd.Timestamp.min]).dt.tz_localize("UTC"), [EARLIEST.replace(tzinfo=UTC)]),
        (
            [NANOSECOND, None, datetime(9999, 12, 31)],
            [datetime(2020, 1, 1), datetime(9999, 12, 31)],
        ),
        ([np.datetime64("0001-01-01"), NANOSECOND], [datetime(1, 1, 1), datetime(2020, 1, 1)]),
        ([np.datetime64("2020-03"), date(9999, 1, 1)], [date(2020, 3, 1), date(9999, 1, 1)]),
        ([np.timedelta64(1001, "ns"), timedelta(10**6)], [timedelta(0, 0, 1), timedelta(10**6)]),
        (pd.Series([pd.Timedelta.min]), [timedelta(microseconds=-(2**63) // 1000)]),
    ],
)
def test_times_at_the_ends_of_their_types_keep_their_values(source, expected):
    assert values(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        np.array([0, 2**62], "M8[s]"),
        np.array([0, 2**62], "M8[Y]"),
        np.array([0, 2**50], "m8[D]"),
        [NANOSECOND, np.datetime64("12000-01-01")],
        [np.timedelta64(1, "ns"), np.timedelta64(2**50, "D")],
    ],
)
def test_a_time_that_cannot_be_held_is_an_error_with_its_row(source):
    with pytest.raises(DataError, match="in row 1"):
        read_cells("t", source)
