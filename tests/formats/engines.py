"""Running exported SQL and Python for real."""

import os
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from functools import cache, partial

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import treealgo as ta
from tests.handmade import rows_of
from treealgo.model.targets import output_names

_POSTGRES_TYPES = {
    "double": "float8",
    "float": "real",
    "int64": "bigint",
    "uint64": "numeric",
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
    "duration[us]": "interval",
    "string": "text",
    "null": "text",
    "bool": "boolean",
}


def run_python(tree, columns):
    exec(ta.to_python(tree), module := {})
    return [module["predict"](row) for row in rows_of(columns)]


def run_sqlite(tree, columns, storage=None, query="SELECT {} FROM t ORDER BY position", **options):
    table = _table(columns, storage)
    rows = [[in_sqlite(cell) for cell in row.values()] for row in table.to_pylist()]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(_quoted, table.column_names))})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * table.num_columns)})", rows)
        return [row[0] for row in database.execute(query.format(ta.to_sql(tree, **options)))]


def run_duckdb(tree, columns, storage=None, **options):
    _duckdb().register("t", _table(columns, storage))
    query = f"SELECT {ta.to_sql(tree, dialect='duckdb', **options)} AS answer FROM t"
    return pa.table(_duckdb().sql(query))["answer"].to_pylist()


def run_postgres(tree, columns, storage=None, **options):
    database, table = postgres(), _table(columns, storage)
    fields = [f"{_quoted(each.name)} {_POSTGRES_TYPES[str(each.type)]}" for each in table.schema]
    with database.transaction(force_rollback=True), database.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE t ({', '.join(fields)})")
        with cursor.copy("COPY t FROM STDIN") as copy:
            for row in table.to_pylist():
                copy.write_row(list(row.values()))
        expression = ta.to_sql(tree, dialect="postgres", **options)
        cursor.execute(f"SELECT {expression} FROM t ORDER BY position")
        return [row[0] for row in cursor]


RUNNERS = {
    "python": run_python,
    "sqlite": run_sqlite,
    "duckdb": run_duckdb,
    "postgres": run_postgres,
}


def assert_equals_predict(engine, tree, columns, storage=None, *, is_huge=False):
    """The export gives what `predict`, `predict_proba` and `apply` give.

    DuckDB takes seconds to plan a query that `is_huge`, so it is asked only for the prediction.
    """
    X = _as_fetched(engine, columns, storage or {})
    if engine == "python":
        _assert_module_agrees(tree, X)
        return
    run = partial(RUNNERS[engine], tree, columns, storage)
    expected = ta.predict(tree, X)
    names = output_names(tree.schema)
    by_label = list(zip(names, expected.T, strict=True)) if names else [(None, expected)]
    for label, values in by_label[:2] + by_label[2:][-1:]:  # The first two, and the last.
        _assert_same_in_sql(engine, tree, run(label=label), values.tolist())
    if is_huge and engine == "duckdb":
        return
    nodes = ta.apply(tree, X).tolist()
    assert run(output="node") == nodes
    if tree.schema.output.kind == "class":
        position = sum(nodes) % len(tree.classes)  # One class, which varies from case to case.
        got = run(output="probability", label=tree.classes[position])
        rounding = 1e-14 if spreads(tree) else 0
        np.testing.assert_allclose(got, ta.predict_proba(tree, X)[:, position], 0, rounding)


def _assert_module_agrees(tree, X):
    exec(ta.to_python(tree), module := {})
    rows = list(rows_of(X))
    expected = ta.predict(tree, X).tolist()
    if output_names(tree.schema):
        expected = list(map(tuple, expected))
    assert list(map(module["predict"], rows)) == expected
    assert list(map(module["apply"], rows)) == ta.apply(tree, X).tolist()
    if tree.schema.output.kind == "class":
        shares = ta.predict_proba(tree, X).tolist()
        expected = [list(zip(tree.classes, each, strict=True)) for each in shares]
        assert [list(module["predict_proba"](row).items()) for row in rows] == expected


def _assert_same_in_sql(engine, tree, got, expected):
    if tree.schema.output.kind != "class" and spreads(tree):  # It adds in another order.
        scale = np.abs([node.prediction for node in ta.walk(tree)]).max()
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-14 * scale)
    elif engine == "sqlite":
        assert got == list(map(in_sqlite, expected))
    else:
        assert list(map(_as_timedelta, got)) == expected


def _as_fetched(engine, columns, storage):
    """PostgreSQL gives its clients a REAL as the decimal that prints it."""
    reals = [name for name in storage if engine == "postgres" and storage[name] == pa.float32()]
    return columns | {
        name: [cell and float(str(np.float32(cell))) for cell in columns[name]] for name in reals
    }


def spreads(tree):
    return any("spread" in (node.missing, node.unseen) for node in ta.walk(tree) if node.children)


def in_sqlite(value):
    if isinstance(value, timedelta):
        return value // timedelta(microseconds=1)
    return str(value) if isinstance(value, date) else value


def _as_timedelta(value):
    if isinstance(value, pa.MonthDayNano):
        return timedelta(value.days, microseconds=value.nanoseconds // 1000)
    return value


def _table(columns, storage):
    arrays = {
        str(name): pa.array(cells, (storage or {}).get(name)) for name, cells in columns.items()
    }
    return pa.table({"position": range(len(next(iter(columns.values())))), **arrays})


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


@cache
def _duckdb():
    return duckdb.connect(config={"threads": 1})


@cache
def postgres():
    if not (address := os.environ.get("TREEALGO_TEST_POSTGRES")):
        pytest.skip("TREEALGO_TEST_POSTGRES names no PostgreSQL server")
    import psycopg

    return psycopg.connect(address, autocommit=True)


def skip_if_absent(engine):
    if engine == "postgres":
        postgres()
