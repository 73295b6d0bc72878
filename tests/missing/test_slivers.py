"""Rows that are spread do not multiply the leaves."""

import numpy as np
import pytest
from attrs import evolve, frozen

import treealgo as ta
from tests.pruning.samples import forks, noisy, size
from treealgo.engine import shards
from treealgo.testing import brute_force, check_tree

ROWS = 80
X, Y = noisy(0, ROWS, gaps=0.3)
AMOUNT = noisy(0, ROWS, gaps=0.3, classes=0)[1]
UNEVEN = np.random.default_rng(0).lognormal(size=ROWS)
CART = ta.cart(missing="fractional")


@frozen
class everywhere(ta.contracts.Missing):
    def route(self, branches):
        return branches.spread()


@pytest.mark.parametrize(
    ("algorithm", "y"),
    [
        (CART, Y),
        (ta.Algorithm(missing=everywhere()), Y),
        (ta.id3(missing="fractional"), Y),
        (evolve(CART, criterion="twoing"), Y),
        (evolve(CART, criterion="squared_error"), AMOUNT),
        (ta.cart(missing="fractional", max_bins=16), Y),
    ],
    ids=["cart", "own policy", "id3", "numpy", "regression", "bins"],
)
def test_a_split_needs_a_row_in_two_branches_at_any_scale_of_the_weights(algorithm, y):
    tree = ta.grow(X, y, algorithm)
    assert size(tree) <= ROWS
    assert "slivers" in {leaf.reason for leaf in ta.leaves(tree)}
    assert all(node.weight >= 2 - 1e-9 for node in ta.walk(tree) if node.children)
    for scale in (1e-9, 1e9):
        assert forks(ta.grow(X, y, algorithm, weights=np.full(ROWS, scale))) == forks(tree)


def test_with_equal_weights_it_is_the_tree_of_a_least_leaf_weight_which_can_also_lift_it():
    tree, stated, lifted = (
        ta.grow(X, Y, ta.cart(missing="fractional", stop=stop))
        for stop in (None, "min_leaf_weight(1)", "min_leaf_weight(0)")
    )
    assert forks(tree) == forks(stated)
    assert size(lifted) > 2 * ROWS


@pytest.mark.parametrize("max_bins", [None, 16])
def test_the_oracle_and_the_laws_agree_under_uneven_weights(max_bins, monkeypatch):
    monkeypatch.setattr(shards, "_LEAST_ROWS", 10)
    algorithm = ta.cart(missing="fractional", max_bins=max_bins)
    tree = ta.grow(X, Y, algorithm, weights=UNEVEN, threads=3)
    plain = brute_force(X, Y, algorithm, weights=UNEVEN)
    assert size(tree) < 2 * ROWS
    assert forks(tree) == forks(plain)
    assert [leaf.reason for leaf in ta.leaves(tree)] == [leaf.reason for leaf in ta.leaves(plain)]
    check_tree(tree, X, Y, weights=UNEVEN)


def test_a_table_without_gaps_is_fitted_to_its_lightest_row():
    complete, y = noisy(0, ROWS)
    weights = UNEVEN**8
    assert forks(ta.grow(complete, y, CART, weights=weights)) == forks(
        ta.grow(complete, y, weights=weights)
    )


def test_a_light_whole_row_is_split_off_beside_parts_of_heavy_ones():
    table = {"x": [1, 2, 3, 4, 5, None]}
    tree = ta.grow(table, list("abbccc"), CART, weights=[1e-3, 1, 1, 1, 1, 1])
    assert ta.predict(tree, table)[:5].tolist() == list("abbcc")


def test_c45_counts_a_heavy_row_as_many_cases_even_where_it_is_spread():
    repeated = {name: cells * 6 for name, cells in X.items()}
    weighted = ta.grow(X, Y, ta.c45(prune=None), weights=[6] * ROWS)
    assert forks(weighted) == forks(ta.grow(repeated, np.tile(Y, 6), ta.c45(prune=None)))


def test_explain_passes_over_the_same_slivers():
    tree = ta.grow(X, Y, CART)
    leaf = [getattr(node, "reason", "") for node in ta.walk(tree)].index("slivers")
    offers = ta.explain(tree, X, Y, node=leaf).offers
    assert {offer.reason for offer in offers} - {"inseparable"} == {"slivers"}


def test_a_leaf_that_could_be_split_may_not_blame_slivers():
    tree = ta.grow(X, Y, CART)
    first, second = tree.root.children
    damaged = evolve(tree.root, children=(first.as_leaf("slivers"), second))
    with pytest.raises(AssertionError, match="The law purity"):
        check_tree(evolve(tree, root=damaged), X, Y)
