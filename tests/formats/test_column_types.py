"""Exported SQL on the types and spellings that people's tables really have."""

import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import pytest

import treealgo as ta
from tests.formats.engines import postgres
from tests.handmade import TICK, fork, leaf, tree_of
from treealgo.model.schema import Column

Y = list("aabb")


@contextmanager
def table(dialect, declared, cells, setup=()):
    """A way to query a table whose column x has this type, and these literals."""
    rows = ", ".join(f"({position}, {cell})" for position, cell in enumerate(cells))
    statements = [*setup, f"CREATE TABLE t (n INT, x {declared})", f"INSERT INTO t VALUES {rows}"]
    with _connection(dialect) as database:
        for statement in statements:
            database.execute(statement)

        def select(expression, **options):
            found = database.execute(f"SELECT {expression} FROM t ORDER BY n", **options)
            return [row[0] for row in found.fetchall()]

        yield select


@contextmanager
def _connection(dialect):
    if dialect == "postgres":
        with postgres().transaction(force_rollback=True):
            yield postgres()
    else:
        with closing(
            {"sqlite": sqlite3, "duckdb": duckdb}[dialect].connect(":memory:")
        ) as database:
            yield database


@pytest.mark.parametrize("at", ["below_midpoint", "above", "midpoint", "raw_midpoint"])
@pytest.mark.parametrize(
    ("dialect", "declared", "options"),
    [
        ("postgres", "REAL", {}),
        ("postgres", "REAL", {"binary": True}),
        ("postgres", "score", {}),
        ("duckdb", "FLOAT", {}),
    ],
)
def test_a_tree_grown_on_fetched_reals_fits_their_table(dialect, declared, options, at):
    cells = [0.1, 0.2, 0.3, 0.4, 0.7, 0.9, 123456790, 1e17, 3e17, 1e30]
    setup = ["CREATE DOMAIN score AS REAL"] * (declared == "score")
    y, algorithm = list("ab" * 5), ta.cart(numeric=f"threshold(at={at!r})")
    with table(dialect, declared, cells, setup) as select:
        fetched = select("x", **options)
        for x in (fetched, np.float32(fetched)):
            assert select(ta.to_sql(ta.grow({"x": x}, y, algorithm), dialect)) == y


@pytest.mark.parametrize("dialect", ["postgres", "duckdb"])
@pytest.mark.parametrize("kinds", [None, {"x": "categorical"}])
def test_c45_fits_a_table_of_reals(dialect, kinds):
    with table(dialect, "REAL", [0.1, 0.2, 0.3, 0.4]) as select:
        tree = ta.grow({"x": select("x")}, Y, ta.c45(min_cases=1, prune=()), kinds=kinds)
        assert select(ta.to_sql(tree, dialect)) == Y


_NO_CASE = "CREATE COLLATION nocase (provider=icu, locale='und-u-ks-level2', deterministic=false)"


@pytest.mark.parametrize(
    ("dialect", "declared", "setup"),
    [
        ("sqlite", "TEXT COLLATE NOCASE", []),
        ("sqlite", "TEXT COLLATE RTRIM", []),
        ("duckdb", "TEXT COLLATE NOCASE", []),
        ("duckdb", "TEXT", ["SET default_collation = 'nocase'"]),
        ("postgres", "TEXT COLLATE nocase", [_NO_CASE]),
        ("postgres", "citext", ["CREATE EXTENSION citext"]),
    ],
)
def test_levels_match_exactly_whatever_the_collation(dialect, declared, setup):
    with table(dialect, declared, ["'p'", "'P'", "'p '", "'q'", "NULL"], setup) as select:
        tree = ta.grow({"x": select("x")}, list("abcde"), "id3")
        assert select(ta.to_sql(tree, dialect)) == list("abcde")


@pytest.mark.parametrize("levels", [["p", "q", "rst", None], ["p  ", "q  ", "rst", None]])
def test_a_char_column_matches_levels_with_or_without_its_padding(levels):
    tree = ta.grow({"x": levels}, list("abcd"), "id3")
    with table("postgres", "CHAR(3)", ["'p'", "'q'", "'rst'", "NULL"]) as select:
        assert select(ta.to_sql(tree, "postgres")) == list("abcd")


@pytest.mark.parametrize("dialect", ["postgres", "duckdb"])
@pytest.mark.parametrize("kinds", [None, {"x": ["s", "m", "l", "xl"]}])
def test_an_enum_may_lack_some_of_the_levels(dialect, kinds):
    tree = ta.grow({"x": ["s", "m", "l", "xl"]}, Y, kinds=kinds)
    with table(dialect, "size", ["'s'", "'l'"], ["CREATE TYPE size AS ENUM ('l', 's')"]) as select:
        assert select(ta.to_sql(tree, dialect)) == ["a", "b"]


