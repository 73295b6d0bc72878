"""How much each feature contributes to a tree."""

import math
from collections.abc import Callable
from functools import partial

from treealgo.contracts import Algorithm, Impurity
from treealgo.contracts.recipes import algorithm_of
from treealgo.errors import ArgumentError, warn
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.schema import Name
from treealgo.model.tree import Tree, altered_weights, child_numbers, derived, node_arrays, walk
from treealgo.rounding import TIE
from treealgo.wording.outputs import output_of

__all__ = ["importances"]


def importances(
    tree: Tree, *, normalize: bool = True, algorithm: Algorithm | str | None = None
) -> dict[Name, float]:
    """Measure every feature's importance, and give them by name, greatest first.

    Each fork credits its feature with its improvement, and the feature of each surrogate with
    improvement × adjusted agreement (Breiman et al. 1984). The improvement is the fall in
    weight × impurity: for gain ratio, that is the information gain. Where missing values were
    set aside, or the criterion has no impurity, it is weight × score. Scores that go below zero
    cannot be added up, so Gini impurity stands in for them, with a warning, or for a tree that
    predicts numbers the loss of its leaf model. If that has no loss, the tree is refused.

    - `tree`: the tree to measure.
    - `normalize`: whether to scale the importances so that they add up to 1.
    - `algorithm`: the one that grew a loaded tree, if its recipe names an unknown policy.

    >>> ta.importances(ta.grow({"a": [0, 0, 0, 0], "b": [1, 2, 3, 4]}, [0, 0, 1, 1]))
    {'b': 1.0, 'a': 0.0}
    """
    forks = [node for node in walk(tree) if isinstance(node, Fork)]
    credit = {column.name: 0.0 for column in tree.schema.features}
    for fork, improvement in zip(forks, _improvements(tree, forks, algorithm), strict=True):
        gained = max(improvement, 0.0)
        credit[fork.test.feature] += gained
        for surrogate in fork.surrogates:
            credit[surrogate.test.feature] += gained * surrogate.adjusted
    total = sum(credit.values()) if normalize and any(credit.values()) else 1.0
    return {name: credit[name] / total for name in sorted(credit, key=lambda name: -credit[name])}


def _improvements(tree: Tree, forks: list[Fork], given: Algorithm | str | None) -> list[float]:
    by_score = _weighted_scores(tree, forks)
    if any(node.impurity is None for node in walk(tree) if node.weight):
        return _default_decreases(tree) if by_score is None else by_score
    by_impurity = _decreases(tree, lambda node: node.impurity or 0.0)
    if by_score is None:
        return by_impurity
    if any(fork.surrogates for fork in forks):
        return by_score
    margin = TIE * max(by_score, default=0.0)
    if all(abs(a - b) <= margin for a, b in zip(by_score, by_impurity, strict=True)):
        return by_impurity
    # With missing values set aside, a split was judged on its known rows. Only its score shows it.
    algorithm = algorithm_of(tree, given)
    if algorithm is None or algorithm.missing.placement != "aside":
        return by_impurity
    return by_score if isinstance(algorithm.criterion, Impurity) else by_impurity


def _weighted_scores(tree: Tree, forks: list[Fork]) -> list[float] | None:
    """Weight × score at each fork, unless the scores are not such as can be added up."""
    scores = [math.nan if fork.score is None else fork.score for fork in forks]
    # Rounding can take a score of zero just below it.
    floor = -TIE * max(map(abs, scores), default=0.0)
    if not all(floor <= score < math.inf for score in scores):
        return None
    weights = altered_weights(tree)[~node_arrays(tree).is_leaf].tolist()
    return [weight * score for weight, score in zip(weights, scores, strict=True)]


def _decreases(tree: Tree, impurity: Callable[[AnyNode], float]) -> list[float]:
    """The fall in weight × impurity at each fork."""
    weights = altered_weights(tree).tolist()
    return [
        sum(
            weights[number] * (impurity(fork) - impurity(child))
            for number, child in zip(numbers, fork.children, strict=True)
            if child.weight
        )
        for fork, numbers in zip(walk(tree), derived(tree, child_numbers), strict=True)
        if numbers
    ]


def _default_decreases(tree: Tree) -> list[float]:
    """The fall in another measure than the criterion's, which a warning names."""
    trouble = (
        "The tree's criterion has no impurity, and its scores cannot be added up, because some "
        "are negative or absent."
    )
    model = output_of(tree).model
    impurity: Callable[[AnyNode], float]
    if tree.schema.output.kind == "class":
        measure = "Gini impurity"
        impurity = partial(_gini, len(tree.schema.targets))
    elif tree.root.risk is not None:
        measure = f"the loss of {model}" if model else "variance"
        impurity = _mean_loss
    else:
        raise ArgumentError(
            f"{trouble} Its leaf model, {model}, has no loss to measure instead. Give the leaf "
            "model a `loss`, or the criterion scores that are never negative."
        )
    warn(f"{trouble} These importances measure the fall in {measure} instead.")
    return _decreases(tree, impurity)


def _gini(targets: int, node: AnyNode) -> float:
    """The mean over the targets, each of which counts all of the node's weight."""
    weight = sum(node.counts) / targets or 1
    return 1 - sum((count / weight) ** 2 for count in node.counts) / targets


def _mean_loss(node: AnyNode) -> float:
    return (node.risk or 0) / (node.weight or 1)
