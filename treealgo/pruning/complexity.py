"""Exact cost-complexity pruning: the least cost of the leaves, plus a price for each."""

import heapq
from itertools import chain
from typing import Literal, TypeAlias, get_args

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Floats
from treealgo.contracts import Pruner, Training, number
from treealgo.criteria.classic import bits
from treealgo.errors import ArgumentError, suggest
from treealgo.leaf_models.losses import ClassLoss
from treealgo.model.tree import Tree, altered_weights, child_numbers, derived, node_arrays
from treealgo.pruning.cutting import cases, cheapest, forks_upwards
from treealgo.pruning.risks import risks
from treealgo.pruning.sequence import Complexities, Subtree, savings
from treealgo.rounding import TIE

Cost: TypeAlias = Literal["risk", "impurity"]
# Forks that are cut together: minus their complexity, the cost they save, and the leaves they add.
Link: TypeAlias = tuple[float, float, int]


def as_cost(on: Cost) -> Cost:
    if not isinstance(on, str) or on not in get_args(Cost):
        raise ArgumentError(f"A leaf has no cost on={on!r:.80}. {suggest(on, get_args(Cost))}")
    return on


@frozen
class cost_complexity(Pruner):
    """The smallest subtree T that minimises R(T) + α·|T| (Breiman et al., 1984).

    R sums the leaves' risk, or with `on="impurity"` their weight × impurity, and is divided by the
    weight of the root. On impurity, `alpha` is scikit-learn's `ccp_alpha`.

    >>> tree = ta.grow({"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"])
    >>> ta.pruning.cost_complexity(0.1)(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    alpha: float = number()
    on: Cost = field(default="risk", converter=as_cost, kw_only=True)

    @property
    def reason(self) -> str:
        return f"pruning found that more leaves here do not repay their cost of {self.alpha:g} each"

    @property
    def _needs_loss(self) -> bool:
        return self.on == "risk"

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        return weakest_links(tree, repr(self), self.on).pruned(self.alpha, repr(self))


@frozen
class entropy_loss(Pruner):
    """The smallest subtree T that minimises Σ Nₜ·Hₜ + α·|T| (Li Hang, 2012).

    Nₜ is the cases of leaf t and Hₜ its entropy in bits, whatever criterion grew the tree.

    >>> tree = ta.grow({"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"])
    >>> ta.pruning.entropy_loss(2)(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    alpha: float = number(most=1e100)

    @property
    def reason(self) -> str:
        return f"pruning found that more leaves here do not save {self.alpha:g} bits each"

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        counts = cases(tree, self)
        n = counts.sum(1)
        entropy = bits(counts / np.where(n > 0, n, 1)[:, None])
        return cheapest(tree, n * entropy + self.alpha, repr(self))


def cost_complexity_path(tree: Tree, *, on: Cost = "risk") -> tuple[Subtree, ...]:
    """List every subtree that `cost_complexity` can give, from α = 0 to the root alone.

    `on` is the cost of a leaf: its "risk", or its weight × "impurity".

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "a", "b"])
    >>> [(each.alpha, each.leaves) for each in ta.pruning.cost_complexity_path(tree)]
    [(0.0, 2), (0.25, 1)]
    """
    return weakest_links(tree, "cost_complexity_path", as_cost(on)).subtrees()


def weakest_links(
    tree: Tree, asker: str, on: Cost = "risk", loss: ClassLoss | None = None
) -> Complexities:
    """The complexities that cutting the weakest link again and again would find, in one pass.

    A fork takes with it the links below that are stronger than it is, the strongest first.
    """
    children = derived(tree, child_numbers)
    cost = leaf_costs(tree, asker, on, loss)
    saved = savings(tree, cost)
    own_saving: list[float] = np.where(np.abs(saved) > TIE * np.abs(cost), saved, 0).tolist()
    prices = [0.0] * len(cost)
    # A fork whose parent has not had its turn has a heap of all the links at and below it.
    heaps: dict[int, list[Link]] = {}
    for fork in forks_upwards(tree):
        below = [heaps.pop(child, []) for child in children[fork]]
        heap, *smaller = sorted(below, key=len, reverse=True)
        for link in chain.from_iterable(smaller):
            heapq.heappush(heap, link)
        saving = own_saving[fork]
        added = len(below) - 1
        while heap and -heap[0][0] * added > saving:
            _, more_saving, more_leaves = heapq.heappop(heap)
            saving += more_saving
            added += more_leaves
        prices[fork] = saving / added
        heapq.heappush(heap, (-prices[fork], saving, added))
        heaps[fork] = heap
    return Complexities.of(tree, cost, prices, 0.0)


def leaf_costs(tree: Tree, asker: str, on: Cost = "risk", loss: ClassLoss | None = None) -> Floats:
    """The cost of each node as a leaf, over the weight of the root."""
    arrays = node_arrays(tree)
    if on == "risk":
        cost = risks(tree, asker, loss)
    else:
        is_unknown = np.isnan(arrays.impurity)
        if arrays.weight[is_unknown].any():
            raise ArgumentError(
                "This tree's criterion gives its nodes no impurity. Prune it with on='risk'."
            )
        cost = altered_weights(tree) * np.where(is_unknown, 0, arrays.impurity)
    shares: Floats = cost / arrays.weight[0]
    return shares
