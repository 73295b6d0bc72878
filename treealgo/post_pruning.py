"""Pruning a tree that is already grown."""

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from treealgo.contracts import Algorithm, Pruner, Training
from treealgo.contracts.algorithm import pruners, side_columns
from treealgo.contracts.pruner import prune_further, reserves_rows
from treealgo.contracts.recipes import algorithm_of
from treealgo.data.matching import read_sample_like
from treealgo.data.sample import Sample
from treealgo.engine.weighing import as_training_rows
from treealgo.errors import ArgumentError
from treealgo.growth import training_for
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.tree import Tree, require_tree

__all__ = ["prune"]


def prune(
    tree: Tree,
    pruner: Pruner | str | Sequence[Pruner | str],
    X: Any = None,
    y: Any = None,
    *,
    weights: Any = None,
    algorithm: Algorithm | str | None = None,
) -> Tree:
    """Apply a pruner, or several in turn, to a grown `tree`. The tree given is unchanged.

    - `pruner`: a pruner, its registered name, or a list of those.
    - `X`, `y`, `weights`: as for `grow`, if a pruner needs rows. `reduced_error` wants held-out
      rows, and the others want the training rows. `y` may be left out if it is a column of `X`.
    - `algorithm`: the one that grew a loaded tree, if its recipe names an unknown policy.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "a", "b"])
    >>> ta.prune(tree, ta.pruning.cost_complexity(0.3))
    <Tree for 'y': leaves=1, depth=0>
    """
    require_tree(tree)
    steps = pruners(pruner)
    if algorithm is not None or any(map(_needs_training_rows, steps)):
        grown_by = pruning_algorithm(tree, algorithm)
    else:
        grown_by = tree.algorithm
    sample = pruning_sample(tree, X, y, weights, grown_by)
    for step in steps:
        training = None if sample is None else pruning_training(sample, grown_by, step)
        tree = prune_further(tree, step, training)
        grown_by = grown_by and evolve(grown_by, prune=(*grown_by.prune, step))
    return tree


def pruning_algorithm(tree: Tree, given: Algorithm | str | None) -> Algorithm | None:
    """The `given` algorithm or the tree's own, which must have the tree's leaf model."""
    algorithm = algorithm_of(tree, given)
    model = tree.schema.output.model
    if algorithm and model and (other := leaf_of(algorithm)._name) != model:
        raise ArgumentError(
            f"This tree's leaves give {model}, and the algorithm has "
            f"{other or 'no such leaf model'}. Give it the tree's own as `leaf=`, or `refit` first."
        )
    return algorithm


def _needs_training_rows(pruner: Pruner) -> bool:
    """A pruner that reserves rows wants held-out ones instead, which no algorithm has seen."""
    return pruner.needs_rows and not reserves_rows(pruner)


def pruning_sample(
    tree: Tree, X: Any, y: Any, weights: Any, algorithm: Algorithm | None
) -> Sample | None:
    """The rows that were given, if any, read as the tree's own were."""
    if X is None and y is None and weights is None:
        return None
    if X is None:
        raise ArgumentError("X is missing. Give it with y.")
    side = side_columns(algorithm) if algorithm else ()
    return read_sample_like(tree.schema, X, y, weights=weights, side=side)


def pruning_training(sample: Sample, algorithm: Algorithm | None, pruner: Pruner) -> Training:
    """What the pruner is shown of those rows."""
    if not reserves_rows(pruner):  # These are training rows, so growth's rules hold.
        sample = as_training_rows(sample, algorithm)
    if algorithm is None:
        return Training(sample)
    return training_for(sample, algorithm, len(algorithm.prune), None)
