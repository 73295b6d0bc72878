"""What most pruners have in common: a figure for each node, and cuts where the figures say.

Figures and verdicts are arrays with an entry for each node, in the order of `walk`.
"""

import numpy as np
from attrs import asdict

from treealgo.arrays import Bools, Floats, objects, offsets
from treealgo.contracts import Pruner
from treealgo.errors import ArgumentError
from treealgo.model.arrays import STAY, NodeArrays
from treealgo.model.packing import NO_TEST
from treealgo.model.tree import Tree, child_numbers, derived, node_arrays, with_arrays
from treealgo.pruning.estimates import subtree_sums
from treealgo.pruning.recount import class_factors
from treealgo.rounding import at_most

_AT_A_LEAF = NO_TEST | {"score": np.nan, "missing": STAY, "unseen": STAY, "surrogates": ()}


def cut_where(tree: Tree, verdicts: Bools, reason: str) -> Tree:
    """Make a leaf of each fork whose verdict is true."""
    arrays = node_arrays(tree)
    forks = np.flatnonzero(verdicts & ~arrays.is_leaf)
    if not len(forks):
        return tree
    # A node goes if it lies before the end of some cut fork that comes earlier than it does.
    hidden_until = np.zeros(len(arrays), np.int64)
    hidden_until[forks + 1] = arrays.after[forks]
    kept = np.maximum.accumulate(hidden_until) <= np.arange(len(arrays))
    return with_arrays(tree, keep_nodes(arrays, kept, reason))


def keep_nodes(arrays: NodeArrays, kept: Bools, reason: str) -> NodeArrays:
    """Some of the nodes. A fork with nothing left below it becomes a leaf, for this `reason`."""
    fields = {name: array[kept] for name, array in asdict(arrays, recurse=False).items()}
    if arrays.stats is arrays.counts:
        fields["stats"] = fields["counts"]
    fields["after"] = after = offsets(kept)[fields["after"]]
    new_leaves = (after == np.arange(1, len(after) + 1)) & ~arrays.is_leaf[kept]
    for name, value in (_AT_A_LEAF | {"reason": reason}).items():
        fields[name][new_leaves] = objects([value])
    return NodeArrays(**fields)


def cheapest(tree: Tree, costs: Floats, reason: str, margin: float = 0) -> Tree:
    """From the leaves up, cut each fork that costs no more than its leaves do, plus a margin.

    With no margin, that is the smallest of the subtrees whose leaves cost least.
    """
    children = derived(tree, child_numbers)
    verdicts = np.zeros(len(costs), bool)
    # A node that has had its turn costs what its pruned subtree does, and the others as leaves.
    cost: list[float] = costs.tolist()
    for fork in forks_upwards(tree):
        as_tree = sum(cost[child] for child in children[fork])
        if at_most(cost[fork], as_tree + margin):
            verdicts[fork] = True
        else:
            cost[fork] = as_tree
    return cut_where(tree, verdicts, reason)


def forks_upwards(tree: Tree) -> list[int]:
    """The numbers of the forks, each after all those below it."""
    forks: list[int] = np.flatnonzero(~node_arrays(tree).is_leaf)[::-1].tolist()
    return forks


def over_leaves(tree: Tree, figures: Floats) -> Floats:
    """For each node, the sum of the figures of the leaves below it."""
    arrays = node_arrays(tree)
    return subtree_sums(np.where(arrays.is_leaf, figures, 0.0)[:, None], arrays.after)[:, 0]


def case_factors(tree: Tree, pruner: Pruner) -> Floats:
    """What a case of each class counts for, given the tree's priors and loss."""
    schema = tree.schema
    if not schema.classes:
        raise counts_cases(pruner, "is a regression tree")
    if schema.output.kind != "class":
        raise counts_cases(pruner, f"predicts a {schema.output.kind}")
    if len(schema.targets) > 1:
        raise counts_cases(pruner, "has several targets")
    return class_factors(tree.schema.costs, node_arrays(tree).counts[0])


def counts_cases(pruner: Pruner, fault: str) -> ArgumentError:
    return ArgumentError(
        f"{pruner!r} counts misclassified cases, and this tree {fault}. "
        "Use cost_complexity, cross_validated or reduced_error."
    )


def cases(tree: Tree, pruner: Pruner) -> Floats:
    """The cases of each class at each node, times its factor."""
    factors = case_factors(tree, pruner) / tree.schema.costs.case_weight
    return node_arrays(tree).counts * factors
