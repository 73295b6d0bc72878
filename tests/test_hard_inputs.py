"""Inputs that have broken other tree libraries, and what each must give here."""

import copy
import math
import pickle
from datetime import date, datetime
from itertools import product

import numpy as np
import pandas as pd
import pytest

import treealgo as ta
from tests.formats.engines import assert_equals_predict

PRESETS = ["id3", "c45", "cart"]
# c45 wants two cases in a branch and charges for a cut, so small tables are repeated.
COPIES = 10


@pytest.fixture(params=PRESETS)
def preset(request):
    return request.param


def grow_repeated(x, y, algorithm):
    return ta.grow({"x": np.repeat(x, COPIES)}, np.repeat(y, COPIES), algorithm)


def mixed_table(rows=120):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": random.normal(size=rows).round(2),
            "count": random.integers(0, 6, rows),
            "colour": random.choice(["red", "green", "blue"], rows),
        }
    )
    signal = X["size"] + (X["colour"] == "red") + X["count"] / 3 + random.normal(size=rows) / 2
    X.loc[random.random(rows) < 0.1, "size"] = np.nan
    return X, np.digitize(signal, [0.5, 1.5])


def shape(tree):
    """What a tree does, without the sizes of its nodes."""
    return [
        (node.prediction, node.test, node.missing, node.unseen)
        if node.children
        else node.prediction
        for node in ta.walk(tree)
    ]


def assert_valid_probabilities(tree, X):
    probabilities = ta.predict_proba(tree, X)
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(1), 1)
    assert set(ta.predict(tree, X).tolist()) <= set(tree.classes)


@pytest.mark.parametrize(
    "x",
    [
        [0, 1e-7],
        [1.0, math.nextafter(1, 2)],
        [math.nextafter(1, 0), 1.0],
        [0.0, 5e-324],
        np.array([1, np.nextafter(np.float32(1), np.float32(2))], np.float32),
        [20180131, 20180132],
        [2**53, 2**53 + 1],
        [2**53 - 1, 2**53],
        [2**52, 2**52 + 1],
        [-(2**63), 2**63 - 1],
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
        [1e308, 1.7e308],
        [-1.7e308, 1.7e308],
        [0, math.inf],
        [-math.inf, 0],
        [-math.inf, math.inf],
    ],
    ids=str,
)
@pytest.mark.filterwarnings("error")
def test_any_two_distinct_values_are_separated_by_a_threshold_that_prints_exactly(preset, x):
    tree = grow_repeated(x, [0, 1], preset)
    assert ta.predict(tree, {"x": np.array(x)}).tolist() == [0, 1]
    assert repr(tree.root.test.value).removesuffix(".0") in ta.to_text(tree)
    assert ta.from_json(ta.to_json(tree)) == tree
    assert_equals_predict("python", tree, {"x": np.array(x)})


@pytest.mark.parametrize("preset", ["id3", "cart"])
def test_two_rows_are_enough_to_split(preset):
    assert ta.depth(ta.grow({"x": [0, 1e-7]}, [0, 1], preset)) == 1


def test_a_row_on_the_threshold_goes_as_the_printed_rule_says(preset):
    tree = grow_repeated([0.1, 0.7], ["low", "high"], preset)
    cut = tree.root.test.value
    assert f"x <= {cut!r}" in ta.to_text(tree)
    assert ta.predict(tree, [[cut], [math.nextafter(cut, 1)]]).tolist() == ["low", "high"]


def test_the_earlier_of_two_identical_columns_is_used(preset):
    X, y = mixed_table()
    doubled = pd.concat([X, X.add_suffix(" again")], axis=1)
    assert shape(ta.grow(doubled, y, preset)) == shape(ta.grow(X, y, preset))


def test_shuffled_rows_give_the_same_tree(preset):
    X, y = mixed_table()
    order = np.random.default_rng(1).permutation(len(y))
    assert ta.grow(X.iloc[order], y[order], preset) == ta.grow(X, y, preset)


