"""The nodes that a reader is shown, in reading order, with what lies below a depth folded away."""

from collections.abc import Callable
from numbers import Integral

import numpy as np
from attrs import frozen

from treealgo.errors import ArgumentError
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.tree import Tree, derived, leaf_count, node_arrays, parents, walk
from treealgo.wording.conditions import branch_texts
from treealgo.wording.values import leaves_text

_MANY_BRANCHES = 200


@frozen(eq=False)
class Shown:
    """A node on show. `number` and `parent` are positions in `walk`; the root's parent is -1.

    `label` is that of the branch that leads here. `folded` marks a fork shown without children.
    """

    node: AnyNode
    number: int
    parent: int
    depth: int
    label: str
    folded: bool

    def folded_text(self) -> str:
        return leaves_text(leaf_count(self.node)) + " folded"


def outline(
    tree: Tree, max_depth: int | None = None, labels: Callable[[Fork], list[str]] = branch_texts
) -> list[Shown]:
    """The nodes down to `max_depth`, in the order of `walk`."""
    if max_depth is not None and not (isinstance(max_depth, Integral) and max_depth >= 0):
        raise ArgumentError(
            f"max_depth is {max_depth!r}. Give a whole number from 0, or None for the whole tree."
        )
    parent_of = derived(tree, parents).tolist()
    depth_of = node_arrays(tree).depths.tolist()
    result = []
    # The labels of the branches that are yet to be shown, with the next one last.
    pending = [""]
    for number, node in enumerate(walk(tree)):
        depth = depth_of[number]
        if max_depth is not None and depth > max_depth:
            continue
        folded = isinstance(node, Fork) and depth == max_depth
        result.append(Shown(node, number, parent_of[number], depth, pending.pop(), folded))
        if isinstance(node, Fork) and not folded:
            pending += reversed(labels(node))
    return result


def auto_depth(tree: Tree, max_nodes: int) -> int:
    """As `depth_within`, but with the root's branches too unless they are very many."""
    return max(depth_within(tree, max_nodes), min(1, depth_within(tree, _MANY_BRANCHES)))


def depth_within(tree: Tree, max_nodes: int) -> int:
    """The greatest depth down to which a tree has at most this many nodes."""
    nodes_down_to = np.bincount(node_arrays(tree).depths).cumsum()
    return int((nodes_down_to <= max_nodes).sum()) - 1
