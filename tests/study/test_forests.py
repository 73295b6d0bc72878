import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.preprocessing import StandardScaler

import treealgo as ta
from treealgo.sklearn import ForestClassifier, ForestRegressor, TreeClassifier
from treealgo.study import compare

X, y = (each[::3] for each in load_iris(return_X_y=True))
IRIS = {"iris": (X, y)}
OPTIONS = {"folds": 2, "progress": False}


def test_a_forest_races_on_the_folds_of_the_trees_as_it_would_be_fitted():
    # A level and a class of one row each are absent from some fold's training rows.
    table = pd.DataFrame(X).add_prefix("x").assign(colour=["rare", *["red", "blue"] * 24, "red"])
    labels = np.array([*y[:-1], 3])
    forest = ForestClassifier(4, criterion="entropy", max_features=2, class_weight="balanced")
    study = compare({"tree": "cart", "forest": forest}, {"d": (table, labels)}, seed=5, **OPTIONS)
    found = study.predictions("forest", "d")
    assert found["fold"].equals(study.predictions("tree", "d")["fold"])
    assert forest.get_params()["random_state"] is None
    for trial in study.table.query("algorithm == 'forest'").itertuples():
        held = (found["fold"] == trial.fold).to_numpy()
        forest.set_params(random_state=5).fit(table[~held], labels[~held])
        assert forest.predict(table[held]).tolist() == found["predicted"][held].tolist()
        assert trial.accuracy == pytest.approx(forest.score(table[held], labels[held]))
        assert trial.leaves == sum(member.get_n_leaves() for member in forest.estimators_)
        assert trial.depth == max(member.get_depth() for member in forest.estimators_)


def test_a_forest_of_one_whole_tree_has_its_loss_and_the_entries_of_its_vector():
    class Above(ta.contracts.LeafModel):
        """The share of the rows above each value that the table has."""

        raw = True

        def outputs(self, rows):
            return np.unique(rows.y).tolist()

        def value(self, nodes):
            cuts = np.array(nodes.root.outputs)
            return np.array([(rows.y[:, None] > cuts).mean(0) for rows in nodes.raw()])

        def loss(self, rows, value):
            return value.mean(1) * rows.y

    algorithm = ta.cart(criterion="squared_error", leaf=Above(), stop="max_depth(2)")
    forest = ForestRegressor(1, algorithm=algorithm, bootstrap=False)
    study = compare({"tree": algorithm, "forest": forest}, {"d": (X[:, 1:], X[:, 0])}, **OPTIONS)
    assert study.means("loss").loc["d", "forest"] == study.means("loss").loc["d", "tree"] > 0
    assert study.predictions("forest", "d").equals(study.predictions("tree", "d"))


def test_the_cache_tells_forests_apart_by_all_that_changes_their_trees(tmp_path):
    def is_cached(power=2, seed=0, **parameters):
        own = ta.impurity(lambda p: 1 - (p**power).sum(-1))
        forest = ForestClassifier(**{"n_estimators": 2, "criterion": own, **parameters})
        before = set(tmp_path.rglob("*"))
        compare({"forest": forest}, IRIS, cache=tmp_path, seed=seed, **OPTIONS)
        return set(tmp_path.rglob("*")) == before

    assert not is_cached()
    assert is_cached()
    assert is_cached(n_jobs=2, verbose=1, random_state=0)
    for change in ({"power": 3}, {"n_estimators": 3}, {"max_features": 1}, {"random_state": 1}):
        assert not is_cached(**change)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (ta.grow(X, y), "has grown already"),
        (TreeClassifier, "an instance"),
        (StandardScaler(), "neither a classifier nor a regressor"),
        (ForestRegressor(), "a study for each task"),
    ],
)
def test_what_cannot_race_is_refused_before_any_trial(other, message):
    with pytest.raises(ta.ArgumentError, match=message):
        compare({"tree": "cart", "other": other}, IRIS, **OPTIONS)
