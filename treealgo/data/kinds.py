"""Reading a column as another kind: one that the user asks for, or one that a tree expects."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any, TypeAlias, cast, get_args

import numpy as np
from attrs import evolve

from treealgo.data.cells import Cells, decode, from_levels, plain_levels
from treealgo.data.sorts import sort_of
from treealgo.data.times import TIME_UNITS
from treealgo.errors import ArgumentError, DataError, suggest
from treealgo.model.schema import Column, Kind, code_of

# A kind, or the levels of an ordered column from lowest to highest.
KindChoice: TypeAlias = Kind | Sequence[Any]

# The position given to a level that a column's schema does not have.
UNSEEN = -2

# An interval as `pandas.cut` prints it.
_EDGE = r"(-?(?:inf|\d+(?:\.\d+)?(?:e[-+]\d+)?))"
_INTERVAL = re.compile(rf"([(\[]){_EDGE}, {_EDGE}([)\]])")


def with_levels(cells: Cells) -> Cells:
    """The column as categories. Undeclared levels are the values that occur, sorted."""
    if cells.declared:
        return cells
    gaps = cells.gaps()
    known = cells.values[~gaps] if gaps.any() else cells.values
    present = np.unique(known)
    kind = cells.column.kind if cells.column.has_levels else "categorical"
    column = Column(cells.column.name, kind, tuple(decode(cells.column, present)))
    codes = np.where(gaps, -1, present.searchsorted(cells.values)).astype(np.int32)
    return Cells(column, codes, gaps if len(known) < len(cells) else None)


def as_kind(cells: Cells, choice: KindChoice) -> Cells:
    """The column as the kind that the user asked for."""
    name = cells.column.name
    if not isinstance(choice, str):
        return _as_ordered(cells, choice)
    kind = cast(Kind, choice)
    if kind not in get_args(Kind):
        raise ArgumentError(
            f"kinds gives column {name!r} the kind {kind!r}. {suggest(kind, get_args(Kind))}"
        )
    if kind in ("categorical", "ordered"):
        levelled = with_levels(cells)
        return evolve(levelled, column=evolve(levelled.column, kind=kind))
    if kind == cells.column.kind:
        return cells
    if kind == "boolean":
        return _within_levels(cells, Column(name, "boolean", (False, True)))
    parsed = parse_text(cells, kind)
    return conform(parsed, Column(name, kind, utc=kind == "datetime" and parsed.column.utc))


def conform(cells: Cells, column: Column) -> Cells:
    """The cells in the encoding of a column that is already fixed. Levels match by value."""
    if column.has_levels:
        return _match_levels(cells, column)
    if (cells.column.kind, cells.column.utc) == (column.kind, column.utc):
        return Cells(column, cells.values, cells.mask)
    gaps = cells.gaps()
    if gaps.all():
        return Cells(column, np.zeros(len(cells), np.int64), gaps)
    if cells.column.has_levels and not isinstance(cells.column.levels[0], str):
        levels = cells.column.levels
        plain = [int(level) if isinstance(level, bool) else level for level in levels]
        return conform(from_levels(cells.column.name, plain, cells.values), column)
    if cells.column.kind == column.kind:
        raise DataError(
            f"Column {column.name!r} has {'a' if cells.column.utc else 'no'} time zone, unlike "
            f"the one that the tree was grown on. {'Set' if column.utc else 'Remove'} its zone."
        )
    if {cells.column.kind, column.kind} == {"date", "datetime"}:
        moments = cells.values.astype(TIME_UNITS[cells.column.kind])
        return Cells(column, moments.astype(TIME_UNITS[column.kind]).view(np.int64), cells.mask)
    raise _wrong_kind(cells, column, int(gaps.argmin()))


def _as_ordered(cells: Cells, levels: Sequence[Any]) -> Cells:
    name = cells.column.name
    is_list = isinstance(levels, list | tuple) and all(sort_of(type(each)) for each in levels)
    if not is_list or len(set(levels)) < len(levels):
        raise ArgumentError(
            f"kinds gives column {name!r} the value {levels!r:.80}. "
            "Give the name of a kind, or a list of distinct levels from lowest to highest."
        )
    return _within_levels(cells, Column(name, "ordered", plain_levels(name, levels)))


def _within_levels(cells: Cells, column: Column) -> Cells:
    matched = _match_levels(cells, column)
    if (strangers := matched.values == UNSEEN).any():
        row = int(strangers.argmax())
        raise DataError(
            f"Column {column.name!r} holds {cell_at(cells, row)!r} in row {row}, which is not "
            f"among the levels {list(column.levels)!r:.200}. Correct the cell, or `kinds`."
        )
    return matched


def _match_levels(cells: Cells, column: Column) -> Cells:
    given = cells if cells.column.has_levels else with_levels(cells)
    found = [_position(level, column) for level in given.column.levels]
    codes = np.array([*found, -1], np.int32)[given.values]
    if column.levels and UNSEEN in found and (strangers := codes == UNSEEN).any():
        row = int(strangers.argmax())
        if _family(cell_at(given, row)) != _family(column.levels[0]):
            raise _wrong_kind(given, column, row)
    return Cells(column, codes, given.mask, declared=True)


def _position(level: Any, column: Column) -> int:
    if (code := code_of(column, level)) is not None:
        return code
    # `pandas.cut` prints the same edges as (0, 2] or as (0.0, 2.0], by their type.
    if (edges := _edges(level)) is not None:
        same = (code for code, own in enumerate(column.levels) if _edges(own) == edges)
        return next(same, UNSEEN)
    return UNSEEN


def _edges(level: Any) -> tuple[str, float, float, str] | None:
    if not (isinstance(level, str) and (found := _INTERVAL.fullmatch(level))):
        return None
    return found[1], float(found[2]), float(found[3]), found[4]


def _family(level: Any) -> tuple[type, bool]:
    """Levels of different families are never equal."""
    sort = next((each for each in (str, date, timedelta) if isinstance(level, each)), float)
    return sort, getattr(level, "tzinfo", None) is not None


def parse_text(cells: Cells, kind: Kind) -> Cells:
    """Text as the numbers or ISO dates that it spells. A blank cell is a gap."""
    if not cells.column.has_levels or kind == "duration":
        return cells
    cells = with_levels(evolve(cells, declared=False))
    parsed = []
    for code, level in enumerate(cells.column.levels):
        try:
            parsed.append(_parse_cell(level, kind) if isinstance(level, str) else level)
        except ValueError:
            row = int((cells.values == code).argmax())
            raise _wrong_kind(cells, Column(cells.column.name, kind), row) from None
    return from_levels(cells.column.name, parsed, cells.values)


def _parse_cell(text: str, kind: Kind) -> Any:
    if not (text := text.strip()):
        return None
    if kind != "numeric":
        return datetime.fromisoformat(text)
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def cell_at(cells: Cells, row: int) -> Any:
    return decode(cells.column, cells.values[row : row + 1])[0]


def _wrong_kind(cells: Cells, column: Column, row: int) -> DataError:
    wanted = f"levels such as {column.levels[0]!r}" if column.levels else f"{column.kind} values"
    return DataError(
        f"Column {column.name!r} should hold {wanted}, and row {row} holds "
        f"{cell_at(cells, row)!r:.60}. Convert the column, and mark missing values with None."
    )
