"""Several targets, and purity that follows the statistic."""

import pickle

import numpy as np
import pandas as pd
import pytest

import treealgo as ta
from tests.examples import example

PENGUINS = example("penguins").dropna(subset="sex")
NUMBERS, LABELS = ["bill_length_mm", "bill_depth_mm"], ["species", "sex", "year"]
SQUARES = ta.cart(criterion="squared_error", stop="max_depth(3)")


@ta.impurity
def tsallis(p):
    return 1 - (p**3).sum(-1)


@pytest.mark.parametrize(
    "given", [lambda Y: Y, lambda Y: Y.to_dict("list"), lambda Y: list(Y.columns)]
)
def test_targets_come_as_a_table_or_as_names_and_are_never_features(given):
    tree = ta.grow(PENGUINS, given(PENGUINS[NUMBERS]), SQUARES)
    assert tree == ta.grow(PENGUINS.drop(columns=NUMBERS), PENGUINS[NUMBERS], SQUARES)
    assert tree.schema.output.names == tuple(NUMBERS)
    assert tree.root.prediction == pytest.approx(PENGUINS[NUMBERS].mean().to_numpy())


def test_bare_targets_that_copy_features_leave_those_out():
    with pytest.warns(ta.TreeAlgoWarning, match="equals y in every row"):
        tree = ta.grow(PENGUINS, PENGUINS[NUMBERS].to_numpy(), SQUARES)
    assert not {column.name for column in tree.schema.features} & set(NUMBERS)


@pytest.mark.parametrize(
    "algorithm",
    [
        *(ta.cart(criterion=each) for each in ("gini", "twoing", tsallis)),
        ta.c45(prune=None, stop="max_depth(1)"),
        *(ta.cart(criterion=each) for each in ("poisson_deviance", "absolute_error")),
        ta.cart(criterion="squared_error", max_bins=8, leaf="shrinkage(3)"),
    ],
    ids=repr,
)
def test_a_target_that_is_given_twice_grows_the_tree_that_it_does_alone(algorithm):
    is_label = algorithm.criterion.statistic.task == "classification"
    X = PENGUINS.drop(columns=["species", "body_mass_g"])[::4]
    y = PENGUINS["species" if is_label else "body_mass_g"][::4].tolist()
    alone, twice = ta.grow(X, y, algorithm), ta.grow(X, {"p": y, "q": y}, algorithm)
    assert [getattr(node, "test", None) for node in ta.walk(twice)] == [
        getattr(node, "test", None) for node in ta.walk(alone)
    ]
    assert ta.predict(twice, X).T.tolist() == [ta.predict(alone, X).tolist()] * 2
    assert twice.root.risk == pytest.approx(alone.root.risk)


@pytest.mark.parametrize(("y", "algorithm"), [(NUMBERS, SQUARES), (LABELS, ta.cart())])
def test_they_are_saved_refitted_and_grown_together(y, algorithm):
    tree = ta.grow(PENGUINS, y, algorithm)
    assert ta.from_json(ta.to_json(tree)) == pickle.loads(pickle.dumps(tree)) == tree
    assert ta.edits.refit(tree, PENGUINS) == tree
    assert ta.edits.refit(tree, PENGUINS, PENGUINS[y[::-1]]) == tree
    weights = [PENGUINS["species"] != "Gentoo", np.arange(len(PENGUINS)) % 3]
    alone = [ta.grow(PENGUINS, y, algorithm, weights=np.array(own)) for own in weights]
    assert ta.grow_many(PENGUINS, y, algorithm, weights=weights) == alone


def test_each_of_many_trees_knows_only_its_own_classes_of_every_target():
    X, Y = {"x": [1, 2, 3, 4]}, {"p": list("abab"), "q": list("uvwu")}
    weights = [[1, 1, 1, 1], [1, 1, 0, 1]]
    alone = [ta.grow(X, Y, weights=own) for own in weights]
    assert ta.grow_many(X, Y, weights=weights) == alone


def test_each_quantile_of_each_target_stands_under_its_own_name():
    algorithm = ta.cart(criterion="squared_error", leaf="quantile([0, 1])")
    tree = ta.grow({"x": [0, 0]}, {"p": [1, 2], "q": [30, 40]}, algorithm)
    named = dict(zip(tree.schema.output.names, tree.root.prediction, strict=True))
    assert named == {"p 0": 1, "p 1": 2, "q 0": 30, "q 1": 40}


def test_labels_keep_their_types_and_each_target_has_its_own_probabilities():
    tree = ta.grow(PENGUINS, LABELS)
    assert ta.predict(tree, PENGUINS[:1]).tolist() == [["Adelie", "male", 2007]]
    shares = pd.DataFrame(ta.predict_proba(tree, PENGUINS).T, [name for name, _ in tree.classes])
    assert shares.groupby(level=0).sum().to_numpy() == pytest.approx(1)


def test_a_joint_statistic_sees_all_the_targets():
    @ta.statistic(task="regression", joint=True)
    def difference(rows):
        d = rows.y[:, 0] - rows.y[:, 1]
        return np.stack([d, d * d], 1)

    variance = ta.impurity(lambda means: means[..., 1] - means[..., 0] ** 2, statistic=difference)
    Y = [[0, 0], [9, 9], [1, 0], [10, 9]]
    tree = ta.grow({"x": [1, 2, 3, 4]}, Y, ta.cart(criterion=variance))
    assert [(leaf.prediction, leaf.reason) for leaf in ta.leaves(tree)] == [
        ((4.5, 4.5), "pure()"),
        ((5.5, 4.5), "pure()"),
    ]


@pytest.mark.parametrize("max_bins", [None, 8])
def test_a_node_is_not_pure_while_its_side_columns_differ(max_bins):
    other = ta.statistic(lambda rows: np.eye(2)[rows.side("z")], side="z")
    gini = ta.impurity(lambda p: 1 - (p**2).sum(-1), statistic=other)
    X = {"x": [1, 2, 3, 4], "z": [0, 0, 1, 1]}
    tree = ta.grow(X, list("aaaa"), ta.cart(criterion=gini, max_bins=max_bins))
    assert [(leaf.stats, leaf.reason) for leaf in ta.leaves(tree)] == [
        ((2, 0), "pure()"),
        ((0, 2), "pure()"),
    ]


@pytest.mark.parametrize(
    ("y", "algorithm", "error", "message"),
    [
        (LABELS, ta.cart(class_weight="balanced"), ta.ArgumentError, "one target"),
        (LABELS, ta.cart(stop="mdl"), ta.ArgumentError, "several targets"),
        (["species", "Sex"], ta.cart(), ta.DataError, "Did you mean 'sex'"),
        (["species", "bill_length_mm"], ta.cart(), ta.DataError, "expects classes"),
        ({"p": [1, 2], "q": [1, 2]}, ta.cart(), ta.DataError, "one value for each row"),
        (PENGUINS[LABELS].mask(PENGUINS[LABELS] == "male"), ta.cart(), ta.DataError, "'sex'"),
    ],
)
def test_what_needs_one_target_or_does_not_fit_is_refused(y, algorithm, error, message):
    with pytest.raises(error, match=message):
        ta.grow(PENGUINS, y, algorithm)
