"""What is particular to exported Python."""

import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import treealgo as ta
from tests.formats.engines import assert_equals_predict, run_python
from tests.handmade import NOON, TICK, chain, fork, leaf, tree_of
from treealgo.model.schema import Column

A, B, C = leaf("a", 1, 0, 0), leaf("b", 0, 1, 0), leaf("c", 0, 0, 1)
NANOSECONDS = np.datetime64(NOON, "ns") + np.array([0, 999, 1000])


def test_the_module_runs_where_only_the_standard_library_is(tmp_path):
    script = tmp_path / "model.py"
    script.write_text(ta.to_python(chain(3, "spread")) + "print(predict({'x': 1}))", "utf-8")
    assert subprocess.check_output([sys.executable, "-I", "-S", script], text=True) == "b\n"


def test_a_tree_3000_deep_spreads_rows():
    assert_equals_predict("python", chain(3000, "spread"), {"x": [None, 2999]})


@pytest.mark.parametrize(
    ("column", "cut", "cells"),
    [
        (Column("x", "numeric"), 0.1, [np.float32(0.1), 0.1, Decimal("0.1"), pd.NA, np.nan]),
        (Column("x", "numeric"), 2**53, [np.int64(2**53), np.int64(2**53 + 1), None]),
        (Column("x", "date"), NOON.date(), [NOON, pd.Timestamp("2020-03-01"), pd.NaT]),
        (Column("x", "datetime"), NOON, [date(2020, 2, 29), date(2020, 3, 1), None]),
        (Column("x", "datetime"), NOON, [*NANOSECONDS, np.datetime64("NaT", "ns")]),
        (Column("x", "datetime"), NOON, [*map(pd.Timestamp, NANOSECONDS), None]),
        (
            Column("x", "datetime", utc=True),
            NOON.replace(tzinfo=UTC),
            [*(NOON.replace(tzinfo=timezone(timedelta(hours=h))) for h in (1, -1)), None],
        ),
        (Column("x", "duration"), TICK, [pd.Timedelta(1999), np.timedelta64(2, "us"), pd.NaT]),
    ],
)
def test_values_from_numpy_pandas_and_databases_are_read_as_predict_reads_them(column, cut, cells):
    tree = tree_of(fork(ta.Threshold("x", cut), A, B, C, missing=2), column, classes=tuple("abc"))
    assert_equals_predict("python", tree, {"x": cells})
    assert set(run_python(tree, {"x": cells})) == set("abc")


def test_an_absent_feature_is_an_error_that_names_it():
    with pytest.raises(KeyError, match="'x'"):
        run_python(chain(1), {"z": [1]})


ZONED = NOON.replace(tzinfo=UTC)
ANY_CELL = [
    *(10, 2.5, True, np.bool_(False), np.int8(10), Decimal(10), Fraction(5, 2), 2**53 + 1),
    *("10", " 2.5 ", "1e3", "nan", str(2**53 + 1), "true", "", " ", "a", np.str_("a")),
    *("2020-02-29", "2020-02-29T12:00:01", "2020-02-29 23:00-05:00", "29/02/2020"),
    *(NOON, NOON.date(), ZONED, pd.Timestamp(NOON, tz="Asia/Tokyo"), np.datetime64("2020-02-29")),
    *(TICK, pd.Timedelta(days=1), np.timedelta64(1, "D"), None, pd.NaT),
    *(pd.Interval(0, 2), pd.Interval(0.0, 2.0), pd.Interval(0, 2, "left"), "(0.0, 2.0]"),
    *(pd.Period("2020-01"), time(12), b"a", [1], {}),
]


def stump_on(kind, *values, utc=False):
    if kind in ("categorical", "boolean"):
        test, column = ta.Groups("x", tuple((each,) for each in values)), Column("x", kind, values)
    else:
        test, column = ta.Threshold("x", *values), Column("x", kind, utc=utc)
    return tree_of(fork(test, A, B, C, missing=2, unseen=1), column, classes=tuple("abc"))


def outcome(predict, *arguments):
    try:
        return predict(*arguments)[0]
    except ValueError as error:
        # `predict` has made a number of a boolean before it finds that it wants a time.
        return str(error).replace("holds True", "holds 1").replace("holds False", "holds 0")


@pytest.mark.filterwarnings("ignore::treealgo.TreeAlgoWarning")
@pytest.mark.parametrize(
    "tree",
    [
        stump_on("numeric", 2.5),
        stump_on("numeric", 2**53),
        stump_on("date", NOON.date()),
        stump_on("datetime", NOON),
        stump_on("datetime", ZONED, utc=True),
        stump_on("duration", TICK),
        stump_on("boolean", False, True),
        stump_on("categorical", 10, 20),
        stump_on("categorical", "a", "b"),
        stump_on("categorical", "(0, 2]", "(2, 4]"),
        stump_on("categorical", "2020-01", "2020-02"),
        stump_on("categorical", NOON.date(), date.max),
        stump_on("categorical", ZONED, ZONED + TICK),
        stump_on("categorical", TICK, -TICK),
    ],
)
def test_any_value_gets_the_answer_or_the_error_that_predict_gives(tree):
    module = {}
    exec(ta.to_python(tree), module)
    got = [outcome(lambda cell: [module["predict"]({"x": cell})], cell) for cell in ANY_CELL]
    assert got == [outcome(ta.predict, tree, {"x": [cell]}) for cell in ANY_CELL]


@pytest.mark.parametrize("edges", [[0, 2, 4], [0.0, 2.0, 4.0]])
def test_the_intervals_of_pandas_cut_match_by_their_edges(edges):
    tree = ta.grow({"x": pd.cut([1, 2, 3, 4], [0, 2, 4])}, list("aabb"))
    assert run_python(tree, {"x": list(pd.cut([1, 2, 3, 4], edges))}) == list("aabb")


def test_the_least_nanosecond_time_stays_early():
    tree = ta.grow({"x": [datetime(2000, 1, 1), datetime(2000, 1, 2)]}, ["a", "b"])
    exec(ta.to_python(tree), module := {})
    assert module["predict"]({"x": pd.Timestamp.min.to_datetime64()}) == "a"
