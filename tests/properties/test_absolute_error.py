"""The scan for absolute error grows the trees that the criterion's own formula does."""

import numpy as np
import pytest
from attrs import evolve, frozen
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from treealgo.compiling import compiled
from treealgo.testing import strategies


@frozen
class ByRawRows(type(ta.criteria.absolute_error)):
    """A subclass never takes the scan."""

    def __repr__(self):
        return "absolute_error"


def assert_both_routes_agree(grow):
    scanned, raw = map(grow, (ta.criteria.absolute_error, ByRawRows()))
    assert scanned == raw
    scores = [[getattr(node, "score", 0) for node in ta.walk(tree)] for tree in (scanned, raw)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-7, abs=1e-9 * raw.root.impurity)


def noisy(rows):
    random = np.random.default_rng(rows)
    X = {f"x{i}": random.normal(size=rows).round(1 + i) for i in range(3)}
    y = 1e6 + 3 * X["x0"] + X["x1"] * X["x2"] + random.standard_t(2, rows)
    X["x0"][random.random(rows) < 0.2] = np.nan
    return X, y


@given(
    st.sampled_from([1, 2]).flatmap(lambda n: strategies.tables(task="regression", targets=n)),
    strategies.algorithms(task="regression"),
)
def test_the_scan_changes_no_tree_of_any_table_or_algorithm(table, algorithm):
    with compiled(False):
        assert_both_routes_agree(lambda c: table.grow(evolve(algorithm, criterion=c)))


@pytest.mark.parametrize("missing", ["better_side", "fractional"])
@pytest.mark.parametrize("are_tied", [False, True], ids=["distinct", "tied"])
@pytest.mark.parametrize("choice", [[1], [1e-9, 0.3, 1, 40]], ids=["plain", "weights"])
def test_the_scan_changes_no_tree_of_long_columns(missing, are_tied, choice):
    X, y = noisy(300)
    weights = np.random.default_rng(0).choice(choice, len(y))
    algorithm = ta.cart(missing=missing, stop="min_leaf_size(4) | max_depth(6)")
    with compiled(True):
        assert_both_routes_agree(
            lambda c: ta.grow(
                X, y.round() if are_tied else y, evolve(algorithm, criterion=c), weights=weights
            )
        )


def test_a_rule_can_read_the_raw_rows_of_a_scanned_winner():
    @ta.stopping.after
    def medians_are_near(splits):
        return np.array(
            [
                abs(np.median(rows.y[branch == 0]) - np.median(rows.y[branch == 1])) < 2
                for rows in splits.raw()
                for branch in rows.branch
            ]
        )

    assert_both_routes_agree(
        lambda c: ta.grow(*noisy(80), ta.cart(criterion=c, stop=medians_are_near))
    )


def test_a_subclass_with_its_own_score_is_obeyed():
    class worst_cut(ByRawRows):
        def score(self, splits):
            return -super().score(splits)

    X, y = {"x": [1, 2, 3, 4, 5]}, [0, 0, 9, 9, 9]
    assert ta.grow(X, y, ta.cart(criterion="absolute_error")).root.test.value == 2.5
    assert ta.grow(X, y, ta.cart(criterion=worst_cut())).root.test.value == 4.5


def test_a_long_column_is_cut_where_the_median_jumps():
    x = np.arange(100_000)
    y = (x >= 61_234) + np.random.default_rng(0).uniform(0, 0.1, len(x))
    tree = ta.grow({"x": x}, y, ta.cart(criterion="absolute_error", stop="max_depth(1)"))
    assert tree.root.test.value == 61_233.5
    assert [leaf.prediction for leaf in ta.leaves(tree)] == [
        np.median(y[:61_234]),
        np.median(y[61_234:]),
    ]
