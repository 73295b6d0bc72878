import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from tests.examples import example, loan_tree, mileage_tree, reference
from tests.sketches import any_row, any_tree, deep_tree, fork, leaf, tree


def test_the_root_of_the_loan_tree_shows_the_books_figures():
    why = ta.explain(loan_tree(), example("loan"))
    assert [round(offer.score, 3) for offer in why.offers] == [0.083, 0.324, 0.420, 0.363]
    assert [branch.counts for branch in why.offers[2].branches] == [(6, 3), (0, 6)]
    lines = str(why).splitlines()
    assert "Criterion: entropy. Impurity: 0.971." in lines
    assert "  feature       information gain  branch  否  是  entropy" in lines
    assert "* 有自己的房子             0.420  否       6   3    0.918" in lines
    assert "有自己的房子 wins, with the best score." in lines


def test_gain_ratio_shows_its_gain_too():
    X, y = reference("weather.nominal")
    why = ta.explain(ta.grow(X, y, "c45"), X, y)
    outlook = pd.DataFrame(why.table()).set_index("feature").loc["outlook"]
    assert (round(outlook.gain, 4), round(outlook.score, 4)) == (0.2467, 0.1564)
    assert outlook.chosen and outlook.branches == "sunny | overcast | rainy"


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [
        ("labor", "id3"),
        ("labor", "cart"),
        ("labor", "j48(prune=None)"),
        ("weather.numeric", "c45"),
        ("stagec", "rpart(priors=(0.5, 0.5), maxdepth=3)"),
        ("stagec", "cart(class_weight='balanced', stop=max_depth(2))"),
        ("kyphosis", "cart(prune=reduced_error())"),
        ("cu.summary", "rpart(criterion='squared_error')"),
    ],
)
def test_every_fork_is_the_offer_that_its_feature_made(name, algorithm):
    X, y = reference(name)
    grown = ta.grow(X, y, algorithm)
    for number, node in enumerate(ta.walk(grown)):
        if isinstance(node, ta.Fork):
            why = ta.explain(grown, X, y, node=number)
            [offer] = [each for each in why.offers if each.feature == node.test.feature]
            assert offer.score == pytest.approx(node.score)
            assert set(offer.test.conditions()) == set(node.test.conditions())
            assert sum(branch.weight for branch in offer.branches) == pytest.approx(node.weight)
            assert f"{node.test.feature} wins" in str(why)


def test_a_feature_says_why_it_made_no_offer():
    used_up = ta.explain(loan_tree(), example("loan"), node=1)
    assert "有自己的房子  no offer: it does not tell these rows apart" in str(used_up)
    too_small = str(ta.explain(mileage_tree(), *reference("car.test.frame"), node=2))
    assert "ruled out by min_leaf_size(7): no split leaves 7 or more rows" in too_small
    assert too_small.splitlines()[-2:] == [
        "It is a leaf because it has fewer than the 20 rows that a split needs.",
        "Policy: min_node_size(20).",
    ]


def test_a_tie_and_an_offer_passed_over_are_named():
    X, y = {"a": [1, 2, 3, 4], "b": [1, 2, 3, 4], "c": [0, 1, 1, 1]}, [0, 0, 1, 1]
    assert "a wins a tie for the best score with b." in str(ta.explain(ta.grow(X, y), X, y))
    forced = ta.grow(X, y, ta.cart(selector=ta.selection.forced("c")))
    assert "c wins, because forced(('c',)) passed over a, b." in str(ta.explain(forced, X, y))


def test_a_split_that_these_rows_did_not_choose_is_not_said_to_win():
    stale = evolve(loan_tree(), root=evolve(loan_tree().root, score=0.3))
    assert "which scored 0.300 when it was made" in str(ta.explain(stale, example("loan")))


def test_without_rows_a_fork_shows_its_own_split():
    [offer] = ta.explain(loan_tree()).offers
    assert offer.branches == ta.explain(loan_tree(), example("loan")).offers[2].branches


def test_arrays_and_weights_are_read_as_grow_reads_them():
    X, y, weights = np.array([[1.0], [2], [3], [4]]), [0, 0, 1, 1], [1, 0, 2, 3]
    why = ta.explain(ta.grow(X, y, weights=weights), X, y, weights=weights)
    assert [branch.counts for branch in why.offers[0].branches] == [(1, 0), (0, 5)]
    assert "x[0] wins" in str(why)


def test_a_loaded_tree_of_a_function_of_ones_own_needs_its_algorithm():
    mine, loan = ta.cart(criterion=ta.impurity(lambda p: 1 - p.max(-1))), example("loan")
    grown = ta.from_json(ta.to_json(ta.grow(loan, "类别", mine)))
    with pytest.raises(ta.ArgumentError, match="algorithm"):
        ta.explain(grown, loan)
    assert "Impurity: 0.400" in str(ta.explain(grown, loan, algorithm=mine))


def test_other_rows_than_the_training_rows_are_refused():
    with pytest.raises(ta.DataError, match="grown on 15 rows"):
        ta.explain(loan_tree(), example("loan").head(9))


@pytest.mark.parametrize("options", [{"node": 5}, {"node": -1}, {"node": 1, "row": {}}, {"y": "y"}])
def test_senseless_arguments_are_refused(options):
    with pytest.raises(ta.ArgumentError):
        ta.explain(loan_tree(), **options)


@given(any_tree(), st.lists(any_row, min_size=5, max_size=5))
def test_a_rows_explanation_gives_what_predict_gives(grown, rows):
    labels, probabilities = ta.predict(grown, rows), ta.predict_proba(grown, rows)
    for row, label, expected in zip(rows, labels, probabilities, strict=True):
        why = ta.explain(grown, row=row)
        assert str(why).startswith(f"y = {label} (") and why.prediction == label
        assert why.probabilities == pytest.approx(expected)


def test_a_spread_row_gets_the_weighted_mean_in_regression():
    X, y = {"x": [1, 2, 3, 4]}, [1.0, 1.0, 1.0, 5.0]
    grown = ta.grow(X, y, ta.cart(criterion="squared_error", missing="fractional"))
    why = ta.explain(grown, row={"x": None})
    assert (why.prediction, [step.share for step in why.steps]) == (2, [1, 0.75, 0.25])


def test_a_step_says_what_decided_it():
    stand_in = ta.Surrogate(ta.Threshold("x", 1.0), (1, 0), 0.9, 0.5)
    test = ta.Groups("colour", (("blue",), ("red",)))
    grown = tree(fork(test, leaf(3, 0), leaf(0, 1), surrogates=(stand_in,)))
    rows = [[0, "red", None, None], [0, None, None, None], [None, "violet", None, None]]
    assert [ta.explain(grown, row=row).steps[-1].because for row in rows] == [
        "colour is red",
        "colour is missing, and surrogate x is 0",
        "colour is violet, unseen here, so it stops",
    ]


def test_a_tree_3000_deep_explains_its_last_leaf():
    assert len(ta.explain(deep_tree(), row={"x": 2999}).steps) == 3000
    assert str(ta.explain(deep_tree(), node=5998)).startswith("Node 5998: x > 2998.5\n")
