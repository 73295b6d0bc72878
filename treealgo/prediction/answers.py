"""What each node answers, and how a row's weight is shared among children. In `walk` order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.errors import ArgumentError
from treealgo.model.arrays import SPREAD, children_of
from treealgo.model.forest import Forest
from treealgo.model.nodes import AnyNode
from treealgo.model.schema import Schema
from treealgo.model.targets import best_classes, class_shares, class_slices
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


def heaviest_branches(tree: Tree) -> Ints:
    """For each fork that spreads rows, the one branch that they take in `apply`. Others have 0."""
    arrays = node_arrays(tree)
    branches = np.zeros(len(arrays), np.int64)
    spreads = ~arrays.is_leaf & ((arrays.missing == SPREAD) | (arrays.unseen == SPREAD))
    after = arrays.after.tolist() if spreads.any() else []
    for fork in np.flatnonzero(spreads).tolist():
        branches[fork] = heaviest(arrays.weight[children_of(after, fork)].tolist())
    return branches


def require_probabilities(model: Tree | Forest, cure: str) -> None:
    if (output := model.schema.output).kind != "class":
        noun = type(model).__name__.lower()
        what = f"{noun} whose leaves give {output.model}" if model.classes else f"regression {noun}"
        raise ArgumentError(f"A {what} has no class probabilities. {cure}")


def answers(tree: Tree) -> Floats:
    """A row for each node: its class probabilities, its vector, or its one number.

    These are what is averaged for a row that ends at several nodes. A node that no training row
    reached answers as its parent does.
    """
    arrays = node_arrays(tree)
    schema = tree.schema
    if schema.output.kind != "class":
        return arrays.prediction.astype(float).reshape(len(arrays), -1)
    result = class_shares(schema.targets, schema.costs.adjusted(arrays.counts))
    if arrays.probabilities.size:
        result = np.where(np.isnan(arrays.probabilities), result, arrays.probabilities)
    if not result[0].any():
        result[0] = [1 / len(target.levels) for target in schema.targets for _ in target.levels]
    for empty in np.flatnonzero(~result.any(1)):
        result[empty] = result[derived(tree, parents)[empty]]
    return result


def as_values(schema: Schema, answers: Floats) -> Floats:
    """Rows of answers in the shape that a leaf model gives them: a number has no axis."""
    return answers[:, 0] if schema.output.kind == "number" else answers


def decide(tree: Tree, answers: Floats) -> Array:
    """The prediction that each row of answers comes to."""
    schema = tree.schema
    if schema.output.kind != "class":
        return as_values(schema, answers)
    return _labels(tree, best_classes(schema.targets, schema.costs, answers))


def predictions(tree: Tree) -> Array:
    """The prediction of each node."""
    prediction = node_arrays(tree).prediction
    if tree.schema.output.kind != "class":
        return prediction.astype(float)
    return prediction if prediction.dtype == object else _labels(tree, prediction)


def class_array(tree: Tree) -> Array:
    """The labels of every target in turn, in an array that keeps their type."""
    labels: list[Any] = [label for target in tree.schema.targets for label in target.levels]
    types = set(map(type, labels))
    dtype = types.pop() if types in ({bool}, {int}, {float}) else object
    too_wide = dtype is int and max(labels) >= 2**63
    return np.array(labels, np.uint64 if too_wide else dtype)


def _labels(tree: Tree, positions: Ints) -> Array:
    first = [own.start for own in class_slices(tree.schema.targets)]
    labels: Array = derived(tree, class_array).take(positions + first)
    return labels
