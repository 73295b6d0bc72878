"""Laws about the trees that an algorithm grows."""

import copy
import random
from functools import wraps
from typing import Any
from unittest.mock import Mock

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Bools
from treealgo.contracts import Algorithm, LeafModel, Pruner, Splitter, Training
from treealgo.contracts.asking import overrides
from treealgo.contracts.selector import ask_shortlist
from treealgo.contracts.stop import acts
from treealgo.data.sample import Sample
from treealgo.growth import grow
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.tree import Tree, leaves, walk
from treealgo.splitters import subsets, threshold
from treealgo.testing.laws import trees
from treealgo.testing.laws.comparing import differences, require_alike, require_same, shape, unlike
from treealgo.testing.laws.criteria import require_symmetry
from treealgo.testing.laws.law import Inapplicable, Law, close, law
from treealgo.testing.laws.questions import read_root
from treealgo.testing.plain.grower import brute_force
from treealgo.testing.plain.rows import Subset
from treealgo.testing.plain.views import as_features
from treealgo.testing.table import Table, labels_of, relabelled


@law
def repeatability(algorithm: Algorithm, table: Table) -> None:
    """The same table gives the same tree every time."""
    names = "At first", "The second time"
    require_same(table.grow(algorithm), table.grow(algorithm), read_root(algorithm, table), names)


@law
def inputs_untouched(algorithm: Algorithm, table: Table) -> None:
    """Growth leaves the caller's lists and arrays as they were."""
    columns = [*table.X.values(), table.y, table.weights]
    before = [each if each is None or None in each else np.array(each) for each in columns]
    *features, y, weights = given = copy.deepcopy(before)
    X = dict(zip(table.X, features, strict=True))
    grow(X, y, algorithm, weights=weights, kinds=table.kinds)
    for name, old, new in zip([*table.X, "y", "weights"], before, given, strict=True):
        if repr(np.array(old).tolist()) != repr(np.array(new).tolist()):
            raise AssertionError(f"{name} was {old}, and is now {new}.")


def _of_grown_tree(check: trees.TreeLaw, *, prune: bool = True) -> Law:
    """The law that every tree which an algorithm grows passes a check."""

    @wraps(check, assigned=("__name__", "__qualname__", "__doc__"))
    def audit(algorithm: Algorithm, table: Table) -> None:
        algorithm = algorithm if prune else _unpruned(algorithm)
        tree = table.grow(algorithm)
        check(tree, trees.training_rows(tree, algorithm, table.X, table.y, table.weights))

    del audit.__wrapped__  # Or `help` would show the arguments of the check.
    return law(audit)


partition_completeness = _of_grown_tree(trees.partition_completeness)
weight_conservation = _of_grown_tree(trees.weight_conservation)
predictions = _of_grown_tree(trees.predictions)
risk_is_loss = _of_grown_tree(trees.risk_is_loss)
shortlist_honoured = _of_grown_tree(trees.shortlist_honoured, prune=False)
purity = _of_grown_tree(trees.purity)
stopping_honoured = _of_grown_tree(trees.stopping_honoured, prune=False)


@law
def pruning_shrinks(algorithm: Algorithm, table: Table) -> None:
    """Pruning adds no leaf, and no test that the grown tree does not have."""
    if not algorithm.prune:
        raise Inapplicable("The algorithm has no pruner.")
    pruned = table.grow(algorithm)
    grown = table.grow(evolve(algorithm, prune=tuple(map(_Idle, algorithm.prune))))
    known = {node.test for node in walk(grown) if isinstance(node, Fork)}
    new = [node.test for node in walk(pruned) if isinstance(node, Fork) and node.test not in known]
    if new or len(list(leaves(pruned))) > len(list(leaves(grown))):
        raise unlike(f"It adds {new[0] if new else 'leaves'}", grown, pruned, ("Grown", "Pruned"))


@law
def brute_force_agreement(algorithm: Algorithm, table: Table) -> None:
    """Before pruning, `grow` gives the tree that a search of one node at a time does."""
    grown = table.grow(_unpruned(algorithm))
    plain = brute_force(table.X, table.y, algorithm, weights=table.weights, kinds=table.kinds)
    require_same(grown, plain, read_root(algorithm, table), ("grow", "brute_force"))


@law
def row_order(algorithm: Algorithm, table: Table) -> None:
    """The order of the rows does not change the tree."""
    rows = list(range(len(table)))[::-1]
    if len(rows) > 8:
        random.Random(0).shuffle(rows)
    reordered = table.take(rows).grow(algorithm)
    names = "As given", f"In the order {rows}"
    require_same(table.grow(algorithm), reordered, read_root(algorithm, table), names)


