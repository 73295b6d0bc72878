"""A forest is nothing but trees that `grow` would give, each on its own draws."""

import threading

import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import treealgo as ta
from tests.engine.binned.cases import mixed_table
from treealgo import threads as workers
from treealgo.compiling import compiled
from treealgo.testing import strategies

TABLE = mixed_table(200)
X, Y = TABLE.drop(columns=["label", "amount", "weight"]), TABLE["label"]


@pytest.fixture
def small_groups(monkeypatch):
    monkeypatch.setattr("treealgo.engine.table.CHUNK_CELLS", 10_000)
    monkeypatch.setattr(workers, "WORTH_SHARING", 0)
    with compiled(True):
        yield


def with_all_levels(X, y):
    text = [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]
    return X.astype(dict.fromkeys(text, "category")), pd.Categorical(y)


@pytest.mark.parametrize(
    "algorithm",
    [
        "cart",
        "id3",
        "c45",
        "rpart(cp=0.002)",
        "cart(max_bins=8)",
        "cart(criterion=twoing, stop=max_leaves(9))",
        "cart(numeric=random_cuts(), class_weight={'a': 2})",
        "cart(prune=cross_validated(folds=2))",
    ],
)
def test_each_tree_is_what_grow_gives_on_its_draw(algorithm, small_groups):
    frame, y = with_all_levels(X, Y.map(dict(zip(Y.unique(), "abc", strict=False))))
    forest = ta.grow_forest(frame, y, algorithm, trees=4, features=1, seed=3)
    for number, tree in enumerate(forest.trees):
        assert tree == ta.grow(frame, y, tree.algorithm, weights=forest.bagging.counts(number))
    assert len(set(forest.trees)) == 4


