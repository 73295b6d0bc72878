"""Pruners that work from training counts, on figures worked out by hand."""

import attrs
import numpy as np
import pytest
from pytest import approx

import treealgo as ta
from tests.pruning.samples import drawn, forks, is_within, noisy, size
from treealgo.compiling import compiled
from treealgo.pruning import collapse, error_based, merge_alike, minimum_error, pessimistic, pruner
from treealgo.pruning.estimates import Limit, upper_errors


def test_the_upper_limit_of_errors_is_that_of_c45():
    counts = np.array([[6, 0], [15, 1], [1.5, 0.5], [0, 0]])
    added = upper_errors(counts, Limit(0.25, 0.6744897501960817)) - [0, 1, 0.5, 0]
    assert added == approx([1.2378, 1.4757, 0.8957, 0], abs=1e-4)


def test_a_lower_confidence_prunes_more():
    tree = drawn([(6, 0), (9, 0), (0, 1)])  # The leaf's estimate is 2.48, and the fork's 3.27.
    assert size(error_based(subtree_raising=False)(tree)) == 1
    X, y = noisy(0, 500)
    sizes = [size(ta.grow(X, y, ta.c45(confidence=c))) for c in (0.5, 0.25, 0.001)]
    assert sizes[0] > sizes[1] > sizes[2]


@pytest.mark.parametrize("preset", [ta.c45, ta.cart, ta.id3, ta.rpart])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_raised_subtree_is_counted_afresh_whatever_places_the_gaps(preset, gaps):
    for seed in range(100):
        X, y = noisy(seed, gaps=gaps)
        grown = ta.grow(X, y, preset(prune=None))
        tree = ta.prune(grown, "error_based", X, y)
        if raised := not is_within(tree, grown):
            break
    assert raised
    for node, fresh in zip(ta.walk(tree), ta.walk(ta.edits.refit(tree, X, y)), strict=True):
        assert (node.prediction, node.rows) == (fresh.prediction, fresh.rows)
        assert (*node.counts, node.impurity) == approx((*fresh.counts, fresh.impurity))


@pytest.mark.parametrize(("z", "top"), [([0] * 10 + [1] * 10, "x"), ([1] * 10 + [0] * 10, "z")])
def test_of_two_children_of_equal_weight_only_the_last_may_be_raised(z, top):
    X, y = {"z": z, "x": [0] * 15 + [1] * 5}, ["a"] * 15 + ["b"] * 5
    grown = ta.grow(X, y, ta.cart(selector="forced('z')"))
    assert ta.prune(grown, "error_based", X, y).root.test.feature == top


def test_raising_is_the_same_compiled_and_not():
    X, y = noisy(2, gaps=0.2)
    grown = ta.grow(X, y, ta.c45(prune=None))
    with compiled(True):
        fast = ta.prune(grown, "error_based", X, y)
    with compiled(False):
        assert ta.prune(grown, "error_based", X, y) == fast


def test_raising_with_other_rows_counts_the_whole_tree_on_them():
    tree = ta.prune(ta.grow(*noisy(0)), "error_based", *noisy(1, 150))
    assert tree.root.rows == sum(leaf.rows for leaf in ta.leaves(tree)) == 150


def test_raising_keeps_the_sums_of_another_statistic_where_no_rows_moved():
    def without_sums(node, children):
        return attrs.evolve(node, stats=(), **({"children": tuple(children)} if children else {}))

    X, y = noisy(2)
    grown = ta.grow(X, y)
    bare = attrs.evolve(grown, root=ta.fold(grown, without_sums))
    pruned = ta.prune(bare, "error_based", X, y)
    assert pruned == ta.prune(grown, "error_based", X, y)
    assert {len(node.stats) for node in ta.walk(pruned)} == {0, 3}


def test_a_loss_matrix_keeps_the_splits_that_find_the_costly_class():
    X, y = {"x": [0] * 100 + [1] * 100}, ["a"] * 170 + ["b"] * 30
    assert size(ta.grow(X, y, "c45")) == 1
    tree = ta.grow(X, y, ta.c45(loss=[[0, 1], [10, 0]]))
    assert [leaf.prediction for leaf in ta.leaves(tree)] == ["a", "b"]


def test_pessimistic_cuts_within_one_standard_error():
    # The leaves make 4 + 1 errors, give or take √(5·15/20) = 1.94. The fork would make 6.5 or 7.5.
    assert size(pessimistic()(drawn([(12, 2), (2, 4)]))) == 1
    assert size(pessimistic()(drawn([(11, 2), (2, 5)]))) == 2
    assert size(pessimistic(standard_errors=0)(drawn([(12, 2), (2, 4)]))) == 2


def test_pessimistic_does_not_charge_for_empty_leaves():
    assert size(pessimistic()(drawn([(11, 2), (2, 5), (0, 0), (0, 0)]))) == 4


def test_minimum_error_compares_smoothed_rates():
    # As a leaf: 6·3/8 = 2.25. As a fork: 5·3/7 + 1/3 = 2.48, or 5·2/7 + 1/3 = 1.76.
    assert size(minimum_error()(drawn([(3, 2), (1, 0)]))) == 1
    assert size(minimum_error()(drawn([(4, 1), (0, 1)]))) == 2
    # With m = 10 both leaves favour the common class: 1.44 + 0.39 against 2 as a leaf.
    assert size(minimum_error(m=10)(drawn([(4, 1), (0, 1)]))) == 2
    assert size(minimum_error(m=0)(drawn([(3, 2), (1, 0)]))) == 1


def test_collapse_cuts_what_saves_no_errors_and_merge_alike_what_changes_no_label():
    tied = drawn([(2, 2), (1, 3)])  # The first leaf says "a", which errs as often as "b".
    assert (size(collapse()(tied)), size(merge_alike()(tied))) == (1, 2)
    assert size(collapse(slack=1)(drawn([(3, 2), (1, 4)]))) == 1


def test_merge_alike_changes_no_prediction():
    X, y = noisy(0)
    tree = ta.grow(X, y, ta.cart(stop="min_leaf_size(6)"))
    assert size(merge_alike()(tree)) < size(tree)
    assert (ta.predict(merge_alike()(tree), X) == ta.predict(tree, X)).all()


def test_merge_alike_joins_equal_means():
    X, algorithm = {"x": [0, 0, 1, 1]}, ta.cart(criterion="squared_error")
    assert size(merge_alike()(ta.grow(X, [0.1, 0.7, 0.3, 0.5], algorithm))) == 1
    assert size(merge_alike()(ta.grow(X, [0.1, 0.7, 0.3, 0.51], algorithm))) == 2


def test_a_function_of_a_fork_rebuilds_a_built_in_pruner():
    @pruner
    def too_dear(fork):
        return fork.risk - sum(leaf.risk for leaf in ta.leaves(fork)) <= 1.5 * (size(fork) - 1)

    X, y = noisy(0)
    mine = ta.grow(X, y, ta.cart(prune=too_dear))
    assert forks(mine) == forks(ta.grow(X, y, ta.cart(prune="cost_complexity(0.0075)")))
    assert "pruner(too_dear)" in {leaf.reason for leaf in ta.leaves(mine)}


@pytest.mark.parametrize("function", [lambda fork: fork, lambda fork: 1 / 0])
def test_a_faulty_function_is_named(function):
    with pytest.raises(ta.PolicyError, match=r"pruner\(<lambda>\)"):
        pruner(function)(drawn([(1, 0), (0, 1)]))
