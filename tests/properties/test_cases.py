"""Where policies count cases by weight, weights with a mean under 1 count as if it were 1."""

import pickle

import numpy as np
import pytest
from pytest import approx

import treealgo as ta
from tests.pruning.samples import forks, noisy, size, taken
from treealgo.engine import shards
from treealgo.testing import brute_force, check_tree

X, Y = noisy(0, 150, gaps=0.1)
UNEVEN = np.random.default_rng(0).exponential(size=len(Y))
UNEVEN /= UNEVEN.mean()

PRUNERS = [
    "pessimistic",
    "minimum_error",
    "minimum_error(m=8)",
    "entropy_loss(3)",
    "collapse(slack=1.5)",
    "error_based",
    "error_based(subtree_raising=False)",
]
COUNTING = [
    "c45",
    "j48",
    "c45(prune=reduced_error)",
    "c45(prune=cross_validated(folds=3, standard_errors=0))",
    "c45(priors=[0.2, 0.5, 0.3])",
    "c45(numeric=threshold(by_gain=True, max_bins=16))",
    "cart(stop=min_cases(8))",
    "cart(stop=pure(slack=3))",
    "cart(stop=significance(0.01))",
    "cart(stop=mdl())",
    "cart(criterion=chi_square, stop=min_gain(8))",
    "cart(criterion=g_statistic, stop=min_gain(8))",
    "id3(selector=above_average_gain(), criterion=gain_ratio, stop=max_depth(3))",
    *(f"cart(prune={pruner})" for pruner in PRUNERS),
]


def case_weight(tree):
    return tree.schema.costs.case_weight


@pytest.mark.parametrize("algorithm", COUNTING)
@pytest.mark.parametrize(
    ("weights", "scale"), [(np.ones(150), 1 / 150), (UNEVEN, 1e-30)], ids=["equal", "uneven"]
)
def test_light_weights_grow_the_tree_of_those_with_a_mean_of_one(algorithm, weights, scale):
    whole = ta.grow(X, Y, algorithm, weights=weights)
    light = ta.grow(X, Y, algorithm, weights=weights * scale)
    assert size(whole) > 1
    assert forks(light) == forks(whole)
    assert light.root.weight / scale == approx(whole.root.weight)


@pytest.mark.parametrize("pruner", PRUNERS)
def test_a_pruner_applied_to_a_loaded_tree_counts_cases_alike(pruner):
    weights = np.full(len(Y), 1.01 / len(Y))
    light = ta.grow(X, Y, weights=weights)
    expected = forks(ta.prune(ta.grow(X, Y), pruner, X, Y))
    for loaded in (ta.from_json(ta.to_json(light)), pickle.loads(pickle.dumps(light))):
        assert forks(ta.prune(loaded, pruner, X, Y, weights=weights)) == expected


def test_heavier_weights_are_more_cases():
    table = {"x": [1, 2]}, ["a", "b"]
    assert [size(ta.grow(*table, "c45", weights=[w, w])) for w in (0.01, 1, 5)] == [1, 1, 2]


def test_a_rule_that_is_stated_in_weight_keeps_its_meaning():
    tree = ta.grow(X, Y, ta.cart(stop="min_leaf_weight(0.1)"), weights=np.full(150, 0.01))
    assert forks(tree) == forks(ta.grow(X, Y, ta.cart(stop="min_leaf_size(10)")))


def test_the_case_weight_is_the_mean_after_class_weights_of_the_rows_that_count():
    table = {"x": [1, 2, 3, 4]}, list("aabc")
    assert case_weight(ta.grow(*table, weights=[0.25, 0.75, 0.5, 0])) == 0.5
    assert case_weight(ta.grow(*table, weights=[0.25, 0.75, 0.5, 9])) == 1
    assert case_weight(ta.grow(*table, ta.cart(class_weight=[0.5, 0.125, 0]))) == 0.375
    assert case_weight(ta.grow(X, Y, ta.cart(class_weight="balanced"))) == 1
    regression = ta.cart(criterion="squared_error")
    assert case_weight(ta.grow({"x": [1, 2]}, [5, 7], regression, weights=[0.25, 0.5])) == 0.375


def test_neither_the_order_of_the_rows_nor_their_shards_change_the_case_weight(monkeypatch):
    monkeypatch.setattr(shards, "_LEAST_ROWS", 10)
    stump, weights = ta.cart(max_bins=4, stop="max_depth(1)"), UNEVEN / 7
    orders = [np.random.default_rng(seed).permutation(len(Y)) for seed in range(5)]
    trees = [ta.grow(taken(X, o), Y[o], stump, weights=weights[o], threads=2) for o in orders]
    assert len(set(map(case_weight, trees))) == 1


def test_a_policy_is_told_the_case_weight():
    @ta.stopping.before
    def under_twenty_cases(nodes):
        return nodes.weight / nodes.root.case_weight < 19.5

    tree = ta.grow(X, Y, ta.cart(stop=under_twenty_cases), weights=np.full(150, 1e-3))
    assert forks(tree) == forks(ta.grow(X, Y, ta.cart(stop="min_node_size(20)")))


def test_explain_and_the_oracle_charge_a_cut_as_growth_did():
    algorithm, weights = ta.c45(prune=None, stop="max_depth(2)"), UNEVEN / 150
    tree = ta.grow(X, Y, algorithm, weights=weights)
    offers = ta.explain(tree, X, Y, weights=weights).offers
    assert [o.score for o in offers if o.test == tree.root.test] == [approx(tree.root.score)]
    assert forks(brute_force(X, Y, algorithm, weights=weights)) == forks(tree)
    check_tree(tree, X, Y, weights=weights)


def test_raising_by_rows_of_another_scale_leaves_the_tree_with_their_case_weight():
    whole, light = None, np.full(150, 0.125)
    expected = forks(ta.grow(X, Y, ta.cart(prune="error_based")))
    for grown_with, pruned_with, mean in [(whole, light, 0.125), (light, whole, 1)]:
        tree = ta.grow(X, Y, weights=grown_with)
        pruned = ta.prune(tree, "error_based", X, Y, weights=pruned_with)
        assert (forks(pruned), case_weight(pruned)) == (expected, mean)
