import json
import pickle
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treealgo as ta
from tests.formats.damage import check, damaged
from tests.formats.test_saved import everything
from tests.handmade import forest_cases

TABLE = {
    "size": [1, 2, 3, 4, 5, 6, 7, 8] * 3,
    "colour": ["red", "red", "blue"] * 8,
    "name": ["Ada Secret"] * 24,
}
LABELS = ["a", "a", "a", "b", "b", "b", "b", "a"] * 3
ALGORITHM = ta.cart(priors=[0.3, 0.7], loss=[[0, 1], [2, 0]], stop="pure | max_depth(2)")
FOREST = ta.grow_forest(TABLE, LABELS, ALGORITHM, trees=4, rows=7, weights=[0.5, 0] + [1] * 22)
SAVED = ta.to_json(FOREST)

WAYS = {"json": (ta.to_json, ta.from_json), "pickle": (pickle.dumps, pickle.loads)}


@pytest.mark.parametrize(("save", "load"), WAYS.values(), ids=WAYS)
@settings(max_examples=settings().max_examples // 2)
@given(forest_cases())
def test_every_field_of_any_forest_survives(save, load, case):
    loaded = load(save(case.tree))
    assert loaded == case.tree
    assert list(map(everything, loaded.trees)) == list(map(everything, case.tree.trees))
    assert ta.to_json(loaded) == ta.to_json(case.tree)


@pytest.mark.filterwarnings("ignore:.*drawn by every tree")
@pytest.mark.parametrize(("save", "load"), WAYS.values(), ids=WAYS)
def test_a_grown_forest_keeps_its_bags_and_seeds_but_no_idle_text(save, load):
    assert "Secret" not in str(save(FOREST))
    loaded = load(save(FOREST))
    assert list(map(everything, loaded.trees)) == list(map(everything, FOREST.trees))
    assert [tree.algorithm for tree in loaded.trees] == [tree.algorithm for tree in FOREST.trees]
    assert (loaded.algorithm, loaded.bagging) == (FOREST.algorithm, FOREST.bagging)
    np.testing.assert_array_equal(
        ta.predict_proba(loaded, TABLE, out_of_bag=True),
        ta.predict_proba(FOREST, TABLE, out_of_bag=True),
    )


def test_the_schema_and_the_recipe_are_written_once():
    assert SAVED.count('"features"') == SAVED.count("Algorithm(") == 1


def test_the_bags_and_the_checksum_are_as_the_format_says():
    """If these changed, saved forests would give wrong out-of-bag predictions, or none."""
    table = {"x": [0.5, None, -0.0, 4, 9], "word": ["q", "p", "p", None, "q"]}
    forest = ta.grow_forest(table, list("abcde"), trees=20, weights=[1, 1, 1, 1, 0])
    document = json.loads(ta.to_json(forest))
    columns = np.array([[0.5, np.nan, 0, 4], [1, 0, 0, np.nan]], "<f8")
    assert document["bagging"]["checksum"] == zlib.crc32(columns.tobytes())
    raw = np.random.PCG64(document["trees"][3]["seed"]).random_raw(4).tolist()
    drawn = [number % 4 for number in raw]
    assert forest.trees[3].root.counts == tuple(map(drawn.count, range(4)))


@pytest.mark.filterwarnings("ignore:.*drawn by every tree")
@pytest.mark.parametrize("kept", [[3, 2, 1, 0], [0, 2, 3]])
def test_trees_that_are_reordered_or_removed_in_the_document_keep_their_own_bags(kept):
    document = json.loads(SAVED)
    loaded = ta.from_json(json.dumps(document | {"trees": [document["trees"][i] for i in kept]}))
    is_out = np.array([FOREST.bagging.counts(i) == 0 for i in kept])
    shares = np.array([ta.predict_proba(FOREST.trees[i], TABLE)[:, 1] for i in kept])
    expected = np.ma.array(shares, mask=~is_out).mean(0).filled(np.nan)
    np.testing.assert_allclose(ta.predict_proba(loaded, TABLE, out_of_bag=True)[:, 1], expected)
    assert [tree.recipe for tree in loaded.trees] == [FOREST.trees[i].recipe for i in kept]


def test_recipes_too_long_to_share_keep_their_seeds():
    algorithm = ta.cart(class_weight={"a" * 5000: 2, "b": 1})
    forest = ta.grow_forest({"x": [1, 2]}, ["a" * 5000, "b"], algorithm, trees=2, replace=False)
    recipes = [tree.recipe for tree in ta.from_json(ta.to_json(forest)).trees]
    assert recipes == [tree.recipe for tree in forest.trees]
    assert len(set(recipes)) == 2


def test_a_huge_number_of_rows_allocates_nothing_before_the_table_is_refused():
    forest = ta.from_json(changed("bagging rows", 2**53))
    with pytest.raises(ta.DataError, match="X has 24 rows"):
        ta.predict(forest, TABLE, out_of_bag=True)


def test_what_the_trees_share_takes_memory_only_once():
    document = json.loads(SAVED)
    first = document["trees"][0]
    document["trees"] = [
        first | {"costs": first["costs"] | {"case_weight": 1 / n}} for n in range(1, 101)
    ]
    document["features"] += [document["features"][0] | {"name": n} for n in range(2000)]
    text = json.dumps(document | {"recipe": "x" * 10**5 + "seed=SEED)"})
    tracemalloc.start()
    try:
        repr(ta.from_json(text))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 15 * len(text)


def changed(place, value):
    document = holder = json.loads(SAVED)
    *keys, last = [int(key) if key.isdigit() else key for key in place.split()]
    for key in keys:
        holder = holder[key]
    holder[last] = value
    return json.dumps(document)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("trees", [], "at least one tree"),
        ("trees 1", 7, r"trees\[1\] is 7"),
        ("trees 2 nodes 0 children", [0, 0], r"trees\[2\].nodes\[0\].children .* cycle"),
        ("trees 3 costs loss", None, "the same in every tree"),
        ("trees 1 seed", -1, r"trees\[1\].seed is -1"),
        ("bagging size", 24, "from 1 to 23"),
        ("bagging unused", [24], "from 0 to 23"),
        ("bagging unused", [3, 3], "ascending"),
        ("bagging checksum", -1, "checksum is -1"),
    ],
)
def test_damage_is_named(place, value, message):
    with pytest.raises(ta.FormatError, match=f"The saved forest is damaged: .*{message}"):
        ta.from_json(changed(place, value))


@given(st.integers(0, 2**32))
def test_a_damaged_forest_is_refused_or_works(seed):
    check(damaged(seed, SAVED))
