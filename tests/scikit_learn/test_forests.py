import pickle
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import treealgo as ta
from treealgo.sklearn import ForestClassifier, ForestRegressor, TreeClassifier

PENGUINS = pd.read_csv(Path(__file__).parents[2] / "docs/examples/penguins.csv")[::4]
X, y = PENGUINS.drop(columns="species"), PENGUINS["species"]
NUMBERS, LABELS = make_classification(60, 4, weights=[0.8], flip_y=0.2, random_state=0)
SMALL = [ForestClassifier(3), ForestRegressor(3, max_depth=4)]
UNLIKE_REPEATED_ROWS = {
    f"check_sample_weight_equivalence_on_{form}_data": "So do scikit-learn's: draws differ."
    for form in ("dense", "sparse")
}

cubic = ta.impurity(lambda p: 1 - (p**3).sum(-1))


@parametrize_with_checks(SMALL, expected_failed_checks=lambda _: UNLIKE_REPEATED_ROWS)
def test_forests_pass_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", SMALL, ids=repr)
def test_feature_names_are_checked_as_scikit_learn_checks_them(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(ForestClassifier, RandomForestClassifier), (ForestRegressor, RandomForestRegressor)],
)
def test_the_parameters_and_defaults_are_scikit_learns(ours, theirs):
    usual = theirs().get_params() | {"criterion": None}
    usual.pop("categorical_features", None)  # It is new in 1.10, and `kinds` does its job.
    assert usual.items() <= ours().get_params().items()


def test_a_raw_frame_gives_the_forest_that_grow_forest_gives():
    weights = np.arange(len(y)) % 3
    model = ForestClassifier(4, algorithm="c45", max_samples=0.5, random_state=7, n_jobs=2)
    model.fit(X, y, weights)
    forest = ta.grow_forest(X, y, "c45", trees=4, rows=0.5, seed=7, weights=weights)
    assert model.forest_ == forest
    assert model.forest_.bagging == forest.bagging
    assert model.predict(X).tolist() == ta.predict(forest, X).tolist()
    assert (model.apply(X) == ta.apply(forest, X)).all()
    assert dict(zip(X, model.feature_importances_, strict=True)) == ta.importances(forest)


def test_without_a_seed_or_with_random_cuts_the_trees_differ():
    first, second = (ForestClassifier(2).fit(X, y).forest_ for _ in range(2))
    assert first != second
    extra = ForestRegressor(2, splitter="random", bootstrap=False, max_depth=1, random_state=0)
    first, second = extra.fit(NUMBERS, LABELS).forest_.trees
    assert first.root.rows == second.root.rows == len(LABELS)
    assert first.root.test != second.root.test


def test_the_members_average_to_the_forest_and_grow_again_from_their_samples():
    model = ForestClassifier(3, criterion=cubic, min_samples_leaf=2, random_state=0).fit(X, y)
    model = pickle.loads(cloudpickle.dumps(model))
    members = model.estimators_
    assert np.allclose(np.mean([m.predict_proba(X) for m in members], 0), model.predict_proba(X))
    for member, rows in zip(members, model.estimators_samples_, strict=True):
        assert type(member) is TreeClassifier
        grown = member.tree_
        assert member.fit(X, y, np.bincount(rows, minlength=len(y))).tree_.root == grown.root


def test_a_share_of_the_weight_is_a_share_of_what_a_tree_draws():
    model = ForestRegressor(5, max_samples=30, min_weight_fraction_leaf=0.1, random_state=0)
    trees = model.fit(NUMBERS, NUMBERS[:, 0]).forest_.trees
    assert {tree.root.weight for tree in trees} == {30}
    assert min(leaf.weight for tree in trees for leaf in ta.leaves(tree)) == 3


def test_balanced_subsample_balances_each_draw_and_balanced_the_whole_table():
    def roots(class_weight):
        model = ForestClassifier(4, class_weight=class_weight, max_depth=1, random_state=0)
        trees = model.fit(NUMBERS, LABELS).forest_.trees
        drawn = [np.bincount(LABELS[rows]) for rows in model.estimators_samples_]
        return np.array([tree.root.counts for tree in trees]), np.array(drawn)

    assert np.allclose(roots("balanced_subsample")[0], 30)
    counts, drawn = roots("balanced")
    assert np.allclose(counts, drawn * 30 / np.bincount(LABELS))


def out_of_bag(model, method, table):
    """Each row's mean over the members that did not draw it."""
    values = np.array([getattr(member, method)(table) for member in model.estimators_])
    for own, rows in zip(values, model.estimators_samples_, strict=True):
        own[rows] = np.nan
    return np.ma.masked_invalid(values).mean(0).filled(np.nan)


