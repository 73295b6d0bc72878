"""Leaf models, several targets, monotonic constraints and random cuts, through the estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealgo as ta
from treealgo.sklearn import TreeClassifier, TreeRegressor, from_sklearn

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 6)).astype(np.float32)
NUMBERS = X[:, :3] + X[:, [1]] * X[:, [2]] + RANDOM.normal(size=(600, 3))
FLAGS = (NUMBERS > 0).astype(int)
LABELS = np.column_stack([np.digitize(NUMBERS[:, 0], [-1, 1]), 5 * FLAGS[:, 1]])


def count_equal_forks(y, **options):
    """Walk both libraries' trees. Their values agree, and only a tie may part their splits."""
    is_numeric = y.dtype.kind == "f"
    ours = (TreeRegressor if is_numeric else TreeClassifier)(**options).fit(X, y)
    kind = DecisionTreeClassifier if is_classifier(ours) else DecisionTreeRegressor
    theirs = from_sklearn(kind(**options, random_state=0).fit(X, y))

    def value(node):
        return node.probabilities or np.divide(node.counts, node.weight) if node.counts else None

    def impurity_left(node):
        return sum(each.weight * each.impurity for each in node.children or [node])

    equal, pending = 0, [(ours.tree_.root, theirs.root)]
    while pending:
        mine, its = pending.pop()
        if is_numeric:
            assert mine.prediction == pytest.approx(its.prediction)
        else:
            assert value(mine) == pytest.approx(value(its))
        assert impurity_left(mine) == pytest.approx(impurity_left(its))
        if mine.children and its.children and shape(mine) == shape(its):
            equal += 1
            pending += zip(mine.children, its.children, strict=True)
    return equal


def shape(fork):
    return fork.test.feature, [child.rows for child in fork.children]


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (NUMBERS, {}),
        (NUMBERS, {"ccp_alpha": 0.005}),
        (np.exp(NUMBERS / 3), {"criterion": "poisson"}),
        (FLAGS, {}),
        (LABELS, {"criterion": "entropy"}),
        (LABELS, {"class_weight": "balanced"}),
        (LABELS, {"class_weight": [{0: 2, 1: 1, 2: 0.5}, {0: 1, 5: 3}]}),
        (NUMBERS[:, 0], {"monotonic_cst": [1, 0, -1, 0, 0, 1]}),
        (np.exp(NUMBERS[:, 0] / 3), {"monotonic_cst": [1, 1, 0, 0, 0, 0], "criterion": "poisson"}),
        (FLAGS[:, 0], {"monotonic_cst": [1, 0, -1, 0, 0, 1]}),
    ],
    ids=lambda value: str(getattr(value, "shape", value)),
)
def test_the_tree_is_scikit_learns_up_to_ties(y, options):
    assert count_equal_forks(y, max_depth=6, min_samples_leaf=8, **options) > 15


def test_several_targets_have_scikit_learns_shapes():
    ours = TreeClassifier(max_depth=2).fit(X, LABELS)
    theirs = DecisionTreeClassifier(max_depth=2).fit(X, LABELS)
    for name in ("n_outputs_", "n_classes_", "classes_"):
        np.testing.assert_equal(getattr(ours, name), getattr(theirs, name))
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X), strict=True)
    for name in ("predict_proba", "predict_log_proba"):
        with np.errstate(divide="ignore"):
            expected = [pytest.approx(each) for each in getattr(theirs, name)(X)]
        assert getattr(ours, name)(X) == expected


def test_targets_keep_their_names_and_the_types_of_their_labels():
    y = pd.DataFrame({"kind": ["a", "b"], "ripe": [True, False], "grade": [7, 8]})
    fitted = TreeClassifier().fit([[0], [1]], y)
    assert fitted.tree_ == ta.grow([[0], [1]], y)
    assert repr(fitted.predict([[1]]).tolist()) == "[['b', False, 8]]"


@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_y_may_be_sparse_or_a_single_column(kind):
    def fit(y):
        return kind(max_depth=2).fit(X, y)

    assert fit(sparse.csr_array(FLAGS)).tree_ == fit(FLAGS).tree_
    assert fit(FLAGS[:, :1]).predict(X).tolist() == fit(FLAGS[:, 0]).predict(X).tolist()


