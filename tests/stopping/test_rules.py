import numpy as np
import pytest
from attrs import evolve
from sklearn.tree import DecisionTreeRegressor

import treealgo as ta
from treealgo import stopping as s
from treealgo.contracts import Splits, Stop
from treealgo.contracts.stop import acts, alternatives

rng = np.random.default_rng(1)
X = rng.normal(size=(200, 3)).astype(np.float32)
AMOUNT = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=200)
Y = AMOUNT > 0

# One rule for each point where a rule acts.
SHALLOW, SMALL, WEAK = s.max_depth(2), s.min_leaf_size(12), s.min_gain(0.06)


def grow(stop, y=Y, criterion="gini", **more):
    return ta.grow(X, y, ta.cart(criterion=criterion, stop=stop), **more)


def forks(tree):
    return {path: node for path, node in ta.paths(tree) if node.children}


def cuts(tree):
    return {path: node.test for path, node in forks(tree).items()}


def cut_back(tree, stops):
    """The tests that are left when each fork where `stops` holds becomes a leaf."""
    kept = {}
    for path, node in forks(tree).items():
        if (not path or path[:-1] in kept) and not stops(len(path), node):
            kept[path] = node.test
    return kept


FULL = grow(None)


@pytest.mark.parametrize(
    ("rule", "stops"),
    [
        (s.max_depth(0), lambda depth, node: True),
        (s.max_depth(3), lambda depth, node: depth >= 3),
        (s.min_node_size(20), lambda depth, node: node.rows < 20),
        (s.min_impurity(0.3), lambda depth, node: node.impurity < 0.3),
        (s.min_risk(0.1), lambda depth, node: node.risk <= 0.1 * FULL.root.risk),
        (WEAK, lambda depth, node: node.score < 0.06),
        (s.min_gain(0.01, weighted=True), lambda depth, node: node.score * node.rows < 2),
        (s.max_depth(3) | WEAK, lambda depth, node: depth >= 3 or node.score < 0.06),
        (SHALLOW & WEAK, lambda depth, node: depth >= 2 and node.score < 0.06),
        (SHALLOW & s.min_node_size(30), lambda depth, node: depth >= 2 and node.rows < 30),
        (
            (s.max_depth(4) | s.min_node_size(20)) & s.min_gain(0.2),
            lambda depth, node: (depth >= 4 or node.rows < 20) and node.score < 0.2,
        ),
        (s.before(lambda nodes: nodes.rows < 20), lambda depth, node: node.rows < 20),
        (s.after(lambda splits: splits.feature == 1), lambda depth, node: node.test.feature == 1),
    ],
    ids=lambda value: "" if callable(value) else repr(value),
)
def test_a_rule_cuts_the_full_tree_back_exactly_where_it_holds(rule, stops):
    tree = grow(rule)
    assert cuts(tree) == cut_back(FULL, stops) != cuts(FULL)
    assert {leaf.reason for leaf in ta.leaves(tree)} <= {"pure()", *map(repr, alternatives(rule))}


def test_a_weighted_gain_goes_by_a_nodes_share_of_the_weight_and_not_of_the_rows():
    weights = np.where(X[:, 2] > 0, 9, 1)
    tree, full = (grow(rule, weights=weights) for rule in (s.min_gain(0.01, weighted=True), None))
    least = 0.01 * weights.sum()
    assert cuts(tree) == cut_back(full, lambda depth, node: node.score * node.weight < least)


def test_a_leaf_names_the_first_rule_that_held():
    tree = grow(s.min_node_size(200) | s.max_depth(1))
    assert {leaf.reason for leaf in ta.leaves(tree)} == {"min_node_size(200)"}


def test_a_rule_from_a_function_forbids_as_the_built_in_does():
    assert cuts(grow(s.forbids(lambda splits: splits.rows.min(-1) < 12))) == cuts(grow(SMALL))


def test_or_forbids_what_either_forbids_and_and_what_both_do():
    assert cuts(grow(SMALL | s.min_leaf_weight(5))) == cuts(grow(SMALL))
    assert cuts(grow(SMALL & s.min_leaf_weight(5))) == cuts(grow(s.min_leaf_size(5)))


def test_and_forbids_candidates_only_at_nodes_where_its_earlier_rule_holds():
    both = s.forbids(lambda splits: (splits.depth >= 2) & (splits.rows.min(-1) < 12))
    assert cuts(grow(SHALLOW & SMALL)) == cuts(grow(both)) != cuts(grow(SMALL))


def test_and_refuses_a_winner_only_if_its_earlier_rule_would_have_forbidden_it():
    def stops(depth, node):
        return min(child.rows for child in node.children) < 12 and node.score < 0.06

    assert cuts(grow(SMALL & WEAK)) == cut_back(FULL, stops) != cuts(FULL)


def test_budgets_join_by_the_smaller_or_the_larger():
    few, many = s.max_leaves(4), s.max_leaves(9)
    assert [len(list(ta.leaves(grow(rule)))) for rule in (few | many, few & many)] == [4, 9]


