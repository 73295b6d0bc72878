"""Where each policy puts the rows that have gaps."""

import numpy as np
import pytest
from pytest import approx

import treealgo as ta
from tests.pruning.samples import noisy
from treealgo.missing import surrogates
from treealgo.testing import check_tree

X, Y = {"x": [1, 2, 3, 4, 5, None]}, list("aaabbb")
GAP = {"x": [None]}


def stump(X, y, missing, kinds=None, **changes):
    return ta.grow(X, y, ta.cart(missing=missing, stop="max_depth(1)", **changes), kinds=kinds)


@pytest.mark.parametrize(
    ("missing", "counts", "answer"),
    [
        ("own_branch", [(3, 0), (0, 2), (0, 1)], [0, 1]),
        ("better_side", [(3, 0), (0, 3)], [0, 1]),
        ("fractional", [(3, 0.6), (0, 2.4)], [0.5, 0.5]),
        ("surrogates", [(3, 1), (0, 2)], [0.75, 0.25]),
    ],
)
def test_a_gap_goes_where_its_policy_says(missing, counts, answer):
    tree = stump(X, Y, missing)
    assert np.array([leaf.counts for leaf in ta.leaves(tree)]) == approx(np.array(counts))
    assert ta.predict_proba(tree, GAP)[0] == approx(answer)


@pytest.mark.parametrize("missing", ["own_branch", "better_side", "fractional", "surrogates"])
@pytest.mark.parametrize("shape", ["multiway", "subsets", "one_vs_rest"])
@pytest.mark.parametrize("criterion", ["gini", "gain_ratio", "squared_error", "absolute_error"])
def test_every_policy_works_with_every_criterion_and_shape(missing, shape, criterion):
    X, y = noisy(0, 40, gaps=0.2, classes=0 if "error" in criterion else 3)
    algorithm = ta.cart(
        criterion=criterion, categorical=shape, missing=missing, stop="max_depth(3)"
    )
    tree = ta.grow(X, y, algorithm)
    assert tree.root.children
    check_tree(tree, X, y)


def test_among_very_many_branches_gaps_try_the_heaviest_and_not_the_one_with_most_rows():
    X = {"c": ["heavy", "common", "common", *(f"v{n}" for n in range(31)), None]}
    algorithm = ta.id3(missing="better_side")
    tree = ta.grow(
        X, ["a", *"b" * 33, "a"], algorithm, weights=[5, *[1] * 34], kinds={"c": "categorical"}
    )
    assert len(tree.root.children) == 33
    assert ta.apply(tree, {"c": [None]}) == ta.apply(tree, {"c": ["heavy"]})


def test_a_surrogate_places_gaps_in_training_and_in_prediction():
    X = {"x": [1, 2, 3, 4, 5, 6, 7, None], "z": [9, 8, 7, 0, 1, 2, 3, 2]}
    tree = stump(X, list("aaaabbbb"), "surrogates", selector="forced('x')")
    (stand_in,) = tree.root.surrogates
    assert (stand_in.test, stand_in.branches) == (ta.Threshold("z", 5, ">"), (0, 1))
    assert (stand_in.agreement, stand_in.adjusted) == approx((6 / 7, 2 / 3))
    assert [leaf.rows for leaf in ta.leaves(tree)] == [4, 4]
    assert ta.predict(tree, {"x": [None, None, 1], "z": [9, 1, 1]}).tolist() == ["a", "b", "a"]


def test_a_fork_of_many_branches_has_surrogates_too():
    X = {"c": [*"ppqqrr", None], "d": list("uuvvwww")}
    tree = stump(X, list("aabbccc"), "surrogates", categorical="multiway", selector="forced('c')")
    assert [leaf.rows for leaf in ta.leaves(tree)] == [2, 2, 3]


@pytest.mark.parametrize(("branches", "kept"), [(64, 1), (65, 0)])
def test_a_fork_has_surrogates_up_to_64_branches(branches, kept):
    levels = [f"v{n}" for n in range(branches)] * 2
    X = {"c": levels, "twin": levels}
    kinds = dict.fromkeys(X, "categorical")
    root = stump(X, levels, "surrogates", kinds, categorical="multiway").root
    assert (len(root.children), len(root.surrogates)) == (branches, kept)


def test_a_perfect_categorical_surrogate_is_kept_unless_refused():
    X, y = {"x": [1, 2, 3, 4], "c": list("ppqq")}, list("aabb")
    assert stump(X, y, surrogates()).root.surrogates[0].adjusted == 1
    assert stump(X, y, surrogates(perfect=False)).root.surrogates == ()


def test_the_best_surrogates_are_kept_up_to_the_limit():
    X = {"x": range(6), "fair": [0, 0, 1, 1, 1, 1], "good": range(6), "also": range(6)}
    kept = stump(X, list("aaabbb"), surrogates(limit=2)).root.surrogates
    assert [each.test.feature for each in kept] == ["good", "also"]


def test_a_row_stays_at_a_fork_that_has_no_majority():
    tree = stump({"x": [1, 2, 3, 4, None]}, list("aabbb"), "surrogates")
    assert [node.rows for node in ta.walk(tree)] == [5, 2, 2]
    assert ta.apply(tree, GAP).tolist() == [0]


def test_the_majority_is_by_weight_in_training_and_by_rows_in_prediction_as_in_rpart():
    X = {"x": [1, 2, 3, 4, 5, 6, None]}
    tree = ta.grow(X, list("aaaabbb"), ta.cart(missing="surrogates"), weights=[1] * 4 + [9, 9, 1])
    assert [leaf.rows for leaf in ta.leaves(tree)] == [4, 3]
    assert ta.predict(tree, GAP).tolist() == ["a"]


def test_blank_rows_are_dropped_only_on_request_and_without_weights():
    algorithm = ta.cart(missing=surrogates(blank=False))
    assert stump(X, Y, "surrogates").root.rows == 6
    assert ta.grow(X, Y, algorithm).root.rows == 5
    assert ta.grow(X, Y, algorithm, weights=[1] * 6).root.rows == 6
