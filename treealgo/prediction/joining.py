"""A forest's nodes end to end, so that all its trees are flattened and given rows as one."""

import numpy as np
from attrs import fields

from treealgo.arrays import Array, Floats
from treealgo.model.arrays import NodeArrays
from treealgo.model.forest import Forest, derived_from
from treealgo.model.tree import Tree, node_arrays, tree_of_arrays
from treealgo.prediction.answers import answers

# These may have a row of numbers for each node, and none of them says where a row goes.
_NOT_FOR_ROUTING = ("prediction", "probabilities", "counts", "stats")


def joined(model: Tree | Forest) -> Tree:
    """A tree itself, or a forest as one tree with many roots, which is fit only to route rows."""
    return derived_from(model, _join) if isinstance(model, Forest) else model


def joined_answers(forest: Forest) -> Floats:
    """The `answers` of the joined nodes. Each tree has applied its own priors."""
    return np.concatenate([answers(tree) for tree in forest.trees])


def _join(forest: Forest) -> Tree:
    parts = [node_arrays(tree) for tree in forest.trees]
    sizes = np.array([len(part) for part in parts])

    def end_to_end(name: str) -> Array:
        if name in _NOT_FOR_ROUTING:
            return np.empty((sizes.sum(), 0))
        return np.concatenate([getattr(part, name) for part in parts])

    arrays = {each.name: end_to_end(each.name) for each in fields(NodeArrays)}
    arrays["after"] += np.repeat(sizes.cumsum() - sizes, sizes)
    return tree_of_arrays(NodeArrays(**arrays), forest.schema)
