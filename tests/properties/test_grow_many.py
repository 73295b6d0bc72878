"""Each tree of `grow_many` is the one that `grow` gives for that row of weights."""

import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treealgo as ta
from tests.engine.binned.cases import mixed_table
from treealgo.compiling import compiled
from treealgo.testing import strategies

PRESETS = [ta.id3, ta.c45, ta.cart, ta.j48, lambda **changes: ta.rpart(minsplit=2, **changes)]
FEW = settings(max_examples=settings().max_examples // 2)

TABLE = mixed_table(150)
X, Y = TABLE.drop(columns=["label", "amount", "weight"]), TABLE["label"]


def weight_rows(rows, trees=4):
    """Folds, bootstrap counts, light rows, and a tree of only a few rows."""
    random = np.random.default_rng(rows)
    kinds = [
        random.random((trees, rows)) < 0.8,
        random.poisson(1, (trees, rows)),
        random.random((1, rows)) * (random.random(rows) < 0.7),
        np.arange(rows)[None] % 17 == 3,
    ]
    return np.vstack(kinds)


def assert_as_one_by_one(X, y, algorithm, weights, **options):
    trees = ta.grow_many(X, y, algorithm, weights=weights, **options)
    assert trees == [ta.grow(X, y, algorithm, weights=row, **options) for row in weights]
    return trees


@st.composite
def tables_and_weights(draw, task="classification"):
    table = draw(strategies.tables(task=task, weights=False))
    weight = st.sampled_from([0, 0, 1, 1, 1, 2, 0.25])
    row = st.lists(weight, min_size=len(table), max_size=len(table)).filter(any)
    return table, draw(st.lists(row, min_size=2, max_size=4))


@pytest.mark.parametrize("preset", PRESETS, ids=["id3", "c45", "cart", "j48", "rpart"])
@pytest.mark.parametrize("change", ["none", "priors", "budget"])
@FEW
@given(tables_and_weights())
def test_every_preset_with_gaps_priors_and_leaf_budgets(preset, change, drawn):
    table, weights = drawn
    y, changes = table.y, {}
    if change == "priors":  # They name every class, so every tree must know them all.
        y = pd.Categorical(y)
        shares = np.arange(1, len(y.categories) + 1)
        changes = {"priors": shares / shares.sum()}
    elif change == "budget":
        changes = {"stop": "max_leaves(4)"}
    assert_as_one_by_one(table.X, y, preset(**changes), weights, kinds=table.kinds)


@given(st.data(), st.sampled_from(["classification", "regression"]))
def test_any_algorithm(data, task):
    table, weights = data.draw(tables_and_weights(task))
    algorithm = data.draw(strategies.algorithms(task=task))
    assert_as_one_by_one(table.X, table.y, algorithm, weights, kinds=table.kinds)


@pytest.mark.parametrize(
    "algorithm",
    [
        "j48",
        "rpart(cp=0.001, minsplit=5)",
        "cart(class_weight='balanced', missing=fractional)",
        "cart(criterion=twoing, stop=min_gain(0.002, weighted=True))",
        "cart(criterion=per_cost(chi_square, {'size': 2}, bits=False))",
        "cart(max_bins=5)",
        "cart(prune=reduced_error)",
        "id3(prune=cross_validated(folds=2))",
        "cart(selector=subsample(2, seed=0))",
    ],
)
def test_a_table_of_mixed_columns_in_chunks(algorithm, monkeypatch):
    monkeypatch.setattr("treealgo.engine.table.CHUNK_CELLS", 4 * X.size)
    with compiled(True):
        trees = assert_as_one_by_one(X, Y, algorithm, weight_rows(len(X)))
    assert len(set(trees)) > 5


def test_a_policy_sees_the_root_of_its_own_tree_as_plain_numbers():
    @ta.stopping.before
    def small(nodes):
        return nodes.rows < math.sqrt(nodes.root.rows)

    @ta.stopping.forbids
    def light(splits):
        try:
            return (splits.weights / float(splits.nodes.root.weight)).min(-1) < 0.03
        except Exception:
            return np.ones(len(splits), bool)

    @ta.selection.selector
    def fewest_levels(offers):
        levels = np.array([len(column.levels) for column in offers.columns])
        return offers.best(offers.made & ((levels < 3) | (offers.nodes.depth > 0)[:, None]))

    @ta.splitters.splitter
    def by_position(histogram):
        levels = histogram.column.levels
        yield [levels.index(value) >= len(levels) / 2 for value in histogram.values]

    algorithm = ta.cart(stop=small | light, selector=fewest_levels, categorical=by_position)
    trees = assert_as_one_by_one(X, Y, algorithm, weight_rows(len(X)))
    assert ta.depth(trees[0]) > 2


def test_a_row_of_no_weight_supplies_no_class_level_or_threshold():
    X, y = {"x": [1, 2, 3, 10], "z": list("ppqr")}, list("aacb")
    algorithm = ta.cart(numeric="threshold(at='below_midpoint')")
    first, second, third = ta.grow_many(
        X, y, algorithm, weights=[[1, 1, 0, 1], [1, 0, 0, 1], [1, 1, 1, 0]]
    )
    assert (first.root.test.value, second.root.test.value) == (2, 1)
    assert (first.classes, third.classes) == (("a", "b"), ("a", "c"))
    assert [tree.schema.features[1].levels for tree in (first, third)] == [("p", "r"), ("p", "q")]


def test_only_its_own_rows_move_a_threshold_off_a_float32():
    X = {"x": np.array([0.6, 0.7, 0.8], np.float32)}
    algorithm = ta.cart(numeric="threshold(at='raw_midpoint')")
    assert_as_one_by_one(X, list("aab"), algorithm, [[1, 0, 1], [1, 1, 1], [2, 0, 1]])


def test_a_side_column_has_only_the_levels_of_a_trees_own_rows():
    @ta.statistic(side="group")
    def by_group(rows):
        return np.eye(len(rows.levels("group")))[rows.side("group")]

    algorithm = ta.cart(criterion=ta.impurity(lambda p: 1 - p.max(-1), statistic=by_group))
    X = {"x": [1, 2, 3, 4], "group": list("ppqr")}
    trees = assert_as_one_by_one(X, list("abab"), algorithm, [[1, 1, 1, 0], [1, 1, 1, 1]])
    assert [tree.root.stats for tree in trees] == [(2, 1), (2, 1, 1)]


def test_a_tree_of_one_boolean_class_knows_only_that():
    weights = [[1, 1, 0, 0], [1, 1, 1, 1]]
    trees = assert_as_one_by_one({"x": range(4)}, [True, True, False, False], "cart", weights)
    assert [tree.classes for tree in trees] == [(True,), (False, True)]


def test_a_column_named_weights_stays_a_feature():
    X = {"weights": [1, 1, 1, 1], "x": [1, 3, 2, 4]}
    assert_as_one_by_one(X, list("aabb"), "cart", [[1, 1, 2, 2], [1, 2, 1, 1]])


def test_a_gap_between_ordered_levels_is_counted_in_a_trees_own_levels():
    algorithm = ta.cart(ordered="threshold(min_gap=1)")
    weights = [[1, 0, 1], [1, 1, 1]]
    assert_as_one_by_one({"x": [1, 2, 3]}, list("aab"), algorithm, weights, kinds={"x": "ordered"})


def test_a_policy_meets_no_column_of_another_tree_and_may_select_no_nodes():
    @ta.stopping.before
    def never(nodes):
        return nodes.weight > nodes.take(np.flatnonzero(nodes.depth > 9)).root.weight

    @ta.criterion
    def per_level(splits):
        return ta.criteria.gini.score(splits) * splits.by_column(lambda c: 1 / len(c.levels))

    X = {"w": list("pqpq"), "z": [None, None, "p", "q"]}
    algorithm = ta.cart(criterion=per_level, stop=never)
    assert_as_one_by_one(X, list("abab"), algorithm, [[1, 1, 0, 0], [1, 1, 1, 1]])


def test_every_tree_has_the_features_that_the_whole_table_has():
    X = {"code": [f"c{number % 40}" for number in range(200)], "x": range(200)}
    trees = assert_as_one_by_one(X, [0, 1] * 100, "cart", [[1] * 200, [1] * 40 + [0] * 160])
    assert [len(tree.schema.features) for tree in trees] == [2, 2]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, 1], r"shape \(3,\).*a row for each tree"),
        ("w", "a row for each tree"),
        ([[1, 1, 1], [1, 1]], "a row for each tree"),
        ([[1, 1]], "2 values and X has 3 rows"),
        ([[1, 1, 1], [0, 0, 0]], "tree 1: weights are all zero"),
        ([[1, 1, 1], [1, -1, 1]], "tree 1: weights holds -1.0 in row 1"),
        ([[1, None, 1]], "tree 0: weights is missing in row 1"),
        ([[1, 1, np.inf]], "tree 0: weights holds inf in row 2"),
        (np.ma.masked_equal([[1, 9, 1]], 9), "tree 0: weights is missing in row 1"),
    ],
)
def test_bad_weights_are_refused_by_tree_and_row(weights, message):
    with pytest.raises(ta.DataError, match=message):
        ta.grow_many({"x": [1, 2, 3]}, list("aab"), weights=weights)