def test_monotonic_constraints_follow_the_columns_of_a_frame():
    frame = pd.DataFrame({"kind": np.where(X[:, 1] > 0, "p", "q"), "dose": X[:, 0]})
    fitted = TreeRegressor(monotonic_cst=[0, 1]).fit(frame, NUMBERS[:, 0])
    steps = np.diff(fitted.predict(frame.assign(kind="p").sort_values("dose")))
    assert steps.min() == 0 < steps.max()


def test_random_cuts_have_scikit_learns_accuracy_and_size():
    X, y = make_classification(1500, 8, n_informative=5, random_state=0)

    def means(kind):
        fits = [kind(splitter="random", random_state=s).fit(X[:400], y[:400]) for s in range(25)]
        return np.mean([(fit.score(X[400:], y[400:]), fit.get_n_leaves()) for fit in fits], 0)

    (accuracy, leaves), expected = means(TreeClassifier), means(DecisionTreeClassifier)
    assert accuracy == pytest.approx(expected[0], abs=0.02)
    assert leaves == pytest.approx(expected[1], rel=0.08)


def test_random_state_decides_the_cuts():
    def tree(seed):
        return TreeRegressor(splitter="random", max_depth=2, random_state=seed).fit(X, FLAGS).tree_

    assert tree(0) == tree(0) != tree(1)


@ta.leaf_model(raw=True, side=["bonus"])
def mean_bonus(nodes):
    return [rows.side("bonus").mean() for rows in nodes.raw()]


@ta.leaf_model
def log_odds(nodes):
    return np.log((nodes.stats[:, 1] + 1) / (nodes.stats[:, 0] + 1))


@ta.leaf_model
def shares(nodes):
    return nodes.shares


def test_a_classifier_has_its_leaf_models_probabilities():
    fitted = TreeClassifier(leaf="laplace").fit([[1], [1], [2]], list("aab"))
    assert fitted.predict_proba([[1]]).tolist() == [[0.75, 0.25]]


@pytest.mark.parametrize(
    ("options", "y", "expected"),
    [
        ({"leaf": "median"}, [1, 2, 9], 2),
        ({"leaf": "quantile([0, 1])"}, [1, 2, 9], [1, 9]),
        ({"algorithm": ta.cart(leaf="shrinkage")}, [1, 2, 9], 4),
        ({"leaf": mean_bonus}, [1, 2, 9], 20),
        ({"algorithm": ta.cart(leaf=log_odds)}, list("abb"), np.log(1.5)),
        ({"criterion": "gini", "leaf": log_odds}, [0, 1, 1], np.log(1.5)),
    ],
    ids=str,
)
def test_a_regressor_gives_what_its_leaf_model_gives(options, y, expected):
    frame = pd.DataFrame({"x": [0, 0, 0], "bonus": [20, 20, 20]})
    fitted = pickle.loads(pickle.dumps(TreeRegressor(**options).fit(frame, y)))
    assert fitted.predict(frame)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (TreeClassifier(leaf=log_odds), FLAGS[:, 0], "predicts a number.*use TreeRegressor"),
        (TreeRegressor(criterion="gini", leaf=shares), FLAGS[:, 0], "use TreeClassifier"),
        (TreeRegressor(leaf="laplace"), FLAGS, "is for classification"),
        (TreeRegressor(splitter="randon"), FLAGS, "Did you mean 'random'"),
        (TreeClassifier(class_weight={0: 2}), FLAGS, "a dict for each"),
        (TreeClassifier(class_weight=[{0: -1}] * 3), FLAGS, "weights holds -1"),
        (TreeRegressor(monotonic_cst=[1]), FLAGS[:, 0], "each of the 6 columns"),
        (TreeRegressor(monotonic_cst=[2] * 6), FLAGS[:, 0], "1, 0 or -1"),
        (TreeRegressor(monotonic_cst=[1] * 6), FLAGS, "one target"),
        (TreeClassifier(monotonic_cst=[1] * 6), LABELS[:, 0], "two classes"),
        (TreeRegressor(monotonic_cst=[1] * 6, criterion="absolute_error"), FLAGS[:, 0], "median"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_fitted_is_refused(estimator, y, message):
    with pytest.raises(ta.TreeAlgoError, match=message):
        estimator.fit(X[:50], y[:50])
    assert not hasattr(estimator, "tree_")
