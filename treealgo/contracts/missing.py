"""A missing-value policy says how gaps count in the search, and where their rows go."""

from collections.abc import Callable
from typing import ClassVar, Literal, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts.argmax import largest_in_groups
from treealgo.contracts.histograms import Histograms
from treealgo.contracts.plans import Plans
from treealgo.contracts.policy import Policy, blaming, one_each
from treealgo.data.sample import Sample
from treealgo.errors import PolicyError
from treealgo.model.arrays import SPREAD, STAY

Placement: TypeAlias = Literal["aside", "branch", "side"]


@frozen(eq=False)
class Branches:
    """The `weight` and `rows` of branches. Fork i has those from `start[i]` to `start[i + 1]`."""

    start: Ints
    weight: Floats
    rows: Floats

    def __len__(self) -> int:
        return len(self.start) - 1

    def shares(self) -> Floats:
        """Each branch's part of its fork's weight."""
        totals = np.add.reduceat(self.weight, self.start[:-1])
        shares: Floats = self.weight / totals.repeat(self.start[1:] - self.start[:-1])
        return shares

    def spread(self) -> Ints:
        """The route down every branch, in proportion to their weights."""
        return np.full(len(self), SPREAD)

    def largest(self, sizes: Floats, *, stay_on_tie: bool = False) -> Ints:
        """The route down the largest branch. A tie goes to the earliest, or keeps the row here."""
        largest, tied = largest_in_groups(np.ascontiguousarray(sizes), self.start)
        return np.where(tied, STAY, largest) if stay_on_tie else largest


@frozen(eq=False)
class StandIns:
    """Surrogate splits in order of preference. Each belongs to the `fork` with that position."""

    fork: Ints
    plans: Plans
    agreement: Floats
    adjusted: Floats


@frozen(eq=False)
class Forks:
    """New forks, whose rows have gone down their `branches` as far as `plans` place them.

    `agreement(use, width)` applies `use` to histograms of every feature at every fork. Their
    sums are the weight and the rows of branch 0, of branch 1, and so on for `width` branches.
    """

    plans: Plans
    branches: Branches
    agreement: Callable[[Callable[[Histograms], list[StandIns]], int], list[list[StandIns]]]


class Missing(Policy):
    """Handles gaps. `placement` says what happens to them while candidates are scored.

    - "aside": they are left out, and the criterion finds them in `splits.missing`.
    - "branch": they form a branch of their own.
    - "side": they are tried with each branch.

    With the last two, gaps against all other rows is a candidate too.
    """

    __slots__ = ()
    role = "missing"
    placement: ClassVar[Placement] = "aside"

    def route(self, branches: Branches) -> Ints:
        """For each fork, where the training rows go that nothing else has placed."""
        return branches.largest(branches.weight)

    def fallback(self, children: Branches) -> Ints:
        """For each finished fork, where prediction sends a row that nothing else places."""
        return self.route(children)

    def stand_ins(self, forks: Forks) -> StandIns | None:
        """Splits to try, in training and in prediction, before the route."""
        return None

    def ignores(self, sample: Sample) -> Bools | None:
        """The rows to drop before growth, if any."""
        return None


def routes(policy: Missing, point: Literal["route", "fallback"], branches: Branches) -> Ints:
    """A policy's routes in training or in prediction, held to its contract."""
    with blaming(policy):
        given = one_each(policy, getattr(policy, point)(branches), len(branches), "fork", int)
    if ((given < SPREAD) | (given >= branches.start[1:] - branches.start[:-1])).any():
        raise PolicyError(f"{policy!r} gave a route down a branch that does not exist.")
    return given
