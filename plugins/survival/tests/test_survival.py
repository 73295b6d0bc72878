import doctest
import json
import re
from pathlib import Path

import numpy as np
import pytest
import treealgo_survival
from attrs import evolve
from treealgo_survival import curves, kaplan_meier, splitting, survival

import treealgo as ta
from treealgo.testing import strategies, suite

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
TABLES = strategies.tables(task="regression", side=["event"], target_range=(0, np.inf))

test_survival_obeys_the_laws = suite("survival('event')", tables=TABLES, examples=4)


def cohort(hazard_ratio, rows=400, seed=0):
    """Stage moves the hazard. The clinic decides only how soon patients are lost."""
    rng = np.random.default_rng(seed)
    stage, clinic = rng.integers(0, 4, (2, rows))
    death = rng.exponential(np.where(stage > 1, 1 / hazard_ratio, 1))
    lost = rng.exponential(np.where(clinic > 1, 0.3, 5))
    return {"stage": stage, "clinic": clinic, "event": death <= lost}, np.minimum(death, lost)


X, TIME = cohort(4)
STUMP = survival(stop="max_depth(1)")


@pytest.mark.parametrize("case", REFERENCE.values(), ids=REFERENCE)
def test_the_curves_are_those_of_scikit_survival(case):
    table = dict(zip("abc", case["X"], strict=False)) | {"event": case["event"]}
    sizes = dict(case["options"])
    depth = sizes.pop("max_depth", None)
    algorithm = survival(stop=depth and f"max_depth({depth})", **sizes)
    tree = ta.grow(table, case["time"], algorithm, weights=case["weights"])
    assert list(tree.schema.output.names) == case["times"]
    expected = np.take(case["curves"], case["curve_of_row"], 0)
    np.testing.assert_allclose(ta.predict(tree, table), expected, atol=1e-9)


def test_weights_that_sum_to_one_give_the_unweighted_curves():
    algorithm = survival(stop="max_depth(2)")
    light = ta.grow(X, TIME, algorithm, weights=np.full(len(TIME), 1 / len(TIME)))
    np.testing.assert_allclose(ta.predict(light, X), ta.predict(ta.grow(X, TIME, algorithm), X))


@pytest.mark.parametrize(
    ("time", "event", "leaves"),
    [
        ([1, 2, 3, 4, 5, 6], [0, 0, 0, 0, 0, 0], 1),
        ([5, 5, 5, 5, 5, 5], [1, 1, 1, 1, 1, 1], 1),
        ([1, 2, 3, 4, 5, 6], [0, 0, 0, 1, 1, 0], 1),  # Only one branch is at risk at any event.
        ([5, 5, 5, 5, 5, 5], [1, 1, 1, 0, 0, 0], 2),
        ([1, 2, 3, 1, 2, 3], [1, 1, 1, 1, 1, 1], 2),  # The statistic is 0.
    ],
)
def test_a_node_is_split_just_if_the_statistic_has_some_variance(time, event, leaves):
    tree = ta.grow({"x": range(6), "event": event}, time, "survival")
    assert len(list(ta.leaves(tree))) == leaves


def test_three_branches_get_the_test_of_three_groups():
    table = {"x": list("aaabbbccc"), "event": [1, 1, 0, 1, 1, 1, 0, 1, 1]}
    tree = ta.grow(table, [1, 2, 4, 2, 5, 6, 3, 7, 9], survival(categorical="multiway"))
    assert tree.root.score**2 == pytest.approx(
        5.3962116
    )  # From scikit-survival's compare_survival.


def test_rows_that_are_set_aside_do_not_count_in_the_statistic():
    stage = np.where(np.arange(400) < 300, X["stage"], np.nan)
    algorithm = evolve(STUMP, missing="fractional")
    known = ta.grow({"stage": stage[:300], "event": X["event"][:300]}, TIME[:300], algorithm)
    whole = ta.grow({"stage": stage, "event": X["event"]}, TIME, algorithm)
    assert whole.root.score == pytest.approx(known.root.score)


def test_many_levels_are_sorted_by_their_rate_of_events():
    ward = np.array(list("aebfcgdhikjl"))[X["stage"] * 3 + np.arange(400) % 3]
    tree = ta.grow({"ward": ward, "event": X["event"]}, TIME, STUMP)
    assert set(map(frozenset, tree.root.test.groups)) == {frozenset("aebfcg"), frozenset("dhikjl")}


