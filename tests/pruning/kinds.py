"""An algorithm and a target for each kind of thing that a tree can predict."""

import numpy as np

import treealgo as ta
from tests.pruning.samples import noisy

X, NUMBERS = noisy(0, gaps=0.05, classes=0)
LABELS = noisy(0, gaps=0.05)[1]
CENTRED = NUMBERS - NUMBERS.mean()
TIMES = np.linspace(-2, 3, 300)


@ta.leaf_model(loss=lambda rows, value: value**2 - 2 * value * rows.y)
def step(nodes):
    """The mean, with its squared error less the target's square: never above 0 in training."""
    return nodes.mean


@ta.leaf_model
def size(nodes):
    return nodes.weight


@ta.leaf_model(outputs=["last", "rest"], loss=lambda rows, v: (v[:, 0] - (rows.y == 2)) ** 2)
def last_or_not(nodes):
    return np.stack([nodes.shares[:, -1], 1 - nodes.shares[:, -1]], 1)


def curve_loss(rows, value):
    return ((value - (rows.y[:, None] > TIMES)) ** 2).mean(1)


@ta.leaf_model(outputs=TIMES, raw=True, loss=curve_loss)
def curve(nodes):
    return [np.average(rows.y[:, None] > TIMES, 0, rows.weights) for rows in nodes.raw()]


def classifier(**changes):
    return ta.cart(**{"stop": "pure | max_depth(4)"} | changes)


def regressor(**changes):
    return classifier(criterion="squared_error", **changes)


LOSS = [[0, 1, 4], [1, 0, 1], [2, 1, 0]]
WITH_A_LOSS = {
    "laplace": (classifier(leaf="laplace(loss='log_loss')", priors=[0.2, 0.2, 0.6]), LABELS),
    "costly": (classifier(leaf="m_estimate", loss=LOSS), LABELS),
    "spread": (classifier(leaf="shrinkage(9, loss='brier')", missing="fractional"), LABELS),
    "median": (regressor(leaf="median", missing="fractional"), NUMBERS),
    "monotonic": (regressor(leaf=ta.leaf_models.monotonic({"a": 1, "b": -1})), NUMBERS),
    "step": (regressor(leaf=step), CENTRED),
    "named": (classifier(leaf=last_or_not), LABELS),
    "curve": (regressor(leaf=curve), NUMBERS),
    "numbers": (regressor(), np.stack([NUMBERS, NUMBERS**2], 1)),
    "labels": (classifier(), {"kind": LABELS, "sign": np.where(NUMBERS > 1, "up", "down")}),
}
WITHOUT_A_LOSS = {
    "number of numbers": (regressor(leaf=size), NUMBERS),
    "number of classes": (classifier(leaf=size), LABELS),
}
KINDS = WITH_A_LOSS | WITHOUT_A_LOSS


def rows_of(y, rows):
    return {name: each[rows] for name, each in y.items()} if isinstance(y, dict) else y[rows]
