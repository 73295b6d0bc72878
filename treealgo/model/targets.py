"""One target or several: where the classes of each stand, and which of them a node predicts.

With several targets, the classes of all stand side by side in every list of counts.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.model.schema import Column, Costs, Schema, Value

# This admits probabilities that were worked out in float32.
_SUM_TOLERANCE = 1e-6


def schema_of(features: tuple[Column, ...], targets: Sequence[Column], **more: Any) -> Schema:
    """Several targets also stand as one column, whose levels are pairs of a name and a label."""
    if len(targets) == 1:
        return Schema(features, targets[0], **more)
    name = ", ".join(str(target.name) for target in targets)
    pairs: Any = tuple((target.name, label) for target in targets for label in target.levels)
    joined = Column(name, "categorical" if pairs else "numeric", pairs)
    return Schema(features, joined, targets=tuple(targets), **more)


def output_names(schema: Schema) -> tuple[Value, ...]:
    """A name for each column that `predict` gives, or none if its array has only one axis."""
    if schema.output.kind == "class" and len(schema.targets) > 1:
        return tuple(target.name for target in schema.targets)
    return schema.output.names


def class_slices(targets: Sequence[Column]) -> list[slice]:
    """The places of each target's classes among those of all."""
    slices = []
    first = 0
    for target in targets:
        slices.append(slice(first, first + len(target.levels)))
        first += len(target.levels)
    return slices


def class_shares(targets: Sequence[Column], counts: Floats) -> Floats:
    """Each class's share of its target's counts, along the last axis. Empty counts give zeros."""
    total = counts[..., : len(targets[0].levels)].sum(-1, keepdims=True)
    shares: Floats = counts / np.where(total > 0, total, 1)
    return shares


def have_one_total(targets: Sequence[Column], counts: Sequence[float]) -> bool:
    """Whether every target's counts add up alike, as `class_shares` takes them to."""
    totals = [sum(counts[own]) for own in class_slices(targets)]
    return max(totals) - min(totals) <= _SUM_TOLERANCE * max(totals)


def are_probabilities(targets: Sequence[Column], values: Floats) -> bool:
    """Whether each row's numbers add up to 1 for each target, and none is negative."""
    totals = np.add.reduceat(values, [own.start for own in class_slices(targets)], axis=1)
    return bool(values.min() >= 0 and np.abs(totals - 1).max() <= _SUM_TOLERANCE)


def best_classes(targets: Sequence[Column], costs: Costs, probabilities: Floats) -> Ints:
    """The class to predict, as its position in its target: (rows,), or (rows, targets)."""
    if len(targets) == 1:
        return costs.labels(probabilities)
    return side_by_side([costs.labels(probabilities[:, own]) for own in class_slices(targets)])


def side_by_side(columns: Sequence[Array]) -> Array:
    """An array for each target as one array: (rows,) for one target, or (rows, targets)."""
    return columns[0] if len(columns) == 1 else np.stack(columns, 1)


def by_target(values: Array) -> list[Array]:
    """The reverse of `side_by_side`."""
    return [values] if values.ndim == 1 else list(values.T)
