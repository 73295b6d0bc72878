"""The risk of each node as a leaf: its training rows' loss, by its leaf model or by name."""

from typing import Any

import numpy as np

from treealgo.arrays import Floats
from treealgo.contracts.pruner import lacks_a_loss
from treealgo.errors import ArgumentError
from treealgo.leaf_models.losses import ClassLoss, as_class_loss, losses_by_class
from treealgo.model.tree import Tree, derived, node_arrays
from treealgo.prediction.answers import answers


def as_loss(name: Any) -> ClassLoss | None:
    """`None` stands for the leaf model's own loss."""
    return None if name is None else as_class_loss(name)


def risks(tree: Tree, asker: str, loss: ClassLoss | None = None) -> Floats:
    """Those that the tree stores, unless a `loss` is named. An error names the `asker`."""
    arrays = node_arrays(tree)
    schema = tree.schema
    if loss is None:
        if np.isnan(arrays.risk).any():
            raise lacks_a_loss(asker, schema.output.model or "of this tree")
        return arrays.risk
    require_classes(tree, loss)
    by_class = losses_by_class(loss, derived(tree, answers), schema.targets, schema.costs)
    risk: Floats = (schema.costs.adjusted(arrays.counts) * by_class).sum(1)
    return risk


def require_classes(tree: Tree, loss: ClassLoss) -> None:
    if (kind := tree.schema.output.kind) != "class":
        raise ArgumentError(
            f"loss={loss!r} judges class probabilities, and this tree predicts a {kind}. "
            "Drop it, and the leaf model's own loss applies."
        )
