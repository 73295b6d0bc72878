import datetime
import math

import pytest
from hypothesis import find, given, settings

import treealgo as ta
from treealgo.contracts import Splits
from treealgo.testing import Table, check_tree, strategies
from treealgo.testing.examples import drawn


def cells(tables):
    return [cell for table in tables for column in table.X.values() for cell in column]


def test_tables_have_every_kind_and_gaps_weights_and_extremes():
    tables = drawn(strategies.tables(), 120)
    kinds = {c.kind for t in tables for c in t.grow("cart(stop=max_depth(0))").schema.features}
    assert kinds == {"numeric", "categorical", "ordered", "boolean", "date", "datetime", "duration"}
    assert {None, math.inf, 2**53 + 1, 5e-324} <= set(cells(tables))
    assert {0, 0.5, 2} <= {weight for table in tables for weight in table.weights or ()}
    assert {1, 30} <= set(map(len, tables))


def test_each_option_takes_something_away():
    plain = strategies.tables(
        kinds=["numeric"], gaps=False, weights=False, extremes=False, max_rows=5, max_columns=2
    )
    tables = drawn(plain, 30)
    assert all(abs(cell) < 100 for cell in cells(tables))
    assert all(len(t) <= 5 and len(t.X) <= 2 and t.weights is None for t in tables)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_number_of_classes_can_be_fixed(classes):
    for table in drawn(strategies.tables(classes=classes, max_rows=6), 20):
        assert len(table.grow("cart(stop=max_depth(0))").classes) == classes


@pytest.mark.parametrize("limits", [(0.1, math.inf), (0, 1), (-math.inf, -2)])
def test_the_targets_can_be_kept_in_a_range(limits):
    tables = drawn(strategies.tables(task="regression", target_range=limits), 20)
    targets = {y for table in tables for y in table.y}
    assert len(targets) > 5
    assert limits[0] <= min(targets) and max(targets) <= limits[1]


def test_a_table_shrinks_to_the_least_that_shows_a_fault():
    found = find(
        strategies.tables(),
        lambda table: len(set(table.y)) > 1 and None in table.X["x0"],
        settings=settings(max_examples=200),
    )
    assert (len(found), len(found.X), found.weights) == (2, 1, None)


@given(strategies.tables(side=["group"]))
def test_the_repr_of_a_table_rebuilds_it(table):
    assert eval(repr(table), {"Table": Table, "datetime": datetime, "inf": math.inf}) == table
    assert set(table.X["group"]) <= {False, True}


@given(strategies.count_tables())
def test_a_count_table_can_be_scored(counts):
    assert counts.sum(1).all()
    assert -1e-12 <= ta.criteria.gini.score(Splits.of([counts]))[0] < 1


@given(strategies.trees(task="regression"))
def test_regression_trees_have_no_classes(tree):
    assert tree.classes == ()


@given(strategies.tables(), strategies.algorithms())
def test_any_algorithm_grows_a_lawful_tree_on_any_table(table, algorithm):
    check_tree(table.grow(algorithm), table.X, table.y, weights=table.weights)


@pytest.mark.parametrize(
    "options",
    [
        {"task": "ranking"},
        {"kinds": ["text"]},
        {"kinds": []},
        {"max_rows": 0},
        {"classes": 0},
        {"classes": 3, "max_rows": 2},
        {"target_range": (0, 1)},
        {"task": "regression", "classes": 2},
        {"task": "regression", "target_range": (1, 0)},
        {"task": "regression", "target_range": 1},
    ],
)
def test_an_impossible_table_is_refused_at_once(options):
    with pytest.raises(ta.ArgumentError):
        strategies.tables(**options)
