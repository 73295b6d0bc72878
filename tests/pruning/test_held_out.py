"""Reduced-error pruning, cross-validation and the cp table."""

from itertools import pairwise

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import treealgo as ta
from tests.pruning.samples import every_set_of_leaves, forks, noisy, size, taken
from treealgo.pruning import cost_complexity, cross_validated, reduced_error

REGRESSION = ta.cart(criterion="squared_error")


def left_out_losses(table, X, y, algorithm):
    """The loss of each row at each price of a cp table, by a tree that never saw the row."""
    alphas = [1e9, *((a.alpha * b.alpha) ** 0.5 for a, b in pairwise(table))]
    losses = np.zeros((len(y), len(table)))
    for row in range(len(y)):
        others = np.delete(np.arange(len(y)), row)
        tree = ta.grow(taken(X, others), y[others], algorithm)
        losses[row] = [error(cost_complexity(a)(tree), taken(X, [row]), y[row]) for a in alphas]
    return losses


def error(tree, X, y, weights=1):
    guess = ta.predict(tree, X)
    return np.sum(weights * (guess != y if tree.classes else (guess - y) ** 2))


@given(
    seed=st.integers(0, 10**6),
    preset=st.sampled_from([ta.c45, ta.cart, ta.id3, ta.rpart]),
    classes=st.sampled_from([0, 2, 3]),
)
def test_reduced_error_never_raises_the_held_out_error(seed, preset, classes):
    algorithm = preset(prune=None, criterion="entropy" if classes else "squared_error")
    tree = ta.grow(*noisy(seed, 80, 0.2, classes), algorithm)
    held, weights = noisy(seed + 1, 25, 0.4, classes), np.random.default_rng(seed).random(25)
    pruned = ta.prune(tree, "reduced_error", *held, weights=weights)
    assert error(pruned, *held, weights) <= error(tree, *held, weights) * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_reduced_error_finds_the_smallest_subtree_with_the_least_error(seed):
    tree, (X, y) = ta.grow(*noisy(seed), ta.cart(stop="max_depth(4)")), noisy(seed + 10)
    pairs = zip(ta.walk(tree), ta.walk(ta.edits.refit(tree, X, y)), strict=True)
    wrong = {id(old): new.weight - new.counts[old.prediction] for old, new in pairs}
    options = every_set_of_leaves(tree.root)
    best = min((sum(wrong[id(leaf)] for leaf in some), len(some)) for some in options)
    pruned = ta.prune(tree, reduced_error(), X, y)
    assert (error(pruned, X, y), size(pruned)) == best


@pytest.mark.parametrize(("cheap_rows", "leaves"), [(9, 1), (11, 2)])
def test_held_out_errors_cost_what_the_loss_matrix_says(cheap_rows, leaves):
    X, y = {"x": [0] * 10 + [1] * 10}, ["a"] * 17 + ["b"] * 3
    tree = ta.grow(X, y, ta.cart(loss=[[0, 1], [10, 0]]))
    assert [node.prediction for node in ta.walk(tree)] == ["b", "a", "b"]
    held = ["a"] * cheap_rows + ["b"]  # The fork pays 10 for the b, and a leaf 1 for each a.
    assert size(ta.prune(tree, reduced_error(), {"x": [0] * len(held)}, held)) == leaves


def test_in_an_algorithm_it_holds_out_a_share_of_each_class():
    X, y = noisy(0, 400)
    tree = ta.grow(X, y, ta.cart(prune=reduced_error(share=0.25)))
    assert tree.root.counts == approx(np.bincount(y) * 0.75, abs=1)
    assert size(tree) < size(ta.grow(X, y)) / 2
    assert tree != ta.grow(X, y, ta.cart(prune=reduced_error(share=0.25, seed=1)))


@pytest.mark.parametrize("pruner", ["reduced_error", "cross_validated", "error_based"])
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_few_rows_give_a_tree(pruner, rows):
    tree = ta.grow({"x": range(rows)}, list("aba"[:rows]), ta.cart(prune=pruner))
    assert tree.root.rows >= 1


@pytest.mark.parametrize(("algorithm", "classes"), [(ta.cart(), 3), (REGRESSION, 0)])
def test_the_cp_table_equals_leaving_out_each_row_by_hand(algorithm, classes):
    X, y = noisy(0, 24, 0.1, classes)
    table = ta.cp_table(ta.grow(X, y, algorithm), X, y, folds=24)
    losses = left_out_losses(table, X, y, algorithm)
    root = table[0].tree.root.risk
    assert [each.xerror for each in table] == approx(losses.sum(0) / root)
    assert [each.xstd for each in table] == approx(losses.std(0) * 24**0.5 / root)


TARGETS = np.array([9, 0, 0, 1, 5, 5, 2, 2, 3, 20, 7, 8.0])
# Only one row has "a", and one "e". A fold that knew of them would give each an empty branch.
RARE_LEVELS = {"x": list("abbbccdddeff")}
BY_LEVEL = ta.cart(criterion="squared_error", categorical="multiway")


