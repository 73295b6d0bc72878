"""Stopping rules, and how `|` and `&` combine them."""

from functools import reduce
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats
from treealgo.contracts.asking import ask, overrides
from treealgo.contracts.claims import reset_if_outdated
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy, default_reason
from treealgo.contracts.splits import Splits

Point: TypeAlias = Literal["before", "forbids", "after", "budget"]


class Stop(Policy):
    """Says where growth ends. A subclass overrides the methods for the points where it acts.

    `a | b` stops where either would, and `a & b` only where both would.

    >>> class stump(ta.contracts.Stop):
    ...     def before(self, nodes):
    ...         return nodes.depth >= 1
    >>> ta.depth(ta.grow({"x": [1, 2, 3]}, list("abc"), ta.cart(stop=stump())))
    1
    """

    __slots__ = ()
    role = "stopping"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        reset_if_outdated(cls, Stop, "reason", about=("before", "forbids", "after", "budget"))

    @property
    def reason(self) -> str:
        """Plain words to follow "It is a leaf because". By default they quote the docstring."""
        return default_reason(self, "stopping rule")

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
        return np.where(ask(self.after, splits, bool), 0, np.inf)

    def check(self, criterion: Criterion) -> None:
        """Raise `ArgumentError` if the rule cannot work with this criterion."""

    def __or__(self, other: Any) -> "Stop":
        return AnyOf((*alternatives(self), *alternatives(Stop.of(other))))

    def __and__(self, other: Any) -> "Stop":
        return AllOf((*_conjuncts(self), *_conjuncts(Stop.of(other))))


class OnSizes(Stop):
    """Base of the built-in rules that forbid a candidate by the sizes of its branches alone.

    Their `before` only saves the search of a node where `forbids` would leave nothing.
    """

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        reset_if_outdated(cls, Stop, "before", about=("forbids",))


@frozen
class _Combined(Stop):
    rules: tuple[Stop, ...]

    def after(self, splits: Splits) -> Bools:
        # Any split makes at least two leaves, so a smaller budget refuses it.
        return self.budget(splits) < 2

    def check(self, criterion: Criterion) -> None:
        for rule in self.rules:
            rule.check(criterion)


@frozen
class AnyOf(_Combined):
    """What `|` makes."""

    @property
    def reason(self) -> str:
        return ", or ".join(rule.reason for rule in self.rules)

    def __repr__(self) -> str:
        return " | ".join(map(repr, self.rules))

    def before(self, nodes: Nodes) -> Bools:
        answers = (ask(rule.before, nodes, bool) for rule in rules_at(self, "before"))
        return reduce(np.logical_or, answers, np.zeros(len(nodes), bool))

    def forbids(self, splits: Splits) -> Bools:
        answers = (ask(rule.forbids, splits, bool) for rule in rules_at(self, "forbids"))
        return reduce(np.logical_or, answers, np.zeros(len(splits), bool))

    def budget(self, splits: Splits) -> Floats:
        return reduce(np.minimum, (rule.budget(splits) for rule in self.rules))


@frozen
class AllOf(_Combined):
    """What `&` makes. It acts at the last point where one of its rules does."""

    @property
    def reason(self) -> str:
        return ", and ".join(rule.reason for rule in self.rules)

    def __repr__(self) -> str:
        return " & ".join(f"({rule})" if type(rule) is AnyOf else repr(rule) for rule in self.rules)

    def before(self, nodes: Nodes) -> Bools:
        return reduce(np.logical_and, (ask(rule.before, nodes, bool) for rule in self.rules))

    def forbids(self, splits: Splits) -> Bools:
        return reduce(np.logical_and, (_holds_already(rule, splits) for rule in self.rules))

    def budget(self, splits: Splits) -> Floats:
        budgets = (
            np.where(_holds_already(rule, splits), 0, rule.budget(splits)) for rule in self.rules
        )
        return reduce(np.maximum, budgets)


def alternatives(stop: Stop) -> tuple[Stop, ...]:
    """The rules of which any one is enough. A leaf names the first that holds."""
    return stop.rules if type(stop) is AnyOf else (stop,)


def rules_at(stop: Stop, point: Point) -> list[Stop]:
    """The alternatives that have something to say at this point."""
    return [rule for rule in alternatives(stop) if acts(rule, point)]


def acts(stop: Stop, point: Point) -> bool:
    """Whether a rule has anything to say at this point."""
    if not isinstance(stop, _Combined):
        return overrides(stop, Stop, point)
    rules = stop.rules
    if type(stop) is AllOf and point == "before":
        return all(acts(rule, "before") for rule in rules)
    if type(stop) is AllOf and point == "forbids":
        is_in_time = all(acts(rule, "before") or acts(rule, "forbids") for rule in rules)
        return is_in_time and any(acts(rule, "forbids") for rule in rules)
    return any(acts(rule, point) for rule in rules)


def is_on_sizes(rule: Stop) -> bool:
    """Whether a rule is `OnSizes` and has kept its `forbids`, without which it loses `before`."""
    return isinstance(rule, OnSizes) and acts(rule, "before")


def _conjuncts(stop: Stop) -> tuple[Stop, ...]:
    return stop.rules if type(stop) is AllOf else (stop,)


def _holds_already(rule: Stop, splits: Splits) -> Bools:
    """Where a rule would have stopped the node, or passed over the candidate."""
    is_stopped = splits._of_node(ask(rule.before, splits._pairs.nodes, bool))
    holds: Bools = is_stopped | ask(rule.forbids, splits, bool)
    return holds
