"""Trials: each grows a tree or a forest without one fold, and scores it on that fold."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from time import perf_counter
from typing import TypeAlias

import numpy as np
from attrs import field, frozen
from toolz import merge_with, valfilter

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import LeafModel
from treealgo.data.sample import Sample
from treealgo.judging import losses_of
from treealgo.leaf_models.choosing import judge_of, leaf_of
from treealgo.model.forest import Forest, trees_of
from treealgo.model.schema import Column, Output, plain_output
from treealgo.model.targets import best_classes, by_target, class_slices
from treealgo.model.tree import Tree, depth, derived, leaf_count
from treealgo.prediction.predict import predict, predict_proba
from treealgo.prediction.scores import classification_scores, mean_auc, regression_scores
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
    """A trial's metrics and predictions of this `output`, or why there are none.

    Classes are given by their positions in their targets.
    """

    scores: Scores = field(factory=dict)
    predicted: Array = field(default=(), converter=np.asarray)
    output: Output | None = None
    error: str | None = None

    @classmethod
    def failed(cls, error: Exception) -> "Outcome":
        return cls(error=f"{type(error).__name__}: {error}")


def run_trials(contestant: Contestant, sample: Sample, tests: Sequence[Ints]) -> list[Outcome]:
    """The outcome for each of these sets of test rows. Their trees grow together."""
    try:
        return _grow_and_score(contestant, sample, tests)
    except Exception as error:
        if len(tests) == 1:
            return [Outcome.failed(error)]
    # One fold's error stops all the trees. Alone, only the folds that are at fault fail.
    return [outcome for test in tests for outcome in run_trials(contestant, sample, [test])]


def _grow_and_score(contestant: Contestant, sample: Sample, tests: Sequence[Ints]) -> list[Outcome]:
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
    predicted: Array
    if schema.output.kind == "class":
        values = predict_proba(model, held, threads=1)
        predicted = best_classes(schema.targets, schema.costs, values)
        scores |= _mean_scores(_scores_of_classes(held, predicted, values))
    else:
        values = predicted = predict(model, held, threads=1)
        if schema.output == plain_output(schema.targets):
            pairs = zip(by_target(held.y), by_target(predicted), strict=True)
            scores |= _mean_scores(regression_scores(*pair, held.weights) for pair in pairs)
    if judge := judge_of(leaf, schema.output):
        losses = losses_of(model, judge, held, values, np.arange(len(held)))
        scores["loss"] = float(held.weights @ losses / held.weights.sum())
    return Outcome(scores, predicted, schema.output)


def _scores_of_classes(held: Sample, predicted: Ints, probabilities: Floats) -> Iterator[Scores]:
    """Those of each target."""
    slices = class_slices(held.schema.targets)
    for y, labels, own in zip(by_target(held.y), by_target(predicted), slices, strict=True):
        auc = mean_auc(y, probabilities[:, own], held.weights)
        yield classification_scores(y, labels, held.weights) | {"auc": auc}


def _mean_scores(of_targets: Iterable[Scores]) -> Scores:
    """Each metric's mean over the targets that have it. One of a single class has no AUC."""
    known = (valfilter(lambda score: not math.isnan(score), scores) for scores in of_targets)
    means: Scores = merge_with(fmean, *known)
    return means
