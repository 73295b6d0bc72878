"""A policy that is not installed works wherever a registered one does."""

import copy
import pickle
import subprocess
import sys

import cloudpickle
import joblib
import numpy as np
import pytest
from attrs import evolve, frozen
from hypothesis import given
from sklearn.tree import DecisionTreeRegressor

import treealgo as ta
from tests.examples import example
from treealgo.contracts import Impurity, Pruner
from treealgo.sklearn import TreeClassifier, from_sklearn
from treealgo.testing import Table, check_tree, laws, strategies

X, Y = {"x": [0, 0, 0, 1, 1, 1]}, [0, 0, 30, 1, 1, 100]
PENGUINS = example("penguins")
LOADERS = [
    lambda tree: ta.from_json(ta.to_json(tree)),
    lambda tree: pickle.loads(pickle.dumps(tree)),
]


@ta.stopping.before
def never(nodes):
    return nodes.depth < 0


@ta.impurity(concave=True)
def cubic(p):
    return 1 - (p**3).sum(-1)


@frozen
class tsallis(Impurity):
    def of_means(self, p):
        return 1 - p.max(-1)


def predictions(tree):
    return [leaf.prediction for leaf in ta.leaves(tree)]


def test_a_tree_carries_its_algorithm_through_edits_pruning_and_copies():
    mine = ta.cart(criterion=cubic)
    tree = ta.grow(PENGUINS, "species", mine)
    derived = [ta.edits.cut(tree, [0]), ta.edits.refit(tree, PENGUINS), ta.cp_table(tree)[1].tree]
    assert all(each.algorithm == mine for each in (tree, copy.deepcopy(tree), *derived))
    assert ta.prune(tree, "collapse").algorithm == evolve(mine, prune="collapse")
    assert ta.Tree(tree.root, tree.schema) == tree


def test_a_pruner_that_builds_a_bare_tree_loses_nothing():
    @frozen
    class stump(Pruner):
        def prune(self, tree, training):
            return ta.Tree(tree.root.as_leaf("stump"), tree.schema)

    mine = ta.cart(criterion=cubic, prune=stump())
    tree = ta.grow(PENGUINS, "species", mine)
    assert (tree.algorithm, tree.recipe) == (mine, repr(mine))


def test_refit_keeps_medians_under_a_rule_of_ones_own():
    tree = ta.grow(X, Y, ta.cart(criterion="absolute_error", stop=never))
    assert predictions(ta.edits.refit(tree, X, Y)) == [0, 1]


@pytest.mark.parametrize("load", LOADERS)
def test_a_loaded_tree_reads_its_recipe(load):
    algorithm = ta.cart(criterion="absolute_error", stop="max_depth(3)")
    loaded = load(ta.grow(X, Y, algorithm))
    assert loaded.algorithm == algorithm
    assert predictions(ta.edits.refit(loaded, X, Y)) == [0, 1]


@pytest.mark.parametrize("load", LOADERS)
@pytest.mark.parametrize(
    "job",
    [
        lambda tree, **given: ta.edits.refit(tree, PENGUINS, **given),
        lambda tree, **given: ta.importances(tree, **given),
        lambda tree, **given: ta.cp_table(tree, **given),
        lambda tree, **given: ta.cp_table(tree, PENGUINS, folds=2, **given),
        lambda tree, **given: ta.prune(tree, "cross_validated(folds=2)", PENGUINS, **given),
        lambda tree, **given: ta.prune(tree, "error_based", PENGUINS, **given),
        lambda tree, **given: str(ta.explain(tree, PENGUINS, **given)),
        lambda tree, **given: check_tree(tree, PENGUINS, "species", **given),
    ],
)
def test_a_job_asks_for_the_algorithm_that_a_recipe_does_not_tell(load, job):
    mine = ta.cart(missing="fractional", stop=never | "max_depth(2)")
    tree = ta.grow(PENGUINS, "species", mine)
    loaded = load(tree)
    assert loaded == tree and loaded.algorithm is None
    with pytest.raises(ta.ArgumentError, match="`algorithm=`"):
        job(loaded)
    assert job(loaded, algorithm=mine) == job(tree)


