"""Subtree raising: a fork may give way to its largest child, which then takes all its rows."""

from typing import NamedTuple

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats
from treealgo.contracts import Training
from treealgo.model.tree import Tree, child_numbers, derived, node_arrays, relabelled, with_arrays
from treealgo.prediction.sending import CUT, Ends, Sender
from treealgo.pruning.cutting import keep_nodes
from treealgo.pruning.estimates import Limit, added_errors, subtree_sums, upper_errors
from treealgo.pruning.recount import recount
from treealgo.rounding import TIE, at_most


class _Waiting(NamedTuple):
    """A fork that is yet to be judged. The pieces of `ends` from `begin` to `end` pass it."""

    place: int
    ends: Ends
    begin: int
    end: int


class Raising:
    """One pass over a tree, from the leaves up. Its nodes are *places* that keep their numbers.

    A place applies the test of the node `acting[place]`: its own at first, then perhaps that of a
    child that was raised, or none once it is `CUT`.

    For each place, `counts` has the cases of each class that reach it and `own` those that end
    there. `as_leaf` is its estimated errors if it is cut. `as_tree` is those of its pruned subtree
    once it has been judged, and until then those of its own cases.
    """

    def __init__(self, tree: Tree, training: Training, factors: Floats, limit: Limit) -> None:
        self.tree = tree
        self.training = training
        self.limit = limit
        self.case_weight = training.sample.schema.costs.case_weight
        self.factors = factors / self.case_weight
        self.y = np.array(training.sample.y, np.int32)
        self.sender = Sender(tree, training.sample, learning=True)
        self.acting = self.sender.acting
        self.after = node_arrays(tree).after
        self.children = derived(tree, child_numbers)

        places = len(self.after)
        self.counts = np.zeros((places, len(factors)))
        self.own = np.zeros((places, len(factors)))
        self.weight = [0.0] * places
        self.as_leaf = [0.0] * places
        self.as_tree = [0.0] * places
        self.divided = False
        self.raised: set[int] = set()
        self.waiting: list[_Waiting] = []

    def run(self, reason: str, margin: float, slack: float) -> Tree:
        """A simpler shape wins unless it is worse by more than `margin`."""
        sample = self.training.sample
        self._settle(0, self.sender.send(0, np.arange(len(sample)), sample.weights))
        if not np.allclose(self.counts[0], node_arrays(self.tree).counts[0] * self.factors, TIE, 0):
            self.raised.add(0)  # Other rows grew the tree, so every node must be counted again.
        # Each waiting fork lies above its parent on the stack, so its children have been judged.
        while self.waiting:
            fork = self.waiting.pop()
            place = fork.place
            children = self._below(place)
            largest = self._largest(children, slack)
            leaf = self.as_leaf[place]
            kept = self.as_tree[place] + sum(self.as_tree[child] for child in children)
            can_raise = self.acting[largest] != CUT and fork.begin < fork.end
            raised = self._if_raised(largest, fork) if can_raise else leaf
            if at_most(leaf, min(kept, raised) + margin):
                self.acting[place] = CUT
                self.as_tree[place] = leaf
                self.own[place] = self.counts[place]
            elif at_most(raised, kept + margin):
                self.acting[place] = self.acting[largest]
                self.raised.add(place)
                self._settle(place, self._sent_from(place, fork))
            else:
                self.as_tree[place] = kept
        return self._result(reason)

    def _settle(self, top: int, ends: Ends) -> None:
        """Count the rows that have just been sent from `top`, and put its forks up for pruning."""
        below = slice(top, self.after[top])
        self.divided |= ends.divided
        own = self.own[below]
        cell = (ends.node_of_piece - top) * len(self.factors) + self.y[ends.row]
        own[:] = np.bincount(cell, ends.weight, own.size).reshape(own.shape) * self.factors
        self.counts[below] = subtree_sums(own, self.after[below] - top)
        self.weight[below] = self.counts[below].sum(1).tolist()
        self.as_leaf[below] = upper_errors(self.counts[below], self.limit).tolist()
        self.as_tree[below] = upper_errors(own, self.limit).tolist()
        forks = [place for place in self._places(top) if self.acting[place] != CUT]
        begins, stops = ends.through(np.array(forks, np.int64))
        for place, begin, end in zip(forks, begins.tolist(), stops.tolist(), strict=True):
            self.waiting.append(_Waiting(place, ends, begin, end))

    def _largest(self, children: list[int], slack: float) -> int:
        """The heaviest, and the last of those that tie."""
        largest = children[0]
        for child in children:
            if at_most(self.weight[largest], self.weight[child] + slack):
                largest = child
        return largest

    def _if_raised(self, child: int, fork: _Waiting) -> float:
        """The estimated errors of a child's subtree, if it took all the rows of the fork."""
        _, ends, begin, end = fork
        if not self.divided:  # Its own rows would end where they do now, so only others need go.
            first, last = ends.start[ends.node.searchsorted((child, self.after[child]))].tolist()
            rows = np.concatenate([ends.row[begin:first], ends.row[last:end]])
            weights = np.concatenate([ends.weight[begin:first], ends.weight[last:end]])
            others = self.sender.send(child, rows, weights)
            if not others.divided:
                return self.as_tree[child] + self._added(self.own, others)
        return self._added(self.own[:0], self._sent_from(child, fork))

    def _sent_from(self, top: int, fork: _Waiting) -> Ends:
        rows, weights = fork.ends.between(fork.begin, fork.end)
        return self.sender.send(top, rows, weights)

    def _added(self, before: Floats, ends: Ends) -> float:
        return added_errors(before, ends, self.y, self.factors, self.limit)

    def _below(self, place: int) -> list[int]:
        return [] if self.acting[place] == CUT else self.children[self.acting[place]]

    def _places(self, top: int) -> list[int]:
        """The places that are still in use, from `top` down, each before its children."""
        places = []
        stack = [top]
        while stack:
            places.append(stack.pop())
            stack += self._below(places[-1])[::-1]
        return places

    def _result(self, reason: str) -> Tree:
        """The tree of the places in use, counted again at and below those that were raised."""
        places = np.array(self._places(0))
        kept = np.zeros(len(self.after), bool)
        kept[np.where(self.acting[places] == CUT, places, self.acting[places])] = True
        # Every node will have the figures of these rows, so the tree takes their case weight.
        costs = evolve(self.tree.schema.costs, case_weight=self.case_weight)
        tree = relabelled(self.tree, schema=evolve(self.tree.schema, costs=costs))
        tree = with_arrays(tree, keep_nodes(node_arrays(tree), kept, reason))

        moved = np.zeros(len(self.after), bool)
        for place in self.raised.intersection(places.tolist()):
            moved[place : self.after[place]] = True
        if not moved.any():
            return tree
        training = self.training
        return recount(
            tree, training.sample, training.criterion, training.leaf, moved[places], reason
        )
