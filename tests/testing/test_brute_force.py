"""The oracle itself, against trees that are worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from attrs import evolve

import treealgo as ta
from treealgo.testing import Table, brute_force, check_tree, laws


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


def placed_at(at):
    return ta.cart(numeric=ta.splitters.threshold(at=at))


@pytest.mark.parametrize(
    ("at", "dtype", "value", "comparison"),
    [
        ("midpoint", float, 0.15, "<="),
        ("raw_midpoint", float, 0.15000000000000002, "<"),
        ("below", float, 0.1, "<="),
        ("above", float, 0.2, "<"),
        ("below_midpoint", float, 0.1, "<="),
        ("midpoint", np.float32, 0.15, "<="),
        # Both floats are a little more than their decimals, and each must go with its decimal.
        ("below", np.float32, float(np.float32(0.1)), "<="),
        ("above", np.float32, 0.2, "<"),
    ],
)
def test_a_threshold_goes_where_the_splitter_says(at, dtype, value, comparison):
    tree = brute_force({"x": np.array([0.1, 0.2], dtype)}, ["a", "b"], placed_at(at))
    assert tree.root.test == ta.Threshold("x", value, comparison)


@pytest.mark.parametrize(("at", "first"), [("below", "p"), ("midpoint", "pqr"), ("above", "pqrs")])
def test_ordered_levels_within_a_cut_go_where_the_splitter_says(at, first):
    arguments = {"x": ["p", "t"]}, ["a", "b"], ta.cart(ordered=ta.splitters.threshold(at=at))
    tree = brute_force(*arguments, kinds={"x": list("pqrst")})
    assert tree.root.test.groups[0] == tuple(first)
    assert tree == ta.grow(*arguments, kinds={"x": list("pqrst")})


def test_bins_hold_equal_weight_and_a_heavy_value_has_its_own():
    def cuts(max_bins, weights=None):
        arguments = {"x": range(8)}, list("abcdefgh"), ta.cart(max_bins=max_bins)
        tree = brute_force(*arguments, weights=weights)
        assert tree == ta.grow(*arguments, weights=weights)
        return sorted(test.value for test in splits_of(tree))

    assert cuts(4) == [1.5, 3.5, 5.5]
    assert cuts(2, [3, 3, 1, 1, 1, 1, 1, 1]) == [1.5]
    assert cuts(4, [1, 1, 12, 1, 1, 1, 1, 1]) == [1.5, 2.5, 3.5]


def test_estimated_bins_are_refused_by_brute_force_and_allowed_for_by_check_tree():
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=20_000)}, random.integers(2, size=20_000)
    with pytest.raises(ta.ArgumentError, match="Give fewer rows, or drop max_bins"):
        brute_force(*table, ta.cart(max_bins=3))
    check_tree(ta.grow(*table, ta.cart(max_bins=3)), *table)


def test_surrogates_come_in_order_of_agreement_and_must_beat_the_majority():
    X = {
        "x": [1, 2, 3, 4, 5, 6],
        "near": [6, 5, 2, 3, 4, 1],
        "same": list("pppqqq"),
        "useless": list("pqrpqr"),
    }
    same, near = brute_force(X, list("aaabbb"), ta.cart(missing="surrogates")).root.surrogates
    assert (same.test, same.agreement) == (ta.Groups("same", (("p",), ("q",))), 1)
    assert near.test == ta.Threshold("near", 4.5, ">")
    assert (near.agreement, near.adjusted) == pytest.approx((5 / 6, 2 / 3))


@pytest.mark.parametrize(
    "costs", [{"class_weight": {"b": 4}}, {"priors": [0.4, 0.6]}, {"loss": [[0, 1], [4, 0]]}]
)
def test_costs_can_make_the_rarer_class_the_prediction(costs):
    assert brute_force({}, list("aaab"), ta.cart(**costs)).root.prediction == "b"


def test_costs_that_do_not_fit_the_classes_are_refused():
    with pytest.raises(ta.ArgumentError, match="with a sum of 1"):
        brute_force({"x": [1, 2]}, ["a", "b"], ta.cart(priors=[0.5, 0.6]))


@pytest.mark.parametrize(
    ("fault", "fact"),
    [
        ({"numeric": "threshold(at='below', max_bins=4)"}, "test"),
        ({"numeric": "threshold(max_bins=3)"}, "feature"),
        ({"missing": "surrogates(limit=1)"}, "surrogates"),
        ({"missing": "surrogates(perfect=False)"}, "surrogates"),
        ({"class_weight": [1, 1.01]}, "class_weights"),
        ({"priors": [0.51, 0.49]}, "prior_factors"),
    ],
    ids=repr,
)
def test_growth_that_strays_from_its_algorithm_disagrees_with_brute_force(fault, fact):
    class Faulty(Table):
        def grow(self, algorithm):
            return super().grow(evolve(algorithm, **fault))

    X = {"x": list(range(8)), "near": [0, 1, 2, 5, 3, 4, 6, 7], "same": list("ppppqqqq")}
    y = list("aaaabbbb")
    algorithm = ta.cart(max_bins=4, missing="surrogates")
    laws.brute_force_agreement(algorithm, Table(X, y))
    with pytest.raises(AssertionError, match=r"^The law brute_force_agreement is broken") as error:
        laws.brute_force_agreement(algorithm, Faulty(X, y))
    assert f" has {fact} " in str(error.value)
