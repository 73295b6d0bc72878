import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from tests.engine.binned.cases import ALGORITHMS, arguments, binned, mixed_table
from treealgo.compiling import compiled
from treealgo.engine import shards
from treealgo.engine.binned import binning, grids
from treealgo.stopping import max_depth
from treealgo.testing import strategies

TABLE = mixed_table(600)

each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
either_weighting = pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])


def grown(table, algorithm, weighted=False, **options):
    X, y, weights = arguments(table, algorithm, weighted=weighted)
    return ta.grow(X, y, algorithm, weights=weights, **options)


@each_algorithm
@either_weighting
def test_with_a_bin_for_each_value_the_tree_is_the_exact_one(algorithm, weighted):
    exact = grown(TABLE, algorithm, weighted)
    assert ta.depth(exact) > 1
    assert grown(TABLE, binned(algorithm, len(TABLE)), weighted) == exact


@given(st.data(), st.sampled_from(["classification", "regression"]))
def test_any_algorithm_on_any_small_table_grows_the_exact_tree(data, task):
    table = data.draw(strategies.tables(task=task))
    algorithm = data.draw(strategies.algorithms(task=task).filter(lambda a: not a.criterion.raw))
    assert table.grow(binned(algorithm, 255)) == table.grow(algorithm)


@each_algorithm
@either_weighting
def test_row_order_threads_and_batches_do_not_change_the_tree(algorithm, weighted, monkeypatch):
    expected = grown(TABLE, binned(algorithm, 8), weighted, threads=1)
    monkeypatch.setattr(shards, "_LEAST_ROWS", 1)
    monkeypatch.setattr(grids, "MOST_BYTES", 4_000)
    in_order = TABLE.sort_values("amount")
    assert grown(in_order, binned(algorithm, 8), weighted, threads=5) == expected


@pytest.mark.parametrize("name", ["c45", "cart", "regression with surrogates"])
def test_interpreted_kernels_grow_the_same_tree(name):
    trees = []
    for choice in (False, True):
        with compiled(choice):
            trees.append(grown(TABLE[:120], binned(ALGORITHMS[name], 8)))
    assert trees[0] == trees[1]


def test_a_column_is_cut_only_between_its_quantiles():
    x = np.arange(1000.0)
    tree = ta.grow({"x": x}, x // 10 % 7, ta.cart(max_bins=4))
    cuts = {node.test.value for node in ta.walk(tree) if node.children}
    assert cuts == {249.5, 499.5, 749.5}


@pytest.mark.parametrize("values", [255, 256, 257])
def test_gaps_keep_a_code_of_their_own_at_the_limit_of_a_byte(values):
    x = np.append(np.arange(values), np.nan)
    y = np.append(np.arange(values) % 50 == 0, True)
    assert ta.grow({"x": x}, y, ta.cart(max_bins=values)) == ta.grow({"x": x}, y)


def test_training_rows_are_predicted_in_the_leaves_that_counted_them():
    table = TABLE.drop(columns=["amount", "weight"])
    tree = ta.grow(table, "label", ta.cart(max_bins=5))
    nodes = list(ta.walk(tree))
    arrivals = np.bincount(ta.apply(tree, table), minlength=len(nodes))
    assert arrivals.tolist() == [0 if node.children else node.rows for node in nodes]


def test_whole_weights_act_as_repeated_rows():
    times = np.random.default_rng(0).integers(0, 4, len(TABLE))
    X, y, algorithm = TABLE[["fine", "size"]], TABLE["label"], ta.cart(max_bins=6)
    weighted = ta.grow(X, y, algorithm, weights=times)
    repeated = ta.grow(X.loc[X.index.repeat(times)], y.repeat(times), algorithm)
    facts = [
        [(getattr(node, "test", None), node.counts) for node in ta.walk(tree)]
        for tree in (weighted, repeated)
    ]
    assert facts[0] == facts[1]


@pytest.mark.parametrize("X", [{}, {"x": [None, None]}, {"x": [1, 1]}])
def test_a_table_with_nothing_to_split_on_gives_a_leaf(X):
    assert ta.grow(X, ["a", "b"], ta.cart(max_bins=4)).root.reason == "inseparable"


@each_algorithm
@either_weighting
def test_sorted_codes_give_the_tree_that_grids_do(algorithm, weighted, monkeypatch):
    expected = grown(TABLE, binned(algorithm, 8), weighted)
    monkeypatch.setattr(binning.Bins, "suit_grids", lambda *_: False)
    assert grown(TABLE, binned(algorithm, 8), weighted) == expected


def test_many_bins_and_classes_need_no_grid():
    x = np.arange(60_000)
    tree = ta.grow({"x": x}, pd.Categorical(x // 60), ta.cart(max_bins=60_000, stop=max_depth(1)))
    assert tree.root.test.value == 59.5


def test_grids_too_large_to_hold_are_refused(monkeypatch):
    monkeypatch.setattr(binning.Bins, "suit_grids", lambda *_: True)  # As on Dask.
    x = np.arange(60_000)
    with pytest.raises(ta.DataError, match=r"1,144 MiB.*'x' has the most bins"):
        ta.grow({"x": x}, x % 5000, ta.cart(max_bins=60_000))


def test_the_offers_at_a_node_come_from_the_bins_of_the_whole_table():
    x = np.arange(1000.0)
    algorithm = ta.cart(max_bins=4)
    y = (x > 100).astype(int) + 2 * (x >= 500)
    (offer,) = ta.explain(ta.grow({"x": x}, y, algorithm), {"x": x}, y, node=1).offers
    assert offer.test.value == 249.5
