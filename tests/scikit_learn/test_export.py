"""`to_sklearn`: the same answers from scikit-learn's own classes, or a refusal."""

import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, export_text

import treealgo as ta
from treealgo.sklearn import ForestClassifier, TreeClassifier, from_sklearn, to_sklearn
from treealgo.testing import strategies

pytestmark = pytest.mark.filterwarnings("ignore:.*(refuses missing values|has more digits)")

IRIS, SPECIES = load_iris(return_X_y=True, as_frame=True)
SPECIES = SPECIES.map({0: "setosa", 1: "versicolor", 2: "virginica"})


def assert_same(model, theirs, X):
    rows = X[theirs.feature_names_in_] if hasattr(theirs, "feature_names_in_") else X
    assert theirs.apply(rows).tolist() == ta.apply(model, X).tolist()
    if model.schema.output.kind != "class":
        assert theirs.predict(rows) == pytest.approx(ta.predict(model, X), rel=1e-12)
        return
    assert theirs.predict(rows).tolist() == ta.predict(model, X).tolist()
    found, classes = theirs.predict_proba(rows), model.classes
    if len(model.schema.targets) > 1:
        found, classes = np.hstack(found), range(len(classes))
    expected = ta.predict_proba(model, X)[:, np.argsort(classes)]
    assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("task", ["classification", "regression"])
@given(data=st.data(), is_forest=st.booleans(), targets=st.sampled_from([1, 1, 2]))
def test_every_row_gets_our_answer_or_an_error(task, data, is_forest, targets):
    kinds = ["numeric", "boolean"]
    table = data.draw(strategies.tables(task=task, kinds=kinds, extremes=False, targets=targets))
    selector = {"selector": "best"} if targets > 1 else {}
    algorithm = evolve(data.draw(strategies.algorithms(task=task)), **selector)
    model = table.grow(algorithm)
    if is_forest:
        model = ta.grow_forest(table.X, table.y, algorithm, trees=4, weights=table.weights)
    X = pd.DataFrame(table.X, dtype=float)
    rng = np.random.default_rng(0)
    X = pd.concat([X, X.apply(lambda column: rng.permutation(column))])
    follows = algorithm.missing == ta.missing.better_side()
    try:
        theirs = to_sklearn(model)
    except ta.FormatError as error:
        assert "better_side" in str(error) or "No feature" in str(error)
        assert not follows or "No feature" in str(error)
        return
    try:
        assert_same(model, theirs, X)
    except ValueError as error:
        assert "NaN" in str(error)
        assert not follows
        if len(X := X.dropna()):
            assert_same(model, theirs, X)


@given(
    seed=st.integers(0, 1000),
    algorithm=st.sampled_from(["cart", "j48(prune=())", "rpart(minsplit=2, cp=0)"]),
    dtype=st.sampled_from([np.float64, np.float32]),
    step=st.sampled_from([0.1, 0.01, 1e-4, 7.0]),
)
def test_new_rows_on_the_grid_of_the_training_rows_take_the_same_side(seed, algorithm, dtype, step):
    """Many of them lie on a threshold, or off it by only the rounding of a midpoint."""
    rng = np.random.default_rng(seed)
    grid = (np.arange(-150, 150) * step).round(4).astype(dtype)[:, None]
    training = rng.choice(grid, 60)
    tree = ta.grow(training, rng.integers(0, 3, 60), algorithm)
    # A float32 that prints as the threshold is not the threshold, so those rows must be shown.
    assert_same(tree, to_sklearn(tree), grid if dtype is np.float64 else training)
    assert_same(tree, to_sklearn(tree, grid), grid)


@pytest.mark.parametrize("at", ["below", "above", "midpoint"])
def test_thresholds_on_values_of_full_precision_keep_the_training_rows(at):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=80), np.arange(80) * 0.1])
    tree = ta.grow(X, rng.integers(0, 2, 80), ta.cart(numeric=f"threshold(at={at!r})"))
    assert_same(tree, to_sklearn(tree), X)


@pytest.mark.parametrize("comparison", ["<=", "<", ">", ">="])
@pytest.mark.parametrize("value", [0.1, 0.7, 2])
def test_each_comparison_keeps_its_sides_and_its_missing_values(comparison, value):
    tree = ta.grow([[0], [3]], ["a", "b"])
    tree = ta.Tree(evolve(tree.root, test=ta.Threshold(0, value, comparison)), tree.schema)
    assert_same(tree, to_sklearn(tree), np.array([[0], [value], [3], [np.nan]]))


@pytest.mark.filterwarnings("error")
def test_scaled_whole_numbers_lie_on_thresholds_and_so_need_their_rows():
    X = (np.arange(40.0)[:, None] - 3.3) / 7
    tree = ta.grow(X[::2], [0, 1] * 10)
    with pytest.warns(ta.TreeAlgoWarning, match="Node 0 cuts 0.*Pass your rows"):
        to_sklearn(tree)
    assert_same(tree, to_sklearn(tree, X), X)
    assert to_sklearn(ta.grow(IRIS, SPECIES)).score(IRIS, SPECIES) == 1


