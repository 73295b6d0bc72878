"""The data and the contestants of the speed benchmark."""

import json
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.datasets import make_classification, make_regression
from sklearn.model_selection import RepeatedStratifiedKFold

import treealgo as ta

HERE = Path(__file__).parent
DATA = HERE.parent / "reference" / "data"
WEKA = Path("/usr/share/java/weka.jar")
HELD_OUT = 20_000


@ta.impurity
def gini(p):
    return 1 - (p**2).sum(-1)


@ta.impurity
def tsallis(p):
    return (1 - (p**1.5).sum(-1)) / 0.5


@ta.criterion
def twoing(splits):
    size = splits.stats.sum(-1)
    p = splits.stats / size[..., None]
    return size.prod(-1) / size.sum(-1) ** 2 * np.abs(p[:, 0] - p[:, 1]).sum(-1) ** 2 / 4


@cache
def classes(rows, classes=3, columns=20):
    """Training rows and held-out rows: X, y, X, y."""
    X, y = make_classification(
        rows + HELD_OUT, columns, n_informative=10, n_classes=classes, flip_y=0.05, random_state=0
    )
    return _divided(X.astype(np.float32), y)


def numbers(rows):
    X, y = make_regression(rows + HELD_OUT, 20, n_informative=10, noise=10, random_state=0)
    return _divided(X.astype(np.float32), y)


def wide():
    """Few rows and very many columns, as from gene expression."""
    X, y = make_classification(400, 20_000, n_informative=10, flip_y=0.05, random_state=0)
    return X[:200], y[:200], X[200:], y[200:]


def folds(name):
    """One of scikit-learn's tables, and the test rows of ten rounds of ten stratified folds."""
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    splits = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0).split(X, y)
    return X, y, np.array([np.isin(np.arange(len(y)), test) for _, test in splits])


def with_gaps(data, share):
    X, y, X_test, y_test = data
    random = np.random.default_rng(0)
    X, X_test = (np.where(random.random(each.shape) < share, np.nan, each) for each in (X, X_test))
    return X, y, X_test, y_test


def public(name):
    """A whole public data set. Its accuracy is on the training rows."""
    frame = pd.read_csv(DATA / json.loads((DATA / "schema.json").read_text())[name]["file"])
    X = np.ascontiguousarray(frame.iloc[:, :-1], np.float32)
    y = pd.factorize(frame.iloc[:, -1], sort=True)[0]
    return X, y, X, y


def weka(X, y, repeats):
    """J48's build times in one Java process after a first build, and its leaves, or None."""
    if not (WEKA.exists() and shutil.which("java")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        lines = ["@relation r", *(f"@attribute x{i} numeric" for i in range(X.shape[1]))]
        lines += [f"@attribute y {{{','.join(map(str, np.unique(y)))}}}", "@data"]
        path = Path(folder, "data.arff")
        np.savetxt(path, np.column_stack([X, y]), "%g", ",", header="\n".join(lines), comments="")
        return _times("java", "-cp", WEKA, HERE / "TimeJ48.java", path, repeats)


def rpart(X, y, repeats):
    """rpart's times without cross-validation, after a first fit, and its leaves, or None."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X).assign(y=y).to_csv(path := Path(folder, "data.csv"), index=False)
        return _times("Rscript", HERE / "time_rpart.R", path, repeats)


def _times(*command):
    output = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    *seconds, leaves = map(float, output.stdout.split())
    return seconds[1:], int(leaves)


def _divided(X, y):
    return X[:-HELD_OUT], y[:-HELD_OUT], X[-HELD_OUT:], y[-HELD_OUT:]
