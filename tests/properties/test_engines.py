"""How a tree is computed never shows in it: scan or NumPy, compiled or not, on any threads."""

from functools import partial

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given

import treealgo as ta
from tests.properties.effort import effort
from treealgo import threads as workers
from treealgo.compiling import compiled
from treealgo.engine import shards
from treealgo.engine.exact import scanning
from treealgo.testing import strategies
from treealgo.testing.examples import drawn


@ta.impurity
def gini(p):
    return 1 - (p**2).sum(-1)


@ta.impurity
def entropy(p):
    return -(p * np.log2(np.where(p > 0, p, 1))).sum(-1)


@ta.impurity(statistic=ta.criteria.squared_error.statistic)
def squared_error(means):
    return means[..., 2] - means[..., 1] ** 2


REBUILT = {"gini": gini, "entropy": entropy, "squared_error": squared_error}


def large_table(rows, *, regression=False, gaps=True):
    random = np.random.default_rng(rows)
    X = {f"x{i}": random.normal(size=rows).round(1 + i % 3) for i in range(9)}
    signal = X["x0"] + X["x1"] * X["x2"] + random.normal(size=rows)
    X["colour"] = random.choice(list("pqrst"), rows)
    for name in ("x0", "x2") if gaps else ():
        X[name][random.random(rows) < 0.05] = np.nan
    return X, signal if regression else np.digitize(signal, [-1, 1])


def assert_same_with_scores(one, other):
    assert one == other
    scores = [[getattr(node, "score", 0) for node in ta.walk(tree)] for tree in (one, other)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-7, abs=1e-9 * one.root.impurity)


@pytest.mark.parametrize("name", REBUILT)
@pytest.mark.parametrize("missing", ["better_side", "fractional"])
def test_a_formula_rebuilt_through_impurity_grows_the_tree_of_its_scan(name, missing, path):
    tables = strategies.tables(task=REBUILT[name].statistic.task)
    for table in drawn(tables, *effort(8, name, missing, path).values()):
        trees = (table.grow(ta.cart(criterion=c, missing=missing)) for c in (name, REBUILT[name]))
        assert_same_with_scores(*trees)


@pytest.mark.parametrize("name", REBUILT)
@pytest.mark.parametrize("plain", [True, False], ids=["plain", "gaps and weights"])
def test_a_rebuilt_formula_grows_the_same_tree_of_many_hundred_nodes(name, plain):
    X, y = large_table(2000, regression=name == "squared_error", gaps=not plain)
    weights = None if plain else np.random.default_rng(0).choice([0.1, 1, 7], len(y))
    with compiled(True):
        one, other = (
            ta.grow(X, y, ta.cart(criterion=each), weights=weights)
            for each in (name, REBUILT[name])
        )
    assert len(list(ta.walk(one))) > 500
    assert_same_with_scores(one, other)


def lopsided(p):
    return np.sqrt(p[..., 0] * p[..., 1:].sum(-1)) + np.sin(9 * p[..., -1])


def without_the_scan(grow):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scanning, "_MOST_SUMS", 0)
        return grow()


@given(strategies.tables(max_classes=5), strategies.algorithms())
def test_the_scan_of_an_impurity_grows_the_tree_of_its_histograms(table, algorithm):
    grow = partial(table.grow, evolve(algorithm, criterion=ta.impurity(lopsided)))
    assert grow() == without_the_scan(grow)


@pytest.mark.parametrize("missing", ["better_side", "own_branch", "fractional", "surrogates"])
@pytest.mark.parametrize("stop", ["pure", "min_leaf_size(9)", "min_leaf_weight(30)"])
def test_the_scan_of_an_impurity_keeps_to_size_limits_with_missing_values(missing, stop):
    X, y = large_table(1500)
    X["x2"][(y == 2) & (X["x3"] > 0)] = np.nan
    weights = np.random.default_rng(0).choice([0.1, 1, 7], len(y))
    algorithm = ta.cart(criterion=entropy, missing=missing, stop=stop)
    grow = partial(ta.grow, X, y, algorithm, weights=weights)
    with compiled(True):
        assert_same_with_scores(grow(), without_the_scan(grow))


@given(strategies.tables(), strategies.algorithms())
def test_compiled_kernels_grow_the_tree_that_interpreted_ones_do(table, algorithm):
    with compiled(False):
        interpreted = table.grow(algorithm)
    with compiled(True):
        assert table.grow(algorithm) == interpreted


@given(strategies.tables(), strategies.algorithms())
def test_threads_change_nothing_even_when_the_smallest_jobs_are_shared(table, algorithm):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers, "WORTH_SHARING", 0)
        assert table.grow(algorithm, threads=3) == table.grow(algorithm, threads=1)


@pytest.mark.parametrize(
    "algorithm",
    [
        ta.cart(),
        ta.cart(criterion=gini, stop="max_depth(5)"),
        ta.cart(max_bins=32, stop="max_depth(8)"),
        ta.c45(stop="max_depth(6)"),
        ta.rpart(criterion="squared_error", cp=0.001),
    ],
    ids=["cart", "numpy", "bins", "c45", "rpart"],
)
def test_any_number_of_threads_gives_one_tree_above_the_size_where_they_start(
    algorithm, monkeypatch
):
    monkeypatch.setattr(shards, "_LEAST_ROWS", 1000)
    regression = algorithm.criterion.statistic.task == "regression"
    X, y = large_table(workers.WORTH_SHARING // 8, regression=regression)
    with compiled(True):
        alone, *shared = (ta.grow(X, y, algorithm, threads=threads) for threads in (1, 2, 5))
    assert shared == [alone, alone]
