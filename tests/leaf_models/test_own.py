"""A user's own leaf model: what it is shown, what it may return, and what honours it."""

import json
import pickle

import numpy as np
import pytest
from attrs import frozen

import treealgo as ta
from tests.examples import example
from treealgo import contracts

PENGUINS = example("penguins").dropna(subset="body_mass_g")
X = PENGUINS.drop(columns=["species", "body_mass_g"])
LABEL, AMOUNT = PENGUINS["species"], PENGUINS["body_mass_g"]


@ta.leaf_model
def first_share(nodes):
    return nodes.shares[:, 0]


@ta.leaf_model(outputs=["most", "least"])
def extreme_shares(nodes):
    return np.stack([nodes.shares.max(1), nodes.shares.min(1)], 1)


@ta.leaf_model(raw=True, side="year", loss=lambda rows, year: abs(rows.side("year") - year))
def latest_year(nodes):
    return [rows.side("year").max() for rows in nodes.raw()]


@frozen
class distribution(contracts.LeafModel):
    """The share of the rows up to each value of the target."""

    raw = True

    def outputs(self, rows):
        return np.unique(rows.y)

    def value(self, nodes):
        points = np.array(nodes.root.outputs)
        return [np.average(rows.y[:, None] <= points, 0, rows.weights) for rows in nodes.raw()]


KINDS = {
    "smoothed": (LABEL, ta.c45(leaf="shrinkage(5)")),
    "priors": (LABEL, ta.rpart(leaf="m_estimate", priors=[0.2, 0.5, 0.3])),
    "number": (LABEL, ta.cart(leaf=first_share, missing="fractional", stop="max_depth(3)")),
    "vector": (LABEL, ta.id3(leaf=extreme_shares, stop="max_depth(3)")),
    "side": (LABEL, ta.cart(leaf=latest_year, max_bins=16)),
    "curve": (AMOUNT, ta.cart(criterion="squared_error", leaf=distribution(), stop="max_depth(2)")),
}
each_kind = pytest.mark.parametrize(("y", "algorithm"), KINDS.values(), ids=KINDS)


@each_kind
def test_a_tree_is_saved_whole_and_predicts_without_its_model(y, algorithm):
    tree = ta.grow(X, y, algorithm)
    for loaded in (ta.from_json(ta.to_json(tree)), pickle.loads(pickle.dumps(tree))):
        assert loaded == tree
        assert loaded.schema.output.model == tree.schema.output.model != ""
        assert np.array_equal(ta.predict(loaded, X), ta.predict(tree, X))


@each_kind
def test_trees_that_grow_together_get_the_values_of_each_alone(y, algorithm):
    weights = np.random.default_rng(0).integers(0, 3, (3, len(X)))
    alone = [ta.grow(X, y, algorithm, weights=own) for own in weights]
    assert ta.grow_many(X, y, algorithm, weights=weights) == alone


@each_kind
def test_refitting_on_the_training_rows_gives_the_same_values(y, algorithm):
    tree = ta.grow(X, y, algorithm)
    refitted = ta.edits.refit(tree, X, y)
    assert refitted.schema.output == tree.schema.output
    values = ta.predict_proba if tree.schema.output.kind == "class" else ta.predict
    assert values(refitted, X) == pytest.approx(values(tree, X))


def test_the_built_in_models_can_be_rebuilt_on_the_contract():
    shares = ta.leaf_model(lambda nodes: nodes.counts / nodes.weight[:, None])
    assert ta.grow(X, LABEL, ta.cart(leaf=shares)) == ta.grow(X, LABEL)

    mean = ta.leaf_model(lambda nodes: nodes.mean, loss=lambda rows, value: (rows.y - value) ** 2)
    mine, theirs = (
        ta.grow(X, AMOUNT, ta.rpart(criterion="squared_error", leaf=leaf)) for leaf in (mean, None)
    )
    for name in ("prediction", "risk"):
        expected = [getattr(node, name) for node in ta.walk(theirs)]
        assert [getattr(node, name) for node in ta.walk(mine)] == pytest.approx(expected)


def test_a_spread_row_gets_the_weighted_mean_of_its_vectors():
    algorithm = ta.cart(leaf=extreme_shares, missing="fractional")
    tree = ta.grow({"x": [1, 1, 1, 2]}, list("aabb"), algorithm)
    assert ta.predict(tree, {"x": [None]})[0] == pytest.approx([0.75, 0.25])
    with pytest.raises(ta.ArgumentError, match="extreme_shares has no class probabilities"):
        ta.predict_proba(tree, {"x": [1]})


