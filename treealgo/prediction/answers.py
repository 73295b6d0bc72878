"""What each node answers, and how a row's weight is shared among children. In `walk` order."""

from collections.abc import Sequence

import numpy as np

from treealgo.arrays import Array, Floats
from treealgo.model.nodes import AnyNode
from treealgo.model.tree import Tree, derived, node_arrays, parents
from treealgo.rounding import at_most


def heaviest(weights: Sequence[float]) -> int:
    """The position of the greatest weight: the earliest, if several are equal."""
    most = max(weights)
    return next(branch for branch, weight in enumerate(weights) if at_most(most, weight))


def branch_shares(children: Sequence[AnyNode]) -> list[float]:
    """The part of a spread row that each child gets."""
    total = sum(child.weight for child in children)
    return [child.weight / total if total else 1 / len(children) for child in children]


def answers(tree: Tree) -> Floats:
    """A row for each node: its class probabilities, or its one predicted number.

    A node that no training row reached answers as its parent does.
    """
    arrays = node_arrays(tree)
    if not tree.classes:
        return arrays.prediction.astype(float)[:, None]
    result = tree.schema.costs.probabilities(arrays.counts)
    if not result[0].any():
        result[0] = 1 / len(tree.classes)
    for empty in np.flatnonzero(~result.any(1)):
        result[empty] = result[derived(tree, parents)[empty]]
    return result


def class_array(tree: Tree) -> Array:
    """The classes, in an array that keeps their type."""
    types = set(map(type, tree.classes))
    dtype = types.pop() if types in ({bool}, {int}, {float}) else object
    too_wide = dtype is int and max(tree.classes) >= 2**63
    return np.array(tree.classes, np.uint64 if too_wide else dtype)


def predictions(tree: Tree) -> Array:
    """The prediction of each node."""
    prediction = node_arrays(tree).prediction
    if not tree.classes:
        return prediction.astype(float)
    return prediction if prediction.dtype == object else class_array(tree).take(prediction)
