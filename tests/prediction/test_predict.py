import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given

import treealgo as ta
from tests.handmade import (
    cases,
    chain,
    complete,
    fork,
    leaf,
    naive_apply,
    naive_ends,
    rows_of,
    tree_of,
)
from treealgo.compiling import compiled
from treealgo.model.schema import Column

COLOUR = Column("colour", "categorical", ("blue", "green", "red"))
A, B = leaf("a", 3, 0), leaf("b", 0, 1)


@pytest.fixture(params=[False, True], ids=["interpreted", "compiled"], scope="module")
def engine(request):
    return lambda: compiled(request.param)


def naive_answer(tree, path):
    if not tree.classes:
        return np.array([path[-1].prediction])
    counts = next((node.counts for node in reversed(path) if any(node.counts)), None)
    if counts is None:
        return np.full(len(tree.classes), 1 / len(tree.classes))
    adjusted = np.multiply(counts, tree.schema.costs.prior_factors or 1)
    return adjusted / adjusted.sum()


def naive_prediction(tree, ends, answer):
    if not ends[0][2]:
        return ends[0][0][-1].prediction
    if not tree.classes:
        return pytest.approx(answer[0], rel=1e-12, abs=1e-15)
    costs = answer @ (tree.schema.costs.loss or 1 - np.eye(len(answer)))
    return tree.classes[np.flatnonzero(costs <= costs.min() + 1e-12)[0]]


@given(cases())
def test_any_tree_sends_each_row_where_its_forks_say(engine, case):
    tree, rows = case.tree, rows_of(case.columns)
    ends = [naive_ends(tree, row) for row in rows]
    answers = [sum(part * naive_answer(tree, path) for path, part, _ in each) for each in ends]
    with engine():
        expected = [naive_prediction(tree, *pair) for pair in zip(ends, answers, strict=True)]
        assert ta.predict(tree, case.columns).tolist() == expected
        assert ta.apply(tree, case.columns).tolist() == [naive_apply(tree, row) for row in rows]
        if tree.classes:
            np.testing.assert_allclose(ta.predict_proba(tree, case.columns), answers, atol=1e-12)


@given(cases())
def test_every_sort_of_table_gets_the_same_predictions(case):
    tree, columns = case.tree, case.columns
    arrays = {name: pa.array(cells, case.storage[name]) for name, cells in columns.items()}
    plain_rows = [list(row.values()) for row in rows_of(columns)]
    tables = [
        arrays,
        {name: pl.Series(array) for name, array in arrays.items()},
        pd.DataFrame({name: pd.arrays.ArrowExtensionArray(x) for name, x in arrays.items()}),
        pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()}),
        rows_of(columns),
        plain_rows,
        np.array(plain_rows, object),
    ]
    expected = ta.predict(tree, columns).tolist()
    for table in tables:
        assert ta.predict(tree, table).tolist() == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64, ">f8", np.float16, np.int8, np.uint64])
def test_arrays_of_any_type_and_layout_are_read_by_position(engine, dtype):
    features = Column("unused", "numeric"), Column("x", "numeric")
    tree = tree_of(fork(ta.Threshold("x", 2.5), A, B), *features)
    X = np.array([[9, 2], [0, 3], [9, 1]], dtype)
    with engine():
        assert ta.predict(tree, X).tolist() == ["a", "b", "a"]
        assert ta.predict(tree, np.asfortranarray(X)).tolist() == ["a", "b", "a"]


def test_float32_values_are_not_compared_in_float32(engine):
    tree = tree_of(fork(ta.Threshold("x", 0.1), A, B))
    with engine():
        assert ta.predict(tree, np.float32([[0.1]])).tolist() == ["b"]


def test_an_unseen_level_of_an_ordered_column_takes_the_unseen_route(engine):
    size = Column("size", "ordered", ("S", "M", "L"))
    tree = tree_of(fork(ta.Threshold("size", "S"), A, B, missing=0, unseen=1), size)
    with engine():
        assert ta.predict(tree, {"size": ["S", "M", "XS", None]}).tolist() == ["a", "b", "b", "a"]


def test_a_spread_row_gets_the_weighted_mean_of_its_leaves(engine):
    root = fork(ta.Threshold("x", 0), leaf(8.0, weight=3), leaf(0.0, weight=1), missing="spread")
    with engine():
        assert ta.predict(tree_of(root, classes=()), [[math.nan], [1]]).tolist() == [6, 0]


def test_priors_and_losses_decide_a_spread_row():
    root = fork(ta.Threshold("x", 0), leaf("a", 3, 1), leaf("a", 3, 1), missing="spread")
    weighed = tree_of(root, prior_factors=(1, 9))
    assert ta.predict_proba(weighed, [[None]]).tolist() == [[0.25, 0.75]]
    assert ta.predict(weighed, [[None]]).tolist() == ["b"]
    assert ta.predict(tree_of(root, loss=((0, 1), (4, 0))), [[None]]).tolist() == ["b"]


