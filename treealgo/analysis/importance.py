"""How much each feature contributes to a tree or a forest."""

from collections.abc import Callable, Sequence

import numpy as np

from treealgo.arrays import Array, Floats
from treealgo.contracts import Algorithm, Impurity
from treealgo.contracts.recipes import algorithm_of
from treealgo.errors import ArgumentError, warn
from treealgo.model.forest import Forest
from treealgo.model.schema import Name, feature_positions
from treealgo.model.targets import class_shares
from treealgo.model.tree import Tree, altered_weights, node_arrays, parents
from treealgo.rounding import TIE
from treealgo.wording.outputs import output_of

__all__ = ["importances"]


def importances(
    tree: Tree | Forest, *, normalize: bool = True, algorithm: Algorithm | str | None = None
) -> dict[Name, float]:
    """Measure every feature's importance, and give them by name, greatest first.

    Each fork credits its feature with its improvement, and the feature of each surrogate with
    improvement × adjusted agreement (Breiman et al. 1984). The improvement is the fall in
    weight × impurity: for gain ratio, that is the information gain. Where missing values were
    set aside, or the criterion has no impurity, it is weight × score. Scores that go below zero
    cannot be added up, so Gini impurity stands in for them, with a warning, or for a tree that
    predicts numbers the loss of its leaf model. If that has no loss, the tree is refused.

    - `tree`: the tree to measure, or a forest, which gets the mean of its trees' credits.
    - `normalize`: whether to scale the importances so that they add up to 1.
    - `algorithm`: the one that grew a loaded tree, if its recipe names an unknown policy.

    >>> ta.importances(ta.grow({"a": [0, 0, 0, 0], "b": [1, 2, 3, 4]}, [0, 0, 1, 1]))
    {'b': 1.0, 'a': 0.0}
    """
    trees = tree.trees if isinstance(tree, Forest) else [tree]
    with np.errstate(all="ignore"):
        gained = np.maximum(_improvements(trees, algorithm), 0)
    position = feature_positions(tree.schema)
    credit = np.zeros(len(position))
    np.add.at(credit, _at_forks(trees, lambda each: node_arrays(each).feature), gained)
    surrogates = _surrogates(trees)
    for fork in np.flatnonzero(surrogates):
        for surrogate in surrogates[fork]:
            credit[position[surrogate.test.feature]] += gained[fork] * surrogate.adjusted
    credit /= credit.sum() if normalize and credit.any() else len(trees)
    return dict(sorted(zip(position, credit.tolist(), strict=True), key=lambda pair: -pair[1]))


def _at_forks(trees: Sequence[Tree], of_nodes: Callable[[Tree], Array]) -> Array:
    """Some figure of every fork, in one tree after another."""
    return np.concatenate([of_nodes(tree)[~node_arrays(tree).is_leaf] for tree in trees])


def _surrogates(trees: Sequence[Tree]) -> Array:
    return _at_forks(trees, lambda tree: node_arrays(tree).surrogates)


def _improvements(trees: Sequence[Tree], given: Algorithm | str | None) -> Floats:
    """One measure serves all the trees, or their credits could not be added up."""
    by_score = _weighted_scores(trees)
    if any(map(_lacks_impurity, trees)):
        return _default_decreases(trees) if by_score is None else by_score
    by_impurity = _decreases(trees, lambda tree: np.nan_to_num(node_arrays(tree).impurity))
    if by_score is None:
        return by_impurity
    if _surrogates(trees).astype(bool).any():
        return by_score
    if (np.abs(by_score - by_impurity) <= TIE * by_score.max(initial=0)).all():
        return by_impurity
    # With missing values set aside, a split was judged on its known rows. Only its score shows it.
    algorithm = algorithm_of(trees[0], given)
    if algorithm is None or algorithm.missing.placement != "aside":
        return by_impurity
    return by_score if isinstance(algorithm.criterion, Impurity) else by_impurity


def _lacks_impurity(tree: Tree) -> bool:
    arrays = node_arrays(tree)
    return not np.isfinite(arrays.impurity[arrays.weight > 0]).all()


def _weighted_scores(trees: Sequence[Tree]) -> Floats | None:
    """Weight × score at each fork, unless the scores are not such as can be added up."""
    scores = _at_forks(trees, lambda tree: node_arrays(tree).score)
    # Rounding can take a score of zero just below it.
    floor = -TIE * np.abs(scores).max(initial=0)
    if not ((floor <= scores) & (scores < np.inf)).all():
        return None
    weighted: Floats = _at_forks(trees, altered_weights) * scores
    return weighted


def _decreases(trees: Sequence[Tree], impurities: Callable[[Tree], Floats]) -> Floats:
    """The fall in weight × impurity at each fork."""

    def decreases(tree: Tree) -> Floats:
        impurity = impurities(tree)
        child = 1 + np.flatnonzero(node_arrays(tree).weight[1:])
        parent = parents(tree)[child]
        falls = altered_weights(tree)[child] * (impurity[parent] - impurity[child])
        return np.bincount(parent, falls, len(impurity)).astype(float)

    return _at_forks(trees, decreases)


def _default_decreases(trees: Sequence[Tree]) -> Floats:
    """The fall in another measure than the criterion's, which a warning names."""
    trouble = (
        "The tree's criterion has no finite impurity, and its scores cannot be added up, because "
        "some are negative, infinite or absent."
    )
    first = trees[0]
    model = output_of(first).model
    if first.schema.output.kind == "class":
        measure = "Gini impurity"
        impurities = _gini
    elif not np.isnan(node_arrays(first).risk[0]):
        measure = f"the loss of {model}" if model else "variance"
        impurities = _mean_loss
    else:
        raise ArgumentError(
            f"{trouble} Its leaf model, {model}, has no loss to measure instead. Give the leaf "
            "model a `loss`, or the criterion scores that are never negative."
        )
    warn(f"{trouble} These importances measure the fall in {measure} instead.")
    return _decreases(trees, impurities)


def _gini(tree: Tree) -> Floats:
    """The mean over the targets, each of which counts all of the node's weight."""
    targets = tree.schema.targets
    shares = class_shares(targets, node_arrays(tree).counts)
    gini: Floats = 1 - (shares**2).sum(1) / len(targets)
    return gini


def _mean_loss(tree: Tree) -> Floats:
    arrays = node_arrays(tree)
    loss: Floats = np.nan_to_num(arrays.risk) / np.where(arrays.weight > 0, arrays.weight, 1)
    return loss
