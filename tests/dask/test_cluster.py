import os
import threading
import time
from itertools import pairwise

import dask
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from distributed import Client, LocalCluster, get_task_stream, get_worker

import treealgo as ta
import treealgo.dask
from tests.engine.binned.cases import ALGORITHMS, arguments, binned, mixed_table
from treealgo.sklearn import ForestClassifier
from treealgo.stopping import max_depth

TABLE = mixed_table(600).sort_values(["label", "colour"], na_position="first")
# Only one partition has this level, and only the last has the class "c".
TABLE.iloc[:8, TABLE.columns.get_loc("colour")] = "amber"
BOUNDS = [0, 0, 8, 9, 150, 150, 300, 600]
assert "c" not in set(TABLE["label"][:300])


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback."""
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", processes=True, **options) as cluster, Client(cluster) as c:
        yield c


def partitioned(table, bounds=BOUNDS):
    parts = [dask.delayed(table.iloc[begin:end]) for begin, end in pairwise(bounds)]
    return dd.from_delayed(parts, meta=table.iloc[:0])


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def held(client):
    """The names of the results that the workers hold."""
    return [dask.utils.key_split(key) for key, workers in client.who_has().items() if workers]


@pytest.mark.parametrize(
    ("name", "weighted"),
    [
        ("id3", False),
        ("c45", True),
        ("cart", False),
        ("priors and loss", False),
        ("a class without weight", True),
        ("regression with surrogates", True),
        ("side column", False),
    ],
)
def test_the_tree_is_that_of_one_machine(client, name, weighted):
    algorithm = binned(ALGORITHMS[name], 8)
    algorithm = evolve(algorithm, stop=algorithm.stop | max_depth(3))
    X, y, weights = arguments(TABLE, algorithm, weighted=weighted)
    tree = treealgo.dask.grow(partitioned(X), y, algorithm, weights=weights)
    assert ta.depth(tree) > 1
    assert tree == ta.grow(X, y, algorithm, weights=weights)


def test_killing_a_worker_in_mid_growth_gives_the_same_tree(client):
    algorithm, killed = ta.c45(subtree_raising=False, stop=max_depth(4)), []
    X, y, _ = arguments(TABLE, algorithm)

    def kill_at_depth_two(progress):
        if progress.depth == 2 and not killed:
            holdings = client.has_what()
            victim = max(holdings, key=lambda worker: len(holdings[worker]))
            killed.extend(holdings[victim])
            os.kill(client.run(os.getpid)[victim], 9)

    tree = treealgo.dask.grow(partitioned(X), y, algorithm, progress=kill_at_depth_two)
    assert "encode" in map(dask.utils.key_split, killed)
    assert tree == ta.grow(X, y, binned(algorithm, 255))
    client.wait_for_workers(2, timeout=60)


def test_workers_hold_the_codes_and_the_latest_levels_and_then_nothing(client):
    algorithm, checked = ta.cart(stop=max_depth(4)), []
    X, y, _ = arguments(TABLE, algorithm)

    def check(progress):
        if progress.depth == 3 and not checked:
            until(lambda: len(held(client)) <= 4 * 3)
            checked.append(set(held(client)))

    treealgo.dask.grow(partitioned(X, [0, 200, 400, 600]), y, algorithm, progress=check)
    assert checked == [{"encode", "root", "split"}]
    until(lambda: not held(client))


def test_policies_that_only_the_client_can_import_work_unchanged(client):
    @ta.statistic()
    def one_hot(rows):
        return np.eye(len(rows.classes))[rows.y]

    @ta.criterion(statistic=one_hot)
    def twoing(splits):
        size = splits.stats.sum(-1)
        p = splits.stats / size[..., None]
        return size.prod(-1) / size.sum(-1) ** 2 * np.abs(p[:, 0] - p[:, 1]).sum(-1) ** 2 / 4

    algorithm = ta.cart(
        criterion=twoing, stop=ta.stopping.before(lambda nodes: nodes.depth > 2), max_bins=8
    )
    X, y, _ = arguments(TABLE, algorithm)
    assert treealgo.dask.grow(partitioned(X), y, algorithm) == ta.grow(X, y, algorithm)


def test_a_leaf_model_of_ones_own_reads_raw_rows_and_has_its_loss_summed_on_workers(client):
    @ta.leaf_model(raw=True, loss=lambda rows, value: (value - rows.y).sum(1))
    def highest(nodes):
        return [rows.y.max(0) for rows in nodes.raw()]

    algorithm = ta.cart(criterion="squared_error", leaf=highest, stop=max_depth(2), max_bins=8)
    X, y = TABLE[["size", "colour", "fine", "amount"]], ["fine", "amount"]
    assert treealgo.dask.grow(partitioned(X), y, algorithm) == ta.grow(X, y, algorithm)


def test_an_error_on_a_worker_names_its_partition(client):
    table = pd.DataFrame({"x": range(4), "y": ["a", "b", "a", None]})
    with pytest.raises(ta.DataError, match=r"In partition 1: y .* is missing in row 1"):
        treealgo.dask.grow(partitioned(table, [0, 2, 4]), "y")


def test_parquet_is_grown_on_and_predicted(client, tmp_path):
    X, y, _ = arguments(TABLE, algorithm := ta.cart(stop=max_depth(3), max_bins=8))
    partitioned(X.drop(columns="grade")).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    tree = treealgo.dask.grow(frame, y, algorithm)
    assert tree == ta.grow(X.drop(columns="grade"), y, algorithm)
    predictions = treealgo.dask.predict(tree, frame).compute()
    assert predictions.tolist() == ta.predict(tree, X).tolist()
    assert predictions.index.equals(X.index)


def test_groups_of_a_forests_trees_grow_on_the_workers_and_are_the_same(client):
    here = os.getpid()

    @ta.impurity
    def own(p):
        if os.getpid() != here:
            get_worker().grew_trees = True
        return 1 - (p**3).sum(-1)

    # On bins each tree is a group, so even a small forest has several.
    algorithm = ta.cart(criterion=own, max_bins=16, stop=max_depth(3))
    X, y = TABLE.drop(columns="label")[::5], TABLE["label"][::5]
    options = {"algorithm": algorithm, "class_weight": "balanced_subsample", "random_state": 0}
    near = ForestClassifier(6, **options).fit(X, y)
    with joblib.parallel_config(backend="dask"), get_task_stream() as tasks:
        far = ForestClassifier(6, **options).fit(X, y)
    shares = [task for task in tasks.data if "grow_share" in str(task["key"])]
    assert len(shares) == 2  # The table goes to each worker once.
    assert any(client.run(lambda dask_worker: hasattr(dask_worker, "grew_trees")).values())
    assert (far.forest_, far.forest_.bagging) == (near.forest_, near.forest_.bagging)
    for theirs, ours in zip(far.forest_.trees, near.forest_.trees, strict=True):
        assert (theirs.schema, theirs.algorithm) == (ours.schema, ours.algorithm)
    assert (far.predict_proba(X) == near.predict_proba(X)).all()

    lock = threading.Lock()
    locked = ForestClassifier(2, criterion=ta.impurity(lambda p: lock and 1 - p.max(-1)))
    with joblib.parallel_config(backend="dask"), pytest.raises(ta.PolicyError, match="be sent"):
        locked.fit(X, y)
