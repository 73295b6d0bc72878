"""Rules, explanations, differences and importances under leaf models and several targets."""

import numpy as np
import pytest
from attrs import evolve
from sklearn.tree import DecisionTreeRegressor

import treealgo as ta
from tests.render.outputs import KINDS, TABLE, X, stump, training


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("x", [2, None])
def test_a_rows_explanation_gives_what_predict_gives(kind, x):
    grown = stump(kind, "fractional")
    why = ta.explain(grown, row={"x": x})
    [expected] = ta.predict(grown, {"x": [x]}).tolist()
    assert why.prediction == pytest.approx(tuple(expected) if np.ndim(expected) else expected)
    if grown.schema.output.kind == "class":
        assert why.probabilities == pytest.approx(ta.predict_proba(grown, {"x": [x]})[0])
    else:
        assert why.probabilities == ()
    assert ("mean" in str(why)) == (kind == "several numbers")


@pytest.mark.parametrize(
    ("kind", "confidence", "ending"),
    [
        ("smoothed", 0.8, "sold = no  (support 37.5%, confidence 80% by laplace; 3 of 3 rows)"),
        ("number from classes", None, "odds of sold = 0.25  (support 37.5%)"),
        ("quantiles", None, "quantile of price: 1 at 0.1, 9 at 0.9  (support 37.5%)"),
        (
            "several labels",
            (1, 2 / 3),
            "sold = no, size = 1  (support 37.5%, confidence 100% and 66.7%)",
        ),
    ],
)
def test_a_rule_is_confident_of_labels_alone(kind, confidence, ending):
    rule = ta.rules(stump(kind))[0]
    assert rule.confidence == pytest.approx(confidence)
    assert str(rule).splitlines()[0] == f"IF x <= 3.5 THEN {ending}"


@pytest.mark.parametrize("kind", KINDS)
def test_the_chosen_offer_describes_the_children(kind):
    grown = stump(kind)
    for why in (ta.explain(grown, *training(kind)), ta.explain(grown)):
        [offer] = why.offers
        for branch, child in zip(offer.branches, grown.root.children, strict=True):
            assert (branch.prediction, branch.counts) == (child.prediction, child.counts)
            assert branch.impurity == pytest.approx(child.impurity)


def test_a_branch_has_its_own_childs_prediction_where_the_selector_swapped_them():
    falling = [-price for price in TABLE["price"]]
    grown = ta.grow(X, falling, ta.rpart(criterion="squared_error", leaf="median", minsplit=6))
    [offer] = ta.explain(grown, X, falling).offers
    assert [child.prediction for child in grown.root.children] == [-21.5, -2]
    assert [branch.prediction for branch in offer.branches] == [-2, -21.5]


def test_a_median_is_never_given_as_a_mean():
    grown = stump("median")
    assert ta.explain(grown, *training("median")).offers[0].branches[0].mean == 4
    assert ta.explain(grown).offers[0].branches[0].mean is None
    assert "8 rows: median 20.5" in str(ta.explain(grown)) and "mean" not in str(ta.explain(grown))


def test_plain_means_are_left_out_where_a_side_column_is_read():
    seen = ta.leaf_model(lambda nodes: nodes.weight, side="stock")
    table = X | {"stock": TABLE["stock"]}
    grown = ta.grow(table, TABLE["price"], ta.cart(criterion="squared_error", leaf=seen))
    assert "mean" not in str(ta.explain(grown, table, TABLE["price"]))


def test_a_pure_leaf_with_no_loss_is_not_searched():
    why = ta.explain(stump("number from classes"), *training("number from classes"), node=1)
    assert why.offers == () and str(why).endswith("have the same outcome.\nPolicy: pure().")


class wary(ta.contracts.Selector):
    def shortlist(self, features):
        return features.eligible & [False, True, True]

    def select(self, offers):
        return np.full(len(offers), -1)

    def reasons(self, features, offers):
        return ["p = 0.7", "p = 0.2", "p = 0.2"]


def test_a_leaf_that_the_selector_closed_gives_its_reason_for_each_feature():
    table, y = {name: [1, 2] for name in "abc"}, ["no", "yes"]
    why = ta.explain(ta.grow(table, y, ta.cart(selector=wary())), table, y)
    assert "not searched: p = 0.7" in str(why)
    assert str(why).splitlines()[-2:] == [
        "It is a leaf because wary() chose none of the features.",
        "For each of b and c: p = 0.2.",
    ]
    assert [offer.remark for offer in why.offers] == ["p = 0.7", "p = 0.2", "p = 0.2"]


def test_a_feature_that_was_searched_alone_is_not_said_to_score_best():
    second = ta.selection.shortlist(lambda features: features.eligible & [False, True])
    table, y = {"a": [1, 2], "b": [1, 2]}, ["no", "yes"]
    text = str(ta.explain(ta.grow(table, y, ta.cart(selector=second)), table, y))
    assert "not searched: left out by" in text
    assert "b wins, as the only feature that was searched." in text


@pytest.mark.parametrize("kind", KINDS)
def test_leaves_differ_when_their_predictions_do(kind):
    table, y = training(kind)
    backwards = table | {"x": [7, 6, 5, 4, 3, 2, 1, None]}
    assert not ta.diff(stump(kind), ta.from_json(ta.to_json(stump(kind))))
    changes = ta.diff(stump(kind), ta.edits.refit(stump(kind), backwards, y))
    assert {change.kind for change in changes} == {"prediction"}


def test_vectors_of_other_entries_differ_and_other_kinds_are_refused():
    assert len(ta.diff(stump("quantiles"), stump("curve"))) == 2
    with pytest.raises(ta.ArgumentError, match="classes and the other numbers"):
        ta.diff(stump("smoothed"), stump("number from classes"))


def test_importances_for_several_targets_are_scikit_learns():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(80, 3)).astype(np.float32)
    targets = features[:, :2] * [1, 2] + rng.normal(size=(80, 2))
    theirs = DecisionTreeRegressor(max_depth=3, random_state=0).fit(features, targets)
    grown = ta.grow(features, targets, ta.cart(criterion="squared_error", stop="max_depth(3)"))
    ours = ta.importances(grown)
    assert [ours[column] for column in range(3)] == pytest.approx(theirs.feature_importances_)


def with_negative_scores(kind):
    """The kind's stump, as a criterion with no impurity and negative scores would leave it."""

    def spoil(node, below):
        changes = {"children": tuple(below), "score": -1.0} if below else {}
        return evolve(node, impurity=None, **changes)

    return evolve(stump(kind), root=ta.fold(stump(kind), spoil))


def test_the_measure_that_stands_in_for_negative_scores_is_named():
    with pytest.warns(ta.TreeAlgoWarning, match="the loss of median"):
        found = ta.importances(with_negative_scores("median"), normalize=False)
    assert found == pytest.approx({"x": 64 - 8 - 12})
    with pytest.warns(ta.TreeAlgoWarning, match="Gini"):
        found = ta.importances(with_negative_scores("several labels"), normalize=False)
    assert found == pytest.approx(ta.importances(stump("several labels"), normalize=False))


def test_negative_scores_and_no_loss_leave_nothing_to_measure():
    with pytest.raises(ta.ArgumentError, match="odds, has no loss"):
        ta.importances(with_negative_scores("number from classes"))
