"""A selector says which features are searched at each node, and picks among their offers."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Bools, Floats, Ints, read_only
from treealgo.contracts.argmax import argmax_of_rows
from treealgo.contracts.asking import Batch, ask, ask_each, naming_errors, one_for_each, overrides
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy
from treealgo.contracts.splits import Splits
from treealgo.contracts.splitter import Histogram
from treealgo.errors import PolicyError
from treealgo.model.schema import Column


@frozen(eq=False)
class Features(Batch):
    """Some `nodes` before their search, and which features are `eligible`: (nodes, features)."""

    _member = "node"

    nodes: Nodes
    eligible: Bools
    _node: Ints
    _histograms: Callable[[Ints, Bools], Iterator[tuple[int, int, Histogram]]]

    def __len__(self) -> int:
        return len(self.nodes)

    def histograms(self) -> Iterator[tuple[int, int, Histogram]]:
        """The positions of a node and of an eligible feature, and then their histogram.

        A feature that has only one known value at a node has none. They are summed on request.
        """
        return self._histograms(self._node, self.eligible)

    def among(self, eligible: Bools) -> "Features":
        """With fewer features eligible, to hand on to another selector."""
        return evolve(self, eligible=self.eligible & eligible)

    def _take(self, chosen: Ints) -> "Features":
        nodes = self.nodes.take(chosen)
        return Features(nodes, self.eligible[chosen], self._node[chosen], self._histograms)

    def _by_tree(self) -> list[tuple[Ints, "Features"]]:
        return [
            (own, Features(nodes, self.eligible[own], self._node[own], self._histograms))
            for own, nodes in self.nodes._by_tree()
        ]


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
    """Chooses the feature to split on: by `shortlist` before the search, and `select` after it.

    >>> class most_gain(ta.contracts.Selector):
    ...     def select(self, offers):
    ...         return np.where(offers.made.any(1), offers.gain.argmax(1), -1)
    """

    __slots__ = ()
    role = "selection"

    def shortlist(self, features: Features) -> Bools | Floats:
        """Which features to search at each node: (nodes, features).

        In place of true and false it may give priorities, with -inf for a feature to leave out.
        """
        return features.eligible

    def enough(self, features: int) -> int:
        """How many offers a node needs, of so many features. They are sought by priority."""
        return features

    def select(self, offers: Offers) -> Ints:
        """For each node, the position of a feature that made an offer, or -1 for a leaf."""
        return offers.best()

    def reasons(self, features: Features, offers: Offers) -> Sequence[str]:
        """For `explain`, about one node: a few words on each feature, or "" for none."""
        return [""] * features.eligible.shape[1]

    def workings(self, offers: Offers) -> Mapping[str, Floats]:
        """For `explain`: the figures that `select` goes by, by name. Each has shape (nodes,)."""
        return {}

    def mirrors(self, splits: Splits, criterion: Criterion) -> Bools:
        """Which of the two-way winners have their branches swapped."""
        return np.zeros(len(splits), bool)

    @property
    def _may_mirror(self) -> bool:
        """Whether it is worth summing the winners' branches to ask."""
        return overrides(self, Selector, "mirrors")


def ask_shortlist(selector: Selector, features: Features) -> Floats:
    """The priority of each feature at each node, or -inf, held to the selector's contract."""
    answer = ask_each(selector.shortlist, features)
    if answer.shape != features.eligible.shape or answer.dtype.kind not in "biuf":
        raise PolicyError(
            f"{selector!r} returned {answer.dtype} values of shape {answer.shape}. It must return "
            f"a bool or a priority for each node and feature: shape {features.eligible.shape}."
        )
    if answer.dtype.kind == "b":
        return np.where(answer & features.eligible, 0.0, -np.inf)
    if np.isnan(answer).any():
        raise PolicyError(
            f"{selector!r} gave a priority of NaN. To leave a feature out, give -inf."
        )
    return np.ascontiguousarray(np.where(features.eligible, answer, -np.inf), float)


def ask_enough(selector: Selector, features: int) -> int:
    with naming_errors(selector):
        return max(1, int(selector.enough(features))) if features else 1


def ask_reasons(selector: Selector, features: Features, offers: Offers) -> list[str]:
    with naming_errors(selector):
        reasons = [str(reason) for reason in selector.reasons(features, offers)]
    if len(reasons) != offers.score.shape[1]:
        raise PolicyError(
            f"{selector!r} must give one reason for each feature, not {reasons!r:.80}."
        )
    return reasons


def ask_selector_workings(selector: Selector, offers: Offers) -> dict[str, Floats]:
    with naming_errors(selector):
        return one_for_each(selector, selector.workings(offers), offers)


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
