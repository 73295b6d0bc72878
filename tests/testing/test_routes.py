"""`check_tree` holds the routes of gaps to the algorithm's missing-value policy."""

from itertools import permutations

import pytest
from attrs import evolve, frozen

import treealgo as ta
from tests.pruning.samples import noisy
from treealgo.testing import check_tree

POLICIES = ["own_branch", "better_side", "fractional", "surrogates"]
# Each policy sends the last row another way.
X, Y = {"x": [1, 2, 3, 4, 5, None]}, list("aaabbb")
BROKEN = "^The law weight_conservation is broken"


def stump(missing, **changes):
    return ta.cart(missing=missing, stop="max_depth(1)", **changes)


def claimed(tree, algorithm):
    return ta.Tree(tree.root, tree.schema, repr(algorithm))


@pytest.mark.parametrize(("grown", "said"), list(permutations(POLICIES, 2)))
def test_a_tree_does_not_pass_for_that_of_another_policy(grown, said):
    tree = ta.grow(X, Y, stump(grown))
    check_tree(tree, X, Y)
    with pytest.raises(AssertionError, match=BROKEN):
        check_tree(tree, X, Y, algorithm=stump(said))
    with pytest.raises(AssertionError, match=BROKEN):
        check_tree(claimed(tree, stump(said)), X, Y)


@pytest.mark.parametrize("prune", [None, "error_based"])
@pytest.mark.parametrize("taken", [0, 1, "stay"])
@pytest.mark.parametrize("recorded", ["spread", "as taken"])
def test_a_fractional_tree_fails_if_its_gap_row_was_not_spread(taken, recorded, prune):
    tree = ta.grow(X, Y, stump("fractional"))
    moved = ta.edits.refit(evolve(tree, root=evolve(tree.root, missing=taken)), X, Y)
    if recorded == "spread":
        moved = evolve(moved, root=evolve(moved.root, missing="spread"))
    with pytest.raises(AssertionError, match=BROKEN):
        check_tree(claimed(moved, stump("fractional", prune=prune)), X, Y)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_fork_that_saw_no_gap_must_still_record_the_route_of_its_policy(policy):
    table = {"x": [1, 2, 3, 4, 5]}, list("aaabb")
    tree = ta.grow(*table, stump(policy))
    with pytest.raises(AssertionError, match="gives a missing value the route 1"):
        check_tree(evolve(tree, root=evolve(tree.root, missing=1)), *table)


def test_a_policy_may_have_one_route_in_training_and_another_in_prediction():
    @frozen
    class stays_at_first(ta.contracts.Missing):
        def route(self, branches):
            return branches.largest(branches.weight * 0, stay_on_tie=True)

        def fallback(self, children):
            return children.spread()

    tree = ta.grow(X, Y, stump(stays_at_first()))
    assert [node.rows for node in ta.walk(tree)] == [6, 3, 2]
    check_tree(tree, X, Y)


@pytest.mark.parametrize("policy", POLICIES)
def test_raising_a_refit_and_the_loss_of_the_algorithm_are_allowed_for(policy):
    first, second = noisy(0, 60, gaps=0.2), noisy(1, 60, gaps=0.2)
    tree = ta.grow(*first, ta.cart(missing=policy, stop="max_depth(4)"))
    check_tree(ta.prune(tree, "error_based", *first), *first)
    check_tree(ta.edits.refit(tree, *second), *second)
    check_tree(ta.Tree(tree.root, tree.schema), *first)
