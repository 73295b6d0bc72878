"""The columns that a tree was grown on, and how its classes are weighed."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Floats, Ints
from treealgo.model.spelling import Spelling
from treealgo.model.versions import Extensible
from treealgo.rounding import VOTE_TOLERANCE

Name: TypeAlias = str | int
Value: TypeAlias = str | bool | int | float | date | datetime | timedelta
Kind: TypeAlias = Literal[
    "numeric", "categorical", "ordered", "boolean", "date", "datetime", "duration"
]

# Integers up to this size are floats too. Beyond it, floats round some of them.
EXACT_IN_FLOAT = 2**53
# The finest step between times.
MICROSECOND = timedelta(microseconds=1)


@frozen(getstate_setstate=False)
class Column(Extensible):
    """A feature or a target.

    Categorical, ordered and boolean columns have `levels`. The other kinds lie on a scale.

    - `utc` marks datetimes that came with a time zone, and are held in UTC.
    - `spelling` says how a file wrote the values, if the command line read them.
    - `withheld_order` has the alphabetical rank of each ordered level that saving left out.
    - `float16` marks numbers that came in that type, and are held wider. Only growth reads it.
    """

    name: Name
    kind: Kind
    levels: tuple[Value, ...] = ()
    utc: bool = False
    spelling: Spelling | None = field(default=None, eq=False, repr=False, kw_only=True)
    withheld_order: tuple[int, ...] = field(default=(), repr=False, kw_only=True)
    float16: bool = field(default=False, eq=False, repr=False, kw_only=True)

    @property
    def has_levels(self) -> bool:
        return self.kind in ("categorical", "ordered", "boolean")

    @property
    def holds_text(self) -> bool:
        return bool(self.levels) and isinstance(self.levels[0], str)

    @cached_property
    def _codes(self) -> dict[Value, int]:
        return {_comparable(level): code for code, level in enumerate(self.levels)}


def code_of(column: Column, level: Value) -> int | None:
    """The position of a level in a column, which indexes its levels once."""
    return column._codes.get(_comparable(level))


def _comparable(level: Value) -> Value:
    """A date equals its midnight, since pandas holds the one as the other."""
    return datetime(level.year, level.month, level.day) if type(level) is date else level


@frozen(getstate_setstate=False)
class Costs(Extensible):
    """How classes and cases are weighed. A list follows the order of the classes, or is `None`.

    `class_weights` multiply the weights of rows, so they are already in a node's counts.
    `prior_factors` (prior over training share) turn counts into probabilities.
    `loss[true][predicted]` turns probabilities into a label.
    `case_weight` is the weight that counts as one case: 1, or the rows' mean weight if that is
    less. It follows from the root's figures, up to rounding, so it takes no part in `==`.
    """

    class_weights: tuple[float, ...] | None = None
    prior_factors: tuple[float, ...] | None = None
    loss: tuple[tuple[float, ...], ...] | None = None
    case_weight: float = field(default=1.0, eq=False, kw_only=True)

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        # A pickle of version 1 has no case weight. Its tree works one out in place of the NaN.
        Extensible.__setstate__(self, {"case_weight": math.nan, **state})

    @property
    def alter_priors(self) -> bool:
        """Whether the criterion sees other weights than the rows' own."""
        return self.prior_factors is not None or self.loss is not None

    def adjusted(self, counts: Floats) -> Floats:
        """Class counts as they would be in a population with the priors."""
        return counts if self.prior_factors is None else counts * self.prior_factors

    def probabilities(self, counts: Floats) -> Floats:
        """Class probabilities along the last axis. Empty counts give zeros."""
        adjusted = self.adjusted(counts)
        total = adjusted.sum(-1, keepdims=True)
        return adjusted / np.where(total > 0, total, 1)

    def votes(self, probabilities: Floats) -> Floats:
        """The merit of predicting each class, on a scale of 1. Linear in the probabilities."""
        if self.loss is None:
            return probabilities
        loss = np.array(self.loss)
        votes: Floats = probabilities @ (-loss / loss.max())
        return votes

    def labels(self, probabilities: Floats) -> Ints:
        """The position of the class to predict: the earliest of those with the best vote."""
        votes = self.votes(probabilities)
        best: Ints = (votes >= votes.max(-1, keepdims=True) - VOTE_TOLERANCE).argmax(-1)
        return best

    def risks(self, counts: Floats) -> Floats:
        """The cost of predicting the best class: by default, the misclassified weight."""
        adjusted = self.adjusted(counts)
        if self.loss is None:
            risks: Floats = adjusted.sum(-1) - adjusted.max(-1)
        else:
            risks = (adjusted[..., None] * self.loss).sum(-2).min(-1)
        return risks


@frozen(getstate_setstate=False)
class Output(Extensible):
    """What a tree's nodes predict.

    - `kind`: a "class" for each target, by way of probabilities; a "number"; or a "vector".
    - `names`: for a vector, the name of each entry.
    - `model`: the leaf model's name, for people. It is empty for the majority and the mean.
    """

    kind: Literal["class", "number", "vector"]
    names: tuple[Value, ...] = ()
    model: str = field(default="", eq=False)


def plain_output(targets: Sequence[Column]) -> Output:
    """The output of a tree that predicts the targets themselves."""
    if targets[0].levels:
        return Output("class")
    if len(targets) == 1:
        return Output("number")
    return Output("vector", tuple(target.name for target in targets))


@frozen(getstate_setstate=False)
class Schema(Extensible):
    """The features in training order, and the target, whose levels are the classes.

    - `targets` lists the target, or several. `target` then stands for them all.
    - `output` says what the nodes predict.
    - `left_out` says where the columns stood, among the features, that growth left out, such as
      identifiers. An array of the same columns can then be matched by position.
    """

    features: tuple[Column, ...]
    target: Column
    costs: Costs = Costs()
    left_out: tuple[int, ...] = field(default=(), eq=False, repr=False, kw_only=True)
    _targets: tuple[Column, ...] = field(default=(), repr=False, kw_only=True)
    output: Output = field(repr=False, kw_only=True)

    @output.default
    def _plain_output(self) -> Output:
        return plain_output(self.targets)

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        # A pickle of version 1 has one target, and no output.
        Extensible.__setstate__(self, {"output": plain_output([state["target"]]), **state})

    @property
    def targets(self) -> tuple[Column, ...]:
        return self._targets or (self.target,)

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels, in the order of every per-class list. Empty for regression.

        With several targets, each is a pair of a target's name and a label.
        """
        return self.target.levels

    def feature(self, name: Name) -> Column:
        return self.features[self._positions[name]]

    @cached_property
    def _positions(self) -> dict[Name, int]:
        return {column.name: position for position, column in enumerate(self.features)}

    @cached_property
    def _numeric(self) -> frozenset[Name]:
        return frozenset(column.name for column in self.features if column.kind == "numeric")


def with_other_costs(schema: Schema, costs: Costs) -> Schema:
    """As `evolve`, but the two share their indexes, so a wide table costs a forest only once."""
    other = evolve(schema, costs=costs)
    object.__setattr__(other, "_positions", schema._positions)
    object.__setattr__(other, "_numeric", schema._numeric)
    return other


def feature_positions(schema: Schema) -> Mapping[Name, int]:
    """Where each feature stands in a schema, which indexes them once for all its trees."""
    return schema._positions


def numeric_features(schema: Schema) -> frozenset[Name]:
    """The names of the features whose kind is "numeric"."""
    return schema._numeric