def test_a_budget_and_a_depth_stop_only_where_both_hold():
    assert cuts(grow(s.max_leaves(2) & s.max_depth(3))) == cuts(grow(s.max_depth(3)))


def test_names_join_with_rules():
    assert SHALLOW | "min_leaf_size(12)" == SHALLOW | SMALL
    assert SHALLOW & s.no_gain() == SHALLOW & "no_gain"


@pytest.mark.parametrize(
    ("rule", "theirs"),
    [
        *((s.max_leaves(n), {"max_leaf_nodes": n}) for n in (2, 3, 7, 20, 45)),
        (s.max_leaves(12) | s.max_depth(4), {"max_leaf_nodes": 12, "max_depth": 4}),
        (s.max_leaves(9) | SMALL, {"max_leaf_nodes": 9, "min_samples_leaf": 12}),
        (SMALL, {"min_samples_leaf": 12}),
        (s.min_node_size(25), {"min_samples_split": 25}),
        (s.min_gain(0.02, weighted=True), {"min_impurity_decrease": 0.02}),
    ],
    ids=repr,
)
def test_rules_partition_as_scikit_learns_options_do(rule, theirs):
    weights = np.random.default_rng(2).uniform(0.5, 2, len(X))
    reference = DecisionTreeRegressor(random_state=0, **theirs).fit(X, AMOUNT, weights)
    tree = grow(rule, AMOUNT, "squared_error", weights=weights)
    assert ta.predict(tree, X) == pytest.approx(reference.predict(X))


def test_a_budget_counts_every_branch_of_a_multiway_split():
    table, y = {"x": list("aabbcc")}, list("ppqqrr")
    trees = [ta.grow(table, y, ta.id3(stop=s.max_leaves(n))) for n in (2, 3)]
    assert [len(list(ta.leaves(tree))) for tree in trees] == [1, 3]


@pytest.mark.parametrize("y", [[0, 0.3, 10, 10.3], [10, 10.3, 0, 0.3]])
def test_a_budget_goes_to_the_first_of_two_splits_that_differ_only_by_rounding(y):
    algorithm = ta.cart(criterion="squared_error", stop=s.max_leaves(3))
    assert list(cuts(ta.grow({"x": range(4)}, y, algorithm))) == [(), (0,)]


def test_leaf_size_counts_rows_and_leaf_weight_counts_weight():
    def root(rule):
        return ta.grow({"x": range(4)}, list("abbb"), ta.cart(stop=rule), weights=[9, 1, 1, 1]).root

    assert root(s.min_leaf_weight(2)).test.value == 0.5
    assert root(s.min_leaf_size(2)).test.value == 1.5


def test_no_gain_stops_at_exclusive_or():
    tree = ta.grow([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], ta.cart(stop="no_gain"))
    assert tree.root.reason == "no_gain()"


def test_min_cases_asks_more_of_a_cut_in_a_large_node():
    splits = Splits.of([[[9, 0], [91, 100]], [[10, 0], [90, 100]]])
    assert s.min_cases(2).forbids(splits).tolist() == [True, False]


def test_min_impurity_needs_a_criterion_that_has_one():
    with pytest.raises(ta.PolicyError, match="needs a criterion that gives each node an impurity"):
        grow(s.min_impurity(0.1), criterion="twoing")


@pytest.mark.parametrize("text", ["max_depth(-1)", "max_depth(2.5)", "max_leaves(0)", "pure(3)"])
def test_an_argument_out_of_range_is_refused(text):
    with pytest.raises(ta.ArgumentError, match=text.partition("(")[0]):
        ta.cart(stop=text)


WINNERS = evolve(
    Splits.of([[[4, 0], [0, 4]], [[1, 1], [3, 3]], [[1, 0], [3, 4]]]),
    score=np.array([0.5, 0, 0.07]),
)


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("min_gain(99) | no_gain()", [True, True, True]),
        ("min_gain(99) & no_gain()", [False, True, False]),
        ("max_depth(3) | no_gain()", [False, True, False]),
        ("max_depth(0) & min_gain(0.1)", [False, True, True]),
        ("min_leaf_size(2) & min_gain(0.1)", [False, False, True]),
        ("(min_leaf_size(2) & min_gain(0.1)) | no_gain()", [False, True, True]),
        ("max_leaves(1)", [True, True, True]),
        ("max_leaves(2) | no_gain()", [False, True, False]),
    ],
)
def test_after_names_the_winners_that_growth_would_refuse(text, refused):
    assert Stop.of(text).after(WINNERS).tolist() == refused


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("max_depth(1) & min_node_size(9)", {"before"}),
        ("max_depth(1) & min_leaf_size(2)", {"before", "forbids"}),
        ("max_depth(1) & no_gain()", {"after"}),
        ("min_leaf_size(2) & max_leaves(4)", {"after", "budget"}),
        ("min_leaf_size(2) | no_gain()", {"before", "forbids", "after"}),
    ],
)
def test_a_combined_rule_says_where_it_acts(text, points):
    assert {
        point for point in ["before", "forbids", "after", "budget"] if acts(Stop.of(text), point)
    } == points