@pytest.mark.parametrize("preset", ["id3", "cart"])
def test_the_scale_of_the_weights_does_not_matter(preset):
    X, y = mixed_table()
    light = ta.grow(X, y, preset, weights=np.full(len(y), 0.01))
    assert shape(light) == shape(ta.grow(X, y, preset))


def test_a_row_of_weight_zero_is_as_if_absent(preset):
    X, y = mixed_table()
    kept = np.arange(len(y)) % 3 != 1
    assert ta.grow(X, y, preset, weights=kept * 1) == ta.grow(X[kept], y[kept], preset)


def test_whole_weights_are_as_repeated_rows(preset):
    X, y = mixed_table()
    weights = np.arange(len(y)) % 3 + 1
    rows = np.arange(len(y)).repeat(weights)
    weighted = ta.grow(X, y, preset, weights=weights)
    assert shape(weighted) == shape(ta.grow(X.iloc[rows], y[rows], preset))


@pytest.mark.parametrize(
    ("x", "y", "weights", "message"),
    [
        ([1, 2, 3], [0, 1, 0], [0, 0, 0], "weights are all zero, from row 0"),
        ([1, 2, 3], [0, 1, 0], [1, -1, -1], "weights holds -1.0 in row 1"),
        ([1, 2, 3], [0, 1, 0], [1, 1, math.nan], "weights is missing in row 2"),
        ([1, 2, 3], [0, 1, 0], [1, math.inf, 1], "weights holds inf in row 1"),
        ([1, 2, 3], ["a", None, "b"], None, "y is missing in row 1"),
        ([], [], None, "X has no rows"),
        ([1, 2, 3], [0, 1], None, "y has 2 values and X has 3 rows, so row 2"),
        ([1, 2, 3], [0, 1, 0], [1], "weights has 1 values and X has 3 rows, so row 1"),
    ],
)
def test_an_error_names_the_argument_and_its_first_bad_row(preset, x, y, weights, message):
    with pytest.raises(ta.DataError, match=message):
        ta.grow({"x": x}, y, preset, weights=weights)


def test_cart_splits_on_missingness():
    X = {"x": [0, 0, math.nan, math.nan]}
    tree = ta.grow(X, [0, 0, 1, 1], "cart")
    assert ta.predict(tree, X).tolist() == [0, 0, 1, 1]
    assert "x is missing" in ta.to_text(tree)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ({"x": [None] * 4}, [0, 1, 1, 1]),
        (pd.DataFrame({"x": pd.Series([None] * 4, dtype="category")}), [0, 1, 1, 1]),
        ({"x": [1.5]}, [1]),
        ({"x": [1, 2, 3]}, [1, 1, 1]),
        (np.empty((3, 0)), [0, 1, 1]),
        (pd.DataFrame(index=range(3)), [0, 1, 1]),
    ],
    ids=["no values", "no levels", "one row", "one class", "no columns", "no named columns"],
)
def test_a_degenerate_table_gives_a_lone_leaf(preset, X, y):
    tree = ta.grow(X, y, preset)
    assert ta.depth(tree) == 0
    assert ta.predict(tree, X).tolist() == [1] * len(y)
    assert ta.from_json(ta.to_json(tree)) == tree
    assert_valid_probabilities(tree, X)


@pytest.mark.parametrize("preset", ["id3", "cart"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e9), (1e30, 0), (-1, 0)])
def test_regression_splits_do_not_depend_on_the_scale_or_offset_of_the_target(
    preset, scale, offset
):
    algorithm = getattr(ta, preset)(criterion="squared_error")
    X, y = {"x": range(8)}, np.array([0, 0, 1, 1, 5, 5, 5, 2])
    tree = ta.grow(X, y * scale + offset, algorithm)
    assert [node.test.value for node in ta.walk(tree) if node.children] == [3.5, 1.5, 6.5]
    np.testing.assert_allclose(ta.predict(tree, X), y * scale + offset, rtol=1e-15)