@pytest.mark.filterwarnings("ignore:.*never seen")
def test_no_held_out_row_supplies_a_level():
    tree = ta.grow(RARE_LEVELS, TARGETS, BY_LEVEL)
    as_root, whole = left_out_losses(ta.cp_table(tree), RARE_LEVELS, TARGETS, BY_LEVEL).sum(0)
    assert as_root < whole
    algorithm = attrs.evolve(BY_LEVEL, prune=cross_validated(folds=12, standard_errors=0))
    assert size(ta.grow(RARE_LEVELS, TARGETS, algorithm)) == 1


@pytest.mark.filterwarnings("ignore:.*never seen")
@pytest.mark.parametrize(
    ("X", "algorithm"),
    [
        (RARE_LEVELS, BY_LEVEL),
        # This threshold is a value of the table, which the held-out row would move.
        (
            {"x": [1, 2, 3, 4, 5, 6, 20, 21, 22, 40, 41, 60]},
            ta.cart(criterion="squared_error", numeric="threshold(at='below_midpoint')"),
        ),
    ],
)
def test_no_held_out_row_supplies_a_level_or_a_threshold_to_the_cp_table(X, algorithm):
    table = ta.cp_table(ta.grow(X, TARGETS, algorithm), X, TARGETS, folds=12)
    expected = left_out_losses(table, X, TARGETS, algorithm).sum(0) / table[0].tree.root.risk
    assert [each.xerror for each in table] == approx(expected)


def test_folds_that_are_grown_in_blocks_give_the_same_table(monkeypatch):
    X, y = noisy(0, 40)
    tree = ta.grow(X, y)
    table = ta.cp_table(tree, X, y, folds=7)
    monkeypatch.setattr("treealgo.pruning.validated._BLOCK_WEIGHTS", 3 * 40)
    assert ta.cp_table(tree, X, y, folds=7) == table


@pytest.mark.parametrize("standard_errors", [0, 1])
@pytest.mark.parametrize(("algorithm", "classes"), [(ta.cart(), 3), (REGRESSION, 0)])
def test_cross_validation_picks_from_the_cp_table(algorithm, classes, standard_errors):
    X, y = noisy(3, 300, classes=classes)
    tree = ta.grow(X, y, algorithm)
    table = ta.cp_table(tree, X, y, folds=4)
    best = min(table, key=lambda row: round(row.xerror, 9))
    enough = best.xerror + standard_errors * best.xstd + 1e-9
    chosen = next(row for row in table if row.xerror <= enough)
    pruned = ta.prune(tree, cross_validated(folds=4, standard_errors=standard_errors), X, y)
    assert forks(pruned) == forks(chosen.tree)
    assert 1 < size(pruned) < size(tree) / 2
    assert pruned == ta.grow(X, y, pruned.recipe)


def test_subtrees_that_tie_for_the_least_risk_use_the_standard_error_of_the_smallest():
    X, y = {"x": range(14)}, list("aaaabaabaabbbb")
    weights = [2, 2, 3, 2, 2, 1, 3, 3, 2, 3, 2, 3, 2, 3]
    tree = ta.grow(X, y, weights=weights)
    root, small, large = ta.cp_table(tree, X, y, weights=weights, folds=14)
    assert small.xerror == approx(large.xerror)
    assert 1.2 * large.xstd < root.xerror - small.xerror < 1.2 * small.xstd
    pruner = cross_validated(folds=14, standard_errors=1.2)
    assert size(ta.prune(tree, pruner, X, y, weights=weights)) == 1


def test_the_choice_does_not_depend_on_the_scale_of_y_or_of_the_weights():
    X, y = noisy(0, classes=0)
    algorithm = ta.cart(criterion="squared_error", prune=cross_validated(folds=3))
    scaled = ta.grow(X, y * 1e90, algorithm, weights=np.full(200, 1e-3))
    assert forks(scaled) == forks(ta.grow(X, y, algorithm))


def test_pure_noise_is_pruned_to_the_root():
    X, _ = noisy(0)
    assert size(ta.grow(X, noisy(1)[1], ta.cart(prune=cross_validated(folds=5)))) == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_printed_cp_table_marks_the_subtrees_that_cross_validation_picks(seed):
    random = np.random.default_rng(seed)
    X = random.random((150, 2))
    y = X.sum(1) + random.normal(0, 0.2, 150) > 1
    tree = ta.grow(X, y)
    table = ta.cp_table(tree, X, y)
    heading, *lines = str(table).splitlines()
    assert heading.split() == ["cp", "splits", "leaves", "rel_error", "xerror", "xstd"]
    for index, (line, row) in enumerate(zip(lines, table, strict=True)):
        figures = [index, row.cp, row.splits, row.leaves, row.rel_error, row.xerror, row.xstd]
        assert list(map(float, line.split()[:7])) == approx(figures, abs=1e-4)
    for mark, standard_errors in [("least xerror", 0), ("within one xstd", 1)]:
        [marked] = [row for line, row in zip(lines, table, strict=True) if mark in line]
        picked = ta.prune(tree, cross_validated(standard_errors=standard_errors), X, y)
        assert marked.tree.root.children and ta.diff(marked.tree, picked)[:] == ()
