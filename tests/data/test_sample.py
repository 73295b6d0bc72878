import attrs
import numpy as np
import pandas as pd
import pytest

from treealgo.data.checks import MAX_CLASSES
from treealgo.data.matching import read_sample_like
from treealgo.data.sample import read_sample
from treealgo.errors import ArgumentError, DataError, TreeAlgoWarning
from treealgo.model.schema import Column, Costs

TABLE = {"x": [3, 1, 2], "colour": ["r", "g", "b"], "w": [1, 0, 2], "y": ["no", "maybe", "yes"]}


def classify(X=TABLE, y="y", **options):
    return read_sample(X, y, "classification", **options)


def test_target_weight_and_side_columns_are_not_features():
    sample = classify(weights="w", side=["colour"])
    assert sample.schema.features == (Column("x", "numeric"),)
    assert list(sample.side) == ["colour"]
    assert (sample.weights.tolist(), sample.weighted) == ([1, 2], True)


def test_a_row_without_weight_leaves_no_level_or_class_behind():
    sample = classify(weights="w")
    assert sample.schema.feature("colour").levels == ("b", "r")
    assert (sample.schema.classes, sample.y.tolist()) == (("no", "yes"), [0, 1])


def test_a_row_without_weight_may_hold_any_target():
    assert classify({"x": [1, 2]}, [1, 0.5], weights=[1, 0]).schema.classes == (1,)
    assert read_sample({"x": [1, 2]}, [1, np.inf], "regression", weights=[1, 0]).y.tolist() == [1]


def test_declared_classes_keep_their_order():
    y = pd.Series(pd.Categorical(["b", "c", "b"], ["c", "a", "b"]), name="grade")
    assert classify(y=y).schema.target == Column("grade", "categorical", ("c", "a", "b"))
    assert classify(kinds={"y": ["yes", "maybe", "no"]}).y.tolist() == [2, 1, 0]


def test_the_kind_of_a_feature_is_not_applied_to_a_target_of_the_same_name():
    sample = classify({"y": ["1", "2"]}, ["a", "b"], kinds={"y": "numeric"})
    assert (sample.schema.classes, sample.schema.feature("y").kind) == (("a", "b"), "numeric")


def test_a_column_of_an_array_can_be_the_target():
    sample = classify(np.array([[5, 0, 7], [6, 1, 8]]), 1)
    assert [column.name for column in sample.schema.features] == [0, 2]
    again = read_sample_like(sample.schema, np.array([[1, 1, 2]]), 1)
    assert [cells.values.tolist() for cells in again.features] == [[1], [2]]


def test_booleans_can_be_regressed_on():
    assert read_sample({}, [True, False], "regression").y.tolist() == [1.0, 0.0]


def test_a_shuffle_does_not_depend_on_the_order_that_rows_came_in():
    forward, backward = classify(), classify({name: x[::-1] for name, x in TABLE.items()})
    orders = [sample.take(sample.shuffled(3)).y.tolist() for sample in (forward, backward)]
    assert orders[0] == orders[1]


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        ([1, 2.5, 3], "classification", "2.5 in row 1.*squared_error"),
        (["a", "b", "c"], "regression", "needs numbers"),
        ([0, np.inf, 0], "regression", "inf in row 1"),
        ([0, 1e-200, 0], "regression", "Rescale"),
        (np.zeros((3, 2, 1)), "regression", "shape"),
        ("Y", "classification", "Did you mean 'y'"),
        (None, "classification", "'y' is a NoneType"),
    ],
)
def test_a_target_that_does_not_suit_the_task_is_refused(y, task, message):
    with pytest.raises(DataError, match=message):
        read_sample(TABLE, y, task)


def test_too_many_classes_suggest_regression():
    with pytest.raises(DataError, match="squared_error"):
        classify({}, range(MAX_CLASSES + 1))


def test_kinds_and_side_columns_are_checked():
    with pytest.raises(DataError, match="Did you mean 'colour'"):
        classify(kinds={"color": "ordered"})
    with pytest.raises(ArgumentError, match="kinds"):
        classify(kinds=["x"])
    with pytest.raises(DataError, match="Side column 's' is missing in row 1"):
        classify({"s": [1, None]}, [0, 1], side=["s"])


@pytest.mark.parametrize("form", ["${},000.50", "($1{})", "{}%", "{}.5", "3/{}/2024", "2024-01-{}"])
def test_figures_held_as_text_draw_a_warning_unless_they_are_declared_levels(form, recwarn):
    X, y = {"x": ["?", *(form.format(n) for n in range(1, 30))]}, [0, 1] * 15
    classify(X, y, kinds={"x": "categorical"})
    assert not recwarn
    with pytest.warns(TreeAlgoWarning, match="'x' holds text .* Convert it to numbers or dates"):
        classify(X, y)


@pytest.mark.parametrize("form", ["{:05}", "{}-49", "A{}.1"])
def test_codes_and_ranges_draw_no_warning(form, recwarn):
    classify({"x": [form.format(n) for n in range(30)]}, [0, 1] * 15)
    assert not recwarn


def test_later_rows_are_encoded_as_the_schema_says():
    schema = attrs.evolve(classify(weights="w").schema, costs=Costs(class_weights=(1.0, 5.0)))
    later = {"y": ["yes", "maybe", "no"], "colour": ["r", "r", None], "x": [1, 2, 3]}
    sample = read_sample_like(schema, later, "y", weights=[2, 0, 1])
    assert (sample.y.tolist(), sample.weights.tolist()) == ([1, 0], [10, 1])
    assert sample.features[1].values.tolist() == [1, -1]
    with pytest.raises(DataError, match="'maybe' in row 1, and the tree has no such class"):
        read_sample_like(schema, later, "y")
