"""The tree as a whole, and the traversals that everything else is built on."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from attrs import field, frozen

from treealgo.errors import ArgumentError
from treealgo.model.nodes import AnyNode, Fork, Leaf, preorder
from treealgo.model.schema import Name, Schema

T = TypeVar("T")


@frozen(repr=False, getstate_setstate=False)
class Tree:
    """A decision tree: frozen nodes, and the schema of the table that it reads.

    `recipe` is the text of the algorithm that grew it, and takes no part in `==`.
    """

    root: AnyNode
    schema: Schema
    recipe: str = field(default="", eq=False)
    _derived: dict[Any, Any] = field(init=False, factory=dict, eq=False)

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels, in the order of counts and probabilities. Empty for regression."""
        return self.schema.classes

    def __repr__(self) -> str:
        shape = f"leaves={leaf_count(self)}, depth={depth(self)}"
        return f"<Tree for {self.schema.target.name!r}: {shape}>"

    def __str__(self) -> str:
        from treealgo.export.text import to_text

        return to_text(self)

    def _repr_svg_(self) -> str:
        from treealgo.export.svg import to_svg

        return to_svg(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self.root, self.schema, self.recipe)


def require_tree(value: object) -> None:
    if not isinstance(value, Tree):
        raise ArgumentError(
            f"Expected a tree, not a {type(value).__name__}. Pass what `grow` returned."
        )


def derived(tree: Tree, compute: Callable[[Tree], T]) -> T:
    """`compute(tree)`, worked out once and kept as long as the tree is."""
    require_tree(tree)
    if compute not in tree._derived:
        tree._derived[compute] = compute(tree)
    result: T = tree._derived[compute]
    return result


def walk(tree: Tree | AnyNode) -> Iterator[AnyNode]:
    """Every node, each before its children. A node's position here is its number."""
    return preorder(_root(tree))


def paths(tree: Tree | AnyNode) -> Iterator[tuple[tuple[int, ...], AnyNode]]:
    """Every node in the order of `walk`, after the branches that lead to it from the root."""
    stack: list[tuple[tuple[int, ...], AnyNode]] = [((), _root(tree))]
    while stack:
        path, node = stack.pop()
        yield path, node
        stack += [((*path, branch), child) for branch, child in enumerate(node.children)][::-1]


def fold(tree: Tree | AnyNode, combine: Callable[[AnyNode, list[T]], T]) -> T:
    """Reduce a tree from the leaves up. `combine` takes a node and its children's results.

    For example, `fold(tree, lambda node, below: 1 + sum(below))` counts the nodes.
    """
    results: list[T] = []
    for node in reversed(list(walk(tree))):
        results.append(combine(node, [results.pop() for _ in node.children]))
    return results[0]


def leaves(tree: Tree | AnyNode) -> Iterator[Leaf]:
    """The leaves, from first to last."""
    return (node for node in walk(tree) if isinstance(node, Leaf))


def leaf_count(tree: Tree | AnyNode) -> int:
    return sum(1 for _ in leaves(tree))


def depth(tree: Tree | AnyNode) -> int:
    """The number of tests on the longest path. A lone root has depth 0."""
    deepest: int = fold(tree, lambda node, below: 1 + max(below, default=-1))
    return deepest


def tested_features(tree: Tree) -> frozenset[Name]:
    """The features that some fork's test or surrogate reads."""
    forks = [node for node in walk(tree) if isinstance(node, Fork)]
    tests = [each.test for fork in forks for each in (fork, *fork.surrogates)]
    return frozenset(test.feature for test in tests)


def _root(tree: Tree | AnyNode) -> AnyNode:
    if isinstance(tree, Leaf | Fork):
        return tree
    require_tree(tree)
    return tree.root
