"""The nodes that a reader is shown, in reading order, with what lies below a depth folded away."""

import math
from collections import Counter
from collections.abc import Callable
from numbers import Integral

from attrs import frozen

from treealgo.analysis.clauses import depths
from treealgo.errors import ArgumentError
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.tree import Tree, derived, leaf_count, parents, walk
from treealgo.wording.conditions import branch_texts
from treealgo.wording.values import leaves_text

_MANY_BRANCHES = 200


@frozen(eq=False)
class Item:
    """A node on show. `number` and `parent` are positions in `walk`; the root's parent is -1.

    `label` is that of the branch that leads here. `folded` marks a fork shown without children.
    """

    node: AnyNode
    number: int
    parent: int
    depth: int
    label: str
    folded: bool

    @property
    def is_end(self) -> bool:
        return self.folded or not self.node.children

    def folded_text(self) -> str:
        return leaves_text(leaf_count(self.node)) + " folded"


def outline(
    tree: Tree, max_depth: int | None = None, labels: Callable[[Fork], list[str]] = branch_texts
) -> list[Item]:
    """The nodes down to `max_depth`, in the order of `walk`."""
    if max_depth is not None and not (isinstance(max_depth, Integral) and max_depth >= 0):
        raise ArgumentError(
            f"max_depth is {max_depth!r}. Give a whole number from 0, or None for the whole tree."
        )
    limit = math.inf if max_depth is None else max_depth
    places = zip(derived(tree, depths), derived(tree, parents).tolist(), walk(tree), strict=True)
    items, waiting = [], [""]
    for number, (depth, parent, node) in enumerate(places):
        if depth <= limit:
            folded = isinstance(node, Fork) and depth == limit
            items.append(Item(node, number, parent, depth, waiting.pop(), folded))
            if isinstance(node, Fork) and not folded:
                waiting += labels(node)[::-1]
    return items


def handy_depth(tree: Tree, nodes: int) -> int:
    """As `depth_within`, but with the root's branches too unless they are very many."""
    return max(depth_within(tree, nodes), min(1, depth_within(tree, _MANY_BRANCHES)))


def depth_within(tree: Tree, nodes: int) -> int:
    """The greatest depth down to which a tree has at most this many nodes."""
    sizes = Counter(derived(tree, depths))
    depth, total = 0, 1
    while sizes[depth + 1] and (total := total + sizes[depth + 1]) <= nodes:
        depth += 1
    return depth
