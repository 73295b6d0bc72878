"""Forests at the command line: what the options ask for, and the summary that describes one."""

import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from typer import BadParameter

import treealgo as ta
from treealgo.cli.evaluation import evaluation_text, own_judge
from treealgo.cli.reading.frames import Frame
from treealgo.cli.scores import importances_text
from treealgo.contracts import Algorithm
from treealgo.errors import ArgumentError, TreeAlgoWarning
from treealgo.model.forest import Forest
from treealgo.model.tree import leaf_count
from treealgo.prediction.bags import Bags, bagging_of
from treealgo.wording.values import count_text, leaves_text, name_text

if TYPE_CHECKING:
    from treealgo.study.contestants import Contestant

_FORMATS = ("text", "importances", "json")
_FEATURES_SHOWN = 10


def forest_options(trees: int | None, features: str | None) -> dict[str, Any]:
    """The arguments of `grow_forest` that --trees and --features stand for, or none for a tree."""
    if trees is not None:
        return {
            "trees": trees,
            "features": _feature_count("sqrt" if features is None else features),
        }
    if features is not None:
        raise ArgumentError("--features is for a forest. Add --trees, as in --trees 100.")
    return {}


def _feature_count(text: str) -> str | float | None:
    if text in ("sqrt", "log2", "all"):
        return None if text == "all" else text
    with suppress(ValueError):
        number = int(text) if text.isdigit() else float(text)
        if 0 < number <= (np.inf if text.isdigit() else 1):
            return number
    raise BadParameter(
        "Give a count, a share such as 0.3, sqrt, log2 or all.", param_hint="--features"
    )


def forest_to_race(algorithm: Algorithm, *, trees: int, features: Any) -> "Contestant":
    """The same forest, as a study takes it."""
    from treealgo.sklearn import ForestClassifier, ForestRegressor

    classifies = algorithm.criterion.statistic.task == "classification"
    kind = ForestClassifier if classifies else ForestRegressor
    return kind(trees, algorithm=algorithm, max_features=features)


def check_forest_format(format: str, **options: Any) -> None:
    """Refuse a format that holds one tree, and the options that only such formats take."""
    if format not in _FORMATS:
        raise ArgumentError(
            f"{format} output needs a single tree, and this is a forest. Use --format text, "
            "importances or json, or grow one tree without --trees."
        )
    for name, value in options.items():
        if value is not None:
            raise ArgumentError(f"--{name.replace('_', '-')} does not apply to a forest.")


def forest_text(forest: Forest, frame: Frame | None = None) -> str:
    """Its size and its most important features, and with its training table its scores."""
    targets = ", ".join(name_text(target.name) for target in forest.schema.targets)
    leaves = sum(map(leaf_count, forest.trees))
    depth = max(map(ta.depth, forest.trees))
    parts = [
        f"Forest for {targets}: {count_text(len(forest.trees), 'tree')}, with "
        f"{leaves_text(leaves)} in all and a depth of up to {depth}."
    ]
    # A part that this forest cannot have must not cost the user the others.
    try:
        parts += [_out_of_bag(forest, frame)] if frame else []
    except ArgumentError as reason:
        parts.append(f"There are no out-of-bag scores. {reason}")
    try:
        parts.append(f"Most important features:\n{importances_text(forest, _FEATURES_SHOWN)}")
    except ArgumentError as reason:
        parts.append(f"There are no importances. {reason}")
    return "\n\n".join(parts)


def _out_of_bag(forest: Forest, frame: Frame) -> str:
    judge = own_judge(forest)
    is_in_all = Bags.of(bagging_of(forest)).is_in_all
    is_scored = ~is_in_all & (frame.row_weights() > 0)
    with warnings.catch_warnings(action="ignore", category=TreeAlgoWarning):  # Of the other rows.
        predicted = ta.predict(forest, frame.X, out_of_bag=True)
    scores = evaluation_text(forest, judge, frame.only(is_scored), predicted[is_scored])
    rows = count_text(int(is_scored.sum()), "row")
    drawn = f" (every tree drew the other {is_in_all.sum():,})" if is_in_all.any() else ""
    return f"Out-of-bag scores, on {rows}{drawn}:\n{scores}"
