"""Pickles of trees and of fitted estimators open in every later release."""

import json
import pickle
from pathlib import Path

import attrs
import pytest
from sklearn.base import clone

import treealgo as ta
from tests.examples import example
from tests.formats.test_saved import everything
from treealgo.model import tree as tree_module

# Made by earlier releases, each beside its tree's JSON and every seventh penguin's prediction.
# Add to these files, but never change or regenerate one.
SAVED = sorted((Path(__file__).parent / "saved").glob("version-*/*.pickle"))
X, Y = example("penguins").drop(columns="species"), example("penguins")["species"]


def test_there_are_pickles_of_trees_and_of_both_estimators():
    kinds = {type(pickle.loads(path.read_bytes())).__name__ for path in SAVED}
    assert kinds == {"Tree", "TreeClassifier", "TreeRegressor"}


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_pickle_of_an_earlier_release_opens_whole_and_predicts_as_recorded(path):
    record = json.loads(path.with_suffix(".pickle.json").read_bytes())
    expected = ta.from_json(json.dumps(record["tree"]))
    opened = pickle.loads(path.read_bytes())
    tree = getattr(opened, "tree_", opened)
    assert everything(tree) == everything(expected)
    assert attrs.asdict(tree.schema) == attrs.asdict(expected.schema)
    assert tree.algorithm == expected.algorithm is not None
    for each in (opened, pickle.loads(pickle.dumps(opened))):
        predicted = ta.predict(each, X) if tree is opened else each.predict(X)
        assert predicted.tolist()[::7] == record["predict"]
    if tree is not opened:
        assert opened.n_outputs_ == 1
        assert opened.feature_importances_.sum() == pytest.approx(1)
        assert clone(opened).fit(X, Y if tree.classes else Y.str.len()).tree_ == tree


def test_a_pickle_carries_the_version_of_the_format(monkeypatch):
    tree = ta.grow({"x": [1, 2]}, ["a", "b"])
    monkeypatch.setattr(tree_module, "FORMAT_VERSION", 99)
    with pytest.raises(ta.FormatError, match="version 99, which is newer"):
        pickle.loads(pickle.dumps(tree))


def test_a_pickle_with_light_weights_learns_the_weight_of_a_case():
    (path,) = [path for path in SAVED if path.name == "tree-light.pickle"]
    tree = pickle.loads(path.read_bytes())
    assert tree.schema.costs.case_weight == pytest.approx(1 / 344)
    assert ta.depth(ta.prune(tree, "pessimistic")) == 2
