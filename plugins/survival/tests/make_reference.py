"""Write reference.json, which holds scikit-survival's curves. It needs scikit-survival 0.28."""

import json
from itertools import count
from pathlib import Path

import numpy as np
from sksurv.datasets import load_veterans_lung_cancer
from sksurv.tree import SurvivalTree
from sksurv.util import Surv

# For each made-up table, the arguments of `draw` and those of the tree.
CASES = {
    "defaults": ({}, {}),
    "tied times": ({"steps": 2}, {}),
    "heavy censoring": ({"seen": 0.15}, {}),
    "missing values": ({"missing": 0.15}, {}),
    "whole weights": ({"weights": [1, 2, 3]}, {}),
    "fractional weights": ({"weights": [0.25, 0.5, 2.75]}, {}),
    "other sizes": ({}, {"min_samples_split": 15, "min_samples_leaf": 2}),
}


def draw(seed, steps=10, seen=0.7, missing=0, weights=(1,), rows=40):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 50, (rows, 2)).astype(float)
    time = np.ceil(steps * rng.exponential(0.3 + X[:, 0] / 50))
    X[rng.random(X.shape) < missing] = np.nan
    return X, time, rng.random(rows) < seen, rng.choice(weights, rows)


def record(X, time, event, weights, options):
    """The table and its curves, or None if they depend on which feature wins a tie."""
    y = Surv.from_arrays(event, time)
    trees = [SurvivalTree(random_state=seed, **options).fit(X, y, weights) for seed in range(30)]
    first, *others = (tree.predict_survival_function(X, return_array=True) for tree in trees)
    if not np.allclose(first, others):
        return None
    curves, curve_of_row = np.unique(first.round(10), axis=0, return_inverse=True)
    arrays = {
        "X": np.where(np.isnan(X), None, X).T,
        "time": time,
        "event": event.astype(int),
        "weights": weights,
        "times": trees[0].unique_times_,
        "curves": curves,
        "curve_of_row": curve_of_row,
    }
    return {"options": options} | {name: array.tolist() for name, array in arrays.items()}


def records():
    X, y = load_veterans_lung_cancer()
    X = X.select_dtypes("number").to_numpy()
    yield (
        "veterans",
        record(X, y["Survival_in_days"], y["Status"], np.ones(len(y)), {"max_depth": 3}),
    )
    for name, (table, options) in CASES.items():
        yield name, next(filter(None, (record(*draw(seed, **table), options) for seed in count())))


if __name__ == "__main__":
    lines = [f'"{name}":{json.dumps(case, separators=(",", ":"))}' for name, case in records()]
    Path(__file__).with_name("reference.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
