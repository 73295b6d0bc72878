"""A column reads the same from every library."""

import enum
import math
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from treealgo.data.cells import decode, read_cells
from treealgo.errors import DataError

NOON, DAY, HOUR = datetime(2020, 2, 29, 12), date(1969, 12, 31), timedelta(hours=1)
COLUMNS = {
    "floats": ("numeric", pa.float64(), [0.1, -math.inf, 2.0]),
    "singles": ("numeric", pa.float32(), [0.5, 2.0**100]),
    "small integers": ("numeric", pa.int8(), [3, -128]),
    "large integers": ("numeric", pa.int64(), [2**53 + 1, -(2**63), 0]),
    "unsigned": ("numeric", pa.uint64(), [2**64 - 1, 0]),
    "booleans": ("boolean", pa.bool_(), [True, False, True]),
    "text": ("categorical", pa.string(), ["b", "", "年", "None", "nan", "a\0b", "a\0c", "b"]),
    "large text": ("categorical", pa.large_string(), ["b", "a"]),
    "text views": ("categorical", pa.string_view(), ["b", "a"]),
    "dates": ("date", pa.date32(), [DAY, date.max, date.min]),
    "datetimes": ("datetime", pa.timestamp("us"), [NOON, datetime(1960, 1, 1, 0, 0, 0, 1)]),
    "seconds": ("datetime", pa.timestamp("s"), [NOON]),
    "nanoseconds": ("datetime", pa.timestamp("ns"), [NOON]),
    "zoned": ("datetime", pa.timestamp("us", "Asia/Tokyo"), [NOON.replace(tzinfo=UTC)]),
    "durations": ("duration", pa.duration("us"), [HOUR, -HOUR, timedelta(0)]),
}


def nullable(array):
    return pd.array(array.to_pylist(), "UInt64" if array.type == pa.uint64() else None)


SOURCES = {
    "list": lambda array: array.to_pylist(),
    "tuple": lambda array: tuple(array.to_pylist()),
    "object array": lambda array: np.array(array.to_pylist(), object),
    "arrow": lambda array: array,
    "chunks": lambda array: pa.chunked_array([array[:1], array[1:]]),
    "polars": pl.Series,
    "pandas": lambda array: array.to_pandas(integer_object_nulls=True),
    "pandas objects": lambda array: pd.Series(array.to_pylist(), dtype=object),
    "pandas nullable": lambda array: pd.Series(nullable(array)),
    "pandas array": nullable,
    "pandas on arrow": lambda array: pd.Series(pd.arrays.ArrowExtensionArray(array)),
}


def plain(source):
    cells = read_cells("x", source)
    gaps = cells.gaps()
    assert not cells.column.has_levels or (cells.values[gaps] == -1).all()
    known = iter(decode(cells.column, cells.values[~gaps]))
    return [None if gap else next(known) for gap in gaps]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("column", COLUMNS)
def test_values_and_gaps_are_kept_exactly(source, column):
    kind, storage, values = COLUMNS[column]
    for cells in (values, [None, *values, None]):
        given = SOURCES[source](pa.array(cells, storage))
        assert read_cells("x", given).column.kind == kind
        assert repr(plain(given)) == repr(cells)
    for gaps in ([], [None, None]):
        assert plain(SOURCES[source](pa.array(gaps, storage))) == gaps


@pytest.mark.parametrize(
    "source",
    [
        pd.Series(["b", None, "a"], dtype="str"),
        pd.Series(["b", None, "a"], dtype="string[python]"),
        pd.Series(["b", np.nan, "a"], index=[9, 0, 4], dtype=object),
        pd.Index(["b", None, "a"]),
        pl.Series(["b", None, "a"], dtype=pl.Categorical),
        np.ma.array(["b", "z", "a"], mask=[0, 1, 0]),
        np.array(["b", None, "a"], np.dtypes.StringDType(na_object=None)),
        [np.str_("b"), pd.NA, enum.StrEnum("Letter", "a").a],
    ],
)
def test_undeclared_levels_are_sorted_plain_text(source):
    cells = read_cells("x", source)
    assert (repr(cells.column.levels), cells.declared) == ("('a', 'b')", False)
    assert cells.values.tolist() == [1, -1, 0]


