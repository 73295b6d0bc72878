import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from tests.sketches import LABELS, any_row, any_tree, deep_tree, fork, leaf, tree
from treealgo.analysis.rules import Clause
from treealgo.model.schema import Column

rows = st.lists(any_row, min_size=8, max_size=8)
COLOURS = ta.Groups("colour", (("blue",), ("red",)))


def share_by_reading(clause, value):
    """What a clause says of a value, from its fields alone."""
    condition = clause.condition
    if value is None:
        return clause.missing
    if value == "violet":
        return clause.unseen
    if isinstance(condition, ta.Between):
        low, high = condition.low, condition.high
        above = low is None or value > low or (condition.includes_low and value == low)
        below = high is None or value < high or (condition.includes_high and value == high)
        return float(above and below)
    if isinstance(condition, ta.Known) or (condition and value in condition.levels):
        return 1.0
    return dict(clause.absent).get(value, 0.0)


@given(any_tree(), rows)
@pytest.mark.filterwarnings("ignore::treealgo.TreeAlgoWarning")
def test_matching_rules_give_what_predict_gives(grown, rows):
    rules = ta.rules(grown)
    for row, expected in zip(rows, ta.predict_proba(grown, rows), strict=True):
        found = rules.matching(row)
        assert sum(share for _, share in found) == pytest.approx(1)
        assert sum(share * np.array(r.probabilities) for r, share in found) == pytest.approx(
            expected
        )
        if len(found) == 1:
            assert found[0][0].prediction == ta.predict(grown, [row])[0]
            assert found[0][0].node == ta.apply(grown, [row])[0]


@given(any_tree(), rows)
def test_clauses_alone_say_how_much_of_a_row_matches(grown, rows):
    rules = ta.rules(grown)
    for row in rows:
        matched = {rule.node: share for rule, share in rules.matching(row)}
        for rule in (*rules, *rules.fallbacks):
            shares = [share_by_reading(clause, row[clause.feature]) for clause in rule.clauses]
            if None not in shares or 0 in shares:
                expected = math.prod(share for share in shares if share is not None)
                assert matched.get(rule.node, 0) == pytest.approx(expected)


@given(any_tree())
def test_there_is_a_rule_for_each_leaf_with_a_clause_for_each_column(grown):
    rules = ta.rules(grown)
    assert [rule.prediction for rule in rules] == [each.prediction for each in ta.leaves(grown)]
    assert sum(rule.support for rule in rules) == pytest.approx(1)
    for rule in rules:
        assert len({clause.feature for clause in rule.clauses}) == len(rule.clauses)
    assert rules == ta.rules(grown) and hash(rules) == hash(ta.rules(grown))


def test_repeated_tests_merge_into_one_interval_and_one_set():
    inner = fork(ta.Groups("colour", (("red",), ("blue", "green"))), leaf(3, 1), leaf(0, 4))
    colours = fork(ta.Groups("colour", (("blue", "red", "green"), ("white",))), inner, leaf(1, 0))
    above = fork(ta.Threshold("x", 7.0, "<"), colours, leaf(1, 0))
    rule = ta.rules(tree(fork(ta.Threshold("x", 1.0), leaf(6, 0), above)))[2]
    assert str(rule).splitlines()[0] == (
        "IF 1 < x < 7 AND colour in {blue, green} THEN y = yes  (support 25%, confidence 100%)"
    )


def test_a_rule_says_what_part_of_a_gap_passes():
    rule = ta.rules(tree(fork(COLOURS, leaf(3, 0), leaf(0, 1), missing="spread", unseen=1)))[0]
    assert str(rule).splitlines()[1:] == [
        "   if missing: colour passes 75%",
        "   if unseen: colour fails",
    ]
    assert rule.match({"x": 0, "colour": None, "flag": True, "day": None}) == 0.75


def test_a_level_absent_from_a_fork_joins_the_rule_that_it_follows():
    rules = ta.rules(tree(fork(COLOURS, leaf(3, 0), leaf(0, 1), missing=0)))
    assert str(rules[0].clauses[0]) == "colour in {blue, green, white}"


def test_rows_that_stop_at_a_fork_have_a_fallback():
    rules = ta.rules(tree(fork(COLOURS, leaf(3, 0), leaf(0, 1))))
    [fallback] = rules.fallbacks
    assert fallback.clauses == (
        Clause("colour", ta.Among("colour", ("green", "white")), missing=1, unseen=1),
    )
    assert (fallback.prediction, fallback.confidence, fallback.support) == ("no", 0.75, 0)
    assert "Fallbacks:\nIF colour in {green, white} THEN y = no" in str(rules)


def test_a_rule_says_when_surrogates_decide():
    stand_in = ta.Surrogate(ta.Threshold("x", 1.0), (1, 0), 0.9, 0.5)
    grown = tree(fork(COLOURS, leaf(3, 0), leaf(0, 1), missing=0, surrogates=(stand_in,)))
    rule = ta.rules(grown)[1]
    assert "if missing: colour goes by surrogates" in str(rule)
    assert [rule.match([x, None, None, None]) for x in (0, 2, None)] == [1, 0, 0]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_table_makes_a_data_frame(frame):
    table = frame(ta.rules(tree(fork(ta.Threshold("x", 1.0), leaf(3, 1), leaf(0, 4)))).table())
    assert list(table["if"]) == ["x <= 1", "x > 1", "x is missing"]
    assert list(table["confidence"]) == [0.75, 1, 0.625]
    assert list(table["if_missing"]) == ["x fails", "x fails", "x passes"]
    assert list(table["fallback"]) == [False, False, True]


@pytest.mark.parametrize(
    "row",
    [{"x": 2}, [2], (2.0,), np.array([2.0]), pd.Series({"x": 2}), pd.DataFrame({"x": [2]})],
    ids=lambda row: type(row).__name__,
)
def test_a_row_may_come_in_any_form(row):
    grown = tree(fork(ta.Threshold("x", 1.0), leaf(3, 1), leaf(0, 4)), Column("x", "numeric"))
    assert [rule.match(row) for rule in ta.rules(grown)] == [0, 1]


def test_a_table_is_not_a_row():
    with pytest.raises(ta.DataError, match="one row"):
        ta.rules(deep_tree())[0].match(pd.DataFrame({"x": [1, 2]}))


def test_a_lone_leaf_is_one_rule_that_always_holds():
    [rule] = ta.rules(tree(leaf(1, 3)))
    assert str(rule) == "IF true THEN y = yes  (support 100%, confidence 75%)"
    assert rule.match([None] * 4) == 1


def test_an_empty_branch_takes_its_parents_probabilities():
    rule = ta.rules(tree(fork(COLOURS, leaf(3, 1), leaf(0, 0))))[1]
    assert (rule.support, rule.probabilities) == (0, (0.75, 0.25))


def test_rules_of_a_tree_3000_deep_have_one_clause():
    rules = ta.rules(deep_tree())
    [(rule, share)] = rules.matching({"x": 2500})
    assert (len(rules), share, rule.prediction) == (3000, 1, LABELS[0])
    assert [str(clause) for clause in rule.clauses] == ["2499.5 < x <= 2500.5"]
