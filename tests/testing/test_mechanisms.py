"""The kit on leaf models, selectors, path state, cut points and several targets."""

import numpy as np
import pytest
from attrs import evolve
from hypothesis import strategies as st

import treealgo as ta
from tests.properties.effort import effort
from tests.testing.mechanisms import BAD_STATES, SLIPS, SOUND, SOUND_STATES
from treealgo.testing import (
    Table,
    brute_force,
    check_algorithm,
    check_criterion,
    check_leaf_model,
    check_tree,
    checks,
    laws,
    strategies,
)

X = {
    "x": [0, 0, 0, 0, 1, 1, 1, 1, 1],
    "u": [0, 0, 1, 1, 0, 1, 0, 1, 1],
    "v": [0, 1, 0, 1, 0, 0, 2, 2, 2],
    "constant": [0] * 9,
}
NUMBERS = Table(X, [0.0, 0.0, 1.0, 2.0, 7.0, 8.0, 10.0, 10.0, 30.0])
CLASSES = Table(X, list("aabbccddd"))


def table_for(algorithm):
    """One table. Drawing and shrinking many would be slow."""
    return NUMBERS if algorithm.criterion.statistic.task == "regression" else CLASSES


@pytest.mark.parametrize(("law", "name"), [(law, name) for law in SLIPS for name in SLIPS[law]])
def test_a_slip_breaks_its_law_and_none_before_it(law, name):
    algorithm = SLIPS[law][name]
    with pytest.raises(AssertionError, match=f"^The law {law} is broken"):
        for each in SLIPS:
            getattr(laws, each)(algorithm, table_for(algorithm))


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_policy_raises_no_alarm(name):
    algorithm = SOUND[name]
    for law in (*SLIPS, "brute_force_agreement", "saving_keeps_values", "refit_keeps_values"):
        getattr(laws, law)(algorithm, table_for(algorithm))


def reading(state):
    return ta.cart(stop=ta.stopping.before(lambda n: n.pure[: len(n.state(state))]))


@pytest.mark.parametrize("state", BAD_STATES, ids=repr)
def test_a_state_that_leaks_from_another_path_is_caught(state):
    with pytest.raises(AssertionError, match="and its path alone gives"):
        laws.path_states(reading(state), CLASSES)


def test_a_state_that_leaks_is_caught_among_sound_ones():
    first, last = (reading(state).stop for state in SOUND_STATES[:2])
    algorithm = ta.cart(stop=first | reading(BAD_STATES[0]).stop | last)
    with pytest.raises(AssertionError, match="and its path alone gives"):
        laws.path_states(algorithm, CLASSES)


@pytest.mark.parametrize("state", SOUND_STATES, ids=repr)
def test_a_sound_state_is_checked_by_itself(state):
    assert checks(state, **effort(2, state))["path_states"]() == "passed"


def test_a_leaf_model_is_tried_on_a_task_that_suits_it():
    for leaf in (ta.leaf_model(lambda n: n.mean), ta.leaf_model(lambda n: n.shares)):
        assert checks(leaf, examples=1)["predictions"]() == "passed"
    outcomes = check_leaf_model(
        ta.leaf_model(lambda n: n.mean), tables=st.just(NUMBERS), examples=1
    )
    assert outcomes["loss_fits_value"] == "skipped: The leaf model has no loss."


def test_a_leaf_models_own_side_column_is_in_the_tables():
    @ta.leaf_model(raw=True, side="flag")
    def flagged(nodes):
        return [rows.weights @ rows.side("flag") for rows in nodes.raw()]

    assert checks(flagged, examples=2)["brute_force_agreement"]() == "passed"


def test_growth_that_overlooks_the_shortlist_is_caught():
    class Faulty(Table):
        def grow(self, algorithm):
            return super().grow(evolve(algorithm, selector="best"))

    only_u = ta.cart(selector=ta.selection.shortlist(lambda f: f.eligible & (np.arange(4) == 1)))
    assert laws.shortlist_honoured(only_u, CLASSES) == "passed"
    with pytest.raises(AssertionError, match=r"lists only \['u'\]"):
        laws.shortlist_honoured(only_u, Faulty(X, CLASSES.y))


@pytest.mark.parametrize(
    ("change", "law"),
    [({"probabilities": (0.1, 0.1, 0.1, 0.7)}, "predictions"), ({"risk": 1.0}, "risk_is_loss")],
)
def test_check_tree_reads_what_a_leaf_model_gave(change, law):
    tree = CLASSES.grow(ta.cart(leaf="laplace"))
    check_tree(tree, X, CLASSES.y)
    with pytest.raises(AssertionError, match=f"^The law {law} is broken"):
        check_tree(evolve(tree, root=evolve(tree.root, **change)), X, CLASSES.y)


def test_check_tree_takes_a_tree_whose_leaf_model_is_unknown():
    algorithm = SOUND["a named vector"]
    loaded = ta.from_json(ta.to_json(NUMBERS.grow(algorithm)))
    check_tree(loaded, X, NUMBERS.y, algorithm=algorithm)
    check_tree(ta.Tree(loaded.root, loaded.schema), X, NUMBERS.y)


def test_the_oracle_gives_values_down_a_path_and_thresholds_at_points():
    third = ta.splitters.cut_points(lambda ranges: (2 * ranges.lowest + ranges.highest) / 3)
    algorithm = ta.cart(criterion="squared_error", numeric=third, leaf="shrinkage(2)")
    tree = brute_force({"x": [0, 9]}, [0, 8], algorithm)
    assert tree.root.test == ta.Threshold("x", 3)
    assert [(leaf.prediction, leaf.risk) for leaf in ta.leaves(tree)] == [(2, 4), (6, 4)]


@pytest.mark.parametrize("criterion", ["gini", "absolute_error"])
def test_several_targets_keep_every_law(criterion):
    task = ta.contracts.Criterion.of(criterion).statistic.task
    tables = strategies.tables(task=task, targets=2, max_rows=12)
    outcomes = check_algorithm(ta.cart(criterion=criterion), tables=tables, **effort(2, criterion))
    assert outcomes["brute_force_agreement"] == outcomes["higher_is_better"] == "passed"


def test_a_criterion_that_forbids_everything_fails_and_a_choosy_one_passes():
    def gini_if(condition):
        return ta.criterion(lambda s: np.where(condition(s), ta.criteria.gini.score(s), -np.inf))

    with pytest.raises(AssertionError, match=r"^The law some_split_allowed is broken"):
        check_criterion(gini_if(lambda s: s.rows.min(-1) < 1), examples=2)
    for choosy in (lambda s: s.rows.min(-1) >= 100, lambda s: s.rows.shape[1] > 2):
        assert checks(gini_if(choosy), examples=8)["some_split_allowed"]() == "passed"
