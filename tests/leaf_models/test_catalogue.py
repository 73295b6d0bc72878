"""Each built-in leaf model gives what its formula, or its authors' program, does."""

import json

import numpy as np
import pytest

import treealgo as ta
from tests.leaf_models.record_peers import RECORD, table
from treealgo import leaf_models

X, AMOUNT, LABEL = table(0)
SMALL = "max_depth(3) | min_leaf_size(8)"  # Any deeper, and two splits tie.


def regression(leaf, **changes):
    return ta.cart(criterion="squared_error", leaf=leaf, **({"stop": SMALL} | changes))


def test_laplace_and_the_m_estimate_follow_their_formulas_and_leave_the_counts_true():
    plain = ta.grow(X, LABEL, ta.cart(stop=SMALL))
    counts = np.array([node.counts for node in ta.walk(plain)])[ta.apply(plain, X)]
    n = counts.sum(1, keepdims=True)
    prior = np.bincount(LABEL) / len(LABEL)
    formulas = {
        "laplace": (counts + 1) / (n + 3),
        "laplace(0.5)": (counts + 0.5) / (n + 1.5),
        "m_estimate(7)": (counts + 7 * prior) / (n + 7),
    }
    for leaf, expected in formulas.items():
        tree = ta.grow(X, LABEL, ta.cart(leaf=leaf, stop=SMALL))
        assert ta.predict_proba(tree, X) == pytest.approx(expected)
        assert [node.counts for node in ta.walk(tree)] == [node.counts for node in ta.walk(plain)]


@pytest.mark.parametrize("leaf", ["laplace", "m_estimate", "shrinkage"])
def test_smoothing_counts_cases_and_not_shares_of_a_whole(leaf):
    algorithm = ta.cart(leaf=leaf, stop=SMALL)
    light = ta.grow(X, LABEL, algorithm, weights=np.full(len(X), 1 / len(X)))
    expected = ta.predict_proba(ta.grow(X, LABEL, algorithm), X)
    assert ta.predict_proba(light, X) == pytest.approx(expected)


def test_smoothing_can_change_the_label_and_its_risk():
    tree = ta.grow({"x": [0] * 9 + [1]}, ["a"] * 9 + ["b"], ta.cart(leaf="m_estimate(10)"))
    rare = tree.root.children[1]
    assert (rare.counts, rare.prediction, rare.risk) == ((0, 1), "a", 1)


def test_shrinkage_equals_that_of_imodels():
    peers = json.loads(RECORD.read_text("utf-8"))
    means = ta.predict(ta.grow(X, AMOUNT, regression("shrinkage(10)")), X)
    shares = ta.predict_proba(ta.grow(X, LABEL, ta.cart(leaf="shrinkage(10)", stop=SMALL)), X)
    assert means == pytest.approx(peers["shrunk means"])
    assert shares == pytest.approx(np.array(peers["shrunk shares"]))


@pytest.mark.parametrize("q", [0, 0.25, 0.5, 0.9, 1, (0.1, 0.5)])
def test_quantiles_are_numpys_with_a_row_for_each_unit_of_weight(q):
    weights = np.arange(len(X)) % 3
    tree = ta.grow(X, AMOUNT, regression(leaf_models.quantile(q)), weights=weights)
    nodes = list(ta.walk(tree))
    leaf = ta.apply(tree, X)
    for number in set(leaf):
        y = AMOUNT[leaf == number].repeat(weights[leaf == number])
        expected = np.quantile(y, q, method="averaged_inverted_cdf")
        excess = np.subtract.outer(y, np.atleast_1d(expected))
        pinball = np.maximum(np.multiply(q, excess), np.subtract(q, 1) * excess)
        assert nodes[number].prediction == pytest.approx(expected)
        assert nodes[number].risk == pytest.approx(pinball.mean(1).sum())


@pytest.mark.parametrize(
    ("loss", "risk"),
    [("misclassification", 1), ("brier", 1.5), ("log_loss", -np.log(0.25 * 0.75**3))],
)
def test_risk_is_the_total_of_the_loss(loss, risk):
    for leaf in (leaf_models.majority(loss=loss), leaf_models.laplace(0, loss=loss)):
        assert ta.grow({"x": [0] * 4}, list("abbb"), ta.cart(leaf=leaf)).root.risk == pytest.approx(
            risk
        )


