"""What a study races: algorithms and our estimators, on the encoded table, and baselines."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve
from sklearn.utils import check_random_state

from treealgo.arrays import Ints
from treealgo.contracts import Algorithm
from treealgo.data.sample import Sample
from treealgo.engine.planting import with_output
from treealgo.errors import ArgumentError
from treealgo.growth import grow_trees
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.forest import Forest
from treealgo.model.tree import Tree
from treealgo.presets import cart
from treealgo.sklearn import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor
from treealgo.sklearn.base import Estimator
from treealgo.sklearn.forests import ForestEstimator
from treealgo.sklearn.inputs import Data
from treealgo.sklearn.parameters import base_algorithm, forest_plan, tree_plan
from treealgo.study.baselines import Baseline

Contestant: TypeAlias = Algorithm | Estimator | Baseline

_OUR_ESTIMATORS = (TreeClassifier, TreeRegressor, ForestClassifier, ForestRegressor)
# These change no tree, so they must not change the key of a trial in the cache.
_IDLE = ("n_jobs", "threads", "verbose", "warm_start", "oob_score")


def read_contestant(name: str, given: Any, seed: int) -> Contestant:
    """An estimator is copied with every policy and seed settled, so that trials can be cached."""
    if isinstance(given, Tree | Forest):
        raise ArgumentError(f"{name!r} has grown already. Give its algorithm, or an estimator.")
    if not hasattr(given, "fit"):
        return Algorithm.of(given)
    # A subclass may fit otherwise, and one with its own kinds must read the table itself.
    if type(given) not in _OUR_ESTIMATORS or given.kinds is not None:
        return Baseline.of(name, given, seed)
    if isinstance(given.random_state, Integral):
        seed = int(given.random_state)
    elif given.random_state is not None:
        seed = int(check_random_state(given.random_state).randint(2**31))
    parameters = {key: value for key, value in given.get_params(False).items() if key not in _IDLE}
    parameters.update(algorithm=base_algorithm(given), criterion=None, leaf=None, random_state=seed)
    settled: Contestant = type(given)(**parameters)
    return settled


def algorithm_in(contestant: Contestant) -> Algorithm:
    """What says how the table is read, and what the trees predict."""
    if isinstance(contestant, Baseline):
        return cart(criterion="gini" if contestant.task == "classification" else "squared_error")
    return contestant if isinstance(contestant, Algorithm) else Algorithm.of(contestant.algorithm)


def grow_without(
    contestant: Algorithm | Estimator, sample: Sample, tests: Sequence[Ints]
) -> Sequence[Tree | Forest]:
    """A model for each of these sets of test rows, which has seen only the other rows."""
    weights = np.tile(sample.weights, (len(tests), 1))
    for number, test in enumerate(tests):
        weights[number, test] = 0
    if isinstance(contestant, Algorithm):
        return list(grow_trees(sample, contestant, weights, threads=1))

    # As an algorithm's tree does, each has the table's classes and output, and its own levels.
    algorithm = algorithm_in(contestant)
    output = with_output(sample, leaf_of(algorithm)).schema.output
    targets = frozenset(target.name for target in sample.schema.targets)
    whole = evolve(sample, declared_targets=targets)

    def with_table_output(rows: Sample) -> Sample:
        return evolve(rows, schema=evolve(rows.schema, output=output))

    models: list[Tree | Forest] = []
    for own in weights:
        data = Data.of(whole.narrowed(own > 0))
        if isinstance(contestant, ForestEstimator):
            plan = forest_plan(contestant, data, algorithm)
            plan = evolve(plan, sample=with_table_output(plan.sample))
            model: Tree | Forest = plan.forest(plan.grow(plan.groups, threads=1))
        else:
            rows, limited = tree_plan(contestant, data, algorithm)
            (model,) = grow_trees(with_table_output(rows), limited, threads=1)
        models.append(model)
    return models
