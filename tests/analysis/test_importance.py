import math

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import treealgo as ta
from tests.examples import example, loan_tree, reference
from tests.sketches import deep_tree, leaf, tree

# What R's rpart reports as `variable.importance`.
RPART = [
    ("kyphosis", {}, {"Start": 8.19844223, "Age": 3.10180142, "Number": 1.52186283}),
    (
        "stagec",
        {},
        {"g2": 11.3222081, "grade": 10.6071855, "gleason": 7.58902749, "ploidy": 5.10822951}
        | {"age": 2.80388429, "eet": 0.74878331},
    ),
    (
        "stagec",
        {"priors": [0.75, 0.25], "loss": [[0, 2], [3, 0]]},
        {"g2": 11.1427002, "grade": 9.59002052, "gleason": 6.65187024, "ploidy": 4.83109201}
        | {"age": 1.90452208, "eet": 0.77212186},
    ),
    (
        "car.test.frame",
        {"criterion": "squared_error"},
        {"Disp.": 1037.94081, "Weight": 857.182131, "Type": 707.331242, "Price": 652.438397}
        | {"HP": 596.459554, "Country": 402.527688},
    ),
]


@pytest.mark.parametrize(("name", "options", "expected"), RPART)
def test_with_surrogates_they_are_rparts(name, options, expected):
    found = ta.importances(ta.grow(*reference(name), ta.rpart(**options)), normalize=False)
    assert {name: value for name, value in found.items() if value} == pytest.approx(expected)
    assert list(found)[: len(expected)] == list(expected)


def test_without_surrogates_they_are_scikit_learns():
    X, y = make_classification(400, 6, n_informative=4, n_redundant=0, random_state=0)
    X = X.astype(np.float32)
    theirs = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y).feature_importances_
    ours = ta.importances(ta.grow(X, y, ta.cart(stop=ta.stopping.max_depth(2))))
    assert [ours[column] for column in range(6)] == pytest.approx(theirs)


def test_a_tree_with_pure_leaves_shares_out_all_the_entropy():
    bits = -(6 * math.log2(6 / 15) + 9 * math.log2(9 / 15))
    assert sum(ta.importances(loan_tree(), normalize=False).values()) == pytest.approx(bits)


def test_gain_ratio_is_credited_with_its_gain():
    by_ratio = ta.grow(example("loan"), "类别", ta.id3(criterion="gain_ratio"))
    assert ta.importances(by_ratio) == pytest.approx(ta.importances(loan_tree()))


def test_negative_scores_give_way_to_gini_impurity():
    @ta.criterion
    def minus_gini(splits):
        size = splits.stats.sum(-1)
        return ((splits.stats**2).sum(-1) / size).sum(-1) / size.sum(-1) - 2

    mine = ta.grow(example("loan"), "类别", ta.cart(criterion=minus_gini))
    assert ta.importances(mine) == pytest.approx(ta.importances(ta.grow(example("loan"), "类别")))


def test_a_lone_leaf_credits_nothing():
    assert ta.importances(tree(leaf(1, 2))) == {"x": 0, "colour": 0, "flag": 0, "day": 0}


def test_a_tree_3000_deep_has_importances():
    assert ta.importances(deep_tree()) == {"x": 1}


def test_a_split_is_credited_for_its_known_rows_even_without_surrogates():
    tree = ta.grow({"x": [1, 2, 3, 4, None, None]}, list("aabbab"), ta.rpart(minsplit=2))
    assert ta.importances(tree, normalize=False) == pytest.approx({"x": 2.0})


def test_an_infinite_impurity_gives_way_to_a_measure_that_a_warning_names():
    @ta.impurity(statistic=ta.criteria.moments)
    def log_variance(means):
        return np.log(np.maximum(means[..., 2] - means[..., 1] ** 2, 0))

    tree = ta.grow({"x": [1, 2, 3]}, [1, 1, 4], ta.cart(criterion=log_variance))
    with pytest.warns(ta.TreeAlgoWarning, match="fall in variance"):
        assert dict(ta.importances(tree)) == {"x": 1}