@law
def zero_weights(algorithm: Algorithm, table: Table) -> None:
    """A row of weight 0 might as well not be there."""
    weights = table.weights or [1] * len(table)
    counted = evolve(table, weights=weights).take(np.flatnonzero(weights).tolist())
    # A copy of the first row, with the target of the last.
    padded = evolve(table.take([*range(len(table)), 0]), y=[*table.y, table.y[-1]])
    one = counted.grow(algorithm)
    other = evolve(padded, weights=[*weights, 0]).grow(algorithm)
    names = "Without such rows", "With them, and one more"
    require_same(one, other, read_root(algorithm, counted), names)


@law
def relabelled_classes(algorithm: Algorithm, table: Table) -> None:
    """Before pruning, the order of the classes decides nothing but ties within a feature.

    It applies where the criterion is `symmetric`, and no class has a weight, prior or loss.
    """
    require_symmetry(algorithm.criterion)
    if algorithm.class_weight not in (None, "balanced") or algorithm.priors or algorithm.loss:
        raise Inapplicable("The classes have weights, priors or losses of their own.")
    if overrides(leaf_of(algorithm), LeafModel, "forbids"):
        raise Inapplicable("The leaf model forbids candidates, and may tell the classes apart.")
    categorical = _unsorted(algorithm.categorical)
    ordered = _unsorted(algorithm.ordered)
    algorithm = evolve(algorithm, prune=None, categorical=categorical, ordered=ordered)
    labels = labels_of(table)
    renamed = dict(zip(labels, labels[1:] + labels[:1], strict=True))
    one = table.grow(algorithm)
    other = relabelled(table, renamed).grow(algorithm)
    found = list(differences(one, other, lambda node: shape(node) | _test(node)))
    decided = [how for mine, theirs, how in found if not _are_tied(mine, theirs)]
    # Under a leaf budget, a tie in one place changes what is left for the others.
    if decided and not (acts(algorithm.stop, "budget") and len(decided) < len(found)):
        raise unlike(decided[0], one, other, ("As given", f"With the classes renamed {renamed}"))


@law
def monotone_transform(algorithm: Algorithm, table: Table) -> None:
    """Before pruning, only the order of a numeric feature's values decides where rows go.

    It applies where the numeric splitter is a `threshold` with no `min_gap`, and the selector asks
    for no histograms.
    """
    if type(algorithm.numeric) is not threshold or algorithm.numeric.min_gap:
        raise Inapplicable("The numeric splitter reads more than the order of the values.")
    if _reads_histograms(read_root(algorithm, table)):
        raise Inapplicable("The selector reads histograms, which show it the values themselves.")
    one = table.grow(_unpruned(algorithm))
    if all(column.kind != "numeric" for column in one.schema.features):
        raise Inapplicable("No feature is numeric.")
    X = dict(table.X)
    for column in one.schema.features:
        if column.kind == "numeric":
            known = sorted(set(X[column.name]) - {None})
            cubes = {value: (rank - 1.5) ** 3 for rank, value in enumerate(known)}
            X[column.name] = [cubes.get(cell) for cell in X[column.name]]
    other = evolve(table, X=X).grow(_unpruned(algorithm))
    names = "As given", f"With X = {X}"
    require_alike(one, other, lambda node: shape(node) | {"counts": node.counts}, names)


@frozen
class _Idle(Pruner):
    """Keeps the same rows out of growth as another pruner, and then cuts nothing."""

    other: Pruner

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        return tree

    def reserve(self, sample: Sample) -> Bools | None:
        return self.other.reserve(sample)


def _unpruned(algorithm: Algorithm) -> Algorithm:
    return evolve(algorithm, prune=None)


def _unsorted(splitter: Splitter) -> Splitter:
    """Sorting levels by a class's share is a shortcut, and may depend on which class that is."""
    return evolve(splitter, sort=False) if isinstance(splitter, subsets) else splitter


def _reads_histograms(root: Subset) -> bool:
    """Whether the selector asks for any, to make its shortlist."""
    features = as_features([root])
    histograms = Mock(wraps=features._histograms)
    if root.features:
        ask_shortlist(root.algorithm.selector, evolve(features, histograms=histograms))
    return histograms.called


def _test(node: AnyNode) -> dict[str, Any]:
    return {"test": node.test} if isinstance(node, Fork) else {}


def _are_tied(one: AnyNode, other: AnyNode) -> bool:
    if not (isinstance(one, Fork) and isinstance(other, Fork)):
        return False
    return one.test.feature == other.test.feature and close(one.score, other.score, 1e-3)
