"""What holds for all pruners."""

import pickle
from unittest import mock

import attrs
import numpy as np
import pytest
from hypothesis import given

import treealgo as ta
from tests.handmade import cases
from tests.pruning.samples import is_within, noisy, size, taken
from treealgo import pruning
from treealgo.contracts import Training
from treealgo.data.sample import read_sample
from treealgo.model.tree import node_arrays, tree_of_arrays
from treealgo.pruning.cutting import cut_where
from treealgo.testing import check_tree, strategies

ON_ANY_TREE = [
    pruning.collapse(),
    pruning.merge_alike(),
    pruning.cost_complexity(0.01),
    pruning.cost_complexity(0.01, on="impurity"),
    pruning.complexity_pass(0.02),
]
ON_CLASSES = [
    pruning.entropy_loss(3),
    pruning.pessimistic(),
    pruning.minimum_error(),
    pruning.minimum_error(m=8),
    pruning.error_based(subtree_raising=False),
]
WITH_ROWS = [pruning.error_based(), pruning.reduced_error(), pruning.cross_validated(folds=2)]
ALL = ON_ANY_TREE + ON_CLASSES + WITH_ROWS


@given(table=strategies.tables(), algorithm=strategies.algorithms())
def test_a_pruned_tree_is_a_complete_partition_and_the_given_one_is_unchanged(table, algorithm):
    tree = table.grow(algorithm)
    before = ta.to_json(tree)
    for pruner in ALL:
        if getattr(pruner, "on", "") == "impurity" and tree.root.impurity is None:
            continue
        pruned = ta.prune(tree, pruner, table.X, table.y, weights=table.weights)
        assert ta.to_json(tree) == before
        assert size(pruned) <= size(tree)
        assert pruner == pruning.error_based() or is_within(pruned, tree)
        assert ta.from_json(ta.to_json(pruned)) == pruned
        check_tree(pruned, table.X, table.y, weights=table.weights)


@pytest.mark.parametrize("pruner", ON_ANY_TREE + ON_CLASSES, ids=repr)
def test_a_pruner_is_a_function_that_agrees_with_its_algorithm(pruner):
    X, y = noisy(0)
    tree = ta.grow(X, y, ta.cart(stop="min_leaf_size(4)"))
    pruned = pruner(tree)
    assert pruned == ta.prune(tree, repr(pruner)) == ta.grow(X, y, pruned.recipe)
    assert 1 < size(pruned) < size(tree)
    old = dict(ta.paths(tree))
    changed = [node for path, node in ta.paths(pruned) if not node.children and node != old[path]]
    assert {leaf.reason for leaf in changed} == {repr(pruner)}
    assert pickle.loads(pickle.dumps(pruner)) == pruner


@pytest.mark.parametrize("pruner", [*ON_ANY_TREE, *ON_CLASSES, *WITH_ROWS[:2]], ids=repr)
def test_a_tree_of_arrays_is_pruned_and_applied_without_building_a_node(pruner):
    X, y = noisy(2, gaps=0.2)
    grown = ta.grow(X, y, ta.cart(missing="fractional", stop="min_leaf_size(4)"))
    training = Training(read_sample(X, y, "classification"))
    tree = tree_of_arrays(node_arrays(grown), grown.schema)
    with mock.patch.object(ta.Leaf, "__init__", side_effect=AssertionError("A node was built.")):
        pruned = pruner.prune(tree, training)
        found = repr(pruned), ta.predict_proba(pruned, X).tolist()
    expected = attrs.evolve(pruner.prune(grown, training))
    assert found == (repr(expected), ta.predict_proba(expected, X).tolist())


@given(cases())
def test_a_cut_of_any_tree_keeps_all_else_of_its_nodes(case):
    def facts(tree):
        return [(node.prediction, str(node.stats)) for node in ta.walk(tree)]

    is_light = node_arrays(case.tree).weight < 2
    expected = pruning.pruner(lambda fork: fork.weight < 2)
    found = cut_where(case.tree, is_light, repr(expected))
    assert (found, facts(found)) == (expected(case.tree), facts(expected(case.tree)))


@pytest.mark.parametrize("pruner", WITH_ROWS, ids=repr)
@pytest.mark.parametrize("preset", [ta.c45, ta.rpart])
def test_row_order_does_not_change_the_result(pruner, preset):
    X, y = noisy(1, gaps=0.15)
    rng = np.random.default_rng(0)
    weights, order = rng.uniform(0.5, 2, len(y)), rng.permutation(len(y))
    tree = ta.grow(X, y, preset(prune=pruner), weights=weights)
    assert tree == ta.grow(taken(X, order), y[order], preset(prune=pruner), weights=weights[order])


def test_a_tree_3000_deep_is_pruned():
    X, y, weights = {"x": np.arange(3000)}, np.arange(3000) % 2, np.full(3000, 50)
    tree = ta.grow(X, y, weights=weights)
    assert ta.depth(tree) == 2999
    for pruner in [*ON_ANY_TREE, *ON_CLASSES, *WITH_ROWS[:2], pruning.pruner(lambda fork: False)]:
        priced = isinstance(pruner, pruning.cost_complexity | pruning.complexity_pass)
        assert size(ta.prune(tree, pruner, X, y, weights=weights)) == (1 if priced else 3000)
    assert pruning.complexity_pass(0)(tree).root.children
    assert pruning.cost_complexity_path(tree)[0].tree == tree


@pytest.mark.parametrize("pruner", [*ON_CLASSES, pruning.error_based()], ids=repr)
def test_those_that_count_cases_refuse_a_regression_tree(pruner):
    with pytest.raises(ta.ArgumentError, match="regression tree"):
        ta.grow(*noisy(0, 20, classes=0), ta.cart(criterion="squared_error", prune=pruner))


@pytest.mark.parametrize("pruner", WITH_ROWS, ids=repr)
def test_those_that_need_rows_say_so(pruner):
    tree = ta.grow(*noisy(0, 20))
    for attempt in (lambda: pruner(tree), lambda: ta.prune(tree, pruner)):
        with pytest.raises(ta.ArgumentError, match=r"needs rows.*X, y"):
            attempt()


@pytest.mark.parametrize(
    "text",
    [
        "error_based(confidence=0)",
        "error_based(confidence=0.6)",
        "cost_complexity(-1)",
        "cost_complexity(0.1, on='gini')",
        "cost_complexity",
        "reduced_error(share=1)",
        "cross_validated(folds=1)",
        "minimum_error(m='2')",
    ],
)
def test_a_bad_argument_is_refused_when_the_pruner_is_made(text):
    with pytest.raises(ta.ArgumentError):
        ta.cart(prune=text)
