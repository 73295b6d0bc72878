import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor

import treealgo as ta
from tests.peers import exact_scikit_learn
from treealgo.criteria import absolute_error, poisson_deviance


def stump(X, y, criterion, preset=ta.cart, **more):
    return ta.grow(X, y, preset(criterion=criterion, stop="max_depth(1)", prune=None), **more)


def table(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 3)).astype(np.float32)
    return X, np.exp(X[:, 0] - (X[:, 1] > 0)), rng


def test_absolute_error_scores_and_predicts_as_worked_out():
    root = stump({"x": range(7)}, [1, 2, 6, 20, 21, 25, 40], absolute_error).root
    assert [node.prediction for node in ta.walk(root)] == [20, 2, 23]
    assert [node.risk for node in ta.walk(root)] == [77, 5, 24]
    assert root.score == approx((77 - 5 - 24) / 7)
    assert root.impurity == approx(77 / 7)


@pytest.mark.parametrize("scale", [1, 0.1, 1e-30])
def test_the_median_follows_the_weights_and_not_their_scale(scale):
    for weights, median in [([1, 1, 5], 9), ([1, 2, 3], 5.5), ([3, 1, 1], 1)]:
        weights = np.multiply(weights, scale)
        root = stump({"x": [0, 0, 0]}, [1, 2, 9], absolute_error, weights=weights).root
        assert root.prediction == median


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        pytest.param("absolute_error", "absolute_error", marks=exact_scikit_learn),
        ("poisson_deviance", "poisson"),
    ],
)
def test_trees_predict_as_scikit_learns_do(ours, theirs, seed):
    X, mean, rng = table(seed)
    y = rng.poisson(mean) if theirs == "poisson" else mean + rng.standard_t(2, len(X))
    weights = rng.uniform(0.5, 2, len(X))  # Equal weights would leave many cuts tied.
    tree = ta.grow(X, y, ta.cart(criterion=ours, stop="max_depth(3)"), weights=weights)
    reference = DecisionTreeRegressor(criterion=theirs, max_depth=3, random_state=0)
    assert ta.predict(tree, X) == approx(reference.fit(X, y, weights).predict(X))


def test_absolute_error_scores_the_fall_for_each_unit_of_weight():
    root = stump({"x": [0, 0, 1]}, [1, 2, 9], absolute_error, weights=[2, 3, 4]).root
    assert root.score == approx((30 - 2) / 9)


def test_absolute_error_takes_many_branches_and_gaps():
    X, y = {"x": ["a", "a", "b", "b", "c", "c", None, None]}, [0, 2, 10, 12, 20, 22, 40, 42]
    assert stump(X, y, absolute_error, ta.id3).root.score == approx((100 - 8) / 8)
    assert stump(X, y, absolute_error, ta.c45).root.score == approx((42 - 6) / 8)


def test_absolute_error_refuses_bins():
    with pytest.raises(ta.ArgumentError, match="absolute_error needs raw rows"):
        ta.cart(criterion="absolute_error", max_bins=16)


def test_poisson_deviance_scores_as_scikit_learns_metric_does():
    y = [0, 1, 2, 7, 9, 14]
    root = stump({"x": [0, 0, 0, 1, 1, 1]}, y, poisson_deviance).root
    before, after = (mean_poisson_deviance(y, p) for p in ([5.5] * 6, [1] * 3 + [10] * 3))
    assert (root.impurity, root.score) == approx((before, before - after))


def test_poisson_deviance_never_predicts_a_rate_of_zero():
    X = {"x": range(6)}
    tree = ta.grow(X, [0, 0, 0, 1, 5, 5], ta.cart(criterion=poisson_deviance))
    assert ta.predict(tree, X).tolist() == [0.25] * 4 + [5] * 2


def test_poisson_deviance_makes_one_leaf_of_nothing_but_zeros():
    root = stump({"x": range(3)}, [0, 0, 0], poisson_deviance).root
    assert (root.prediction, root.impurity, root.reason) == (0, 0, "pure()")


def test_poisson_deviance_refuses_a_negative_target():
    with pytest.raises(ta.DataError, match=r"-2\.0.*poisson_deviance.*squared_error"):
        stump({"x": range(3)}, [1, -2, 3], poisson_deviance)


@pytest.mark.parametrize("criterion", [absolute_error, poisson_deviance], ids=repr)
@pytest.mark.parametrize(("low", "high"), [(1e-9, 2e-9), (1e9, 1e9 + 1), (1e-50, 1e50)])
def test_a_step_is_found_at_any_scale_and_offset(criterion, low, high):
    assert stump({"x": range(7)}, [low] * 4 + [high] * 3, criterion).root.test.value == 3.5
