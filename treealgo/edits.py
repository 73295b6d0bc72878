"""Edits by hand. Each returns a new tree, and leaves the old one as it was.

A *path* lists the branches that lead from the root to a node, as `paths` gives them.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from attrs import evolve

from treealgo.arrays import objects
from treealgo.contracts import Algorithm
from treealgo.contracts.algorithm import side_columns
from treealgo.contracts.pruner import THEN, noted
from treealgo.contracts.recipes import algorithm_of, unknown_algorithm
from treealgo.data.matching import read_sample_like
from treealgo.data.sample import Sample
from treealgo.engine.planting import with_output
from treealgo.engine.weighing import as_training_rows
from treealgo.errors import ArgumentError, suggest
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.conditions import Groups, Surrogate, Test
from treealgo.model.forest import Forest, trees_of, with_costs, with_trees
from treealgo.model.nodes import AnyNode, Fork, Leaf, with_children
from treealgo.model.reasons import CUT, REFIT
from treealgo.model.schema import Column, Name, Schema
from treealgo.model.tree import (
    Tree,
    all_tests,
    fold,
    node_arrays,
    relabelled,
    require_tree,
    tree_of_arrays,
    walk,
)
from treealgo.model.withholding import in_withheld_order, is_withheld
from treealgo.pruning.recount import class_totals, recount
from treealgo.rounding import TIE

__all__ = ["cut", "refit", "rename", "replace", "subtree"]

Model = TypeVar("Model", bound=Tree | Forest)


def subtree(tree: Tree, path: Sequence[int]) -> Tree:
    """Return the tree below the node at `path`, which lists the branches from the root.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> ta.edits.subtree(tree, [0])
    <Tree for 'y': leaves=2, depth=1>
    """
    *_, node = _along(tree, path)
    return noted(evolve(tree, root=node), f"the subtree at {_text(path)}")


def cut(tree: Tree, path: Sequence[int]) -> Tree:
    """Return the tree with a leaf at `path`, which lists the branches from the root.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "b", "c", "c"])
    >>> ta.edits.cut(tree, [0])
    <Tree for 'y': leaves=2, depth=1>
    """
    *above, node = _along(tree, path)
    if isinstance(node, Leaf):
        return tree
    root = _grafted(above, path, node.as_leaf(CUT))
    return noted(evolve(tree, root=root), f"cut at {_text(path)}")


def replace(tree: Tree, path: Sequence[int], new: Tree | AnyNode) -> Tree:
    """Return the tree with `new`, another tree or a node, in place of the node at `path`.

    `new` may know only some of the tree's features, levels and classes, but must predict the same
    kind of value. Every node keeps its counts and its value, so `refit` the result if `new` was
    grown on other rows than those that reach it, or by another leaf model.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"])
    >>> ta.edits.replace(tree, [1], ta.grow({"x": [3, 4]}, ["b", "a"]))
    <Tree for 'y': leaves=3, depth=2>
    """
    *above, _ = _along(tree, path)
    schema = _with_levels_of(new, tree.schema)
    _check_graft(schema, new)
    node = new.root if isinstance(new, Tree) else new
    if isinstance(new, Tree) and new.classes != schema.classes:
        node = _with_classes(new, schema.classes)
    root = _grafted(above, path, node)
    return noted(evolve(tree, root=root, schema=schema), f"another subtree at {_text(path)}")


def refit(
    tree: Tree,
    X: Any,
    y: Any = None,
    *,
    weights: Any = None,
    algorithm: Algorithm | str | None = None,
) -> Tree:
    """Return the same tests, with every node's counts and prediction taken from other rows.

    A node that none of them reaches predicts as its parent does. `X`, `y` and `weights` are as for
    `grow`, and `algorithm` is as for `prune`. An algorithm with another leaf model gives the new
    values, and becomes the tree's. A pruner may give its `training.sample` as `X`.

    >>> tree = ta.grow({"x": [1, 2]}, ["a", "b"])
    >>> [leaf.prediction for leaf in ta.leaves(ta.edits.refit(tree, {"x": [1, 2]}, ["b", "a"]))]
    ['b', 'a']
    """
    algorithm = algorithm_of(tree, algorithm)
    if algorithm is None and (tree.schema.output.model or (tree.recipe and not tree.classes)):
        raise unknown_algorithm(tree)  # Another program grew it, perhaps to predict medians.
    criterion = algorithm.criterion if algorithm else None
    leaf = leaf_of(algorithm) if algorithm else None
    side = side_columns(algorithm) if algorithm else ()
    is_encoded = isinstance(X, Sample)
    sample = X if is_encoded else read_sample_like(tree.schema, X, y, weights=weights, side=side)
    if algorithm and _changes_leaves(tree, algorithm):
        _, then, steps = tree.recipe.partition(THEN)
        tree = relabelled(tree, recipe=repr(algorithm) + then + steps, algorithm=algorithm)
        sample = with_output(sample, leaf_of(algorithm))
    elif leaf and not is_encoded:
        sample = with_output(sample, leaf)
    else:  # A pruner's rows are part of the tree's table, and all its trees share their names.
        sample = evolve(sample, schema=evolve(sample.schema, output=tree.schema.output))
    sample = as_training_rows(sample, algorithm)
    sample = _with_priors(tree, sample)
    every_node = np.ones(len(node_arrays(tree)), bool)
    tree = relabelled(tree, schema=evolve(sample.schema, output=tree.schema.output))
    result = recount(tree, sample, criterion, leaf, every_node, REFIT)
    return noted(result, f"refitted on {len(sample)} rows")


def rename(tree: Model, names: Iterable[Name] | Mapping[Name, Name]) -> Model:
    """Return the tree or forest with other names for its features.

    `names` has one for each column in order, as a pipeline's `get_feature_names_out()` gives them,
    or is a dict from some of the old names to new ones. A policy that names features, such as
    `monotonic`, keeps the old names, so give `refit` or `prune` an `algorithm` with the new.

    >>> tree = ta.grow([[1, 5], [2, 5]], ["a", "b"])
    >>> ta.edits.rename(tree, ["age", "size"]).root.test
    Threshold(feature='age', value=1.5, comparison='<=')
    """
    if not isinstance(tree, Forest):
        require_tree(tree)
    new = _new_names(tree.schema, names)
    features = tuple(evolve(column, name=new[column.name]) for column in tree.schema.features)
    schema = evolve(tree.schema, features=features)
    trees = [_renamed(each, new, schema) for each in trees_of(tree)]
    return cast(Model, with_trees(tree, trees))


def _new_names(schema: Schema, names: Any) -> dict[Name, Name]:
    """The new name of every feature, by its old one."""
    old = [column.name for column in schema.features]
    if isinstance(names, Mapping):
        for name in names.keys() - set(old):
            raise ArgumentError(f"The tree has no feature {name!r}. {suggest(name, old)}")
        names = [names.get(name, name) for name in old]
    if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
        raise ArgumentError(f"names is {names!r:.80}. Give a list, or a dict from old to new.")
    new = [name.item() if isinstance(name, np.generic) else name for name in names]
    if len(new) == len(old) + len(schema.left_out):
        new = [name for position, name in enumerate(new) if position not in schema.left_out]
    if len(new) != len(old):
        raise ArgumentError(
            f"names has {len(new)} entries, and the tree has {len(old)} features. Give one for "
            "each. After a pipeline, they are `pipeline[:-1].get_feature_names_out()`."
        )
    for name in new:
        if type(name) not in (str, int):
            raise ArgumentError(f"names holds {name!r:.80}. Give text or an integer for each.")
    for name, count in Counter(new).items():
        if count > 1:
            raise ArgumentError(f"{count} features would be named {name!r}. Rename all but one.")
    return dict(zip(old, new, strict=True))


def _renamed(tree: Tree, new: Mapping[Name, Name], schema: Schema) -> Tree:
    """Plain thresholds know their features by position, so only the other tests change."""

    def test(old: Test) -> Test:
        return evolve(old, feature=new[old.feature])

    def surrogates(old: Sequence[Surrogate]) -> tuple[Surrogate, ...]:
        return tuple(evolve(each, test=test(each.test)) for each in old)

    arrays = node_arrays(tree)
    arrays = evolve(
        arrays,
        other_test=objects(old and test(old) for old in arrays.other_test),
        surrogates=objects(map(surrogates, arrays.surrogates)),
    )
    own = with_costs(schema, tree.schema.costs)
    return tree_of_arrays(arrays, own, tree.recipe, tree._algorithm)


def _changes_leaves(tree: Tree, algorithm: Algorithm) -> bool:
    if tree.algorithm is None:
        return leaf_of(algorithm)._name != tree.schema.output.model
    return leaf_of(algorithm) != leaf_of(tree.algorithm)


def _along(tree: Tree, path: Sequence[int]) -> list[Any]:
    """The nodes from the root to the end of a path."""
    require_tree(tree)
    if not isinstance(path, list | tuple | range | np.ndarray):
        raise ArgumentError(
            f"path is {path!r:.80}. Give a list of branch numbers from the root, such as [0, 1]."
        )
    nodes = [tree.root]
    for step, branch in enumerate(path):
        children = nodes[-1].children
        if not (isinstance(branch, int | np.integer) and 0 <= branch < len(children)):
            there = f"has branches 0 to {len(children) - 1}" if children else "is a leaf"
            raise ArgumentError(
                f"The path takes branch {branch!r:.80} at depth {step}, where the node {there}. "
                "`paths(tree)` lists those that exist."
            )
        nodes.append(children[branch])
    return nodes


def _text(path: Sequence[int]) -> str:
    return str(list(map(int, path)))


def _grafted(above: list[Fork], path: Sequence[int], node: AnyNode) -> AnyNode:
    for fork, branch in zip(above[::-1], path[::-1], strict=True):
        node = with_children(fork, (*fork.children[:branch], node, *fork.children[branch + 1 :]))
    return node


def _with_levels_of(new: Tree | AnyNode, schema: Schema) -> Schema:
    """A loaded tree lacks the levels of the text columns that it does not test. `new` has some."""
    named: dict[Name, set[Any]] = {}
    for test in all_tests(new):
        named.setdefault(test.feature, set()).update(*getattr(test, "groups", ()))

    def filled(column: Column) -> Column:
        if column.name not in named or not is_withheld(column):
            return column
        if isinstance(new, Tree):
            return evolve(column, levels=new.schema.feature(column.name).levels, withheld_order=())
        levels = tuple(sorted(named[column.name]))
        if column.kind == "ordered":  # A cut names all the levels.
            levels = in_withheld_order(column, levels) or ()
        return evolve(column, levels=levels, withheld_order=())

    return evolve(schema, features=tuple(map(filled, schema.features)))


def _check_graft(schema: Schema, new: Tree | AnyNode) -> None:
    own = new.schema if isinstance(new, Tree) else schema
    columns = {column.name: column for column in schema.features}
    theirs = {column.name: column for column in own.features}
    if own.output != schema.output or _several_targets(own) != _several_targets(schema):
        raise ArgumentError(
            f"The new subtree predicts {_output_text(own)}, and the tree predicts "
            f"{_output_text(schema)}. Grow it on the same targets, with the same leaf model."
        )
    same_task = bool(own.classes) == bool(schema.classes)
    for node in walk(new):
        fits = same_task and len(node.counts) == len(own.classes)
        if not (fits and _is_a_prediction(schema, node.prediction)):
            raise _stranger(f"predicts {node.prediction!r:.80} from {len(node.counts)} classes")
        if isinstance(node, Fork):
            for test in (node.test, *(each.test for each in node.surrogates)):
                _check_test(test, columns.get(test.feature), theirs.get(test.feature))
    if unknown := [label for label in own.classes if label not in schema.classes]:
        raise _stranger(f"has the unknown class {unknown[0]!r}")


def _several_targets(schema: Schema) -> list[Name]:
    """Their names. That of a single target does not matter."""
    return [target.name for target in schema.targets] if len(schema.targets) > 1 else []


def _output_text(schema: Schema) -> str:
    if names := schema.output.names:
        return f"a vector of {names!r:.80}"
    targets = _several_targets(schema)
    return f"a {schema.output.kind}" + (f" for each of {targets!r:.80}" if targets else "")


def _is_a_prediction(schema: Schema, value: Any) -> bool:
    output = schema.output
    if output.kind != "class":
        return bool(np.shape(value) == ((len(output.names),) if output.names else ()))
    labels = value if isinstance(value, tuple) else (value,)
    pairs = zip(labels, schema.targets, strict=False)
    return len(labels) == len(schema.targets) and all(label in own.levels for label, own in pairs)


def _check_test(test: Test, column: Column | None, given: Column | None) -> None:
    if column is None or given is None or column.kind != given.kind:
        raise _stranger(f"tests {test.feature!r}, which the tree lacks or reads otherwise")
    if isinstance(test, Groups) and (unknown := set().union(*test.groups) - set(column.levels)):
        raise _stranger(f"tests {test.feature!r} for the unknown level {min(unknown)!r}")


def _stranger(fault: str) -> ArgumentError:
    return ArgumentError(f"The new subtree {fault}. Grow it on the same columns as the tree.")


def _with_classes(tree: Tree, classes: tuple[Any, ...]) -> AnyNode:
    """The root of a tree, with its counts and probabilities laid out for more classes."""

    def laid_out(figures: tuple[float, ...]) -> tuple[float, ...]:
        by_class = dict(zip(tree.classes, figures, strict=True))
        return tuple(by_class.get(label, 0.0) for label in classes)

    def widened(node: AnyNode, children: list[AnyNode]) -> AnyNode:
        node = with_children(node, children) if isinstance(node, Fork) else node
        stats = laid_out(node.stats) if len(node.stats) == len(node.counts) else node.stats
        probabilities = node.probabilities and laid_out(node.probabilities)
        return evolve(node, counts=laid_out(node.counts), stats=stats, probabilities=probabilities)

    return fold(tree, widened)


def _with_priors(tree: Tree, sample: Sample) -> Sample:
    """The sample, with the factors that turn its own class shares into the tree's priors."""
    costs = sample.schema.costs
    if costs.prior_factors is None:
        return sample
    counts = class_totals(sample)
    wanted = costs.probabilities(node_arrays(tree).counts[0]) * counts.sum()
    factors = np.divide(wanted, counts, out=np.zeros(len(counts)), where=counts > 0)
    if np.allclose(factors, costs.prior_factors, rtol=TIE, atol=0):
        return sample
    costs = evolve(costs, prior_factors=tuple(factors.tolist()))
    return evolve(sample, schema=evolve(sample.schema, costs=costs))
