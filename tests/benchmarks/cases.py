"""The data and the contestants of the benchmarks of speed."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from sklearn.datasets import make_classification, make_regression
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split

import treealgo as ta

HERE = Path(__file__).parent
DATA = HERE.parent / "reference" / "data"
WEKA = Path("/usr/share/java/weka.jar")
HELD_OUT = 20_000


@ta.impurity
def gini(p):
    return 1 - (p**2).sum(-1)


def _tsallis(p):
    return (1 - (p**1.5).sum(-1)) / 0.5


tsallis = ta.impurity(_tsallis)
concave_tsallis = ta.impurity(_tsallis, concave=True)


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


def many_classes(rows=20_000, classes=1_000, columns=10):
    """Each class is a cloud of points round a centre of its own."""
    X, y = datasets.make_blobs(
        rows + HELD_OUT, columns, centers=classes, cluster_std=3, random_state=0
    )
    return _divided(X.astype(np.float32), y)


def messages(rows=5_500, vocabulary=11_000):
    """Sparse TF-IDF of short messages, whose words follow Zipf's law. One in seven is spam.

    Spam takes a third of its words by another ranking. Only words of the training rows are kept.
    """
    random = np.random.default_rng(0)
    total = rows + rows // 4
    is_spam = random.random(total) < 1 / 7
    message = np.repeat(np.arange(total), 1 + random.poisson(13, total))
    zipf = 1 / np.arange(1, vocabulary + 1)
    words = random.choice(vocabulary, len(message), p=zipf / zipf.sum())
    is_telling = is_spam[message] & (random.random(len(message)) < 1 / 3)
    words[is_telling] = random.permutation(vocabulary)[words[is_telling]]
    counts = sparse.csr_matrix((np.ones(len(words), np.float32), (message, words)))
    X = TfidfTransformer().fit_transform(counts[:, np.unique(words[message < rows])])
    return X[:rows], is_spam[:rows], X[rows:], is_spam[rows:]


def bundled(name):
    """One of scikit-learn's tables, with a fifth of its rows held out."""
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    return X, y, X_test, y_test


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


# Each peer times itself in a process of its own, and its first run is left out. It gives None if
# it is not installed.


def weka(X, y, repeats, first_rows):
    """J48's times, and its leaves."""
    if not (WEKA.exists() and shutil.which("java")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        lines = ["@relation r", *(f"@attribute x{i} numeric" for i in range(X.shape[1]))]
        lines += [f"@attribute y {{{','.join(map(str, np.unique(y)))}}}", "@data"]
        path = Path(folder, "data.arff")
        np.savetxt(path, np.column_stack([X, y]), "%g", ",", header="\n".join(lines), comments="")
        command = ["java", "-cp", WEKA, HERE / "TimeJ48.java"]
        _, *seconds, leaves = _figures(*command, path, repeats, first_rows)
    return seconds, int(leaves)


def rpart(X, y, repeats, first_rows):
    """rpart's times without cross-validation, and its leaves."""
    if not _runs("Rscript", "-e", "library(rpart)"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = _csv(Path(folder, "data.csv"), X, y)
        _, *seconds, leaves = _figures("Rscript", HERE / "time_rpart.R", path, repeats, first_rows)
    return seconds, int(leaves)


def ranger(data, *settings):
    """ranger's times, nodes and accuracy. The settings are repeats, trees, threads, first rows."""
    if not _runs("Rscript", "-e", "library(ranger)"):
        return None
    return _forest(["Rscript", HERE / "time_ranger.R"], data, settings)


def ydf(data, *settings):
    """The same for Yggdrasil Decision Forests."""
    python = os.environ.get("YDF_PYTHON", sys.executable)
    if not _runs(python, "-c", "import ydf"):
        return None
    return _forest([python, HERE / "time_ydf.py"], data, settings)


def _forest(command, data, settings):
    X, y, X_test, y_test = data
    with tempfile.TemporaryDirectory() as folder:
        train = _csv(Path(folder, "train.csv"), X, y)
        test = _csv(Path(folder, "test.csv"), X_test, y_test)
        _, *seconds, nodes, accuracy = _figures(*command, train, test, *settings)
    return seconds, int(nodes), accuracy


def _csv(path, X, y):
    pd.DataFrame(X).assign(y=y).to_csv(path, index=False)
    return path


def _runs(*command):
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


def _figures(*command):
    output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True)
    return map(float, output.stdout.split())


def _divided(X, y):
    return X[:-HELD_OUT], y[:-HELD_OUT], X[-HELD_OUT:], y[-HELD_OUT:]
