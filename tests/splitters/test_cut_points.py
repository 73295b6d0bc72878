"""Splitters that offer a few cuts."""

from datetime import date

import numpy as np
import pytest
from attrs import frozen

import treealgo as ta
from tests.examples import example
from treealgo import contracts
from treealgo.splitters import cut_points, random_cuts

PENGUINS = example("penguins")
middle = cut_points(lambda ranges: (ranges.lowest + ranges.highest) / 2)


def test_the_best_point_is_the_threshold_and_those_outside_are_no_candidates():
    fixed = cut_points(lambda ranges: np.tile([np.nan, -5, 1.25, 2.25, 4], (len(ranges), 1)))
    tree = ta.grow({"x": [1, 2, 3, 4]}, list("aabc"), ta.cart(numeric=fixed))
    assert (tree.root.test.value, tree.root.children[1].reason) == (2.25, "inseparable")


def test_a_point_on_a_value_goes_as_the_test_says():
    @frozen
    class under_two(contracts.Splitter):
        strict = True

        def cut_points(self, ranges):
            return np.full(len(ranges), 2)

    root = ta.grow({"x": [1, 2, 3]}, list("abb"), ta.cart(numeric=under_two())).root
    assert (root.test, root.children[0].rows) == (ta.Threshold("x", 2, "<"), 1)


def test_dates_and_ordered_levels_are_cut_too():
    days = [date(2020, 1, day) for day in (1, 2, 10)]
    tree = ta.grow({"x": days}, list("aab"), ta.cart(numeric=middle))
    assert tree.root.test.value == date(2020, 1, 5)
    kinds = {"x": ["S", "M", "L", "XL"]}
    tree = ta.grow(kinds, list("abbb"), ta.cart(ordered=middle), kinds=kinds)
    assert tree.root.test.groups == (("S", "M"), ("L", "XL"))


def test_the_batches_give_the_splits_that_one_histogram_at_a_time_does():
    @frozen
    class one_by_one(random_cuts):
        def groupings(self, histogram):
            return super().groupings(histogram)

    fast, slow = (
        ta.grow(PENGUINS, "species", ta.cart(numeric=each(3), categorical=each(3)))
        for each in (random_cuts, one_by_one)
    )
    assert [node.counts for node in ta.walk(fast)] == [node.counts for node in ta.walk(slow)]


def test_draws_depend_on_the_seed_and_the_path_alone():
    def extra(seed):
        return ta.cart(numeric=random_cuts(seed=seed), categorical=random_cuts(seed=seed))

    weights = np.arange(3 * len(PENGUINS)).reshape(3, -1) % 5
    alone = [ta.grow(PENGUINS[::-1], "species", extra(1), weights=w[::-1]) for w in weights]
    assert ta.grow_many(PENGUINS, "species", extra(1), weights=weights) == alone
    tree = ta.grow(PENGUINS, "species", extra(1))
    assert tree != ta.grow(PENGUINS, "species", extra(2))
    for number, node in list(enumerate(ta.walk(tree)))[:12]:
        offers = ta.explain(tree, PENGUINS, "species", node=number).offers
        assert not node.children or node.test in [offer.test for offer in offers]


def test_cuts_are_even_whatever_features_the_same_seed_draws():
    X = {name: [0, 1] for name in "pqrs"}

    def cut(seed):
        selector = ta.selection.subsample(1, seed=seed)
        algorithm = ta.cart(numeric=random_cuts(seed=seed), selector=selector)
        return ta.grow(X, ["a", "b"], algorithm).root.test.value

    assert np.histogram([cut(seed) for seed in range(200)], 4, (0, 1))[0].min() > 35


def test_infinite_values_can_be_cut_off():
    X = {"x": [-np.inf, 0, 1, np.inf]}
    tree = ta.grow(X, list("abcd"), ta.cart(numeric="random_cuts"))
    assert ta.predict(tree, X).tolist() == list("abcd")


def test_points_of_the_wrong_shape_are_named():
    with pytest.raises(ta.PolicyError, match="numbers for each range"):
        ta.grow(PENGUINS, "species", ta.cart(numeric=cut_points(lambda ranges: 1.5)))


def test_a_splitter_is_asked_for_the_thresholds_of_one_column_at_a_time():
    class by_name(ta.splitters.threshold):
        def thresholds(self, cuts):
            return cuts.below + {"u": 0.25, "v": 0.75}[cuts.column.name]

    X = {"u": [0.0, 0.0, 1.0, 1.0], "v": [0.0, 1.0, 0.0, 0.0]}
    root = ta.grow(X, list("abcc"), ta.cart(numeric=by_name())).root
    assert (root.test.value, root.children[0].test.value) == (0.25, 0.75)


def test_a_splitter_must_give_a_threshold_for_each_cut():
    class just_one(ta.splitters.threshold):
        def thresholds(self, cuts):
            return cuts.midpoints()[:1]

    with pytest.raises(ta.PolicyError, match="one for each of the 2 cuts"):
        ta.grow({"x": [1, 2, 3]}, list("abc"), ta.cart(numeric=just_one()))
