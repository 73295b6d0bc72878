"""Sentences on why an offer won, why a feature made none, and why a node is a leaf.

A tree records a reason as the text of a policy, such as `max_depth(3)`. That policy gives the
plain words for it, so nothing here knows one policy from another.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

from treealgo.analysis.offers import Offer, Replay
from treealgo.contracts import Algorithm, Criterion, Pruner, Stop
from treealgo.contracts.algorithm import stop_of
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.stop import AnyOf, alternatives, rules_at
from treealgo.errors import TreeAlgoError
from treealgo.model.nodes import Fork, Leaf
from treealgo.model.reasons import CUT, EMPTY, INSEPARABLE, REFIT, SLIVERS
from treealgo.model.tree import Tree
from treealgo.rounding import TIE
from treealgo.wording.values import and_text, line_text, name_text

ScoreFormat: TypeAlias = Callable[[float | None], str]

# What follows "It is a leaf because", for the reasons that name no policy.
_WITHOUT_POLICY = {
    EMPTY: "no training row came here, so it answers as its parent does",
    INSEPARABLE: "no feature tells its rows apart",
    SLIVERS: "any split would leave a branch with only slivers of rows",
    CUT: "the branches below it were cut off by an edit",
    REFIT: "it was one when the tree was refitted to these rows",
}


class Verdicts:
    """The wording for the nodes of one tree. For programmers, it also `names_policies`."""

    def __init__(self, tree: Tree, replay: Replay | None, *, names_policies: bool) -> None:
        self.tree = tree
        self.replay = replay
        self._names_policies = names_policies
        self._algorithm = algorithm = replay.algorithm if replay else tree.algorithm
        self._selector = repr(algorithm.selector) if algorithm else None
        self._selector_name = self._selector if names_policies else "the selector"
        self._policies: dict[str, Stop | Pruner | Criterion | None] = {}
        self.score_name = "score"
        self.impurity_name = "impurity"
        if algorithm:
            criterion = replay.criterion if replay else algorithm.criterion
            self._policies = {repr(each): each for each in (criterion, *_closers(algorithm))}
            with naming_errors(criterion):
                self.score_name = line_text(criterion.score_name)
                self.impurity_name = line_text(criterion.impurity_name)

    def on_criterion(self, impurity: str) -> list[str]:
        """What scores the splits, and the node's `impurity` unless that is empty."""
        if not self._names_policies:
            return [f"The {self.impurity_name} of its rows is {impurity}."] if impurity else []
        criterion = [f"Criterion: {self._algorithm.criterion!r}."] if self._algorithm else []
        return [*criterion, f"Impurity: {impurity}."] if impurity else criterion

    def on_no_offer(self, offer: Offer) -> str:
        if offer.reason == INSEPARABLE:
            return "no offer: it does not tell these rows apart"
        if offer.reason == self._selector:
            remark = line_text(offer.remark) or f"left out by {self._selector_name}"
            return f"not searched: {remark}"
        by = f" by {offer.reason}" if self._names_policies else ""
        return f"ruled out{by}: {self._because(offer.reason)}"

    def on_leaf(self, leaf: Leaf) -> list[str]:
        if leaf.reason == self._selector:
            return [f"It is a leaf because {self._selector_name} chose none of the features."]
        sentences = [f"It is a leaf because {self._because(leaf.reason)}."]
        if self._names_policies and self._policy(leaf.reason.removesuffix(f" | {SLIVERS}")):
            sentences.append(f"Policy: {line_text(leaf.reason)}.")
        return sentences

    def on_fork(self, fork: Fork, offers: Sequence[Offer], score_text: ScoreFormat) -> str:
        name = name_text(fork.test.feature)
        if self.replay is None:
            if not self._names_policies:
                return f"It splits on {name}."
            return f"It splits on {name}. Give the training rows to see the other features' offers."
        scores = {each.feature: each.score for each in offers if each.score is not None}
        own = scores.pop(fork.test.feature, None)
        if own is None or fork.score is None or not _is_tie(own, fork.score, fork):
            if fork.score is not None:
                name += f", which scored {score_text(fork.score)} when it was made"
            return (
                f"It splits on {name}. These offers come from other rows or another search, "
                "as they do after subtree raising or an edit."
            )
        tied = [name_text(other) for other, score in scores.items() if _is_tie(score, own, fork)]
        better = [
            name_text(other)
            for other, score in scores.items()
            if score > own and not _is_tie(score, own, fork)
        ]
        best = "the best score" if self._names_policies else f"the highest {self.score_name}"
        if better:
            return f"{name} wins, because {self._selector_name} passed over {', '.join(better)}."
        if tied:
            return f"{name} wins a tie for {best} with {', '.join(tied)}."
        left_out = sum(offer.reason == self._selector for offer in offers)
        if left_out and left_out == len(offers) - 1:
            return f"{name} wins, as the only feature that was searched."
        if left_out:
            return f"{name} wins, with {best} of the features that were searched."
        if any((each.ruled_out.score or -math.inf) > own for each in offers if each.ruled_out):
            return f"{name} wins, with {best} of the offers that were not ruled out."
        return f"{name} wins, with {best}."

    def remarks(self, offers: Sequence[Offer]) -> list[str]:
        """What the selector says of the features that were searched. The table has the others."""
        names: dict[str, list[str]] = {}
        for offer in offers:
            if offer.remark and offer.reason != self._selector:
                remark = line_text(offer.remark).removesuffix(".")
                names.setdefault(remark, []).append(name_text(offer.feature))
        return [
            f"{'For each of ' * (len(features) > 1)}{and_text(features)}: {remark}."
            for remark, features in names.items()
        ]

    def _because(self, reason: str) -> str:
        """The words that follow "because", for a recorded reason."""
        if reason in _WITHOUT_POLICY:
            return _WITHOUT_POLICY[reason]
        if reason.endswith(suffix := f" | {SLIVERS}"):
            return f"{self._because(reason.removesuffix(suffix))}, or {_WITHOUT_POLICY[SLIVERS]}"
        if (policy := self._policy(reason)) is None:
            return f"{line_text(reason) or 'its author'} made it one"
        with naming_errors(policy):
            words = line_text(str(policy.reason)).removesuffix(".")
        return words or "the criterion allows none of the splits"

    def _policy(self, reason: str) -> Stop | Pruner | Criterion | None:
        """The policy that a reason names: one of the algorithm's, or else a registered one."""
        if reason not in self._policies:
            self._policies[reason] = None
            # A saved recipe is marked like this if a user's own policy has a registered name.
            if reason not in _WITHOUT_POLICY and not self.tree.recipe.startswith("unregistered("):
                for role in (Stop, Pruner):
                    with suppress(TreeAlgoError):
                        self._policies[reason] = role.of(reason)
        return self._policies[reason]


def _closers(algorithm: Algorithm) -> list[Stop | Pruner]:
    """The rules and pruners that a leaf may name. Those that forbid are named all together."""
    stop = stop_of(algorithm)
    forbidders = tuple(rules_at(stop, "forbids"))
    together = [AnyOf(forbidders)] if forbidders else []
    return [*together, *alternatives(stop), *algorithm.prune]


def _is_tie(one: float, other: float, fork: Fork) -> bool:
    return math.isclose(one, other, rel_tol=TIE, abs_tol=TIE * abs(fork.impurity or 0))
