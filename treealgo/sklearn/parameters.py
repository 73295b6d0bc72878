"""scikit-learn's parameters as the policies that they stand for."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from attrs import evolve
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight

from treealgo import stopping
from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Algorithm, Criterion, Stop
from treealgo.criteria import entropy, poisson_deviance, weighted_sum
from treealgo.data.sample import Sample, Task
from treealgo.errors import ArgumentError, suggest
from treealgo.growth import grow_trees
from treealgo.pruning import cost_complexity
from treealgo.selection import subsample

# scikit-learn's names. Its "poisson" is half the deviance, which matters wherever a parameter or a
# result is an amount of impurity.
_CRITERIA = {"log_loss": entropy, "poisson": weighted_sum([poisson_deviance], [0.5])}


def base_algorithm(estimator: Any, task: Task) -> Algorithm:
    """The estimator's `algorithm` with its `criterion`."""
    algorithm = Algorithm.of(estimator.algorithm)
    criterion = estimator.criterion
    if criterion is None and task == "regression" and algorithm.criterion.statistic.task != task:
        criterion = "squared_error"
    if isinstance(criterion, str):
        criterion = _CRITERIA.get(criterion, criterion)
    if criterion is not None:
        algorithm = evolve(algorithm, criterion=Criterion.of(criterion))
    if algorithm.criterion.statistic.task != task:
        raise ArgumentError(
            f"{algorithm.criterion!r} is not a criterion for {task}. Give another, or use "
            f"{'TreeClassifier' if task == 'regression' else 'TreeRegressor'}."
        )
    return algorithm


def limited(algorithm: Algorithm, estimator: Any, sample: Sample, rows: int) -> Algorithm:
    """The algorithm under the other parameters. At their defaults, they change nothing.

    `rows` counts those of weight 0 too, as scikit-learn does, and `sample` has only the others.
    """
    rules = _rules(estimator, rows)
    if share := _number(estimator, "min_weight_fraction_leaf", 0.5):
        rules.append(stopping.min_leaf_weight(share * _total_weight(sample, algorithm)))
    for rule in rules:
        algorithm = evolve(algorithm, stop=algorithm.stop | rule)
    if alpha := _number(estimator, "ccp_alpha"):
        pruner = cost_complexity(alpha, on="impurity")
        algorithm = evolve(algorithm, prune=(*algorithm.prune, pruner))
    width = len(sample.features)
    if (count := _features(estimator, width)) < width:
        seed = int(check_random_state(estimator.random_state).randint(2**31 - 1))
        selector = subsample(count, seed=seed, then=algorithm.selector)
        algorithm = evolve(algorithm, selector=selector)
    return algorithm


def class_weights(class_weight: Any, classes: Array, codes: Ints) -> Floats:
    """The weight of each class, where `codes` has each row's position in `classes`."""
    if isinstance(class_weight, list) and len(class_weight) == 1:  # A dict for each target.
        class_weight = class_weight[0]
    if isinstance(class_weight, Mapping):
        # Not by scikit-learn's own function, which may take the label "1" for the number.
        labels = classes.tolist()
        # As there, a label that this fold lacks is fine if every class that it has is named.
        strangers = [label for label in class_weight if label not in labels]
        if strangers and not all(label in class_weight for label in labels):
            raise ArgumentError(
                f"class_weight names {strangers[0]!r}, not a class. {suggest(strangers[0], labels)}"
            )
        return np.array([class_weight.get(label, 1.0) for label in labels])
    factors: Floats = compute_class_weight(class_weight, classes=np.arange(len(classes)), y=codes)
    return factors


def _total_weight(sample: Sample, algorithm: Algorithm) -> float:
    """The weight at the root: after class weights, and without rows that the algorithm ignores."""
    (root_only,) = grow_trees(sample, evolve(algorithm, stop=stopping.max_depth(0), prune=()))
    return root_only.root.weight


def _rules(estimator: Any, rows: int) -> list[Stop]:
    rules: list[Stop] = []
    if estimator.max_depth is not None:
        rules.append(stopping.max_depth(_whole(estimator, "max_depth", 1)))
    if estimator.max_leaf_nodes is not None:
        rules.append(stopping.max_leaves(_whole(estimator, "max_leaf_nodes", 2)))
    if (size := _rows(estimator, "min_samples_split", 2, rows)) > 2:
        rules.append(stopping.min_node_size(size))
    if (size := _rows(estimator, "min_samples_leaf", 1, rows)) > 1:
        rules.append(stopping.min_leaf_size(size))
    if gain := _number(estimator, "min_impurity_decrease"):
        rules.append(stopping.min_gain(gain, weighted=True))
    return rules


def _features(estimator: Any, width: int) -> int:
    match estimator.max_features:
        case None:
            return width
        case "sqrt":
            return max(1, math.isqrt(width))
        case "log2":
            return max(1, width.bit_length() - 1)
        case share if _is_share(share):
            return max(1, int(share * width))
    return _whole(estimator, "max_features", 1, ", a share up to 1.0, 'sqrt' or 'log2'")


def _rows(estimator: Any, name: str, least: int, rows: int) -> int:
    if _is_share(share := getattr(estimator, name)):
        return math.ceil(float(share) * rows)
    return _whole(estimator, name, least, ", or a share up to 1.0")


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1


def _whole(estimator: Any, name: str, least: int, others: str = "") -> int:
    value = getattr(estimator, name)
    if not isinstance(value, Integral) or int(value) < least:
        raise ArgumentError(
            f"{name} is {value!r:.80}. Give a whole number of at least {least}{others}."
        )
    return int(value)


def _number(estimator: Any, name: str, most: float = math.inf) -> float:
    value = getattr(estimator, name)
    if not (isinstance(value, Real) and 0 <= float(value) <= most):
        raise ArgumentError(f"{name} is {value!r:.80}. Give a number from 0 to {most}.")
    return float(value)
