"""Every registered policy obeys the laws of its role."""

import pytest

import treealgo as ta
from tests.properties.effort import effort
from treealgo.registry import registered
from treealgo.testing import (
    check_algorithm,
    check_criterion,
    check_leaf_model,
    check_pruner,
    check_stopping,
    checks,
    laws,
    strategies,
)

# What to ask for where a name alone makes no policy, or not the only kind.
CALLS = {
    "by_depth": "by_depth([entropy, gini])",
    "charged": "charged(entropy)",
    "constrained": "constrained(gini, min_leaf_size(2))",
    "per_cost": "per_cost(entropy, {'x0': 3})",
    "ratio": "ratio(gini, split_information)",
    "weighted_sum": "weighted_sum([gini, entropy], [1, 0.5])",
    "max_depth": "max_depth(2)",
    "max_leaves": "max_leaves(4)",
    "min_cases": "min_cases(2)",
    "min_gain": "min_gain(0.1)",
    "min_impurity": "min_impurity(0.4)",
    "min_leaf_size": "min_leaf_size(3)",
    "min_leaf_weight": "min_leaf_weight(2.5)",
    "min_node_size": "min_node_size(6)",
    "min_risk": "min_risk(0.2)",
    "complexity_pass": "complexity_pass(0.1)",
    "cost_complexity": "cost_complexity(0.05)",
    "cross_validated": "cross_validated(folds=2)",
    "entropy_loss": "entropy_loss(1)",
    "monotonic": "monotonic({'x0': 1})",
    "quantile": "quantile([0.25, 0.9])",
    "forced": "forced('x0')",
    "subsample": "subsample(2, seed=1)",
}


def ours(*roles):
    found = [each for each in registered() if each.distribution == "treealgo"]
    return [CALLS.get(each.name, each.name) for each in found if each.role in roles]


def needless(path):
    """The laws that only question a policy run no kernel, so one path is enough for them."""
    modules = ("batches", "criteria", "scores")
    asking = [name for name in laws.__all__ if getattr(laws, name).__module__.endswith(modules)]
    return asking if path == "compiled" else []


@pytest.mark.parametrize("name", ours("algorithms"))
def test_a_preset_obeys_every_law(name, path):
    check_algorithm(name, skip=needless(path), **effort(8, name, path))


@pytest.mark.parametrize("name", ours("criteria"))
def test_a_criterion_obeys_its_laws(name, path):
    check_criterion(name, skip=needless(path), **effort(4, name, path))


@pytest.mark.parametrize("name", ours("stopping"))
def test_a_stopping_rule_obeys_its_laws(name, path):
    check_stopping(name, skip=needless(path), **effort(4, name, path))


@pytest.mark.parametrize("name", ours("pruning"))
def test_a_pruner_obeys_its_laws(name, path):
    check_pruner(name, **effort(4, name, path))


@pytest.mark.parametrize("name", ours("leaf_models"))
def test_a_leaf_model_obeys_its_laws(name):
    ordered = strategies.tables(classes=2, kinds=["numeric", "ordered"], max_rows=15)
    check_leaf_model(name, tables=ordered if "monotonic" in name else None, **effort(2, name))


@pytest.mark.parametrize("name", ["m_estimate", "shrinkage(5)", "monotonic({'x0': -1})"])
def test_a_leaf_model_for_any_task_obeys_its_laws_on_regression_trees(name):
    tables = strategies.tables(task="regression", kinds=["numeric", "date"], max_rows=15)
    check_leaf_model(name, tables=tables, **effort(2, name))


@pytest.mark.parametrize("name", ours("splitters", "selection", "missing"))
def test_a_splitter_selector_or_missing_value_policy_obeys_its_laws(name):
    for check in checks(name, **effort(4, name)).values():
        check()


@pytest.mark.parametrize(
    "name",
    [
        "collapse",
        "merge_alike",
        "reduced_error",
        *map(CALLS.get, ["complexity_pass", "cross_validated"]),
    ],
)
def test_a_pruner_for_any_task_obeys_its_laws_on_regression_trees(name):
    within = ta.cart(criterion="squared_error", missing="surrogates")
    check_pruner(name, within=within, **effort(3, name))


@pytest.mark.parametrize(
    "changes",
    [
        {"class_weight": "balanced"},
        {"priors": [0.8, 0.2]},
        {"loss": [[0, 1], [4, 0]], "missing": "fractional"},
        {"max_bins": 3},
        {"max_bins": 4, "criterion": "squared_error", "missing": "surrogates"},
    ],
    ids=repr,
)
def test_costs_and_bins_keep_every_law(changes, path):
    task = "regression" if "criterion" in changes else "classification"
    tables = strategies.tables(task=task, max_classes=2)
    check_algorithm(
        ta.cart(**changes), tables=tables, skip=needless(path), **effort(3, changes, path)
    )
