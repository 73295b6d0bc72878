"""A tree's algorithm, and its recipe: the text of that algorithm.

A grown tree carries the algorithm itself. Saving keeps no code, so a loaded tree has only the
recipe to go by. Steps that growing again would not repeat follow the algorithm as a comment.
"""

from attrs import evolve

from treealgo.contracts.algorithm import Algorithm
from treealgo.contracts.policy import blaming
from treealgo.contracts.pruner import Pruner, Training
from treealgo.errors import ArgumentError, PolicyError, TreeAlgoError
from treealgo.model.tree import Tree, derived, require_tree

_THEN = "  # then "


def algorithm_of(tree: Tree, given: Algorithm | str | None = None) -> Algorithm | None:
    """The `given` algorithm, or else the tree's own, for a job whose result depends on it.

    It is `None` for a tree that no algorithm grew: one made by hand, or converted.
    """
    require_tree(tree)
    if given is not None:
        return Algorithm.of(given)
    if tree.algorithm is None and "Algorithm(" in tree.recipe:
        raise unknown_algorithm(tree)
    return tree.algorithm


def unknown_algorithm(tree: Tree) -> ArgumentError:
    return ArgumentError(
        "This needs the algorithm that grew the tree, and the tree's recipe names none that is "
        f"installed: {tree.recipe!r:.300}. Pass it as `algorithm=`, or install its plugins."
    )


def read_recipe(tree: Tree) -> Algorithm | None:
    """The algorithm that the recipe describes, unless some part has no registered name."""
    try:
        return Algorithm.of(tree.recipe)
    except TreeAlgoError:
        return None


def recipe_to_save(tree: Tree) -> str:
    """The recipe, marked if it would be read back as another algorithm than the tree's.

    That happens where a user's own policy has the name of a registered one.
    """
    if derived(tree, read_recipe) in (None, tree.algorithm):
        return tree.recipe
    algorithm, then, steps = tree.recipe.partition(_THEN)
    return f"unregistered({algorithm}){then}{steps}"


def grown_by(tree: Tree, algorithm: Algorithm) -> Tree:
    """The tree as the work of this algorithm."""
    return evolve(tree, recipe=repr(algorithm), algorithm=algorithm)


def noted(tree: Tree, step: str) -> Tree:
    """The tree, with one more step at the end of its recipe."""
    return evolve(tree, recipe=tree.recipe + _THEN + step)


def pruned(tree: Tree, pruner: Pruner, training: Training | None) -> Tree:
    """A pruner's result, held to its contract."""
    if pruner.needs_rows and training is None:
        raise ArgumentError(
            f"{pruner!r} needs rows as well as the tree. Call prune(tree, pruner, X, y)."
        )
    with blaming(pruner):
        result = pruner.prune(tree, training)
    if not isinstance(result, Tree):
        raise PolicyError(f"{pruner!r} returned a {type(result).__name__}. It must return a tree.")
    # A pruner may build its result from bare nodes, which know nothing of how they were grown.
    return evolve(tree, root=result.root, schema=result.schema)


def pruned_later(tree: Tree, pruner: Pruner, training: Training | None) -> Tree:
    """The result of a pruner that the tree's algorithm does not have yet."""
    require_tree(tree)
    algorithm = tree.algorithm
    result = pruned(tree, pruner, training)
    if algorithm is None or _THEN in tree.recipe or pruner.overrides(Pruner, "reserve"):
        return noted(result, repr(pruner))
    return grown_by(result, evolve(algorithm, prune=(*algorithm.prune, pruner)))
