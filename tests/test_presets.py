"""The presets' arguments, and the quirks that set `j48` and `rpart` apart."""

import pickle

import pytest
from pytest import approx

import treealgo as ta
from tests.pruning.samples import forks, noisy, size

PRESETS = [ta.id3, ta.c45, ta.cart, ta.j48, ta.rpart]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_a_value_that_its_name_and_its_text_give_back(preset):
    algorithm = preset()
    assert ta.Algorithm.of(preset.__name__) == ta.Algorithm.of(repr(algorithm)) == algorithm
    assert hash(pickle.loads(pickle.dumps(algorithm))) == hash(algorithm)


@pytest.mark.parametrize("preset", PRESETS)
def test_stop_adds_while_criterion_and_prune_replace(preset):
    algorithm = preset(criterion="twoing", stop="max_depth(2)", prune="pessimistic")
    assert algorithm.criterion == ta.criteria.twoing
    assert algorithm.stop == preset(prune=None).stop | ta.stopping.max_depth(2)
    assert algorithm.prune == (*preset(prune=None).prune, ta.pruning.pessimistic())


def test_only_j48_collapses_a_tree_that_is_not_pruned():
    assert [preset for preset in PRESETS if preset(prune=None).prune] == [ta.j48]


def test_only_j48_leaves_close_values_together():
    X, y = {"x": [0, 0, 0, 1e-7, 1e-7, 1e-7]}, list("aaabbb")
    assert [size(ta.grow(X, y, name)) for name in ("c45", "j48")] == [2, 1]


@pytest.mark.parametrize(
    ("given", "meant"),
    [({}, (20, 7)), ({"minbucket": 4}, (12, 4)), ({"minsplit": 8}, (8, 3))],
)
def test_minsplit_and_minbucket_follow_each_other(given, meant):
    assert ta.rpart(**given) == ta.rpart(minsplit=meant[0], minbucket=meant[1])


def test_class_weights_are_row_weights():
    X, y = noisy(0)
    tree = ta.grow(X, y, ta.cart(class_weight={1: 3}))
    assert tree.root == ta.grow(X, y, weights=1 + 2 * (y == 1)).root
    assert ta.grow(X, y, ta.cart(class_weight="balanced")).root.counts == approx([200 / 3] * 3)


def test_priors_set_the_probabilities_and_a_loss_only_the_label():
    X, y = {"x": [0] * 4}, list("aaab")
    by_priors = ta.grow(X, y, ta.cart(priors={"a": 0.4, "b": 0.6}))
    by_loss = ta.grow(X, y, ta.cart(loss=[[0, 1], [4, 0]]))
    assert by_priors.root.prediction == by_loss.root.prediction == "b"
    assert ta.predict_proba(by_priors, X)[0] == approx([0.4, 0.6])
    assert ta.predict_proba(by_loss, X)[0] == approx([0.75, 0.25])


def test_the_uncertainty_coefficient_chooses_as_information_gain_does():
    X, y = noisy(0)
    tree = ta.grow(X, y, ta.id3(criterion="uncertainty_coefficient"))
    assert forks(tree) == forks(ta.grow(X, y, "id3"))


@pytest.mark.parametrize(
    ("preset", "arguments", "message"),
    [
        (ta.cart, {"critrion": "gini"}, "Did you mean 'criterion'"),
        (ta.rpart, {"cp": -1}, "cp=-1"),
        (ta.rpart, {"minsplit": "5"}, "minsplit='5'"),
        (ta.rpart, {"minbucket": -1}, "minbucket=-1"),
        (ta.c45, {"confidence": 25}, "confidence=25"),
        (ta.rpart, {"criterion": "squared_error", "priors": [0.5, 0.5]}, "priors"),
        (ta.cart, {"priors": [0.5, 0.6]}, "sum of 1"),
        (ta.cart, {"priors": {"c": 1}}, "not a class"),
        (ta.cart, {"loss": [[1, 1], [1, 0]]}, "diagonal"),
        (ta.cart, {"loss": [[0, 1]]}, "a row for each"),
        (ta.id3, {"max_depth": 1}, r"give stop='max_depth\("),
        (ta.c45, {"max_bins": 8}, r"give numeric='threshold\(max_bins="),
        (ta.cart, {"class_weight": "even"}, "for each class"),
        (ta.cart, {"class_weight": [0, 0]}, "zero for every class"),
    ],
)
def test_a_bad_argument_is_named(preset, arguments, message):
    with pytest.raises(ta.ArgumentError, match=message):
        ta.grow({"x": [0, 1]}, ["a", "b"], preset(**arguments))