def branch_table():
    """The first split is on `side`, and "green" occurs only on its left."""
    rows = [("left", colour, "a") for colour in ("red", "blue", "green")] * 20
    rows += [("right", "red", "b")] * 16 + [("right", "blue", "c")] * 8
    return pd.DataFrame(rows, columns=["side", "colour", "y"])


@pytest.mark.parametrize(
    ("preset", "absent", "unseen", "gap"),
    [
        ("id3", [0, 2 / 3, 1 / 3], [0, 1, 0], [0, 1, 0]),
        ("c45", [0, 2 / 3, 1 / 3], [0, 2 / 3, 1 / 3], [0, 2 / 3, 1 / 3]),
        ("j48", [0, 2 / 3, 1 / 3], [0, 2 / 3, 1 / 3], [0, 2 / 3, 1 / 3]),
        ("cart", [0, 1, 0], [0, 1, 0], [0, 1, 0]),
        ("rpart", [0, 1, 0], [0, 1, 0], [0, 1, 0]),
    ],
)
def test_levels_and_gaps_that_training_lacked_take_the_documented_fallback(
    preset, absent, unseen, gap
):
    tree = ta.grow(branch_table(), "y", preset)
    X = {"side": ["right"] * 3, "colour": ["green", "pink", None]}
    np.testing.assert_allclose(ta.predict_proba(tree, X), [absent, unseen, gap])
    assert ta.predict(tree, X).tolist() == ["b"] * 3


def test_a_gap_in_a_numeric_column_that_had_none_gets_valid_probabilities(preset):
    assert_valid_probabilities(grow_repeated([1, 2, 3], [0, 1, 1], preset), {"x": [None]})


@pytest.mark.parametrize(
    "labels",
    [[7, -1], [True, False], ["007", "7"], [date.max, date.min], [datetime.max, datetime.min]],
    ids=str,
)
def test_labels_of_any_type_are_classes_and_come_back_in_that_type(preset, labels):
    tree = ta.grow({"x": [0, 1] * COPIES}, labels * COPIES, preset)
    assert tree.classes == tuple(sorted(labels))
    assert repr(ta.predict(tree, {"x": [0, 1]}).tolist()) == repr(labels)


def test_xor_beside_a_constant_column_ends_and_cart_fits_it(preset):
    X = [[5, a, b] for a, b in product([0, 1], repeat=2)]
    tree = ta.grow(X, [0, 1, 1, 0], preset)
    assert ta.predict(tree, X).tolist() == ([0, 1, 1, 0] if preset == "cart" else [0] * 4)


def test_equal_rows_with_different_labels_end_in_one_leaf(preset):
    tree = ta.grow({"x": [1] * 8, "c": ["u"] * 8}, [0, 1] * 4, preset)
    assert ta.predict_proba(tree, {"x": [1], "c": ["u"]}).tolist() == [[0.5, 0.5]]


def test_92_levels_and_5_classes_are_fitted(preset):
    levels = np.arange(92).repeat(4)
    X = {"x": [f"level {n}" for n in levels]}
    tree = ta.grow(X, levels % 5, preset, kinds={"x": "categorical"})
    assert ta.predict(tree, X).tolist() == (levels % 5).tolist()


def test_an_identifier_of_100000_strings_draws_a_warning_and_growth_ends(preset):
    y = np.random.default_rng(0).integers(0, 3, 100_000)
    with pytest.warns(ta.TreeAlgoWarning, match="'id'.*identifier") as caught:
        tree = ta.grow({"id": [f"n{n}" for n in range(len(y))]}, y, preset)
    assert caught[0].filename == __file__
    assert_valid_probabilities(tree, {"id": ["n0", "new"]})


