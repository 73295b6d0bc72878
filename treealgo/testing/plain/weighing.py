"""Which rows an algorithm learns from, and what its class weights and priors make them weigh."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats
from treealgo.contracts import Algorithm
from treealgo.data.sample import Sample
from treealgo.model.schema import Costs
from treealgo.rounding import TIE


def drop_ignored(sample: Sample, algorithm: Algorithm) -> Sample:
    """The rows that the missing-value policy does not ignore, or all if that leaves none."""
    ignored = algorithm.missing.ignores(sample)
    return sample if ignored is None or ignored.all() else sample.take(~ignored)


def weigh(sample: Sample, algorithm: Algorithm) -> Sample:
    """The sample with the class weights in its rows' weights, and all the costs in its schema."""
    class_weights = prior_factors = None
    if algorithm.class_weight is not None:
        if algorithm.class_weight == "balanced":
            counts = _count_classes(sample)
            each = counts.sum() / np.count_nonzero(counts)
            class_weights = tuple(float(each / count) if count else 0.0 for count in counts)
        else:
            class_weights = _by_class(algorithm.class_weight, sample, default=1)
        weights = sample.weights * np.array(class_weights)[sample.y]
        sample = evolve(sample, weights=weights).take(weights > 0)
    if algorithm.priors is not None:
        counts = _count_classes(sample)
        wanted = np.array(_by_class(algorithm.priors, sample, default=0)) * counts.sum()
        prior_factors = tuple(np.where(counts > 0, wanted / counts, 0).tolist())
    loss = None if algorithm.loss is None else tuple(tuple(map(float, r)) for r in algorithm.loss)
    mean = float(sample.weights.mean())
    costs = Costs(class_weights, prior_factors, loss, case_weight=mean if mean < 1 - TIE else 1.0)
    return evolve(sample, schema=evolve(sample.schema, costs=costs))


def alter_priors(sample: Sample) -> Floats:
    """What each row's weight is multiplied by in the choice of splits (Breiman et al., 4.4).

    It is its class's prior factor times its row of the loss, scaled to keep the total weight.
    """
    costs = sample.schema.costs
    factors = np.ones(len(sample))
    if costs.prior_factors is not None:
        factors *= np.array(costs.prior_factors)[sample.y]
    if costs.loss is not None:
        factors *= np.sum(costs.loss, axis=1)[sample.y]
    return factors / float(np.average(factors, weights=sample.weights))


def _count_classes(sample: Sample) -> Floats:
    return np.bincount(sample.y, sample.weights, len(sample.schema.classes)).astype(float)


def _by_class(given: Any, sample: Sample, default: float) -> tuple[float, ...]:
    if isinstance(given, Mapping):
        given = [given.get(label, default) for label in sample.schema.classes]
    return tuple(map(float, given))
