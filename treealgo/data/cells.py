"""One column from any source, as a typed array."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import repeat
from operator import is_
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from attrs import converters, evolve, field, frozen
from narwhals.dependencies import get_pandas, get_pyarrow

from treealgo.arrays import Array, Bools, read_only
from treealgo.data.categories import read_categories
from treealgo.data.sorts import common_sort, is_gap, sort_of
from treealgo.data.times import TIME_UNITS, as_ticks, duration_array, moment_array
from treealgo.errors import DataError
from treealgo.model.schema import EXACT_IN_FLOAT, Column, Kind, Name, Value

_WHOLE = (int, np.integer)


@frozen(eq=False)
class Cells:
    """A column's values: numbers, times as integers, or positions in `column.levels`.

    Floats mark missing values with NaN, and other types with `mask`. `declared` says that the
    levels came with the column, so they stand even if no row has them.
    """

    column: Column
    values: Array = field(converter=read_only)
    mask: Bools | None = field(default=None, converter=converters.optional(read_only))
    declared: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def gaps(self) -> Bools:
        if self.values.dtype.kind == "f":
            nans: Bools = np.isnan(self.values)
            return nans
        return np.zeros(len(self), bool) if self.mask is None else self.mask

    def take(self, rows: Array | slice) -> "Cells":
        mask = None if self.mask is None else self.mask[rows]
        return Cells(self.column, self.values[rows], mask, self.declared)


def decode(column: Column, values: Array) -> list[Any]:
    """Known values of a column as the Python objects that they stand for."""
    if column.has_levels:
        return [column.levels[code] for code in values.tolist()]
    if column.kind in TIME_UNITS:
        values = values.astype(TIME_UNITS[column.kind])
    plain: list[Any] = values.tolist()
    return [moment.replace(tzinfo=UTC) for moment in plain] if column.utc else plain


def read_cells(name: Name, source: Any, *, declared: bool = True) -> Cells:
    """Read a series, a one-dimensional array or a sequence.

    With `declared=False`, only the cells count, and not the levels that their type may list.
    """
    if isinstance(source, Cells):
        return _from_cells(name, source)
    if isinstance(source, np.ndarray):
        return _from_array(name, source)
    if isinstance(source, list | tuple | range):
        return _from_objects(name, source)
    if isinstance(dtype := getattr(source, "dtype", None), np.dtype) and dtype.kind == "f":
        return _from_array(name, np.asarray(source))  # Older narwhals does not know float16.
    native = _native_series(source)
    if (categories := read_categories(name, native, declared)) is not None:
        kind: Kind = "ordered" if categories.ordered else "categorical"
        column = Column(name, kind, plain_levels(name, categories.levels))
        return evolve(_coded(column, categories.codes), declared=declared)
    series = nw.from_native(native, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _from_series(name, series)
    if hasattr(source, "__array__"):
        return _from_array(name, np.asarray(source))
    raise DataError(
        f"Column {name!r} is a {type(source).__name__}. "
        "Give its values as a list, an array or a series."
    )


def from_levels(name: Name, levels: Sequence[Any], codes: Array) -> Cells:
    """The cells `levels[codes]`, where -1 is a missing value. Each level is read only once."""
    return _without_idle_mask(_from_objects(name, [*levels, None]).take(codes))


def _from_cells(name: Name, cells: Cells) -> Cells:
    """Cells that the command line or an estimator has encoded, with levels in any order."""
    if cells.column.holds_text and not cells.declared:
        return from_levels(name, cells.column.levels, cells.values)
    return _without_idle_mask(evolve(cells, column=evolve(cells.column, name=name)))


def _without_idle_mask(cells: Cells) -> Cells:
    return cells if cells.mask is None or cells.mask.any() else evolve(cells, mask=None)


def _native_series(source: Any) -> Any:
    """A bare pandas or Arrow array as a series, and a series that Arrow backs as Arrow's own."""
    pandas = get_pandas()
    pyarrow = get_pyarrow()
    if pandas and isinstance(source, pandas.Index | pandas.api.extensions.ExtensionArray):
        source = pandas.Series(source, copy=False)
    if pyarrow and getattr(getattr(source, "dtype", None), "storage", None) == "pyarrow":
        source = pyarrow.array(source)
    if pyarrow and isinstance(source, pyarrow.Array):
        return pyarrow.chunked_array([source])
    return source


def _from_series(name: Name, series: nw.Series[Any]) -> Cells:
    dtype = series.dtype
    if dtype.is_float() or dtype == nw.Date:
        return _from_array(name, series.to_numpy())
    if dtype == nw.Boolean or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)):
        return _from_nullable(name, series)
    if isinstance(dtype, nw.Datetime | nw.Duration):
        zoned = getattr(dtype, "time_zone", None) is not None
        naive = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if zoned else series
        cells = _from_array(name, naive.to_numpy())
        return evolve(cells, column=evolve(cells.column, utc=zoned))
    # narwhals takes pandas' objects for text if the first few are.
    is_text = dtype in (nw.String, nw.Categorical, nw.Enum)
    if is_text and not series.implementation.is_pandas_like() and series.count():
        return from_levels(name, *_factorize(series))
    return _from_objects(name, series.to_list())