@settings(max_examples=settings().max_examples // 2)
@given(strategies.tables(), strategies.algorithms(), st.booleans())
def test_threads_and_groups_change_nothing(table, algorithm, replace):
    def grow(threads):
        options = {"weights": table.weights, "kinds": table.kinds, "threads": threads}
        return ta.grow_forest(
            table.X, table.y, algorithm, trees=3, rows=0.8, replace=replace, **options
        )

    together = grow(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("treealgo.engine.table.CHUNK_CELLS", 1)
        patch.setattr(workers, "WORTH_SHARING", 0)
        assert grow(2) == together


def test_threads_change_no_byte_of_the_saved_forest(small_groups):
    saved = {ta.to_json(ta.grow_forest(X, Y, trees=9, threads=n)) for n in (1, 2, 5, 20)}
    assert len(saved) == 1


def test_the_seed_decides_and_a_larger_forest_begins_with_a_smaller(small_groups):
    small, large, other = (
        ta.grow_forest(X, Y, trees=trees, seed=seed) for trees, seed in [(3, 1), (7, 1), (3, 2)]
    )
    assert large.trees[:3] == small.trees
    assert not set(other.trees) & set(large.trees)


def test_trees_on_the_same_rows_draw_other_features_and_all_equally_often(small_groups):
    same = np.tile(np.arange(4.0)[:, None], 5)
    forest = ta.grow_forest(same, list("aabb"), trees=500, features=1, replace=False)
    assert np.bincount([tree.root.test.feature for tree in forest.trees]) == pytest.approx(
        [100] * 5, abs=30
    )


@pytest.mark.parametrize(("rows", "size"), [(1.0, 200), (0.3, 60), (7, 7), (1e-9, 1)])
@pytest.mark.parametrize("replace", [True, False])
def test_a_tree_draws_so_many_rows(rows, size, replace):
    forest = ta.grow_forest(X, Y, "cart(stop=max_depth(0))", trees=9, rows=rows, replace=replace)
    assert {tree.root.weight for tree in forest.trees} == {size}
    distinct = np.mean([tree.root.rows for tree in forest.trees])
    assert distinct == pytest.approx(200 * (1 - 0.995**size) if replace else size, rel=0.04)


@pytest.mark.parametrize(
    ("features", "drawn"), [("sqrt", 10), ("log2", 6), (0.25, 25), (3, 3), (0.001, 1)]
)
def test_a_node_draws_so_many_features(features, drawn):
    forest = ta.grow_forest(np.eye(2, 100), [0, 1], trees=1, features=features)
    assert forest.trees[0].algorithm.selector == ta.selection.subsample(drawn, seed=0)


@pytest.mark.parametrize("features", [None, 1.0, 99])
def test_with_every_row_and_feature_each_tree_is_the_plain_one(features, small_groups):
    forest = ta.grow_forest(X, Y, trees=2, features=features, replace=False)
    assert forest.trees == (ta.grow(X, Y),) * 2


def test_rows_of_weight_0_take_no_part_in_the_draws(small_groups):
    weights = np.arange(200) % 3
    forest = ta.grow_forest(X, Y, trees=3, weights=weights)
    used = weights > 0
    assert forest.trees == ta.grow_forest(X[used], Y[used], trees=3, weights=weights[used]).trees
    assert forest.trees[0].root.weight == forest.bagging.counts(0) @ weights


def test_weights_that_are_shares_of_a_whole_count_as_cases(small_groups):
    plain, light = (
        ta.grow_forest(X, Y, "c45", trees=4, weights=weights) for weights in (None, [1 / 200] * 200)
    )
    assert ta.apply(light, X).tolist() == ta.apply(plain, X).tolist()


def test_every_tree_knows_a_class_and_a_level_that_it_did_not_draw():
    forest = ta.grow_forest({"x": list("ppppqqqqr")}, list("aaaabbbbc"), trees=12)
    assert {tree.root.counts[2] > 0 for tree in forest.trees} == {True, False}
    assert {tree.schema for tree in forest.trees} == {forest.schema}


def test_explain_repeats_the_draws_of_a_tree_in_a_forest(small_groups):
    forest = ta.grow_forest(X, Y, trees=6, features=1)
    for number, tree in enumerate(forest.trees):
        weights = forest.bagging.counts(number)
        offers = ta.explain(tree, X, Y, weights=weights, node=0).offers
        assert [offer.test for offer in offers if offer.test] == [tree.root.test]


def test_the_kit_holds_a_seeded_tree_to_its_own_draws():
    from treealgo.testing import check_tree

    algorithm = evolve(ta.cart(selector="subsample(1, seed=0)", stop="max_depth(2)"), seed=5)
    tree = ta.grow(X, Y, algorithm)
    check_tree(tree, X, Y)
    assert len({ta.grow(X, Y, evolve(algorithm, seed=seed)) for seed in range(6)}) > 2


def test_progress_comes_on_the_calling_thread_and_only_rises(small_groups):
    reports = []
    forest = ta.grow_forest(
        X, Y, trees=8, threads=3, progress=lambda now: reports.append((threading.get_ident(), now))
    )
    assert {thread for thread, _ in reports} == {threading.get_ident()}
    nodes, settled = zip(*((now.nodes, now.settled) for _, now in reports), strict=True)
    assert list(nodes) == sorted(nodes)
    assert list(settled) == pytest.approx(sorted(settled))
    assert settled[-1] == 1
    assert nodes[-1] == sum(len(list(ta.walk(tree))) for tree in forest.trees)


def test_ctrl_c_stops_a_group_that_another_thread_is_in_the_middle_of(small_groups):
    has_begun, is_interrupted = threading.Event(), threading.Event()
    depths = []

    @ta.stopping.before
    def slow(nodes):
        if threading.current_thread() is not threading.main_thread():
            depths.append(nodes.depth[0])
            has_begun.set()
            is_interrupted.wait(10)
            threading.Event().wait(0.1)
        return np.zeros(len(nodes), bool)

    def interrupt(progress):
        assert has_begun.wait(10)
        is_interrupted.set()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ta.grow_forest(X, Y, ta.cart(stop=slow), trees=40, threads=2, progress=interrupt)
    assert depths in ([0], [0, 1])
    assert not [each for each in threading.enumerate() if each.name.startswith("treealgo")]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("trees", each) for each in (0, 2.0, True, None)],
        *[("features", each) for each in (0, 1.5, "all", True, np.nan, [1])],
        *[("rows", each) for each in (0, 0.0, 1.5, 201, None, "half")],
        *[("seed", each) for each in (-1, 0.5, None)],
        ("replace", "no"),
        ("threads", 0),
    ],
)
def test_a_bad_argument_is_named_with_its_cure(name, value):
    with pytest.raises(ta.ArgumentError, match=rf"^{name} is .*\. Give "):
        ta.grow_forest(X, Y, **{name: value})


def test_an_algorithm_that_draws_features_already_is_not_given_a_second_draw(small_groups):
    forest = ta.grow_forest(X, Y, trees=4, features=2)
    assert ta.grow_forest(X, Y, forest.algorithm, trees=4, features=2) == forest
    assert ta.grow_forest(X, Y, forest.algorithm, trees=4, features=3) == forest
    assert (
        ta.grow_forest(X, Y, "cart(selector=subsample(3, seed=0))", trees=4, features=2) == forest
    )


def test_an_error_says_whether_the_table_or_a_draw_is_at_fault():
    rare = {"x": range(30)}, ["a"] * 29 + ["b"]
    with pytest.raises(ta.ArgumentError, match=r"on the rows that it drew\. class_weight"):
        ta.grow_forest(*rare, ta.cart(class_weight={"a": 0, "b": 1}), trees=20)
    with pytest.raises(ta.ArgumentError, match=r"^(?!A tree could not).*'z'"):
        ta.grow_forest(*rare, ta.cart(leaf=ta.leaf_models.monotonic({"z": 1})), trees=2)


def test_rows_of_weight_0_do_not_hide_that_none_is_out_of_bag():
    table = {"x": range(6)}
    forest = ta.grow_forest(table, list("aabbab"), trees=2, replace=False, weights=[0, *[1] * 5])
    with pytest.raises(ta.ArgumentError, match="Every tree drew every row"):
        ta.predict(forest, table, out_of_bag=True)
