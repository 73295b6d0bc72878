"""What all criteria made of other criteria share."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Floats
from treealgo.contracts import Criterion, LeafModel, Nodes, Splits, Statistic
from treealgo.contracts.asking import ask
from treealgo.contracts.statistic import ClassWeights
from treealgo.criteria.named import Named
from treealgo.errors import ArgumentError


@frozen
class AnyStatistic(Named, ClassWeights):
    """For a criterion that reads only weights and rows, and so combines with any other.

    >>> @ta.criterion(statistic=ta.criteria.any_statistic)
    ... def evenness(splits):
    ...     return splits.weights.min(-1) / splits.weights.sum(-1)
    """


any_statistic = AnyStatistic()


def is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def as_criterion(value: Any) -> Criterion:
    return Criterion.of(value)


def _as_criteria(values: Any) -> tuple[Criterion, ...]:
    if not isinstance(values, list | tuple) or not values:
        raise ArgumentError(f"Give a list of criteria, such as [gini, dkm], not {values!r:.80}.")
    return tuple(map(Criterion.of, values))


def score_of(part: Criterion, splits: Splits) -> Floats:
    """A part's scores. If it raises or returns the wrong shape, the error names it alone."""
    if part is splits._gain_by:
        return splits.gain
    return ask(part.score, splits, float)


def scale_of(part: Criterion, nodes: Nodes) -> Floats:
    """A part's scale, from its own impurity and not that of the whole."""
    impurity = part.impurity(nodes.tables)
    return part.scale(nodes if impurity is None else evolve(nodes, impurity=np.array(impurity)))


class Composite(Criterion):
    """Its `parts` share one statistic. The first gives the impurity, leaf model and scale."""

    __slots__ = ()

    def __attrs_post_init__(self) -> None:
        readers = self._readers()
        for part in readers[1:]:
            if part.statistic != readers[0].statistic:
                raise ArgumentError(
                    f"{type(self).__name__} cannot combine {readers[0]!r}, which sums "
                    f"{readers[0].statistic!r}, with {part!r}, which sums {part.statistic!r}. "
                    "Write both over one statistic that holds all the sums they need."
                )

    @property
    def parts(self) -> tuple[Criterion, ...]:
        raise NotImplementedError

    @property
    def statistic(self) -> Statistic:
        return (self._readers() or self.parts)[0].statistic

    @property
    def symmetric(self) -> bool:
        return all(part.symmetric for part in self.parts)

    @property
    def nonnegative(self) -> bool:
        return all(part.nonnegative for part in self.parts)

    @property
    def raw(self) -> bool:
        return any(part.raw for part in self.parts)

    @property
    def pays_for_cuts(self) -> bool:
        return any(part.pays_for_cuts for part in self.parts)

    @property
    def impurity_name(self) -> str:
        return self.parts[0].impurity_name

    @property
    def reason(self) -> str:
        return ", or ".join(filter(None, (part.reason for part in self.parts)))

    def workings(self, splits: Splits) -> Mapping[str, Floats]:
        """The workings and then the score of each part in turn."""
        workings: dict[str, Floats] = {}
        for part in self.parts:
            steps = [*part.workings(splits).items(), (part.score_name, score_of(part, splits))]
            for name, figures in steps:
                primes = sum(other.rstrip("′") == name for other in workings)  # Parts may be alike.
                workings[name + "′" * primes] = figures
        return workings

    def impurity(self, tables: Floats) -> Floats | None:
        return self.parts[0].impurity(tables)

    @property
    def leaf(self) -> LeafModel | None:
        return self.parts[0].leaf

    def scale(self, nodes: Nodes) -> Floats:
        return scale_of(self.parts[0], nodes)

    def _readers(self) -> tuple[Criterion, ...]:
        return tuple(part for part in self.parts if part.statistic != any_statistic)


@frozen
class OfOne(Composite):
    """Changes the scores of one criterion."""

    criterion: Criterion = field(converter=as_criterion)

    @property
    def parts(self) -> tuple[Criterion, ...]:
        return (self.criterion,)


@frozen
class OfMany(Composite):
    """Joins the scores of a list of criteria, and their gains in the same way."""

    criteria: tuple[Criterion, ...] = field(converter=_as_criteria)

    @property
    def parts(self) -> tuple[Criterion, ...]:
        return self.criteria

    @property
    def gain(self) -> Criterion:
        gains = tuple(part.gain for part in self.criteria)
        return self if gains == self.criteria else evolve(self, criteria=gains)
