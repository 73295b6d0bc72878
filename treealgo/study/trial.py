"""Trials: each fits a tree, a forest or a baseline without one fold, and scores it on that fold."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np
from attrs import field, frozen
from toolz import merge_with, valfilter

from treealgo.arrays import Array, Ints
from treealgo.contracts import Algorithm, LeafModel
from treealgo.data.sample import Sample
from treealgo.judging import losses_of
from treealgo.leaf_models.choosing import judge_of, leaf_of
from treealgo.model.forest import Forest, trees_of
from treealgo.model.schema import Column, Output, plain_output
from treealgo.model.targets import best_classes, by_target, class_slices
from treealgo.model.tree import Tree, depth, derived, leaf_count
from treealgo.prediction.predict import predict, predict_proba
from treealgo.prediction.scores import classification_scores, mean_auc, regression_scores
from treealgo.sklearn.base import Estimator
from treealgo.study.baselines import Answers, Baseline, answers_of, explaining_raw_cells, size_of
from treealgo.study.contestants import Contestant, algorithm_in, grow_without

Scores: TypeAlias = dict[str, float]


@frozen(eq=False)
class Trial:
    """Which trial this is, and the rows that it holds out.

    `test` has their positions in the data set's sample. All trials of that sample share `rows`,
    its rows' numbers in the user's table, and `y`, their classes' positions or their values.
    """

    dataset: str
    algorithm: str
    repeat: int
    fold: int
    test: Ints
    rows: Ints
    y: Array
    targets: tuple[Column, ...]


@frozen(eq=False)
class Outcome:
    """A trial's metrics and its answers of this `output`, or why there are none."""

    scores: Scores = field(factory=dict)
    answers: Answers = field(factory=lambda: Answers(np.empty(0)))
    output: Output | None = None
    error: str | None = None

    @classmethod
    def failed(cls, error: Exception) -> "Outcome":
        return cls(error=f"{type(error).__name__}: {error}")


def run_trials(
    contestant: Contestant, sample: Sample, X: Any, tests: Sequence[Ints]
) -> list[Outcome]:
    """The outcome for each of these sets of test rows. Their trees grow together.

    Only a baseline needs `X`, which has the sample's rows as the user gave them.
    """
    try:
        if isinstance(contestant, Baseline):
            return [_fit_and_score(contestant, sample, X, test) for test in tests]
        return _grow_and_score(contestant, sample, tests)
    except Exception as error:
        if len(tests) == 1:
            return [Outcome.failed(error)]
    # One fold's error stops all the trees. Alone, only the folds that are at fault fail.
    return [outcome for test in tests for outcome in run_trials(contestant, sample, X, [test])]


def _fit_and_score(baseline: Baseline, sample: Sample, X: Any, test: Ints) -> Outcome:
    with explaining_raw_cells(sample):
        start = perf_counter()
        fitted = baseline.fit_without(X, sample, test)
        seconds = perf_counter() - start
        answers = answers_of(fitted, X, sample, test)
    scores = (
        {"seconds": seconds} | size_of(fitted) | _scores_of_estimates(sample.take(test), answers)
    )
    return Outcome(scores, answers, plain_output(sample.schema.targets))


def _grow_and_score(
    contestant: Algorithm | Estimator, sample: Sample, tests: Sequence[Ints]
) -> list[Outcome]:
    start = perf_counter()
    models = grow_without(contestant, sample, tests)
    seconds = (perf_counter() - start) / len(tests)
    leaf = leaf_of(algorithm_in(contestant))
    pairs = zip(models, tests, strict=True)
    return [_score(model, leaf, sample.take(test), seconds) for model, test in pairs]


def _score(model: Tree | Forest, leaf: LeafModel, held: Sample, seconds: float) -> Outcome:
    """Every metric that can be worked out. The study shows those that suit all its algorithms."""
    schema = model.schema
    held = held.encoded_for(schema)
    trees = trees_of(model)
    scores = {
        "leaves": sum(map(leaf_count, trees)),
        "depth": max(derived(tree, depth) for tree in trees),
        "seconds": seconds,
    }
    if schema.output.kind == "class":
        values = predict_proba(model, held, threads=1)
        answers = Answers(best_classes(schema.targets, schema.costs, values), values)
    else:
        values = predict(model, held, threads=1)
        answers = Answers(values)
    if schema.output == plain_output(schema.targets):
        scores |= _scores_of_estimates(held, answers)
    if judge := judge_of(leaf, schema.output):
        losses = losses_of(model, judge, held, values, np.arange(len(held)))
        scores["loss"] = float(held.weights @ losses / held.weights.sum())
    return Outcome(scores, answers, schema.output)


def _scores_of_estimates(held: Sample, answers: Answers) -> Scores:
    if held.schema.classes:
        return _mean_scores(_scores_of_classes(held, answers))
    pairs = zip(by_target(held.y), by_target(answers.predicted), strict=True)
    return _mean_scores(regression_scores(*pair, held.weights) for pair in pairs)


def _scores_of_classes(held: Sample, answers: Answers) -> Iterator[Scores]:
    """Those of each target. A baseline that gives no probabilities has no AUC."""
    slices = class_slices(held.schema.targets)
    probabilities = answers.probabilities
    for y, labels, own in zip(by_target(held.y), by_target(answers.predicted), slices, strict=True):
        auc = (
            math.nan if probabilities is None else mean_auc(y, probabilities[:, own], held.weights)
        )
        yield classification_scores(y, labels, held.weights) | {"auc": auc}


def _mean_scores(of_targets: Iterable[Scores]) -> Scores:
    """Each metric's mean over the targets that have it. One of a single class has no AUC."""
    known = (valfilter(lambda score: not math.isnan(score), scores) for scores in of_targets)
    means: Scores = merge_with(fmean, *known)
    return means