@pytest.mark.parametrize("preset", [ta.cart, ta.rpart, ta.c45])
@pytest.mark.parametrize("is_amount", [False, True])
def test_monotonic_trees_keep_their_directions_even_when_refitted(preset, is_amount):
    leaf = leaf_models.monotonic({1: 1, 0: -1})
    changes = {"criterion": "squared_error", "prune": None} if is_amount else {}
    y = -AMOUNT if is_amount else AMOUNT < 0
    tree = ta.grow(X, y, preset(leaf=leaf, **changes))
    assert tree.root.children
    answer = ta.predict if is_amount else lambda tree, X: ta.predict_proba(tree, X)[:, 1]
    for each in (tree, ta.edits.refit(tree, X[:25], y[::-1][:25])):
        for feature, direction in leaf.directions.items():
            grid = X[:30].repeat(40, 0)
            grid[:, feature] = np.tile(np.linspace(-3, 3, 40), 30)
            assert (direction * np.diff(answer(each, grid).reshape(30, 40)) >= 0).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ta.cart(leaf="mean"), "is for regression.*squared_error"),
        (lambda: regression("laplace"), "is for classification"),
        (lambda: regression("shrinkage(loss='brier')"), "is for classification"),
        (lambda: ta.cart(leaf="majority(loss='briar')"), "Did you mean 'brier'"),
        (lambda: regression("quantile(90)"), "share from 0 to 1"),
        (lambda: ta.cart(leaf="monotonic({0: 2})"), "1 for rising"),
        (lambda: ta.grow(X, LABEL, ta.cart(leaf="monotonic({0: 1})")), "two classes, and y has 3"),
        (lambda: ta.grow(X, AMOUNT, regression("monotonic({'x': 1})")), "'x', not a feature"),
        (lambda: ta.grow(X, X[:, :2], regression("monotonic({0: 1})")), "one target"),
        (lambda: ta.grow({"x": ["p", "q"]}, [1, 2], regression("monotonic({'x': 1})")), "no order"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(make, message):
    with pytest.raises(ta.ArgumentError, match=message):
        make()


@pytest.mark.parametrize("y", [[1, 1, 5, 5], [5, 5, 1, 1]])
def test_a_boolean_or_ordered_feature_can_be_constrained_only_if_it_is_cut_in_two(y):
    rising = regression("monotonic({'x': 1})", stop=None)
    sizes = {"x": ["S", "M", "L", "XL"]}
    for X, kinds in (({"x": [False, False, True, True]}, None), (sizes, sizes)):
        tree = ta.grow(X, y, rising, kinds=kinds)
        assert ta.predict(tree, X).tolist() == (y if y[0] < y[-1] else [3] * 4)
    with pytest.raises(ta.ArgumentError, match=r"cut in two.*ordered='threshold'"):
        ta.grow(sizes, y, regression(rising.leaf, ordered="multiway", stop=None), kinds=sizes)


@pytest.mark.parametrize("of_missing", [0, 20])
def test_the_branch_of_missing_values_is_bounded_by_neither_side(of_missing):
    algorithm = regression("monotonic({'a': 1})", missing="own_branch", stop=None)
    X, y = {"a": [1, 2, None]}, [4, 8, of_missing]
    assert ta.predict(ta.grow(X, y, algorithm), X).tolist() == y


def test_a_constrained_feature_is_no_surrogate():
    X = {"a": [1, 2, 3, 4, 5, 6], "b": [1, 2, 3, 4, 5, 6], "c": [1, 2, 3, 4, 5, 6]}
    algorithm = regression("monotonic({'a': 1})", missing="surrogates", stop=None)
    root = ta.grow(X, [9, 9, 9, 0, 0, 0], algorithm).root
    assert [each.test.feature for each in (root, *root.surrogates)] == ["b", "c"]


@pytest.mark.parametrize("a", [1, 2])
@pytest.mark.parametrize("y", [[5, 9], [9, 5]])
def test_a_side_that_refit_leaves_empty_keeps_the_direction(a, y):
    algorithm = regression("monotonic({'a': 1})", missing="own_branch", stop=None)
    tree = ta.grow({"a": [1, 2, None]}, [0, 9, 4], algorithm)
    low, high = ta.predict(ta.edits.refit(tree, {"a": [a, None]}, y), {"a": [1, 2]})
    assert low <= high
