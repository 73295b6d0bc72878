"""Baselines: any estimator of scikit-learn's kind, fitted to the table as the user gave it."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import sklearn
from attrs import frozen
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from treealgo.arrays import Array, Floats, Ints
from treealgo.data.sample import Sample, Task
from treealgo.errors import ArgumentError, DataError
from treealgo.model.schema import Column, Name
from treealgo.model.targets import by_target, class_slices, side_by_side
from treealgo.study.datasets import labels_of, take_rows

# How scikit-learn, NumPy and pandas complain of a cell that is no finite number.
_NOT_A_NUMBER = re.compile(r"could not convert|contains NaN|float\(\) argument|DType|dtype|cast ")
_NAMES_SHOWN = 4


@frozen(eq=False)
class Baseline:
    """An unfitted `estimator`, which each trial clones."""

    estimator: Any
    task: Task

    @classmethod
    def of(cls, name: str, given: Any, seed: int) -> "Baseline":
        """Every `random_state` of `None` becomes the seed, so that trials can be repeated."""
        if isinstance(given, type):
            raise ArgumentError(f"{name!r} is a class. Give an instance, as in {given.__name__}().")
        is_estimator = hasattr(given, "get_params") and hasattr(given, "__sklearn_tags__")
        if not (is_estimator and (is_classifier(given) or is_regressor(given))):
            raise ArgumentError(
                f"{name!r} is a {type(given).__name__}, which scikit-learn knows as neither a "
                "classifier nor a regressor. Give one of those, or a pipeline that ends in one."
            )
        estimator = clone(given)
        seeds = {
            key: seed
            for key, value in estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None
        }
        task: Task = "classification" if is_classifier(given) else "regression"
        return cls(estimator.set_params(**seeds), task)

    def fit_without(self, X: Any, sample: Sample, test: Ints) -> Any:
        """A clone that has seen the other rows of `X`, which has a row for each of the sample's."""
        train = np.delete(np.arange(len(sample)), test)
        y = labels_of(sample.schema.targets, sample.y[train])
        weights = {}
        if sample.weighted:
            weights[_weight_argument(self.estimator)] = sample.weights[train]
        fitted = clone(self.estimator)
        fitted.fit(take_rows(X, train), y, **weights)
        return fitted


@frozen(eq=False)
class Answers:
    """What a model says of some rows. Classes are given by their positions in their targets.

    `probabilities` has a column for every class of the data set. `decisions` are those of
    scikit-learn's `decision_function`, whose classes are sorted.
    """

    predicted: Array
    probabilities: Floats | None = None
    decisions: Floats | None = None


def answers_of(fitted: Any, X: Any, sample: Sample, test: Ints) -> Answers:
    rows = take_rows(X, test)
    targets = sample.schema.targets
    predicted = np.asarray(fitted.predict(rows))
    if predicted.size != sample.y[test].size:
        raise DataError(
            f"It predicts the shape {predicted.shape}, and y has the shape {sample.y[test].shape}. "
            "A baseline must predict the target."
        )
    predicted = predicted.reshape(sample.y[test].shape)
    if not sample.schema.classes:
        return Answers(predicted.astype(float))
    positions = side_by_side(list(map(_positions, targets, by_target(predicted))))
    return Answers(
        positions, _probabilities(fitted, rows, sample), _decisions(fitted, rows, sample)
    )


def size_of(fitted: Any) -> dict[str, float]:
    """The `leaves` and `depth` of a tree, or of an ensemble of trees. Other models have none."""
    while isinstance(fitted, Pipeline) or hasattr(fitted, "best_estimator_"):
        fitted = fitted[-1] if isinstance(fitted, Pipeline) else fitted.best_estimator_
    members = getattr(fitted, "estimators_", [fitted])
    trees = members.ravel().tolist() if isinstance(members, np.ndarray) else members
    if not (trees and all(hasattr(tree, "get_n_leaves") for tree in trees)):
        return {}
    return {
        "leaves": sum(tree.get_n_leaves() for tree in trees),
        "depth": max(tree.get_depth() for tree in trees),
    }


@contextmanager
def explaining_raw_cells(sample: Sample) -> Iterator[None]:
    """Add the cure to the error of an estimator that takes only complete numbers."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if not _NOT_A_NUMBER.search(str(error)):
            raise
        cells = sample.features
        others = [c.column.name for c in cells if c.column.kind not in ("numeric", "boolean")]
        incomplete = [c.column.name for c in cells if c.gaps().any()]
        faults = [
            *[f"text, categories or times in {_some(others)}"] * bool(others),
            *["text in a column that the trees leave out"] * bool(sample.schema.left_out),
            *[f"missing values in {_some(incomplete)}"] * bool(incomplete),
        ]
        if not faults:
            raise
        raise DataError(
            f"A baseline gets the table as it is, which has {', and '.join(faults)}. Put the "
            "estimator in a pipeline, after a ColumnTransformer with a OneHotEncoder for text and "
            f"a SimpleImputer for missing values. It said: {str(error).splitlines()[0]}"
        ) from error


def _some(names: list[Name]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + more


def _weight_argument(estimator: Any) -> str:
    """The argument by which `fit` takes weights. In a pipeline they go to the last step."""
    if sklearn.get_config()["enable_metadata_routing"]:
        return "sample_weight"
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    parameters = inspect.signature(estimator.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight"
    if any(each.kind == each.VAR_KEYWORD for each in parameters.values()):
        # A search hands its arguments on to the estimator that it tunes.
        return (
            _weight_argument(estimator.estimator) if hasattr(estimator, "cv") else "sample_weight"
        )
    raise ArgumentError(
        f"The data set has weights, and {type(estimator).__name__} takes no sample_weight. "
        "Choose another baseline, or drop the weights."
    )


def _positions(target: Column, labels: Array) -> Ints:
    position = {label: number for number, label in enumerate(target.levels)}
    return np.array([position[label] for label in labels.tolist()])


def _probabilities(fitted: Any, rows: Any, sample: Sample) -> Floats | None:
    """A class that the training rows lacked has the probability 0."""
    if not hasattr(fitted, "predict_proba"):
        return None
    targets = sample.schema.targets
    given, classes = fitted.predict_proba(rows), fitted.classes_
    if len(targets) == 1:
        given, classes = [given], [classes]
    elif isinstance(given, np.ndarray):  # Labels of 0 and 1 may share an array of the chances of 1.
        given = [np.column_stack([1 - chance, chance]) for chance in given.T]
        classes = [np.arange(2)] * len(targets)
    probabilities = np.zeros((len(given[0]), len(sample.schema.classes)))
    for target, own, labels, part in zip(
        targets, class_slices(targets), classes, given, strict=True
    ):
        probabilities[:, own.start + _positions(target, np.asarray(labels))] = part
    return probabilities


def _decisions(fitted: Any, rows: Any, sample: Sample) -> Floats | None:
    """No figure can stand in for a class that the training rows lacked, so then there are none."""
    count = len(np.unique(sample.y))
    if sample.y.ndim > 1 or not hasattr(fitted, "decision_function"):
        return None
    decisions = np.asarray(fitted.decision_function(rows), float)
    is_by_class = decisions.shape[1:] == (() if count == 2 else (count,))
    return decisions if is_by_class and len(fitted.classes_) == count else None