def bracket(kind, value):
    """A tree that says whether x is less than, at or above the value, or is a gap."""
    step = timedelta(1) if kind == "date" else TICK
    classes = ("less", "at", "above", "gap")
    leaves = [leaf(label, *(int(label == each) for each in classes)) for label in classes]
    root = fork(ta.Intervals("x", (value - step, value)), *leaves, missing=3)
    column = Column("x", kind, utc=getattr(value, "tzinfo", None) is not None)
    return tree_of(root, column, classes=classes)


def in_sqlite(tree, cells, declared="", **options):
    with table("sqlite", declared, ["NULL" if x is None else repr(x) for x in cells]) as select:
        return select(ta.to_sql(tree, **options))


def test_sqlite_reads_the_zones_that_databases_write():
    cells = [
        *("2020-01-01 03:00:00+00", "2020-01-01T03:00:00+0000", "2020-01-01 03:00:00 UTC"),
        *("2020-01-01 08:30:00+0530", "2019-12-31 19:00:00-08", "2020-01-01 04:00:00.000 +01:00"),
        *("2020-01-01T03:00Z", "2020-01-01 05:00+02", "2020-01-01T03", "2020-01-01 03:00:00,0z"),
        *("2020-01-01 03:19:32+00:19:32", "2020-01-01 03:00:00.0000009", "2020-01-01 02:30-00:30"),
    ]
    tree = bracket("datetime", datetime(2020, 1, 1, 3, tzinfo=UTC))
    assert in_sqlite(tree, [*cells, None], "TIMESTAMP") == ["at"] * len(cells) + ["gap"]
    assert in_sqlite(tree, ["2020-01-01 02:59:59.9999999", "2020-01-02"]) == ["less", "above"]


def test_sqlite_reads_the_day_of_a_time():
    cells = ["2020-01-01", "2020-01-01 23:59:59.9999", "2020-01-02 03:00:00+05", "2020-01-02 00:00"]
    assert in_sqlite(bracket("date", date(2020, 1, 1)), cells) == ["at", "at", "at", "above"]


@pytest.mark.parametrize(
    "cell",
    [
        *(1577847600, 2458849.5, "", "now", "03:00", "01/02/2020", "2020-13-01", "2020-01-01+05"),
        *("2020-01-01 03:00:00 PM", "2020-01-01 03:00:00 EST", "2020-01-01 3:00:00"),
        *("2020-01-01 03:00:00+1", "2020-01-01 03:00:00:00"),
    ],
)
@pytest.mark.parametrize("value", [date(2020, 1, 1), datetime(2020, 1, 1)])
def test_sqlite_stops_at_a_time_that_it_cannot_read(value, cell):
    with pytest.raises(sqlite3.OperationalError, match=r"Column x should hold ISO 8601 text"):
        in_sqlite(bracket(type(value).__name__, value), [cell])


@pytest.mark.parametrize(
    ("value", "cells"),
    [
        (
            timedelta(days=1, hours=2.5, milliseconds=500),
            [
                *("1 day, 2:30:00.500000", "1 days 02:30:00.500000999", "26:30:00.5"),
                *("1970-01-02 02:30:00.500000", 95400500000, "95400500000", 95400500000.0),
            ],
        ),
        (timedelta(hours=-0.5), ["-1 day, 23:30:00", "-1 days +23:30:00", "-00:30:00"]),
        (timedelta(days=3), ["3 days"]),
    ],
)
def test_sqlite_reads_durations_as_numbers_or_as_text(value, cells):
    assert in_sqlite(bracket("duration", value), cells) == ["at"] * len(cells)


@pytest.mark.parametrize("cell", ["", "soon", "1:30", "PT1H", "1 mon 2 days", "1.5 days", "2h"])
def test_sqlite_stops_at_a_duration_that_it_cannot_read(cell):
    with pytest.raises(sqlite3.OperationalError, match="Column x should hold a number"):
        in_sqlite(bracket("duration", TICK), [cell])


@pytest.mark.filterwarnings("ignore:the 'timedelta' type is not supported")
@pytest.mark.parametrize(
    ("unit", "word"),
    [("s", "seconds"), ("ms", "milliseconds"), ("us", "microseconds"), ("ns", "nanoseconds")],
)
def test_sqlite_reads_durations_as_pandas_writes_them(unit, word):
    frame = pd.DataFrame({"x": pd.to_timedelta(["-1h", "1h", "2h", None]).as_unit(unit)})
    expression = ta.to_sql(bracket("duration", timedelta(hours=1)), duration_unit=unit)
    assert f"counts {word}." in expression
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database)
        found = database.execute(f"SELECT {expression} FROM t").fetchall()
    assert found == [("less",), ("at",), ("above",), ("gap",)]


def test_sqlite_drops_nanoseconds_as_predict_does():
    tree, cells = bracket("duration", -TICK), [-1001, -1000, -1, 0]
    expected = ta.predict(tree, {"x": np.array(cells, "m8[ns]")}).tolist()
    assert in_sqlite(tree, cells, duration_unit="ns") == expected == ["less", "at", "at", "above"]


def test_an_unknown_unit_is_refused():
    with pytest.raises(ta.ArgumentError, match="duration_unit is 'days'"):
        ta.to_sql(bracket("duration", TICK), duration_unit="days")
