"""Arguments that say how many: a count, a share, or a rule of thumb. Errors give their `name`."""

import math
from numbers import Integral, Real
from typing import Any

from treealgo.errors import ArgumentError

_RULES_OF_THUMB = {"sqrt": math.sqrt, "log2": math.log2}


def features_to_draw(name: str, features: Any, among: int) -> int:
    if features is None:
        return among
    if isinstance(features, str) and features in _RULES_OF_THUMB:
        return max(1, int(_RULES_OF_THUMB[features](max(among, 1))))
    if is_share(features):
        return max(1, int(features * among))
    return whole_number(name, features, 1, ", a share up to 1.0, 'sqrt', 'log2', or None for all")


def rows_to_draw(name: str, rows: Any, among: int) -> int:
    if is_share(rows):
        return max(1, round(float(rows) * among))
    if _is_whole(rows) and 1 <= rows <= among:
        return int(rows)
    raise ArgumentError(
        f"{name} is {rows!r:.80}. Give a share up to 1.0, or a count from 1 to the {among:,} rows "
        "that have weight."
    )


def whole_number(name: str, value: Any, least: int, others: str = "") -> int:
    """An error also offers the `others` that would do."""
    if not _is_whole(value) or value < least:
        raise ArgumentError(
            f"{name} is {value!r:.80}. Give a whole number of at least {least}{others}."
        )
    return int(value)


def is_share(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
