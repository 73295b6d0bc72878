"""What is particular to SQL, or to one engine."""

import sqlite3
from datetime import UTC, datetime

import attrs
import numpy as np
import pyarrow as pa
import pytest

import treealgo as ta
from tests.formats.engines import assert_equals_predict, run_duckdb, run_sqlite, skip_if_absent
from tests.handmade import NOON, TICK, chain, fork, leaf, numbered_leaf, tree_of
from treealgo.model.schema import Column

DIALECTS = ["sqlite", "duckdb", "postgres"]
A, B = leaf("a", 1, 0), leaf("b", 0, 1)


def stump(name, *others):
    features = [Column(each, "numeric") for each in (name, *others)]
    return tree_of(fork(ta.Threshold(name, 1.5), A, B), *features)


def test_a_small_tree_reads_like_hand_written_sql():
    opening, guard, *rest = ta.to_sql(chain(2, missing=1)).splitlines()
    assert (opening, guard.partition(" THEN ")[0]) == ("CASE", "  WHEN typeof(`x`) = 'text'")
    assert rest == ["  WHEN `x` <= 0.5 THEN 'a'", "  WHEN `x` <= 1.5 THEN 'b'", "  ELSE 'a'", "END"]


@pytest.mark.parametrize(
    ("dialect", "classes", "depth"),
    [("sqlite", "ab", 49), ("sqlite", "abc", 40), ("duckdb", "abc", 94), ("postgres", "abc", 374)],
)
def test_a_spreading_tree_runs_up_to_the_stated_depth_and_is_refused_beyond(
    dialect, classes, depth
):
    with pytest.raises(ta.FormatError, match=r"too deep .* limit"):
        ta.to_sql(chain(depth + 1, "spread", tuple(classes)), dialect=dialect)
    skip_if_absent(dialect)
    assert_equals_predict(dialect, chain(depth, "spread", tuple(classes)), {"x": [depth, None]})


def test_sqlite_has_room_for_a_query_around_the_deepest_tree_with_the_longest_tests():
    def on_times(node, below):
        if not below:
            return node
        test = ta.Threshold("x", NOON + TICK * int(node.test.value))
        stand_in = ta.Surrogate(test, (0, 1), 1, 1)
        return attrs.evolve(node, test=test, children=tuple(below), surrogates=(stand_in,))

    root = ta.fold(chain(40, "spread", ("a", "b", "c")), on_times)
    tree = tree_of(root, Column("x", "datetime"), classes=("a", "b", "c"))
    query = "SELECT * FROM (SELECT {} FROM t)"
    assert run_sqlite(tree, {"x": [NOON + TICK, None]}, query=query) == ["b", "a"]


