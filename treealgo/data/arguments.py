"""`y` and `weights`: values or names, and the columns of X that they use up."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats
from treealgo.data.cells import Cells, decode, read_cells
from treealgo.data.checks import check_weights, refuse_gaps
from treealgo.data.kinds import KindChoice, as_kind
from treealgo.data.tables import Table, joined_name, read_table
from treealgo.errors import DataError, warn
from treealgo.model.schema import Name

_HEAD = 64


@frozen(eq=False)
class Arguments:
    """The targets and the weights. The `columns` of X hold them too, and so are no features."""

    targets: tuple[Cells, ...]
    weights: Floats
    weighted: bool
    columns: frozenset[Name]


def read_arguments(
    table: Table, y: Any, weights: Any, kinds: Mapping[Name, KindChoice]
) -> Arguments:
    if table.rows == 0:
        raise DataError("X has no rows. Give at least one.")
    targets: tuple[Cells, ...] = ()
    columns: frozenset[Name] = frozenset()
    rows = table.rows
    for given in _each_target(table, y):
        target, source = _read(table, given, "y", rows, kinds)
        if (rows := len(target)) == 0:
            raise DataError("X and y have no rows. Give at least one.")
        refuse_gaps(target, "y" if given is y and not is_name(y) else _in_column(target))
        targets += (target,)
        columns |= source
    if weights is None:
        return Arguments(targets, np.broadcast_to(1.0, len(target)), False, columns)
    row_weights, weight_columns = read_weights(table, weights, rows)
    return Arguments(targets, row_weights, True, columns | weight_columns)


def _each_target(table: Table, y: Any) -> list[Any]:
    """`y` is one target, unless it lists columns of X or is a table of several columns."""
    is_list = isinstance(y, list | tuple) and len(y) > 0
    is_text = is_list and all(isinstance(each, str) for each in y) and y not in list(table.headings)
    # With one for each row, they are labels.
    if is_text and len(set(y)) == len(y) != table.rows and any(each in table for each in y):
        table.require(*y)
        return list(y)
    has_rows = is_list and isinstance(y[0], list | tuple | np.ndarray)
    if not (has_rows or isinstance(y, Mapping) or (_is_table(y) and y.shape[1] > 1)):
        return [y]
    if not (columns := read_table(y)).names:
        raise DataError("y has no columns. Give at least one.")
    prefix = "y" if columns.positional else ""
    return [read_cells(f"{prefix}{name}", columns.source(name)) for name in columns.names]


def _in_column(target: Cells) -> str:
    return f"y (column {target.column.name!r})"


def read_weights(table: Table, weights: Any, rows: int | None) -> tuple[Floats, frozenset[Name]]:
    """The weight of each of the `rows`, and the column of X that holds them, if any does."""
    cells, columns = _read(table, weights, "weights", rows, {})
    return check_weights(cells), columns


def is_name(value: object) -> bool:
    return isinstance(value, str | int | np.integer)


def name_of(values: Any) -> str:
    """The name of a series, or of the only column of a table, if that is text. Otherwise ""."""
    label = _label(values)
    return label if isinstance(label, str) else ""


def _label(values: Any) -> Any:
    if isinstance(values, Cells):
        return values.column.name
    if _is_table(values):
        columns = read_table(values)
        return None if columns.positional or len(columns.names) != 1 else columns.names[0]
    # An Arrow column remembers its name only in private.
    return joined_name(getattr(values, "name", getattr(values, "_name", None)))


def _is_table(values: Any) -> bool:
    return len(getattr(values, "shape", ())) == 2


def _read(
    table: Table, given: Any, argument: str, rows: int | None, kinds: Mapping[Name, KindChoice]
) -> tuple[Cells, frozenset[Name]]:
    """An argument's cells, and the column of X that it names or was taken from, if any."""
    if isinstance(given, tuple) and given in table.headings:
        given = joined_name(given)
    source: Name | None
    if is_name(given):
        name = given if isinstance(given, str) else int(given)
        cells = table.cells(name)
        source = name
    else:
        cells = _read_values(given, argument, rows)
        name = cells.column.name
        source = _source(table, cells, _label(given))
    if name in kinds and (name == source or name not in table):
        cells = as_kind(cells, kinds[name])
    return cells, frozenset([] if source is None else [source])


def _read_values(given: Any, argument: str, rows: int | None) -> Cells:
    name = name_of(given) or argument
    if _is_table(given):
        columns = read_table(given)
        if len(columns.names) != 1:
            raise DataError(
                f"{argument} has shape {tuple(given.shape)}. Give one value for each row."
            )
        given = columns.source(columns.names[0])
    cells = read_cells(name, given)
    if rows is not None and len(cells) != rows:
        raise DataError(
            f"{argument} has {len(cells)} values and X has {rows} rows, so row "
            f"{min(rows, len(cells))} has no partner. Give one value for each row."
        )
    return cells


def _source(table: Table, values: Cells, label: Any) -> Name | None:
    """The column of X that values beside it were taken from: that of their label, if they agree.

    A series keeps its label through `map` or `np.log`, and the column gives such a target away
    just as well. But it also keeps it in `X["age"] > 40`, where the column is meant as a feature.
    """
    name = int(label) if isinstance(label, int | np.integer) else values.column.name
    if name not in table or table.positional:
        return None
    column = table.cells(name)
    if are_equal(column, values):
        return name
    if name != label or not isinstance(name, str):  # pandas numbers any columns without a name.
        return None
    if is_recoding(column, values):
        warn(
            f"Left out column {name!r}, because the series of that name beside X only recodes it. "
            "If the column is a feature all the same, rename the series."
        )
        return name
    warn(
        f"Column {name!r} is a feature, and the series beside X has its name but other values. "
        "If the column gives them away, drop it. Otherwise rename the series."
    )
    return None


def is_recoding(column: Cells, values: Cells) -> bool:
    """Whether the values pair off one to one with the column's. Unless some repeat, any do."""
    for rows in (slice(_HEAD), slice(None)):  # Most columns fail at once.
        first, second = column.values[rows].tolist(), values.values[rows].tolist()
        pairs = len(set(zip(first, second, strict=True)))
        if not pairs == len(set(first)) == len(set(second)):
            return False
    return pairs < len(column) and not column.gaps().any()


def are_equal(column: Cells, values: Cells) -> bool:
    """Whether a column holds these values, row for row, and no gaps."""
    for rows in (slice(1), slice(None)):  # Most columns differ at once.
        mine, theirs = column.take(rows), values.take(rows)
        if mine.gaps().any() or theirs.gaps().any():
            return False
        if decode(mine.column, mine.values) != decode(theirs.column, theirs.values):
            return False
    return True
