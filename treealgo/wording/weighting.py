"""Whether a tree's figures count rows or weigh them, as its own nodes show."""

import math
from collections.abc import Sequence

from treealgo.model.nodes import AnyNode
from treealgo.model.tree import Tree, derived
from treealgo.rounding import TIE


def is_weighted(tree: Tree) -> bool:
    """Whether some row weighed other than 1. A row that is spread over branches still weighs 1."""
    return any(weight != 1 for weight in _class_weights(tree)) or derived(tree, _has_row_weights)


def has_priors(tree: Tree) -> bool:
    """Whether the probabilities differ from the shares of the class counts."""
    factors = tree.schema.costs.prior_factors or ()
    return any(factor and not _is_close(factor, 1) for factor in factors)


def class_rows(tree: Tree, node: AnyNode) -> Sequence[float] | None:
    """The rows of each class at a node, or `None` if the tree has only their weights."""
    if not tree.classes or derived(tree, _has_row_weights):
        return None
    return _before_class_weights(tree, node)


def total_of(tree: Tree, counts: Sequence[float]) -> float:
    """The sum of some counts. With several targets, those of each add up to it."""
    return sum(counts[: len(tree.schema.targets[0].levels) or None])


def _has_row_weights(tree: Tree) -> bool:
    """Whether some node's figures could not have come from rows that each weigh 1.

    The root does not tell, since weights may have a mean of 1. Below a fork that spreads rows,
    some of them count only in part, and `partial` is the most that can.
    """
    partial = tree.root.rows if _begins_with_fractions(tree) else 0
    stack: list[tuple[AnyNode, int]] = [(tree.root, partial)]
    while stack:
        node, partial = stack.pop()
        counts = _before_class_weights(tree, node)
        total = total_of(tree, counts)
        possible = min(max(total, node.rows - partial), node.rows)
        if not _is_close(total, possible):
            return True
        if not partial and not all(_is_close(count, round(count)) for count in counts):
            return True
        copies = max(sum(child.rows for child in node.children) - node.rows, 0)
        if copies and not partial and not _spreads_whole_rows(tree, node, copies):
            return True
        stack += [(child, partial + copies) for child in node.children]
    return False


def _spreads_whole_rows(tree: Tree, fork: AnyNode, copies: int) -> bool:
    """Whether each child has whole rows of its own, and its share of those that went to all."""
    reached = [child for child in fork.children if child.rows]
    weight = sum(child.weight for child in reached)
    if len(reached) < 2 or not _is_close(weight, fork.weight):
        return True  # A graft has counts from other rows, which tell nothing.
    spread = copies / (len(reached) - 1)
    return all(
        _is_close(
            total_of(tree, _before_class_weights(tree, child)),
            child.rows - spread + spread * child.weight / weight,
        )
        for child in reached
    )


def _begins_with_fractions(tree: Tree) -> bool:
    """Whether the root is light only because it is a subtree, from below a fork that spread rows.

    Had the rows themselves been light, the weight of a case would show it, or else the tree
    would be just as its algorithm left it.
    """
    root = tree.root
    costs = tree.schema.costs
    is_light = root.weight < root.rows and not _is_close(root.weight, root.rows)
    if not is_light or costs.case_weight < 1 or costs.class_weights is not None:
        return False
    return tree.recipe != repr(tree.algorithm)


def _before_class_weights(tree: Tree, node: AnyNode) -> Sequence[float]:
    if not (weights := _class_weights(tree)):
        return node.counts or [node.weight]
    return [count / (weight or 1) for count, weight in zip(node.counts, weights, strict=True)]


def _class_weights(tree: Tree) -> tuple[float, ...]:
    return tree.schema.costs.class_weights or ()


def _is_close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=TIE)
