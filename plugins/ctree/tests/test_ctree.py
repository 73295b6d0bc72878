import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from treealgo_ctree import ctree, most_significant

import treealgo as ta
from treealgo.testing import suite

RECORDS = Path(__file__).parent / "partykit"
TABLE = pd.read_csv(RECORDS / "table.csv").assign(small=lambda table: table.amount / 2**16)
TABLE["grade"] = pd.Categorical(TABLE.grade, ordered=True)
TRAINING = TABLE[~TABLE.is_new]
FEATURES = list(TABLE.loc[:, :"constant"])
X = TRAINING[FEATURES]

# The features, target, weights and options of each case in record.R.
CASES = {
    "two_classes": (FEATURES, "answer", None, {}),
    "many_classes": (FEATURES, "kind", None, {}),
    "numbers": (FEATURES, "amount", None, {}),
    "small_units": (FEATURES, "small", None, {}),
    "weighted_classes": (FEATURES, "kind", "weight", {}),
    "weighted_numbers": (FEATURES, "amount", "weight", {}),
    "underflow": (FEATURES, "kind", "heavy", {"maxdepth": 3}),
    "one_try": (FEATURES, "amount", None, {"splittry": 1}),
    "lenient": (FEATURES, "amount", None, {"alpha": 0.5, "minsplit": 30, "minbucket": 3}),
    "large_share": (FEATURES, "answer", None, {"minprob": 0.3}),
    "missing": (["patchy", *FEATURES[1:]], "amount", None, {}),
}

# With the usual limits, tables as small as the generated ones would seldom be split.
LENIENT = {"alpha": 0.9, "minsplit": 2, "minbucket": 1}
test_classes_obey_the_laws = suite(ctree(**LENIENT), examples=12)
test_numbers_obey_the_laws = suite(ctree(task="regression", **LENIENT), examples=12)


@cache
def grow_case(name):
    """The tree, and the arguments that `explain` needs."""
    features, target, weights, options = CASES[name]
    task = "regression" if target in ("amount", "small") else "classification"
    rows = {"X": TRAINING[features], "y": TRAINING[target], "weights": TRAINING.get(weights)}
    return ta.grow(algorithm=ctree(task=task, **options), **rows), rows


def grouping(leaves):
    """Which rows share a leaf, whatever the leaves are called."""
    return pd.factorize(np.asarray(leaves))[0].tolist()


@pytest.mark.parametrize("case", CASES)
def test_training_rows_and_new_rows_reach_the_leaves_that_they_do_in_partykit(case):
    tree, _ = grow_case(case)
    expected = pd.read_csv(RECORDS / "leaves.csv")[case].dropna()
    assert grouping(ta.apply(tree, TABLE)[expected.index]) == grouping(expected)


@pytest.mark.parametrize("case", CASES)
def test_explain_gives_the_p_values_of_partykit(case):
    tree, rows = grow_case(case)
    expected = pd.read_csv(RECORDS / "p_values.csv").query("case == @case")
    found = {
        offer.feature: float(figure[1])
        for offer in ta.explain(tree, **rows).offers
        if (figure := re.match(r"p [=<] ([^,]+)", offer.remark))
    }
    assert found == pytest.approx(
        dict(zip(expected.feature, expected.p, strict=True)), rel=0.005, abs=1e-300
    )


def test_among_tiny_p_values_the_larger_statistic_wins():
    """`level` has the larger statistic, but so many degrees of freedom that its p is larger too."""
    level = np.arange(1000) % 20
    y = level >= 10
    features = {"level": level.astype(str), "flag": y ^ (np.arange(1000) < 2)}
    assert ta.grow(features, y, "ctree").root.test.feature == "level"
    few = {name: column[:600] for name, column in features.items()}
    assert ta.grow(few, y[:600], "ctree").root.test.feature == "flag"


def test_the_last_column_wins_a_tie():
    x = np.arange(40) / 7
    assert ta.grow({"u": x, "v": 3 - x, "w": x * 1.1}, x > 3, "ctree").root.test.feature == "w"


def test_an_ordered_level_that_a_node_lacks_goes_above_the_cut():
    tree = ta.grow({"x": list("ad") * 20}, [0, 1] * 20, "ctree", kinds={"x": list("abcd")})
    assert tree.root.test.groups == (("a",), ("b", "c", "d"))


def test_large_offsets_change_nothing():
    y = (TRAINING.amount * 100).round()
    moved = X.assign(tied=X.tied + 10**15, year=X.year + 1e12, constant=1e9 + 0.1)
    plain = ta.grow(X, y, ctree(task="regression"))
    shifted = ta.grow(moved, y + 1e12, ctree(task="regression"))
    assert ta.apply(shifted, moved).tolist() == ta.apply(plain, X).tolist()


