"""What most pruners have in common: a figure for each node, and cuts where the figures say.

Figures are listed in the order of `walk`.
"""

from collections.abc import Callable, Iterable

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats
from treealgo.contracts import Pruner
from treealgo.engine.totals import altered_priors
from treealgo.errors import ArgumentError
from treealgo.model.nodes import AnyNode, Fork, Leaf, with_children
from treealgo.model.tree import Tree, fold, walk
from treealgo.rounding import TIE


def cut_where(tree: Tree, verdicts: Iterable[object], reason: str) -> Tree:
    """Make a leaf of each fork whose verdict is true. Subtrees that stay whole are shared."""
    wanted = list(verdicts)

    def rebuilt(node: AnyNode, children: list[AnyNode]) -> AnyNode:
        is_cut = wanted.pop()  # `fold` goes backwards through `walk`.
        if isinstance(node, Leaf):
            return node
        return node.as_leaf(reason) if is_cut else with_children(node, children)

    return evolve(tree, root=fold(tree, rebuilt))


def cut_upwards(tree: Tree, is_cut: Callable[[Fork], bool], reason: str) -> Tree:
    """From the leaves up, judge each fork once its children have been pruned."""

    def rebuilt(node: AnyNode, children: list[AnyNode]) -> AnyNode:
        if isinstance(node, Leaf):
            return node
        fork = with_children(node, children)
        return fork.as_leaf(reason) if is_cut(fork) else fork

    return evolve(tree, root=fold(tree, rebuilt))


def cheapest(tree: Tree, costs: Floats, reason: str, margin: float = 0) -> Tree:
    """From the leaves up, cut each fork that costs no more than its leaves do, plus a margin.

    With no margin, that is the smallest of the subtrees whose leaves cost least.
    """
    own: list[float] = costs.tolist()
    verdicts = []

    def cost(node: AnyNode, below: list[float]) -> float:
        as_leaf = own.pop()
        verdicts.append(not below or as_leaf * (1 - TIE) <= sum(below) + margin)
        return as_leaf if verdicts[-1] else sum(below)

    fold(tree, cost)
    return cut_where(tree, reversed(verdicts), reason)


def over_leaves(tree: Tree, figures: Floats) -> Floats:
    """For each node, the sum of the figures of the leaves below it."""
    own: list[float] = figures.tolist()
    sums = []

    def add(node: AnyNode, below: list[float]) -> float:
        figure = own.pop()
        sums.append(sum(below) if below else figure)
        return sums[-1]

    fold(tree, add)
    return np.array(sums[::-1])


def class_factors(tree: Tree, pruner: Pruner) -> Floats:
    """What a case of each class counts for, given the tree's priors and loss."""
    if not tree.classes:
        raise ArgumentError(
            f"{pruner!r} counts misclassified cases, and this is a regression tree. "
            "Use cost_complexity, cross_validated or reduced_error."
        )
    factors = altered_priors(tree.schema.costs, np.array(tree.root.counts))
    return np.ones(len(tree.classes)) if factors is None else factors


def cases(tree: Tree, pruner: Pruner) -> Floats:
    """The cases of each class at each node, times its factor."""
    factors = class_factors(tree, pruner) / tree.schema.costs.case_weight
    counts: Floats = np.array([node.counts for node in walk(tree)], float) * factors
    return counts
