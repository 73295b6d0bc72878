"""Pruning a tree that is already grown, and the table of its subtrees."""

from collections.abc import Sequence
from functools import partial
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
from treealgo.pruning import Subtree, complexity_pass, cross_validated
from treealgo.pruning.complexity import weakest_links

__all__ = ["cp_table", "prune"]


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
        grown_by = _algorithm(tree, algorithm)
    else:
        grown_by = tree.algorithm
    sample = _sample(tree, X, y, weights, grown_by)
    for step in steps:
        training = None if sample is None else _training(sample, grown_by, step)
        tree = prune_further(tree, step, training)
        grown_by = grown_by and evolve(grown_by, prune=(*grown_by.prune, step))
    return tree


def cp_table(
    tree: Tree,
    X: Any = None,
    y: Any = None,
    *,
    weights: Any = None,
    folds: int = 10,
    seed: int = 0,
    loss: str | None = None,
    algorithm: Algorithm | str | None = None,
) -> tuple[Subtree, ...]:
    """The nested subtrees of a `tree`, from the root alone to the largest, as rpart lists them.

    They are those of `complexity_pass` if that pruned the tree, and otherwise of `cost_complexity`.

    - `X`, `y`, `weights`: the training rows, as for `grow`. Given those, each subtree also has the
      risk that `cross_validated` finds for it. `y` may be left out if it is a column of `X`.
    - `folds`, `seed`: the number of folds of that cross-validation, and what draws them.
    - `loss`: "brier", "log_loss" or "misclassification", in place of the leaf model's loss. The
      subtrees are then those of `cost_complexity` by that loss.
    - `algorithm`: the one that grew a loaded tree, if its recipe names an unknown policy.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "a", "b"])
    >>> [(row.cp, row.splits, row.rel_error) for row in ta.cp_table(tree)]
    [(1.0, 0, 1.0), (0.0, 1, 0.0)]
    """
    grown_by = _algorithm(tree, algorithm)
    validation = cross_validated(folds=folds, seed=seed, loss=loss)
    steps = grown_by.prune if grown_by else ()
    passes = [each.complexities for each in steps if isinstance(each, complexity_pass)]
    exact = partial(weakest_links, asker="cp_table", loss=validation.loss)
    complexities = passes[-1] if passes and loss is None else exact
    if (sample := _sample(tree, X, y, weights, grown_by)) is None:
        return complexities(tree).subtrees()[::-1]
    earlier = [each for each in steps if not isinstance(each, cross_validated)]
    training = _training(sample, grown_by and evolve(grown_by, prune=earlier), validation)
    return validation.appraised(tree, training, complexities)[::-1]


def _algorithm(tree: Tree, given: Algorithm | str | None) -> Algorithm | None:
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


def _sample(tree: Tree, X: Any, y: Any, weights: Any, algorithm: Algorithm | None) -> Sample | None:
    if X is None and y is None and weights is None:
        return None
    if X is None:
        raise ArgumentError("X is missing. Give it with y.")
    side = side_columns(algorithm) if algorithm else ()
    return read_sample_like(tree.schema, X, y, weights=weights, side=side)


def _training(sample: Sample, algorithm: Algorithm | None, pruner: Pruner) -> Training:
    if not reserves_rows(pruner):  # These are training rows, so growth's rules hold.
        sample = as_training_rows(sample, algorithm)
    if algorithm is None:
        return Training(sample)
    return training_for(sample, algorithm, len(algorithm.prune), None)
