"""The words and figures of the page, which need no browser."""

import json
import math
import operator
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from tests.examples import credit_tree, example, reference
from tests.render.outputs import stump, training
from tests.sketches import any_row, any_tree, fork, leaf, tree
from treealgo.analysis.clauses import merged_paths
from treealgo.analysis.premises import premise_text

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def page_nodes(*arguments, **options):
    page = ta.to_html(*arguments, **options)
    return json.loads(re.search(r'type="application/json">(.*)</script>', page)[1])["nodes"]


def passes(line, row, levels):
    """Whether a row passes one line of a rule, which is read as a person would read it."""
    line = line.removeprefix("(").removesuffix(")")
    first, *cases = line.split(" or ")
    words = first.split(" ")
    name = words[0] if words[0] in row else words[2]
    value = row[name]
    cases += words[2:] if words[1] == "is" else []
    if pd.isna(value):
        return "missing" in cases
    if "known" in cases or (name in levels and value not in levels[name]):
        return "known" in cases or "unseen" in cases
    if words[1] in ("is", "=", "in"):
        return words[1] != "is" and str(value) in " ".join(words[2:]).strip("{}").split(", ")
    read = float if isinstance(value, float | int) else value.fromisoformat
    terms = [value if word == name else read(word) for word in words[::2]]
    return all(COMPARE[sign](*terms[i : i + 2]) for i, sign in enumerate(words[1::2]))


def levels_of(grown):
    return {each.name: each.levels for each in grown.schema.features if each.has_levels}


def selected(node, rows, grown):
    lines = node["rule"].removeprefix("IF ").partition("\nTHEN ")[0].split("\nAND ")
    return sum(all(passes(line, row, levels_of(grown)) for line in lines) for row in rows)


@pytest.mark.parametrize(
    ("name", "algorithm", "is_plain"),
    [
        ("labor", "id3", True),
        ("stagec", "cart", True),
        ("labor", "j48(prune=None)", False),
        ("stagec", "c45", False),
        ("stagec", "rpart(cp=0, minsplit=8)", False),
        ("cu.summary", "rpart(criterion='squared_error', maxsurrogate=0)", True),
    ],
)
def test_a_rule_selects_the_rows_counted_or_says_how_many_it_does(name, algorithm, is_plain):
    table, y = reference(name)
    table = table.dropna(subset=y).rename(columns=lambda name: name.replace(" ", "_"))
    grown, rows = ta.grow(table, y, algorithm), table.to_dict("records")
    short = 0
    for node, shown in list(zip(ta.walk(grown), page_nodes(grown, table, y), strict=True))[1:]:
        stated = re.search(r"It selects (\d+) of the (\d+) rows? ", " ".join(shown["caveats"]))
        expected = tuple(map(int, stated.groups())) if stated else (node.rows, node.rows)
        assert (selected(shown, rows, grown), node.rows) == expected
        short += bool(stated)
    assert (short == 0) == is_plain


@given(any_tree(), st.lists(any_row, min_size=4, max_size=4))
def test_a_rule_selects_the_new_rows_that_come_whole_unless_it_has_a_caveat(grown, rows):
    shown = page_nodes(grown)
    for row in rows:
        shares = {step.number: step.share for step in ta.explain(grown, row=row).steps}
        for number, (_, path) in enumerate(merged_paths(grown)):
            lines = map(premise_text, path.values())
            is_selected = all(passes(line, row, levels_of(grown)) for line in lines)
            if is_selected or not shown[number]["caveats"]:
                assert shares.get(number, 0) == pytest.approx(float(is_selected))


def test_a_rule_says_that_held_out_rows_are_not_counted():
    grown = ta.grow(example("penguins"), "species", "cart(prune=reduced_error())")
    assert "some rows were held out" in page_nodes(grown)[1]["caveats"][0]


