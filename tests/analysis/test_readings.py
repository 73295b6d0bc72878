"""Rules and diffs follow what a tree does, where the way that it is written could mislead."""

import pytest

import treealgo as ta
from tests.handmade import fork, leaf, tree_of
from treealgo.model.schema import Column

A, B = leaf("a", 1, 0), leaf("b", 0, 1)


@pytest.mark.parametrize(("comparison", "text"), [("<=", "x is impossible"), ("<", "1 <= x <= 1")])
def test_ranges_that_touch_overlap_only_if_both_hold_the_end(comparison, text):
    again = fork(ta.Threshold("x", 1.0, comparison), A, B)
    rule = ta.rules(tree_of(fork(ta.Threshold("x", 1.0), again, B)))[1]
    assert list(map(str, rule.clauses)) == [text]


def test_confidence_is_that_of_the_prediction_even_if_a_loss_makes_it_the_less_likely_class():
    [rule] = ta.rules(ta.grow({"x": [0] * 4}, list("aaab"), ta.cart(loss=[[0, 1], [10, 0]])))
    assert (rule.prediction, rule.confidence) == ("b", 0.25)


def test_the_order_of_levels_in_a_group_is_no_difference():
    def grouping(*levels):
        root = fork(ta.Groups("c", (levels, ("r",))), A, B)
        return tree_of(root, Column("c", "categorical", (*levels, "r")))

    assert not ta.diff(grouping("p", "q"), grouping("q", "p"))


@pytest.mark.parametrize(
    ("test", "first"),
    [
        (ta.Threshold("size", "mid"), "size in {low, mid}"),
        (ta.Threshold("size", "mid", ">"), "size in {high, top}"),
        (ta.Intervals("size", ("high",)), "size in {low, mid, high}"),
    ],
)
def test_a_cut_on_ordered_levels_goes_by_their_order_and_not_their_spelling(test, first):
    levels = ("low", "mid", "high", "top")
    grown = tree_of(fork(test, A, B), Column("size", "ordered", levels))
    rules = ta.rules(grown)
    assert str(rules[0].clauses[0]) == first
    for level, expected in zip(levels, ta.predict(grown, {"size": levels}), strict=True):
        [(rule, _)] = rules.matching([level])
        assert rule.prediction == ta.explain(grown, row=[level]).prediction == expected
