"""A forest answers with the mean of its trees: all of them, or those that did not draw the row."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treealgo as ta
from tests.engine.binned.cases import mixed_table
from tests.handmade import forest_cases, leaf, tree_of
from treealgo.compiling import compiled

FEW = settings(max_examples=settings().max_examples // 2)
TABLE = mixed_table(80)
X = TABLE.drop(columns=["label", "amount", "weight", "nothing"])
LOSS = [[0, 1, 1], [5, 0, 1], [1, 1, 0]]
KINDS = {
    "spread": (TABLE["label"], ta.c45()),
    "priors": (TABLE["label"], ta.rpart(priors=[0.6, 0.2, 0.2], loss=LOSS)),
    "smoothed": (TABLE["label"], ta.cart(leaf="laplace")),
    "numbers": (TABLE["amount"], ta.cart(criterion="squared_error", missing="fractional")),
    "vectors": (TABLE[["amount", "weight"]], ta.cart(criterion="squared_error")),
    "labels": (TABLE[["label"]].assign(heavy=TABLE["weight"] > 0.5), ta.cart()),
}


def values(model, X, **options):
    read = ta.predict_proba if model.schema.output.kind == "class" else ta.predict
    return read(model, X, **options)


def best_labels(forest, probabilities):
    """For each target, the earliest class of least expected loss."""
    columns = []
    for target in forest.schema.targets:
        own, probabilities = np.hsplit(probabilities, [len(target.levels)])
        loss = np.array(forest.schema.costs.loss or 1 - np.eye(len(target.levels)))
        risk = own @ loss
        best = (risk <= risk.min(1, keepdims=True) + 1e-9).argmax(1)
        columns.append([target.levels[position] for position in best])
    return columns[0] if len(columns) == 1 else [list(row) for row in zip(*columns, strict=True)]


def assert_mean_of_trees(forest, X):
    mean = np.mean([values(tree, X) for tree in forest.trees], 0)
    np.testing.assert_allclose(values(forest, X), mean, rtol=1e-12, atol=1e-12)
    ends = np.column_stack([ta.apply(tree, X) for tree in forest.trees])
    np.testing.assert_array_equal(ta.apply(forest, X), ends)
    if forest.classes:
        assert ta.predict(forest, X).tolist() == best_labels(forest, mean)


@pytest.mark.filterwarnings("ignore::treealgo.TreeAlgoWarning")
@FEW
@given(forest_cases(), st.booleans())
def test_any_trees_are_averaged(case, is_compiled):
    with compiled(is_compiled):
        assert_mean_of_trees(case.tree, case.columns)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_output_is_averaged_in_bag_and_out(kind):
    forest = ta.grow_forest(X, *KINDS[kind], trees=9, rows=0.5, weights=TABLE["weight"])
    assert_mean_of_trees(forest, X)

    is_out = np.array([forest.bagging.counts(tree) == 0 for tree in range(9)])
    assert is_out[:, TABLE["weight"] == 0].all()
    by_tree = np.array([values(tree, X) for tree in forest.trees])
    mean = np.array([by_tree[is_out[:, row], row].mean(0) for row in range(len(X))])
    np.testing.assert_allclose(values(forest, X, out_of_bag=True), mean, rtol=1e-12)
    if forest.classes:
        assert ta.predict(forest, X, out_of_bag=True).tolist() == best_labels(forest, mean)


@pytest.mark.filterwarnings("ignore:.*drawn by every tree")
@FEW
@given(st.integers(1, 18), st.booleans(), st.integers(0, 99))
def test_out_of_bag_rows_hear_only_from_the_trees_that_never_saw_them(trees, replace, seed):
    # Each row is a class of its own, to which only a tree that drew it gives any probability.
    table, labels = {"x": range(12)}, list("abcdefghijkl")
    forest = ta.grow_forest(table, labels, trees=trees, rows=0.7, replace=replace, seed=seed)
    probabilities = ta.predict_proba(forest, table, out_of_bag=True)
    is_in_all = np.all([tree.root.counts for tree in forest.trees], 0)
    np.testing.assert_array_equal(probabilities.diagonal(), np.where(is_in_all, np.nan, 0))
    np.testing.assert_allclose(probabilities[~is_in_all].sum(1), 1)


def test_a_row_that_every_tree_drew_gets_no_answer():
    table = {"x": range(30)}
    forest = ta.grow_forest(table, [0, 1] * 15, trees=2)
    is_in_all = (forest.bagging.counts(0) > 0) & (forest.bagging.counts(1) > 0)
    with pytest.warns(ta.TreeAlgoWarning, match=f"{is_in_all.sum()} of 30 rows .* is None"):
        labels = ta.predict(forest, table, out_of_bag=True)
    assert [label is None for label in labels] == is_in_all.tolist()

    forest = ta.grow_forest(table, range(30), "cart(criterion=squared_error)", trees=2)
    with pytest.warns(ta.TreeAlgoWarning, match="is NaN"):
        np.testing.assert_array_equal(
            np.isnan(ta.predict(forest, table, out_of_bag=True)), is_in_all
        )


def test_out_of_bag_needs_the_training_table_in_any_form():
    table = pd.DataFrame({"x": np.arange(40.0), "word": ["p", "q", "r", None] * 10, "idle": 1})
    forest = ta.grow_forest(table, (table.x > 20) | (table.word == "q"), trees=30)
    expected = ta.predict_proba(forest, table, out_of_bag=True)
    alike = {"word": pl.Series(["p", "q", "r", None] * 10), "x": [-0.0, *range(1, 40)]}
    for same in (alike, table.astype({"x": "int8", "word": "category"})):
        np.testing.assert_array_equal(ta.predict_proba(forest, same, out_of_bag=True), expected)

    with pytest.raises(ta.DataError, match="39 rows, and the forest grew on 40"):
        ta.predict(forest, table[1:], out_of_bag=True)
    for other in (table[::-1], table.replace(7.0, 7.01), table.fillna("p")):
        with pytest.raises(ta.DataError, match="other values than the training table"):
            ta.predict(forest, other, out_of_bag=True)


def test_out_of_bag_is_refused_where_no_row_is_known_to_be():
    table, y = {"x": [1, 2, 3, 4]}, list("aabb")
    forest = ta.grow_forest(table, y, trees=3, replace=False)
    for model, message in [
        (forest, "Every tree drew every row"),
        (forest.trees[0], "needs a forest, not a Tree"),
        (ta.Forest(forest.trees[::-1]), "does not know which rows they drew"),
    ]:
        with pytest.raises(ta.ArgumentError, match=message):
            ta.predict(model, table, out_of_bag=True)


def test_the_loss_matrix_decides_after_the_mean_and_not_tree_by_tree():
    loss = ((0.0, 1.0), (2.0, 0.0))
    shares = [leaf("a", 3, 1), leaf("a", 3, 1), leaf("b", 1, 3)]
    forest = ta.Forest([tree_of(each, loss=loss) for each in shares])
    assert ta.predict_proba(forest, {"x": [0]})[0] == pytest.approx([7 / 12, 5 / 12])
    assert ta.predict(forest, {"x": [0]}).tolist() == ["b"]


def test_the_table_needs_only_the_columns_that_are_read_and_is_warned_about_once():
    table = {"colour": ["red", "blue", "red", "pink"] * 5, "idle": [0] * 20}
    forest = ta.grow_forest(table, [0, 1] * 10, trees=8)
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert ta.predict(forest, {"colour": ["blue", "Red"]})[0] == 1
    (warning,) = caught
    assert "the forest has never seen" in str(warning.message)
    assert ta.predict_proba(forest, {"colour": []}).shape == (0, 2)
    assert ta.apply(forest, {"colour": []}).shape == (0, 8)


def test_a_regression_forest_has_no_probabilities():
    forest = ta.grow_forest({"x": [1, 2]}, [1, 2], "cart(criterion=squared_error)", trees=2)
    with pytest.raises(ta.ArgumentError, match="A regression forest has no class probabilities"):
        ta.predict_proba(forest, {"x": [1]})


@compiled(True)
def test_threads_and_blocks_change_no_bit():
    random = np.random.default_rng(0)
    table = random.normal(size=(9000, 3))
    y = table.sum(1) + random.normal(size=9000) > 0
    table[random.random(table.shape) < 0.1] = np.nan
    algorithm = ta.cart(missing="fractional", stop="max_depth(3)")
    forest = ta.grow_forest(table, y, algorithm, trees=70, rows=100)
    for options in ({}, {"out_of_bag": True}):
        alone = ta.predict_proba(forest, table, threads=1, **options)
        np.testing.assert_array_equal(ta.predict_proba(forest, table, threads=3, **options), alone)

    is_new = np.all([forest.bagging.counts(tree) == 0 for tree in range(70)], 0)
    np.testing.assert_array_equal(ta.predict_proba(forest, table[is_new]), alone[is_new])
    assert (ta.predict_proba(forest, table[~is_new]) != alone[~is_new]).any(1).all()


@compiled(True)
def test_memory_does_not_grow_with_rows_times_trees():
    tree = ta.grow({"x": range(20)}, list("abcdefghijklmnopqrst"))
    forest, rows = ta.Forest([tree] * 200), np.linspace(0, 20, 20_000)[:, None]
    ta.predict_proba(forest, rows[:1])
    tracemalloc.start()
    result = ta.predict_proba(forest, rows, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * result.nbytes
