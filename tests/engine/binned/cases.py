"""A table with every kind of column, and algorithms that between them use every kind of policy."""

import numpy as np
import pandas as pd
from attrs import evolve

import treealgo as ta
from treealgo.stopping import max_depth, max_leaves, min_leaf_size


def mixed_table(rows, seed=0):
    """No column but `fine` has more than 60 distinct values."""
    rng = np.random.default_rng(seed)
    size, count = rng.integers(0, 40, rows) / 10, rng.integers(-5, 25, rows)
    colour, grade = rng.integers(0, 5, rows), rng.integers(0, 3, rows)
    fine = rng.normal(size=rows)
    signal = size + count / 10 + (colour % 2) + grade / 2 + fine / 2 + rng.normal(0, 0.5, rows)
    table = pd.DataFrame(
        {
            "size": size,
            "twin": (size * 2 + rng.integers(0, 3, rows)).round().astype(np.float32),
            "count": pd.array(count, "Int64"),
            "colour": np.array(["red", "green", "blue", "pink", "grey"])[colour],
            "grade": pd.Categorical.from_codes(grade, ["low", "mid", "high"], ordered=True),
            "flag": rng.random(rows) < 0.3,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 20, rows), "D"),
            "nothing": np.nan,
            "fine": fine,
        }
    )
    for name in ("size", "count", "colour", "day"):
        table[name] = table[name].mask(rng.random(rows) < 0.1)
    return table.assign(
        label=np.array(["a", "b", "c"])[np.digitize(signal, [3.2, 4.6])],
        amount=signal + 1e6,
        weight=rng.choice([0, 0.1, 0.7, 1, 2.3], rows),
    )


def arguments(table, algorithm, *, weighted=False):
    """The table less the columns that are not for this algorithm, its target, and its weights."""
    regression = algorithm.criterion.statistic.task == "regression"
    unused = ["label" if regression else "amount", *([] if weighted else ["weight"])]
    target = "amount" if regression else "label"
    return table.drop(columns=unused), target, "weight" if weighted else None


def binned(algorithm, max_bins):
    return evolve(algorithm, numeric=evolve(algorithm.numeric, max_bins=max_bins))


@ta.impurity
def tsallis(p):
    return (1 - (p**1.5).sum(-1)) / 0.5


@ta.statistic(side=["flag"])
def flag_by_class(rows):
    return np.eye(2 * len(rows.classes))[2 * rows.y + rows.side("flag")]


@ta.stopping.before
def light(nodes):
    return nodes.weight < 30


ALGORITHMS = {
    "id3": ta.id3(),
    "c45": ta.c45(subtree_raising=False),
    "j48": ta.j48(subtree_raising=False),
    "cart": ta.cart(),
    "surrogates": ta.rpart(cp=0.001),
    "multiway surrogates": ta.id3(missing="surrogates", stop=max_depth(3)),
    "priors and loss": ta.rpart(priors=[0.2, 0.5, 0.3], loss=[[0, 1, 2], [1, 0, 1], [3, 1, 0]]),
    "class weights": ta.cart(class_weight="balanced", stop=max_leaves(20)),
    "a class without weight": ta.cart(class_weight={"a": 0}, stop=max_depth(4)),
    "regression": ta.cart(criterion="squared_error", stop=min_leaf_size(5)),
    "regression with surrogates": ta.rpart(criterion="squared_error", cp=0.002),
    "regression with spread rows": ta.cart(
        criterion="squared_error", missing="fractional", stop=max_depth(4)
    ),
    "own criterion and rule": ta.cart(criterion=tsallis, stop=light),
    "side column": ta.cart(
        criterion=ta.impurity(lambda p: 1 - (p * p).sum(-1), statistic=flag_by_class),
        stop=max_depth(4),
    ),
}
