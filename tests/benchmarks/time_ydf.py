"""Prints the seconds of each forest with its first predictions, and then its nodes and accuracy."""

import math
import sys
import time

import numpy as np
import ydf


def read(path):
    table = np.loadtxt(path, np.float32, delimiter=",", skiprows=1)
    features = {f"x{i}": column.copy() for i, column in enumerate(table.T[:-1])}
    return features, table[:, -1].astype(int)


(X, y), (X_test, y_test) = map(read, sys.argv[1:3])
repeats, trees, threads, first_rows = map(int, sys.argv[3:])
first = {name: column[:first_rows] for name, column in X_test.items()}
ydf.verbose(0)
learner = ydf.RandomForestLearner(
    label="y",
    num_trees=trees,
    num_candidate_attributes=math.isqrt(len(X)),
    max_depth=-1,
    min_examples=1,
    winner_take_all=False,
    compute_oob_performances=False,
    num_threads=threads,
)
for _ in range(repeats + 1):
    start = time.perf_counter()
    forest = learner.train(X | {"y": y})
    forest.predict(first, num_threads=threads)
    print(time.perf_counter() - start)
print(forest.num_nodes(), (forest.predict_class(X_test).astype(int) == y_test).mean())
