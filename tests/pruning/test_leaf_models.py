"""Pruners go by the loss of a tree's leaf model, or by one that is named."""

import numpy as np
import pytest
from attrs import evolve
from pytest import approx

import treealgo as ta
from tests.pruning import kinds
from tests.pruning.kinds import CENTRED, KINDS, LABELS, NUMBERS, X, classifier, regressor, rows_of
from tests.pruning.samples import forks, is_within, size, taken
from treealgo.pruning import (
    collapse,
    complexity_pass,
    cost_complexity,
    cost_complexity_path,
    cross_validated,
    merge_alike,
    reduced_error,
)

GROWN, HELD = np.arange(120), np.arange(120, 200)
ONE_HOT = np.eye(3)[LABELS]
# The loss of each row, from what the public functions predict.
LOSSES = {
    "laplace": lambda tree: (
        -np.log((ta.predict_proba(tree, X) * ONE_HOT).sum(1))
        * np.take(tree.schema.costs.prior_factors, LABELS)
    ),
    "costly": lambda tree: np.array(kinds.LOSS)[LABELS, ta.predict(tree, X)],
    "spread": lambda tree: ((ta.predict_proba(tree, X) - ONE_HOT) ** 2).sum(1),
    "median": lambda tree: np.abs(ta.predict(tree, X) - NUMBERS),
    "step": lambda tree: (ta.predict(tree, X) - CENTRED) ** 2,
    "named": lambda tree: (ta.predict(tree, X)[:, 0] - ONE_HOT[:, 2]) ** 2,
    "curve": lambda tree: ((ta.predict(tree, X) - (NUMBERS[:, None] > kinds.TIMES)) ** 2).mean(1),
    "numbers": lambda tree: ((ta.predict(tree, X) - KINDS["numbers"][1]) ** 2).mean(1),
    "labels": lambda tree: np.mean(
        [ta.predict(tree, X)[:, i] != y for i, y in enumerate(KINDS["labels"][1].values())], 0
    ),
}


@pytest.mark.parametrize("kind", LOSSES)
def test_reduced_error_cuts_where_the_held_out_loss_does_not_rise(kind):
    algorithm, y = KINDS[kind]
    expected = tree = ta.grow(taken(X, GROWN), rows_of(y, GROWN), algorithm)
    for path in reversed(forks(tree)):
        cut = ta.edits.cut(expected, path)
        if LOSSES[kind](cut)[HELD].sum() <= LOSSES[kind](expected)[HELD].sum() + 1e-9:
            expected = cut
    pruned = ta.prune(tree, reduced_error(), taken(X, HELD), rows_of(y, HELD))
    assert forks(pruned) == forks(expected)
    assert 1 < size(pruned) < size(tree)


@pytest.mark.parametrize("kind", kinds.WITH_A_LOSS)
def test_cross_validation_takes_the_subtree_that_the_cp_table_points_to(kind):
    algorithm, y = KINDS[kind]
    tree = ta.grow(X, y, algorithm)
    table = ta.cp_table(tree, X, y, folds=3)
    best = min(table, key=lambda row: round(row.xerror, 9))
    pruned = ta.grow(X, y, evolve(algorithm, prune=cross_validated(folds=3, standard_errors=0)))
    assert forks(pruned) == forks(best.tree)
    assert table[0].rel_error == approx(1)
    assert best.xerror < 1


def test_a_median_tree_is_cross_validated_by_absolute_error():
    y = np.array([0.0, 1, 2, 4, 50])
    X = {"x": [0] * 5}
    (row,) = ta.cp_table(ta.grow(X, y, ta.cart(criterion="absolute_error")), X, y, folds=5)
    left_out = [abs(y[i] - np.median(np.delete(y, i))) for i in range(5)]
    assert row.xerror == approx(sum(left_out) / np.abs(y - 2).sum())


@pytest.mark.parametrize(
    "pruner", [collapse(), cost_complexity(0.03), cross_validated(standard_errors=0, folds=3)]
)
def test_a_loss_that_is_lower_by_a_constant_prunes_alike(pruner):
    trees = [ta.grow(X, CENTRED, regressor(leaf=leaf, prune=pruner)) for leaf in (None, kinds.step)]
    assert forks(trees[0]) == forks(trees[1])


@pytest.mark.parametrize("pruner", [collapse(), cost_complexity(0), reduced_error()])
def test_a_split_that_saves_none_of_a_negative_loss_is_cut(pruner):
    X, y = {"x": [1, 1, 2, 2]}, [0.1, 0.7, 0.3, 0.5]
    tree = ta.grow(X, y, regressor(leaf=kinds.step))
    assert (size(tree), size(ta.prune(tree, pruner, X, y))) == (2, 1)


def test_ratios_of_a_negative_loss_are_measured_from_the_whole_tree():
    X = {"x": np.arange(40)}
    plain, signed = (
        ta.grow(X, CENTRED[:40], regressor(leaf=leaf, stop="pure")) for leaf in (None, kinds.step)
    )
    assert signed.root.risk == approx(0, abs=1) and min(n.risk for n in ta.walk(signed)) < 0
    for figure in ("cp", "rel_error", "xerror"):
        tables = (ta.cp_table(tree, X, CENTRED[:40], folds=3) for tree in (plain, signed))
        expected, found = ([getattr(row, figure) for row in table] for table in tables)
        assert found == approx(expected, abs=1e-9)
    assert forks(complexity_pass(0.05)(signed)) == forks(complexity_pass(0.05)(plain))