def _factorize(series: nw.Series[Any]) -> tuple[list[str], Array]:
    """The distinct texts, and each row's position among them, or -1 if it is missing."""
    if series.implementation.is_pyarrow():  # Arrow does it in one pass, and narwhals in two.
        coded = series.to_native().cast("large_string").dictionary_encode().combine_chunks()
        return coded.dictionary.to_pylist(), coded.indices.fill_null(-1).to_numpy()
    text = series.cast(nw.String)
    levels = text.unique().drop_nulls().to_list()
    codes = text.replace_strict(levels, list(range(len(levels))), default=-1, return_dtype=nw.Int32)
    return levels, codes.to_numpy()


def _from_nullable(name: Name, series: nw.Series[Any]) -> Cells:
    if not series.null_count():
        return _from_array(name, series.to_numpy())
    gaps = series.is_null().to_numpy()
    cells = _from_array(
        name, series.fill_null(False if series.dtype == nw.Boolean else 0).to_numpy()
    )
    if cells.column.has_levels:
        return _coded(cells.column, np.where(gaps, -1, cells.values))
    return evolve(cells, mask=gaps)


def _coded(column: Column, codes: Array) -> Cells:
    return Cells(column, codes.astype(np.int32, copy=False), _any_or_none(codes < 0))


def _from_array(name: Name, array: Array) -> Cells:
    if array.ndim != 1:
        raise DataError(f"Column {name!r} has shape {array.shape}. Give one value for each row.")
    if isinstance(array, np.ma.MaskedArray):
        return _from_objects(name, [None if cell is np.ma.masked else cell for cell in array])
    match array.dtype.kind:
        case "f":
            column = Column(name, "numeric", float16=array.itemsize == 2)
            is_usual = array.itemsize in (4, 8) and array.dtype.isnative
            return Cells(column, array if is_usual else array.astype(float))
        case "i" | "u" as letter:
            whole = np.uint64 if letter == "u" and array.itemsize == 8 else np.int64
            return Cells(Column(name, "numeric"), array.astype(whole, copy=False))
        case "b":
            return Cells(Column(name, "boolean", (False, True)), array.astype(np.int32))
        case "M" | "m":
            return _from_times(name, array)
    return _from_objects(name, array.tolist())


def _from_times(name: Name, array: Array) -> Cells:
    kind, ticks = as_ticks(name, array)
    return Cells(Column(name, kind), ticks, _any_or_none(np.isnat(array)))


def plain_levels(name: Name, levels: Sequence[Any]) -> tuple[Value, ...]:
    """Levels as plain Python values. Others, such as the intervals of `pandas.cut`, become text."""
    is_plain = all(sort_of(type(level)) for level in levels)
    cells = _from_objects(name, levels if is_plain else list(map(str, levels)))
    if cells.gaps().any():
        raise DataError(f"The levels of column {name!r} include a missing value. Leave it out.")
    plain = tuple(decode(cells.column, cells.values))
    if len(set(plain)) < len(plain):
        raise DataError(f"Column {name!r} has categories that read as the same level. Rename them.")
    return plain


def _look_up(column: Column, cells: Sequence[Any], levels: Sequence[Any]) -> Cells:
    position = {level: code for code, level in enumerate(levels)}
    return _coded(column, np.fromiter(map(position.get, cells, repeat(-1)), np.int32, len(cells)))


def _from_objects(name: Name, cells: Sequence[Any]) -> Cells:
    types = set(map(type, cells))
    if types <= {float, type(None)}:
        return _from_array(name, np.array(cells, float))
    sort = common_sort(name, cells, types)
    if sort == "text":
        levels = sorted(cell for cell in set(cells) if isinstance(cell, str))
        column = Column(name, "categorical", tuple(map(str.__str__, levels)))
        return _look_up(column, cells, levels)
    if sort == "boolean":
        return _look_up(Column(name, "boolean", (False, True)), cells, (False, True))
    is_plain = types <= {int, date, datetime, timedelta, type(None)}
    known = list(cells) if is_plain else [None if is_gap(cell) else cell for cell in cells]
    if sort == "duration":
        return _from_times(name, duration_array(name, known))
    return _from_moments(name, known) if sort == "date" else _from_numbers(name, known)


def _from_numbers(name: Name, cells: list[Any]) -> Cells:
    gaps = np.fromiter(map(is_, cells, repeat(None)), bool, len(cells))
    whole = [int(cell) for cell in cells if isinstance(cell, _WHOLE)]
    if whole and len(whole) + gaps.sum() == len(cells):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(whole) and max(whole) <= np.iinfo(dtype).max:
                values = np.zeros(len(cells), dtype)
                values[~gaps] = np.array(whole, dtype)
                return Cells(Column(name, "numeric"), values, _any_or_none(gaps))
    for cell in whole:
        if abs(cell) > EXACT_IN_FLOAT and (cell.bit_length() > 1023 or float(cell) != cell):
            raise DataError(
                f"Column {name!r} holds {cell}, which would lose digits beside its other values. "
                "Use 64-bit integers throughout, or convert the column to floats or to text."
            )
    return Cells(Column(name, "numeric"), np.array(cells, float))


def _from_moments(name: Name, cells: list[Any]) -> Cells:
    zoned = {getattr(cell, "tzinfo", None) is not None for cell in cells if cell is not None}
    if len(zoned) > 1:
        raise DataError(
            f"Column {name!r} mixes times with and without a time zone. Give all of them one."
        )
    read = _from_times(name, moment_array(name, cells))
    return evolve(read, column=evolve(read.column, utc=True in zoned))


def _any_or_none(mask: Bools) -> Bools | None:
    return mask if mask.any() else None
