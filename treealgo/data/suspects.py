"""Columns that would grow a wrong tree if they were taken at face value."""

import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from treealgo.arrays import Array, Ints
from treealgo.data.arguments import are_equal, is_recoding
from treealgo.data.cells import Cells
from treealgo.errors import DataError, warn
from treealgo.model.schema import Column, Name

# With no more distinct values than this, a column is never in doubt.
_FEW_VALUES = 32
# A value is rare if fewer rows than this have it.
_RARE = 5
# In fewer rows than this, a feature may well equal the target by chance.
_TOO_LONG_FOR_CHANCE = 20

# What to do about a column, as a caller in Python does it. `{0}` stands for the column's name.
_KEEP = "kinds={{{0!r}: 'categorical'}}"
_REGRESS = "use criterion='squared_error', as in cart(criterion='squared_error')"

_FIGURE_LEVELS = 20
# A price, a percentage, a fraction or a date. Digits alone are as likely to be a code.
_FIGURE = re.compile(
    r"[-+( ]*(?:[$€£¥₹][-( ]*\d[\d.,]*|\d[\d.,]* ?[%$€£¥₹]|\d+[.,]\d+|\d+,[\d,]+\.\d+)[) ]*"
    r"|\d{1,4}([-/.])\d\d?\1\d{1,4}(?:[T ]\d.*)?"
)


def is_plain_text(cells: Cells) -> bool:
    """Whether a column is text and no more. One whose levels were declared is meant as it is."""
    column = cells.column
    return column.kind == "categorical" and column.holds_text and not cells.declared


def level_counts(cells: Cells) -> Ints:
    """How many rows have each level."""
    return np.bincount(cells.values[cells.values >= 0], minlength=len(cells.column.levels))


def _is_mostly_rare(counts: Ints) -> bool:
    """Whether there are many levels, and most of the known rows have a rare one.

    A long tail of rare levels does not count against a column whose common levels hold the rows.
    """
    many = np.count_nonzero(counts) > _FEW_VALUES
    return bool(many and 2 * counts[counts < _RARE].sum() > counts.sum())


def screen_text(columns: Sequence[tuple[Column, Ints]], *, keep: str = _KEEP) -> set[Name]:
    """Of plain text columns, each with its `level_counts`, those to leave out. It warns of them.

    `keep` is the option that keeps a column as levels, with `{0}` for the column's name.
    """
    identifiers = []
    for column, counts in columns:
        if _is_mostly_rare(counts):
            identifiers.append(column)
        else:
            _warn_of_figures(column, keep)
    if identifiers:
        _warn_of_identifiers(identifiers, keep)
    return {column.name for column in identifiers}


def screen_copies(features: Sequence[Cells], target: Cells) -> set[Name]:
    """The features that are the target itself, as after `y = frame["sold"].to_numpy()`."""
    if len(target) < _TOO_LONG_FOR_CHANCE or (target.values == target.values[0]).all():
        return set()
    copies = set()
    for cells in features:
        name = cells.column.name
        kind = cells.column.kind
        if are_equal(cells, target):
            copies.add(name)
            warn(
                f"Left out column {name!r}, which equals y in every row. "
                f"To keep it, pass kinds={{{name!r}: {kind!r}}}."
            )
        elif is_recoding(cells, target):
            # A sound feature can be as good, so only the user can tell.
            warn(
                f"Each value of column {name!r} goes with one value of y, and the reverse. If y "
                f"was made from it, drop the column. If not, pass kinds={{{name!r}: {kind!r}}}."
            )
    return copies


def _warn_of_identifiers(columns: Sequence[Column], keep: str) -> None:
    """One warning names all the columns that are left out."""
    names = ", ".join(repr(column.name) for column in columns)
    message = (
        f"Left out {names}: most of the text there is rare, like an identifier, so a split on it "
        f"would not carry over to new rows. To keep such a column, pass "
        f"{keep.format(columns[0].name)}."
    )
    for column in columns:
        if figure := _figure(column):
            message += (
                f" Column {column.name!r} holds text such as {figure!r}: "
                "convert it to numbers or dates to use it."
            )
    warn(message)


def _warn_of_figures(column: Column, keep: str) -> None:
    """Warn of numbers or dates that came as text."""
    if figure := _figure(column):
        warn(
            f"Column {column.name!r} holds text such as {figure!r}, so its "
            f"{len(column.levels)} values are levels with no order. Convert it to numbers or "
            f"dates. If they are levels, pass {keep.format(column.name)}."
        )


def _figure(column: Column) -> str | None:
    """An example, if most of a column's many levels are numbers or dates written as text."""
    if len(column.levels) < _FIGURE_LEVELS:
        return None
    some = column.levels[:: len(column.levels) // _FIGURE_LEVELS]
    figures = [level for level in some if isinstance(level, str) and _FIGURE.fullmatch(level)]
    return figures[0] if 2 * len(figures) > len(some) else None


def holds_amounts(target: Cells) -> bool:
    """Whether a target's whole numbers are amounts, such as prices, and not codes for classes."""
    if target.column.kind != "numeric":
        return False
    values, counts = np.unique(target.values, return_counts=True)
    return are_amounts(values, counts)


def are_amounts(values: Array, counts: Ints) -> bool:
    """Whether ascending distinct numbers, each in `counts` rows, look like amounts.

    Codes are few, or run on without holes, or fill the range from about 0, or are all common.
    Amounts thin out towards their ends.
    """
    if len(values) <= _FEW_VALUES:
        return False
    low, high = float(values[0]), float(values[-1])
    filled = len(values) / (high - low + 1)
    counts_from_zero = -1 <= low <= 1 + high / 50
    if filled > 0.95 or (counts_from_zero and filled > 0.5):
        return False
    return bool(np.mean(counts < _RARE) > 0.1)


def refuse_amounts(
    name: Name, values: Array, *, regress: str = _REGRESS, keep: str = _KEEP
) -> NoReturn:
    """`values` are distinct and ascending. `regress` and `keep` word the two cures."""
    raise DataError(
        f"The target {name!r} holds {len(values)} different numbers from {values[0]:.0f} to "
        f"{values[-1]:.0f}, like an amount, and the criterion expects classes. For a regression "
        f"tree, {regress}. If they are classes, pass {keep.format(name)}."
    )