def test_apply_takes_the_first_of_two_branches_whose_weights_differ_only_by_rounding():
    root = fork(ta.Threshold("x", 0), leaf("a", 0.3, 0), leaf("b", 0.1, 0.2), missing="spread")
    assert ta.apply(tree_of(root), [[None]]).tolist() == [1]


def test_an_empty_branch_answers_as_its_parent_does():
    groups = ta.Groups("colour", (("blue",), ("green",), ("red",)))
    tree = tree_of(fork(groups, A, leaf("a", 0, 0), B), COLOUR)
    assert ta.predict_proba(tree, {"colour": ["green"]}).tolist() == [[0.75, 0.25]]


@pytest.mark.parametrize(
    "classes",
    [(1, 2), (False, True), (1.0, 2.0), (1, 2.5), (0, 2**64 - 1), (date.min, date.max), ("", "a")],
)
def test_labels_keep_their_type(classes):
    root = fork(ta.Threshold("x", 0), leaf(classes[0], 1, 0), leaf(classes[1], 0, 1))
    predicted = ta.predict(tree_of(root, classes=classes), [[0], [1]]).tolist()
    assert repr(predicted) == repr(list(classes))


@pytest.mark.parametrize("X", [[], {"x": []}, np.empty((0, 1)), pl.DataFrame({"x": []})])
@pytest.mark.parametrize("threads", [None, 2])
def test_no_rows_give_empty_arrays(X, threads):
    assert ta.predict(chain(2), X, threads=threads).shape == (0,)
    assert ta.predict_proba(chain(2), X, threads=threads).shape == (0, 2)


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_many_rows_keep_their_order_across_blocks_and_threads(threads):
    x = np.random.default_rng(0).integers(0, 16, 70_001).astype(float)
    x[::1000] = np.nan
    expected = np.where(x % 2 == 1, "b", "a").tolist()
    for X in (x[:, None], {"x": x}):
        with compiled(True):
            assert ta.predict(complete(4, "spread"), X, threads=threads).tolist() == expected


def test_callers_may_share_a_tree_between_threads():
    tree, X = complete(5), np.arange(32.0)[:, None]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: ta.predict(tree, X).tolist(), range(8)))
    assert results == [["a", "b"] * 16] * 8


def test_a_tree_3000_deep_spreads_a_row_over_every_leaf(engine):
    with engine():
        probabilities = ta.predict_proba(chain(3000, "spread"), [[None], [2999]])
    np.testing.assert_allclose(probabilities, [[1501 / 3001, 1500 / 3001], [0, 1]])


def test_predicting_changes_neither_the_tree_nor_the_rows():
    tree, X = chain(2, "spread"), np.array([[0.0], [np.nan]])
    before = pickle.dumps((tree, X))
    ta.predict(tree, X)[:] = "z"
    ta.predict_proba(tree, X)[:] = 9
    assert pickle.dumps((tree, X)) == before
    assert ta.predict_proba(tree, X)[0].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"z": [1]}, "no column 'x'"),
        (np.zeros((2, 3)), "3 columns and the tree has 1 features"),
        (np.zeros(3), "reshape"),
        ({"x": ["high"]}, "'x' should hold numeric values, and row 0 holds 'high'"),
        ({"x": 1.0}, "for one row, pass a list"),
    ],
)
def test_rows_that_do_not_fit_the_tree_are_refused(X, message):
    with pytest.raises(ta.DataError, match=message):
        ta.predict(chain(1), X)


@pytest.mark.parametrize(
    "root",
    [
        fork(ta.Threshold("x", 0), A),
        fork(ta.Threshold("x", 0), A, B, missing=2),
        fork(ta.Intervals("x", (0, 1)), A, B),
        fork(ta.Threshold("x", 0), A, B, surrogates=(ta.Surrogate(ta.Presence("x"), (5,), 1, 1),)),
    ],
)
def test_a_fork_that_lacks_a_child_is_refused(engine, root):
    with engine(), pytest.raises(ta.ArgumentError, match="child that it does not have"):
        ta.predict(tree_of(root), [[0]])


def test_arguments_that_make_no_sense_are_refused():
    with pytest.raises(ta.ArgumentError, match="no class probabilities"):
        ta.predict_proba(tree_of(leaf(1.0, weight=1), classes=()), [[0]])
    with pytest.raises(ta.ArgumentError, match="Expected a tree"):
        ta.predict([[0]], chain(1))
    with pytest.raises(ta.ArgumentError, match="threads"):
        ta.predict(chain(1), [[0]], threads=0)
