"""A tree's algorithm, and its recipe: the text of that algorithm.

A grown tree carries the algorithm itself. Saving keeps no code, so a loaded tree has only the
recipe to go by. Steps that growing again would not repeat follow the algorithm as a comment.
"""

from attrs import evolve

from treealgo.contracts.algorithm import Algorithm
from treealgo.contracts.criterion import Described
from treealgo.contracts.pruner import THEN
from treealgo.errors import ArgumentError, TreeAlgoError
from treealgo.model.tree import Tree, derived, relabelled, require_tree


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
        return _with_saved_leaves(Algorithm.of(tree.recipe), tree)
    except TreeAlgoError:
        return None


def _with_saved_leaves(algorithm: Algorithm, tree: Tree) -> Algorithm:
    # A plugin's criterion may have gained a leaf model since a tree with plain leaves was saved.
    own = algorithm.criterion.leaf
    is_newer = own is not None and own._name and not isinstance(own, Described)
    if is_newer and not (algorithm.leaf or tree.schema.output.model):
        return evolve(algorithm, leaf="majority" if tree.classes else "mean")
    return algorithm


def recipe_to_save(tree: Tree) -> str:
    """The recipe, marked if it would be read back as another algorithm than the tree's.

    That happens where a user's own policy has the name of a registered one.
    """
    if tree._algorithm is None or derived(tree, read_recipe) in (None, tree.algorithm):
        return tree.recipe
    algorithm, then, steps = tree.recipe.partition(THEN)
    return f"unregistered({algorithm}){then}{steps}"


def grown_by(tree: Tree, algorithm: Algorithm) -> Tree:
    """The tree as the work of this algorithm."""
    return relabelled(tree, recipe=repr(algorithm), algorithm=algorithm)
