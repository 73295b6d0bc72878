"""Scores, confusion matrices, importances and comparisons, as text."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from toolz import groupby

from treealgo.analysis.importance import importances
from treealgo.arrays import Array, Floats, Ints
from treealgo.model.forest import Forest
from treealgo.model.schema import Name
from treealgo.model.tree import Tree
from treealgo.prediction.scores import classification_scores, confusion_matrix
from treealgo.wording.aligning import aligned
from treealgo.wording.values import count_text, name_text, number_text, value_text

if TYPE_CHECKING:
    from treealgo.study import Study

_SHARES = ("accuracy", "balanced_accuracy", "auc")
_MEASURES = (*_SHARES, "rmse", "loss", "leaves", "depth")
_OUTCOMES = ("wins", "ties", "losses")
_MOST_CLASSES = 50


def classification_text(
    classes: Sequence[Any], actual: Ints, predicted: Ints, weights: Floats
) -> str:
    scores = classification_scores(actual, predicted, weights)
    counts = confusion_matrix(actual, predicted, weights, len(classes))
    return f"{scores_text(scores)}\n\n{_confusion(classes, counts)}"


def scores_text(scores: Mapping[str, Any]) -> str:
    return aligned([[name, _score(name, value)] for name, value in scores.items()])


def importances_text(model: Tree | Forest, most: int | None = None) -> str:
    shares = list(importances(model).items())[:most]
    return aligned([[name_text(name), f"{share:.4f}"] for name, share in shares])


def titled(texts: Mapping[Name, str]) -> str:
    """The text of each target, under its name if there are several."""
    if len(texts) == 1:
        return "".join(texts.values())
    return "\n\n".join(f"{name_text(name)}:\n{text}" for name, text in texts.items())


def cross_validation_text(study: "Study", algorithm: str, dataset: str) -> str:
    study.predictions(algorithm, dataset)  # Raises what made a fold fail.
    scores = {name: study.means(name).to_numpy()[0, 0] for name in _measures(study)}
    text = f"Means over {len(study.table)} folds of cross-validation:\n{scores_text(scores)}"
    if "accuracy" not in scores:
        return text
    counts = study.confusion(algorithm, dataset)
    return f"{text}\n\n{_confusions(list(counts.index), counts.to_numpy())}"


def comparison_text(study: "Study", asked: list[str]) -> str:
    """A table of means for each data set, and for several of them, ranks and tests."""
    metrics = study.table.columns.drop(["dataset", "algorithm", "repeat", "fold", "error"])
    means = {name: study.means(name) for name in metrics if name != "seconds" or name in asked}
    first = means[metrics[0]]
    parts = []
    for dataset in first.index:
        rows = [
            [algorithm, *(_score(name, each[algorithm][dataset]) for name, each in means.items())]
            for algorithm in first.columns
        ]
        parts.append(_table([dataset, *means], rows))
    if min(first.shape) > 1 and not len(study.failures):
        parts += _significance(study, metrics[0])
    return "\n\n".join(parts)


def _significance(study: "Study", metric: str) -> list[str]:
    ranks = study.ranks()
    ranked = [[str(name), f"{rank:.2f}"] for name, rank in ranks.items()]
    pairs = [
        [
            f"{pair['first']} against {pair['second']}",
            *(str(pair[outcome]) for outcome in _OUTCOMES),
            f"{pair['p_holm']:.3g}",
        ]
        for pair in study.wilcoxon().to_dict("records")
    ]
    return [
        _table([f"by {metric}", "mean rank"], ranked),
        *([f"Friedman's test: p = {study.friedman().p:.3g}"] if len(ranks) > 2 else []),
        _table(["Wilcoxon's test", *_OUTCOMES, "p (Holm)"], pairs),
    ]


def _measures(study: "Study") -> list[str]:
    return [name for name in _MEASURES if name in study.table.columns]


def _score(name: str, value: float) -> str:
    if np.isnan(value):
        return "-"
    if name in ("leaves", "depth"):
        return f"{value:.1f}"
    return f"{value:.4f}" if name in (*_SHARES, "r2") else number_text(value)


def _confusions(classes: Sequence[Any], counts: Array) -> str:
    """A matrix for each target. With several, each class is a pair of a target and a label."""
    if not isinstance(classes[0], tuple):
        return _confusion(classes, counts)
    places = groupby(lambda place: classes[place][0], range(len(classes)))
    texts = {
        name: _confusion([classes[place][1] for place in own], counts[np.ix_(own, own)])
        for name, own in places.items()
    }
    return titled(texts)


def _confusion(classes: Sequence[Any], counts: Array) -> str:
    if len(classes) > _MOST_CLASSES:
        return f"The confusion matrix is left out: it has {count_text(len(classes), 'row')}."
    labels = list(map(value_text, classes))
    rows = [[label, *map(number_text, row)] for label, row in zip(labels, counts, strict=True)]
    return _table(["actual \\ predicted", *labels], rows)


def _table(heading: list[str], rows: list[list[str]]) -> str:
    return aligned([heading, *rows], right=range(1, len(heading)))