def test_neighbours_in_float32_stay_apart():
    X = (1 + np.arange(8) * 2.0**-23).astype(np.float32)[:, None]
    tree = ta.grow(X, [0, 1] * 4)
    assert_same(tree, to_sklearn(tree), X)


@pytest.mark.parametrize(
    "x", [[1, 1 + 1e-9, 1 + 2e-9], [1_700_000_001, 1_700_000_002, 1_700_000_002]]
)
def test_cuts_that_float32_cannot_make_are_refused(x):
    tree = ta.grow({"x": x}, ["a", "b", "a"])
    with pytest.raises(ta.FormatError, match=r"Node \d cuts 'x'.*float32.*offset"):
        to_sklearn(tree)


def test_rows_that_are_given_settle_what_the_tree_cannot_tell():
    close = {"z": [0, 1, 1], "x": [1, 1, 1 + 1e-9]}
    with pytest.raises(ta.FormatError, match=r"Node 2 cuts 'x'.*row 2 of X"):
        to_sklearn(ta.grow(close, ["a", "b", "c"]), close)
    far = pd.DataFrame({"x": [1_700_000_001, 1_800_000_004]})
    tree = ta.grow(far, ["a", "b"])
    for beside in (1_750_000_002, 1_750_000_003):
        rows = pd.DataFrame({"x": [*far["x"], beside]})
        assert_same(tree, to_sklearn(tree, rows), rows)


@pytest.mark.parametrize("algorithm", ["c45", "rpart"])
@pytest.mark.parametrize("grow", [ta.grow, lambda *given: ta.grow_forest(*given, trees=2)])
def test_missing_values_that_scikit_learn_cannot_follow_are_never_answered(algorithm, grow):
    model = grow(IRIS, SPECIES, algorithm)
    with pytest.warns(ta.TreeAlgoWarning, match="Node 0.*SHAP and ONNX"):
        saved = pickle.dumps(to_sklearn(model))
    assert b"treealgo" not in saved
    theirs = pickle.loads(saved)
    assert_same(model, theirs, IRIS)
    with pytest.raises(ValueError, match="NaN"):
        theirs.predict(IRIS.mask(IRIS > 6))
    with pytest.raises(ta.FormatError, match=r"Node 0.*row 50 of X.*better_side"):
        to_sklearn(model, IRIS.mask(IRIS > 6))


@pytest.mark.parametrize(
    ("x", "algorithm", "message"),
    [
        (list("ppqq"), "cart", "categorical column 'x'.*OneHotEncoder"),
        (pd.Categorical([1, 1, 2, 2], ordered=True), "cart", "ordered column 'x'.*OrdinalEncoder"),
        ([date(2020, 1, day) for day in (1, 2, 3, 4)], "cart", "date column 'x'.*days"),
        ([1, None, 3, 4], "id3", "3 branches.*missing values.*better_side"),
        ([1, None, 3, 4], "cart(missing=fractional)", "spreads.*in training.*better_side"),
    ],
)
def test_a_refusal_names_the_node_and_the_cure(x, algorithm, message):
    tree = ta.grow({"x": x}, list("aabb"), algorithm)
    with pytest.raises(ta.FormatError, match=f"^Node 0 .*{message}"):
        to_sklearn(tree)
    with pytest.raises(ta.FormatError, match=f"^Node 0 of tree 1 .*{message}"):
        to_sklearn(ta.Forest([ta.edits.cut(tree, []), tree]))


def test_a_loss_matrix_converts_only_where_it_changes_no_label():
    X, y = np.array([[1]] * 4 + [[2]] * 2), list("aaabbb")
    mild, harsh = (ta.cart(loss=[[0, 1], [cost, 0]]) for cost in (2, 9))
    assert_same(tree := ta.grow(X, y, mild), to_sklearn(tree), X)
    with pytest.raises(ta.FormatError, match=r"Node 1 predicts.*class_weight"):
        to_sklearn(ta.grow(X, y, harsh))
    with pytest.raises(ta.FormatError, match="loss matrix"):
        to_sklearn(ta.Forest([tree, tree]))


@pytest.mark.parametrize(
    "changes",
    [
        {"leaf": "laplace"},
        {"priors": [0.1, 0.2, 0.7]},
        {"criterion": "twoing", "class_weight": {"setosa": 3}},
        {"criterion": "absolute_error"},
        {"criterion": "squared_error", "leaf": "quantile([0.1, 0.9])"},
        {"criterion": "squared_error", "leaf": ta.leaf_model(lambda nodes: nodes.weight)},
        {"stop": "max_depth(0)"},
    ],
    ids=str,
)
def test_leaf_models_keep_their_values(changes):
    y = IRIS.sum(axis=1) if "error" in changes.get("criterion", "") else SPECIES
    algorithm = ta.cart(**{"stop": "max_depth(3)"} | changes)
    for model in (ta.grow(IRIS, y, algorithm), ta.grow_forest(IRIS, y, algorithm, trees=3)):
        assert_same(model, theirs := to_sklearn(model), IRIS)
        assert (theirs.feature_importances_ >= 0).all()


