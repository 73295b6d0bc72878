"""A small tree for each kind of output, all grown on one table with a missing value."""

from functools import cache

import numpy as np

import treealgo as ta

TABLE = {
    "x": [1, 2, 3, 4, 5, 6, 7, None],
    "price": [1.0, 2.0, 9.0, 20.0, 21.0, 22.0, 29.0, 24.0],
    "stock": [8.0, 8.0, 5.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    "sold": ["no", "no", "no", "yes", "yes", "no", "yes", "yes"],
    "size": [1, 1, 2, 3, 3, 3, 3, 3],
}
X = {"x": TABLE["x"]}
TIMES = [time / 10 for time in range(300)]


@ta.leaf_model
def odds(nodes):
    return (nodes.counts[:, 1] + 1) / (nodes.counts[:, 0] + 1)


@ta.leaf_model(outputs=["margin", "<b>"])
def tally(nodes):
    return np.column_stack([nodes.counts[:, 1] - nodes.counts[:, 0], nodes.weight])


@ta.leaf_model(outputs=TIMES, raw=True)
def survival(nodes):
    return [(rows.y[:, None] > TIMES).mean(0) for rows in nodes.raw()]


# The targets, the criterion and the leaf model of each kind.
KINDS = {
    "smoothed": (["sold"], "gini", "laplace"),
    "median": (["price"], "squared_error", "median"),
    "number from classes": (["sold"], "gini", odds),
    "vector from classes": (["sold"], "gini", tally),
    "quantiles": (["price"], "squared_error", "quantile([0.1, 0.9])"),
    "curve": (["price"], "squared_error", survival),
    "several numbers": (["price", "stock"], "squared_error", None),
    "several labels": (["sold", "size"], "gini", None),
}


def training(kind):
    """The `X` and `y` of a kind's tree."""
    targets = KINDS[kind][0]
    return X | {name: TABLE[name] for name in targets}, targets if targets[1:] else targets[0]


@cache
def stump(kind, missing="better_side"):
    _, criterion, leaf = KINDS[kind]
    algorithm = ta.cart(criterion=criterion, leaf=leaf, missing=missing, stop="max_depth(1)")
    return ta.grow(*training(kind), algorithm)
