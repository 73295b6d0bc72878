"""scikit-learn's estimators in a study."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import treealgo as ta
from treealgo.sklearn import TreeClassifier
from treealgo.study import Dataset, compare

PENGUINS = pd.read_csv(Path(__file__).parents[2] / "docs/examples/penguins.csv")[3::5]
X, Y = PENGUINS.drop(columns="species"), PENGUINS["species"]
NUMBERS = X.select_dtypes("number").fillna(0)
OPTIONS = {"folds": 2, "progress": False}
FOLDS = RepeatedStratifiedKFold(n_splits=2, n_repeats=1, random_state=0)
ENCODED = make_pipeline(
    make_column_transformer((OneHotEncoder(), ["island"]), (SimpleImputer(), ["bill_length_mm"])),
    GaussianNB(),
)


@pytest.mark.parametrize(
    "estimator",
    [
        ENCODED,
        TreeClassifier(algorithm="c45", max_depth=1),
        TreeClassifier(kinds={"year": "categorical"}),
    ],
)
def test_an_estimator_answers_as_on_scikit_learns_own_folds(estimator):
    study = compare({"tree": "cart", "other": estimator}, {"d": (PENGUINS, "species")}, **OPTIONS)
    found = study.predictions("other", "d")
    assert found["fold"].equals(study.predictions("tree", "d")["fold"])
    assert found["predicted"].tolist() == cross_val_predict(estimator, X, Y, cv=FOLDS).tolist()
    expected = cross_val_predict(estimator, X, Y, cv=FOLDS, method="predict_proba")
    assert study.probabilities("other", "d").to_numpy() == pytest.approx(expected)
    assert study.table["leaves"].isna().any() == (estimator is ENCODED)


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        dict,
        lambda columns: pd.DataFrame(columns).to_dict("records"),
        lambda columns: pd.DataFrame(columns).to_numpy(),
    ],
)
def test_a_baseline_sees_neither_the_target_nor_the_weights_nor_a_row_of_no_weight(form):
    seen = []
    spy = make_pipeline(FunctionTransformer(lambda X: seen.append(X) or X), LinearRegression())
    table = form({"y": [0.0, 1.0, 2.0, 3.0, 4.5], "x": [5, 6, 7, 8, 9], "w": [0, 1, 1, 1, 2]})
    y, weights = (0, 2) if isinstance(table, np.ndarray) else ("y", "w")
    study = compare({"line": spy}, {"d": Dataset(table, y, weights=weights)}, **OPTIONS)
    assert sorted(np.vstack(seen[:2]).tolist()) == [[6], [7], [8], [9]]
    assert study.means().loc["d", "line"] < 1


def test_a_copy_of_the_target_is_kept_from_a_baseline_and_other_text_is_not():
    seen = []

    def numbers(table):
        seen.append(list(table))
        return table[["x"]]

    table = pd.DataFrame({"x": range(100), "copy": [0, 1] * 50, "id": map(str, range(100))})
    spy = make_pipeline(FunctionTransformer(numbers), GaussianNB())
    with pytest.warns(ta.TreeAlgoWarning, match="Left out"):
        compare({"spy": spy}, {"d": (table, [0, 1] * 50)}, **OPTIONS)
    assert seen[0] == ["x", "id"]


def test_weights_reach_the_fit_or_the_trial_fails():
    weights = np.where(Y == "Chinstrap", 50.0, 1)
    stump = DecisionTreeClassifier(max_depth=1, random_state=0)
    search = GridSearchCV(make_pipeline(stump), {}, cv=2)
    rivals = {"search": search, "neighbours": KNeighborsClassifier()}
    with pytest.warns(UserWarning, match="sample_weight"):
        study = compare(rivals, {"d": Dataset(NUMBERS, Y, weights=weights)}, **OPTIONS)
    expected = cross_val_predict(stump, NUMBERS, Y, cv=FOLDS, params={"sample_weight": weights})
    assert study.predictions("search", "d")["predicted"].tolist() == expected.tolist()
    assert "takes no sample_weight" in study.failures["error"].item()


@pytest.mark.parametrize(
    ("table", "fault"),
    [(X, "text.* in 'island'"), (X.select_dtypes("number"), "missing values in 'bill_length")],
)
def test_a_baseline_that_cannot_read_the_table_is_told_the_cure(table, fault):
    rivals = {"tree": "cart", "bayes": GaussianNB()}
    with pytest.warns(ta.TreeAlgoWarning, match=f"'bayes' failed.*{fault}.*SimpleImputer"):
        study = compare(rivals, {"d": (table, Y)}, **OPTIONS)
    assert list(study.ranks().index) == ["tree"]


def test_a_baseline_without_a_seed_takes_the_studys_and_has_a_size():
    forest = make_pipeline(RandomForestClassifier(2, max_depth=1))
    study = compare({"one": forest, "two": forest}, {"d": (NUMBERS, Y)}, **OPTIONS)
    assert study.probabilities("one", "d").equals(study.probabilities("two", "d"))
    assert study.table[["leaves", "depth"]].to_numpy().tolist() == [[4, 1]] * 4
    assert forest[-1].random_state is None


def test_several_targets_keep_their_labels_and_probabilities():
    y = pd.DataFrame({"species": Y, "island": X["island"]})
    study = compare({"near": KNeighborsClassifier(1)}, {"d": (NUMBERS, y)}, **OPTIONS)
    island = study.probabilities("near", "d").iloc[:, 3:].idxmax(axis=1)
    predicted = study.predictions("near", "d")["predicted island"]
    assert island.tolist() == [("island", label) for label in predicted]


def test_the_cache_runs_an_edited_estimator_or_another_raw_table_again(tmp_path):
    def is_cached(smoothing=1e-9, step=lambda X: X + 1, table=NUMBERS):
        pipeline = make_pipeline(FunctionTransformer(step), GaussianNB(var_smoothing=smoothing))
        before = set(tmp_path.rglob("*"))
        study = compare({"b": pipeline}, {"d": (table.copy(), Y)}, cache=tmp_path, **OPTIONS)
        assert study.probabilities("b", "d").shape == (len(Y), 3)
        return set(tmp_path.rglob("*")) == before

    assert not is_cached()
    assert is_cached()
    assert not is_cached(smoothing=0.1)
    assert not is_cached(step=lambda X: X + 2)
    assert not is_cached(table=NUMBERS[::-1])
