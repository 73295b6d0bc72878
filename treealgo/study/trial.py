"""One trial: grow a tree without one fold, and score it on that fold."""

from time import perf_counter

import numpy as np
from attrs import evolve, field, frozen
from sklearn import metrics

from treealgo.arrays import Array, Floats, Ints
from treealgo.data.cells import Cells
from treealgo.data.kinds import conform, with_levels
from treealgo.data.sample import Sample
from treealgo.engine.weighing import weighed
from treealgo.growth import fit
from treealgo.model.tree import Tree, depth, leaves
from treealgo.prediction.predict import predict, predict_proba
from treealgo.study.parcel import Parcel
from treealgo.threads import Threads

METRICS = {
    "classification": ("accuracy", "balanced_accuracy", "auc", "leaves", "depth", "seconds"),
    "regression": ("rmse", "leaves", "depth", "seconds"),
}
HIGHER_IS_BETTER = frozenset({"accuracy", "balanced_accuracy", "auc"})


@frozen(eq=False)
class Outcome:
    """A trial's metrics and predictions (class positions, or numbers), or why there are none."""

    scores: dict[str, float] = field(factory=dict)
    predicted: Array = field(default=(), converter=np.asarray)
    error: str | None = None


def trial(parcel: Parcel, sample: Sample, test: Ints) -> Outcome:
    try:
        algorithm, training = parcel.open(), _without(sample, test)
        start = perf_counter()
        with Threads(1) as workers:
            tree = fit(weighed(training, algorithm), algorithm, algorithm.prune, workers)
        seconds = perf_counter() - start
        rows = sample.take(test)
        features = tuple(map(conform, rows.features, tree.schema.features))
        score = _classification if tree.classes else _regression
        scores, predicted = score(tree, evolve(rows, schema=tree.schema, features=features))
    except Exception as error:
        return Outcome(error=f"{type(error).__name__}: {error}")
    size = {"leaves": sum(1 for _ in leaves(tree)), "depth": depth(tree), "seconds": seconds}
    return Outcome(scores | size, predicted)


def _without(sample: Sample, test: Ints) -> Sample:
    """The other rows. A level that only the test rows have must not shape the tree.

    Every class stays, so that class weights, priors and losses mean the same in all folds.
    """
    rows = sample.take(np.delete(np.arange(len(sample)), test))
    features = tuple(map(_own_levels, rows.features))
    schema = evolve(rows.schema, features=tuple(cells.column for cells in features))
    return evolve(rows, schema=schema, features=features)


def _own_levels(cells: Cells) -> Cells:
    return with_levels(cells) if cells.column.kind in ("categorical", "ordered") else cells


def _classification(tree: Tree, rows: Sample) -> tuple[dict[str, float], Array]:
    """Balanced accuracy and one-against-rest AUC average over the classes that the fold has."""
    probabilities = predict_proba(tree, rows, threads=1)
    predicted = tree.schema.costs.labels(probabilities)
    present, y, weights = np.unique(rows.y), rows.y, rows.weights
    recall = metrics.recall_score(
        y, predicted, labels=present, average="macro", sample_weight=weights
    )
    scores = {
        "accuracy": float(metrics.accuracy_score(y, predicted, sample_weight=weights)),
        "balanced_accuracy": float(recall),
        "auc": _auc(y[:, None] == present, probabilities[:, present], weights),
    }
    return scores, predicted


def _auc(members: Array, probabilities: Floats, weights: Floats) -> float:
    if members.shape[1] < 2:
        return np.nan
    # Rounding, so that equal shares of fractional rows tie.
    return float(metrics.roc_auc_score(members, probabilities.round(12), sample_weight=weights))


def _regression(tree: Tree, rows: Sample) -> tuple[dict[str, float], Array]:
    predicted = predict(tree, rows, threads=1)
    rmse = metrics.root_mean_squared_error(rows.y, predicted, sample_weight=rows.weights)
    return {"rmse": float(rmse)}, predicted
