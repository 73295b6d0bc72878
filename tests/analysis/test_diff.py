import pytest
from attrs import evolve
from hypothesis import given

import treealgo as ta
from tests.sketches import any_tree, deep_tree, fork, leaf, tree
from treealgo.model.schema import Column, Schema

FLAG = fork(ta.Groups("flag", ((False,), (True,))), leaf(2, 0), leaf(0, 3))
BASE = tree(fork(ta.Threshold("x", 1.0), leaf(4, 0), FLAG, missing=1))


def kinds(before, after, **options):
    return [change.kind for change in ta.diff(before, after, **options)]


@given(any_tree())
def test_a_tree_does_not_differ_from_itself(grown):
    assert not ta.diff(grown, grown)


@given(any_tree(), any_tree())
def test_swapping_the_trees_swaps_the_changes(one, other):
    there = {change.numbers for change in ta.diff(one, other)}
    assert there == {change.numbers[::-1] for change in ta.diff(other, one)}


def test_counts_and_the_order_of_branches_do_not_matter():
    mirrored = tree(fork(ta.Threshold("x", 1.0, ">"), FLAG, leaf(9, 1), missing=0))
    assert str(ta.diff(BASE, mirrored)) == "The trees have the same structure."


def test_a_pruned_subtree_is_one_change_that_says_where():
    pruned = tree(fork(ta.Threshold("x", 1.0), leaf(4, 0), leaf(2, 3), missing=1))
    assert str(ta.diff(BASE, pruned)).splitlines() == [
        "pruned at x > 1",
        "  - flag = False | flag = True (2 leaves)",
        "  + yes (3 of 5)",
    ]
    assert kinds(pruned, BASE) == ["grown"]


def test_leaves_that_disagree_are_reported():
    other = tree(fork(ta.Threshold("x", 1.0), leaf(0, 4), FLAG, missing=1))
    [change] = ta.diff(BASE, other)
    assert (change.kind, change.numbers, change.after.prediction) == ("prediction", (1, 1), "yes")


def test_comparison_goes_on_below_other_tests_that_part_the_rows_alike():
    assert kinds(BASE, tree(fork(ta.Threshold("x", 1.5), leaf(4, 0), leaf(2, 3)))) == [
        "test",
        "pruned",
    ]
    assert kinds(BASE, tree(fork(ta.Threshold("x", 1.5), leaf(5, 0), leaf(1, 3)))) == ["test"]


def test_another_route_for_gaps_is_a_change_unless_ignored():
    other = tree(evolve(BASE.root, missing="spread"))
    assert "+ if x is missing: every branch, by weight" in str(ta.diff(BASE, other))
    assert kinds(BASE, other, gaps=False) == []


def test_a_regression_tree_cannot_be_compared_with_a_classifier():
    mean = ta.Tree(ta.Leaf(1.5, 2, 2, (), 0.5, None, (), ""), Schema((), Column("y", "numeric")))
    with pytest.raises(ta.ArgumentError, match="two of a kind"):
        ta.diff(BASE, mean)


def test_trees_3000_deep_compare():
    assert not ta.diff(deep_tree(), deep_tree())
