"""How well predictions match the truth. Studies and the command line both score with these.

Classes are given by their positions, and every score follows the rows' weights. scikit-learn has
the same metrics, but takes longer to check their arguments than a small tree takes to grow.
"""

import numpy as np

from treealgo.arrays import Bools, Floats, Ints
from treealgo.rounding import TIE


def confusion_matrix(actual: Ints, predicted: Ints, weights: Floats, classes: int) -> Floats:
    """The weight of the rows with each actual class (axis 0) and predicted class (axis 1)."""
    counts = np.zeros((classes, classes))
    np.add.at(counts, (actual, predicted), weights)
    return counts


def classification_scores(actual: Ints, predicted: Ints, weights: Floats) -> dict[str, float]:
    """Accuracy, and balanced accuracy: the mean recall of the classes that occur."""
    sizes = np.bincount(actual, weights)
    correct = np.bincount(actual, weights * (actual == predicted))
    recalls = correct[sizes > 0] / sizes[sizes > 0]
    return {
        "accuracy": float(correct.sum() / sizes.sum()),
        "balanced_accuracy": float(recalls.mean()),
    }


def regression_scores(actual: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
    """The root mean squared error, the mean absolute error, and R²: NaN for a constant target."""

    def mean(values: Floats) -> float:
        return float((values * weights).sum() / weights.sum())

    squared_error = mean((actual - predicted) ** 2)
    variance = mean((actual - mean(actual)) ** 2)
    return {
        "rmse": squared_error**0.5,
        "mae": mean(np.abs(actual - predicted)),
        "r2": 1 - squared_error / variance if variance else np.nan,
    }


def mean_auc(actual: Ints, probabilities: Floats, weights: Floats) -> float:
    """The AUC of each class that occurs against the rest, averaged. NaN if only one occurs."""
    present = np.flatnonzero(np.bincount(actual))
    if len(present) < 2:
        return np.nan
    areas = [_auc(actual == each, probabilities[:, each], weights) for each in present]
    return sum(areas) / len(areas)


def _auc(is_member: Bools, probabilities: Floats, weights: Floats) -> float:
    """The chance that a member of a class outranks another row, where a tie counts as half."""
    ranks = dense_ranks(probabilities, np.ones(len(probabilities)))
    members = np.bincount(ranks, weights * is_member)
    others = np.bincount(ranks, weights * ~is_member)
    outranked = others.cumsum() - others / 2
    return float(members @ outranked / (members.sum() * others.sum()))


def dense_ranks(values: Floats, scales: Floats) -> Ints:
    """Ranks from 0, shared by values that differ only by rounding at their own `scales`."""
    order = values.argsort()
    values = values[order]
    scales = scales[order]
    rises = values[1:] - values[:-1] > TIE * np.maximum(scales[1:], scales[:-1])
    ranks = np.zeros(len(values), np.int64)
    ranks[order[1:]] = rises.cumsum()
    return ranks
