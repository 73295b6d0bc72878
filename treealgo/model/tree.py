"""The tree as a whole, and the traversals that everything else is built on."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Floats, Ints
from treealgo.errors import ArgumentError
from treealgo.model.arrays import NodeArrays, children_of, to_arrays, to_nodes
from treealgo.model.conditions import Test
from treealgo.model.nodes import AnyNode, Fork, Leaf, preorder
from treealgo.model.schema import Name, Schema
from treealgo.model.versions import (
    FORMAT_VERSION,
    case_weight_of_version_1,
    has_medians_in_version_1,
    require_known_version,
)
from treealgo.model.withholding import withhold_text

if TYPE_CHECKING:
    from treealgo.contracts.algorithm import Algorithm

T = TypeVar("T")


class _Forms:
    """`_forms` has a tree's "root", its "arrays" or both. It is no field, so attrs never shows it.

    A form is added with `setdefault`, so threads that race to make it all get the same one.
    """

    __slots__ = ("_forms",)
    _forms: dict[str, Any]


@frozen(eq=False, repr=False, getstate_setstate=False)
class Tree(_Forms):
    """A decision tree: frozen nodes from the `root` down, and the `schema` of its table.

    `algorithm` grew it, and `recipe` is the text of that. Neither takes part in `==`, and nor do
    the levels of a text column that no test reads, which saving leaves out.

    A tree may be held as arrays, and then builds its nodes when `root` is first read.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> tree.root.test, tree.classes
    (Threshold(feature='x', value=2.5, comparison='<='), ('a', 'b', 'c'))
    """

    root: AnyNode
    schema: Schema
    recipe: str = ""
    _algorithm: "Algorithm | None" = field(default=None, kw_only=True)
    _derived: dict[Any, Any] = field(init=False, factory=dict)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "_forms", {"root": self.root})
        # Pickles of version 1 call this class, so this is the only place to migrate them.
        if math.isnan(self.schema.costs.case_weight):
            case_weight = case_weight_of_version_1(self.root.rows, self.root.weight)
            costs = evolve(self.schema.costs, case_weight=case_weight)
            model = "median" if has_medians_in_version_1(self.recipe) else ""
            output = evolve(self.schema.output, model=model)
            object.__setattr__(self, "schema", evolve(self.schema, costs=costs, output=output))

    if not TYPE_CHECKING:  # A type checker would take this to allow any attribute.

        def __getattr__(self, name: str) -> Any:
            """Python comes here while the slot `root` is empty, as it is in a tree of arrays."""
            if name != "root":
                return object.__getattribute__(self, name)
            if "root" not in self._forms:
                self._forms.setdefault("root", to_nodes(self._forms["arrays"], self.schema))
            object.__setattr__(self, "root", self._forms["root"])
            return self.root

    @property
    def algorithm(self) -> "Algorithm | None":
        """The algorithm that grew the tree.

        A loaded tree reads it from `recipe`, and has `None` if that names an unknown policy.
        """
        from treealgo.contracts.recipes import read_recipe

        return derived(self, read_recipe) if self._algorithm is None else self._algorithm

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels, in the order of counts and probabilities. Empty for regression."""
        return self.schema.classes

    def __repr__(self) -> str:
        shape = f"leaves={leaf_count(self)}, depth={depth(self)}"
        return f"<Tree for {self.schema.target.name!r}: {shape}>"

    def __str__(self) -> str:
        from treealgo.render.text import to_text

        return to_text(self)

    def _repr_svg_(self) -> str:
        from treealgo.render.svg import to_svg

        return to_svg(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        return self.root == other.root and saved_schema(self) == saved_schema(other)

    def __hash__(self) -> int:
        return hash((self.root, saved_schema(self)))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from treealgo.contracts.recipes import recipe_to_save

        return _unpickle, (FORMAT_VERSION, self.root, saved_schema(self), recipe_to_save(self))


def _unpickle(version: int, root: AnyNode, schema: Schema, recipe: str) -> Tree:
    """Pickles name this function. Those of version 1 have no version, and call `Tree` itself."""
    require_known_version(version)
    return Tree(root, schema, recipe)


def tree_of_arrays(
    arrays: NodeArrays, schema: Schema, recipe: str = "", algorithm: "Algorithm | None" = None
) -> Tree:
    """A tree that is held as arrays. Its nodes are built when `root` is first read."""
    return _tree_of_forms({"arrays": arrays}, schema, recipe, algorithm)


def node_arrays(tree: Tree) -> NodeArrays:
    """The tree as arrays. If it is held as nodes, they are made on first use."""
    require_tree(tree)
    if "arrays" not in tree._forms:
        tree._forms.setdefault("arrays", to_arrays(tree.root, tree.schema))
    arrays: NodeArrays = tree._forms["arrays"]
    return arrays


def with_arrays(tree: Tree, arrays: NodeArrays) -> Tree:
    """A tree of other nodes, with this one's schema, recipe and algorithm."""
    return tree_of_arrays(arrays, tree.schema, tree.recipe, tree._algorithm)


def relabelled(tree: Tree, **changes: Any) -> Tree:
    """As `attrs.evolve` with another `recipe`, `algorithm` or `schema`, but it builds no nodes."""
    labels: dict[str, Any] = {"schema": tree.schema, "recipe": tree.recipe}
    labels |= {"algorithm": tree._algorithm, **changes}
    schema = labels["schema"]
    # The arrays hold positions among the classes and the features, which would change meaning.
    if schema.classes != tree.classes or schema.features != tree.schema.features:
        return evolve(tree, **changes)
    return _tree_of_forms(tree._forms, **labels)


def _tree_of_forms(
    forms: dict[str, Any], schema: Schema, recipe: str, algorithm: "Algorithm | None"
) -> Tree:
    tree = object.__new__(Tree)
    object.__setattr__(tree, "_forms", forms)
    object.__setattr__(tree, "schema", schema)
    object.__setattr__(tree, "recipe", recipe)
    object.__setattr__(tree, "_algorithm", algorithm)
    object.__setattr__(tree, "_derived", {})
    return tree


def require_tree(value: object) -> None:
    if isinstance(value, Tree):
        return
    cure = "Pass what `grow` returned."
    if isinstance(getattr(value, "tree_", None), Tree):
        cure = "Pass the fitted estimator's `.tree_`."
    elif isinstance(getattr(value, "trees", None), tuple):
        cure = "Pass one of its trees, as `forest.trees[i]`."
    elif hasattr(value, "forest_"):
        cure = "Pass the fitted estimator's `.forest_`, or one tree as `.forest_.trees[i]`."
    elif hasattr(value, "fit"):
        cure = (
            "Pass the `.tree_` of a fitted TreeClassifier or TreeRegressor, or convert one of "
            "scikit-learn's trees with `treealgo.sklearn.from_sklearn`."
        )
    raise ArgumentError(f"Expected a tree, not a {type(value).__name__}. {cure}")


def derived(tree: Tree, compute: Callable[[Tree], T]) -> T:
    """`compute(tree)`, worked out once and kept as long as the tree is."""
    if not isinstance(tree, Tree):
        require_tree(tree)
    known = tree._derived
    if compute not in known:
        known[compute] = compute(tree)
    result: T = known[compute]
    return result


def walk(tree: Tree | AnyNode) -> Iterator[AnyNode]:
    """Yield every node of a tree, or from a node down, each before its children.

    A node's position in this order is its number.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> [node.rows for node in ta.walk(tree)]
    [4, 2, 1, 1, 2]
    """
    return preorder(_root(tree))


def paths(tree: Tree | AnyNode) -> Iterator[tuple[tuple[int, ...], AnyNode]]:
    """Yield every node in the order of `walk`, after the branches that lead to it from the root.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> [path for path, node in ta.paths(tree)]
    [(), (0,), (0, 0), (0, 1), (1,)]
    """
    stack: list[tuple[tuple[int, ...], AnyNode]] = [((), _root(tree))]
    while stack:
        path, node = stack.pop()
        yield path, node
        stack += [((*path, branch), child) for branch, child in enumerate(node.children)][::-1]


def fold(tree: Tree | AnyNode, combine: Callable[[AnyNode, list[T]], T]) -> T:
    """Reduce a tree, or a node's subtree, from the leaves up, and return the result of the top.

    `combine` takes a node and the list of its children's results. It meets each node after its
    children, and in no other promised order.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> ta.fold(tree, lambda node, below: 1 + sum(below))
    5
    """
    # Going backwards through `walk`, the results of a node's children are on top, the first last.
    results: list[T] = []
    for node in reversed(list(walk(tree))):
        results.append(combine(node, [results.pop() for _ in node.children]))
    return results[0]


def leaves(tree: Tree | AnyNode) -> Iterator[Leaf]:
    """Yield the leaves of a tree, or those below a node, from first to last.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> [leaf.prediction for leaf in ta.leaves(tree)]
    ['a', 'b', 'c']
    """
    return (node for node in walk(tree) if isinstance(node, Leaf))


def leaf_count(tree: Tree | AnyNode) -> int:
    if isinstance(tree, Leaf | Fork):
        return sum(1 for _ in leaves(tree))
    return int(node_arrays(tree).is_leaf.sum())


def depth(tree: Tree | AnyNode) -> int:
    """Return the number of tests on the longest path down a tree, or from a node. A leaf has 0.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> ta.depth(tree)
    2
    """
    if isinstance(tree, Leaf | Fork):
        return fold(tree, lambda node, below: 1 + max(below, default=-1))
    return int(node_arrays(tree).depths.max())


def child_numbers(tree: Tree) -> list[list[int]]:
    """The numbers of each node's children."""
    after = node_arrays(tree).after.tolist()
    return [children_of(after, node) for node in range(len(after))]


def parents(tree: Tree) -> Ints:
    """The number of each node's parent, and -1 for the root."""
    depths = node_arrays(tree).depths
    size = len(depths)
    # A parent is the last node before its child of those one level up. The root finds place -1.
    place = depths * size + np.arange(size)
    by_level = place.argsort()
    result: Ints = np.append(by_level, -1)[place[by_level].searchsorted(place - size) - 1]
    return result


def altered_weights(tree: Tree) -> Floats:
    """Each node's weight as the criterion saw it: priors and a loss reweigh its sums by class."""
    arrays = node_arrays(tree)
    if not tree.schema.costs.alter_priors:
        return arrays.weight
    is_by_class = [len(stats) == len(tree.classes) for stats in arrays.stats]
    return np.where(is_by_class, [np.sum(stats) for stats in arrays.stats], arrays.weight)


def all_tests(tree: Tree | AnyNode) -> list[Test]:
    """The test of every fork and of every surrogate."""
    if isinstance(tree, Leaf | Fork):
        forks = [node for node in walk(tree) if isinstance(node, Fork)]
        surrogates = [each for fork in forks for each in fork.surrogates]
        return [fork.test for fork in forks] + [each.test for each in surrogates]
    arrays = node_arrays(tree)
    return arrays.tests(tree.schema, ~arrays.is_leaf) + _surrogate_tests(arrays)


def unpacked_tests(tree: Tree) -> list[Test]:
    """As `all_tests`, but without the forks' plain thresholds. No object is made."""
    arrays = node_arrays(tree)
    return [*filter(None, arrays.other_test.tolist()), *_surrogate_tests(arrays)]


def _surrogate_tests(arrays: NodeArrays) -> list[Test]:
    return [each.test for some in filter(None, arrays.surrogates.tolist()) for each in some]


def features_read(tree: Tree) -> frozenset[Name]:
    """The features that some fork's test or surrogate reads."""
    arrays = node_arrays(tree)
    positions = set(arrays.feature[~np.isnan(arrays.threshold)].tolist())
    names = [tree.schema.features[position].name for position in positions]
    return frozenset(names + [test.feature for test in unpacked_tests(tree)])


def saved_schema(tree: Tree) -> Schema:
    """The schema as it is saved: without the values of text columns that no test reads."""
    return withhold_text(tree.schema, derived(tree, features_read))


def _root(tree: Tree | AnyNode) -> AnyNode:
    if isinstance(tree, Leaf | Fork):
        return tree
    require_tree(tree)
    return tree.root
