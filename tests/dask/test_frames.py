"""What needs no cluster. Without a client, Dask runs the same tasks on threads."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import treealgo as ta
import treealgo.dask
from treealgo.data.sample import read_sample
from treealgo.engine.binned import steps
from treealgo.engine.binned.binning import find_bins
from treealgo.engine.shards import in_shards
from treealgo.threads import Threads

DATES = [date(2024, 1, 1), date(2025, 1, 1)]


def frame_of(*partitions):
    """The partitions keep their own types, whatever the first says."""
    tables = [pd.DataFrame(columns) for columns in partitions]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(list(map(dask.delayed, tables)), tables[0][:0], verify_meta=False)


def unreadable():
    def fail():
        raise AssertionError("A partition was read.")

    meta = pd.DataFrame({"x": [1.0], "y": [1]})[:0]
    return dd.from_delayed([dask.delayed(fail)()], meta)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["b", "c"], ["a", "b"]),
        ([None, None], ["b", "a"]),
        ([True, False], [None, None]),
        ([None, None], [datetime(2024, 1, 1), datetime(2025, 1, 1)]),
        ([1, 2], [2.5, None]),
        ([1, 2], [np.nan, np.nan]),
        (pd.array([None, 2], "Int64"), [0.5, 7.5]),
        (pd.array([2**60, 2**60 + 1], "Int64"), pd.array([None, None], "Int64")),
        (pd.Categorical(["b", "c"]), pd.Categorical(["a", "c"])),
        ([None, None], [None, None]),
    ],
)
def test_the_schema_is_the_union_of_the_partitions(first, second):
    expected = ta.grow({"x": [*first, *second]}, list("pqrs"))
    frame = frame_of({"x": first, "y": list("pq")}, {"x": second, "y": list("rs")})
    assert treealgo.dask.grow(frame, "y") == expected


def test_declared_levels_keep_their_order():
    kind = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    frame = frame_of(*({"x": pd.Series([x], dtype=kind), "y": [x]} for x in ("high", "low")))
    assert treealgo.dask.grow(frame, "y").schema.features[0].levels == ("low", "mid", "high")


def test_kinds_apply_to_every_partition():
    frame = frame_of({"x": [3, 1], "y": [0, 1]}, {"x": [2, 1], "y": [1, 1]})
    tree = treealgo.dask.grow(frame, "y", kinds={"x": "ordered"})
    assert tree == ta.grow(frame.compute(), "y", kinds={"x": "ordered"})


def test_a_partition_without_weight_adds_no_class():
    frame = frame_of({"x": [1], "y": ["c"], "w": [0]}, {"x": [1, 2], "y": ["a", "b"], "w": [1, 2]})
    assert treealgo.dask.grow(frame, "y", weights="w").classes == ("a", "b")


@pytest.mark.parametrize("other", [[1.0, 2.0], [np.nan, np.nan]])
def test_blank_rows_are_ignored_as_on_one_machine(other):
    frame = frame_of({"x": [np.nan, np.nan], "y": [0, 1]}, {"x": other, "y": [0, 1]})
    algorithm = ta.rpart(minsplit=2)
    assert treealgo.dask.grow(frame, "y", algorithm) == ta.grow(frame.compute(), "y", algorithm)


def test_without_max_bins_there_are_255():
    table = pd.DataFrame({"x": np.arange(2000.0), "y": np.arange(2000) > 1002})
    tree = treealgo.dask.grow(dd.from_pandas(table, 3), "y")
    assert tree == ta.grow(table, "y", ta.cart(max_bins=255)) != ta.grow(table, "y")
    assert tree.recipe == repr(ta.cart(max_bins=255))


def test_an_identifier_is_left_out_though_no_partition_shows_it():
    table = pd.DataFrame({"id": [f"n{i}" for i in range(120)], "x": [0, 1] * 60, "y": [0, 1] * 60})
    with pytest.warns(ta.TreeAlgoWarning, match="Left out 'id'") as caught:
        tree = treealgo.dask.grow(dd.from_pandas(table, 6), "y")
    assert len(caught) == 1
    assert tree == ta.grow(table[["x", "y"]], "y")
    kept = treealgo.dask.grow(dd.from_pandas(table, 6), "y", kinds={"id": "categorical"})
    assert kept.root.test.feature == "id"


def test_levels_that_are_rare_only_within_partitions_are_kept(recwarn):
    table = pd.DataFrame({"town": [f"t{i % 40}" for i in range(240)], "y": [0, 1] * 120})
    assert treealgo.dask.grow(dd.from_pandas(table, 6), "y") == ta.grow(table, "y")
    assert not [each for each in recwarn if each.category is ta.TreeAlgoWarning]


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("partitions", [1, 7])
@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        ([f"t{i % 40}" for i in range(240)], True),
        (["a", "b"] * 20 + [f"n{i}" for i in range(200)], False),
        ([None] * 40 + [f"n{i}" for i in range(200)], False),
    ],
)
def test_rows_of_no_weight_count_in_the_search_for_identifiers(cells, kept, partitions):
    table = pd.DataFrame({"text": cells, "x": 1, "y": [0, 1] * 120, "w": [1] * 40 + [0] * 200})
    tree = treealgo.dask.grow(dd.from_pandas(table, partitions), "y", weights="w")
    levels = {column.name: column.levels for column in tree.schema.features}
    assert levels.get("text") == (tuple(sorted(cells[:40])) if kept else None)
    assert tree == ta.grow(table, "y", ta.cart(max_bins=255), weights="w")


def test_amounts_are_refused_as_classes_though_no_partition_shows_them():
    frame = dd.from_pandas(pd.DataFrame({"x": range(60), "price": np.arange(60) ** 2}), 6)
    with pytest.raises(ta.DataError, match=r"squared_error.*kinds="):
        treealgo.dask.grow(frame, "price")
    assert len(treealgo.dask.grow(frame, "price", kinds={"price": "categorical"}).classes) == 60


def test_ordered_partitions_that_each_lack_a_level_keep_the_order():
    orders = (["S", "L"], ["M", "L"], ["S", "M"])
    frame = frame_of(*({"x": pd.Categorical(x, x, ordered=True), "y": x} for x in orders))
    assert treealgo.dask.grow(frame, "y").schema.features[0].levels == ("S", "M", "L")


@pytest.mark.parametrize(
    "cells",
    [DATES, [Decimal("1.5"), Decimal("10")], [True, False], [timedelta(1), timedelta(0, 5)]],
)
def test_objects_that_dask_made_text_draw_a_warning_with_the_cause(cells):
    table = pd.DataFrame({"x": pd.Series([*cells, None], dtype=object), "y": [0, 1, 1]})
    with pytest.warns(ta.TreeAlgoWarning, match="'x'.*convert-string"):
        treealgo.dask.grow(dd.from_pandas(table, 1), "y")
    with dask.config.set({"dataframe.convert-string": False}):
        assert treealgo.dask.grow(dd.from_pandas(table, 1), "y") == ta.grow(table, "y")


@pytest.mark.parametrize("labels", [["a", "b"], DATES, [datetime(2024, 1, 1, 5), datetime.max]])
def test_predicted_labels_can_be_saved_as_parquet(labels, tmp_path):
    tree = ta.grow({"x": [1, 2], "unused": [0, 0]}, labels)
    predicted = treealgo.dask.predict(tree, dd.from_pandas(pd.DataFrame({"x": [2, 1]}), 2))
    predicted.to_frame().to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path)["y"].tolist() == labels[::-1]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (["a"], [1.5], "categorical in one partition and numeric in another"),
        (pd.Categorical(["a"]), pd.Categorical([1]), "holds 'a' in one partition and 1 in another"),
        (
            pd.Categorical(["low"], ["low", "high"], ordered=True),
            pd.Categorical(["mid"], ordered=True),
            "List all its levels in `kinds`",
        ),
    ],
)
def test_partitions_that_disagree_are_an_error(first, second, message):
    with pytest.raises(ta.DataError, match=message):
        treealgo.dask.grow(frame_of({"x": first, "y": [0]}, {"x": second, "y": [1]}), "y")


def test_a_frame_that_changes_between_passes_is_an_error():
    rng = np.random.default_rng(0)
    frame = frame_of({"x": [1.0, 2.0], "y": [0, 1]})
    noisy = frame.map_partitions(lambda table: table.assign(x=rng.random(len(table))))
    with pytest.raises(ta.DataError, match="Partition 0 changed"):
        treealgo.dask.grow(noisy, "y")


def test_a_frame_with_only_a_target_grows_and_predicts():
    frame = frame_of({"y": [0, 1]}, {"y": [1]})
    tree = treealgo.dask.grow(frame, "y")
    assert treealgo.dask.predict(tree, frame).compute().tolist() == [1, 1, 1]


def test_a_frame_without_rows_is_an_error():
    with pytest.raises(ta.DataError, match="no rows"):
        treealgo.dask.grow(frame_of({"x": [], "y": []}, {"x": [], "y": []}), "y")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "c45"}, r"c45\(subtree_raising=False\)"),
        ({"algorithm": ta.cart(prune="reduced_error")}, "reduced_error.* needs rows"),
        ({"algorithm": ta.cart(criterion="absolute_error")}, "such as squared_error"),
        ({"y": "Y"}, "Did you mean 'y'"),
        ({"y": [0, 1]}, "name of a column"),
        ({"weights": "w"}, "no column 'w'"),
    ],
)
def test_what_cannot_run_is_refused_before_any_work(options, message):
    with pytest.raises(ta.TreeAlgoError, match=message):
        treealgo.dask.grow(unreadable(), **{"y": "y"} | options)


def test_each_grow_points_to_the_other_for_the_wrong_kind_of_table():
    with pytest.raises(ta.TreeAlgoError, match=r"treealgo\.dask\.grow"):
        ta.grow(unreadable(), "y")
    with pytest.raises(ta.TreeAlgoError, match=r"treealgo\.grow"):
        treealgo.dask.grow(pd.DataFrame({"x": [1], "y": [1]}), "y")


@pytest.mark.parametrize("labels", [[0, 1], [False, True], ["a", "b"], DATES])
def test_prediction_keeps_the_type_of_labels_and_the_partitions(labels):
    tree = ta.grow({"x": [1, 2], "c": ["u", "v"]}, labels)
    frame = frame_of({"c": ["u"], "x": [1.0]}, {"c": [], "x": []}, {"c": [None], "x": [2.0]})
    predictions = treealgo.dask.predict(tree, frame)
    assert predictions.npartitions == 3
    assert [(type(each), each) for each in predictions.compute()] == [(type(y), y) for y in labels]


def test_prediction_is_lazy_but_checks_the_columns_at_once():
    assert isinstance(
        treealgo.dask.predict(ta.grow({"x": [1, 2]}, [0, 1]), unreadable()), dd.Series
    )
    with pytest.raises(ta.DataError, match="no column 'z'"):
        treealgo.dask.predict(ta.grow({"z": [1, 2]}, [0, 1]), unreadable())


def test_a_partition_that_comes_back_in_another_order_is_an_error():
    sample = read_sample({"x": [1, 2, 3]}, [0, 1, 0], "classification")
    bins = find_bins(in_shards(sample, Threads(1)), sample.schema, 8)
    held = steps.root(steps.encode(bins, sample))
    assert steps.target_sums(steps.encode(bins, sample), held).rows.tolist() == [3]
    with pytest.raises(ta.DataError, match="another order"):
        steps.target_sums(steps.encode(bins, sample.take(np.array([2, 1, 0]))), held)


def test_a_warning_of_prediction_says_that_it_counts_one_partition():
    tree = ta.grow({"x": [1.0, 2.0]}, ["a", "b"])
    with pytest.warns(ta.TreeAlgoWarning, match="In one partition.*all 2 rows"):
        treealgo.dask.predict(tree, frame_of({"x": [1.0, 2.0]}, {"x": [np.nan] * 2})).compute()


def test_a_forest_predicts_a_frame_as_it_does_a_table():
    table = pd.DataFrame({"x": np.arange(30) % 7, "c": list("uvw") * 10, "same": 0})
    forest = ta.grow_forest(table, list("aabab") * 6, trees=5)
    predicted = treealgo.dask.predict(forest, dd.from_pandas(table[["x", "c"]], 3))
    assert predicted.compute().tolist() == ta.predict(forest, table).tolist()
