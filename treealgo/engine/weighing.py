"""Which rows an algorithm learns from, and how its costs weigh them."""

from functools import partial
from typing import cast

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats
from treealgo.contracts import Algorithm, Missing
from treealgo.data.sample import Sample
from treealgo.engine.census import Census
from treealgo.engine.costs import costs
from treealgo.engine.entries import Entries
from treealgo.engine.shards import Local, Shards
from treealgo.engine.totals import altered_priors
from treealgo.model.schema import Schema
from treealgo.rounding import TIE
from treealgo.threads import Threads


def weighed(sample: Sample, algorithm: Algorithm) -> Sample:
    """The rows that the algorithm learns from, with its costs in their schema and weights."""
    samples, _ = weighed_shards(_whole(sample), sample.schema, algorithm, weighted=sample.weighted)
    return _only(samples)


def with_case_weight(sample: Sample) -> Sample:
    """The sample, with the `case_weight` of its own rows in the costs of its schema.

    Any class weights must be in the rows' weights already. A part of a training set, such as a
    fold of cross-validation, keeps the case weight of the whole, and is not given to this.
    """
    return _with_schema(_with_case_weight(sample.schema, _whole(sample)), sample)


def usable(sample: Sample, algorithm: Algorithm) -> Sample:
    """The rows that the missing-value policy does not ignore, or all if that leaves none."""
    return _only(_usable(_whole(sample), algorithm.missing))


def weighed_shards(
    samples: Shards[Sample], schema: Schema, algorithm: Algorithm, *, weighted: bool = True
) -> tuple[Shards[Sample], Schema]:
    """As `weighed`, with the schema that the shards then have.

    A caller that was given no weights says that they are not `weighted`, which saves a pass.
    """
    samples = _usable(samples, algorithm.missing)
    if (algorithm.class_weight, algorithm.priors, algorithm.loss) != (None, None, None):
        schema = evolve(schema, costs=costs(algorithm, schema.classes, _class_counts(samples)))
        samples = samples.map(partial(_costed, schema))
    if weighted or schema.costs.class_weights is not None:
        schema = _with_case_weight(schema, samples)
        samples = samples.map(partial(_with_schema, schema))
    return samples, schema


def class_factors(samples: Shards[Sample], schema: Schema) -> Floats | None:
    """The `altered_priors` of a training set that has been weighed."""
    if schema.costs.prior_factors is None and schema.costs.loss is None:
        return None
    return altered_priors(schema.costs, _class_counts(samples))


def _whole(sample: Sample) -> Shards[Sample]:
    return Local([sample], Threads(1), 0)


def _only(samples: Shards[Sample]) -> Sample:
    return cast("Local[Sample]", samples).parts[0]


def _usable(samples: Shards[Sample], missing: Missing) -> Shards[Sample]:
    if not missing.overrides(Missing, "ignores"):
        return samples
    heeded = samples.map(partial(_heeded, missing))
    return heeded if heeded.sum(len) else samples


def _heeded(missing: Missing, sample: Sample) -> Sample:
    ignored = missing.ignores(sample)
    return sample if ignored is None or not ignored.any() else sample.take(~ignored)


def _costed(schema: Schema, sample: Sample) -> Sample:
    sample = evolve(sample, schema=schema)
    if schema.costs.class_weights is None:
        return sample
    sample = evolve(sample, weights=sample.weights * np.take(schema.costs.class_weights, sample.y))
    return sample if sample.weights.all() else sample.take(sample.weights > 0)


def _with_schema(schema: Schema, sample: Sample) -> Sample:
    return evolve(sample, schema=schema)


def _with_case_weight(schema: Schema, samples: Shards[Sample]) -> Schema:
    """A census has compensated sums, so neither the order of the rows nor the shards show."""
    census = samples.sum(_census)
    sums = census.sums.total()[0]
    weight = sums.sum() if schema.classes else sums[0]
    mean = float(weight / census.rows[0])
    # Balanced class weights have a mean of 1, which rounding must not turn into less.
    case_weight = mean if mean < 1 - TIE else 1.0
    return evolve(schema, costs=evolve(schema.costs, case_weight=case_weight))


def _class_counts(samples: Shards[Sample]) -> Floats:
    counts: Floats = samples.sum(_census).sums.total()[0]
    return counts


def _census(sample: Sample) -> Census:
    return Census.of(sample, Entries.root(sample))
