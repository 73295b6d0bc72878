"""A forest is a frozen value, and each of its trees is a tree like any other."""

import copy

import attrs
import numpy as np
import pytest

import treealgo as ta
from tests.examples import example
from tests.handmade import fork, leaf, tree_of
from treealgo.model.schema import Column

PENGUINS = example("penguins")
FOREST = ta.grow_forest(PENGUINS, "species", ta.cart(stop="pure | max_depth(3)"), trees=6)


def test_forests_compare_and_hash_by_their_trees():
    again = ta.Forest(list(FOREST.trees))
    assert again == FOREST and hash(again) == hash(FOREST)
    assert FOREST != ta.Forest(FOREST.trees[1:]) != FOREST.trees[1]
    assert copy.deepcopy(FOREST) is FOREST
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        FOREST.trees = ()


def test_a_forest_describes_itself():
    leaves = sum(len(list(ta.leaves(tree))) for tree in FOREST.trees)
    assert str(FOREST) == f"<Forest for 'species': trees=6, leaves={leaves}, depth=3>"
    assert FOREST.classes == ("Adelie", "Chinstrap", "Gentoo")
    assert ta.grow_forest(PENGUINS, "species", FOREST.algorithm, trees=6, features=None) == FOREST
    pruned = ta.prune(FOREST.trees[1], "pessimistic")
    assert ta.Forest([FOREST.trees[0], pruned]).algorithm is None


def test_other_trees_make_a_forest_that_knows_no_bags():
    fewer = attrs.evolve(FOREST, trees=FOREST.trees[2:4])
    assert fewer.bagging is None
    np.testing.assert_array_equal(ta.apply(fewer, PENGUINS), ta.apply(FOREST, PENGUINS)[:, 2:4])


def test_trees_that_were_saved_one_by_one_make_the_forest_again():
    loaded = [ta.from_json(ta.to_json(tree)) for tree in FOREST.trees]
    assert len({tree.schema for tree in loaded}) > 1
    for order in (slice(None), slice(None, None, -1)):
        expected = ta.predict_proba(ta.Forest(FOREST.trees[order]), PENGUINS)
        assert (ta.predict_proba(ta.Forest(loaded[order]), PENGUINS) == expected).all()


WORD = Column("x", "categorical", ("p", "q"))
STUMP = leaf("a", 1, 0)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (tree_of(STUMP, WORD, classes=("a", "c")), "Tree 1 differs .* classes"),
        (tree_of(STUMP, WORD, Column("z", "numeric")), "number of features"),
        (tree_of(STUMP, WORD, loss=((0, 1), (2, 0))), "loss matrix"),
        (tree_of(STUMP, attrs.evolve(WORD, levels=("p",))), "levels of column 'x'"),
        (tree_of(STUMP, Column("x", "numeric")), "kind or levels of column 'x'"),
        (STUMP, "Expected a tree, not a Leaf"),
    ],
)
def test_trees_that_cannot_be_averaged_are_refused(other, message):
    with pytest.raises(ta.ArgumentError, match=message):
        ta.Forest([tree_of(STUMP, WORD), other])


@pytest.mark.parametrize("trees", [[], FOREST.trees[0]])
def test_a_forest_needs_a_list_of_trees(trees):
    with pytest.raises(ta.ArgumentError, match="one or more trees"):
        ta.Forest(trees)


DRAWN = {"weights": FOREST.bagging.counts(2)}


@pytest.mark.parametrize(
    "use",
    [
        *(ta.to_text, ta.to_sql, ta.to_python, ta.to_svg, ta.to_html, ta.to_dot, ta.to_mermaid),
        *(ta.rules, ta.depth, ta.walk, ta.cp_table),
        lambda tree: ta.diff(tree, FOREST.trees[0]),
        lambda tree: ta.explain(tree, row=PENGUINS[:1]),
        lambda tree: ta.explain(tree, PENGUINS, node=0, **DRAWN),
        lambda tree: ta.prune(tree, "cross_validated(folds=2)", PENGUINS, **DRAWN),
        lambda tree: ta.edits.refit(tree, PENGUINS),
    ],
)
def test_what_takes_only_a_tree_asks_for_one_and_then_works(use):
    with pytest.raises(ta.ArgumentError, match=r"forest\.trees\[i\]"):
        use(FOREST)
    assert use(FOREST.trees[2])


@pytest.mark.parametrize("algorithm", ["cart", "c45", "rpart"])
def test_importances_are_the_mean_of_the_trees_credits(algorithm):
    forest = ta.grow_forest(PENGUINS, "species", algorithm, trees=4)
    by_tree = [ta.importances(tree, normalize=False) for tree in forest.trees]
    mean = {name: np.mean([each[name] for each in by_tree]) for name in by_tree[0]}
    assert ta.importances(forest, normalize=False) == pytest.approx(mean)
    shares = ta.importances(forest)
    assert shares == pytest.approx({name: mean[name] / sum(mean.values()) for name in mean})
    assert list(shares.values()) == sorted(shares.values(), reverse=True)


def test_one_tree_with_scores_that_cannot_be_added_up_changes_the_measure_for_all():
    def stump(feature, score):
        root = fork(ta.Threshold(feature, 0.5), leaf("a", 2, 0), leaf("b", 0, 2))
        columns = Column("x", "numeric"), Column("z", "numeric")
        return tree_of(attrs.evolve(root, score=score), *columns)

    forest = ta.Forest([stump("x", 100.0), stump("z", -1.0), stump("z", -1.0)])
    with pytest.warns(ta.TreeAlgoWarning, match="Gini impurity") as caught:
        assert ta.importances(forest) == pytest.approx({"x": 1 / 3, "z": 2 / 3})
    assert len(caught) == 1