def wide_path(depth):
    node = A
    for x in range(depth):
        test = ta.Intervals("x", (-x, 100 + x))
        left, right = numbered_leaf(x, "ab"), numbered_leaf(x // 2, "ab")
        stand_in = ta.Surrogate(test, (0, 1, 2), 1, 1)
        node = fork(test, left, node, right, missing="stay", surrogates=(stand_in,))
    return tree_of(node)


@pytest.mark.parametrize(
    ("dialect", "depth"), [("sqlite", 133), ("duckdb", 100), ("postgres", 100)]
)
def test_wide_forks_with_surrogates_run_up_to_the_stated_depth(dialect, depth):
    with pytest.raises(ta.FormatError, match="too deep"):
        ta.to_sql(wide_path(depth + 1), dialect=dialect)
    skip_if_absent(dialect)
    assert_equals_predict(dialect, wide_path(depth), {"x": [*range(-134, 235), None]}, is_huge=True)


def test_sqlite_reports_an_absent_column_rather_than_read_its_name_as_text():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run_sqlite(stump("x"), {"z": [1]})


def test_sqlite_reads_every_iso_spelling_of_a_time():
    cut = datetime(2020, 1, 1, 12, 0, 0, 999_900, UTC)
    tree = tree_of(fork(ta.Threshold("t", cut), A, B), Column("t", "datetime", utc=True))
    early = ["2020-01-01", "2020-01-01T12:00:00.9999Z", "2020-01-01 13:00:00.999900+01:00"]
    late = ["2020-01-01T12:00:01", "2020-01-01 12:00:00.999901", "2020-01-01 11:30:00-01:00"]
    assert run_sqlite(tree, {"t": early + late}) == ["a"] * 3 + ["b"] * 3


def test_duckdb_drops_nanoseconds_as_predict_does():
    tree = tree_of(fork(ta.Threshold("t", NOON), A, B), Column("t", "datetime"))
    moments = np.datetime64(NOON, "ns") + np.array([0, 1, 999, 1000])
    assert_equals_predict("duckdb", tree, {"t": moments})
    assert run_duckdb(tree, {"t": moments}) == ["a", "a", "a", "b"]


@pytest.mark.parametrize("dialect", DIALECTS[1:])
def test_unsigned_64_bit_integers_are_told_apart(dialect):
    skip_if_absent(dialect)
    root = fork(ta.Intervals("x", (2**64 - 3, 2**64 - 2)), A, B, A)
    columns = {"x": [0, 2**64 - 3, 2**64 - 2, 2**64 - 1]}
    assert_equals_predict(dialect, tree_of(root), columns, {"x": pa.uint64()})


def test_duckdb_keeps_the_order_of_many_rows_that_are_spread():
    x = [None if n % 7 == 0 else n % 4 for n in range(130_000)]
    assert_equals_predict("duckdb", chain(3, "spread", ("a", "b", "c")), {"x": x})


@pytest.mark.parametrize("dialect", DIALECTS[:2])
def test_a_nul_in_a_level_is_kept(dialect):
    root = fork(ta.Groups("x", (("a",), ("a\0b",))), A, B)
    tree = tree_of(root, Column("x", "categorical", ("a", "a\0b")))
    assert_equals_predict(dialect, tree, {"x": ["a", "a\0b", "a\0c"]})


@pytest.mark.parametrize(
    ("dialect", "tree", "message"),
    [
        ("sqlite", stump("Age", "age"), "cannot tell column 'Age'"),
        ("duckdb", stump("Age", "age"), "cannot tell column 'Age'"),
        ("postgres", stump(1, "1"), "cannot tell column 1"),
        ("postgres", stump("x" * 63 + "a", "x" * 63 + "b"), "cannot tell column"),
        ("duckdb", stump(""), "no column name ''"),
        ("sqlite", stump("a\0"), "no column name"),
        ("duckdb", stump("\ud800"), "not valid Unicode"),
        ("postgres", tree_of(leaf("\0", 1), classes=("\0",)), "NUL"),
        ("sqlite", tree_of(leaf(2**63, 1), classes=(2**63,)), "cannot hold"),
    ],
)
def test_what_an_engine_cannot_hold_is_refused(dialect, tree, message):
    with pytest.raises(ta.FormatError, match=message):
        ta.to_sql(tree, dialect=dialect)


def test_sqlite_takes_an_empty_column_name():
    assert_equals_predict("sqlite", stump(""), {"": [1, 2]})


def test_an_unknown_dialect_draws_a_suggestion():
    with pytest.raises(ta.ArgumentError, match="Did you mean 'postgres'"):
        ta.to_sql(chain(1), dialect="postgresql")


@pytest.mark.parametrize(
    "algorithm", ["cart", ta.c45(min_cases=1, prune=None)], ids=["cart", "c45"]
)
@pytest.mark.parametrize("output", ["prediction", "node"])
@pytest.mark.parametrize("cells", [[5, 20, 100, 300], [False, False, True, True]])
def test_sqlite_stops_at_numbers_that_are_stored_as_text(algorithm, output, cells):
    tree = ta.grow({"it's": cells}, list("aabb"), algorithm)
    with pytest.raises(sqlite3.OperationalError, match="s should hold numbers, not"):
        run_sqlite(tree, {"it's": list(map(str, cells))}, output=output)