def test_a_tree_thousands_deep_works_everywhere(preset):
    X, y = {"x": np.arange(3000)}, np.arange(3000) % 2
    tree = ta.grow(X, y, preset)
    if preset != "c45":  # No cut gains enough to pay its charge.
        assert ta.depth(tree) > 2900
        assert ta.predict(tree, X).tolist() == y.tolist()
    copies = pickle.loads(pickle.dumps(tree)), copy.deepcopy(tree), ta.from_json(ta.to_json(tree))
    assert {tree, *copies} == {tree}
    assert f"depth={ta.depth(tree)}" in repr(tree)
    assert ta.depth(ta.prune(tree, ta.pruning.error_based(), X, y)) <= ta.depth(tree)
    for engine in ("python", "sqlite"):
        assert_equals_predict(engine, tree, {"x": [0, 1501, 2999, None]})


@ta.criterion
def always_negative(splits):
    size = splits.stats.sum(-1)
    return -1 - (size - (splits.stats**2).sum(-1) / size).sum(-1)


@ta.criterion
def gives_nan(splits):
    return splits.stats.sum((1, 2)) * np.nan


@ta.criterion
def gives_a_wrong_shape(splits):
    return splits.stats


@ta.criterion
def raises(splits):
    raise ZeroDivisionError


def test_a_criterion_with_only_negative_scores_grows_a_tree(preset):
    tree = grow_repeated([1, 2], [0, 1], getattr(ta, preset)(criterion=always_negative))
    assert ta.predict(tree, {"x": [1, 2]}).tolist() == [0, 1]


@pytest.mark.parametrize("name", ["gives_nan", "gives_a_wrong_shape", "raises"])
def test_a_broken_criterion_is_named(preset, name):
    with pytest.raises(ta.PolicyError, match=name):
        grow_repeated([1, 2, 3], [0, 1, 0], getattr(ta, preset)(criterion=globals()[name]))


@pytest.mark.parametrize("names", [("a-b", "a b"), (1, 0)], ids=str)
def test_similar_names_and_integer_names_work_everywhere(preset, names):
    rows = [*product([0, 1], repeat=2)] * COPIES
    X, y = pd.DataFrame(rows, columns=names), [2 * a + b for a, b in rows]
    tree = ta.from_json(ta.to_json(ta.grow(X, y, preset)))
    assert ta.predict(tree, X.iloc[:, ::-1]).tolist() == y
    assert all(str(name) in export(tree) for name in names for export in (ta.to_text, ta.to_svg))
    for engine in ("python", "sqlite", "duckdb"):
        assert_equals_predict(engine, tree, X.to_dict("list"))


def test_a_duplicate_name_is_an_error(preset):
    with pytest.raises(ta.DataError, match="2 columns named 'a'"):
        ta.grow(pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], preset)


def test_prediction_matches_columns_by_name(preset):
    X, y = mixed_table()
    tree = ta.grow(X, y, preset)
    rearranged = X.iloc[:, ::-1].assign(extra=object())
    assert ta.predict(tree, rearranged).tolist() == ta.predict(tree, X).tolist()
    with pytest.raises(ta.DataError, match="no column 'colour'"):
        ta.predict(tree, X.drop(columns="colour"))


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("str", ["b", "a", "c"]),
        ("category", ["b", "a", "c"]),
        ("Int64", [2**53 + 1, 2**53, 5]),
        ("boolean", [True, False, True]),
        ("datetime64[ns]", [datetime(2020, 1, day) for day in (3, 1, 2)]),
        (object, [1.5, 0, 3]),
    ],
)
def test_pandas_columns_give_the_tree_of_their_plain_values(preset, dtype, values):
    x, y = [*values, None] * COPIES, [0, 1, 0, 1] * COPIES
    frame = pd.DataFrame({"x": pd.Series(x, dtype=dtype, index=range(len(x), 0, -1))})
    tree = ta.grow(frame, pd.Series(y), preset)
    assert tree == ta.grow({"x": x}, y, preset)
    assert ta.depth(tree) > 0


def test_numbers_mixed_with_text_are_an_error_that_shows_a_cell_of_each(preset):
    X = pd.DataFrame({"x": [1.5, "12 kg"]})
    with pytest.raises(ta.DataError, match=r"'x' mixes number \(1.5 in row 0\) and text \('12 kg'"):
        ta.grow(X, [0, 1], preset)
