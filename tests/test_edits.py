"""Cutting, replacing and refitting."""

import numpy as np
import pytest
from pytest import approx

import treealgo as ta
from tests.pruning.samples import forks, noisy, size, taken
from treealgo.edits import cut, refit, rename, replace, subtree
from treealgo.model.tree import relabelled

X, Y = noisy(0)
TREE = ta.grow(X, Y, ta.cart(stop="max_depth(3)"))


def test_a_cut_makes_a_leaf_and_shares_the_rest():
    edited, old = cut(TREE, [0, 1]), TREE.root.children
    assert edited.root.children[0].children[1] == old[0].children[1].as_leaf("cut")
    assert edited.root.children[0].children[0] is old[0].children[0]
    assert edited.root.children[1] is old[1]
    assert size(cut(TREE, [])) == 1
    assert cut(edited, (0, 1)) is edited


def test_the_recipe_tells_of_edits_and_still_parses():
    edited = refit(cut(TREE, [1]), X, Y)
    assert edited.recipe == TREE.recipe + "  # then cut at [1]  # then refitted on 200 rows"
    assert ta.Algorithm.of(edited.recipe) == ta.cart(stop="max_depth(3)")


def test_replacing_undoes_a_cut():
    assert replace(cut(TREE, [1]), [1], subtree(TREE, [1])) == TREE
    assert (
        replace(cut(TREE, [1]), [1], TREE.root.children[1]).root.children[1]
        is TREE.root.children[1]
    )


def test_a_graft_may_know_fewer_columns_and_classes():
    rows = np.flatnonzero(Y > 0)
    graft = ta.grow({"b": taken(X, rows)["b"]}, Y[rows])
    edited = replace(TREE, [1], graft)
    there = ta.apply(cut(cut(TREE, [0]), [1]), X) == 2
    assert ta.predict_proba(edited, X)[there, 1:] == approx(ta.predict_proba(graft, X)[there])
    assert (ta.predict(edited, X)[~there] == ta.predict(TREE, X)[~there]).all()
    assert ta.from_json(ta.to_json(edited)) == edited


@pytest.mark.parametrize(
    ("columns", "y", "message"),
    [
        ({"z": [0, 1]}, [0, 1], "tests 'z'"),
        ({"a": ["p", "q"]}, [0, 1], "tests 'a'"),
        ({"c": ["p", "new"]}, [0, 1], "unknown level 'new'"),
        ({"a": [0, 0, 0]}, [0, 0, 7], "unknown class 7"),
        ({"a": [0, 1]}, ["u", "v"], "predicts 'u'"),
    ],
)
def test_a_graft_that_does_not_fit_is_refused(columns, y, message):
    with pytest.raises(ta.ArgumentError, match=message):
        replace(TREE, [0], ta.grow(columns, y))


@pytest.mark.parametrize("path", [[2], [-1], [0, 0, 0, 0], "01", 3, [0.0]])
def test_a_path_that_leads_nowhere_is_refused(path):
    with pytest.raises(ta.ArgumentError, match="path"):
        cut(TREE, path)


@pytest.mark.parametrize(
    ("algorithm", "classes"),
    [
        (ta.cart(), 3),
        (ta.id3(), 3),
        (ta.cart(class_weight="balanced"), 3),
        (ta.rpart(priors=[0.5, 0.5], loss=[[0, 1], [3, 0]]), 2),
        (ta.cart(criterion="squared_error"), 0),
        (ta.cart(criterion="absolute_error", stop="max_depth(2)"), 0),
    ],
)
def test_a_refit_on_the_training_rows_changes_no_node(algorithm, classes):
    data = noisy(1, gaps=0.25, classes=classes)
    tree = ta.grow(*data, algorithm)
    assert ta.to_json(relabelled(refit(tree, *data), recipe=tree.recipe)) == ta.to_json(tree)


def test_a_refit_takes_counts_from_the_new_rows_and_keeps_the_tests():
    other, y = noisy(5)
    tree, ends = refit(TREE, other, y), ta.apply(TREE, other)
    assert forks(tree) == forks(TREE)
    for number, node in enumerate(ta.walk(tree)):
        assert node.children or list(node.counts) == [sum(y[ends == number] == k) for k in range(3)]


def test_a_refit_divides_gaps_as_the_new_rows_are_divided():
    tree = ta.grow({"x": [0, 0, 1, 1]}, list("aabb"), ta.cart(missing="fractional"))
    tree = refit(tree, {"x": [0, 0, 0, 1, None]}, list("aaabb"))
    assert [leaf.counts for leaf in ta.leaves(tree)] == [(3, 0.75), (0, 1.25)]


def test_nodes_that_no_row_reaches_predict_as_their_parents():
    tree = refit(TREE, taken(X, [0]), [2])
    assert {node.prediction for node in ta.walk(tree)} == {2}
    assert (ta.predict_proba(tree, X) == [0, 0, 1]).all()
    assert ta.from_json(ta.to_json(tree)) == tree
    assert size(ta.prune(tree, "cost_complexity(0, on='impurity')")) == 1


def test_a_refit_keeps_the_priors():
    tree = ta.grow(X, Y, ta.cart(priors=[0.6, 0.3, 0.1]))
    root = cut(refit(tree, *noisy(5, 50)), [])
    assert ta.predict_proba(root, X)[0] == approx([0.6, 0.3, 0.1])


def test_a_tree_3000_deep_is_edited():
    data = {"x": np.arange(3000)}, np.arange(3000) % 2
    tree = ta.grow(*data)
    path = max((path for path, _ in ta.paths(tree)), key=len)
    assert size(cut(tree, path[:-1])) == 2999
    assert (ta.predict(refit(tree, data[0], 1 - data[1]), data[0]) == 1 - data[1]).all()


@pytest.mark.parametrize("algorithm", ["cart", "c45", "rpart(minsplit=4)"])
def test_renaming_gives_the_model_that_grows_under_those_names(algorithm):
    table = {"a": [1, 2, None, 4, 5, 6] * 3, "b": list("ppqqrr") * 3, "c": [3, 1, 2, 6, 5, 4] * 3}
    y = list("xxyzzy") * 3
    names = ["b", "a", "size"]
    renamed = dict(zip(names, table.values(), strict=True))
    tree = ta.grow(table, y, algorithm)
    assert rename(tree, np.array(names)) == ta.grow(renamed, y, algorithm)
    assert rename(tree, {"a": "b", "b": "a", "c": "size"}) == rename(tree, names)
    assert rename(tree, names).algorithm == tree.algorithm
    forest = rename(ta.grow_forest(table, y, algorithm, trees=20), names)
    expected = ta.grow_forest(renamed, y, algorithm, trees=20)
    assert (forest, forest.bagging) == (expected, expected.bagging)


def test_names_may_include_those_of_columns_that_were_left_out():
    rows = [[f"id {row}", row] for row in range(100)]
    with pytest.warns(ta.TreeAlgoWarning):
        tree = ta.grow(rows, [0] * 50 + [1] * 50)
    assert rename(tree, ["id", "size"]).root.test.feature == "size"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["one"], "1 entries.*2 features"),
        (["same", "same"], "2 features would be named 'same'"),
        ({"agee": "years"}, "Did you mean 'age'"),
        ("ab", "Give a list"),
        ([None, "b"], "text or an integer"),
    ],
)
def test_bad_names_are_refused(names, message):
    with pytest.raises(ta.ArgumentError, match=message):
        rename(ta.grow({"age": [1, 2], "size": [1, 1]}, ["a", "b"]), names)
