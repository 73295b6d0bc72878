"""The functions with which an exported module reads a row's values, as source text.

They accept and refuse what `predict` does, in its words. A test holds the two alike.
"""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from treealgo.model.schema import Column

_SHARED = '''\
def _read(name, value):
    """A value in the form that the forks compare, and any missing value as None."""
    if (value := _plain(value)) is None:
        return None
    if not isinstance(value, (str, int, float, datetime.date, datetime.timedelta)):
        is_text = FEATURES[name].__name__ == "_text"
        if not is_text or not isinstance(value, collections.abc.Hashable):
            raise ValueError(
                f"Column {name!r} holds a {type(value).__name__} in row 0: {value!r:.60}. "
                "Convert it to numbers, text, booleans, dates or durations, or drop the column."
            )
        value = str(value)  # A category such as an interval became text in training.
    return FEATURES[name](name, value)


def _plain(value):
    """A value from NumPy, pandas or a database as Python's own, to the microsecond."""
    if isinstance(value, collections.abc.Sized):
        return str.__str__(value) if isinstance(value, str) else value
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    if hasattr(value, "dtype"):
        kind = value.dtype.kind
        if value.dtype.name.endswith("[ns]"):  # NumPy's own rounding overflows at the least time.
            return (value.astype("i8") // 1000).astype(kind + "8[us]").item()
        is_day = value.dtype.name.endswith(("[Y]", "[M]", "[W]", "[D]")) and kind == "M"
        return (value.astype(kind + "8[us]") if kind in "Mm" and not is_day else value).item()
    if isinstance(value, datetime.timedelta):
        return datetime.timedelta(value.days, value.seconds, value.microseconds)
    if isinstance(value, datetime.datetime):
        local = datetime.datetime.combine(value.date(), value.time())
        if value.tzinfo is None:
            return local
        return (local - value.utcoffset()).replace(tzinfo=datetime.timezone.utc)
    if isinstance(value, (numbers.Real, decimal.Decimal)) and not isinstance(value, int):
        return float(value)
    return value


def _wrong_kind(name, value):
    return ValueError(
        f"Column {name!r} should hold {WANTED[name]}, and row 0 holds {value!r:.60}. "
        "Convert the column, and mark missing values with None."
    )


def _checked(name, value, types):
    if value is not None and not isinstance(value, types):
        raise _wrong_kind(name, value)
    return value
'''

_PARSED = '''\
def _parsed(name, value, parse):
    """Text as the value that it spells. Blank text is a missing value."""
    if not isinstance(value, str):
        return value
    try:
        return _plain(parse(value.strip())) if value.strip() else None
    except ValueError:
        raise _wrong_kind(name, value) from None
'''

_NUMBER = """\
def _number(name, value):
    def parse(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)

    return _checked(name, _parsed(name, value, parse), (int, float))
"""

_NAIVE = '''\
def _naive(value):
    """A time without its zone, or a date as its midnight."""
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    return value and datetime.datetime(value.year, value.month, value.day)
'''

_DAY = """\
def _day(name, value):
    value = _checked(name, _parsed(name, value, datetime.datetime.fromisoformat), datetime.date)
    return value and _naive(value).date()
"""

_MOMENT = """\
def _moment(name, value):
    value = _checked(name, _parsed(name, value, datetime.datetime.fromisoformat), datetime.date)
    if isinstance(value, datetime.datetime) and bool(value.tzinfo) != (name in ZONED):
        has, cure = ("a", "Remove") if value.tzinfo else ("no", "Set")
        raise ValueError(
            f"Column {name!r} has {has} time zone, unlike the one that the tree was grown on. "
            f"{cure} its zone."
        )
    return _naive(value)
"""

_TIME_LEVEL = """\
def _time_level(name, value):
    if bool(getattr(value, "tzinfo", None)) != (name in ZONED):
        raise _wrong_kind(name, value)
    return _naive(_checked(name, value, datetime.date))
"""

_DURATION = """\
def _duration(name, value):
    return _checked(name, value, datetime.timedelta)
"""

_NUMBER_LEVEL = """\
def _number_level(name, value):
    return _checked(name, value, (int, float))
"""

_TEXT = r'''def _text(name, value):
    """The interval (0.0, 2.0] is the level (0, 2], since pandas prints edges by their type."""
    if value in MISSING_MARKS.get(name, ()):
        return None
    levels = INTERVALS.get(name, ())
    if _checked(name, value, str) in levels or not levels or (edges := _edges(value)) is None:
        return value
    return next((level for level in levels if _edges(level) == edges), value)


def _edges(text):
    edge = r"(-?(?:inf|\d+(?:\.\d+)?(?:e[-+]\d+)?))"
    found = re.fullmatch(rf"([(\[]){edge}, {edge}([)\]])", text)
    return found and (found[1], float(found[2]), float(found[3]), found[4])
'''

# Each reader, after the functions that it calls.
_SOURCES = {
    "_number": (_PARSED, _NUMBER),
    "_day": (_PARSED, _NAIVE, _DAY),
    "_moment": (_PARSED, _NAIVE, _MOMENT),
    "_duration": (_DURATION,),
    "_time_level": (_NAIVE, _TIME_LEVEL),
    "_number_level": (_NUMBER_LEVEL,),
    "_text": (_TEXT,),
}
_SCALE_READERS = {
    "numeric": "_number",
    "date": "_day",
    "datetime": "_moment",
    "duration": "_duration",
}


def sources(columns: Iterable[Column]) -> list[str]:
    """The functions that these columns need, each once."""
    needed = (source for column in columns for source in _SOURCES[reader(column)])
    return [_SHARED, *dict.fromkeys(needed)]


def reader(column: Column) -> str:
    """The name of the function that reads a column's values."""
    if not column.has_levels:
        return _SCALE_READERS[column.kind]
    match next(iter(column.levels), ""):
        case str():
            return "_text"
        case date():
            return "_time_level"
        case timedelta():
            return "_duration"
    return "_number_level"


def wanted(column: Column) -> str:
    """What an error says that the column should hold."""
    return f"levels such as {column.levels[0]!r}" if column.levels else f"{column.kind} values"


def is_zoned(column: Column) -> bool:
    first = next(iter(column.levels), None)
    return column.utc or (isinstance(first, datetime) and first.tzinfo is not None)


def missing_marks(column: Column) -> list[str]:
    """The text that stood for a missing value, if a column of text came from a file.

    In any other column such text raises an error. Here it would pass for an unseen level.
    """
    if column.spelling is None or reader(column) != "_text":
        return []
    return [mark for mark in ("", *column.spelling.missing) if mark not in column.levels]


def intervals(column: Column) -> list[str]:
    """The levels that may be intervals."""
    texts = (level for level in column.levels if isinstance(level, str))
    return [text for text in texts if text.startswith(("(", "[")) and text.endswith((")", "]"))]
