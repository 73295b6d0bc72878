"""scikit-learn's parameters as the policies that they stand for."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from attrs import evolve
from sklearn.utils import check_random_state

from treealgo import stopping
from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm, Criterion, LeafModel, Stop
from treealgo.counts import features_to_draw, is_share, rows_to_draw, whole_number
from treealgo.criteria import entropy, poisson_deviance, weighted_sum
from treealgo.data.cells import read_cells
from treealgo.data.checks import check_weights
from treealgo.data.sample import Sample, Task
from treealgo.errors import ArgumentError, suggest
from treealgo.forest import ForestPlan, plan_forest
from treealgo.growth import grow_trees
from treealgo.leaf_models import majority, mean, monotonic
from treealgo.leaf_models.averages import Estimate
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.targets import by_target
from treealgo.pruning import cost_complexity
from treealgo.selection import subsample
from treealgo.sklearn.inputs import Data
from treealgo.splitters import random_cuts

# scikit-learn's names. Its "poisson" is half the deviance, which matters wherever a parameter or a
# result is an amount of impurity.
_CRITERIA = {"log_loss": entropy, "poisson": weighted_sum([poisson_deviance], [0.5])}
_SPLITTERS = ("best", "random")
_SEEDS = 2**31 - 1


def base_algorithm(estimator: Any) -> Algorithm:
    """The estimator's `algorithm` with its `criterion` and its `leaf`."""
    task: Task = estimator._task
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
            f"{estimator._family}{'Classifier' if task == 'regression' else 'Regressor'}."
        )
    return algorithm


def tree_plan(estimator: Any, data: Data, algorithm: Algorithm) -> tuple[Sample, Algorithm]:
    """What a tree grows on, and by. At their defaults, the other parameters change nothing."""
    data, algorithm = _class_weighted(data, algorithm, getattr(estimator, "class_weight", None))
    algorithm = _limited(algorithm, estimator, data)
    random = check_random_state(estimator.random_state)
    width = len(data.sample.features)
    if (count := _features(estimator, width)) < width:
        selector = subsample(count, seed=int(random.randint(_SEEDS)), then=algorithm.selector)
        algorithm = evolve(algorithm, selector=selector)
    return data.sample, _with_splitter(algorithm, estimator, random)


def forest_plan(estimator: Any, data: Data, algorithm: Algorithm) -> ForestPlan:
    """The same for a forest."""
    class_weight = getattr(estimator, "class_weight", None)
    if isinstance(class_weight, str) and class_weight == "balanced_subsample":
        algorithm = _balancing_each_tree(algorithm, data)
    else:
        data, algorithm = _class_weighted(data, algorithm, class_weight)
    rows = _rows_to_draw(estimator, len(data.sample))
    algorithm = _limited(algorithm, estimator, data, share_drawn=rows / len(data.sample))
    random = check_random_state(estimator.random_state)
    is_seed = isinstance(estimator.random_state, Integral)
    return plan_forest(
        data.sample,
        _with_splitter(algorithm, estimator, random),
        trees=_whole(estimator, "n_estimators", 1),
        features=_features(estimator, len(data.sample.features)) or None,  # There may be none.
        rows=rows,
        replace=estimator.bootstrap,
        seed=int(estimator.random_state if is_seed else random.randint(_SEEDS)),
        unused=np.flatnonzero(~data.used).tolist(),
    )


def _suits(algorithm: Algorithm, task: Task) -> bool:
    """A regressor can also learn from classes, if its leaves make numbers of them, as in uplift."""
    if algorithm.criterion.statistic.task == task:
        return True
    return task == "regression" and not isinstance(leaf_of(algorithm), Estimate)


def _limited(algorithm: Algorithm, estimator: Any, data: Data, share_drawn: float = 1) -> Algorithm:
    """The algorithm under the limits on its trees, each of which draws this share of the rows."""
    algorithm = _constrained(algorithm, estimator, data)
    rules = _rules(estimator, len(data.y))
    if share := _number(estimator, "min_weight_fraction_leaf", 0.5):
        total = share_drawn * _total_weight(data.sample, algorithm)
        rules.append(stopping.min_leaf_weight(share * total))
    for rule in rules:
        algorithm = evolve(algorithm, stop=algorithm.stop | rule)
    if alpha := _number(estimator, "ccp_alpha"):
        pruner = cost_complexity(alpha, on="impurity")
        algorithm = evolve(algorithm, prune=(*algorithm.prune, pruner))
    return algorithm


