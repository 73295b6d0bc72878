"""Policies are values: they compare, hash, print as a call, parse back from it, and pickle."""

import copy
import pickle
import subprocess
import sys

import attrs
import numpy as np
import pytest

import treealgo as ta
from treealgo import contracts
from treealgo.registry import registered

BASES = {
    base.role: base
    for base in (
        *(contracts.Algorithm, contracts.Criterion, contracts.Stop, contracts.Pruner),
        *(contracts.Splitter, contracts.Selector, contracts.Missing, contracts.LeafModel),
    )
}
CALLS = {
    "algorithms": [
        "cart(class_weight={'a': 2, 'b': 1}, stop=max_depth(3) & mdl())",
        "rpart(priors=[0.3, 0.7], loss=[[0, 1], [5, 0]])",
    ],
    "criteria": [
        "by_depth((gain_ratio, tsallis(q=3)))",
        "charged(entropy)",
        "constrained(gini, min_leaf_size(3) | min_leaf_weight(0.5))",
        "per_cost(entropy, {'年龄': 2, \"it's\": 0.5, 3: 1}, power=0.5)",
        "ratio(dkm, split_information)",
        "weighted_sum((gini, renyi(alpha=0.5)), (1, -0.25))",
    ],
    "stopping": [
        *("max_depth(3)", "max_leaves(8)", "min_cases(2, slack=1e-06)", "min_impurity(0.1)"),
        *("min_leaf_size(2)", "min_leaf_weight(inf)", "min_node_size(4)", "min_risk(0.01)"),
        *("min_gain(-inf, weighted=True)", "significance(alpha=0.01)"),
        "(max_depth(2) | pure()) & no_gain() | max_leaves(5)",
    ],
    "selection": ["forced(('a', 1), then=subsample(0.5, seed=3))", "subsample(2, seed=0)"],
    "splitters": ["threshold(at='above', max_bins=16)"],
    "leaf_models": ["monotonic({'x': 1, 0: -1})", "quantile((0.1, 0.9))", "laplace(loss='brier')"],
    "pruning": ["cost_complexity(0.01)", "complexity_pass(0.01)", "entropy_loss(0.5)"],
}


def takes_no_arguments(policy):
    fields = attrs.fields(policy) if isinstance(policy, type) else ()
    return all(field.default is not attrs.NOTHING for field in fields)


OURS = [each for each in registered() if each.distribution == "treealgo"]
TEXTS = [(role, text) for role, texts in CALLS.items() for text in texts]
TEXTS += [(each.role, each.name) for each in OURS if takes_no_arguments(each.load())]


@pytest.mark.parametrize(("role", "text"), TEXTS)
def test_a_policy_survives_printing_pickling_and_copying(role, text):
    policy = BASES[role].of(text)
    printed, pickled = BASES[role].of(repr(policy)), pickle.loads(pickle.dumps(policy))
    for same in (printed, pickled, copy.deepcopy(policy)):
        assert (same, hash(same), repr(same)) == (policy, hash(policy), repr(policy))


def test_every_built_in_is_tried():
    tried = {(role, text.partition("(")[0]) for role, text in TEXTS}
    assert {(each.role, each.name) for each in OURS} <= tried


@pytest.mark.parametrize("role", ["criteria", "stopping", "selection", "splitters"])
def test_policies_print_as_the_calls_that_make_them_and_differ(role):
    policies = [BASES[role].of(text) for text in CALLS[role]]
    assert list(map(repr, policies)) == CALLS[role]
    assert len(set(policies)) == len(policies)


def test_numpy_arguments_make_the_same_policy_as_plain_ones():
    given = ta.criteria.weighted_sum(["gini", ta.criteria.tsallis(np.float64(3))], np.ones(2))
    assert repr(given) == "weighted_sum((gini, tsallis(q=3.0)), (1.0, 1.0))"


def test_a_policy_is_frozen_and_keeps_no_hold_on_its_arguments():
    costs = {"a": 1}
    policy = ta.criteria.per_cost("entropy", costs)
    costs["a"] = 2
    assert policy.costs == {"a": 1}
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        policy.power = 2


DECORATED = """
import numpy as np
import treealgo as ta

@ta.statistic()
def one_hot(rows):
    return np.eye(len(rows.classes))[rows.y]

@ta.impurity(statistic=one_hot)
def error_rate(p):
    return 1 - p.max(-1)

@ta.criterion(statistic=one_hot, nonnegative=False)
def balance(splits):
    return -np.ptp(splits.weights, axis=1)

@ta.stopping.before
def deep(nodes):
    return nodes.depth >= 2

@ta.selection.selector
def top(offers):
    return offers.best()

@ta.splitters.splitter
def halves(histogram):
    yield np.arange(len(histogram)) >= len(histogram) / 2

blend = ta.criteria.weighted_sum([error_rate, balance], [1, 0.01])
mine = ta.cart(criterion=blend, stop=deep, selector=top, numeric=halves)
"""
GROW = "ta.grow({'x': range(8)}, list('aabbbbab'), mine)"


def run(script, folder):
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.mark.parametrize(
    "sender",
    [
        "import pickle as pickler\nfrom variants import *",
        f"import cloudpickle as pickler\n{DECORATED}",
    ],
    ids=["pickle from a module", "cloudpickle from __main__"],
)
def test_decorated_functions_grow_the_same_tree_in_another_process(sender, tmp_path):
    (tmp_path / "variants.py").write_text(DECORATED)
    twice = f"open('sent', 'wb').write([pickler.dumps((mine, {GROW})) for _ in range(2)][1])"
    run(f"{sender}\n{twice}", tmp_path)
    receiver = "import pickle, treealgo as ta\nmine, tree = pickle.load(open('sent', 'rb'))\n"
    report = f"print({GROW} == tree, repr(mine) == tree.recipe, ta.depth(tree))"
    assert run(receiver + report, tmp_path).split() == [b"True", b"True", b"2"]


def test_decorated_functions_in_main_pickle_to_equal_values_and_print_their_names(tmp_path):
    check = "import pickle\nback = pickle.loads(pickle.dumps(mine))\n"
    check += "assert back == mine and hash(back) == hash(mine)\nprint(back.criterion, back.stop)"
    assert run(DECORATED + check, tmp_path).decode().strip() == (
        "weighted_sum((impurity(error_rate), criterion(balance)), (1, 0.01)) pure() | before(deep)"
    )
