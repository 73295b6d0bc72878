"""Holding one tree to the laws, given the table that it was grown on."""

from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve

from treealgo import pruning, splitters
from treealgo.contracts import Algorithm
from treealgo.contracts.recipes import algorithm_of
from treealgo.model.tree import Tree
from treealgo.testing.laws import trees
from treealgo.testing.laws.law import Inapplicable, broken
from treealgo.testing.plain.routing import Unknown

_NO_SPLITS = splitters.splitter(lambda histogram: ())
# A pruner may give a leaf any reason, and may move rows past what a stopping rule saw.
_SOME_PRUNER = pruning.collapse()


def check_tree(
    tree: Tree, X: Any, y: Any, *, weights: Any = None, algorithm: Algorithm | str | None = None
) -> None:
    """Raise `AssertionError` at the first law that a tree breaks on its training rows.

    `X`, `y` and `weights` are what `tree` was grown on, as for `grow`. `algorithm` is the one that
    grew a loaded tree, if its recipe names an unknown policy. Of a tree that no algorithm grew,
    the laws ask only what is true of every algorithm.

    >>> from treealgo.testing import check_tree
    >>> X, y = {"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]
    >>> check_tree(ta.grow(X, y), X, y)
    """
    __tracebackhide__ = True
    known = algorithm_of(tree, algorithm)
    grown_by = known or _any_algorithm(tree)
    if tree.recipe != repr(grown_by):
        grown_by = evolve(grown_by, prune=(*grown_by.prune, _SOME_PRUNER))
    wanted = [trees.partition_completeness, trees.weight_conservation, trees.purity]
    # An unknown regression may predict a median.
    if known or (tree.classes and not tree.schema.output.model):
        wanted.append(trees.predictions)
    if known:
        wanted.append(trees.risk_is_loss)
    if not grown_by.prune:
        wanted += [trees.stopping_honoured, trees.shortlist_honoured]
    with np.errstate(all="ignore"):
        root = trees.training_rows(tree, grown_by, X, y, weights)
        for law in wanted:
            try:
                with suppress(Inapplicable):
                    law(tree, root)
            except AssertionError as error:
                raise broken(law, error, "") from None


def _any_algorithm(tree: Tree) -> Algorithm:
    """One that promises nothing, so that no leaf's reason can be held against it but `pure()`."""
    return Algorithm(
        criterion="gini" if tree.classes else "squared_error",
        numeric=_NO_SPLITS,
        categorical=_NO_SPLITS,
        ordered=_NO_SPLITS,
        missing=Unknown(),
    )