@pytest.mark.parametrize("pruner", [cross_validated, reduced_error])
@pytest.mark.parametrize("loss", ["brier", "log_loss"])
def test_a_split_of_2_against_30_percent_survives_a_loss_of_probabilities(pruner, loss):
    X = {"x": [0] * 300 + [1] * 300}
    y = [1] * 6 + [0] * 294 + [1] * 90 + [0] * 210
    assert size(ta.grow(X, y, ta.cart(prune=pruner()))) == 1
    assert size(ta.grow(X, y, ta.cart(prune=pruner(loss=loss)))) == 2
    assert size(ta.grow(X, y, ta.cart(prune=pruner(), leaf=f"majority(loss={loss!r})"))) == 2


@pytest.mark.parametrize("leaf", [ta.leaf_models.majority, ta.leaf_models.laplace])
@pytest.mark.parametrize("kind", ["laplace", "labels"])
def test_a_named_loss_gives_the_table_that_a_leaf_model_with_that_loss_does(kind, leaf):
    algorithm, y = KINDS[kind]
    plain, brier = (ta.grow(X, y, evolve(algorithm, leaf=e)) for e in (leaf(), leaf(loss="brier")))
    tables = ta.cp_table(plain, X, y, folds=3, loss="brier"), ta.cp_table(brier, X, y, folds=3)
    named, own = ([(row.cp, row.leaves, row.xerror, row.xstd) for row in each] for each in tables)
    assert np.array(named) == approx(np.array(own))


def test_a_named_loss_must_exist_and_needs_classes():
    with pytest.raises(ta.ArgumentError, match=r"no loss 'breir'.*brier"):
        cross_validated(loss="breir")
    tree = ta.grow(X, LABELS, KINDS["named"][0])
    with pytest.raises(ta.ArgumentError, match=r"class probabilities.*predicts a vector"):
        ta.prune(tree, reduced_error(loss="brier"), X, LABELS)
    with pytest.raises(ta.ArgumentError, match=r"class probabilities.*predicts a vector"):
        ta.cp_table(tree, loss="brier")


NEED_A_LOSS = [
    collapse(),
    complexity_pass(0.1),
    cost_complexity(0.1),
    cross_validated(on="impurity"),
    reduced_error(),
]


@pytest.mark.parametrize("kind", kinds.WITHOUT_A_LOSS)
def test_a_leaf_model_without_a_loss_is_refused_where_one_is_needed(kind):
    algorithm, y = KINDS[kind]
    tree = ta.grow(X, y, algorithm)
    message = r"needs a loss, and the leaf model size has none.*loss="
    for pruner in NEED_A_LOSS:
        with pytest.raises(ta.ArgumentError, match=message):
            ta.prune(tree, pruner, X, y)
    for listing in (ta.cp_table, cost_complexity_path):
        with pytest.raises(ta.ArgumentError, match=message):
            listing(tree)
    assert 1 < size(cost_complexity(0.02, on="impurity")(tree)) < size(tree)


@pytest.mark.parametrize("pruner", NEED_A_LOSS)
def test_an_algorithm_for_numbers_that_lacks_a_loss_is_refused_before_it_grows(pruner):
    with pytest.raises(ta.ArgumentError, match="size has none"):
        regressor(leaf=kinds.size, prune=pruner)


def test_a_loaded_tree_of_an_unknown_leaf_model_needs_its_algorithm_to_judge_rows():
    algorithm, y = KINDS["step"]
    tree = ta.grow(taken(X, GROWN), y[GROWN], algorithm)
    loaded = ta.from_json(ta.to_json(tree))
    held = reduced_error(), taken(X, HELD), y[HELD]
    with pytest.raises(ta.ArgumentError, match="algorithm="):
        ta.prune(loaded, *held)
    with pytest.raises(ta.ArgumentError, match=r"leaves give step.*leaf="):
        ta.prune(loaded, *held, algorithm=regressor())
    assert ta.prune(loaded, *held, algorithm=algorithm) == ta.prune(tree, *held)
    assert cost_complexity(0.05)(loaded) == cost_complexity(0.05)(tree)


@pytest.mark.parametrize(
    "pruner", ["error_based", "pessimistic", "minimum_error", "entropy_loss(1)"]
)
def test_pruners_that_count_cases_need_a_tree_that_predicts_one_class(pruner):
    faults = {"named": "a vector", "number of classes": "a number", "labels": "several targets"}
    for kind, fault in faults.items():
        algorithm, y = KINDS[kind]
        with pytest.raises(ta.ArgumentError, match=f"counts misclassified cases.*{fault}"):
            ta.grow(X, y, evolve(algorithm, prune=pruner))
    plain, smooth = (
        ta.grow(X, LABELS, classifier(leaf=e, prune=pruner)) for e in (None, "laplace")
    )
    assert forks(smooth) == forks(plain)


@pytest.mark.parametrize("kind", KINDS)
def test_merging_changes_nothing_that_a_leaf_model_gave(kind):
    algorithm, y = KINDS[kind]
    tree = ta.grow(X, y, algorithm)
    merged = merge_alike()(tree)
    assert is_within(merged, tree)
    assert (ta.predict(merged, X) == ta.predict(tree, X)).all()
    if tree.root.probabilities:
        assert (ta.predict_proba(merged, X) == ta.predict_proba(tree, X)).all()


@pytest.mark.parametrize("leaf", ["median", "quantile([0.4, 0.6])"])
def test_leaves_of_equal_values_are_merged_and_no_others(leaf):
    X, y = {"x": [1] * 5 + [2] * 5}, np.array([0, 5, 5, 5, 6, 1, 5, 5, 5, 1e30])
    assert size(ta.grow(X, y, regressor(leaf=leaf, prune=merge_alike()))) == 1
    y[6:9] = 5.001
    assert size(ta.grow(X, y, regressor(leaf=leaf, prune=merge_alike()))) == 2
