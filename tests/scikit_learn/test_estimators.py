import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import treealgo as ta
from treealgo.sklearn import ForestClassifier, TreeClassifier, TreeRegressor

PENGUINS = Path(__file__).parents[2] / "docs/examples/penguins.csv"


@pytest.fixture
def penguins():
    table = pd.read_csv(PENGUINS)
    return table.drop(columns="species"), table["species"]


@parametrize_with_checks([TreeClassifier(), TreeRegressor()])
def test_estimators_pass_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [TreeClassifier(), TreeRegressor()], ids=repr)
def test_feature_names_are_checked_as_scikit_learn_checks_them(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "rpart", ta.j48(min_cases=5)], ids=str)
def test_a_raw_frame_gives_the_tree_that_grow_gives(penguins, algorithm):
    X, y = penguins
    fitted, tree = TreeClassifier(algorithm=algorithm).fit(X, y), ta.grow(X, y, algorithm)
    assert fitted.tree_ == tree
    assert fitted.predict(X).tolist() == ta.predict(tree, X).tolist()
    assert (fitted.apply(X) == ta.apply(tree, X)).all()
    assert pickle.loads(pickle.dumps(fitted)).tree_ == tree


def test_polars_frames_object_arrays_and_mixed_rows_predict_as_pandas_does(penguins):
    X, y = penguins
    expected = TreeClassifier().fit(X, y).predict_proba(X)
    polars = pl.read_csv(PENGUINS, null_values="NA").drop("species")
    for same in (polars, X.to_numpy(), X.to_numpy().tolist()):
        fitted = TreeClassifier().fit(same, y)
        assert (fitted.predict_proba(same) == expected).all()
        assert sum(not column.has_levels for column in fitted.tree_.schema.features) >= 4


def test_columns_pair_by_position_where_only_one_side_has_names(penguins):
    X, y = penguins
    with pytest.warns(UserWarning, match="feature names"):
        assert TreeClassifier().fit(X.to_numpy(), y).score(X, y) > 0.99
    with pytest.warns(UserWarning, match="feature names"):
        assert TreeClassifier().fit(X, y).score(X.to_numpy(), y) > 0.99


LIMITS = [
    {"max_depth": 2},
    {"min_samples_leaf": 25},
    {"min_samples_leaf": 0.11},
    {"min_samples_split": 0.4},
    {"min_weight_fraction_leaf": 0.1},
    {"max_leaf_nodes": 5},
    {"min_impurity_decrease": 0.02},
    {"ccp_alpha": 0.02},
]


@pytest.mark.parametrize(
    "options",
    [
        *LIMITS,
        {"max_depth": 2, "criterion": "log_loss"},
        {"min_weight_fraction_leaf": 0.1, "class_weight": "balanced"},
        {"max_depth": 2, "class_weight": {0: 5}},
    ],
    ids=str,
)
def test_classifier_parameters_mean_what_they_do_in_scikit_learn(options):
    X, y = make_classification(300, 5, n_informative=3, weights=[0.7], flip_y=0.1, random_state=1)
    # These weights add up exactly. With others, rounding makes scikit-learn split pure nodes.
    X, weights = X.astype(np.float32), np.random.default_rng(0).integers(128, 512, 300) / 256
    ours = TreeClassifier(**options).fit(X, y, weights)
    theirs = DecisionTreeClassifier(**options, random_state=0).fit(X, y, weights)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


@pytest.mark.parametrize("options", [*LIMITS, {"max_depth": 3, "criterion": "poisson"}], ids=str)
def test_regressor_parameters_mean_what_they_do_in_scikit_learn(options):
    X, y = make_regression(200, 4, noise=5, random_state=0)
    X, y = X.astype(np.float32), (y - y.min()) / y.std() + 1
    expected = DecisionTreeRegressor(**options, random_state=0).fit(X, y).predict(X)
    assert TreeRegressor(**options).fit(X, y).predict(X) == pytest.approx(expected)


def test_the_pruning_path_is_scikit_learns():
    X, y = make_regression(80, 3, noise=5, random_state=0)
    ours = TreeRegressor(max_depth=3).cost_complexity_pruning_path(X, y)
    theirs = DecisionTreeRegressor(max_depth=3).cost_complexity_pruning_path(X, y)
    assert ours.ccp_alphas == pytest.approx(theirs.ccp_alphas)
    assert ours.impurities == pytest.approx(theirs.impurities)