def test_the_loss_is_the_brier_score_of_the_life_table():
    tree = ta.grow({"x": [0] * 5, "event": [1, 0, 1, 1, 1]}, [1, 2, 3, 4, 5], "survival")
    # Where one of n rows has its event in a period, their losses add up to 1 − 1/n.
    assert tree.root.risk == pytest.approx(4 / 5 + 0 + 2 / 3 + 1 / 2)


def test_heavy_censoring_leaves_the_true_curve_with_the_least_loss():
    class exponential(kaplan_meier):
        def value(self, nodes):
            return np.exp(-rate * np.array([nodes.root.outputs]))

    rng = np.random.default_rng(0)
    death, lost = np.ceil(rng.exponential([[100], [30]], (2, 6000))) / 100
    table = {"x": np.zeros(6000), "event": death <= lost}
    risks = {}
    for rate in (0.8, 1, 1.2):
        risks[rate] = ta.grow(table, np.minimum(death, lost), survival(leaf=exponential)).root.risk
    assert min(risks, key=risks.get) == 1


@pytest.mark.parametrize("pruner", ["cross_validated(folds=5)", "reduced_error"])
def test_pruning_keeps_a_real_hazard(pruner):
    tree = ta.grow(X, TIME, survival(stop="max_depth(3)", prune=pruner))
    assert tree.root.test == ta.Threshold("stage", 1.5, "<=")
    assert len(list(ta.leaves(tree))) < 8


def test_cross_validation_cuts_a_tree_in_which_only_censoring_differs():
    tree = ta.grow(*cohort(1), survival(prune="cross_validated(folds=5)"))
    assert ta.depth(tree) == 0


@pytest.mark.parametrize("kinds", [None, {"event": "categorical"}])
@pytest.mark.parametrize("dtype", [int, float, bool])
def test_events_may_be_numbers_or_booleans(dtype, kinds):
    tree = ta.grow(X | {"event": X["event"].astype(dtype)}, TIME, STUMP, kinds=kinds)
    assert tree.root == ta.grow(X, TIME, STUMP).root


def test_a_column_that_is_all_true_means_that_every_event_was_seen():
    tree = ta.grow({"x": [0, 0], "event": [True, True]}, [1, 2], "survival")
    assert tree.root.prediction == (0.5, 0)


@pytest.mark.parametrize(
    ("event", "y", "message"),
    [
        ([1, 2], [1, 2], "holds 2, which does not say"),
        (["alive", "dead"], [1, 2], "holds 'alive', which does not say"),
        ([1, None], [1, 2], "Side column 'event'"),
        ([1, 0], [-1, 2], "y holds -1"),
        ([1, 0], [[1, 1], [2, 0]], "Give the time alone"),
    ],
)
def test_unclear_events_and_times_are_refused(event, y, message):
    with pytest.raises(ta.DataError, match=message):
        ta.grow({"x": [0, 1], "event": event}, y, "survival")


def test_a_criterion_for_classes_is_refused():
    with pytest.raises(ta.ArgumentError, match="needs times"):
        ta.cart(leaf="kaplan_meier")


def test_a_saved_tree_reads_its_recipe_back_and_predicts_without_it():
    tree = ta.grow(X, TIME, evolve(STUMP, leaf=kaplan_meier()))
    saved = ta.to_json(tree)
    assert ta.from_json(saved) == tree and ta.from_json(saved).algorithm == tree.algorithm
    stranger = ta.from_json(saved.replace("log_rank", "absent").replace("kaplan_meier", "absent"))
    assert stranger.algorithm is None
    assert (ta.predict(stranger, {"stage": X["stage"]}) == ta.predict(tree, X)).all()


@pytest.mark.parametrize("module", [treealgo_survival, curves, splitting])
def test_the_examples_in_the_docstrings_run(module):
    failed, tried = doctest.testmod(module, extraglobs={"ta": ta})
    assert tried and not failed


def test_the_examples_in_the_readme_run():
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    examples = "".join(re.findall(r"^```python\n(.*?)^```$", readme, re.M | re.S))
    assert "grow_forest" in examples
    exec(examples, {})
