"""Times and durations as whole numbers of days or microseconds, without overflow.

NumPy's conversions between units may wrap round in silence, so none is made before a range check.
"""

from datetime import date, datetime, timedelta
from typing import Any

import numpy as np

from treealgo.arrays import Array
from treealgo.errors import DataError
from treealgo.model.schema import Kind, Name

# Times are whole numbers of these units. A microsecond is the finest that Python's types hold.
TIME_UNITS: dict[Kind, str] = {"date": "M8[D]", "datetime": "M8[us]", "duration": "m8[us]"}

_FIRST, _LAST = np.datetime64(datetime.min), np.datetime64(datetime.max)
_LONGEST = timedelta(days=100_000_000)
_DAY = 86_400e6
# Microseconds in each of NumPy's units. Years and months are averages.
_LENGTHS = {
    "Y": 365.2425 * _DAY,
    "M": 30.436875 * _DAY,
    "W": 7 * _DAY,
    "D": _DAY,
    "h": 3_600e6,
    "m": 60e6,
    "s": 1e6,
    "ms": 1e3,
    "us": 1.0,
    "generic": 1.0,
    "ns": 1e-3,
    "ps": 1e-6,
    "fs": 1e-9,
    "as": 1e-12,
}


def as_ticks(name: Name, array: Array) -> tuple[Kind, Array]:
    """The kind of an array of times or durations, and its values in that kind's unit."""
    unit, multiple = np.datetime_data(array.dtype)
    kind: Kind = "duration"
    if array.dtype.kind == "M":
        kind = "date" if _LENGTHS[unit] >= _DAY else "datetime"
    counts = array.astype(np.int64)
    gaps = np.isnat(array)
    if _LENGTHS[unit] < 1:
        # Rounding down by hand: NumPy's own way overflows next to the least nanosecond time.
        ticks = counts // round(1 / _LENGTHS[unit] / multiple)
        return kind, np.where(gaps, counts, ticks)
    beyond = np.abs(counts * (_LENGTHS[unit] * multiple)) > _LONGEST.days * _DAY
    converted = np.where(beyond, np.array("NaT", array.dtype), array).astype(TIME_UNITS[kind])
    if kind != "duration":
        beyond |= (converted < _FIRST) | (converted > _LAST)
    if (beyond := beyond & ~gaps).any():
        row = int(beyond.argmax())
        raise _beyond(name, array[row], row, kind)
    return kind, converted.view(np.int64)


def moment_array(name: Name, cells: list[Any]) -> Array:
    """Dates and times of any types, with `None` for a gap. Those with a zone are put in UTC."""
    if all(type(cell) is date or cell is None for cell in cells):
        return np.array(cells, TIME_UNITS["date"])
    if all(_is_naive(cell) for cell in cells):
        return np.array(cells, TIME_UNITS["datetime"])
    return _in_one_unit(name, [None if cell is None else _moment(cell) for cell in cells])


def duration_array(name: Name, cells: list[Any]) -> Array:
    """Durations of any types, with `None` for a gap."""
    for row, cell in enumerate(cells):
        if type(cell) is timedelta and abs(cell) > _LONGEST:
            raise _beyond(name, cell, row, "duration")
    if all(type(cell) is timedelta or cell is None for cell in cells):
        return np.array(cells, TIME_UNITS["duration"])
    return _in_one_unit(name, [None if cell is None else _duration(cell) for cell in cells])


def _is_naive(cell: Any) -> bool:
    return cell is None or type(cell) is date or (type(cell) is datetime and cell.tzinfo is None)


def _moment(cell: Any) -> Any:
    if hasattr(cell, "to_datetime64"):  # One of pandas', which holds more than a datetime can.
        return cell.to_datetime64()
    if getattr(cell, "tzinfo", None) is None:
        return np.datetime64(cell)
    return np.datetime64(cell.replace(tzinfo=None)) - np.timedelta64(cell.utcoffset() or 0, "us")


def _duration(cell: Any) -> Any:
    return cell.to_timedelta64() if hasattr(cell, "to_timedelta64") else np.timedelta64(cell)


def _in_one_unit(name: Name, cells: list[Any]) -> Array:
    """NumPy's scalars, a unit at a time: in the finest of their units, some might overflow."""
    parts = []
    for dtype in {cell.dtype for cell in cells if cell is not None}:
        own = [cell if cell is not None and cell.dtype == dtype else None for cell in cells]
        kind, ticks = as_ticks(name, np.array(own, dtype))
        parts.append(ticks.view(TIME_UNITS[kind]))
    joined: Array = np.fmax.reduce(parts)  # In each row, all but one of the parts have a gap.
    return joined


def _beyond(name: Name, cell: Any, row: int, kind: Kind) -> DataError:
    if kind == "duration":
        return DataError(
            f"Column {name!r} holds a duration above {_LONGEST} in row {row}. Make it a number."
        )
    return DataError(
        f"Column {name!r} holds {cell} in row {row}, outside the years 1 to 9999. "
        "Correct the cell, or convert the column to numbers."
    )
