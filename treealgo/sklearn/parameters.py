"""scikit-learn's parameters as the policies that they stand for."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from attrs import evolve
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight

from treealgo import stopping
from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Algorithm, Criterion, LeafModel, Stop
from treealgo.criteria import entropy, poisson_deviance, weighted_sum
from treealgo.data.cells import read_cells
from treealgo.data.checks import check_weights
from treealgo.data.sample import Sample, Task
from treealgo.data.tables import Table
from treealgo.errors import ArgumentError, suggest
from treealgo.growth import grow_trees
from treealgo.leaf_models import majority, mean, monotonic
from treealgo.leaf_models.averages import Estimate
from treealgo.leaf_models.choosing import leaf_of
from treealgo.pruning import cost_complexity
from treealgo.selection import subsample
from treealgo.splitters import random_cuts

# scikit-learn's names. Its "poisson" is half the deviance, which matters wherever a parameter or a
# result is an amount of impurity.
_CRITERIA = {"log_loss": entropy, "poisson": weighted_sum([poisson_deviance], [0.5])}
_SPLITTERS = ("best", "random")
_SEEDS = 2**31 - 1


def base_algorithm(estimator: Any, task: Task) -> Algorithm:
    """The estimator's `algorithm` with its `criterion` and its `leaf`."""
    algorithm = Algorithm.of(estimator.algorithm)
    criterion = estimator.criterion
    if criterion is None and task == "regression" and not _suits(algorithm, task):
        criterion = "squared_error"
    if isinstance(criterion, str):
        criterion = _CRITERIA.get(criterion, criterion)
    algorithm = evolve(
        algorithm,
        criterion=algorithm.criterion if criterion is None else Criterion.of(criterion),
        leaf=algorithm.leaf if estimator.leaf is None else LeafModel.of(estimator.leaf),
    )
    if not _suits(algorithm, task):
        raise ArgumentError(
            f"{algorithm.criterion!r} is not a criterion for {task}. Give another, or use "
            f"{'TreeClassifier' if task == 'regression' else 'TreeRegressor'}."
        )
    return algorithm


def _suits(algorithm: Algorithm, task: Task) -> bool:
    """A regressor can also learn from classes, if its leaves make numbers of them, as in uplift."""
    if algorithm.criterion.statistic.task == task:
        return True
    return task == "regression" and not isinstance(leaf_of(algorithm), Estimate)


def limited(algorithm: Algorithm, estimator: Any, sample: Sample, table: Table) -> Algorithm:
    """The algorithm under the other parameters. At their defaults, they change nothing.

    Shares and positions refer to the whole `table`, as in scikit-learn. The `sample` lacks the
    rows of weight 0, and the columns that are no features.
    """
    algorithm = _constrained(algorithm, estimator, sample, table)
    rules = _rules(estimator, table.rows or 0)
    if share := _number(estimator, "min_weight_fraction_leaf", 0.5):
        rules.append(stopping.min_leaf_weight(share * _total_weight(sample, algorithm)))
    for rule in rules:
        algorithm = evolve(algorithm, stop=algorithm.stop | rule)
    if alpha := _number(estimator, "ccp_alpha"):
        pruner = cost_complexity(alpha, on="impurity")
        algorithm = evolve(algorithm, prune=(*algorithm.prune, pruner))
    return _randomised(algorithm, estimator, len(sample.features))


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


def with_class_weights(
    sample: Sample, class_weight: Any, classes: Sequence[Array], codes: Sequence[Ints]
) -> Sample:
    """For several targets, a row's weight is multiplied by that of its class in each of them."""
    each = [class_weight] * len(classes) if isinstance(class_weight, str) else class_weight
    if not isinstance(each, list) or len(each) != len(classes):
        raise ArgumentError(
            f"class_weight is {class_weight!r:.80}, and y has {len(classes)} targets. "
            "Give a list with a dict for each, or 'balanced'."
        )
    weights = sample.weights
    for by_class, own in zip(map(class_weights, each, classes, codes), sample.y.T, strict=True):
        weights = weights * by_class[own]
    weights = check_weights(read_cells("weights", weights))
    return evolve(sample, weights=weights, weighted=True).take(weights > 0)


def _constrained(algorithm: Algorithm, estimator: Any, sample: Sample, table: Table) -> Algorithm:
    if estimator.monotonic_cst is None:
        return algorithm
    directions = np.asarray(estimator.monotonic_cst)
    if directions.shape != (len(table.names),) or not np.isin(directions, (-1, 0, 1)).all():
        raise ArgumentError(
            f"monotonic_cst is {estimator.monotonic_cst!r:.80}. "
            f"Give a list with 1, 0 or -1 for each of the {len(table.names)} columns of X."
        )
    if len(sample.schema.targets) > 1:
        raise ArgumentError("monotonic_cst needs one target, and y has several. Fit each apart.")
    if (leaf := leaf_of(algorithm)) not in (majority(), mean()):
        raise ArgumentError(
            f"monotonic_cst bounds means or class shares, and the leaves here give {leaf!r}. "
            "Drop monotonic_cst, or give leaf='mean' or leaf='majority'."
        )
    pairs = zip(table.names, directions.astype(int).tolist(), strict=True)
    return evolve(algorithm, leaf=monotonic({name: sign for name, sign in pairs if sign}))


def _randomised(algorithm: Algorithm, estimator: Any, width: int) -> Algorithm:
    """The algorithm with the draws that `max_features` and `splitter` ask for."""
    if estimator.splitter not in _SPLITTERS:
        raise ArgumentError(
            f"splitter is {estimator.splitter!r:.80}. {suggest(estimator.splitter, _SPLITTERS)}"
        )
    random = check_random_state(estimator.random_state)
    if (count := _features(estimator, width)) < width:
        selector = subsample(count, seed=int(random.randint(_SEEDS)), then=algorithm.selector)
        algorithm = evolve(algorithm, selector=selector)
    if estimator.splitter == "random":
        cuts = random_cuts(seed=int(random.randint(_SEEDS)))
        algorithm = evolve(algorithm, numeric=cuts, ordered=cuts, categorical=cuts)
    return algorithm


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
