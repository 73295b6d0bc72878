"""Any table as named columns."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence, Sized
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from attrs import evolve, field, frozen
from narwhals.dependencies import get_pandas, get_pyarrow

from treealgo.data.cells import Cells, read_cells
from treealgo.errors import DataError, suggest
from treealgo.model.schema import Name

_ACCEPTED = (
    "Give a pandas, polars or Arrow table, a dict of columns, a list of rows or a 2-D array."
)


@frozen(eq=False)
class Table:
    """Columns that are read only on request. Those of arrays and plain rows are numbered.

    `rows` is `None` where nothing tells: in a dict with no columns. Where columns stand under
    several `headings`, those are joined to make their names.
    """

    names: tuple[Name, ...]
    rows: int | None
    source: Callable[[Any], Any]
    positional: bool = False
    is_partition: bool = False
    headings: Collection[tuple[Any, ...]] = ()
    _present: frozenset[Name] = field(init=False)

    @_present.default
    def _index(self) -> frozenset[Name]:
        return frozenset(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._present

    def cells(self, name: Name, *, declared: bool = True) -> Cells:
        self.require(name)
        return read_cells(name, self.source(name), declared=declared)

    def require(self, *names: Name) -> None:
        for name in names:
            if name not in self._present:
                raise DataError(f"X has no column {name!r}. {suggest(name, self.names)}")


def read_table(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if isinstance(X, Mapping):
        return _from_columns(X)
    if isinstance(X, list | tuple):
        return _from_rows(X)
    if type(X).__module__.partition(".")[0] == "dask":
        raise DataError(
            "X is a Dask frame. Use treealgo.dask.grow and treealgo.dask.predict, "
            "or compute it first."
        )
    if (pyarrow := get_pyarrow()) and isinstance(X, pyarrow.RecordBatch):
        X = pyarrow.table(X)
    if (pandas := get_pandas()) and isinstance(X, pandas.DataFrame) and X.columns.nlevels > 1:
        joined = X.set_axis([joined_name(name) for name in X.columns], axis="columns")
        return evolve(read_table(joined), headings=list(X.columns))
    try:
        frame = nw.from_native(X, pass_through=True)
    except nw.exceptions.DuplicateError:
        _check_names(list(X.column_names if hasattr(X, "column_names") else X.columns))
        raise
    if isinstance(frame, nw.DataFrame):
        names = _check_names(frame.columns)
        return Table(names, len(frame), frame.to_native().__getitem__)
    if isinstance(frame, nw.LazyFrame):
        raise DataError("X is a lazy frame. Collect it first.")
    raise DataError(f"X is a {type(X).__name__}, not a table. {_ACCEPTED}")


def joined_name(name: Any) -> Any:
    """The name of a column under several headings: `("price", "mean")` is `price_mean`."""
    return "_".join(str(part) for part in name if part != "") if isinstance(name, tuple) else name


def _from_array(array: np.ndarray[Any, Any]) -> Table:
    if array.dtype.names is not None and array.ndim == 1:
        return Table(array.dtype.names, len(array), array.__getitem__)
    if array.ndim != 2:
        raise DataError(
            f"X has shape {array.shape}, and a table has two axes. "
            "Use X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    grid = array if isinstance(array, np.ma.MaskedArray) else np.asarray(array)
    return Table(tuple(range(grid.shape[1])), len(grid), grid.T.__getitem__, positional=True)


def _from_columns(columns: Mapping[Any, Any]) -> Table:
    for name, values in columns.items():
        if (
            isinstance(values, str)
            or not isinstance(values, Sized)
            or getattr(values, "ndim", 1) == 0
        ):
            raise DataError(
                f"Column {name!r} of X is a single value. "
                "A dict holds whole columns; for one row, pass a list with the dict in it."
            )
    lengths = {len(values): name for name, values in columns.items()}
    if len(lengths) > 1:
        short, long = min(lengths), max(lengths)
        raise DataError(
            f"The columns of X differ in length: {lengths[long]!r} has {long} values and "
            f"{lengths[short]!r} has {short}, so row {short} is incomplete. "
            "Mark missing values with None."
        )
    return Table(_check_names(list(columns)), next(iter(lengths), None), columns.__getitem__)


def _from_rows(rows: Sequence[Any]) -> Table:
    if rows and all(hasattr(row, "_asdict") for row in rows):
        rows = [row._asdict() for row in rows]
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = _check_names(list(dict.fromkeys(name for row in rows for name in row)))
        return Table(names, len(rows), lambda name: [row.get(name) for row in rows])
    for number, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray):
            raise DataError(
                f"Row {number} of X is a {type(row).__name__}. Make every row a list, or a dict."
            )
        if len(row) != len(rows[0]):
            raise DataError(
                f"Row {number} of X has {len(row)} cells and row 0 has {len(rows[0])}. "
                "Mark missing values with None."
            )
    names = tuple(range(len(rows[0]) if rows else 0))
    return Table(names, len(rows), lambda name: [row[name] for row in rows], positional=True)


def _check_names(names: Sequence[Any]) -> tuple[Name, ...]:
    for name, count in Counter(names).items():
        if not isinstance(name, str | int | np.integer):
            raise DataError(f"X has a column named {name!r}. Rename it to text or an integer.")
        if count > 1:
            raise DataError(f"X has {count} columns named {name!r}. Rename all but one.")
    return tuple(str(name) if isinstance(name, str) else int(name) for name in names)
