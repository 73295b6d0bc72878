"""The argument `metrics`."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

import treealgo as ta
from treealgo.sklearn import TreeClassifier, TreeRegressor
from treealgo.study import Dataset, compare

X, Y = (each[::2] for each in load_iris(return_X_y=True))
X = X[:, :2]
TEXT = np.array(["red", "green", "blue"])[Y]
OPTIONS = {"folds": 2, "progress": False}
FOLDS = {"n_splits": 2, "n_repeats": 1, "random_state": 0}
SHALLOW = ta.cart(stop="max_depth(2)")
RIVALS = {"tree": SHALLOW, "root": "cart(stop=max_depth(0))"}


def scores(names, y, algorithm=SHALLOW):
    study = compare({"a": algorithm}, {"d": (X, y)}, metrics=names, **OPTIONS)
    return study.table.iloc[:, 4 : 4 + len(names)].to_numpy()


@pytest.mark.parametrize(
    ("y", "names", "other"),
    [
        (TEXT, ["neg_log_loss", "f1_macro", "roc_auc_ovr_weighted", "roc_auc_ovo"], GaussianNB()),
        (Y == 1, ["neg_brier_score", "roc_auc", "neg_log_loss", "recall"], GaussianNB()),
        (1 + (Y == 1), ["roc_auc", "average_precision", "f1"], RidgeClassifier()),
        (np.arange(75) % 7 * 1.5, ["r2", "neg_mean_poisson_deviance"], DummyRegressor()),
    ],
)
def test_scores_by_name_are_those_of_cross_validate(y, names, other):
    is_regression = y.dtype == float
    own = (TreeRegressor if is_regression else TreeClassifier)(max_depth=1)
    folds = (RepeatedKFold if is_regression else RepeatedStratifiedKFold)(**FOLDS)
    algorithm = ta.cart(criterion="squared_error" if is_regression else "gini", stop="max_depth(1)")
    for ours, theirs in [(algorithm, own), (other, other)]:
        # Scorers that run together share probabilities, even if their positive classes differ.
        found = [cross_validate(theirs, X, y, cv=folds, scoring=name) for name in names]
        expected = np.column_stack([each["test_score"] for each in found])
        assert scores(names, y, ours) == pytest.approx(expected)


def test_of_two_text_labels_the_later_is_positive_in_whatever_order_they_were_declared():
    names = ["neg_brier_score", "neg_log_loss", "roc_auc", "f1", "average_precision"]
    y = pd.Categorical(np.where(Y == 1, "yes", "no"), ["yes", "absent", "no"])
    assert scores(names, y, GaussianNB()) == pytest.approx(scores(names, Y == 1, GaussianNB()))
    plain = scores([metrics.brier_score_loss, metrics.log_loss], y)
    assert plain == pytest.approx(-scores(names[:2], Y == 1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("algorithm", [SHALLOW, GaussianNB()])
def test_probabilities_are_scored_when_a_fold_or_its_training_rows_lack_a_class(algorithm):
    y = np.array(["rare", *TEXT[1:]])
    names = ["neg_log_loss", "neg_brier_score", "roc_auc"]
    study = compare({"a": algorithm}, {"d": (X, y)}, metrics=names, **OPTIONS)
    p = study.probabilities("a", "d")
    assert p["rare"][0] == 0
    is_actual = y[:, None] == p.columns.to_numpy()
    by_row = pd.DataFrame(
        {
            "neg_log_loss": np.log(p.to_numpy()[is_actual].clip(np.finfo(float).eps)),
            "neg_brier_score": -((p - is_actual) ** 2).sum(axis=1),
        }
    )
    expected = by_row.groupby(study.predictions("a", "d")["fold"]).mean()
    assert study.table[names[:2]].to_numpy() == pytest.approx(expected.to_numpy())
    assert study.table["roc_auc"].tolist() == pytest.approx(study.table["auc"].tolist(), abs=0.02)


def mistakes(y_true, y_pred):
    return (y_true != y_pred).mean()


def surprise(y_true, y_proba):
    return -np.log(y_proba[np.arange(len(y_true)), y_true] + 0.1).mean()


@pytest.mark.parametrize(
    ("metric", "column"),
    [
        ("neg_brier_score", "neg_brier_score"),
        (mistakes, "mistakes"),
        (surprise, "surprise"),
        (partial(metrics.f1_score, average="macro"), "f1_score"),
        (metrics.make_scorer(mistakes, greater_is_better=False), "neg_mistakes"),
        ({"own": lambda estimator, X, y: estimator.score(X, y)}, "own"),
    ],
)
def test_ranks_and_tests_know_which_way_a_metric_is_better(metric, column):
    study = compare(RIVALS, {"one": (X, Y), "two": (X, 2 - Y)}, metrics=metric, **OPTIONS)
    assert list(study.table.columns[4:6]) == [column, "accuracy"]
    assert study.ranks().to_dict() == {"tree": 1, "root": 2}
    assert study.wilcoxon().loc[0, ["first", "wins"]].tolist() == ["tree", 2]


def test_an_infinite_loss_ranks_last():
    def unforgiving(y_true, y_pred):
        return np.inf if (y_true != y_pred).mean() > 0.5 else 0.0

    study = compare(RIVALS, {"d": (X, Y)}, metrics=[unforgiving], **OPTIONS)
    assert study.ranks().to_dict() == {"tree": 1, "root": 2}


def test_weights_count_in_the_scores_of_probabilities():
    data = {"d": Dataset(X, Y == 1, weights=1 + np.arange(len(Y)) % 5)}
    by_name = ["neg_brier_score", "neg_log_loss", "roc_auc"]
    plain = [metrics.brier_score_loss, metrics.log_loss, metrics.roc_auc_score]
    table = compare({"a": SHALLOW}, data, metrics=[*by_name, *plain], **OPTIONS).table
    expected = table[[each.__name__ for each in plain]].to_numpy()
    assert table[by_name].abs().to_numpy() == pytest.approx(expected)


def test_weights_count_in_a_metric_or_it_is_refused():
    data = {"d": Dataset(X, Y, weights=1 + np.arange(len(Y)) % 5)}
    table = compare(RIVALS, data, metrics=["recall_macro"], **OPTIONS).table
    assert table["recall_macro"].tolist() == pytest.approx(table["balanced_accuracy"].tolist())
    with pytest.raises(ta.ArgumentError, match="has weights"):
        compare(RIVALS, data, metrics=[mistakes], **OPTIONS)


def test_an_edited_metric_is_worked_out_again_from_the_cached_trials(tmp_path):
    def study(metric):
        return compare(
            RIVALS, {"d": (X, Y)}, metrics={"m": metric}, cache=tmp_path, **OPTIONS
        ).table

    first, second = study(mistakes), study(lambda y, predicted: 2 * mistakes(y, predicted))
    assert second["m"].equals(2 * first["m"])
    assert second["seconds"].equals(first["seconds"])


def test_a_metric_lets_trees_without_a_loss_race_a_baseline():
    own = ta.cart(criterion="squared_error", leaf=ta.leaf_model(lambda nodes: 0 * nodes.weight))
    rivals, data = {"zero": own, "line": LinearRegression()}, {"d": (X, Y * 1.5)}
    with pytest.raises(ta.ArgumentError, match="give `metrics`"):
        compare(rivals, data, **OPTIONS)
    study = compare(rivals, data, metrics="r2", **OPTIONS)
    assert list(study.table.columns[4:-1]) == ["r2", "leaves", "depth", "seconds"]
    assert list(study.ranks().index) == ["line", "zero"]


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("log_loss", "Did you mean 'neg_log_loss'"),
        ("f1", "cannot score 'd'.*multiclass"),
        (["r2", "r2"], "Two metrics"),
        ({"fold": mistakes}, "own column"),
        ([3], "name or a function"),
        (lambda y, predicted: (predicted - y).mean(), "greater_is_better"),
        (lambda estimator, X, y: estimator.score(X + 1, y), "only about the X"),
    ],
)
def test_a_metric_that_cannot_work_is_refused_before_any_trial(metric, message):
    with pytest.raises(ta.ArgumentError, match=message):
        compare(RIVALS, {"d": (X, Y)}, metrics=metric, folds=2, progress=pytest.fail)


def test_a_baseline_without_probabilities_fails_a_metric_that_needs_them():
    with pytest.warns(ta.TreeAlgoWarning, match="'neg_log_loss'.*CalibratedClassifierCV"):
        assert np.isnan(scores(["neg_log_loss"], Y, RidgeClassifier())).all()