def test_no_rows_of_weights_give_no_trees():
    assert ta.grow_many({"x": [1, 2]}, list("ab"), weights=np.ones((0, 2))) == []


def test_progress_rises_once_over_all_the_trees(monkeypatch):
    monkeypatch.setattr("treealgo.engine.table.CHUNK_CELLS", 3 * X.size)
    reports = []
    trees = ta.grow_many(X, Y, weights=weight_rows(len(X)), progress=reports.append)
    settled = [report.settled for report in reports]
    assert (np.diff(settled) > -1e-12).all() and (settled[0], settled[-1]) == (0, 1)
    assert reports[-1].nodes == sum(len(list(ta.walk(tree))) for tree in trees)


@ta.statistic
def wide(rows):
    return np.eye(30)[rows.y]


@pytest.mark.parametrize(
    ("columns", "criterion"),
    [(30, "gini"), (2, ta.impurity(lambda p: 1 - p.max(-1), statistic=wide))],
    ids=["many columns", "many sums"],
)
def test_a_thousand_trees_need_no_more_scratch_than_a_hundred(columns, criterion, monkeypatch):
    random = np.random.default_rng(0)
    X = random.random((200, columns))
    monkeypatch.setattr("treealgo.engine.table.CHUNK_CELLS", 50 * 200 * 30)
    algorithm = ta.cart(criterion=criterion, stop="max_depth(1)")

    def scratch(trees):
        weights = random.random((trees, len(X))) < 0.9
        tracemalloc.start()
        try:
            grown = ta.grow_many(X, X[:, 0] > X[:, 1], algorithm, weights=weights)
            held, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert len(grown) == trees
        return peak - held

    with compiled(True):
        scratch(2)  # Compiling takes memory too.
        assert scratch(1000) < 1.5 * scratch(100)
