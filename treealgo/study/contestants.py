"""What a study races: an algorithm grows a tree for each fold, and a forest estimator a forest."""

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
from treealgo.sklearn import ForestClassifier, ForestRegressor
from treealgo.sklearn.inputs import Data
from treealgo.sklearn.parameters import base_algorithm, forest_plan

Contestant: TypeAlias = Algorithm | ForestClassifier | ForestRegressor

# These change no tree, so they must not change the key of a trial in the cache.
_IDLE = ("n_jobs", "threads", "verbose", "warm_start", "oob_score")


def read_contestant(name: str, given: Any, seed: int) -> Contestant:
    """A forest is copied, with every policy and seed settled, so that its trials can be cached."""
    if not (hasattr(given, "fit") or isinstance(given, Forest)):
        return Algorithm.of(given)
    if type(given) not in (ForestClassifier, ForestRegressor):  # A subclass may fit otherwise.
        raise ArgumentError(
            f"{name!r} is a {type(given).__name__}. A study takes an Algorithm or its name, or a "
            "ForestClassifier or ForestRegressor from treealgo.sklearn."
        )
    if given.kinds is not None:
        raise ArgumentError(f"{name!r} has kinds. In a study, give them as Dataset(X, y, kinds=).")
    if isinstance(given.random_state, Integral):
        seed = int(given.random_state)
    elif given.random_state is not None:
        seed = int(check_random_state(given.random_state).randint(2**31))
    parameters = {key: value for key, value in given.get_params(False).items() if key not in _IDLE}
    parameters.update(algorithm=base_algorithm(given), criterion=None, leaf=None, random_state=seed)
    forest: Contestant = type(given)(**parameters)
    return forest


def algorithm_in(contestant: Contestant) -> Algorithm:
    """What says how the table is read, and what the trees predict."""
    return contestant if isinstance(contestant, Algorithm) else Algorithm.of(contestant.algorithm)


def grow_without(
    contestant: Contestant, sample: Sample, tests: Sequence[Ints]
) -> Sequence[Tree | Forest]:
    """A model for each of these sets of test rows, which has seen only the other rows."""
    weights = np.tile(sample.weights, (len(tests), 1))
    for number, test in enumerate(tests):
        weights[number, test] = 0
    if isinstance(contestant, Algorithm):
        return list(grow_trees(sample, contestant, weights, threads=1))

    # As a tree does, a forest has the classes and the output of the table, and its own levels.
    algorithm = algorithm_in(contestant)
    output = with_output(sample, leaf_of(algorithm)).schema.output
    targets = frozenset(target.name for target in sample.schema.targets)
    whole = evolve(sample, declared_targets=targets)
    forests = []
    for own in weights:
        plan = forest_plan(contestant, Data.of(whole.narrowed(own > 0)), algorithm)
        schema = evolve(plan.sample.schema, output=output)
        plan = evolve(plan, sample=evolve(plan.sample, schema=schema))
        forests.append(plan.forest(plan.grow(plan.groups, threads=1)))
    return forests
