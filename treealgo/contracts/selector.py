"""A selector picks each node's split from the offers of its features."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts.argmax import best_in_rows
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy
from treealgo.contracts.splits import Splits
from treealgo.model.schema import Column


@frozen(eq=False)
class Offers:
    """The `score` and `gain` of each feature's best candidate: (nodes, features).

    Both are -inf where a feature makes no offer.
    """

    nodes: Nodes
    score: Floats
    gain: Floats

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.nodes.root.schema.features

    @property
    def made(self) -> Bools:
        return self.score > -np.inf

    def best(self, eligible: Bools | None = None) -> Ints:
        """For each node, the earliest of the eligible features with the best score, or -1."""
        score = self.score if eligible is None else np.where(eligible, self.score, -np.inf)
        return best_in_rows(score, self.nodes.tolerance)


class Selector(Policy):
    """Chooses among offers. A subclass defines `select`."""

    __slots__ = ()
    role = "selection"

    def select(self, offers: Offers) -> Ints:
        """For each node, the position of a feature that made an offer, or -1 for a leaf."""
        raise NotImplementedError

    def mirrors(self, splits: Splits, criterion: Criterion) -> Bools:
        """Which of the two-way winners have their branches swapped."""
        return np.zeros(len(splits), bool)