@pytest.mark.parametrize("max_features", [1, 0.2, "sqrt", "log2"])
def test_random_state_decides_the_draws_of_features(penguins, max_features):
    def tree(seed):
        return TreeClassifier(max_features=max_features, random_state=seed).fit(*penguins).tree_

    assert tree(0) == tree(0) != tree(1)


def test_drawing_features_keeps_the_algorithms_own_way_to_select(penguins):
    never = ta.selection.selector(lambda offers: np.full(len(offers.made), -1))
    estimator = TreeClassifier(algorithm=ta.cart(selector=never), max_features=2, random_state=0)
    assert estimator.fit(*penguins).get_n_leaves() == 1


def test_a_class_without_weight_keeps_its_column():
    estimator = TreeClassifier(algorithm=ta.cart(loss=1 - np.eye(3)))
    fitted = estimator.fit([[0], [1], [2]], ["a", "b", "c"], sample_weight=[1, 0, 1])
    assert fitted.tree_.classes == ("a", "b", "c")
    assert fitted.predict_proba([[0], [2]]).tolist() == [[1, 0, 0], [0, 0, 1]]


def test_kinds_makes_codes_categorical():
    fitted = TreeClassifier(kinds={0: "categorical"}).fit([[1], [2], [3]], [0, 1, 0])
    assert fitted.get_n_leaves() == 2


def test_a_side_column_is_read_by_the_criterion_and_has_no_importance():
    @ta.statistic(side=[0])
    def by_side(rows):
        return np.eye(2)[rows.y] * rows.side(0)[:, None]

    criterion = ta.impurity(lambda p: -(p**2).sum(-1), statistic=by_side)
    X = np.array([[1, 0], [1, 1], [1, 2], [1, 3.0]])
    fitted = TreeClassifier(criterion=criterion).fit(X, [0, 0, 1, 1])
    assert fitted.predict(X).tolist() == [0, 0, 1, 1]
    assert fitted.feature_importances_.tolist() == [0, 1]


def test_a_pipeline_passes_mixed_frames_through(penguins):
    scale = make_column_transformer((StandardScaler(), ["body_mass_g"]), remainder="passthrough")
    pipeline = make_pipeline(scale.set_output(transform="pandas"), TreeClassifier(algorithm="c45"))
    assert cross_val_score(pipeline, *penguins, cv=3).mean() > 0.9


