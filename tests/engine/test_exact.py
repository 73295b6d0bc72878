"""Exact search: how work is divided never shows in the tree."""

import numpy as np
import pytest

import treealgo as ta
from treealgo.compiling import compiled
from treealgo.engine.exact import partition, scanning, sorting


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(1)
    X = {f"x{i}": random.integers(0, 40, 400).astype(float) for i in range(3)}
    y = (X["x0"] + X["x1"] + random.normal(0, 9, 400)) // 30
    X["x1"][random.random(400) < 0.3] = np.nan
    X["z"] = random.choice(np.array([*"abcd", None]), 400)
    return X, y


@pytest.mark.parametrize(
    "algorithm",
    [
        "id3",
        "c45(prune=None)",
        "cart",
        "rpart(cp=0, minsplit=6)",
        "cart(criterion=twoing)",
        "cart(criterion=squared_error, stop=max_leaves(20))",
        "cart(selector=subsample(2, seed=1))",
    ],
)
def test_tiny_batches_and_blocks_give_the_same_tree(mixed, algorithm, monkeypatch):
    with compiled(True):
        whole = ta.grow(*mixed, algorithm)
        monkeypatch.setattr(partition, "_MOST_OFFERS", 12)
        monkeypatch.setattr(partition, "_MOST_ENTRIES", 1)
        monkeypatch.setattr(partition, "BLOCK", 100)
        monkeypatch.setattr("treealgo.engine.histograms.BLOCK", 60)
        monkeypatch.setattr("treealgo.engine.candidates.BLOCK", 60)
        assert ta.grow(*mixed, algorithm) == whole
    assert len(list(ta.leaves(whole))) >= 15


@pytest.mark.parametrize(
    "algorithm",
    [
        "id3",
        "c45",
        "cart(stop=min_leaf_size(3))",
        "cart(criterion=twoing, missing=fractional)",
        "cart(criterion=squared_error)",
        "cart(criterion=absolute_error, stop=max_depth(4))",
        "rpart(cp=0, minsplit=6)",
    ],
)
def test_keys_sorted_on_demand_give_the_tree_of_presorted_ones(mixed, algorithm, monkeypatch):
    X, y = mixed
    X = X | {"fine": np.random.default_rng(0).normal(y, 2)}
    with compiled(True):
        presorted = ta.grow(X, y, algorithm)
        monkeypatch.setattr(scanning, "searches_few_features", lambda *_: True)
        assert ta.grow(X, y, algorithm) == presorted


@pytest.mark.parametrize("values", [2, 3, 4, 255, 256, 257, 2047, 2048, 2049, 5000])
def test_a_sort_on_demand_puts_missing_values_last_for_any_number_of_codes(values, monkeypatch):
    random = np.random.default_rng(values)
    x = random.permutation(np.arange(6000) % values).astype(float)
    y = (x / values + random.normal(0, 0.2, 6000)) > 0.5
    X, y = {"x": np.append(x, [np.nan] * 50)}, np.append(y, [True] * 50)
    with compiled(True):
        presorted = ta.grow(X, y, "cart(stop=max_depth(9))")
        monkeypatch.setattr(scanning, "searches_few_features", lambda *_: True)
        assert ta.grow(X, y, "cart(stop=max_depth(9))") == presorted


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain_ratio"])
@pytest.mark.parametrize("stop", ["pure", "min_leaf_size(4)", "min_leaf_weight(6.5)"])
@pytest.mark.parametrize("most_times", [1, 4])
def test_the_scans_on_whole_counts_agree_with_the_scan_of_any_weights(
    criterion, stop, most_times, monkeypatch
):
    random = np.random.default_rng(most_times)
    few = random.integers(0, 6, (500, 3))
    sparse = random.random((500, 3)) * (random.random((500, 3)) < [0.05, 0.3, 0.6])
    X = np.hstack([few, sparse])
    y = np.digitize(few[:, 0] + 5 * sparse.sum(1) + random.normal(0, 2, 500), [3, 6])
    weights = random.integers(1, most_times + 1, 500)
    # C4.5's charge for a cut depends on how many were tried.
    numeric = ta.splitters.threshold(by_gain=criterion == "gain_ratio")
    algorithm = ta.cart(criterion=criterion, stop=stop, numeric=numeric)

    def grow():
        with compiled(True):
            tree = ta.grow(X, y, algorithm, weights=weights)
        return tree, [getattr(node, "score", 0) for node in ta.walk(tree)]

    swept = grow()
    monkeypatch.setattr(scanning, "searches_few_features", lambda *_: True)
    monkeypatch.setattr(scanning, "_CELLS_FOR_A_KEY", 10**6)
    tallied = grow()
    monkeypatch.setattr(scanning, "_MOST_TIMES", 0)
    tree, scores = grow()
    assert swept == (tree, pytest.approx(scores))
    assert tallied == (tree, pytest.approx(scores))
    assert len(list(ta.leaves(tree))) > 20


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("algorithm", ["cart", "cart(criterion=entropy, stop=min_leaf_size(3))"])
def test_a_sparse_table_gives_the_trees_of_presorted_keys(algorithm, is_compiled, monkeypatch):
    random = np.random.default_rng(0)
    X = random.random((150, 12)).round(1) * (random.random((150, 12)) < 0.1)
    y = np.digitize(X[:, :8].sum(1) + random.normal(0, 0.2, 150), [0.2, 0.7])
    weights = random.poisson(1, (3, 150))
    with compiled(is_compiled):
        tallied = ta.grow_many(X, y, algorithm, weights=weights)
        monkeypatch.setattr(scanning, "_SPARSE", 1000)
        assert ta.grow_many(X, y, algorithm, weights=weights) == tallied
    assert len(list(ta.leaves(tallied[0]))) > 8


