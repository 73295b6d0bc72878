import pandas as pd
import pytest
from attrs import evolve

import treealgo as ta
from treealgo.contracts.recipes import grown_by
from treealgo.testing import check_tree

X = {"x": [1, 2, 3, 4, 5, None], "colour": ["red", "red", "blue", None, "red", "blue"]}
Y = ["a", "a", "b", "b", "a", "b"]


@pytest.fixture(scope="module")
def penguins(request):
    return pd.read_csv(request.config.rootpath / "docs/examples/penguins.csv")


@pytest.mark.parametrize(
    "algorithm",
    ["id3", "c45", "cart", "j48", "rpart", "cart(prune=reduced_error)", "cart(max_bins=8)"],
)
def test_a_grown_tree_passes_and_so_does_its_saved_copy(penguins, algorithm):
    tree = ta.grow(penguins, "species", algorithm)
    check_tree(ta.from_json(ta.to_json(tree)), penguins, "species")


def test_weights_costs_and_later_pruning_are_allowed_for(penguins):
    algorithm = ta.cart(class_weight="balanced", priors=[0.2, 0.3, 0.5])
    tree = ta.grow(penguins, "species", algorithm, weights="year")
    check_tree(ta.prune(tree, "cost_complexity(0.01)"), penguins, "species", weights="year")


def test_a_tree_from_an_unregistered_policy_passes_with_or_without_its_algorithm():
    mine = ta.cart(stop=ta.stopping.before(lambda nodes: nodes.depth > 0))
    tree = ta.grow(X, ["a", "b", "a", "b", "a", "b"], mine)
    check_tree(tree, X, ["a", "b", "a", "b", "a", "b"])
    check_tree(tree, X, ["a", "b", "a", "b", "a", "b"], algorithm=mine)


@pytest.mark.parametrize(
    ("damage", "law"),
    [
        (lambda root: evolve(root, children=root.children[:1]), "partition_completeness"),
        (lambda root: evolve(root, unseen=7), "partition_completeness"),
        (
            lambda root: evolve(root, test=ta.Groups("colour", (("blue", "red"), ("red",)))),
            "partition_completeness",
        ),
        (lambda root: evolve(root, children=root.children[::-1]), "weight_conservation"),
        (lambda root: evolve(root, missing=1 - root.missing), "weight_conservation"),
        (lambda root: evolve(root, weight=7.0), "weight_conservation"),
        (lambda root: root.as_leaf("pure()"), "purity"),
        (lambda root: root.as_leaf("inseparable"), "purity"),
        (lambda root: root.as_leaf("tired"), "purity"),
        (lambda root: evolve(root, prediction="b"), "predictions"),
    ],
)
def test_a_damaged_tree_breaks_the_law_that_speaks_of_the_damage(damage, law):
    tree = ta.grow(X, Y)
    with pytest.raises(AssertionError, match=f"^The law {law} is broken"):
        check_tree(evolve(tree, root=damage(tree.root)), X, Y)


@pytest.mark.parametrize(
    "rule", ["max_depth(1)", "min_leaf_size(2)", "max_leaves(2)", "min_gain(1)"]
)
def test_a_tree_that_outgrew_a_rule_of_its_recipe_is_caught(rule):
    table = {"x": [1, 2, 3, 4]}, ["a", "b", "b", "a"]
    tree = grown_by(ta.grow(*table), ta.cart(stop=rule))
    with pytest.raises(AssertionError, match=r"^The law stopping_honoured"):
        check_tree(tree, *table)


def test_other_rows_than_the_training_rows_do_not_pass():
    with pytest.raises(AssertionError, match="weight_conservation"):
        check_tree(ta.grow(X, Y), X, Y[::-1])
    with pytest.raises(AssertionError, match="weight_conservation"):
        check_tree(ta.grow(X, Y), X | {"colour": ["green"] * 6}, Y)


def test_a_long_list_of_rows_is_shortened_between_numbers(penguins):
    with pytest.raises(AssertionError, match=r"2, \.\.\., 297, 298, 299\]"):
        check_tree(ta.grow(penguins, "species"), penguins[:300], "species")
