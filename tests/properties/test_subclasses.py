"""What a subclass of a built-in policy overrides is obeyed, whatever shortcuts its base has."""

import numpy as np
import pytest
from attrs import frozen

import treealgo as ta
from tests.pruning.samples import forks, noisy, size
from treealgo import criteria, splitters, stopping
from treealgo.testing import brute_force, check_criterion, check_stopping

X, Y = noisy(0, 60)
AMOUNT = noisy(0, 60, classes=0)[1]
SIZE_RULES = [stopping.min_leaf_size, stopping.min_leaf_weight, stopping.min_cases]


def lopsided(splits):
    return splits.weights.min(-1) < 0.3 * splits.weights.sum(-1)


def error_rate(p):
    return 1 - p.max(-1)


@pytest.mark.parametrize("base", SIZE_RULES)
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_size_rule_with_its_own_forbids_keeps_nothing_of_the_minimum(base, criterion):
    @frozen
    class mine(base):
        def forbids(self, splits):
            return lopsided(splits)

    expected = ta.grow(X, Y, ta.cart(criterion=criterion, stop=stopping.forbids(lopsided)))
    assert size(expected) > 6
    for rule in (mine(1), mine(25), mine(25) | stopping.min_leaf_size(1)):
        assert forks(ta.grow(X, Y, ta.cart(criterion=criterion, stop=rule))) == forks(expected)


@pytest.mark.parametrize("base", SIZE_RULES)
def test_a_size_rule_can_be_added_to_through_a_mixin(base):
    class Even:
        def forbids(self, splits):
            return super().forbids(splits) | lopsided(splits)

    class mine(Even, base):
        pass

    both = base(4) | stopping.forbids(lopsided)
    assert forks(ta.grow(X, Y, ta.cart(stop=mine(4)))) == forks(ta.grow(X, Y, ta.cart(stop=both)))
    check_stopping(mine(2), examples=2)


def test_a_leaf_budget_with_its_own_after_obeys_both():
    @frozen
    class mine(stopping.max_leaves):
        def after(self, splits):
            return splits.depth >= 2

    assert [size(ta.grow(X, Y, ta.cart(stop=mine(leaves)))) for leaves in (3, 9)] == [3, 4]


@pytest.mark.parametrize("preset", [ta.cart, ta.c45, ta.rpart])
@pytest.mark.parametrize("base", [criteria.gini, criteria.entropy], ids=repr)
def test_an_impurity_with_its_own_formula_is_not_scanned_by_that_of_its_base(base, preset):
    @frozen
    class Mine(type(base)):
        def of_means(self, p):
            return error_rate(p)

    expected = ta.grow(X, Y, preset(criterion=ta.impurity(error_rate)))
    assert ta.grow(X, Y, preset(criterion=Mine())) == expected


@pytest.mark.parametrize(
    ("base", "arguments", "y"),
    [
        (type(criteria.gini), (), Y),
        (type(criteria.squared_error), (), AMOUNT),
        (criteria.charged, ("entropy",), Y),
    ],
)
def test_a_criterion_with_its_own_score_is_not_scanned(base, arguments, y):
    class Mine(base):
        def score(self, splits):
            return np.where(lopsided(splits), -np.inf, super().score(splits))

    tree = ta.grow(X, y, ta.cart(criterion=Mine(*arguments)))
    assert forks(tree) == forks(brute_force(X, y, ta.cart(criterion=Mine(*arguments))))
    assert forks(tree) != forks(ta.grow(X, y, ta.cart(criterion=base(*arguments))))


def test_concavity_is_inherited_only_with_the_formula():
    class Same(type(criteria.gini)):
        pass

    class Balanced(Same):
        def score(self, splits):
            return splits.weights.min(-1) / splits.weights.sum(-1)

    assert (Same().concave, Balanced().concave) == (True, False)
    check_criterion(Balanced(), examples=2)
    # No cut of the levels, sorted by their share of a class, is as even as p and r against q.
    table = {"c": list("ppqqqqrr")}, list("aaaabbbb")
    algorithm = ta.cart(criterion=Balanced(), categorical=splitters.subsets(sort=True))
    assert [child.rows for child in ta.grow(*table, algorithm).root.children] == [4, 4]


def test_a_statistic_with_its_own_sums_is_not_taken_for_its_base():
    @frozen
    class Totals(type(criteria.moments)):
        def measure(self, rows):
            return ta.contracts.Terms(1, values=rows.y[:, None])

    @ta.criterion(statistic=Totals())
    def gap_between_means(splits):
        return np.ptp(splits.stats[..., 0] / splits.weights, axis=-1)

    tree = ta.grow({"x": range(4)}, [1, 1, 5, 5], ta.cart(criterion=gap_between_means))
    assert tree.root.test.value == 1.5


def test_a_property_that_is_a_field_stays_one():
    @frozen
    class Declared(ta.contracts.Impurity):
        concave: bool = True

    @frozen
    class Mine(Declared):
        def of_means(self, p):
            return error_rate(p)

    assert (Mine().concave, Mine(False).concave) == (True, False)


@pytest.mark.parametrize(
    ("base", "part"),
    [
        (splitters.threshold, "numeric"),
        (splitters.subsets, "categorical"),
        (splitters.one_vs_rest, "categorical"),
    ],
)
def test_a_splitter_with_its_own_groupings_tries_just_those(base, part):
    def last_apart(histogram):
        yield np.arange(len(histogram)) == len(histogram) - 1

    @frozen
    class mine(base):
        def groupings(self, histogram):
            return last_apart(histogram)

    expected = ta.grow(X, Y, ta.cart(**{part: splitters.splitter(last_apart)}))
    assert ta.grow(X, Y, ta.cart(**{part: mine()})) == expected != ta.grow(X, Y)


def test_a_missing_value_policy_with_its_own_route_and_a_pruner_with_its_own_cut_are_obeyed():
    @frozen
    class last_branch(ta.missing.fractional):
        def route(self, branches):
            return np.diff(branches.start) - 1

    @frozen
    class idle(ta.pruning.error_based):
        def prune(self, tree, training):
            return tree

    table = {"x": [1, 2, 3, 4, None]}, list("aaabb")
    tree = ta.grow(*table, ta.cart(missing=last_branch(), prune=idle()))
    assert [leaf.counts for leaf in ta.leaves(tree)] == [(3, 0), (0, 2)]
    assert ta.predict(tree, {"x": [None]}).tolist() == ["b"]