def test_without_tol_the_units_change_nothing():
    algorithm = ctree(task="regression", tol=0)
    plain, tiny = (ta.grow(X, TRAINING.amount * unit, algorithm) for unit in (1, 1e-12))
    assert ta.apply(tiny, X).tolist() == ta.apply(plain, X).tolist()


@pytest.mark.parametrize("x", [[*range(39), np.inf], np.arange(40) * 1e-7])
def test_a_feature_with_an_infinite_or_tiny_variance_is_not_tested(x):
    features, y = {"x": x}, [0] * 20 + [1] * 20
    [offer] = ta.explain(ta.grow(features, y, "ctree"), features, y).offers
    assert offer.test is None
    assert "it hardly varies here" in offer.remark


def test_weights_that_add_up_to_one_count_as_whole_rows():
    shares = ta.grow(X, TRAINING.kind, "ctree", weights=np.full(len(X), 1 / len(X)))
    assert ta.apply(shares, X).tolist() == ta.apply(ta.grow(X, TRAINING.kind, "ctree"), X).tolist()


@pytest.mark.parametrize(
    ("task", "target", "max_bins"), [("classification", "kind", None), ("regression", "amount", 8)]
)
def test_many_trees_are_those_that_grow_alone(task, target, max_bins):
    features, y = TRAINING[[*FEATURES, "patchy"]], TRAINING[target]
    algorithm = ctree(task=task, maxdepth=3, max_bins=max_bins)
    weights = np.random.default_rng(0).poisson(1, (3, len(y))) * [[1], [2], [0.01]]
    together = ta.grow_many(features, y, algorithm, weights=weights)
    assert together == [ta.grow(features, y, algorithm, weights=each) for each in weights]
    assert min(map(ta.depth, together)) > 1


def test_a_bin_for_each_value_changes_nothing():
    binned = ta.grow(X, TRAINING.kind, ctree(max_bins=1000))
    assert binned.root == ta.grow(X, TRAINING.kind, "ctree").root


def test_a_subsample_adjusts_for_the_features_that_were_drawn():
    features, y = dict.fromkeys("uvw", [0] * 20 + [1] * 20), [0] * 13 + [1] * 7 + [0] * 6 + [1] * 14
    one = ta.selection.subsample(1, seed=0, then=most_significant())
    assert ta.depth(ta.grow(features, y, "ctree")) == 0
    assert ta.depth(ta.grow(features, y, ctree(selector=one))) == 1


def test_it_takes_changes_as_the_built_in_presets_do():
    changed = ctree(stop="max_depth(1)", leaf="laplace", missing="fractional", prune="collapse")
    tree = ta.grow(X, TRAINING.answer, changed)
    yes = (TRAINING.answer == "yes")[ta.apply(tree, X) == 1]
    assert ta.depth(tree) == 1
    assert tree.root.missing == "spread"
    assert tree.root.children[0].probabilities[1] == pytest.approx((yes.sum() + 1) / (len(yes) + 2))


@pytest.mark.parametrize("recipe", ["ctree", "ctree(task='regression', alpha=0.1, tol=0)"])
def test_the_tree_and_its_recipe_survive_json(recipe):
    tree = ta.grow(X, TRAINING.weight + 5 * X.tied, recipe)
    loaded = ta.from_json(ta.to_json(tree))
    assert loaded == tree
    assert loaded.algorithm == ta.Algorithm.of(recipe)


def test_the_least_share_of_a_node_counts_the_rows_that_miss_the_feature():
    table, y = {"x": [*range(10), *[None] * 10]}, list("aabbbbbbbb" + "b" * 10)
    algorithm = ctree(selector="best", minsplit=2, minbucket=1, minprob=0.2)
    assert ta.grow(table, y, algorithm).root.test.value == 3  # Four rows are a fifth of all 20.


def test_a_saved_tree_predicts_without_the_plugin():
    tree = ta.grow(X[["number", "tied"]], TRAINING.answer, "ctree")
    rows = {"number": [-2, 2], "tied": [0, 3]}
    program = f"""
import sys
sys.modules["treealgo_ctree"] = None  # Importing it now fails.
import treealgo as ta
print(*ta.predict(ta.from_json(sys.stdin.read()), {rows}))
"""
    said = subprocess.check_output(
        [sys.executable, "-c", program], input=ta.to_json(tree), text=True
    )
    assert said.split() == ta.predict(tree, rows).tolist() == ["no", "yes"]


@pytest.mark.parametrize("bad", [{"task": "survival"}, {"alpha": 2}, {"minsplit": -1}])
def test_bad_arguments_are_refused(bad):
    with pytest.raises(ta.ArgumentError, match="Give"):
        ctree(**bad)


def test_sums_that_have_no_test_are_refused():
    with pytest.raises(ta.ArgumentError, match="Give one target"):
        ta.grow(X, TRAINING[["answer", "kind"]], "ctree")
