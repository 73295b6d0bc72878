"""The notations of dates and durations."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve

from treealgo.arrays import Array
from treealgo.cli.notation import Notation
from treealgo.cli.reading.sheet import Texts, matches
from treealgo.data.cells import Cells, read_cells
from treealgo.model.spelling import Spelling

_NAMED = ("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %b %y", "%b %d, %Y", "%A, %B %d, %Y")
_CLEAR = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", *_NAMED)
_ORDERS = ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y")
_DOUBTFUL = (*(order.replace("/", mark) for mark in "/-." for order in _ORDERS), "%y-%m-%d")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f", ", %I:%M:%S %p")
# The fields that Arrow reads. It would take any digits for a year.
_FIELDS = {"%Y": r"\d{4}", "%y": r"\d\d", "%p": "(?i:[ap]m)", "%S": r"[0-5]?\d", " ": " +"}
_FIELDS |= dict.fromkeys(("%m", "%d", "%H", "%I", "%M"), r"\d\d?")
_FIELDS |= dict.fromkeys(("%b", "%B", "%A"), "[A-Za-z]{3,9}")
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d(?:[:+Z-].*|\d*)?)?"
# The earliest year that two digits stand for, in strptime and in Excel.
_POSIX_FIRST_YEAR = 1969
EXCEL_FIRST_YEAR = 1930
DURATION = r"(?:-?\d{1,5} days?,? \+?|-)?\d{1,6}:[0-5]\d:[0-5]\d(?:\.\d+)?"


def date_like() -> str:
    """The pattern of a date in a common format, with any time after it."""
    return f"(?:{'|'.join(map(_shape, (*_CLEAR, *_DOUBTFUL)))})(?:(?:T|,? ).*)?"


def date_spellings(sample: Texts, notation: Notation, saved: Spelling) -> list[list[Spelling]]:
    """The notations to try, in groups of equal rank. All of them also read ISO 8601."""
    stated = notation.date_format
    first_year = notation.first_year or saved.first_year or (_POSIX_FIRST_YEAR if stated else None)
    common = _CLEAR if stated else (*_CLEAR, *_DOUBTFUL)
    likely = [format for format in common if matches(sample, _shape(format) + ".*").any()]
    # A spreadsheet that saves a file again may change the marks and the year, but not the order.
    order = re.findall("%[dmy]", (saved.date_format or "").lower())
    in_order = [format for format in likely if re.findall("%[dmy]", format.lower()) == order]
    groups: list[Sequence[str | None]] = [[None], [stated or saved.date_format], in_order, likely]
    return [[Spelling(date_format=f, first_year=first_year) for f in group] for group in groups]


def read_dates(texts: Texts, spelling: Spelling) -> Cells:
    """A cell in another notation gives a gap. A workbook's own dates come as ISO 8601."""
    moments = np.full(len(texts), np.datetime64("NaT", "us"))
    zoned = np.zeros(len(texts), bool)
    formats = [spelling.date_format + clock for clock in _CLOCKS if spelling.date_format]
    formats.sort(key=lambda format: not matches(texts[:1], _shape(format)).all())  # For speed.
    for format in [*formats, None]:
        unread = np.isnat(moments)
        unread[unread] = matches(texts.filter(unread), _shape(format) if format else _ISO)
        if unread.any():
            moments[unread], zoned[unread] = _parse(texts.filter(unread), format)
        if format and "%y" in format and spelling.first_year:
            months = moments[unread].astype("M8[M]")
            centuries = (months.astype(int) // 12 + 1970 - spelling.first_year) // 100
            moments[unread] += (months - 1200 * centuries).astype("M8[D]") - months
    utc = 2 * zoned.sum() > len(zoned)
    beyond = (moments < np.datetime64(datetime.min)) | (moments > np.datetime64(datetime.max))
    moments[(zoned != utc) | beyond] = np.datetime64("NaT", "us")
    days = moments.astype("M8[D]")
    cells = read_cells("", moments if utc or (days < moments).any() else days)
    return evolve(cells, column=evolve(cells.column, utc=bool(utc)))


def read_durations(texts: Texts, spelling: Spelling) -> Cells:
    """As a workbook and pandas write them. A time of day is the time since midnight."""
    fitting = pc.if_else(matches(texts, DURATION), texts, None)
    return read_cells("", pd.to_timedelta(fitting.to_pylist(), errors="coerce").to_numpy())


def _shape(format: str, day: str = _FIELDS["%d"]) -> str:
    """The pattern of the cells that a format may read."""
    fields = _FIELDS | {"%d": day}
    parts = re.findall("%?.", format)
    return "".join(fields.get(part, ".*" if part[0] == "%" else re.escape(part)) for part in parts)


def _parse(texts: Texts, format: str | None) -> tuple[Array, Array | bool]:
    """The moments, in UTC where they have a time zone, and which those are."""
    if format is None:
        zoned = bool(matches(texts[:1], r".*:.*[+Z-].*")[0])
        with suppress(pa.ArrowInvalid):
            return np.asarray(texts.cast(pa.timestamp("us", "UTC" if zoned else None))), zoned
    elif _FIELDS.keys() >= set(re.findall("%.", format)) >= {"%d"}:
        moments = np.asarray(pc.strptime(texts, format, "us", error_is_null=True))
        # Older releases of Arrow take 30 February for 2 March.
        early = moments - moments.astype("M8[M]") < np.timedelta64(3, "D")
        early[early] = ~matches(texts.filter(early), _shape(format, day="0?[1-3]"))
        return np.where(early, np.datetime64("NaT", "us"), moments), False
    # Python reads what Arrow cannot, such as `%f`, and goes on after a cell with a fault.
    found = [_moment(text, format) for text in texts.to_pylist()]
    offsets = [each and each.utcoffset() for each in found]
    local = np.array([each and each.replace(tzinfo=None) for each in found], "M8[us]")
    shifts = np.array([each or timedelta(0) for each in offsets], "m8[us]")
    return local - shifts, np.array([each is not None for each in offsets])


def _moment(text: str, format: str | None) -> datetime | None:
    with suppress(ValueError, re.error):
        if format:
            return datetime.strptime(text, format)
        return datetime.fromisoformat(text.replace(" UTC", "Z"))
    return None
