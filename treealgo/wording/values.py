"""Names, values, numbers and counts in words."""

import re
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Any

from treealgo.model.schema import Name
from treealgo.rounding import TIE

# Text that would be misread if it stood bare: as nothing, as a list, or as one of our own words.
_MISLEADING = re.compile(r"""^$|^[\s'"]|\s$|[,{}]|\b(missing|unseen)$|^x\[\d+\]$""")
# A page writes the same few names and counts many thousands of times.
_REMEMBERED = 1024


@lru_cache(_REMEMBERED, typed=True)
def name_text(name: Name) -> str:
    """A column's name. The numbered columns of an array are `x[0]`, `x[1]` and so on."""
    return value_text(name) if isinstance(name, str) else f"x[{name}]"


def value_text(value: Any) -> str:
    """A level, a label or a cut, exactly. Text is quoted only where it could mislead."""
    match value:
        case str():
            return value if value.isprintable() and not _MISLEADING.search(value) else repr(value)
        case float():
            return repr(float(value)).removesuffix(".0")
        case datetime() if value.tzinfo is None and value.time() == time():
            return str(value.date())
        case timedelta() if value < timedelta():
            return f"-{value_text(-value)}"
        case timedelta():
            return str(value).removesuffix(", 0:00:00").replace(",", "")
    return str(value)


def line_text(text: str) -> str:
    """A policy's own words, quoted only if they are not one printable line."""
    return text if text.isprintable() else repr(text)


def and_text(texts: Iterable[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    items = list(texts)
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def levels_text(levels: Iterable[Any]) -> str:
    return ", ".join(map(value_text, levels))


def number_text(number: float, digits: int = 4) -> str:
    """A mean or a score, to `digits` significant digits, but with all of its whole part."""
    if 10**digits <= abs(number) + 0.5 < 1e15:
        return f"{number:.0f}"
    return f"{number + 0.0:.{digits}g}"


@lru_cache(_REMEMBERED)
def weight_text(weight: float) -> str:
    """A weight or a count that may be fractional, with no more digits than a reader needs."""
    return number_text(round(weight, 2)) if weight >= 1 else number_text(weight, 3)


def percent_text(share: float) -> str:
    """A share, which reads as 0% or 100% only if it is."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - TIE else f"{round(share * 100, 1):g}%"


def whole_percent_text(share: float) -> str:
    """As `percent_text`, without decimals."""
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - TIE else f"{share:.0%}"


def count_text(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def leaves_text(count: int) -> str:
    return "1 leaf" if count == 1 else f"{count} leaves"
