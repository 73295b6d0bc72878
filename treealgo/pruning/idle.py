"""Pruners that remove the splits which change nothing."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, offsets
from treealgo.contracts import Pruner, Training, number
from treealgo.model.tree import Tree, derived, node_arrays, parents
from treealgo.prediction.answers import answers
from treealgo.pruning.cutting import cut_where, over_leaves
from treealgo.pruning.risks import risks
from treealgo.rounding import TIE, at_most

# Nothing is known of the scale of a leaf model's values, so they may differ by so many floats.
_LAST_DIGITS = 4


@frozen(kw_only=True)
class collapse(Pruner):
    """Cut each fork whose leaves save no training risk (Quinlan, 1993).

    With a `slack`, it also cuts the forks that save no more than so many cases.

    >>> tree = ta.grow({"x": [1, 1, 1, 2]}, ["a", "a", "b", "a"])
    >>> ta.pruning.collapse()(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    slack: float = number(0, kw_only=True)

    _needs_loss = True

    @property
    def reason(self) -> str:
        return "splitting it did not reduce the errors on the training rows"

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        risk = risks(tree, repr(self))
        slack = self.slack * tree.schema.costs.case_weight
        return cut_where(tree, at_most(risk, over_leaves(tree, risk) + slack), repr(self))


@frozen
class merge_alike(Pruner):
    """Cut each fork whose leaves all predict what it does, so that no prediction changes.

    Where a leaf model gives probabilities of its own, as `laplace` does, those must agree too.

    >>> tree = ta.grow({"x": [1, 1, 1, 2]}, ["a", "a", "b", "a"])
    >>> ta.pruning.merge_alike()(tree)
    <Tree for 'y': leaves=1, depth=0>
    """

    @property
    def reason(self) -> str:
        return "all the leaves below it made the same prediction"

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        # A fork goes if no node differs from its parent from the fork's first child to its end.
        differing_before = offsets(~_agrees_with_parent(tree))
        verdicts = differing_before[node_arrays(tree).after] == differing_before[1:]
        return cut_where(tree, verdicts, repr(self))


def _agrees_with_parent(tree: Tree) -> Bools:
    arrays = node_arrays(tree)
    output = tree.schema.output
    above = derived(tree, parents)
    if output.kind == "class" and not arrays.probabilities.size:
        agrees = arrays.prediction == arrays.prediction[above]
    else:
        values = derived(tree, answers)
        slack = _LAST_DIGITS * np.spacing(np.abs(values))
        if output.kind == "number" and not output.model:  # A mean rounds as its rows spread.
            variance = arrays.risk / np.where(arrays.weight > 0, arrays.weight, np.inf)
            slack = TIE * np.sqrt(variance)[:, None]
        agrees = np.abs(values - values[above]) <= slack[above]
    in_all: Bools = agrees.reshape(len(arrays), -1).all(1)
    return in_all
