"""The offer that the selector chose at each node, or the reason that it chose none."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.contracts import Offers, Splits
from treealgo.contracts.algorithm import stop_of
from treealgo.contracts.asking import ask
from treealgo.contracts.stop import rules_at
from treealgo.engine.coded_tests import CodedTests
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.search import Search
from treealgo.model.reasons import INSEPARABLE, SLIVERS


@frozen(eq=False)
class Winners:
    """`feature` has the selector's choice for each node of a batch, or -1.

    The methods take some `nodes` of that batch, each of which has a winner.
    """

    search: Search
    offers: Offers
    feature: Ints

    def score(self, nodes: NumberedNodes) -> Floats:
        node = self._find(nodes)
        return self.offers.score[node, self.feature[node]]

    def ask(
        self, question: Callable[..., Any], nodes: NumberedNodes, dtype: type, *more: Any
    ) -> Array:
        """A policy's answer about each winner."""
        answers: Array = np.empty(len(self.feature), dtype)
        for node, splits in self._splits if len(nodes) else ():
            answers[node] = ask(question, splits, dtype, *more)
        return answers[self._find(nodes)]

    def tests(self, nodes: NumberedNodes) -> CodedTests:
        """The test of each winner, with its branches in the order that the selector wants."""
        node = self._find(nodes)
        tests = self.search.tests(node, self.feature[node])
        algorithm = self.search.algorithm
        if algorithm.selector._may_mirror:
            wanted = self.ask(algorithm.selector.mirrors, nodes, bool, algorithm.criterion)
            tests = tests.mirrored(wanted)
        return tests

    def are_lacking(self) -> Bools:
        """Which nodes of the batch have no winner."""
        return self.feature < 0

    def why_lacking(self) -> Array:
        """What to blame at each of the nodes that have no winner."""
        node = (self.feature < 0).nonzero()[0]
        if not len(node):
            return node
        reasons = why_no_offer(self.search, node, self.search.tried[node].max(1, initial=-1))
        had_offers = (self.offers.score[node] > -np.inf).any(1)
        left_some_out = (reasons == INSEPARABLE) & ~self.search.is_listed[node].all(1)
        reasons[had_offers | left_some_out] = repr(self.search.algorithm.selector)
        return reasons

    def _find(self, nodes: NumberedNodes) -> Ints:
        """Where some nodes are in the batch."""
        return self.search.nodes.number.searchsorted(nodes.number)

    @cached_property
    def _splits(self) -> list[tuple[Ints, Splits]]:
        """The winners as policies see them, in batches that have one number of branches."""
        node = np.flatnonzero(self.feature >= 0)
        batches = []
        for some, source in self.search.by_source(node, self.feature[node]):
            cells = node[some], self.feature[node[some]]
            splits = source.splits(*cells)
            score, gain = self.offers.score[cells], self.offers.gain[cells]
            batches.append((node[some], evolve(splits, score=score, gain=gain)))
        return batches


def why_no_offer(search: Search, node: Ints, tried: Ints) -> Array:
    """What to blame where these nodes have no offer, though `tried` candidates were admissible."""
    criterion = repr(search.algorithm.criterion)
    forbidders = [repr(rule) for rule in rules_at(stop_of(search.algorithm), "forbids")]
    row_weight = search.nodes.row_weight
    has_slivers = False if row_weight is None else row_weight[node] > 0

    reasons = np.full(len(node), criterion, object)
    reasons[tried == 0] = " | ".join(forbidders) or criterion
    reasons[(tried == 0) & has_slivers] = " | ".join([*forbidders, SLIVERS])
    reasons[tried < 0] = INSEPARABLE
    return reasons
