"""Which rows an algorithm learns from, and how its costs weigh them."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias, cast

import numpy as np
from attrs import evolve

from treealgo.arrays import Bools, Floats
from treealgo.contracts import Algorithm, Missing, Pruner
from treealgo.contracts.asking import overrides
from treealgo.contracts.pruner import reserves_rows
from treealgo.data.sample import Sample
from treealgo.engine.costs import costs_of
from treealgo.engine.table import ShardedSet, TrainingSets
from treealgo.errors import ArgumentError
from treealgo.model.schema import Schema
from treealgo.rounding import TIE

Sets: TypeAlias = TrainingSets | ShardedSet


def apply_class_weights_and_priors(sets: Sets, algorithm: Algorithm) -> Sets:
    """The rows that the algorithm learns from, with its costs in their schemas and weights."""
    sets = _without_ignored(sets, algorithm.missing)
    if (algorithm.class_weight, algorithm.priors, algorithm.loss) != (None, None, None):
        sets = _with_costs(sets, algorithm)
    return _with_case_weight(sets)


def as_training_rows(sample: Sample, algorithm: Algorithm | None) -> Sample:
    """As above, for rows that were read for a grown tree, and so have its costs already.

    A part of a training set, such as a fold, keeps the case weight of the whole instead.
    """
    sets: Sets = TrainingSets.of(sample)
    if algorithm is not None:
        sets = _without_ignored(sets, algorithm.missing)
    return cast(TrainingSets, _with_case_weight(sets)).sample(0)


def share_rows(sets: Sets, pruners: Sequence[Pruner]) -> tuple[Sets, list[list[Sample | None]]]:
    """The rows to grow on, and for each pruner the rows that it gets with each tree, if any.

    The last pruner has the first pick: what it reserves is hidden from all that comes before it.
    """
    if isinstance(sets, ShardedSet):  # Only sums leave a cluster.
        return sets, [[None] for _ in pruners]
    given: list[list[Sample | None]] = []
    samples: list[Sample] = []
    for pruner in reversed(pruners):
        samples = samples or [sets.sample(tree) for tree in range(len(sets.schemas))]
        reserved = [pruner.reserve(sample) for sample in samples]
        given.append(list(map(_reserved_or_all, samples, reserved)))
        if any(rows is not None for rows in reserved):
            sets = sets.without(reserved)
            samples = []  # The earlier pruners get fewer rows.
    return sets, given[::-1]


def rows_grown_on(sample: Sample, algorithm: Algorithm) -> tuple[Sample, list[Sample]]:
    """Of the rows that were read for a grown tree: those that grew it, and each held-out set."""
    sets = TrainingSets.of(as_training_rows(sample, algorithm))
    kept, by_pruner = share_rows(sets, algorithm.prune)
    pairs = zip(algorithm.prune, by_pruner, strict=True)
    held_out = [own for pruner, (own,) in pairs if own is not None and reserves_rows(pruner)]
    return cast(TrainingSets, kept).sample(0), held_out


def _reserved_or_all(sample: Sample, reserved: Bools | None) -> Sample | None:
    return sample if reserved is None else sample.take(reserved)


def _without_ignored(sets: Sets, missing: Missing) -> Sets:
    """Without the rows that the missing-value policy ignores, unless that leaves none."""
    if not overrides(missing, Missing, "ignores"):
        return sets
    keeps_all = np.zeros(len(sets.schemas), bool)
    heeded = sets.scaled(partial(_is_heeded, missing, keeps_all))
    keeps_all = heeded.target_sums().rows == 0
    return sets.scaled(partial(_is_heeded, missing, keeps_all)) if keeps_all.any() else heeded


def _is_heeded(missing: Missing, keeps_all: Bools, sample: Sample) -> Bools:
    ignored = missing.ignores(sample)
    heeded: Bools = keeps_all[:, None] | (True if ignored is None else ~ignored)
    return heeded


def _with_costs(sets: Sets, algorithm: Algorithm) -> Sets:
    if len(sets.schemas[0].targets) > 1:
        raise ArgumentError(
            "class_weight, priors and loss speak of the classes of one target, and y has several. "
            "Drop them, and give `weights` to `grow`."
        )
    counts = sets.target_sums().sums.total()
    schemas = [
        evolve(schema, costs=costs_of(algorithm, schema.classes, own))
        for schema, own in zip(sets.schemas, counts, strict=True)
    ]
    if algorithm.class_weight is not None:
        class_weights = np.array([schema.costs.class_weights for schema in schemas])
        sets = sets.scaled(partial(_of_class, class_weights))
    return evolve(sets, schemas=schemas)


def _of_class(by_class: Floats, sample: Sample) -> Floats:
    return by_class[:, sample.y]


def _with_case_weight(sets: Sets) -> Sets:
    """One case weighs 1, or as much as the average row if that is less."""
    case_weights = np.ones(len(sets.schemas))
    if isinstance(sets, TrainingSets) and sets.table.case_weight:
        case_weights[:] = sets.table.case_weight
    elif sets.may_have_light_rows:
        targets = sets.target_sums()
        mean = targets.weight() / targets.rows
        # Balanced class weights have a mean of 1, which rounding must not turn into less.
        case_weights = np.where(mean < 1 - TIE, mean, 1)
    return evolve(sets, schemas=list(map(_counting_by, sets.schemas, case_weights.tolist())))


def _counting_by(schema: Schema, case_weight: float) -> Schema:
    if schema.costs.case_weight == case_weight:
        return schema
    return evolve(schema, costs=evolve(schema.costs, case_weight=case_weight))