def test_a_rule_says_that_ignored_rows_are_not_counted():
    X, y = {"x": [1, 2, 3, None]}, list("aabb")
    grown = ta.grow(X, y, ta.rpart(minsplit=2))
    assert "leave out 1 row that training ignored" in page_nodes(grown, X, y)[1]["caveats"][0]
    assert "leave out any rows that training ignored" in page_nodes(grown)[1]["caveats"][0]


def test_a_leaf_gives_its_share_and_never_rounds_to_pure():
    test = ta.Intervals("x", (1.0, 2.5))
    nodes = page_nodes(tree(fork(test, leaf(1, 58), leaf(1, 999), leaf(4, 0))))
    assert [f"{node['answer']} {node['count']}" for node in nodes[1:]] == [
        "yes, 98% (58 of 59)",
        "yes, >99% (999 of 1000)",
        "no, 100% (4 of 4)",
    ]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("smoothed", "no, probability 80% (3 of 3)"),
        ("median", "2 (3 rows)"),
        ("number from classes", "0.25 (3 rows)"),
        ("vector from classes", "margin = -3, <b> = 3 (3 rows)"),
        ("curve", "0 at 15 (3 rows)"),
        ("several labels", "sold = no, 100%; size = 1, 67% (3 and 2 of 3)"),
    ],
)
def test_each_kind_of_leaf_has_its_answer_and_a_chart(kind, text):
    node = page_nodes(stump(kind), *training(kind))[1]
    assert f"{node['answer']} {node['count']}" == text and (node["bars"] or node["line"])


def test_a_page_names_no_policy():
    page = json.dumps(page_nodes(credit_tree(), *reference("credit-g")))
    assert not re.search(r"[a-z]\(|IF true|gain_ratio", page)
    assert "It is a leaf because pruning expects" in page and '"information gain"' in page


def root_labels(values, algorithm, *, with_rows):
    rows = {"x": values}, ["a"] * (len(values) - 1) + ["b"]
    nodes = page_nodes(ta.grow(*rows, algorithm), *rows[: 2 * with_rows])
    assert len(nodes) == 3
    return [node["label"].removesuffix(" or missing") for node in nodes[1:]]


def test_a_threshold_loses_its_rounding_where_the_test_stays_the_same():
    assert math.nextafter(15.85, 16) == 15.8 / 2 + 15.9 / 2
    labels = root_labels([15.8, 15.9], ta.rpart(minsplit=2), with_rows=False)
    assert labels == ["x <= 15.85", "x > 15.85"]


def test_a_threshold_loses_its_rounding_where_no_training_row_changes_sides():
    assert root_labels([-1.1, 1.2], "cart", with_rows=True) == ["x < 0.05", "x >= 0.05"]
    assert root_labels([-1.1, 1.2], "cart", with_rows=False)[0] == "x <= 0.0499999999999999"


def test_a_threshold_keeps_the_digits_that_a_row_needs():
    below = ta.cart(numeric="threshold(at='below')")
    assert root_labels([0.1 * 3, 1], below, with_rows=True)[0] == "x <= 0.30000000000000004"


def test_no_offer_or_surrogate_shows_rounding():
    penguins = example("penguins")
    grown = ta.grow(penguins, "species", ta.rpart(cp=0, minsplit=4))
    noise = re.compile(r"\d\.\d*(0{8}|9{8})")
    assert noise.search(ta.to_text(grown, gaps=True))
    assert not noise.search(json.dumps([node["why"] for node in page_nodes(grown, penguins)]))


def test_an_offer_that_was_ruled_out_withholds_its_levels():
    X = {"age": np.arange(8), "name": ["Secret A"] * 7 + ["Secret B"]}
    y = list("aaaabbbb")
    grown = ta.grow(X, y, ta.cart(stop="min_leaf_size(2)"))
    assert ta.explain(grown, X, y).offers[1].ruled_out
    page = ta.to_html(grown, X, y)
    assert "Secret" not in page and "withheld" in page