def test_out_of_bag_scores_come_from_the_trees_that_did_not_draw_a_row():
    model = ForestClassifier(20, oob_score=True, random_state=0).fit(X, y)
    shares = out_of_bag(model, "predict_proba", X)
    assert np.allclose(model.oob_decision_function_, shares)
    assert model.oob_score_ == (model.classes_[shares.argmax(1)] == y).mean()
    model.set_params(oob_score=balanced_accuracy_score).fit(X, y)
    assert model.oob_score_ == balanced_accuracy_score(y, model.classes_[shares.argmax(1)])
    assert not hasattr(model.set_params(oob_score=False, n_estimators=1).fit(X, y), "oob_score_")


def test_a_row_that_every_tree_drew_is_left_out_of_the_score():
    target = NUMBERS[:, 0]
    with pytest.warns(ta.TreeAlgoWarning, match="drawn by every tree"):
        model = ForestRegressor(2, oob_score=True, random_state=0).fit(NUMBERS, target)
    expected = out_of_bag(model, "predict", NUMBERS)
    known = ~np.isnan(expected)
    assert np.allclose(model.oob_prediction_, expected, equal_nan=True)
    assert model.oob_score_ == pytest.approx(r2_score(target[known], expected[known]))


def test_rows_that_class_weights_drop_keep_their_places_for_several_targets():
    both = np.column_stack([LABELS, np.arange(60) % 3])
    weights = np.arange(60) % 5
    model = ForestClassifier(20, class_weight=[{}, {0: 0}], oob_score=True, random_state=0)
    model.set_params(max_depth=2).fit(NUMBERS, both, weights)
    drawn = np.unique(np.concatenate(model.estimators_samples_))
    assert drawn.tolist() == np.flatnonzero(weights * both[:, 1]).tolist()
    assert [each.shape for each in model.oob_decision_function_] == [(60, 2), (60, 3)]


def test_a_warm_start_adds_the_trees_of_a_larger_forest(capsys):
    model = ForestClassifier(2, warm_start=True, verbose=1, random_state=0).fit(X, y)
    assert capsys.readouterr().err.splitlines()[-1].startswith("100% grown")
    model = pickle.loads(pickle.dumps(model))
    first = model.forest_.trees[0]
    whole = ForestClassifier(5, random_state=0).fit(X, y).forest_
    for _ in range(2):
        forest = model.set_params(n_estimators=5).fit(X, y).forest_
        assert (forest, forest.bagging) == (whole, whole.bagging)
        assert forest.trees[0] is first
    with pytest.raises(ta.ArgumentError, match="keeps the 5 trees"):
        model.set_params(n_estimators=4).fit(X, y)
    with pytest.raises(ta.ArgumentError, match="on the same table"):
        model.set_params(n_estimators=6).fit(X[::-1], y[::-1])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ForestClassifier(0), "n_estimators is 0"),
        (ForestClassifier(n_jobs=0), "n_jobs is 0"),
        (ForestClassifier(bootstrap="no"), "bootstrap is 'no'"),
        (ForestClassifier(max_samples=61), "max_samples is 61"),
        (ForestClassifier(max_samples=5, bootstrap=False), "max_samples needs bootstrap"),
        (ForestClassifier(oob_score=True, bootstrap=False), "oob_score needs bootstrap"),
        (ForestClassifier(class_weight="even"), "class_weight is 'even'"),
        (ForestClassifier(criterion="squared_error"), "use ForestRegressor"),
        (ForestRegressor(20, leaf="quantile([0.1, 0.9])", oob_score=True), "R² cannot score"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises(ta.ArgumentError, match=message):
        model.set_params(max_depth=1, random_state=0).fit(NUMBERS, LABELS)


LINE = np.arange(40)[:, None]
HALVES = np.arange(40) // 20


def test_warm_start_refuses_other_targets():
    model = ForestClassifier(3, warm_start=True, random_state=0).fit(LINE, HALVES)
    with pytest.raises(ta.ArgumentError, match="same table and targets"):
        model.set_params(n_estimators=4).fit(LINE, 1 - HALVES)


def test_a_fit_that_fails_leaves_the_earlier_model_whole():
    model = ForestClassifier(3, random_state=0).fit(LINE, HALVES)
    with pytest.raises(ta.ArgumentError, match="max_samples"):
        model.set_params(max_samples=99).fit(LINE.repeat(2, 1), np.array(["z", "a"])[HALVES])
    assert model.predict([[0], [39]]).tolist() == [0, 1]


def test_rows_of_weight_0_are_not_scored_out_of_bag():
    is_wrong = np.isin(np.arange(40), [0, 1, 2, 38, 39])
    X = LINE + 100 * HALVES[:, None]
    model = ForestClassifier(30, oob_score=True, random_state=0)
    assert model.fit(X, HALVES ^ is_wrong, sample_weight=1 - is_wrong).oob_score_ == 1


@pytest.mark.parametrize(("name", "value"), [("oob_score", "f1"), ("class_weight", np.ones(2))])
def test_a_parameter_of_the_wrong_type_is_named(name, value):
    with pytest.raises(ta.ArgumentError, match=f"^{name} is"):
        ForestClassifier(2, **{name: value}).fit(LINE, HALVES)
