"""A pruner from a plain function."""

import numpy as np
from attrs import evolve, frozen

from treealgo.contracts import Pruner, Training
from treealgo.contracts.policy import FromFunction
from treealgo.errors import PolicyError
from treealgo.model.nodes import AnyNode, Fork, Leaf, with_children
from treealgo.model.tree import Tree, fold


@frozen(getstate_setstate=False)
class pruner(FromFunction, Pruner):
    """Make a pruner from a `function` that takes a `Fork`, and says whether to make it a leaf.

    Forks come from the leaves up, each with its children already pruned.

    >>> @ta.pruning.pruner
    ... def saves_under_two_errors(fork):
    ...     return fork.risk - sum(leaf.risk for leaf in ta.leaves(fork)) < 2
    """

    decorator = "pruner"

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        reason = repr(self)

        def pruned(node: AnyNode, children: list[AnyNode]) -> AnyNode:
            if isinstance(node, Leaf):
                return node
            fork = with_children(node, children)
            return fork.as_leaf(reason) if self._verdict(fork) else fork

        return evolve(tree, root=fold(tree, pruned))

    def _verdict(self, fork: Fork) -> bool:
        if not isinstance(verdict := self.function(fork), bool | np.bool_):
            raise PolicyError(
                f"{self!r} returned a {type(verdict).__name__}. "
                "It must return True to make the fork a leaf, or False to keep it."
            )
        return bool(verdict)
