from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from tests.sketches import AWKWARD, any_tree, awkward_tree, deep_tree, fork, leaf, tree
from treealgo.wording.values import name_text, percent_text, value_text

COLOURS = ta.Groups("colour", (("blue", "green"), ("red",)))
SMALL = tree(
    fork(ta.Threshold("x", 2.5), leaf(5, 1), fork(COLOURS, leaf(0, 2.5), leaf(0, 0)), missing=0)
)


def test_a_tree_prints_a_line_for_each_branch():
    assert str(SMALL).splitlines() == [
        "y (9 rows)",
        "x <= 2.5: no (5 of 6)",
        "x > 2.5",
        "|   colour in {blue, green}: yes (2.5 of 2.5)",
        "|   colour = red: no (no rows)",
    ]


def test_forks_at_max_depth_are_folded():
    assert ta.to_text(SMALL, max_depth=1).endswith("x > 2.5: yes (2.5 of 2.5) [2 leaves folded]")


@pytest.mark.parametrize("max_depth", [-1, 1.5, "2"])
def test_a_senseless_max_depth_is_refused(max_depth):
    with pytest.raises(ta.ArgumentError, match="max_depth"):
        ta.to_text(SMALL, max_depth=max_depth)


def test_a_lone_leaf_prints_its_prediction():
    assert str(tree(leaf(1, 3))) == "y: yes (3 of 4)"


def test_gaps_are_named_where_they_do_not_follow_the_heaviest_branch():
    grown = tree(fork(ta.Threshold("x", 1.0), leaf(5, 0), leaf(0, 2), missing=1))
    assert str(grown).splitlines()[1:] == ["x <= 1: no (5 of 5)", "x > 1 or missing: yes (2 of 2)"]


def test_gaps_spells_out_surrogates_and_routes():
    stand_in = ta.Surrogate(ta.Threshold("x", 1.0, "<"), (1, 0), 0.9, 0.5)
    root = fork(COLOURS, leaf(1, 0), leaf(0, 1), missing=0, unseen="stay", surrogates=(stand_in,))
    assert ta.to_text(tree(root), gaps=True).splitlines()[1:5] == [
        "# if colour is missing or unseen: the first surrogate that applies",
        "#   x < 1 as colour = red; x >= 1 as colour in {blue, green} (agrees 90%)",
        "#   else, if missing: as colour in {blue, green}",
        "#   else, if unseen: stop here",
    ]


@given(any_tree())
def test_every_node_has_a_line(grown):
    lines = ta.to_text(grown, gaps=True).splitlines()
    assert sum("#" not in line for line in lines) == len(list(ta.walk(grown)))


@given(st.floats(allow_nan=False))
def test_a_threshold_reads_back_as_itself(cut):
    assert float(value_text(cut)) == cut


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.0015, "0.0015"),
        (1.5e-6, "1.5e-06"),
        (20180131.5, "20180131.5"),
        (2**53 + 1, "9007199254740993"),
        (3.0, "3"),
        (True, "True"),
        (date(2020, 2, 29), "2020-02-29"),
        (datetime(2020, 2, 29), "2020-02-29"),
        (datetime(2020, 2, 29, 12, 0, 0, 5), "2020-02-29 12:00:00.000005"),
        (datetime(2020, 2, 29, tzinfo=UTC), "2020-02-29 00:00:00+00:00"),
        (timedelta(days=2), "2 days"),
        (timedelta(hours=-1), "-1:00:00"),
        ("年龄", "年龄"),
        ("a,b", "'a,b'"),
        ("", "''"),
        ("missing", "'missing'"),
    ],
)
def test_values_print_exactly(value, text):
    assert value_text(value) == text


def test_different_names_never_print_alike():
    names = [*AWKWARD, 0, "0", "x[0]", "''", "a", "a ", "two\\nlines"]
    assert len(set(map(name_text, names))) == len(names)


def test_a_share_is_not_rounded_to_none_or_all():
    shares = [0, 1e-5, 0.5, 0.99999, 1]
    assert list(map(percent_text, shares)) == ["0%", "<0.1%", "50%", ">99.9%", "100%"]


def test_awkward_text_stays_on_its_line():
    grown = awkward_tree()
    assert len(str(grown).splitlines()) == len(list(ta.walk(grown)))


def test_a_tree_3000_deep_prints():
    assert str(deep_tree()).endswith("|   x > 2998.5 or missing: yes (1 of 1)")


def test_cart_says_when_it_splits_on_missingness():
    grown = ta.grow({"x": [0, 0, None, None]}, [0, 0, 1, 1], "cart")
    assert str(grown).splitlines()[1:] == ["x is known: 0 (2 of 2)", "x is missing: 1 (2 of 2)"]


def test_means_print_with_enough_digits_to_differ():
    y = [1e9, 1e9, 1e9 + 0.5, 1e9 + 0.5]
    grown = ta.grow({"x": [1, 2, 3, 4]}, y, ta.cart(criterion="squared_error"))
    assert str(grown).endswith("x > 2.5: 1000000000.5 (2 rows)")
