"""What would take memory out of proportion to the table is refused before it is made."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from attrs import evolve

import treealgo as ta
from treealgo.compiling import compiled
from treealgo.engine import limits
from treealgo.engine.exact import partition
from treealgo.model.tree import leaf_count


def levelled(rows, levels, *, columns=1, gaps=0.0, classes=2, ordered=False):
    """Columns of many levels, and a target that mostly follows the first."""
    random = np.random.default_rng(0)
    codes = random.integers(0, levels, (columns, rows))
    y = random.integers(0, classes, levels)[codes[0]]
    y = np.where(random.random(rows) < 0.8, y, random.integers(0, classes, rows))
    codes[random.random(codes.shape) < gaps] = -1
    X = {
        f"c{number}": pd.Categorical.from_codes(each, range(levels), ordered=ordered)
        for number, each in enumerate(codes)
    }
    return pd.DataFrame(X), pd.Categorical(y)


@pytest.fixture(autouse=True)
def compiling():
    with compiled(True):
        yield


@pytest.fixture
def small_limit(monkeypatch):
    """Only the allowance for the size of the table is left, so small tables reach it."""
    monkeypatch.setattr(limits, "MOST_BYTES", 0)


@pytest.mark.parametrize("algorithm", ["c45", "id3(missing=fractional)"])
def test_gaps_spread_over_thousands_of_branches_are_refused(algorithm):
    with pytest.raises(ta.DataError, match=r"lack column 'c0' \(10,000 levels\).*own_branch"):
        ta.grow(*levelled(100_000, 10_000, gaps=0.2), algorithm)


def test_spread_rows_are_counted_on_bins_too(small_limit):
    algorithm = ta.id3(missing="fractional", numeric="threshold(max_bins=8)")
    with pytest.raises(ta.DataError, match="go down every branch"):
        ta.grow(*levelled(2000, 400, gaps=0.3), algorithm)


def test_parts_of_rows_count_until_the_end_only_for_a_pruner_that_holds_them(
    small_limit, monkeypatch
):
    monkeypatch.setattr(partition, "_MOST_ENTRIES", 1)
    X, y = levelled(2000, 6, columns=5, gaps=0.5)
    algorithm = ta.id3(missing="fractional", stop="max_depth(3)")
    assert ta.depth(ta.grow(X, y, algorithm)) == 3
    with pytest.raises(ta.DataError, match="go down every branch"):
        ta.grow(X, y, evolve(algorithm, prune="error_based"))


def test_parts_of_rows_cost_more_in_a_wide_table_only_if_they_are_searched(small_limit):
    X, y = levelled(1000, 100, gaps=0.3)
    X = X.assign(**{f"x{number}": 0.0 for number in range(30)})
    assert ta.depth(ta.grow(X, y, "id3(missing=fractional, stop=max_depth(1))")) == 1
    with pytest.raises(ta.DataError, match="to search in 31 columns"):
        ta.grow(X, y, "id3(missing=fractional)")


def test_millions_of_empty_branches_are_refused():
    with pytest.raises(ta.DataError, match=r"no row takes.*\(5,000 levels\).*unused levels"):
        ta.grow(*levelled(100_000, 5000, columns=3), "id3")


def test_forks_that_a_leaf_budget_refuses_do_not_count(small_limit):
    X, y = levelled(4000, 200, columns=2)
    with pytest.raises(ta.DataError, match="no row takes"):
        ta.grow(X, y, "id3")
    assert leaf_count(ta.grow(X, y, "id3(stop=max_leaves(500))")) == 399
    assert leaf_count(ta.grow(X, y, "id3(stop=max_leaves(100))")) == 1


def test_cuts_that_each_list_thousands_of_ordered_levels_are_refused(small_limit):
    X, y = levelled(2000, 2000, ordered=True)
    with pytest.raises(ta.DataError, match=r"each cut of column 'c0'.*as numbers"):
        ta.grow(X, y)
    assert ta.depth(ta.grow({"c0": X["c0"].cat.codes}, y)) > 5


def test_a_long_chain_of_one_level_against_the_rest_is_refused(small_limit):
    with pytest.raises(ta.DataError, match=r"already list .* column 'c0'.*max_depth"):
        ta.grow(*levelled(1000, 1000), "cart(categorical=one_vs_rest)")


def test_many_nodes_of_many_classes_are_refused(small_limit):
    X, y = {"x": np.arange(1000)}, pd.Categorical(np.arange(1000) % 200)
    with pytest.raises(ta.DataError, match=r"nodes, each with 202 sums.*min_leaf_size"):
        ta.grow(X, y)
    assert ta.depth(ta.grow(X, y, "cart(stop=min_leaf_size(20))")) > 1


def test_a_histogram_of_many_values_and_classes_is_refused():
    x = np.arange(100_000)
    with pytest.raises(ta.DataError, match=r"'x' has up to 100,000 values.*max_bins=255"):
        ta.grow({"x": x}, pd.Categorical(x % 1000), "cart(criterion=twoing)")


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45", "j48", "rpart(cp=0)"])
def test_an_ordinary_table_is_within_its_allowance_at_any_size(algorithm, small_limit):
    X, y = levelled(3000, 8, columns=4, gaps=0.05, classes=5)
    assert leaf_count(ta.grow(X, y, algorithm)) >= 4


def test_a_tree_of_many_classes_takes_little_more_than_a_pointer_for_each_count():
    random = np.random.default_rng(0)
    X, y = {"x": np.arange(1500)}, pd.Categorical(random.permutation(1500) % 500)
    ta.grow(X, y, "cart(stop=max_depth(2))")  # Compiling takes memory too.
    tracemalloc.start()
    try:
        tree = ta.grow(X, y)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 10 * 500 * len(list(ta.walk(tree)))
    assert tree.root.counts == (3.0,) * 500
    assert (ta.predict(tree, X) == y).all()


@pytest.mark.parametrize("algorithm", ["id3", "rpart(cp=0)", "cart(stop=max_leaves(20))"])
def test_the_size_of_blocks_does_not_show_in_the_tree(algorithm, monkeypatch):
    X, y = levelled(600, 12, columns=3, gaps=0.1, classes=3)
    whole = ta.grow(X, y, algorithm)
    monkeypatch.setattr(partition, "_MANY_SUMS", 0)
    assert ta.grow(X, y, algorithm) == whole
