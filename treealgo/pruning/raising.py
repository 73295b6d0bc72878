"""Subtree raising: a fork may give way to its largest child, which then takes all its rows."""

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats
from treealgo.compiling import expect_work
from treealgo.contracts import Training
from treealgo.contracts.tables import add_up
from treealgo.model.nodes import AnyNode, Fork, with_children
from treealgo.model.tree import Tree, child_numbers, derived, walk
from treealgo.prediction.sending import Descent, Ends
from treealgo.prediction.spreading import CUT
from treealgo.pruning.estimates import added_errors, subtree_sums, upper_errors
from treealgo.pruning.recount import Summary, described, summaries, unreached
from treealgo.rounding import TIE


class Raising:
    """One pass over a tree, from the leaves up. Its nodes are *places* that keep their numbers.

    For each place, `counts` has the cases of each class that reach it and `own` those that end
    there. `as_leaf` and `as_tree` are its estimated errors if it is cut, and as it stands.
    `limit` has the confidence of those estimates, and its normal quantile.
    """

    def __init__(
        self, tree: Tree, training: Training, factors: Floats, limit: tuple[float, float]
    ) -> None:
        self.tree, self.training, self.limit = tree, training, limit
        self.case_weight = training.sample.schema.costs.case_weight
        self.factors = factors / self.case_weight
        self.y = np.array(training.sample.y, np.int32)
        self.descent = Descent.of(tree, training.sample, learning=True)
        self.acting, self.after = self.descent.acting, self.descent.after
        self.children = derived(tree, child_numbers)
        self.counts, self.own = np.zeros((2, len(self.after), len(factors)))
        self.weight, self.as_leaf, self.as_tree = ([0.0] * len(self.after) for _ in range(3))
        self.divided = False
        self.raised: set[int] = set()
        self.pending: list[tuple[int, Ends, int, int]] = []

    def run(self, reason: str, margin: float, slack: float) -> Tree:
        """A simpler shape wins unless it is worse by more than `margin`."""
        self._settle(0, self.descent.send_all(self.training.sample.weights))
        if not np.allclose(self.counts[0], self.tree.root.counts * self.factors, TIE, 0):
            self.raised.add(0)  # Other rows grew the tree, so every node must be counted again.
        while self.pending:
            place, ends, begin, end = self.pending.pop()
            children = self.children[self.acting[place]]
            largest = self._largest(children, slack)
            leaf = self.as_leaf[place]
            kept = self.as_tree[place] + sum(self.as_tree[child] for child in children)
            is_fork = self.acting[largest] != CUT and begin < end
            raised = self._if_raised(largest, ends, begin, end) if is_fork else leaf
            if leaf * (1 - TIE) <= min(kept, raised) + margin:
                self.acting[place], self.as_tree[place] = CUT, leaf
                self.own[place] = self.counts[place]
            elif raised * (1 - TIE) <= kept + margin:
                self.acting[place] = self.acting[largest]
                self.raised.add(place)
                self._settle(place, self.descent.send(place, *ends.between(begin, end)))
            else:
                self.as_tree[place] = kept
        # Every node now has the figures of these rows, so the tree takes their case weight.
        costs = evolve(self.tree.schema.costs, case_weight=self.case_weight)
        schema = evolve(self.tree.schema, costs=costs)
        return evolve(self.tree, root=self._frozen(reason), schema=schema)

    def _settle(self, top: int, ends: Ends) -> None:
        """Count the rows that have just been sent from `top`, and put its forks up for pruning."""
        below = slice(top, self.after[top])
        self.divided |= ends.divided
        self.own[below] = 0
        sums = add_up(ends.start, self.y[ends.row], ends.weight[:, None], len(self.factors))
        self.own[ends.node] = sums.sum(0) * self.factors
        self.counts[below] = subtree_sums(self.own[below], self.after[below] - top)
        self.weight[below] = self.counts[below].sum(1).tolist()
        self.as_leaf[below] = upper_errors(self.counts[below], *self.limit).tolist()
        self.as_tree[below] = upper_errors(self.own[below], *self.limit).tolist()
        forks = [place for place in self._places(top) if self.acting[place] != CUT]
        begins, stops = (each.tolist() for each in ends.through(np.array(forks, np.int64)))
        self.pending += zip(forks, [ends] * len(forks), begins, stops, strict=True)

    def _largest(self, children: list[int], slack: float) -> int:
        """The heaviest, and the last of those that tie."""
        largest = children[0]
        for child in children:
            if self.weight[child] >= self.weight[largest] * (1 - TIE) - slack:
                largest = child
        return largest

    def _if_raised(self, child: int, ends: Ends, begin: int, end: int) -> float:
        """The estimated errors of a child's subtree, if it took all these pieces."""
        expect_work(4 * (end - begin))
        if not self.divided:  # Its own rows would end where they do now, so only others need go.
            first, last = ends.start[ends.node.searchsorted((child, self.after[child]))].tolist()
            rows = np.concatenate([ends.row[begin:first], ends.row[last:end]])
            weights = np.concatenate([ends.weight[begin:first], ends.weight[last:end]])
            others = self.descent.send(child, rows, weights)
            if not others.divided:
                return self.as_tree[child] + self._added(self.own, others)
        return self._added(self.own[:0], self.descent.send(child, *ends.between(begin, end)))

    def _added(self, before: Floats, ends: Ends) -> float:
        pieces = ends.node, ends.start, ends.row, ends.weight
        return added_errors(before, *pieces, self.y, self.factors, *self.limit)

    def _below(self, place: int) -> list[int]:
        return [] if self.acting[place] == CUT else self.children[self.acting[place]]

    def _places(self, top: int) -> list[int]:
        """The places that are still in use, from `top` down, each before its children."""
        places, stack = [], [top]
        while stack:
            places.append(stack.pop())
            stack += self._below(places[-1])[::-1]
        return places

    def _frozen(self, reason: str) -> AnyNode:
        places, nodes = self._places(0), list(walk(self.tree))
        fresh = self._recounted(places)
        for place in reversed(places):
            node = nodes[place if self.acting[place] == CUT else self.acting[place]]
            if isinstance(node, Fork):
                children = [nodes[child] for child in self._below(place)]
                node = with_children(node, children) if children else node.as_leaf(reason)
            if place in fresh:
                node = described(node, fresh[place], reason)
            nodes[place] = node
        return nodes[0]

    def _recounted(self, places: list[int]) -> dict[int, Summary]:
        """New summaries for the places at and below those where a subtree was raised."""
        moved = self.raised.intersection(places)
        if not moved:
            return {}
        for place in places:
            if place in moved:
                moved.update(self._below(place))
        sample, ordered = self.training.sample, sorted(moved)
        ends = self.descent.send_all(sample.weights)
        fresh = summaries(sample, self.training.criterion, ends, ordered)
        for place in ordered:
            for child in self._below(place):
                if child not in fresh:
                    fresh[child] = unreached(fresh[place])
        return fresh
