"""What prediction needs of a table, and when it doubts one."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import treealgo as ta

pytestmark = pytest.mark.filterwarnings("error::treealgo.TreeAlgoWarning")

Y = list("aabb")
PEOPLE = ta.grow(
    {"sex": ["female", "female", "male", "male"], "age": [1, 9, 1, 9], "pet": ["cat"] * 4},
    ["a", "b", "c", "c"],
)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_only_the_tested_columns_are_needed(make):
    assert ta.predict(PEOPLE, make({"age": [1, 9], "sex": ["female"] * 2})).tolist() == ["a", "b"]
    with pytest.raises(ta.DataError, match="no column 'age'"):
        ta.predict(PEOPLE, make({"sex": ["male"], "pet": ["cat"]}))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1.5", "2", "4", "5"], "numeric"),
        ([" 1", "2", " ", None], "numeric"),
        (
            ["9007199254740992", "9007199254740992", "9007199254740993", "9007199254740993"],
            "numeric",
        ),
        (["2020-01-01", "2020-01-02", "2020-01-03", "2021-01-01"], "date"),
        ([f"2020-01-01T0{hour}:00" for hour in range(4)], "datetime"),
        ([f"2020-01-01T00:00-0{hour}:00" for hour in range(4)], "datetime"),
        ([0, 0, 1, 1], "boolean"),
    ],
)
@pytest.mark.parametrize("make", [list, pd.Series, pd.Categorical])
def test_a_tree_grown_with_kinds_reads_the_table_that_grew_it(cells, kind, make):
    X = {"x": make(cells)}
    tree = ta.grow(X, Y, kinds={"x": kind})
    assert ta.predict(tree, X).tolist() == Y
    assert ta.edits.refit(tree, X, Y) == tree
    assert ta.explain(tree, row={"x": cells[0]}).prediction == "a"


def test_a_numeric_target_that_came_as_text_can_be_given_again():
    X = {"x": [1, 2], "y": ["1.5", "3"]}
    tree = ta.grow(X, "y", ta.cart(criterion="squared_error"), kinds={"y": "numeric"})
    assert ta.edits.refit(tree, X) == tree


def test_text_that_spells_no_number_is_still_an_error():
    with pytest.raises(ta.DataError, match="row 1 holds 'old'"):
        ta.predict(PEOPLE, {"sex": ["male", "male"], "age": ["3", "old"]})


def test_intervals_match_by_their_edges():
    whole, floats = (pd.cut([1, 2, 3, 4], edges) for edges in ([0, 2, 4], [0.0, 2.0, 4.0]))
    for training in (whole, floats):
        tree = ta.grow({"x": training}, Y)
        for given in (whole, floats, list(floats), pd.Series(whole).astype(object)):
            assert ta.predict(tree, {"x": given}).tolist() == Y
            assert [ta.explain(tree, row={"x": cell}).prediction for cell in given] == Y
            assert [ta.rules(tree)[1].match({"x": cell}) for cell in given] == [0, 0, 1, 1]
    with pytest.warns(ta.TreeAlgoWarning, match="never seen"):
        ta.predict(tree, {"x": pd.cut([1], [0, 2, 4], right=False)})


@pytest.mark.parametrize("function", [ta.predict, ta.predict_proba, ta.apply])
def test_one_warning_names_the_column_the_count_and_the_near_level(function):
    X = {"sex": ["Male", "female", "Male", "other"] * 10_000, "age": [None] * 40_000}
    with pytest.warns(ta.TreeAlgoWarning) as caught:
        function(PEOPLE, X)
    assert [(str(each.message), each.filename) for each in caught] == [
        (
            "Column 'sex' has a level that the tree has never seen in 30000 of 40000 rows, such "
            "as 'Male'. Did you mean 'male'? "
            "The tree tests column 'age', which is missing in all 40000 rows.",
            __file__,
        )
    ]


def test_a_misspelt_level_has_a_near_one_too():
    with pytest.warns(ta.TreeAlgoWarning, match="Did you mean 'female'"):
        ta.predict(PEOPLE, [{"sex": "femael", "age": 1}])


def test_an_empty_column_of_an_array_draws_the_warning():
    tree = ta.grow(np.array([[0.0, 1], [0, 2]]), ["a", "b"])
    with pytest.warns(ta.TreeAlgoWarning, match="column 1, which is missing in all 2 rows"):
        ta.predict(tree, np.array([[0, np.nan], [0, np.nan]]))
    assert ta.predict(tree, np.array([[np.nan, 1], [np.nan, 2]])).tolist() == ["a", "b"]


def test_some_gaps_and_untested_columns_draw_no_warning():
    assert (
        len(ta.predict(PEOPLE, {"sex": ["male", None], "age": [None, 1], "pet": ["dog"] * 2})) == 2
    )
    assert len(ta.predict(PEOPLE, [{"sex": "male", "age": None}])) == 1
