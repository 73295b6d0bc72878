"""Pruners that remove the splits which change nothing."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, offsets
from treealgo.contracts import Pruner, Training, number
from treealgo.model.tree import Tree, derived, node_arrays, parents
from treealgo.pruning.cutting import cut_where, over_leaves
from treealgo.rounding import TIE, at_most


@frozen(kw_only=True)
class collapse(Pruner):
    """Cut each fork whose leaves save no training risk (Quinlan, 1993).

    With a `slack`, it also cuts the forks that save no more than so many cases.

    >>> tree = ta.grow({"x": [1, 1, 1, 2]}, ["a", "a", "b", "a"])
    >>> ta.pruning.collapse()(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    slack: float = number(0, kw_only=True)

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        risk = node_arrays(tree).risk
        slack = self.slack * tree.schema.costs.case_weight
        return cut_where(tree, at_most(risk, over_leaves(tree, risk) + slack), repr(self))


@frozen
class merge_alike(Pruner):
    """Cut each fork whose leaves all predict what it does, so that no prediction changes.

    >>> tree = ta.grow({"x": [1, 1, 1, 2]}, ["a", "a", "b", "a"])
    >>> ta.pruning.merge_alike()(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        # A fork goes if no node differs from its parent from the fork's first child to its end.
        differing_before = offsets(~_agrees_with_parent(tree))
        verdicts = differing_before[node_arrays(tree).after] == differing_before[1:]
        return cut_where(tree, verdicts, repr(self))


def _agrees_with_parent(tree: Tree) -> Bools:
    """Numbers agree up to rounding, on the scale of the parent's standard deviation."""
    arrays = node_arrays(tree)
    above = derived(tree, parents)
    agrees: Bools = arrays.prediction == arrays.prediction[above]
    if not tree.classes:
        deviation = np.sqrt(arrays.risk / np.where(arrays.weight > 0, arrays.weight, np.inf))
        agrees |= np.abs(arrays.prediction - arrays.prediction[above]) <= TIE * deviation[above]
    return agrees
