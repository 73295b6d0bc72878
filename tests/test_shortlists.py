"""Selectors that choose features before the search."""

import numpy as np
import pytest
from attrs import frozen

import treealgo as ta
from tests.examples import example
from treealgo import contracts
from treealgo.selection import forced, shortlist, subsample

PENGUINS = example("penguins")


@frozen
class last_first(contracts.Selector):
    """The last feature that can make an offer, unless that is the first."""

    def shortlist(self, features):
        priority = np.arange(features.eligible.shape[1]) * 1.0 * features.eligible
        return np.where(priority > 0, priority, -np.inf)

    def enough(self, features):
        return 1

    def reasons(self, features, offers):
        return ["it comes early" * (not made) for made in offers.made[0]]


def test_only_the_shortlist_is_scored():
    scored = set()

    @ta.criterion
    def noting(splits):
        scored.update(splits.feature[splits.bins > 2])
        return ta.criteria.gini.score(splits)

    pair = shortlist(lambda features: features.eligible & np.isin(range(7), [1, 4]))
    tree = ta.grow(PENGUINS, "species", ta.cart(criterion=noting, selector=pair))
    assert scored == {"bill_length_mm", "body_mass_g"}
    alone = ta.grow(PENGUINS[[*sorted(scored), "species"]], "species")
    assert [node.counts for node in ta.walk(tree)] == [node.counts for node in ta.walk(alone)]


@pytest.mark.parametrize("changes", [{}, {"max_bins": 8}, {"criterion": "gain_ratio"}])
def test_a_feature_without_an_offer_gives_its_turn_to_the_next(changes):
    X = {"p": [1, 1, 2, 2], "q": [1, 1, 2, 2], "r": ["u", "v", "v", "v"]}
    X |= {name: [0] * 4 for name in "stuvw"}
    tree = ta.grow(X, list("aabb"), ta.cart(selector=last_first(), **changes))
    assert [node.test.feature for node in ta.walk(tree) if node.children] == ["r", "q"]


def test_explain_gives_the_selectors_reasons_and_a_leaf_names_it():
    X, y = {"p": [1, 2, 3], "q": [1, 2, 2]}, list("abc")
    tree = ta.grow(X, y, ta.cart(selector=last_first()))
    assert tree.root.children[1].reason == "last_first()"
    for node in (0, 2):
        assert "it comes early" in str(ta.explain(tree, X, y, node=node))
    drawn = ta.grow(PENGUINS, "species", ta.cart(selector=subsample(2, seed=0)))
    assert str(ta.explain(drawn, PENGUINS, "species")).count("it was not drawn here") == 5
    c45 = ta.grow(PENGUINS, "species", "c45")
    assert "below the average" in str(ta.explain(c45, PENGUINS, "species"))


@pytest.mark.parametrize("preset", [ta.cart, ta.c45, ta.rpart])
@pytest.mark.parametrize("count", [1, 3])
def test_drawing_before_the_search_gives_the_tree_that_drawing_after_it_does(preset, count):
    before = forced(["sex"], then=subsample(count, seed=1))
    after = ta.selection.selector(before.select)
    trees = [ta.grow(PENGUINS, "species", preset(selector=each)) for each in (before, after)]
    first, second = ([node.counts for node in ta.walk(tree)] for tree in trees)
    assert first == second


@pytest.mark.parametrize("max_bins", [None, 4])
def test_histograms_are_those_of_each_node_and_eligible_feature(max_bins):
    seen = []

    @shortlist
    def looking(features):
        for node, feature, histogram in features.histograms():
            assert features.eligible[node, feature]
            assert histogram.column == features.nodes.root.schema.features[feature]
            assert histogram.stats.sum(0).tolist() == features.nodes.counts[node].tolist()
            assert histogram.node.key == features.nodes.key[node]
            seen.append(feature)
        return features.eligible

    complete = PENGUINS.dropna()
    algorithm = ta.cart(selector=subsample(3, seed=0, then=looking), max_bins=max_bins)
    weights = [complete["island"] != "Dream", complete["year"] > 2007]
    ta.grow_many(complete, "species", algorithm, weights=weights)
    assert len(set(seen)) > 3


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda features: np.ones(7, bool), "for each node and feature"),
        (lambda features: features.eligible * np.nan, "priority of NaN"),
    ],
)
def test_a_broken_shortlist_is_named(function, message):
    with pytest.raises(ta.PolicyError, match=message):
        ta.grow(PENGUINS, "species", ta.cart(selector=shortlist(function)))


def test_enough_holds_without_a_shortlist():
    class first_offer(ta.contracts.Selector):
        def enough(self, features):
            return 1

    X = {"constant": [0, 0, 0, 0], "weak": [1, 1, 1, 2], "perfect": [1, 1, 2, 2]}
    assert ta.grow(X, list("aabb"), ta.cart(selector=first_offer())).root.test.feature == "weak"


@pytest.mark.parametrize("width", [7, 40, 300])
def test_of_features_with_equal_priority_the_earlier_is_searched_first(width):
    priority = np.append(np.random.default_rng(0).permutation(np.arange(width - 1) % 2), -1.0)

    class first_listed(contracts.Selector):
        def shortlist(self, features):
            return priority * features.eligible

        def enough(self, features):
            return 1

    X = np.tile([[1.0], [2.0]], width)
    tree = ta.grow(X, ["a", "b"], ta.cart(selector=first_listed()))
    assert tree.root.test.feature == priority.argmax()
