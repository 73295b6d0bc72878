"""A forest: trees whose answers are averaged, and the draws of rows that they grew on."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Ints
from treealgo.errors import ArgumentError
from treealgo.model.nodes import AnyNode
from treealgo.model.schema import Column, Costs, Name, Schema, with_other_costs
from treealgo.model.tree import Tree, depth, derived, features_read, leaf_count, require_tree
from treealgo.model.versions import FORMAT_VERSION, require_known_version
from treealgo.model.withholding import is_withheld, withhold_text, without_levels

if TYPE_CHECKING:
    from treealgo.contracts.algorithm import Algorithm

T = TypeVar("T")


@frozen
class Bagging:
    """How each tree drew `size` of a table's `rows`, by one of the `seeds`.

    A row may be drawn again if the draws `replace` it. Those that are `unused` had no weight, and
    took no part. The `checksum` tells the table from others, once the trees have grown.
    """

    rows: int
    size: int
    replace: bool
    seeds: tuple[int, ...]
    unused: tuple[int, ...] = ()
    checksum: int = 0

    def counts(self, tree: int) -> Ints:
        """How often a tree drew each row of the table."""
        counts = self.counts_of_used(tree)
        if not self.unused:
            return counts
        return np.insert(counts, np.array(self.unused) - np.arange(len(self.unused)), 0)

    def counts_of_used(self, tree: int) -> Ints:
        """The same, for just the rows that have weight."""
        rows = self.rows - len(self.unused)
        # NumPy promises that raw bits stay the same in every release, and not so its samplers.
        bits = np.random.PCG64(self.seeds[tree])
        if self.replace:
            drawn: Ints = (bits.random_raw(self.size) % np.uint64(rows)).astype(np.int64)
        else:
            drawn = bits.random_raw(rows).argpartition(self.size - 1)[: self.size]
        return np.bincount(drawn, minlength=rows)


def _as_trees(given: Iterable[Tree]) -> tuple[Tree, ...]:
    trees = tuple(given) if isinstance(given, Iterable) else ()
    if not trees:
        raise ArgumentError(f"trees is {given!r:.80}. Give a list of one or more trees.")
    for tree in trees:
        require_tree(tree)
    return trees


@frozen(repr=False, getstate_setstate=False)
class Forest:
    """Some `trees` whose values are averaged. Only they take part in `==`.

    `grow_forest` makes one, and so does `Forest(trees)` from any trees with the same columns,
    levels, classes, output and loss matrix. `schema` describes those.

    `bagging.counts(i)` tells how often tree i drew each training row. A forest that was put
    together by hand cannot know that, so its `bagging` is `None`.

    >>> forest = ta.grow_forest({"x": range(20)}, ["a"] * 10 + ["b"] * 10, trees=5)
    >>> ta.Forest(forest.trees[:2])
    <Forest for 'y': trees=2, leaves=4, depth=1>
    """

    trees: tuple[Tree, ...] = field(converter=_as_trees)
    schema: Schema = field(init=False, eq=False)
    # No argument sets it, so `evolve` cannot pair other trees with these draws.
    bagging: Bagging | None = field(init=False, eq=False, default=None)
    _derived: dict[Any, Any] = field(init=False, eq=False, factory=dict)

    @schema.default
    def _shared_schema(self) -> Schema:
        return _shared([tree.schema for tree in self.trees])

    @cached_property
    def algorithm(self) -> "Algorithm | None":
        """The algorithm that grew every tree, with its draws of features and without their seeds.

        It is `None` if the trees differ in more than their seeds, or if theirs is `None`.
        """
        own = (tree.algorithm for tree in self.trees)
        first, *others = (each and evolve(each, seed=0) for each in own)
        return first if all(each == first for each in others) else None

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels, in the order of probabilities. Empty for regression."""
        return self.schema.classes

    def __repr__(self) -> str:
        leaves = sum(map(leaf_count, self.trees))
        shape = f"trees={len(self.trees)}, leaves={leaves}, depth={max(map(depth, self.trees))}"
        return f"<Forest for {self.schema.target.name!r}: {shape}>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from treealgo.contracts.recipes import recipe_to_save

        # A tree's own pickle would repeat the schema, with other text withheld.
        trees = [(tree.root, tree.schema.costs, recipe_to_save(tree)) for tree in self.trees]
        return _unpickle, (FORMAT_VERSION, saved_forest_schema(self), trees, self.bagging)


def _unpickle(
    version: int, schema: Schema, trees: list[tuple[AnyNode, Costs, str]], bagging: Bagging | None
) -> Forest:
    """Pickles name this function."""
    require_known_version(version)
    whole = [Tree(root, with_costs(schema, costs), recipe) for root, costs, recipe in trees]
    return set_bagging(Forest(whole), bagging)


def with_trees(model: Tree | Forest, trees: Sequence[Tree]) -> Tree | Forest:
    """The reverse of `trees_of`, for trees that were changed but drew the same rows."""
    return set_bagging(Forest(trees), model.bagging) if isinstance(model, Forest) else trees[0]


def set_bagging(forest: Forest, bagging: Bagging | None) -> Forest:
    """Finish making a forest whose trees are known to have grown on these draws, in this order."""
    object.__setattr__(forest, "bagging", bagging)
    return forest


def trees_of(model: Tree | Forest) -> tuple[Tree, ...]:
    return model.trees if isinstance(model, Forest) else (model,)


def read_by_any_tree(model: Tree | Forest) -> frozenset[Name]:
    """The features that a test or a surrogate reads, in any of the trees."""
    return frozenset().union(*(derived(tree, features_read) for tree in trees_of(model)))


def derived_from(forest: Forest, compute: Callable[[Forest], T]) -> T:
    """`compute(forest)`, worked out once and kept as long as the forest is."""
    if compute not in forest._derived:
        forest._derived[compute] = compute(forest)
    result: T = forest._derived[compute]
    return result


def with_costs(schema: Schema, costs: Costs) -> Schema:
    """The schema of one tree. Most share the forest's, however wide the table is."""
    is_same = costs == schema.costs and costs.case_weight == schema.costs.case_weight
    return schema if is_same else with_other_costs(schema, costs)


def saved_forest_schema(forest: Forest) -> Schema:
    """The schema as it is saved: without the values of text columns that no tree reads."""
    return withhold_text(forest.schema, read_by_any_tree(forest))


def _shared(schemas: Sequence[Schema]) -> Schema:
    """Class weights and priors are each tree's own, and are already in its probabilities."""
    first = schemas[0]
    features = first.features
    for number, own in enumerate(schemas):
        for what, is_same in {
            "number of features": len(own.features) == len(features),
            "target or classes": own.targets == first.targets,
            "output": own.output == first.output,
            "loss matrix": own.costs.loss == first.costs.loss,
        }.items():
            if not is_same:
                raise _mismatch(number, what)
        if own.features != features:
            pairs = zip(features, own.features, strict=True)
            features = tuple(_fuller(*pair, number) for pair in pairs)
    return evolve(first, features=features, costs=Costs(loss=first.costs.loss))


def _fuller(known: Column, own: Column, number: int) -> Column:
    """A tree that was saved by itself lacks the levels of the text that it does not read."""
    if known == own or (is_withheld(own) and without_levels(known) == own):
        return known
    if is_withheld(known) and without_levels(own) == known:
        return own
    raise _mismatch(number, f"name, kind or levels of column {own.name!r}")


def _mismatch(number: int, what: str) -> ArgumentError:
    return ArgumentError(
        f"Tree {number} differs from those before it in the {what}, so they cannot be averaged. "
        "Grow them all on one table, with `grow_forest` or with every level and class declared."
    )
