"""The oracle itself, against trees that are worked out by hand."""

import pandas as pd
import pytest

import treealgo as ta
from treealgo.testing import brute_force


def splits_of(tree):
    return [node.test for node in ta.walk(tree) if isinstance(node, ta.Fork)]


def test_it_grows_the_textbook_tree_on_the_loan_table(request):
    loan = pd.read_csv(request.config.rootpath / "docs/examples/loan.csv")
    tree = brute_force(loan, loan.columns[-1], "id3")
    assert [test.feature for test in splits_of(tree)] == ["有自己的房子", "有工作"]
    assert tree.root.score == pytest.approx(0.420, abs=5e-4)


def test_a_tie_goes_to_the_earliest_column_and_then_the_lowest_cut():
    tree = brute_force({"u": [1, 2, 3, 4], "v": [1, 2, 3, 4]}, ["a", "b", "b", "a"])
    assert tree.root.test == ta.Threshold("u", 1.5)


def test_weights_move_the_cut():
    tree = brute_force({"x": [1, 2, 3, 4]}, ["a", "b", "b", "a"], weights=[1, 1, 1, 5])
    assert tree.root.test == ta.Threshold("x", 3.5)


def test_a_forbidden_best_gives_way_to_the_runner_up():
    tree = brute_force({"x": range(6)}, list("abbbbb"), ta.cart(stop="min_leaf_size(2)"))
    assert tree.root.test == ta.Threshold("x", 1.5)


def test_a_leaf_budget_goes_to_the_split_that_gains_most():
    algorithm = ta.cart(criterion="squared_error", stop="max_leaves(3)")
    tree = brute_force({"x": [1, 2, 3, 4]}, [0.0, 1.0, 100.0, 110.0], algorithm)
    assert [leaf.prediction for leaf in ta.leaves(tree)] == [0.5, 100, 110]


@pytest.mark.parametrize(
    ("missing", "weights"),
    [
        ("better_side", [3, 2]),
        ("own_branch", [3, 1, 1]),
        ("fractional", [3.75, 1.25]),
        ("surrogates", [4, 1]),
    ],
)
def test_gaps_go_where_the_policy_says(missing, weights):
    tree = brute_force({"x": [1, 1, 1, 2, None]}, list("aaabb"), ta.cart(missing=missing))
    assert [child.weight for child in tree.root.children] == weights


def test_it_takes_a_table_without_features():
    assert brute_force({}, ["a", "b"]) == ta.grow({}, ["a", "b"])
