"""Survival trees: log-rank splits and Kaplan–Meier leaves, for times that may be censored."""

from typing import Any

import treealgo as ta
from treealgo.stopping import min_leaf_size, min_node_size
from treealgo_survival.curves import kaplan_meier
from treealgo_survival.splitting import log_rank

__all__ = ["kaplan_meier", "log_rank", "survival"]


def survival(
    event: str | int = "event",
    *,
    min_samples_split: int = 6,
    min_samples_leaf: int = 3,
    stop: Any = None,
    **changes: Any,
) -> ta.Algorithm:
    """A log-rank survival tree (Segal, 1988), as scikit-survival's `SurvivalTree` grows it.

    The target is the time, and `predict` gives a survival curve for each row: (rows, times).

    - `event`: the column that holds 1 or true for an event, and 0 or false for a censored time.
    - `min_samples_split`, `min_samples_leaf`: the fewest rows in a fork, and in a branch.
    - `stop`: more stopping rules. `changes` are the other arguments of `cart`.

    >>> X = {"dose": [1, 1, 1, 2, 2, 2], "died": [1, 1, 1, 0, 1, 0]}
    >>> tree = ta.grow(X, [1, 1, 1, 2, 3, 3], survival("died"))
    >>> ta.predict(tree, {"dose": [1, 2]}).tolist()
    [[0.0, 0.0, 0.0], [1.0, 1.0, 0.5]]
    """
    sizes = min_node_size(min_samples_split) | min_leaf_size(min_samples_leaf)
    changes.setdefault("criterion", log_rank(event))
    return ta.cart(stop=sizes if stop is None else sizes | stop, **changes)