def test_ties_go_to_our_earliest_class_though_the_classes_are_sorted():
    X = np.array([[1], [1], [2], [3]])
    y = pd.Categorical(["low", "high", "low", "high"], ["low", "high", "absent"])
    tree, opposite = ta.grow(X, y), ta.grow(X, y[[0, 1, 3, 2]])
    for model in (tree, ta.Forest([tree, opposite])):
        theirs = to_sklearn(model)
        assert theirs.classes_.tolist() == ["absent", "high", "low"]
        assert_same(model, theirs, X)


def test_rounding_does_not_break_a_forests_tie():
    """The shares 0.3, 0.6 and 0.6 add up to less than 0.7, 0.4 and 0.4 in some orders."""
    for counts in ([3, 6, 6], [6, 6, 3], [7, 7, 1], [1, 7, 7], [2, 7, 6], [8, 4, 3], [9, 3, 3]):
        trees = [ta.grow([[0]] * 10, ["a"] * count + ["b"] * (10 - count)) for count in counts]
        assert to_sklearn(ta.Forest(trees)).predict([[0]]).tolist() == ["a"]


@pytest.mark.parametrize("labels", [[True, False], [7, -1], [date(2020, 1, 1), date(2021, 1, 1)]])
def test_labels_keep_their_types_also_beside_another_target(labels):
    X = np.array([[1], [2]])
    found = to_sklearn(ta.grow(X, labels)).predict(X).tolist()
    assert (found, type(found[0])) == (labels, type(labels[0]))
    both = ta.grow(X, {"first": labels, "second": ["long label", "b"]})
    assert to_sklearn(both).predict(X).tolist() == [[labels[0], "long label"], [labels[1], "b"]]


def test_the_estimator_takes_the_features_that_hold_numbers():
    X = IRIS.assign(note="same", day=date(2020, 1, 1), wide=SPECIES == "setosa").iloc[:, ::-1]
    tree = ta.grow(X, SPECIES)
    theirs = to_sklearn(tree, X)
    assert theirs.feature_names_in_.tolist() == ["wide", *IRIS.columns[::-1]]
    assert export_text(theirs, feature_names=theirs.feature_names_in_).startswith(
        "|--- wide <= 0.5"
    )
    assert_same(tree, theirs, X)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_it_is_an_ordinary_estimator_of_scikit_learn(criterion):
    ours = TreeClassifier(criterion=criterion).fit(IRIS, SPECIES, 1 + np.arange(150) % 3)
    theirs = to_sklearn(ours, IRIS)
    assert (type(theirs), theirs.criterion) == (DecisionTreeClassifier, criterion)
    assert theirs.feature_importances_ == pytest.approx(ours.feature_importances_)
    assert (theirs.get_depth(), theirs.get_n_leaves()) == (ours.get_depth(), ours.get_n_leaves())
    nodes = list(ta.walk(ours.tree_))
    assert theirs.decision_path(IRIS).sum(0).tolist() == [[node.rows for node in nodes]]
    assert theirs.tree_.weighted_n_node_samples.tolist() == [node.weight for node in nodes]
    assert (ta.predict(from_sklearn(theirs), IRIS) == ours.predict(IRIS)).all()
    assert clone(theirs).fit(IRIS, SPECIES).score(IRIS, SPECIES) == 1


def test_a_fitted_forest_estimator_converts_with_its_type_of_label():
    X, y = IRIS.to_numpy(), np.repeat([3, 2, 1], 50).astype(np.int8)
    ours = ForestClassifier(3, random_state=0).fit(X, y)
    theirs = to_sklearn(ours)
    assert (type(theirs), theirs.predict(X).dtype) == (RandomForestClassifier, np.int8)
    assert_same(ours.forest_, theirs, X)


@pytest.mark.parametrize(
    ("other", "message"),
    [(TreeClassifier(), "not fitted"), (make_pipeline(TreeClassifier()), "last step")],
)
def test_other_things_are_refused(other, message):
    with pytest.raises(ta.ArgumentError, match=message):
        to_sklearn(other)


def test_shap_values_add_up_to_our_own_predictions():
    shap = pytest.importorskip("shap")
    X = IRIS.mask(np.random.default_rng(0).random(IRIS.shape) < 0.1)
    tree = ta.grow(X, SPECIES, ta.cart(leaf="laplace"))
    with_empty_nodes = ta.edits.refit(tree, X[::10], SPECIES[::10])
    numbers = ta.grow_forest(X, IRIS.sum(axis=1), ta.cart(criterion="squared_error"), trees=2)
    for model in (tree, with_empty_nodes, ta.grow_forest(X, SPECIES, trees=3), numbers):
        explainer = shap.TreeExplainer(to_sklearn(model))
        total = explainer.shap_values(X).sum(1) + explainer.expected_value
        assert total == pytest.approx((ta.predict_proba if model.classes else ta.predict)(model, X))