@pytest.mark.parametrize("is_compiled", [False, True])
def test_long_columns_sort_as_short_ones_do(mixed, is_compiled, monkeypatch):
    X, y = mixed
    random = np.random.default_rng(2)
    signed = random.normal(size=400) * 10.0 ** random.integers(-30, 30, 400)
    signed[:4] = -3e38, 3e38, -0.0, 0.0
    X = X | {"signed": signed, "close": 1 + random.random(400) * 1e-5, "same": np.ones(400)}
    with compiled(is_compiled):
        short = [ta.grow({name: X[name]}, y) for name in X]
        monkeypatch.setattr(sorting, "_MANY_ROWS", 1)
        assert [ta.grow({name: X[name]}, y) for name in X] == short


@pytest.mark.parametrize(
    "values",
    [
        1 + np.arange(12) * 1e-13,
        np.arange(12) + 2**40,
        np.arange(12, dtype=np.uint64) + np.uint64(2**63),
        -np.arange(12) * 1e-300,
        np.linspace(-1, 1, 12) * 1e300,
        np.array([-np.inf, *np.linspace(-1, 1, 10), np.inf], np.float32),
    ],
)
def test_values_that_share_a_single_precision_image_are_told_apart(values):
    order = np.random.default_rng(0).permutation(12)
    X, y = {"x": values[order]}, order % 2
    tree = ta.grow(X, y)
    assert len(list(ta.leaves(tree))) == 12
    assert (ta.predict(tree, X) == y).all()


def test_the_two_zeros_are_one_value():
    assert ta.grow({"x": [-0.0, 0.0]}, [0, 1]).root.reason == "inseparable"


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(0.1, 0.2, 0.15), (42.3, 42.4, 42.35), (-0.3, 0.3, 0.0), (1e20, 3e20, 2e20)],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_midpoint_has_no_digits_that_only_rounding_put_there(low, high, cut, dtype):
    assert ta.grow({"x": np.array([low, high], dtype)}, [0, 1]).root.test.value == cut


@pytest.mark.parametrize(
    ("algorithm", "x", "reason"),
    [
        ("cart", [1, 1, 1, 1], "inseparable"),
        ("cart(stop=min_leaf_size(2))", [1, 2, 2, 2], "min_leaf_size(2)"),
        ("cart(stop=max_depth(0))", [1, 2, 3, 4], "max_depth(0)"),
        ("cart(stop=max_leaves(1))", [1, 2, 3, 4], "max_leaves(1)"),
        ("id3", [1, 2, 1, 2], "no_gain()"),
        ("c45(prune=None)", [1, 2, 1, 2], "gain_ratio"),
    ],
)
def test_a_leaf_names_what_stopped_it(algorithm, x, reason):
    assert ta.grow({"x": x}, [0, 0, 1, 1], algorithm).root.reason == reason
