import json
import subprocess
import sys
import threading

import joblib
import pytest
from sklearn.datasets import load_iris

import treealgo as ta
from treealgo.study import compare

SCRIPT = """
import json, sys
import joblib  # Before SciPy, which is when a ufunc pickles as the script's own.
import attrs
from scipy.special import xlogy
import treealgo as ta
from treealgo.study import compare

@ta.impurity
def nats(p):
    return -xlogy(p, p).sum(-1)

@attrs.frozen
class power(ta.contracts.Impurity):
    q: float
    def of_means(self, p):
        return 1 - (p**self.q).sum(-1)

def scores(**options):
    algorithms = {"nats": ta.cart(criterion=nats), "power": ta.cart(criterion=power(3))}
    data = {"d": ({"x": range(20)}, [each % 7 < 3 for each in range(20)])}
    table = compare(algorithms, data, folds=2, **options).table
    return table[["accuracy", "leaves", "seconds"]].to_dict("list")

print(json.dumps([scores(n_jobs=2, cache="trials"), scores()]))
"""

EDITS = """
import importlib, pathlib
import treealgo as ta
from treealgo.study import compare

data = {"d": ({"x": range(20)}, [each % 7 < 3 for each in range(20)])}

def depth(limit):
    pathlib.Path("rules.py").write_text(f"def deep(nodes): return nodes.depth >= {limit}")
    importlib.invalidate_caches()
    rules = importlib.reload(importlib.import_module("rules"))
    mine = ta.cart(stop=ta.stopping.before(rules.deep))
    return compare({"mine": mine}, data, folds=2, n_jobs=2).table["depth"].max()

assert (depth(0), depth(1)) == (0, 1)
"""

DATA = {"d": ({"x": range(20)}, [each % 7 < 3 for each in range(20)])}


def test_a_scripts_own_criteria_run_in_parallel_and_resume_in_another_process(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-W", "error::UserWarning", "script.py"]
    parallel, serial = json.loads(subprocess.check_output(command, cwd=tmp_path))
    resumed, _ = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (parallel["accuracy"], parallel["leaves"]) == (serial["accuracy"], serial["leaves"])
    assert resumed == parallel


def test_the_folds_of_one_algorithm_are_divided_among_the_workers():
    both_at_work = threading.Barrier(2)
    arrived = set()

    @ta.impurity
    def meets(p):
        if threading.get_ident() not in arrived:
            arrived.add(threading.get_ident())
            both_at_work.wait(60)
        return 1 - (p**2).sum(-1)

    with joblib.parallel_config(backend="threading", n_jobs=2):
        study = compare({"meets": ta.cart(criterion=meets)}, DATA, folds=4, progress=False)
    assert study.failures.empty
    assert len(arrived) == 2


def test_workers_run_an_edited_module_and_not_the_one_that_they_imported(tmp_path):
    (tmp_path / "script.py").write_text(EDITS)
    subprocess.run([sys.executable, "-B", "script.py"], cwd=tmp_path, check=True)


def test_a_study_runs_on_a_dask_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")

    @ta.impurity
    def on_a_worker(p):
        distributed.get_worker()  # Raises anywhere else.
        return 1 - (p**2).sum(-1)

    lock = threading.Lock()
    locked = ta.cart(criterion=ta.impurity(lambda p: lock and 1 - p.max(-1)))
    X, y = load_iris(return_X_y=True)
    data, options = {"iris": (X[::3], y[::3])}, {"folds": 4, "progress": False}
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        algorithms = {"a": ta.cart(criterion=on_a_worker), "b": "c45"}
        far = compare(algorithms, data, cache=tmp_path, **options).table
        with pytest.warns(ta.TreeAlgoWarning, match="'locked' failed.*n_jobs=1"):
            failures = compare({"locked": locked, "b": "c45"}, data, **options).failures
    assert failures["algorithm"].tolist() == ["locked"]
    near = compare({"a": "cart", "b": "c45"}, data, **options).table
    assert far.drop(columns="seconds").equals(near.drop(columns="seconds"))
    assert compare(algorithms, data, cache=tmp_path, **options).table.equals(far)
