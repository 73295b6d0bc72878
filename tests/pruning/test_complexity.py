"""Cost-complexity pruning against a search of all subtrees, and against scikit-learn."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from pytest import approx
from scipy.stats import entropy
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealgo as ta
from tests.pruning.samples import drawn, is_within, noisy, size, smallest_cheapest
from treealgo.pruning import complexity_pass, cost_complexity, cost_complexity_path, entropy_loss
from treealgo.testing import strategies

COSTS = {
    "risk": lambda node: node.risk,
    "impurity": lambda node: node.weight * (node.impurity or 0),
}
SMALL = [
    (ta.cart(stop="max_depth(4)"), 3),
    (ta.cart(criterion="squared_error", stop="max_depth(4)"), 0),
    (ta.c45(prune=None, stop="max_leaves(16)"), 3),
    (ta.id3(stop="max_leaves(16)"), 2),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("on", COSTS)
@pytest.mark.parametrize(("algorithm", "classes"), SMALL)
def test_the_path_equals_a_search_of_all_subtrees(algorithm, classes, on, seed):
    tree = ta.grow(*noisy(seed, gaps=0.1, classes=classes), algorithm)
    path, weight = cost_complexity_path(tree, on=on), tree.root.weight
    assert (path[0].alpha, path[-1].leaves) == (0, 1)
    for step, end in zip(path, [*(each.alpha for each in path[1:]), 100], strict=True):
        assert step.cost == approx(sum(map(COSTS[on], ta.leaves(step.tree))) / weight)
        assert step.splits == len(list(ta.walk(step.tree))) - step.leaves
        for alpha in (step.alpha, end * (1 - 1e-5)):
            best = smallest_cheapest(tree, lambda node, a=alpha: COSTS[on](node) / weight + a)
            assert size(cost_complexity(alpha, on=on)(tree)) == step.leaves == best


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_the_path_on_impurity_equals_scikit_learns(criterion, seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(300, 3)).astype(np.float32), rng.uniform(0.5, 2, 300)
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=300)
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    y = y if kind is DecisionTreeRegressor else np.digitize(y, [-1, 1])
    other = kind(criterion=criterion, min_samples_leaf=8, random_state=0)
    theirs = other.cost_complexity_pruning_path(X, y, weights)
    tree = ta.grow(X, y, ta.cart(criterion=criterion, stop="min_leaf_size(8)"), weights=weights)
    path = cost_complexity_path(tree, on="impurity")
    assert [each.alpha for each in path] == approx(theirs.ccp_alphas)
    assert [each.cost for each in path] == approx(theirs.impurities)
    alpha = theirs.ccp_alphas[4:6].mean()
    other.set_params(ccp_alpha=alpha).fit(X, y, weights)
    assert ta.predict(cost_complexity(alpha, on="impurity")(tree), X) == approx(other.predict(X))


@given(strategies.trees() | strategies.trees(task="regression"))
def test_a_larger_price_gives_a_nested_subtree(tree):
    alphas = sorted({0, 0.01, 0.1, *(each.alpha for each in cost_complexity_path(tree))})
    for large, small in pairwise([tree, *(cost_complexity(alpha)(tree) for alpha in alphas)]):
        assert is_within(small, large)
    assert size(small) == 1


def test_a_price_that_equals_the_saving_but_for_rounding_cuts_the_fork():
    tree = drawn([(6, 1), (0, 3)])  # It saves 0.4 − 0.1, which comes out just above 0.3.
    assert [size(cost_complexity(alpha)(tree)) for alpha in (0.299, 0.3)] == [2, 1]


def test_priors_weigh_the_path_on_impurity_as_class_weights_do():
    by_priors, by_weights = (
        cost_complexity_path(ta.grow(*noisy(0), ta.cart(stop="max_depth(3)", **how)), on="impurity")
        for how in ({"priors": [1 / 3] * 3}, {"class_weight": "balanced"})
    )
    assert [each.alpha for each in by_priors] == approx([each.alpha for each in by_weights])


def test_the_path_does_not_depend_on_the_scale_of_y_or_of_the_weights():
    (X, y), algorithm = noisy(0, classes=0), ta.cart(criterion="squared_error")
    plain = cost_complexity_path(ta.grow(X, y, algorithm))
    tiny = cost_complexity_path(ta.grow(X, y * 1e-9, algorithm, weights=np.full(200, 0.01)))
    assert [each.leaves for each in tiny] == [each.leaves for each in plain]
    assert [each.cp for each in tiny] == approx([each.cp for each in plain])


@pytest.mark.parametrize("alpha", [0, 1, 3, 6, 12, 100])
def test_entropy_loss_minimises_the_textbooks_loss(alpha):
    tree = ta.grow(*noisy(0), ta.cart(stop="max_depth(4)"))
    best = smallest_cheapest(tree, lambda node: node.weight * entropy(node.counts, base=2) + alpha)
    assert size(entropy_loss(alpha)(tree)) == best


def test_a_split_that_saves_only_by_rounding_is_cut():
    idle = [drawn([(2, k), (10, 5 * k)]) for k in range(1, 30)]
    assert {size(entropy_loss(0)(tree)) for tree in idle} == {1}


@pytest.mark.parametrize("pruner", [cost_complexity(0.1), complexity_pass(0.2)], ids=repr)
def test_a_split_that_saves_nothing_stays_if_those_below_pay_for_it(pruner):
    xor = drawn([[(5, 0), (0, 5)], [(0, 5), (5, 0)]])
    assert pruner(xor).root is xor.root


def test_the_pass_handles_forks_of_many_branches():
    tree = drawn([(9, 0), [(0, 8), (1, 0)], [(0, 6), (6, 0), (1, 1)]])
    assert [size(complexity_pass(cp)(tree)) for cp in (0, 0.1, 0.5)] == [6, 5, 1]


def test_pruning_on_impurity_needs_one():
    with pytest.raises(ta.ArgumentError, match="no impurity"):
        cost_complexity(0.1, on="impurity")(drawn([(1, 0), (0, 1)]))
