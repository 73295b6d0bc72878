from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from treealgo.data.tables import read_table
from treealgo.errors import DataError

COLUMNS = {"a": [1, 2], "b": ["u", "v"]}
Row = namedtuple("Row", "a b")


@pytest.mark.parametrize(
    "X",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS, index=[5, 0]),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        [{"a": 1, "b": "u"}, {"b": "v", "a": 2}],
        [Row(1, "u"), Row(2, "v")],
        np.array([(1, "u"), (2, "v")], [("a", int), ("b", "U1")]),
    ],
)
def test_named_tables_give_the_same_columns(X):
    table = read_table(X)
    assert (table.names, table.rows, table.positional) == (("a", "b"), 2, False)
    assert table.cells("a").values.tolist() == [1, 2]
    assert table.cells("b").column.levels == ("u", "v")


@pytest.mark.parametrize(
    "X",
    [
        [[1, "u"], (2, "v")],
        np.array([[1, "u"], [2, "v"]], object),
        list(np.array([[1, 0], [2, 0]])),
    ],
)
def test_the_columns_of_arrays_and_plain_rows_are_numbered(X):
    table = read_table(X)
    assert (table.names, table.rows, table.positional) == ((0, 1), 2, True)
    assert table.cells(0).values.tolist() == [1, 2]


def test_integer_names_are_names_and_not_positions():
    table = read_table(pd.DataFrame([[10, 20]], columns=np.array([1, 0])))
    assert repr(table.names) == "(1, 0)"
    assert table.cells(0).values.tolist() == [20]


def test_a_key_that_a_row_lacks_is_a_gap():
    assert read_table([{"a": 1}, {"b": 2}]).cells("b").gaps().tolist() == [True, False]


def test_a_column_that_is_not_asked_for_is_not_read():
    assert read_table({"a": [1], "junk": [object()]}).cells("a").values.tolist() == [1]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns named 'a'"),
        (pa.table([[1], [2]], names=["a", "a"]), "2 columns named 'a'"),
        (pd.DataFrame({1.5: [1]}), "Rename it to text or an integer"),
        (pl.LazyFrame(COLUMNS), "Collect it"),
        ({"a": [1, 2], "b": [1]}, "'a' has 2 values and 'b' has 1"),
        ({"a": "text"}, "single value"),
        ({"a": np.array(1.0)}, "single value"),
        ([[1, 2], [1]], "Row 1 of X has 1 cells"),
        ([1, 2], "Row 0 of X is a int"),
        (np.zeros(3), "reshape"),
        (pd.Series([1]), "not a table"),
        ("penguins.csv", "not a table"),
        (None, "not a table"),
    ],
)
def test_what_is_not_a_sound_table_is_refused(X, message):
    with pytest.raises(DataError, match=message):
        read_table(X)


def test_a_misspelt_column_draws_a_suggestion():
    with pytest.raises(DataError, match="Did you mean 'species'"):
        read_table({"species": [1]}).cells("Species")


@pytest.mark.filterwarnings("error")
def test_a_dask_frame_is_pointed_to_its_own_module():
    dd = pytest.importorskip("dask.dataframe")
    with pytest.raises(DataError, match=r"treealgo\.dask\.grow"):
        read_table(dd.from_pandas(pd.DataFrame(COLUMNS)))
