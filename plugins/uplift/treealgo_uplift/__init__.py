"""Uplift trees: find where a treatment changes the outcome, and predict by how much."""

from typing import Any

import numpy as np
from attrs import evolve

import treealgo as ta
from treealgo.pruning import cross_validated
from treealgo.stopping import no_gain
from treealgo_uplift.arms import Arms, Floats, Task
from treealgo_uplift.leaves import effect, honest
from treealgo_uplift.splitting import effect_variance, min_arm, uplift

__all__ = ["effect", "effect_variance", "effects", "honest", "min_arm", "uplift", "uplift_tree"]


def uplift_tree(
    treatment: str | int = "treatment",
    *,
    control: Any = None,
    task: Task = "classification",
    arm_weight: float = 30,
    seed: int = 0,
    stop: Any = None,
    **changes: Any,
) -> ta.Algorithm:
    """An honest causal tree (Athey and Imbens, 2016), which predicts a treatment's effect.

    Half of a randomised trial grows the tree and prunes it by cross-validation. The other half
    measures the effects. `predict` gives (rows, classes), or (rows,) for a numeric outcome.

    - `treatment`: the column of arms, which is never split on. Every value in it but `control`
      counts as treated. By default that is 0, false or the first level.
    - `task`: "classification", or "regression" for a numeric outcome.
    - `arm_weight`: the least weight of either arm in a branch, in the half that grows the tree.
    - `seed`: what draws the halves and the folds.
    - `stop`: more stopping rules. `changes` are the other arguments of `cart`. The leaves stay
      honest whatever `prune` is.

    >>> X = {"age": [25, 25, 60, 60] * 100, "offer": [0, 1, 0, 1] * 100}
    >>> tree = ta.grow(X, [10, 15, 20, 20] * 100, uplift_tree("offer", task="regression"))
    >>> ta.predict(tree, {"age": [30, 55]}).round(6).tolist()
    [5.0, 0.0]
    """
    rules = min_arm(arm_weight) | no_gain()
    changes.setdefault("criterion", effect_variance(treatment, control=control, task=task))
    # The loss is mostly noise that all subtrees share, so a standard error would hide real effects.
    changes.setdefault("prune", cross_validated(standard_errors=0, seed=seed))
    algorithm = ta.cart(stop=rules if stop is None else rules | stop, **changes)
    return evolve(algorithm, prune=(*algorithm.prune, honest(treatment, seed=seed)))


def effects(tree: ta.Tree, X: Any) -> Floats:
    """For each row of `X`, the effect in its leaf of an uplift `tree`, as `predict` gives it.

    This also reads a tree whose leaves predict the class, as those saved by treealgo 0.1 do.
    There the effect is NaN in a leaf that lacks an arm.

    >>> X = {"age": [1, 1, 1, 1], "treatment": [0, 0, 1, 1]}
    >>> effects(ta.grow(X, list("abbb"), ta.cart(criterion=uplift())), {"age": [1]}).tolist()
    [[-0.5, 0.5]]
    """
    if tree.schema.output.model.partition("(")[0] == effect.__name__:
        return ta.predict(tree, X)
    if not tree.classes or len(tree.root.stats) != 2 * len(tree.classes):
        raise ta.ArgumentError("effects needs a tree that was grown with the criterion uplift.")
    with np.errstate(invalid="ignore"):
        by_node = Arms.effect(np.array([node.stats for node in ta.walk(tree)]))
    by_row: Floats = by_node[ta.apply(tree, X)]
    return by_row
