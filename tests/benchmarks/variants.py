"""Times the variants that scikit-learn has too, and prints the table for docs/performance.md."""

from functools import partial

import numpy as np
from sklearn.tree import DecisionTreeRegressor, ExtraTreeClassifier
from timing import fitted, grown, race, row, shown

import treealgo as ta

RUNS = 15


@ta.splitters.cut_points
def anywhere(ranges):
    return ranges.lowest + ranges.random(0, 1)[:, 0] * (ranges.highest - ranges.lowest)


def cases():
    random = np.random.default_rng(0)
    X = random.normal(size=(10_000, 20))
    Y = X[:, :3] + random.normal(size=(10_000, 3))
    label = Y[:, 0] + X[:, 1] * X[:, 2] > 0
    squares = {"criterion": "squared_error", "stop": "max_depth(10)"}
    return {
        "a user's random cuts, 1,000 × 20, full tree": (
            (X[:1000], label[:1000]),
            ta.cart(numeric=anywhere),
            ExtraTreeClassifier(max_features=None),
        ),
        "three numeric targets, 10,000 × 20, depth 10": (
            (X, Y),
            ta.cart(**squares),
            DecisionTreeRegressor(max_depth=10),
        ),
        "one monotonic feature, 10,000 × 20, depth 10": (
            (X, Y[:, 0]),
            ta.cart(leaf="monotonic({0: 1})", **squares),
            DecisionTreeRegressor(max_depth=10, monotonic_cst=[1] + [0] * 19),
        ),
    }


if __name__ == "__main__":
    for name, ((X, y), algorithm, peer) in cases().items():
        data = X, y, X, y
        ours, theirs, *_ = race(partial(grown, data, algorithm), partial(fitted, data, peer), RUNS)
        row(name, shown(ours), shown(theirs))
