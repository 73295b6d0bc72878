"""Leaf models, several targets, shortlists, path state and cut points give one machine's tree."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from attrs import frozen

import treealgo as ta
import treealgo.dask
from tests.dask.test_frames import DATES, frame_of, unreadable
from tests.engine.binned.cases import mixed_table
from treealgo.contracts import LeafModel, PathState, Selector

TABLE = mixed_table(200)[["size", "count", "colour", "flag", "fine", "label", "amount", "weight"]]
TABLE = TABLE.sort_values("label", ignore_index=True).assign(amount=lambda t: t["amount"] - 1e6)


@ta.leaf_model(raw=True, side=["flag"])
def share_of_flags(nodes):
    return [np.average(rows.side("flag"), weights=rows.weights) for rows in nodes.raw()]


@frozen
class shares_below(LeafModel):
    """A curve, whose entries are named by the whole table."""

    raw = True

    def outputs(self, rows):
        return np.unique(rows.y.round())

    def value(self, nodes):
        cuts = np.array(nodes.root.schema.output.names)
        return [(rows.y[:, None] <= cuts).mean(0) for rows in nodes.raw()]

    def loss(self, rows, value):
        return ((value - (rows.y[:, None] <= rows.schema.output.names)) ** 2).mean(1)


@frozen
class Used(PathState):
    def init(self, roots):
        return np.zeros((len(roots), len(roots.root.features)), bool)

    def update(self, used, feature, children):
        return used | (np.arange(used.shape[1]) == feature[:, None])


@frozen
class most_bins_once(Selector):
    """Of the features that the path has not used, the one whose histogram is longest."""

    def shortlist(self, features):
        bins = np.full(features.eligible.shape, -np.inf)
        for node, feature, histogram in features.histograms():
            bins[node, feature] = len(histogram)
        return np.where(features.nodes.state(Used()), -np.inf, bins)

    def enough(self, features):
        return 1

    def select(self, offers):
        return ta.selection.best().select(offers)


REGRESSION = {"criterion": "squared_error"}
CASES = {
    "laplace": ("label", {"leaf": "laplace(loss='brier')", "missing": "fractional"}),
    "shrinkage": ("label", {"leaf": "shrinkage(9)", "priors": [0.2, 0.5, 0.3]}),
    "side column": ("label", {"leaf": share_of_flags}),
    "quantiles": ("amount", {"leaf": "quantile([0.1, 0.9])", **REGRESSION}),
    "curve": ("amount", {"leaf": shares_below(), "prune": "cost_complexity(1e-4)", **REGRESSION}),
    "monotonic": ("amount", {"leaf": ta.leaf_models.monotonic({"size": 1}), **REGRESSION}),
    "numbers": (["amount", "fine"], {"leaf": "median", **REGRESSION}),
    "labels": (["label", "flag"], {}),
    "shortlist": ("label", {"selector": most_bins_once()}),
    "random cuts on few bins": ("label", {"numeric": ta.splitters.random_cuts(seed=1, max_bins=8)}),
}


@pytest.mark.parametrize(("y", "changes"), CASES.values(), ids=CASES)
def test_the_tree_and_its_predictions_are_those_of_one_machine(y, changes):
    algorithm = ta.cart(max_bins=8, stop="max_depth(3)", **changes)
    frame = dd.from_pandas(TABLE, npartitions=3)
    tree = treealgo.dask.grow(frame, y, algorithm, weights="weight")
    assert ta.depth(tree) > 1
    assert tree == ta.grow(TABLE, y, algorithm, weights="weight")
    predictions = treealgo.dask.predict(tree, frame).compute()
    assert predictions.to_numpy().tolist() == ta.predict(tree, TABLE).tolist()


def test_a_partition_may_have_as_many_rows_as_there_are_targets():
    frame = frame_of({"x": [1, 2], "p": ["a", "b"], "q": [1, 1]}, {"x": [3], "p": ["c"], "q": [0]})
    kinds = {"p": ["c", "b", "a"]}
    expected = ta.grow(frame.compute(), ["p", "q"], kinds=kinds)
    assert treealgo.dask.grow(frame, ["p", "q"], kinds=kinds) == expected


def test_a_frame_of_predictions_keeps_names_and_types_in_parquet(tmp_path):
    y = {"kind": ["a", "b"], "ripe": [True, False], "grade": [7, 8], "day": DATES}
    tree = ta.grow({"x": [1, 2]}, y)
    predictions = treealgo.dask.predict(tree, frame_of({"x": [1.0]}, {"x": []}, {"x": [2.0]}))
    predictions.to_parquet(tmp_path)
    assert repr(pd.read_parquet(tmp_path).to_dict("list")) == repr(y)


def test_the_columns_of_a_vector_have_the_names_of_its_entries():
    tree = ta.grow({"x": [1, 2]}, [1, 2], ta.cart(leaf="quantile([0.1, 0.9])", **REGRESSION))
    assert treealgo.dask.predict(tree, unreadable()).columns.tolist() == [0.1, 0.9]


@pytest.mark.parametrize(
    ("y", "leaf", "message"),
    [
        (["y", "y"], None, "once"),
        (["y", "z"], None, "no column 'z'"),
        ("y", share_of_flags, "flag"),
    ],
)
def test_a_wrong_name_is_refused_before_any_work(y, leaf, message):
    with pytest.raises(ta.TreeAlgoError, match=message):
        treealgo.dask.grow(unreadable(), y, ta.cart(leaf=leaf))
