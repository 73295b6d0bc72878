"""Columns that would grow a wrong tree if they were taken at face value."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treealgo as ta
from treealgo.sklearn import TreeClassifier
from treealgo.study import compare

pytestmark = pytest.mark.filterwarnings("error::treealgo.TreeAlgoWarning")

ROWS = np.arange(120)
PEOPLE = pd.DataFrame(
    {
        "name": [f"Person {row}" for row in ROWS],
        "sex": np.where(ROWS % 2, "female", "male"),
        "ticket": [f"T {row // 2}" for row in ROWS],
        "cabin": [f"C{row}" if row % 3 == 0 else None for row in ROWS],
        "age": ROWS % 7,
        "saved": (ROWS % 2) ^ (ROWS % 11 == 0),
    }
)
CLEAN = PEOPLE[["sex", "age", "saved"]]


def names(tree):
    return [column.name for column in tree.schema.features]


def quietly(function, *args, **options):
    with warnings.catch_warnings(action="ignore"):
        return function(*args, **options)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("preset", ["cart", "c45"])
def test_text_that_identifies_rows_is_left_out_and_named_in_one_warning(convert, preset):
    with pytest.warns(ta.TreeAlgoWarning, match="'name', 'ticket', 'cabin'.*kinds=") as caught:
        tree = ta.grow(convert(PEOPLE), "saved", preset)
    assert [each.filename for each in caught] == [__file__]
    assert tree == ta.grow(CLEAN, "saved", preset)


def test_kinds_or_a_categorical_type_keeps_an_identifier():
    X = PEOPLE[["name", "saved"]]
    assert names(ta.grow(X, "saved", kinds={"name": "categorical"})) == ["name"]
    assert names(ta.grow(X.astype({"name": "category"}), "saved")) == ["name"]


@pytest.mark.parametrize(
    ("counts", "kept"),
    [
        ([1] * 32, True),
        ([1] * 33, False),
        ([4] * 33, False),
        ([5] * 33, True),
        ([100] + [1] * 100, True),
        ([100] + [1] * 101, False),
    ],
)
def test_an_identifier_has_many_levels_and_most_rows_in_rare_ones(counts, kept):
    cells = [f"level {n}" for n, count in enumerate(counts) for _ in range(count)]
    tree = quietly(ta.grow, {"x": [*cells, *[None] * 500]}, [0] * (len(cells) + 500))
    assert names(tree) == ["x"] * kept


def test_a_tree_without_its_identifiers_still_reads_the_array_that_grew_it():
    X, y = PEOPLE.drop(columns="saved"), PEOPLE["saved"]
    expected = ta.predict(ta.grow(CLEAN, "saved"), CLEAN).tolist()
    for tree in (quietly(ta.grow, X, y), quietly(ta.grow, X.to_numpy(), y)):
        for each in (tree, ta.from_json(ta.to_json(tree))):
            assert ta.predict(each, X.to_numpy()).tolist() == expected
            assert ta.edits.refit(each, X.to_numpy(), y) == tree
            assert ta.explain(each, row=X.to_numpy()[0]).prediction == expected[0]


def test_estimators_and_studies_leave_out_identifiers_too():
    X, y = PEOPLE.drop(columns="saved"), PEOPLE["saved"]
    with pytest.warns(ta.TreeAlgoWarning, match="Left out 'name'"):
        model = TreeClassifier().fit(X, y)
    assert model.tree_ == ta.grow(CLEAN, "saved")
    assert model.predict(X).tolist() == ta.predict(model.tree_, CLEAN).tolist()
    assert model.feature_importances_[[0, 2, 3]].tolist() == [0, 0, 0]
    with pytest.warns(ta.TreeAlgoWarning, match="Left out 'name'"):
        tables = {"raw": (PEOPLE, "saved"), "clean": (CLEAN, "saved")}
        means = compare(["cart"], tables, folds=3, progress=False).means("accuracy")
    assert means["cart"]["raw"] == means["cart"]["clean"]


def test_prices_held_as_text_are_left_out_with_advice_to_convert_them():
    with pytest.warns(ta.TreeAlgoWarning, match=r"Left out 'x'.*'\$\d+': convert it"):
        ta.grow({"x": [f"${n}" for n in range(200)]}, [0, 1] * 100)


RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    "y",
    [
        RANDOM.lognormal(12, 0.4, 600).round(-2).astype(int),
        RANDOM.lognormal(12, 0.4, 600).round(-2),
        RANDOM.normal(60, 15, 365).astype(int),
        RANDOM.normal(0, 100, 400).astype(int),
        np.arange(6000) * 7,
    ],
)
def test_amounts_are_refused_as_classes_with_both_cures(y):
    with pytest.raises(ta.DataError, match=r"'price'.*squared_error.*kinds=\{'price'"):
        ta.grow({"x": np.zeros(len(y)), "price": y}, "price")


@pytest.mark.parametrize(
    "y",
    [
        np.arange(1000),
        np.arange(1000, 1100),
        RANDOM.integers(0, 1000, 1500),
        (np.arange(50) * 1009).repeat(5),
        np.arange(32) ** 3,
    ],
)
def test_codes_for_classes_are_not_taken_for_amounts(y):
    assert ta.grow({"x": np.zeros(len(y))}, y).classes == tuple(np.unique(y))


def test_amounts_are_classes_to_whoever_says_so():
    X, y = np.zeros((40, 1)), np.arange(40) ** 2
    assert len(ta.grow(X, y, kinds={"y": "categorical"}).classes) == 40
    assert len(ta.grow(X, pd.Categorical(y)).classes) == 40
    assert len(TreeClassifier().fit(X, y).tree_.classes) == 40
    assert ta.measures.entropy(y) == pytest.approx(np.log2(40))


SMALL = {"y": list("aabb"), "x": [1, 2, 3, 4], "w": [1, 1, 2, 2]}


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_that_is_also_passed_as_the_target_is_no_feature(make):
    X = make(SMALL)
    assert ta.grow(X, X["y"]) == ta.grow(X, "y")


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_that_is_also_passed_as_the_weights_is_no_feature(make):
    X = make(SMALL)
    assert ta.grow(X, "y", weights=X["w"]) == ta.grow(X, "y", weights="w")


def test_a_numbered_column_that_is_also_passed_as_the_target_is_no_feature():
    X = pd.DataFrame([[1, 0], [2, 0], [3, 1], [4, 1]])
    assert names(ta.grow(X, X[1])) == [0]
    assert names(ta.grow(X, pd.Series(list("aabb"), name=1))) == [0, 1]


def test_an_estimator_does_not_split_on_its_target():
    model = TreeClassifier().fit(CLEAN, CLEAN["saved"])
    assert model.tree_ == ta.grow(CLEAN, "saved")
    assert model.predict(CLEAN).tolist() == ta.predict(model.tree_, CLEAN).tolist()


def test_a_column_that_the_target_recodes_or_copies_is_left_out():
    with pytest.warns(ta.TreeAlgoWarning, match="Left out column 'saved'.*recodes"):
        assert names(ta.grow(CLEAN, CLEAN["saved"].map({0: "no", 1: "yes"}))) == ["sex", "age"]
    with pytest.warns(ta.TreeAlgoWarning, match="Left out column 'saved', which equals y"):
        assert names(ta.grow(CLEAN, CLEAN["saved"].to_numpy())) == ["sex", "age"]
    assert "saved" in names(ta.grow(CLEAN, CLEAN["saved"].to_numpy(), kinds={"saved": "numeric"}))


@pytest.mark.parametrize("X", [CLEAN.to_dict("list"), CLEAN.to_dict("records")])
def test_a_copy_of_the_target_is_left_out_of_any_table_with_names(X):
    with pytest.warns(ta.TreeAlgoWarning, match="Left out column 'saved'"):
        assert names(ta.grow(X, CLEAN["saved"].tolist())) == ["sex", "age"]


def test_a_column_that_a_nameless_target_may_recode_draws_a_warning():
    y = np.where(CLEAN["saved"], "yes", "no")
    for grow in (ta.grow, TreeClassifier().fit):
        with pytest.warns(ta.TreeAlgoWarning, match="column 'saved' goes with one value of y"):
            grow(CLEAN, y)


def test_a_feature_that_only_shares_the_name_of_the_target_stays():
    with pytest.warns(ta.TreeAlgoWarning, match="'age' is a feature"):
        assert ta.grow(CLEAN, CLEAN["age"] > 3).root.test == ta.Threshold("age", 3.5)
    assert names(ta.grow({"x": [0, 0, 0, 0], "y": [1, 2, 3, 4]}, list("aabb"))) == ["x", "y"]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_of_one_column_is_one_target(make):
    y = make({"label": list("aabb")})
    expected = ta.grow({"x": [1, 2, 3, 4], "label": list("aabb")}, "label")
    assert ta.grow({"x": [1, 2, 3, 4]}, y) == expected
    assert ta.grow(make({"x": [1, 2, 3, 4], "label": list("aabb")}), y) == expected
    assert ta.grow({"x": [1, 2]}, np.array([[0], [1]])) == ta.grow({"x": [1, 2]}, [0, 1])
