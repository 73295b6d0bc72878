"""An impurity that is declared concave grows the very tree that it does undeclared."""

import numpy as np
import pytest
from attrs import evolve, frozen
from hypothesis import given
from hypothesis import strategies as st

import treealgo as ta
from treealgo.compiling import compiled
from treealgo.engine.exact import impurity_grid, skipping
from treealgo.testing import strategies


def tsallis(p):
    return (1 - (p**1.5).sum(-1)) / 0.5


def error_rate(p):
    return 1 - p.max(-1)


def lopsided(p):
    return np.sqrt(p[..., 0] * p[..., 1:].sum(-1)) - 3 * p[..., -1] - 1


def single_precision(p):
    return 1 - (p.astype(np.float32) ** 2).sum(-1)


def renyi(p):
    """It is concave for two classes, and not for three."""
    return -np.log((p**2).sum(-1))


def wavy(p):
    return tsallis(p) + 0.02 * np.sin(300 * p).sum(-1)


def needs_no_class_absent(p):
    if p.ndim == 2 and len(p) > 1000 and not p.all():
        raise ValueError("A class is absent.")
    return tsallis(p)


@ta.stopping.forbids
def odd_sizes(splits):
    return splits.rows[:, 0] % 2 == 1


def skip_from_the_start(patch, points):
    patch.setattr(skipping, "_POINTS", (points,))
    patch.setattr(skipping, "_CUTS_FOR_A_POINT", 1e-9)
    patch.setattr(skipping, "_FEWEST_IN_A_TASK", 1)
    patch.setattr(skipping, "_FEWEST_RIVALS", 0)


def assert_declaring_changes_nothing(grow, function, wrap=lambda criterion: criterion):
    plain, declared = (grow(wrap(ta.impurity(function, concave=c))) for c in (False, True))
    assert declared == plain
    scores = [[getattr(node, "score", 0) for node in ta.walk(tree)] for tree in (plain, declared)]
    assert scores[0] == scores[1]


def noisy(rows=600, seed=0):
    random = np.random.default_rng(seed)
    X = {f"x{i}": random.normal(size=rows).round(1 + i) for i in range(4)}
    y = np.digitize(X["x1"] + X["x2"] * X["x3"] + random.normal(size=rows), [-1, 1])
    X["x2"][random.random(rows) < 0.1] = np.nan
    X["colour"] = random.choice(np.array([*"pqrstuv", None]), rows)
    return X, y


@given(
    strategies.tables(max_classes=5),
    # With `sort`, the declaration also decides which groups of levels are proposed.
    strategies.algorithms().filter(lambda each: not getattr(each.categorical, "sort", False)),
    st.sampled_from([tsallis, error_rate, lopsided, single_precision]),
    st.sampled_from([3, 30, 1000]),
)
def test_skipping_changes_no_tree_of_any_table_or_algorithm(table, algorithm, function, points):
    with pytest.MonkeyPatch.context() as patch, compiled(False):
        skip_from_the_start(patch, points)
        patch.setattr(impurity_grid, "_SPOT_CHECKS", 8)
        assert_declaring_changes_nothing(
            lambda criterion: table.grow(evolve(algorithm, criterion=criterion)), function
        )


@given(
    st.integers(0, 99),
    st.sampled_from([tsallis, error_rate, lopsided, single_precision, renyi, wavy]),
    st.fixed_dictionaries(
        {
            "missing": st.sampled_from(["better_side", "own_branch", "fractional", "surrogates"]),
            "stop": st.sampled_from(["min_leaf_size(1)", "min_leaf_size(20)", odd_sizes]),
            "numeric": st.sampled_from(["threshold", "threshold(min_gap=0.02)"]),
            "priors": st.sampled_from([None, {0: 0.1, 1: 0.1, 2: 0.8}]),
        }
    ),
    st.sampled_from([(1,), (1e-6, 0.3, 1, 50)]),
)
def test_skipping_changes_no_tree_of_long_columns(seed, function, changes, choice_of_weights):
    X, y = noisy(seed=seed)
    weights = np.random.default_rng(seed).choice(choice_of_weights, len(y))
    algorithm = ta.cart(**changes)
    algorithm = evolve(algorithm, stop=algorithm.stop | "max_depth(4)")
    with pytest.MonkeyPatch.context() as patch, compiled(True):
        skip_from_the_start(patch, 2**12)
        patch.setattr("treealgo.engine.exact.scanning._CELLS_FOR_NUMPY", 3000)
        assert_declaring_changes_nothing(
            lambda c: ta.grow(X, y, evolve(algorithm, criterion=c), weights=weights), function
        )


@pytest.mark.parametrize("tolerance", [0.001, 0.003, 0.01])
def test_a_chain_of_near_ties_ends_where_it_did(tolerance, monkeypatch):
    skip_from_the_start(monkeypatch, 2**12)
    x = np.arange(1500)
    y = (x + np.random.default_rng(0).normal(0, 20, len(x))) // 500 % 3
    with compiled(True):
        assert_declaring_changes_nothing(
            lambda c: ta.grow({"x": x}, y, ta.cart(criterion=c, tolerance=tolerance)), tsallis
        )


def test_a_cut_that_wins_only_by_the_rounding_of_single_precision_is_not_skipped(monkeypatch):
    skip_from_the_start(monkeypatch, 2**12)
    X, y = noisy(200)
    with compiled(True):
        assert_declaring_changes_nothing(
            lambda c: ta.grow(X, y, ta.cart(criterion=c, stop="pure | max_depth(4)")),
            lambda p: error_rate(p.astype(np.float32)),
        )


def test_skipped_cuts_still_count_in_the_charge(monkeypatch):
    skip_from_the_start(monkeypatch, 2**12)
    with compiled(True):
        assert_declaring_changes_nothing(
            lambda c: ta.grow(*noisy(), ta.c45(criterion=c)),
            tsallis,
            lambda c: ta.criteria.ratio(ta.criteria.charged(c), "split_information"),
        )


def test_a_formula_that_fails_on_the_grid_still_grows(monkeypatch):
    skip_from_the_start(monkeypatch, 2**12)
    with compiled(True):
        assert_declaring_changes_nothing(
            lambda c: ta.grow(*noisy(), ta.cart(criterion=c)), needs_no_class_absent
        )


def test_an_impurity_with_its_own_score_is_obeyed(monkeypatch):
    @frozen
    class evened(ta.contracts.Impurity):
        concave: bool

        def of_means(self, p):
            return tsallis(p)

        def score(self, splits):
            return super().score(splits) * splits.weights.min(-1) ** 4

    skip_from_the_start(monkeypatch, 2**12)
    plain, declared = (ta.cart(criterion=evened(c), stop="max_depth(2)") for c in (False, True))
    with compiled(True):
        assert ta.grow(*noisy(), declared) == ta.grow(*noisy(), plain)


def test_a_declared_impurity_is_called_on_few_of_the_candidates_of_a_large_table():
    shown = []

    def counted(p):
        shown[-1] += p[..., 0].size
        return tsallis(p)

    def grow(criterion):
        shown.append(0)
        return ta.grow(*noisy(30_000), ta.cart(criterion=criterion, stop="max_depth(8)"), threads=1)

    with compiled(True):
        assert_declaring_changes_nothing(grow, counted)
    assert shown[1] < shown[0] / 3