def test_a_job_that_no_algorithm_would_change_does_not_ask():
    tree = ta.grow(PENGUINS, "species", ta.cart(criterion=cubic))
    loaded = ta.from_json(ta.to_json(tree))
    assert ta.importances(loaded) == ta.importances(tree)
    assert ta.prune(loaded, "pessimistic") == ta.prune(tree, "pessimistic")
    assert ta.explain(loaded).offers == ta.explain(tree).offers and str(ta.explain(loaded))


def test_a_converted_regression_tree_is_not_refitted_by_a_guess():
    rows = np.array(X["x"])[:, None]
    tree = from_sklearn(DecisionTreeRegressor(criterion="absolute_error").fit(rows, Y))
    with pytest.raises(ta.ArgumentError, match="`algorithm=`"):
        ta.edits.refit(tree, rows, Y)
    medians = ta.cart(criterion="absolute_error")
    assert predictions(ta.edits.refit(tree, rows, Y, algorithm=medians)) == [0, 1]
    assert len(ta.cp_table(tree)) == 2


@pytest.mark.parametrize("load", LOADERS)
def test_a_class_with_the_name_of_a_built_in_is_itself_or_unknown(load):
    tree = ta.edits.cut(ta.grow(PENGUINS, "species", ta.cart(criterion=tsallis())), [0])
    assert type(tree.algorithm.criterion) is tsallis
    assert load(tree).algorithm is None
    assert load(load(tree)).recipe == load(tree).recipe


@given(strategies.algorithms())
def test_the_recipe_of_built_in_policies_reads_back_as_the_same_algorithm(algorithm):
    tree = ta.grow({"x": [1, 2, 3, 4]}, list("aabb"), algorithm)
    assert ta.from_json(ta.to_json(tree)).algorithm == algorithm


@pytest.mark.parametrize(
    "algorithm", ["rpart", "j48", "cart(missing=fractional())", "cart(criterion=absolute_error)"]
)
def test_a_rule_that_never_fires_changes_nothing_downstream(algorithm):
    rows = PENGUINS[::4].astype(object).where(PENGUINS[::4].notna(), None)
    y = rows.pop("year" if "absolute" in algorithm else "species").tolist()
    laws.idle_rule(algorithm, Table(rows.to_dict("list"), y))


def test_a_pickled_estimator_keeps_ones_own_algorithm():
    features = PENGUINS.drop(columns="species")
    mine = ta.cart(criterion=cubic, missing="fractional", stop="max_depth(3)")
    model = TreeClassifier(algorithm=mine).fit(features, PENGUINS["species"])
    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.tree_.algorithm == mine
    assert loaded.feature_importances_.tolist() == model.feature_importances_.tolist()


def test_importances_do_not_change_their_formula_in_silence():
    negative = ta.criterion(lambda s: ta.criteria.gini.score(s) - 1, nonnegative=False)
    tree = ta.grow(PENGUINS, "species", ta.cart(criterion=negative, stop="max_depth(2)"))
    with pytest.warns(ta.TreeAlgoWarning, match="Gini impurity instead"):
        found = ta.importances(tree)
    assert found == pytest.approx(
        ta.importances(ta.grow(PENGUINS, "species", "cart(stop=max_depth(2))"))
    )


@pytest.mark.parametrize("policy", [cubic, never, evolve(cubic, concave=False)])
@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_decorated_function_pickles_under_any_protocol_and_keeps_its_name(policy, protocol):
    assert pickle.loads(pickle.dumps(policy, protocol)) == policy
    assert policy.function.__qualname__ in ("cubic", "never")


def test_a_decorated_function_hashes_and_copies():
    before = joblib.hash(cubic)
    assert (
        copy.copy(cubic)
        == copy.deepcopy(cubic)
        == cloudpickle.loads(cloudpickle.dumps(cubic))
        == cubic
    )
    assert joblib.hash(cubic) == before != joblib.hash(evolve(cubic, concave=False))


SCRIPT = """
import pickle, sys, cloudpickle, joblib, treealgo as ta

@ta.impurity
def mine(p):
    return 1 - p.max(-1)

assert joblib.hash(mine) and all(pickle.loads(pickle.dumps(mine, n)) == mine for n in (3, 5))
sys.stdout.buffer.write(cloudpickle.dumps(mine))
"""


def test_a_script_s_own_function_travels_by_value():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True)
    mine = pickle.loads(done.stdout)
    assert (repr(mine), mine.of_means(np.array([0.25, 0.75]))) == ("impurity(mine)", 0.25)
