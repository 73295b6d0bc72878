"""A selector picks each node's split from the offers of its features."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints, read_only
from treealgo.contracts.argmax import argmax_of_rows
from treealgo.contracts.asking import Batch, ask, naming_errors
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy
from treealgo.contracts.splits import Splits
from treealgo.errors import PolicyError
from treealgo.model.schema import Column


@frozen(eq=False)
class Offers(Batch):
    """The `score` and `gain` of each feature's best candidate, of shape (nodes, features).

    Both are -inf where a feature has `made` no offer. `nodes` and `columns` describe the two axes.
    """

    _member = "node"

    nodes: Nodes
    score: Floats
    gain: Floats

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.nodes.root._features

    @property
    def made(self) -> Bools:
        return read_only(self.score > -np.inf)

    def best(self, eligible: Bools | None = None) -> Ints:
        """For each node, the earliest of the eligible features with the best score, or -1."""
        score = np.where(True if eligible is None else eligible, self.score, -np.inf)
        return argmax_of_rows(score, self.nodes.tolerance)

    def _by_tree(self) -> list[tuple[Ints, "Offers"]]:
        return [
            (members, Offers(nodes, self.score[members], self.gain[members]))
            for members, nodes in self.nodes._by_tree()
        ]


class Selector(Policy):
    """Chooses among the offers of the features. A subclass defines `select`.

    >>> class most_gain(ta.contracts.Selector):
    ...     def select(self, offers):
    ...         return np.where(offers.made.any(1), offers.gain.argmax(1), -1)
    """

    __slots__ = ()
    role = "selection"

    def select(self, offers: Offers) -> Ints:
        """For each node, the position of a feature that made an offer, or -1 for a leaf."""
        raise NotImplementedError

    def mirrors(self, splits: Splits, criterion: Criterion) -> Bools:
        """Which of the two-way winners have their branches swapped."""
        return np.zeros(len(splits), bool)


def ask_selector(selector: Selector, offers: Offers) -> Ints:
    """The feature that a selector picks at each node, or -1, held to its contract."""
    if not offers.score.size:
        return np.full(len(offers), -1)
    feature = ask(selector.select, offers, int)
    node = (feature >= 0).nonzero()[0]
    with naming_errors(selector):
        scores = offers.score[node, feature[node]]
    if np.count_nonzero(scores == -np.inf):
        raise PolicyError(
            f"{selector!r} chose a feature that made no offer. "
            "Choose where `offers.made` is true, or return -1."
        )
    return feature
