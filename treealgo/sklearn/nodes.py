"""A tree's nodes as the arrays of scikit-learn's own `Tree`. They keep their numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED
from sklearn.tree._tree import Tree as TheirTree

from treealgo.arrays import Floats, Ints
from treealgo.criteria import absolute_error
from treealgo.model.schema import Column, Name
from treealgo.model.targets import by_target, class_shares, class_slices
from treealgo.model.tree import Tree, depth, derived, node_arrays
from treealgo.prediction.answers import answers
from treealgo.rounding import VOTE_TOLERANCE
from treealgo.sklearn.forks import NodeRefusal, Split

LOSS_CURE = (
    "scikit-learn always predicts the most probable class. Grow with class_weight or priors in "
    "place of a loss matrix."
)
# SHAP refuses a node of no weight, so one that no row reached gets this part of the lightest's.
_EMPTY = 1e-9
# From scikit-learn 1.10 on, trees can test categories, so each node says what kind of test it has.
_HAS_CATEGORIES = "split_kind" in NODE_DTYPE.names
_SPLIT_LEAF, _SPLIT_NUMERIC = -1, 0


def their_tree(
    tree: Tree,
    splits: Mapping[int, Split],
    positions: Mapping[Name, int],
    values: Floats,
    impurities: Floats,
) -> Any:
    """`positions` places each feature among the columns. `values` is (nodes, targets, classes)."""
    arrays = node_arrays(tree)
    nodes = np.zeros(len(arrays), NODE_DTYPE)
    nodes["left_child"] = nodes["right_child"] = TREE_LEAF
    nodes["feature"] = nodes["threshold"] = TREE_UNDEFINED
    nodes["impurity"] = impurities
    nodes["n_node_samples"] = arrays.rows
    nodes["weighted_n_node_samples"] = _weights(tree, splits)
    if _HAS_CATEGORIES:
        nodes["split_kind"] = np.where(arrays.is_leaf, _SPLIT_LEAF, _SPLIT_NUMERIC)
    forks = list(splits)
    nodes["feature"][forks] = [positions[split.test.feature] for split in splits.values()]
    nodes["threshold"][forks] = [split.threshold for split in splits.values()]
    nodes["left_child"][forks] = [split.left for split in splits.values()]
    nodes["right_child"][forks] = [split.right for split in splits.values()]
    nodes["missing_go_to_left"][forks] = [split.missing_go_to_left for split in splits.values()]

    widths = [1] * values.shape[1]
    if tree.schema.output.kind == "class":
        widths = [len(target.levels) for target in tree.schema.targets]
    # A feature's number of categories is -1 if it holds numbers.
    categories = [np.full(len(positions), -1, np.intp)] if _HAS_CATEGORIES else []
    theirs = TheirTree(len(positions), np.array(widths, np.intp), len(widths), *categories)
    # Unpickling is the only way to give it nodes.
    state = {"max_depth": depth(tree), "node_count": len(nodes), "nodes": nodes, "values": values}
    theirs.__setstate__(state)
    return theirs


def sorted_order(target: Column) -> Ints:
    """The positions of a target's classes, in the ascending order that scikit-learn assumes."""
    return np.array(sorted(range(len(target.levels)), key=target.levels.__getitem__))


def values_of(tree: Tree, tilt: float = 0) -> Floats:
    """What each node predicts: (nodes, entries, 1), or probabilities as (nodes, targets, classes).

    Each class loses the share `tilt` of its probability for every class that comes before it.
    """
    found = derived(tree, answers)
    if tree.schema.output.kind != "class":
        return np.ascontiguousarray(found[:, :, None])
    targets = tree.schema.targets
    values = np.zeros((len(found), len(targets), max(len(target.levels) for target in targets)))
    labels = by_target(_label_positions(tree))
    for number, (target, own) in enumerate(zip(targets, class_slices(targets), strict=True)):
        order = sorted_order(target)
        probabilities = found[:, own][:, order] * (1 - tilt * order)
        _break_ties(tree, probabilities, order.argsort()[labels[number]])
        values[:, number, : len(order)] = probabilities
    return values


def criterion_of(tree: Tree) -> str:
    """The nearest of scikit-learn's criteria, by whose name its pictures head the impurity."""
    if tree.schema.output.kind == "class":
        own = node_arrays(tree).impurity
        is_entropy = np.allclose(own, impurities_of(tree, "entropy"), atol=1e-9) and own.any()
        return "entropy" if is_entropy else "gini"
    is_absolute = tree.algorithm is not None and tree.algorithm.criterion == absolute_error
    return "absolute_error" if is_absolute else "squared_error"


def impurities_of(tree: Tree, criterion: str) -> Floats:
    """Classes have the `criterion`'s impurity. Numbers keep their own, or else their mean loss."""
    arrays = node_arrays(tree)
    if tree.schema.output.kind != "class":
        mean_loss = arrays.risk / np.where(arrays.weight > 0, arrays.weight, 1)
        return np.nan_to_num(np.where(np.isnan(arrays.impurity), mean_loss, arrays.impurity))
    targets = tree.schema.targets
    shares = class_shares(targets, tree.schema.costs.adjusted(arrays.counts))
    parts = entr(shares) / np.log(2) if criterion == "entropy" else shares * (1 - shares)
    impurities: Floats = parts.sum(1) / len(targets)
    return impurities


def _label_positions(tree: Tree) -> Ints:
    labels = node_arrays(tree).prediction
    if labels.dtype == object:
        stranger = next((n for n, label in enumerate(labels) if label not in tree.classes), 0)
        raise NodeRefusal(stranger, "predicts a label that is no class. Refit the tree.")
    return labels


def _break_ties(tree: Tree, probabilities: Floats, labels: Ints) -> None:
    """Where a node's label ties with another, lift it just above, so that argmax finds it."""
    nodes = np.arange(len(labels))
    most = probabilities.max(1)
    is_tie = most - probabilities[nodes, labels] <= 2 * VOTE_TOLERANCE
    if (is_overruled := ~is_tie & node_arrays(tree).is_leaf).any():
        raise NodeRefusal(
            int(is_overruled.argmax()), f"predicts a class that is not its likeliest. {LOSS_CURE}"
        )
    lifted = is_tie & (probabilities.argmax(1) != labels)
    probabilities[nodes[lifted], labels[lifted]] = np.nextafter(most[lifted], np.inf)


def _weights(tree: Tree, splits: Mapping[int, Split]) -> Floats:
    """SHAP needs each fork to weigh what its children do, which an edit may have undone."""
    if tree.schema.costs.prior_factors is None:
        weights = node_arrays(tree).weight.copy()
    else:
        weights = tree.schema.costs.adjusted(node_arrays(tree).counts).sum(1)
    weights[weights <= 0] = _EMPTY * weights[weights > 0].min(initial=1)
    for number, split in reversed(list(splits.items())):  # Children come after their parent.
        weights[number] = weights[split.left] + weights[split.right]
    return weights
