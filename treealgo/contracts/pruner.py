"""A pruner is a pure function from a tree to a tree."""

from collections.abc import Callable, Iterable

from attrs import evolve, frozen

from treealgo.arrays import Bools, Floats
from treealgo.compiling import expect_work
from treealgo.contracts.asking import naming_errors, overrides
from treealgo.contracts.claims import reset_if_outdated
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.leaf_model import LeafModel
from treealgo.contracts.policy import Policy, default_reason
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError, PolicyError
from treealgo.model.tree import Tree, node_arrays, relabelled, require_tree

# In a recipe, this comes before each step that growing the tree again would not repeat.
THEN = "  # then "


@frozen(eq=False)
class Training:
    """What a pruner may want besides the tree. All but `sample` are `None` if they are not known.

    - `sample`: the rows to prune by, encoded in the tree's schema.
    - `criterion`, `leaf`: the criterion that grew the tree, and its leaf model.
    - `regrow(sample)`: repeats on other rows all that led to the tree.
    - `regrow_many(weights)`: does that for each row of `weights`, of shape (trees, rows), in one
      pass. Each tree knows only the levels of the rows that it gave weight.
    """

    sample: Sample
    criterion: Criterion | None = None
    regrow: Callable[[Sample], Tree] | None = None
    regrow_many: Callable[[Floats], Iterable[Tree]] | None = None
    leaf: LeafModel | None = None


class Pruner(Policy):
    """Simplifies a tree. A subclass defines `prune`.

    >>> class to_the_root(ta.contracts.Pruner):
    ...     def prune(self, tree, training):
    ...         return ta.edits.cut(tree, [])
    >>> ta.grow({"x": [1, 2]}, ["a", "b"], ta.cart(prune=to_the_root()))
    <Tree for 'y': leaves=1, depth=0>
    """

    __slots__ = ()
    role = "pruning"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        reset_if_outdated(cls, Pruner, "reason", about=("prune",))

    def __call__(self, tree: Tree) -> Tree:
        """The smaller tree. A pruner that needs rows gets them through `treealgo.prune`."""
        return prune_further(tree, self, None)

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        """The smaller tree. `training` is there if `needs_rows` is true."""
        raise NotImplementedError

    @property
    def needs_rows(self) -> bool:
        """Whether `prune` reads its `training`."""
        return False

    @property
    def reason(self) -> str:
        """Plain words to follow "It is a leaf because". By default they quote the docstring."""
        return default_reason(self, "pruner")

    def reserve(self, sample: Sample) -> Bools | None:
        """The rows to keep out of growth. This pruner then gets those, and no others."""
        return None

    @property
    def _needs_loss(self) -> bool:
        """Whether it goes by the leaf model's loss. An algorithm checks that there is one."""
        return False


def lacks_a_loss(asker: str, model: str) -> ArgumentError:
    return ArgumentError(
        f"{asker} needs a loss, and the leaf model {model} has none. Give it one, as in "
        "`@leaf_model(loss=...)`, or limit the tree with a stopping rule instead."
    )


def reserves_rows(pruner: Pruner) -> bool:
    return overrides(pruner, Pruner, "reserve")


def ask_pruner(tree: Tree, pruner: Pruner, training: Training | None) -> Tree:
    """A pruner's result, held to its contract."""
    if pruner.needs_rows and training is None:
        raise ArgumentError(
            f"{pruner!r} needs rows as well as the tree. Call prune(tree, pruner, X, y)."
        )
    expect_work(len(node_arrays(tree).after) * max(1, len(tree.classes)))
    with naming_errors(pruner):
        result = pruner.prune(tree, training)
    if not isinstance(result, Tree):
        raise PolicyError(f"{pruner!r} returned a {type(result).__name__}. It must return a tree.")
    # A pruner may build its result from bare nodes, which know nothing of how they were grown.
    return relabelled(result, recipe=tree.recipe, algorithm=tree._algorithm)


def prune_further(tree: Tree, pruner: Pruner, training: Training | None) -> Tree:
    """The result of a pruner that the tree's algorithm does not have yet."""
    require_tree(tree)
    result = ask_pruner(tree, pruner, training)
    if tree.algorithm is None or THEN in tree.recipe or reserves_rows(pruner):
        return noted(result, repr(pruner))
    algorithm = evolve(tree.algorithm, prune=(*tree.algorithm.prune, pruner))
    return relabelled(result, recipe=repr(algorithm), algorithm=algorithm)


def noted(tree: Tree, step: str) -> Tree:
    """The tree, with one more step at the end of its recipe."""
    return relabelled(tree, recipe=tree.recipe + THEN + step)