def _class_weighted(data: Data, algorithm: Algorithm, class_weight: Any) -> tuple[Data, Algorithm]:
    """For several targets, a row's weight is multiplied by that of its class in each of them."""
    if class_weight is None:
        return data, algorithm
    targets = len(data.classes)
    each = class_weight
    if isinstance(class_weight, str) or (targets == 1 and not isinstance(class_weight, list)):
        each = [class_weight] * targets
    if not isinstance(each, list) or len(each) != targets:
        raise ArgumentError(
            f"class_weight is {class_weight!r:.80}, and the number of targets is {targets}. "
            "Give a list with a dict for each, or 'balanced'."
        )
    factors = list(map(_class_weights, each, data.classes, by_target(data.y)))
    if targets == 1:
        return data, evolve(algorithm, class_weight=factors[0])

    weights = data.sample.weights
    for by_class, own in zip(factors, by_target(data.sample.y), strict=True):
        weights = weights * by_class[own]
    weights = check_weights(read_cells("weights", weights))
    sample = evolve(data.sample, weights=weights, weighted=True).take(weights > 0)
    used = data.used.copy()
    used[data.used] = weights > 0
    return evolve(data, sample=sample, used=used), evolve(algorithm, class_weight=None)


def _class_weights(class_weight: Any, labels: Sequence[Any], codes: Ints) -> Floats:
    """The weight of each class, where `codes` has each row's position in the `labels`.

    scikit-learn's own function may take the label "1" for the number, and refuses an absent class.
    """
    if isinstance(class_weight, str | None) and class_weight in (None, "balanced"):
        counts = np.bincount(codes, minlength=len(labels))
        balanced: Floats = len(codes) / (np.count_nonzero(counts) * np.maximum(counts, 1))
        return balanced if class_weight else np.ones(len(labels))
    if not isinstance(class_weight, Mapping):
        raise ArgumentError(
            f"class_weight is {class_weight!r:.80}. Give a dict by label, 'balanced', or for a "
            "forest 'balanced_subsample'."
        )
    # As there, a label that this fold lacks is fine if every class that it has is named.
    strangers = [label for label in class_weight if label not in labels]
    if strangers and not all(label in class_weight for label in labels):
        raise ArgumentError(
            f"class_weight names {strangers[0]!r}, not a class. {suggest(strangers[0], labels)}"
        )
    return np.array([class_weight.get(label, 1.0) for label in labels])


def _balancing_each_tree(algorithm: Algorithm, data: Data) -> Algorithm:
    if len(data.classes) > 1:
        raise ArgumentError(
            "class_weight='balanced_subsample' needs one target, and y has several. Use 'balanced'."
        )
    return evolve(algorithm, class_weight="balanced")


def _constrained(algorithm: Algorithm, estimator: Any, data: Data) -> Algorithm:
    if estimator.monotonic_cst is None:
        return algorithm
    table = data.table
    directions = np.asarray(estimator.monotonic_cst)
    if directions.shape != (len(table.names),) or not np.isin(directions, (-1, 0, 1)).all():
        raise ArgumentError(
            f"monotonic_cst is {estimator.monotonic_cst!r:.80}. "
            f"Give a list with 1, 0 or -1 for each of the {len(table.names)} columns of X."
        )
    if len(data.sample.schema.targets) > 1:
        raise ArgumentError("monotonic_cst needs one target, and y has several. Fit each apart.")
    if (leaf := leaf_of(algorithm)) not in (majority(), mean()):
        raise ArgumentError(
            f"monotonic_cst bounds means or class shares, and the leaves here give {leaf!r}. "
            "Drop monotonic_cst, or give leaf='mean' or leaf='majority'."
        )
    pairs = zip(table.names, directions.astype(int).tolist(), strict=True)
    return evolve(algorithm, leaf=monotonic({name: sign for name, sign in pairs if sign}))


def _with_splitter(
    algorithm: Algorithm, estimator: Any, random: np.random.RandomState
) -> Algorithm:
    if estimator.splitter not in _SPLITTERS:
        raise ArgumentError(
            f"splitter is {estimator.splitter!r:.80}. {suggest(estimator.splitter, _SPLITTERS)}"
        )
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


def _rows_to_draw(estimator: Any, rows: int) -> int:
    if not isinstance(estimator.bootstrap, bool | np.bool_):
        raise ArgumentError(f"bootstrap is {estimator.bootstrap!r:.80}. Give True or False.")
    if estimator.max_samples is None:
        return rows
    if not estimator.bootstrap:
        raise ArgumentError("max_samples needs bootstrap=True. Set that, or drop max_samples.")
    return rows_to_draw("max_samples", estimator.max_samples, rows)


def _features(estimator: Any, width: int) -> int:
    return features_to_draw("max_features", estimator.max_features, width)


def _rows(estimator: Any, name: str, least: int, rows: int) -> int:
    if is_share(share := getattr(estimator, name)):
        return math.ceil(float(share) * rows)
    return _whole(estimator, name, least, ", or a share up to 1.0")


def _whole(estimator: Any, name: str, least: int, others: str = "") -> int:
    return whole_number(name, getattr(estimator, name), least, others)


def _number(estimator: Any, name: str, most: float = math.inf) -> float:
    value = getattr(estimator, name)
    if not (isinstance(value, Real) and 0 <= float(value) <= most):
        raise ArgumentError(f"{name} is {value!r:.80}. Give a number from 0 to {most}.")
    return float(value)
