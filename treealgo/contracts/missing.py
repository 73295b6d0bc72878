"""A missing-value policy says how missing values count in the search, and where their rows go."""

from collections.abc import Callable
from typing import ClassVar, Literal, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts.argmax import argmax_of_groups
from treealgo.contracts.asking import Batch, ask
from treealgo.contracts.policy import Policy
from treealgo.data.sample import Sample
from treealgo.errors import PolicyError
from treealgo.model.arrays import SPREAD, STAY

Placement: TypeAlias = Literal["aside", "branch", "side"]


@frozen(eq=False)
class Branches(Batch):
    """The `weight` and `rows` of the branches of some forks, one fork after another.

    Fork i has the branches from `start[i]` to `start[i + 1]`.
    """

    _member = "fork"

    start: Ints
    weight: Floats
    rows: Floats

    def __len__(self) -> int:
        return len(self.start) - 1

    def shares(self) -> Floats:
        """Each branch's part of its fork's weight."""
        totals = np.add.reduceat(self.weight, self.start[:-1])
        shares: Floats = self.weight / totals.repeat(np.diff(self.start))
        return shares

    def spread(self) -> Ints:
        """The route down every branch, in proportion to their weights."""
        return np.full(len(self), SPREAD)

    def stay(self) -> Ints:
        """The route down no branch, so that the fork itself answers for the row."""
        return np.full(len(self), STAY)

    def largest(self, sizes: Floats, *, stay_on_tie: bool = False) -> Ints:
        """The route down the branch with the largest of `sizes`. A tie goes to the earliest."""
        largest, is_tied = argmax_of_groups(np.array(sizes, float), self.start)
        return np.where(is_tied, STAY, largest) if stay_on_tie else largest


@frozen(eq=False)
class Surrogates(Batch):
    """Splits on other features, each of which predicts its fork's branch better than the majority.

    - `has_order`: whether it is a cut, and not a grouping of levels.
    - `agreement`: the share of the weight that it sends the same way as the fork's own test.
    - `adjusted`: how much of the way that is from following the majority to perfection.
    - `dissent`: the number of rows that it sends another way.
    """

    _member = "surrogate"

    has_order: Bools
    agreement: Floats
    adjusted: Floats
    dissent: Floats

    def __len__(self) -> int:
        return len(self.agreement)


class Missing(Policy):
    """Handles missing values. `placement` says where they are while candidates are scored.

    - "aside": they are left out, and the criterion finds them in `splits.missing`.
    - "branch": they form a branch of their own.
    - "side": they are tried with each branch.

    With the last two, the missing values against all the others is a candidate too. A row that the
    winner does not place follows the fork's surrogates, and failing those its `route`.

    >>> class first_branch(ta.contracts.Missing):
    ...     def route(self, branches):
    ...         return np.zeros(len(branches), int)
    >>> tree = ta.grow({"x": [1, 2, 3]}, list("abb"), ta.cart(missing=first_branch()))
    >>> ta.predict(tree, {"x": [None]}).tolist()
    ['a']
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

    @property
    def max_surrogates(self) -> int:
        """How many surrogates each fork keeps, of those that are admitted and agree best."""
        return 0

    def admits(self, surrogates: Surrogates) -> Bools:
        """Which surrogates may be kept."""
        return np.ones(len(surrogates), bool)

    def ignores(self, sample: Sample) -> Bools | None:
        """The rows to drop before growth, if any. Each row must be judged by its own cells."""
        return None


def ask_routes(question: Callable[[Branches], Ints], branches: Branches) -> Ints:
    """A policy's `route` or `fallback` at each fork, held to its contract."""
    routes = ask(question, branches, int)
    if ((routes < SPREAD) | (routes >= np.diff(branches.start))).any():
        policy = getattr(question, "__self__", question)
        raise PolicyError(f"{policy!r} gave a route down a branch that does not exist.")
    return routes
