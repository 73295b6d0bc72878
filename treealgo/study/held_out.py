"""A fold's rows and a model's answers for them, in the forms that scikit-learn's scorers read."""

from typing import Any

import numpy as np
from attrs import evolve, frozen
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from treealgo.arrays import Array, Floats, Ints
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError
from treealgo.model.targets import by_target, class_slices
from treealgo.study.baselines import Answers
from treealgo.study.datasets import labels_of, take_rows


@frozen(eq=False)
class HeldOut:
    """`actual` and `predicted` hold labels or numbers, and `weights` is `None` if there are none.

    For each target, `classes` lists in ascending order those that the data set has, and
    `probabilities` has a column for each. A model that predicts no classes has neither.
    """

    X: Any
    actual: Array
    predicted: Array
    weights: Floats | None
    classes: list[Array]
    probabilities: list[Floats] | None = None
    decisions: Floats | None = None

    @classmethod
    def of(cls, X: Any, sample: Sample, test: Ints, answers: Answers, kind: str) -> "HeldOut":
        """`kind` is that of the model's output."""
        targets = sample.schema.targets
        actual = labels_of(targets, sample.y[test])
        weights = sample.weights[test] if sample.weighted else None
        rows = take_rows(X, test)
        if kind != "class":
            return cls(rows, actual, answers.predicted, weights, [])
        classes = []
        columns = []
        for target, own, y in zip(targets, class_slices(targets), by_target(sample.y), strict=True):
            present = np.flatnonzero(np.bincount(y))
            labels = labels_of([target], present)
            classes.append(np.sort(labels))
            columns.append(own.start + present[labels.argsort()])
        given = answers.probabilities
        probabilities = None if given is None else [given[:, own] for own in columns]
        predicted = labels_of(targets, answers.predicted)
        return cls(rows, actual, predicted, weights, classes, probabilities, answers.decisions)

    @property
    def weighting(self) -> dict[str, Floats]:
        """The argument that gives a metric the weights."""
        return {} if self.weights is None else {"sample_weight": self.weights}

    def numbered(self) -> "HeldOut":
        """The same with positions for labels, so that the later of two classes is the positive.

        scikit-learn takes the label 1 for that, so two classes that include it stay as they are.
        """
        if len(self.classes) != 1:
            return self
        (classes,) = self.classes
        if len(classes) == 2 and 1 in classes.tolist():
            return self
        return evolve(
            self,
            actual=classes.searchsorted(self.actual),
            predicted=classes.searchsorted(self.predicted),
            classes=[np.arange(len(classes))],
        )

    def all_probabilities(self) -> Any:
        """What `predict_proba` gave: (rows, classes), or for several targets a list of those."""
        if self.probabilities is None:
            raise ArgumentError(
                "The model gives no probabilities. Choose another metric, or wrap a classifier in "
                "CalibratedClassifierCV."
            )
        return self.probabilities[0] if len(self.classes) == 1 else self.probabilities

    def chances(self) -> Any:
        """The probabilities as metrics take them: of two classes, only the later one's."""
        probabilities = self.all_probabilities()
        is_binary = [len(each) for each in self.classes] == [2]
        return probabilities[:, 1] if is_binary else probabilities

    def as_estimator(self) -> Any:
        """A stand-in for the fitted model, which knows its answers for `X` and nothing else."""
        if not self.classes:
            return _Regressor(self)
        return _Classifier(self) if self.decisions is None else _Decider(self)


class _Answering(BaseEstimator):  # type: ignore[misc]
    def __init__(self, held: HeldOut) -> None:
        self.held = held

    def predict(self, X: Any) -> Array:
        return self._asked(X).predicted

    def _asked(self, X: Any) -> HeldOut:
        if X is not self.held.X:
            raise ArgumentError(
                "A study keeps a model's answers for the held-out rows, and not the model. "
                "A scorer can ask only about the X that it is given."
            )
        return self.held


class _Regressor(RegressorMixin, _Answering):  # type: ignore[misc]
    pass


class _Classifier(ClassifierMixin, _Answering):  # type: ignore[misc]
    @property
    def classes_(self) -> Any:
        classes = self.held.classes
        return classes[0] if len(classes) == 1 else classes

    def predict_proba(self, X: Any) -> Any:
        return self._asked(X).all_probabilities()


class _Decider(_Classifier):
    def decision_function(self, X: Any) -> Any:
        return self._asked(X).decisions