LEVELS = ["low", "mid", "high"]
ORDERED = pd.Categorical(["high", None, "low"], LEVELS, ordered=True)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (ORDERED, "ordered"),
        (pd.Series(ORDERED), "ordered"),
        (pd.CategoricalIndex(ORDERED), "ordered"),
        (pd.Series(ORDERED.as_unordered()), "categorical"),
        (pl.Series(["high", None, "low"], dtype=pl.Enum(LEVELS)), "ordered"),
        (pa.array(ORDERED), "ordered"),
        (pa.array(ORDERED.as_unordered()), "categorical"),
        (pd.Series(pd.arrays.ArrowExtensionArray(pa.array(ORDERED))), "ordered"),
    ],
)
def test_declared_levels_keep_their_order_and_their_unused_members(source, kind):
    cells = read_cells("x", source)
    assert (cells.column.kind, cells.column.levels, cells.declared) == (kind, tuple(LEVELS), True)
    assert cells.values.tolist() == [2, -1, 0]


def test_arrow_chunks_may_have_different_dictionaries_and_null_entries():
    chunks = [
        pa.array(x).dictionary_encode(null_encoding="encode") for x in (["b", None], ["a", "b"])
    ]
    assert plain(pa.chunked_array(chunks)) == ["b", None, "a", "b"]


@pytest.mark.parametrize("values", [[3, 1], [2.5, 1.0], [True, False], [NOON], [HOUR], [DAY]])
def test_categories_need_not_be_text(values):
    for source in (pd.Categorical([*values, None]), pa.array([*values, None]).dictionary_encode()):
        assert repr(plain(source)) == repr([*values, None])


def test_the_intervals_of_pandas_cut_become_ordered_text():
    cells = read_cells("x", pd.cut(pd.Series([15, 5]), [0, 10, 20]))
    assert (cells.column.kind, cells.column.levels) == ("ordered", ("(0, 10]", "(10, 20]"))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (pl.Series([1.0, math.nan, None]), [1.0, None, None]),
        (pa.array([1.0, math.nan, None]), [1.0, None, None]),
        ([1, 2.5, Decimal("0.25"), Fraction(1, 2), np.float32(3)], [1.0, 2.5, 0.25, 0.5, 3.0]),
        (pl.Series([Decimal("1.5"), None]), [1.5, None]),
        ([2**53 + 1, math.nan, pd.NA, np.int8(1)], [2**53 + 1, None, None, 1]),
        (pl.Series([2**53 + 1, None], dtype=pl.Int128), [2**53 + 1, None]),
        (np.array([2**64 - 1], ">u8"), [2**64 - 1]),
        (np.float16([0.5]), [0.5]),
        (np.ma.array([1, 2], mask=[0, 1]), [1, None]),
        (np.ma.array(np.array([NOON, NOON], "M8[ns]"), mask=[0, 1]), [NOON, None]),
        (pd.Series([1.0, None], dtype="Sparse[float]"), [1.0, None]),
        (range(2), [0, 1]),
        (np.array(["2020-02", "NaT"], "M8[M]"), [date(2020, 2, 1), None]),
        (np.array([-1], "M8[ns]"), [datetime(1969, 12, 31, 23, 59, 59, 999_999)]),
        ([DAY, NOON, pd.NaT], [datetime(1969, 12, 31), NOON, None]),
        ([NOON.replace(tzinfo=timezone(HOUR))], [NOON.replace(hour=11, tzinfo=UTC)]),
    ],
)
def test_less_usual_columns_are_read(source, expected):
    assert repr(plain(source)) == repr(expected)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            pd.Series([*"a" * 200, 7], dtype=object),
            r"number \(7 in row 200\) and text \('a' in row 0",
        ),
        (pd.Series([*range(200), "a"], dtype=object), r"text \('a' in row 200"),
        ([True, 2], "mixes boolean"),
        ([NOON, NOON.replace(tzinfo=UTC)], "with and without a time zone"),
        ([2**53 + 1, 0.5], "would lose digits"),
        ([10**400], "would lose digits"),
        ([None, b"a"], "a bytes in row 1"),
        (np.array([1j]), "a complex in row 0"),
        (pl.Series([[1]]), "a list in row 0"),
        ([np.zeros(2)], "a ndarray in row 0"),
        (np.array(["2020", "10000"], "M8[D]"), "in row 1, outside the years"),
        ([timedelta.max], "duration"),
        (pd.Categorical(np.array([1, 2], "M8[ns]")), "same level"),
        (np.zeros((2, 2)), "shape"),
        ({1, 2}, "is a set"),
    ],
)
def test_a_column_that_cannot_be_read_is_named(source, message):
    with pytest.raises(DataError, match=f"'x'.*{message}"):
        read_cells("x", source)
