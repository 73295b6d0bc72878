"""Stopping rules, and how `|` and `&` combine them."""

from functools import reduce
from typing import Any, ClassVar, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy, blaming, one_each
from treealgo.contracts.shortcuts import withdraw
from treealgo.contracts.splits import Splits

# The fewest rows and the least weight for each side of a cut.
Floors: TypeAlias = tuple[Array | float, Array | float]


class Stop(Policy):
    """Says where growth ends. A subclass overrides the methods for the points where it acts.

    `a | b` stops where either would, and `a & b` only where both would. A rule that
    `limits_weight` sets the least weight of a branch, so growth leaves slivers of rows to it.
    """

    __slots__ = ()
    role = "stopping"
    limits_weight: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        withdraw(cls, Stop, "floors")

    def before(self, nodes: Nodes) -> Bools:
        """Which nodes become leaves without a search."""
        return np.zeros(len(nodes), bool)

    def forbids(self, splits: Splits) -> Bools:
        """Which candidates are passed over, so that a runner-up may win."""
        return np.zeros(len(splits), bool)

    def after(self, splits: Splits) -> Bools:
        """Which winners are refused, so that their nodes become leaves."""
        return np.zeros(len(splits), bool)

    def budget(self, splits: Splits) -> Floats:
        """For each winner, the most leaves that the tree may have once it is made."""
        return np.where(verdicts(self, "after", splits), 0, np.inf)

    def floors(self, nodes: Nodes, rows: Floats, weight: Floats, numeric: Bools) -> Floors | None:
        """What `forbids` means for two-way cuts, if it comes down to minimum sizes.

        This lets the compiled scan run. `rows` and `weight` are what the two sides share, with a
        row for each node and a column for each feature. `numeric` has an entry for each feature.
        A subclass does not inherit this.
        """
        return None if self.acts("forbids") else (0, 0)

    def check(self, criterion: Criterion) -> None:
        """Raise `ArgumentError` if the rule cannot work with this criterion."""

    def acts(self, point: str) -> bool:
        """Whether the rule has anything to say at "before", "forbids", "after" or "budget"."""
        return self.overrides(Stop, point) or (point == "after" and self.overrides(Stop, "budget"))

    @property
    def alternatives(self) -> tuple["Stop", ...]:
        """The rules of which any one is enough. A leaf names the first that holds."""
        return (self,)

    def __or__(self, other: Any) -> "Stop":
        return AnyOf((*self.alternatives, *Stop.of(other).alternatives))

    def __and__(self, other: Any) -> "Stop":
        parts = (self, Stop.of(other))
        return AllOf(sum((each.rules if type(each) is AllOf else (each,) for each in parts), ()))


def verdicts(rule: Stop, point: str, batch: Nodes | Splits) -> Bools:
    """A rule's answers at one point, held to its contract."""
    with blaming(rule):
        each = "node" if point == "before" else "candidate"
        return one_each(rule, getattr(rule, point)(batch), len(batch), each, bool)


@frozen
class _Combined(Stop):
    rules: tuple[Stop, ...]

    def after(self, splits: Splits) -> Bools:
        # Any split makes at least two leaves, so a smaller budget refuses it.
        return self.budget(splits) < 2

    def check(self, criterion: Criterion) -> None:
        for rule in self.rules:
            rule.check(criterion)

    def acts(self, point: str) -> bool:
        return any(rule.acts(point) for rule in self.rules)


@frozen
class AnyOf(_Combined):
    """What `|` makes."""

    def __repr__(self) -> str:
        return " | ".join(map(repr, self.rules))

    @property
    def alternatives(self) -> tuple[Stop, ...]:
        return self.rules

    def before(self, nodes: Nodes) -> Bools:
        return self._any("before", nodes)

    def forbids(self, splits: Splits) -> Bools:
        return self._any("forbids", splits)

    def budget(self, splits: Splits) -> Floats:
        return reduce(np.minimum, (rule.budget(splits) for rule in self.rules))

    def floors(self, nodes: Nodes, rows: Floats, weight: Floats, numeric: Bools) -> Floors | None:
        highest: Floors = (0, 0)
        for rule in self.rules:
            if rule.acts("forbids"):
                if (floors := rule.floors(nodes, rows, weight, numeric)) is None:
                    return None
                highest = np.maximum(highest[0], floors[0]), np.maximum(highest[1], floors[1])
        return highest

    def _any(self, point: str, batch: Nodes | Splits) -> Bools:
        answers = (verdicts(rule, point, batch) for rule in self.rules if rule.acts(point))
        return reduce(np.logical_or, answers, np.zeros(len(batch), bool))


@frozen
class AllOf(_Combined):
    """What `&` makes. It acts at the last point where one of its rules does."""

    def __repr__(self) -> str:
        return " & ".join(f"({rule})" if type(rule) is AnyOf else repr(rule) for rule in self.rules)

    def before(self, nodes: Nodes) -> Bools:
        return reduce(np.logical_and, (verdicts(rule, "before", nodes) for rule in self.rules))

    def forbids(self, splits: Splits) -> Bools:
        return reduce(np.logical_and, self._so_far(splits))

    def budget(self, splits: Splits) -> Floats:
        pairs = zip(self.rules, self._so_far(splits), strict=True)
        return reduce(
            np.maximum, (np.where(holds, 0, rule.budget(splits)) for rule, holds in pairs)
        )

    def acts(self, point: str) -> bool:
        if point == "before":
            return all(rule.acts("before") for rule in self.rules)
        if point == "forbids":
            in_time = all(rule.acts("before") or rule.acts("forbids") for rule in self.rules)
            return in_time and super().acts("forbids")
        return super().acts(point)

    def _so_far(self, splits: Splits) -> list[Bools]:
        node = splits.pairs.node[splits.pair]
        return [
            verdicts(rule, "before", splits.pairs.nodes)[node] | verdicts(rule, "forbids", splits)
            for rule in self.rules
        ]