def test_a_model_without_a_loss_gives_no_risk():
    tree = ta.grow(X, LABEL, ta.id3(leaf=first_share))
    assert {node.risk for node in ta.walk(tree)} == {None}
    with pytest.raises(ta.ArgumentError, match="has a loss"):
        ta.grow(X, LABEL, ta.cart(leaf=first_share, stop="min_risk(0.1)"))


def test_a_criterion_that_describes_its_nodes_has_that_for_a_leaf_model():
    class ranges(contracts.Criterion):
        raw = True
        statistic = ta.criteria.moments

        def score(self, splits):
            return np.ones(len(splits))

        def describe(self, y, weights):
            return y.max(), np.ptp(y)

    root = ta.grow({"x": [1, 2, 3]}, [1, 2, 7], ta.cart(criterion=ranges())).root
    assert (root.prediction, root.risk, root.impurity) == (7, 6, 2)
    cut = ta.cart(criterion=ranges(), prune="cost_complexity(9)")
    assert ta.depth(ta.grow({"x": [1, 2, 3]}, [1, 2, 7], cut)) == 0


def test_a_tree_is_not_pruned_by_the_loss_of_another_leaf_model():
    high, low = (ta.cart(criterion="squared_error", leaf=f"quantile({q})") for q in (0.9, 0.1))
    with pytest.raises(ta.ArgumentError, match=r"give quantile\(0.9\).*has quantile\(0.1\)"):
        ta.prune(ta.grow(X, AMOUNT, high), "reduced_error", X, AMOUNT, algorithm=low)


def test_a_subclass_with_other_values_does_not_inherit_the_shortcut_to_their_risk():
    @frozen
    class one_more(ta.leaf_models.mean):
        def value(self, nodes):
            return nodes.mean + 1

    root = ta.grow({"x": [0, 0]}, [1, 3], ta.cart(criterion="squared_error", leaf=one_more())).root
    assert (root.prediction, root.risk) == (3, 4)


@pytest.mark.parametrize(
    ("function", "declared", "message"),
    [
        (lambda nodes: 1.0, {}, "must return numbers of shape"),
        (lambda nodes: ["a"] * len(nodes), {}, "must return numbers of shape"),
        (lambda nodes: np.ones((len(nodes), 4 + nodes.depth[0])), {}, "same kind of value"),
        (lambda nodes: nodes.weight, {"outputs": ["p", "q"]}, r"of shape \(1, 2\)"),
        (lambda nodes: nodes.counts, {"outputs": list("ppq")}, "distinct names"),
        (lambda nodes: nodes.counts, {"outputs": [(1,), (2,), (3,)]}, "distinct names"),
        (lambda nodes: nodes.counts, {}, "add up to 1.*outputs"),
        (lambda nodes: np.log(nodes.counts[:, 0]), {}, "NaN or infinity.*parent.value"),
        (lambda nodes: nodes.value, {}, "no value yet"),
        (lambda nodes: nodes.mean, {}, "For classes, use `shares`"),
        (lambda nodes: list(nodes.raw()), {}, "declares `raw=True`"),
        (lambda nodes: nodes.weight, {"loss": lambda rows, value: 0}, "one number for each row"),
        (lambda nodes: nodes.weight, {"loss": lambda rows, value: value / 0}, "NaN or infinite"),
    ],
)
def test_a_broken_contract_is_named(function, declared, message):
    with pytest.raises(ta.PolicyError, match=message):
        ta.grow(X, LABEL, ta.cart(leaf=ta.leaf_model(function, **declared)))


@pytest.mark.parametrize(
    ("kind", "damage", "message"),
    [
        ("smoothed", lambda top: top["nodes"][1]["probabilities"].pop(), "probabilities"),
        ("smoothed", lambda top: top["nodes"][1].update(probabilities=[1, 1, 0]), "add up to 1"),
        ("vector", lambda top: top["nodes"][1]["prediction"].pop(), "prediction"),
        ("vector", lambda top: top["nodes"][1].update(probabilities=[1, 0, 0]), "predicts classes"),
        ("vector", lambda top: top["output"].update(names=[]), "names"),
        ("curve", lambda top: top["output"].update(kind="class"), "kind"),
        ("number", lambda top: top.pop("output"), "prediction"),
    ],
)
def test_a_damaged_value_is_refused(kind, damage, message):
    document = json.loads(ta.to_json(ta.grow(X, *KINDS[kind])))
    damage(document)
    with pytest.raises(ta.FormatError, match=message):
        ta.from_json(json.dumps(document))


def test_class_shares_are_refused_in_a_regression():
    algorithm = ta.cart(criterion="squared_error", leaf=ta.leaf_model(lambda nodes: nodes.shares))
    with pytest.raises(ta.PolicyError, match="no class shares"):
        ta.grow({"x": [1, 2]}, [0.5, 1.5], algorithm)
