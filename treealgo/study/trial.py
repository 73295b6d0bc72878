"""Trials: each grows a tree without one fold, and scores it on that fold."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Ints
from treealgo.contracts import Algorithm
from treealgo.data.sample import Sample
from treealgo.growth import grow_trees
from treealgo.model.tree import Tree, depth, derived, leaf_count
from treealgo.prediction.predict import predict, predict_proba
from treealgo.prediction.scores import classification_scores, mean_auc, regression_scores

METRICS = {
    "classification": ("accuracy", "balanced_accuracy", "auc", "leaves", "depth", "seconds"),
    "regression": ("rmse", "leaves", "depth", "seconds"),
}
HIGHER_IS_BETTER = frozenset({"accuracy", "balanced_accuracy", "auc"})


@frozen(eq=False)
class Trial:
    """Which trial this is, and the rows that it holds out.

    `test` has their positions in the data set's sample. All trials of that sample share `rows`,
    its rows' numbers in the user's table, and `y`, their positions in `classes` or their values.
    """

    dataset: str
    algorithm: str
    repeat: int
    fold: int
    test: Ints
    rows: Ints
    y: Array
    classes: tuple[object, ...]


@frozen(eq=False)
class Outcome:
    """A trial's metrics and predictions (class positions, or numbers), or why there are none."""

    scores: dict[str, float] = field(factory=dict)
    predicted: Array = field(default=(), converter=np.asarray)
    error: str | None = None

    @classmethod
    def failed(cls, error: Exception) -> "Outcome":
        return cls(error=f"{type(error).__name__}: {error}")


def run_trials(algorithm: Algorithm, sample: Sample, tests: Sequence[Ints]) -> list[Outcome]:
    """The outcome for each of these sets of test rows. Their trees grow together."""
    try:
        return _grow_and_score(algorithm, sample, tests)
    except Exception as error:
        if len(tests) == 1:
            return [Outcome.failed(error)]
    # One fold's error stops all the trees. Alone, only the folds that are at fault fail.
    return [outcome for test in tests for outcome in run_trials(algorithm, sample, [test])]


def _grow_and_score(algorithm: Algorithm, sample: Sample, tests: Sequence[Ints]) -> list[Outcome]:
    weights = np.tile(sample.weights, (len(tests), 1))
    for number, test in enumerate(tests):
        weights[number, test] = 0
    start = perf_counter()
    trees = list(grow_trees(sample, algorithm, weights, threads=1))
    seconds = (perf_counter() - start) / len(tests)
    return [
        _score(tree, sample.take(test), seconds) for tree, test in zip(trees, tests, strict=True)
    ]


def _score(tree: Tree, held: Sample, seconds: float) -> Outcome:
    held = held.encoded_for(tree.schema)
    predicted: Array
    if tree.classes:
        probabilities = predict_proba(tree, held, threads=1)
        predicted = tree.schema.costs.labels(probabilities)
        scores = classification_scores(held.y, predicted, held.weights)
        scores["auc"] = mean_auc(held.y, probabilities, held.weights)
    else:
        predicted = predict(tree, held, threads=1)
        scores = regression_scores(held.y, predicted, held.weights)
    costs = {"leaves": leaf_count(tree), "depth": derived(tree, depth), "seconds": seconds}
    return Outcome(scores | costs, predicted)
