"""No export holds the values of a text column that the tree does not read."""

from functools import partial

import pytest

import treealgo as ta

NAMES = [f"Secret {letter}" for letter in "ABCD"]
X = {"age": [1, 2, 3, 4, 5, 6, 7, 8], "name": [*(NAMES[k] for k in (0, 0, 0, 2, 1, 3, 3)), None]}
Y = list("aaaabbbb")

EXPORTS = [
    partial(ta.to_text, gaps=True),
    *(ta.to_svg, ta.to_dot, ta.to_mermaid, ta.to_html, ta.to_python),
    *(partial(ta.to_sql, dialect=dialect) for dialect in ("sqlite", "duckdb", "postgres")),
    lambda tree: f"{ta.rules(tree)} {ta.rules(tree)[:]} {ta.rules(tree).table()}",
]


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_leaves_out_an_unread_column(export):
    assert "Secret" not in export(ta.grow(X, Y))


@pytest.mark.parametrize("kinds", [None, {"name": "ordered"}])
@pytest.mark.parametrize("algorithm", [ta.cart(), ta.c45(), ta.rpart(minsplit=2, maxsurrogate=0)])
def test_a_page_withholds_the_levels_of_losing_offers(algorithm, kinds):
    tree = ta.grow(X, Y, algorithm, kinds=kinds)
    page, losing = ta.to_html(tree, X, Y), ta.explain(tree, X, Y).offers[1]
    assert "Secret" not in page and "withheld" in page
    assert f'"{losing.score:.3f}"' in page
    assert "Secret" in str(ta.explain(tree, X, Y))


def test_a_withheld_branch_still_says_that_gaps_join_it():
    assert "withheld) or missing" in ta.to_html(ta.grow(X, Y), X, Y)


def test_a_column_is_withheld_once_its_fork_is_cut_away():
    tree = ta.grow({"name": X["name"]}, Y)
    assert "Secret" in ta.to_html(tree, X, Y)
    assert "Secret" not in ta.to_html(ta.edits.cut(tree, []), X, Y)


def test_levels_that_are_not_text_are_shown():
    table = {"age": X["age"], "code": [7001, 7002, 7001, 7001, 7002, 7002, 7001, 7002]}
    assert '"7001' in ta.to_html(ta.grow(table, Y, kinds={"code": "categorical"}), table, Y)


def test_a_loaded_tree_withholds_the_levels_that_the_rows_supply():
    page = ta.to_html(ta.from_json(ta.to_json(ta.grow(X, Y))), X, Y)
    assert "Secret" not in page and "withheld" in page