def test_a_parallel_grid_search_finds_the_better_of_a_users_criteria(penguins):
    good, bad = ta.impurity(lambda p: -(p**2).sum(-1)), ta.impurity(lambda p: (p**2).sum(-1))
    grid = {"criterion": [bad, good]}
    search = GridSearchCV(TreeClassifier(max_depth=2), grid, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(*penguins).best_params_ == {"criterion": good}


def test_bagging_takes_mixed_frames_and_a_rare_class(penguins):
    X, y = penguins
    y = y.mask(y.index == 0, "rare")
    bag = BaggingClassifier(TreeClassifier(), 6, max_features=0.8, random_state=0).fit(X, y)
    assert bag.score(X, y) > 0.97
    assert bag.predict_proba(X).sum(1) == pytest.approx(1)


def test_boosted_stumps_are_scikit_learns():
    X, y = make_classification(200, 5, flip_y=0.1, random_state=0)
    ours, theirs = (
        AdaBoostClassifier(stump, n_estimators=10, random_state=0).fit(X.astype(np.float32), y)
        for stump in (TreeClassifier(max_depth=1), DecisionTreeClassifier(max_depth=1))
    )
    assert ours.estimator_errors_ == pytest.approx(theirs.estimator_errors_)


def test_c45_takes_the_shares_of_boosting_for_cases(penguins):
    X, y = penguins[0].dropna(), penguins[1][penguins[0].dropna().index]
    weak = TreeClassifier(algorithm="c45", max_depth=1)
    assert AdaBoostClassifier(weak, n_estimators=8, random_state=0).fit(X, y).score(X, y) > 0.9


def test_boosting_improves_a_regressor():
    X, y = make_regression(150, 3, random_state=0)
    weak = TreeRegressor(max_depth=2)
    boosted = AdaBoostRegressor(weak, n_estimators=10, random_state=0).fit(X, y)
    assert boosted.score(X, y) > clone(weak).fit(X, y).score(X, y)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (TreeClassifier(criterion="squared_error"), "TreeRegressor"),
        (TreeRegressor(criterion="gini"), "TreeClassifier"),
        (TreeClassifier(algorithm="c54"), "c45"),
        (TreeClassifier(max_depth=0), "max_depth"),
        (TreeClassifier(min_samples_leaf=1.5), "min_samples_leaf"),
        (TreeClassifier(max_features="all"), "max_features"),
        (TreeRegressor(ccp_alpha=-1), "ccp_alpha"),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named_at_fit(estimator, message):
    with pytest.raises(ta.TreeAlgoError, match=message):
        estimator.fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("name", ["criterion__q", "algorithm__confidence"])
def test_a_parameter_inside_a_policy_is_refused_with_the_way_to_search_it(name):
    with pytest.raises(ta.ArgumentError, match="Give whole ones"):
        TreeClassifier(criterion="tsallis").set_params(**{name: 2})


def test_the_name_of_a_column_is_refused_as_y():
    with pytest.raises(ta.ArgumentError, match=r"X\.pop\('kind'\)"):
        TreeClassifier().fit(pd.DataFrame({"x": [1, 2], "kind": ["a", "b"]}), "kind")


def test_poisson_means_half_the_deviance_as_in_scikit_learn():
    X, y = [[0], [1], [2], [3]], [1, 1, 3, 3]
    for limit in ({"ccp_alpha": 0.4}, {"min_impurity_decrease": 0.4}):
        assert TreeRegressor(criterion="poisson", **limit).fit(X, y).get_n_leaves() == 1
    assert TreeRegressor(criterion="poisson", ccp_alpha=0.2).fit(X, y).get_n_leaves() == 2
    ours = TreeRegressor(criterion="poisson").cost_complexity_pruning_path(X, y)
    theirs = DecisionTreeRegressor(criterion="poisson").cost_complexity_pruning_path(X, y)
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, atol=1e-12)
    np.testing.assert_allclose(ours.impurities, theirs.impurities, atol=1e-12)


def test_class_weight_names_labels_that_look_like_numbers():
    model = TreeClassifier(class_weight={"1": 1, "2": 5}).fit([[0]] * 3, ["1", "1", "2"])
    assert model.tree_.root.counts == (2, 5)
    with pytest.raises(ta.ArgumentError, match="class_weight names '3'"):
        TreeClassifier(class_weight={"3": 5}).fit([[0]] * 3, ["1", "1", "2"])


def test_a_sparse_matrix_too_large_to_make_dense_is_refused_in_fit_but_not_in_predict():
    X = sparse.eye(100_000, format="csr")
    with pytest.raises(ta.DataError, match="limit of 250,000,000"):
        TreeClassifier().fit(X, np.arange(100_000) % 2)
    small = TreeClassifier().fit(sparse.eye(2, 3_000), ["a", "b"])
    assert small.predict(sparse.eye(1_000_000, 3_000, format="csr"))[:3].tolist() == list("abb")


def test_an_estimator_in_place_of_its_tree_is_told_of_the_attribute():
    with pytest.raises(ta.ArgumentError, match=r"`\.tree_`"):
        ta.to_svg(TreeClassifier().fit([[0], [1]], [0, 1]))


@pytest.mark.parametrize("estimator", [TreeClassifier(), ForestClassifier(9, random_state=0)])
def test_features_get_their_names_after_a_column_transformer_in_either_way(estimator):
    X = pd.DataFrame({"colour": ["red", "blue", "grey"] * 4, "size": range(12)})
    y = ["yes", "no", "no"] * 4

    def fitted(output, is_sparse):
        encoder = OneHotEncoder(sparse_output=is_sparse)
        steps = [("one", encoder, ["colour"])]
        columns = ColumnTransformer(steps, remainder="passthrough", sparse_threshold=1)
        pipeline = make_pipeline(columns, clone(estimator)).set_output(transform=output)
        last = pipeline.fit(X, y)[-1]
        return getattr(last, "tree_", None) or last.forest_, columns

    named, _ = fitted("pandas", is_sparse=False)
    numbered, columns = fitted("default", is_sparse=True)
    assert next(iter(ta.importances(named))) == "one__colour_red"
    assert ta.edits.rename(numbered, columns.get_feature_names_out()) == named
