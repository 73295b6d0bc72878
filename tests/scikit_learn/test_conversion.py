import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

import treealgo as ta
from treealgo.sklearn import from_sklearn


def table(seed, gaps):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120, 3)) * [1, 1e-3, 1e6] + [0, 1, 0]
    y = (X[:, 0] > 0) + rng.integers(0, 2, 120)
    X[rng.random(X.shape) < gaps * (1 + y[:, None])] = np.nan
    return X, y


def near_thresholds(fitted, tree, X):
    """For each fork, a row that reaches it, with values around their threshold and ours."""
    theirs, rows = fitted.tree_, []
    visits = fitted.decision_path(X).toarray()
    for number, node in enumerate(ta.walk(tree)):
        if node.children:
            cuts = [theirs.threshold[number], getattr(node.test, "value", 0)]
            cuts = np.array([cut for cut in cuts if np.isfinite(cut)])
            for value in [*cuts, *np.nextafter(cuts, 1e30), *np.nextafter(cuts, -1e30), np.nan]:
                rows.append(X[visits[:, number].argmax()].copy())
                rows[-1][theirs.feature[number]] = value
    return np.array(rows)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(class_weight="balanced", min_samples_leaf=4, criterion="entropy"),
        DecisionTreeClassifier(class_weight={0: 0.1, 1: 0.3, 2: 0}, ccp_alpha=0.005),
        DecisionTreeClassifier(max_leaf_nodes=12),
        ExtraTreeClassifier(max_depth=6),
        DecisionTreeRegressor(min_samples_leaf=3),
        DecisionTreeRegressor(criterion="poisson", max_depth=5),
        ExtraTreeRegressor(),
    ],
    ids=str,
)
def test_every_row_gets_scikit_learns_prediction(estimator, gaps):
    X, y = table(0, gaps)
    fitted = clone(estimator).set_params(random_state=0).fit(X, y)
    tree = from_sklearn(fitted)
    rows = np.vstack([X, table(1, 0.1)[0], near_thresholds(fitted, tree, X)])
    assert (ta.predict(tree, rows) == fitted.predict(rows)).all()
    assert ta.from_json(ta.to_json(tree)) == tree
    if tree.classes:
        assert ta.predict_proba(tree, rows) == pytest.approx(fitted.predict_proba(rows))
    found = ta.importances(tree)
    assert [found[number] for number in range(3)] == pytest.approx(fitted.feature_importances_)


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize("is_monotonic", [False, True])
def test_several_targets_and_monotonic_trees_convert(kind, is_monotonic):
    X, y = table(0, 0)
    y = y % 2 if is_monotonic else np.column_stack([X[:, 1] > 1, y + 7])
    directions = [1, -1, 0] if is_monotonic else None
    fitted = kind(min_samples_leaf=3, monotonic_cst=directions, random_state=0).fit(X, y)
    tree = ta.from_json(ta.to_json(from_sklearn(fitted)))
    rows = np.vstack([X, table(1, 0)[0]])
    assert tree == from_sklearn(fitted)
    assert (ta.predict(tree, rows) == fitted.predict(rows)).all()
    if tree.classes:
        expected = fitted.predict_proba(rows)
        expected = expected if is_monotonic else np.hstack(expected)
        assert ta.predict_proba(tree, rows) == pytest.approx(expected)
    found = ta.importances(tree)
    assert [found[number] for number in range(3)] == pytest.approx(fitted.feature_importances_)


@given(st.floats(-1e30, 1e30), st.floats(1e-6, 1e3), st.sampled_from([np.float32, np.float64]))
def test_values_beside_the_threshold_go_where_float32_sends_them(low, step, dtype):
    X = np.array([[low], [low + step * (1 + abs(low))]])
    fitted = DecisionTreeClassifier().fit(X, [0, 1])
    tree = from_sklearn(fitted)
    rows = near_thresholds(fitted, tree, X).astype(dtype)
    assert (ta.predict(tree, rows) == fitted.predict(rows)).all()


def test_large_integers_go_where_float32_sends_them():
    fitted = DecisionTreeClassifier().fit([[20180131], [20180139]], [0, 1])
    rows = np.arange(20180125, 20180145)[:, None]
    assert (ta.predict(from_sklearn(fitted), rows) == fitted.predict(rows)).all()


@pytest.mark.parametrize("weights", [[1, 1], [1, 1 + 1e-12], [0.3, 0.1 + 0.2]])
def test_ties_and_near_ties_break_as_in_scikit_learn(weights):
    fitted = DecisionTreeClassifier().fit([[0], [0]], ["a", "b"], sample_weight=weights)
    tree = ta.from_json(ta.to_json(from_sklearn(fitted)))
    assert ta.predict(tree, [[0]]).tolist() == fitted.predict([[0]]).tolist()


def test_a_split_on_missingness_reads_as_one():
    fitted = DecisionTreeClassifier().fit([[0], [1], [np.nan], [np.nan]], [0, 0, 1, 1])
    assert "x is missing" in ta.to_text(from_sklearn(fitted, feature_names=["x"]))


def test_a_frames_names_and_labels_are_kept():
    X = pd.DataFrame({"age": [1, 2, 3, 4], "flag": [True, False, True, False]})
    fitted = DecisionTreeClassifier().fit(X, [True, False, True, False])
    predicted = ta.predict(from_sklearn(fitted), X[["flag", "age"]])
    assert predicted.dtype == bool
    assert predicted.tolist() == [True, False, True, False]


@pytest.mark.skipif(
    "categorical_features" not in inspect.signature(DecisionTreeClassifier).parameters,
    reason="This scikit-learn has no categorical splits.",
)
@pytest.mark.parametrize(
    "kind", [DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor]
)
@pytest.mark.parametrize("gap", [np.nan, None])
def test_categorical_splits_route_levels_gaps_and_strangers_alike(kind, gap):
    rng = np.random.default_rng(0)

    def frame(levels):
        cells = pd.Series(rng.choice(np.array([*levels, gap], object), 200), dtype=object)
        return pd.DataFrame({"x": rng.normal(size=200), "c": cells})

    X, new = frame("abcdef"), frame("abcdefgh")
    fitted = kind(categorical_features=["c"], random_state=0).fit(X, rng.integers(0, 2, 200))
    tree = ta.from_json(ta.to_json(from_sklearn(fitted)))
    assert (ta.predict(tree, new) == fitted.predict(new)).all()


def test_a_forests_trees_convert():
    X, y = table(0, 0.1)
    member = RandomForestClassifier(2, random_state=0).fit(X, y).estimators_[0]
    assert (ta.predict(from_sklearn(member), X) == member.predict(X)).all()


def test_a_very_deep_tree_converts():
    X, y = np.arange(1500)[:, None], np.arange(1500) % 2
    assert ta.depth(from_sklearn(DecisionTreeClassifier().fit(X, y))) == 1499


@pytest.mark.parametrize(
    ("estimator", "names", "message"),
    [
        (DecisionTreeClassifier(), None, "not fitted"),
        (RandomForestClassifier(), None, "estimators_"),
        (DecisionTreeRegressor().fit([[0, 1]], [0]), ["a", "a"], "2 different names"),
    ],
)
def test_what_cannot_convert_is_refused(estimator, names, message):
    with pytest.raises(ta.ArgumentError, match=message):
        from_sklearn(estimator, feature_names=names)
