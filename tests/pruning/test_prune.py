"""`prune` on a grown tree, and what its recipe then says."""

import pytest

import treealgo as ta
from tests.pruning.samples import forks, noisy, size

X, Y = noisy(0)
TREE = ta.grow(X, Y)


def test_several_pruners_run_in_turn_and_join_the_recipe():
    steps = ["cost_complexity(0.004)", ta.pruning.error_based, ta.pruning.merge_alike()]
    pruned = ta.prune(TREE, steps, X, Y)
    assert ta.Algorithm.of(pruned.recipe) == ta.cart(prune=steps)
    assert pruned == ta.grow(X, Y, ta.cart(prune=steps))


def test_y_and_weights_may_name_columns():
    table = X | {"y": Y, "w": [1, 2] * 100}
    grown = ta.grow(table, "y", weights="w")
    pruned = ta.grow(table, "y", ta.cart(prune="error_based"), weights="w")
    assert ta.prune(grown, "error_based", table, "y", weights="w") == pruned


@pytest.mark.parametrize("costs", [{"class_weight": "balanced"}, {"priors": [0.6, 0.2, 0.2]}])
@pytest.mark.parametrize("pruner", ["error_based", "cross_validated(folds=3)"])
def test_class_weights_and_priors_hold_on_a_grown_tree(costs, pruner):
    later = ta.prune(ta.grow(X, Y, ta.cart(**costs)), pruner, X, Y)
    assert later == ta.grow(X, Y, ta.cart(prune=pruner, **costs))


def test_a_step_that_growth_would_not_repeat_is_a_comment_in_the_recipe():
    pruned = ta.prune(TREE, ["reduced_error", "collapse"], *noisy(1))
    assert pruned.recipe == TREE.recipe + "  # then reduced_error()  # then collapse()"
    assert ta.Algorithm.of(pruned.recipe) == ta.cart()


def test_a_pruner_of_ones_own_joins_the_algorithm_as_a_registered_one_does():
    mine = ta.pruning.pruner(lambda fork: fork.rows < 9)
    assert mine(TREE).algorithm == ta.cart(prune=mine)


def test_a_loaded_tree_from_an_unregistered_criterion_needs_its_algorithm_for_training_rows():
    algorithm = ta.cart(criterion=ta.impurity(lambda p: 1 - (p * p).sum(-1)))
    tree = ta.from_json(ta.to_json(ta.grow(X, Y, algorithm)))
    assert forks(ta.prune(tree, "reduced_error", X, Y)) == forks(
        ta.prune(TREE, "reduced_error", X, Y)
    )
    raised = ta.prune(tree, "error_based", X, Y, algorithm=algorithm)
    assert forks(raised) == forks(ta.prune(TREE, "error_based", X, Y))
    with pytest.raises(ta.ArgumentError, match="algorithm="):
        ta.prune(tree, "cross_validated", X, Y)
    assert size(ta.prune(tree, "cross_validated(folds=3)", X, Y, algorithm=algorithm)) < size(tree)


def test_y_may_be_left_out_if_x_holds_its_column():
    both = X | {"y": Y}
    assert ta.prune(TREE, "error_based", both) == ta.prune(TREE, "error_based", X, Y) != TREE
    assert ta.edits.refit(TREE, both) == ta.edits.refit(TREE, X, Y)


def test_an_unseen_level_is_fine_in_held_out_rows_and_not_in_training_rows():
    other = X | {"c": ["new", *X["c"][1:]]}
    assert size(ta.prune(TREE, "reduced_error", other, Y)) > 1
    with pytest.raises(ta.DataError, match="'c' holds a level"):
        ta.prune(TREE, "cross_validated", other, Y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((TREE, "pesimistic"), "Did you mean 'pessimistic'"),
        ((TREE, "error_based", X), "y is missing"),
        ((TREE.root, "collapse"), "Expected a tree"),
        (("tree", []), "Expected a tree"),
        ((TREE, "reduced_error", X, Y + 5), "no such class"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ta.TreeAlgoError, match=message):
        ta.prune(*arguments)
