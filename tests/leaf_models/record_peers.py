"""Records in peers.json what imodels and XGBoost predict. It needs those two, and not treealgo."""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np

RECORD = Path(__file__).with_name("peers.json")


def table(seed, rows=120):
    """Features that float32 holds exactly, an amount and a class. `RandomState` never changes."""
    random = np.random.RandomState(seed)
    X = np.round(random.normal(size=(rows, 4)) * 64) / 64
    amount = X[:, 0] + np.sin(2 * X[:, 1]) + random.normal(size=rows) / 2
    return X, amount, (amount > 0).astype(int) + (X[:, 2] > 0.5)


def derivatives(seed):
    """Those of the logistic loss, at random margins."""
    X, amount, _ = table(seed, rows=200)
    p = 1 / (1 + np.exp(-np.random.RandomState(seed).normal(size=len(X))))
    return X, p - (amount > 0), p * (1 - p)


def record():
    import imodels
    import xgboost
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    X, amount, label = table(0)
    sizes = {"max_depth": 3, "min_samples_leaf": 8}
    numbers = imodels.HSTreeRegressor(DecisionTreeRegressor(**sizes), reg_param=10)
    classes = imodels.HSTreeClassifier(DecisionTreeClassifier(**sizes), reg_param=10)
    found = {
        "versions": {"imodels": version("imodels"), "xgboost": xgboost.__version__},
        "shrunk means": numbers.fit(X, amount).predict(X).round(12).tolist(),
        "shrunk shares": classes.fit(X, label).predict_proba(X).round(12).tolist(),
        "newton steps": [],
    }
    for seed in range(3):
        X, g, h = derivatives(seed)
        data = xgboost.DMatrix(X)
        settings = {"tree_method": "exact", "eta": 1, "base_score": 0}
        booster = xgboost.train(settings, data, 1, obj=lambda *_, g=g, h=h: (g, h))
        found["newton steps"].append(booster.predict(data).astype(float).round(6).tolist())
    RECORD.write_text(json.dumps(found) + "\n", "utf-8")


if __name__ == "__main__":
    record()
