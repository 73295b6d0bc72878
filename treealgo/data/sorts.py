"""What a column of Python objects holds: text, booleans, durations, dates or numbers."""

import numbers
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from treealgo.errors import DataError
from treealgo.model.schema import Name

# In order, because a bool is a number to Python, and so is a timedelta64 to NumPy.
_SORTS: tuple[tuple[str, tuple[type, ...]], ...] = (
    ("text", (str,)),
    ("boolean", (bool, np.bool_)),
    ("duration", (timedelta, np.timedelta64)),
    ("date", (date, datetime, np.datetime64)),
    ("number", (numbers.Real, Decimal)),
)

_GAP_TYPES = frozenset({"NoneType", "NAType", "NaTType"})


def sort_of(cell_type: type) -> str | None:
    return next((sort for sort, types in _SORTS if issubclass(cell_type, types)), None)


def common_sort(name: Name, cells: Sequence[Any], types: set[type]) -> str:
    """What all the known cells are, given their `types`. Every cell counts, not the first few."""
    first: dict[str, int] = {}
    for cell_type in (each for each in types if each.__name__ not in _GAP_TYPES):
        known = (i for i, cell in enumerate(cells) if type(cell) is cell_type and not is_gap(cell))
        if (row := next(known, None)) is None:
            continue
        if (sort := sort_of(cell_type)) is None:
            raise DataError(
                f"Column {name!r} holds a {cell_type.__name__} in row {row}: {cells[row]!r:.60}. "
                "Convert it to numbers, text, booleans, dates or durations, or drop the column."
            )
        first[sort] = min(row, first.get(sort, row))
    if len(first) > 1:
        examples = " and ".join(
            f"{sort} ({cells[row]!r:.60} in row {row})" for sort, row in sorted(first.items())
        )
        raise DataError(
            f"Column {name!r} mixes {examples}. "
            "Convert it to one kind, and mark missing values with None."
        )
    return next(iter(first), "number")


def is_gap(cell: Any) -> bool:
    if type(cell).__name__ in _GAP_TYPES:
        return True
    differs = cell != cell
    return differs is True or differs is np.True_
