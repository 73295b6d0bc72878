"""The `metrics` that a user asks for: scikit-learn's scorers by name, and functions.

They are worked out from the answers that the trials kept. So a metric is never cached or sent to
a worker, and a new or edited one fits no model again.
"""

import inspect
import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen
from sklearn import metrics as theirs

from treealgo.arrays import Array
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError, suggest
from treealgo.model.schema import plain_output
from treealgo.model.targets import by_target, side_by_side
from treealgo.study.baselines import Answers
from treealgo.study.held_out import HeldOut

Score: TypeAlias = Callable[[HeldOut], float]
MetricChoice: TypeAlias = str | Callable[..., float]

_RESERVED = ("dataset", "algorithm", "repeat", "fold", "error", "leaves", "depth", "seconds")
_DOUBT = 1e-6
# In older releases of scikit-learn, these call their probabilities `y_pred`.
_OF_PROBABILITIES = (theirs.log_loss, theirs.d2_log_loss_score)


@frozen
class Metric:
    """A column of a study's table. One that the trials work out themselves has no `score`."""

    name: str
    higher_is_better: bool
    score: Score | None = None


def name_metrics(given: Any) -> dict[str, MetricChoice]:
    """The argument `metrics` as a dict by the names of the columns."""
    if given is None:
        return {}
    if isinstance(given, str) or callable(given):
        given = [given]
    if isinstance(given, list | tuple):
        names = list(map(_name_of, given))
        if twice := [name for name in names if names.count(name) > 1]:
            raise ArgumentError(
                f"Two metrics are named {twice[0]!r}. Drop one, or give a dict that names each."
            )
        given = dict(zip(names, given, strict=True))
    if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise ArgumentError(
            f"metrics is {given!r:.80}. Give a list or a dict, such as ['neg_log_loss', 'f1']."
        )
    for name, choice in given.items():
        if not (isinstance(choice, str) or callable(choice)):
            raise ArgumentError(
                f"metrics holds {choice!r:.80}. Give a scorer's name or a function."
            )
        if name in _RESERVED and name != choice:
            raise ArgumentError(f"The study has its own column {name!r}. Rename that metric.")
    return dict(given)


def read_metric(
    name: str,
    choice: MetricChoice,
    built_in: Mapping[str, Metric],
    probes: Mapping[str, Sequence[HeldOut]],
) -> Metric:
    """A metric, once it has worked on the `probes` of every data set."""
    if isinstance(choice, str) and choice not in (names := theirs.get_scorer_names()):
        if choice not in built_in:
            raise ArgumentError(
                f"There is no metric {choice!r}. {suggest(choice, [*built_in, *names])}"
            )
        if name != choice:
            raise ArgumentError(f"The metric {choice!r} keeps its name. Drop the name {name!r}.")
        return built_in[choice]
    if isinstance(choice, str):
        score = partial(_by_name, choice)
    else:
        score = partial(_by_scorer if _is_scorer(choice) else _by_function, choice)
    if isinstance(choice, str) or _is_scorer(choice):  # Every scorer promises that more is better.
        for dataset, answers in probes.items():
            _try(name, score, dataset, answers[0])
        return Metric(name, True, score)
    return Metric(name, _rises_with_merit(name, score, probes), score)


def probes_of(X: Any, sample: Sample) -> list[HeldOut]:
    """Made-up answers for a whole data set: first the right ones, and then some wrong ones.

    Each leans a little towards the mean, since many losses take no probability or number of 0.
    """
    y = sample.y
    targets = sample.schema.targets
    guesses = [y, *(np.broadcast_to(each, y.shape) for each in (y.min(0), y.max(0)))]
    if sample.schema.classes:
        guesses.append(side_by_side(list(map(_next_class, by_target(y)))))

    def as_values(guess: Array) -> Array:
        if not sample.schema.classes:
            return guess
        pairs = zip(targets, by_target(guess), strict=True)
        return np.hstack([own[:, None] == np.arange(len(target.levels)) for target, own in pairs])

    def answers(guess: Array) -> Answers:
        values = (1 - _DOUBT) * as_values(guess) + _DOUBT * as_values(y).mean(0)
        return Answers(guess, values) if sample.schema.classes else Answers(values)

    kind = plain_output(targets).kind
    return [HeldOut.of(X, sample, np.arange(len(y)), answers(each), kind) for each in guesses]


def _next_class(y: Array) -> Array:
    present, positions = np.unique(y, return_inverse=True)
    return np.roll(present, -1)[positions]


def _name_of(choice: Any) -> str:
    if isinstance(choice, str):
        return choice
    inner = getattr(choice, "func", None) or getattr(choice, "_score_func", choice)
    name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
    return f"neg_{name}" if getattr(choice, "_sign", 1) < 0 else name


def _try(name: str, score: Score, dataset: str, held: HeldOut) -> float:
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(score(held))
    except Exception as error:
        cure = "Choose one that suits the target"
        if "sample_weight" in str(error):
            cure = "The data set has weights, so choose one that takes sample_weight"
        elif isinstance(error, AttributeError):
            cure = "A scorer gets a stand-in for the model, so use only its predictions"
        raise ArgumentError(
            f"The metric {name!r} cannot score {dataset!r}. {cure}. It said: {error}"
        ) from error


def _rises_with_merit(name: str, score: Score, probes: Mapping[str, Sequence[HeldOut]]) -> bool:
    """A function does not say which way is better, so see where it puts the right answers."""
    directions = set()
    for dataset, answers in probes.items():
        right, *wrong = (_try(name, score, dataset, each) for each in answers)
        directions |= {right > each for each in wrong if right > each or right < each}
    if len(directions) != 1:
        raise ArgumentError(
            f"The study cannot tell whether a higher or a lower {name!r} is better. "
            "Say which, with scikit-learn's make_scorer(function, greater_is_better=...)."
        )
    return directions.pop()


def _is_scorer(function: Callable[..., float]) -> bool:
    """A scorer takes an estimator, X and y. Other functions take the truth and the answers."""
    required = [
        each
        for each in inspect.signature(function).parameters.values()
        if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
    ]
    return len(required) == 3


def _by_scorer(scorer: Callable[..., float], held: HeldOut) -> float:
    return scorer(held.as_estimator(), held.X, held.actual, **held.weighting)


def _by_function(function: Callable[..., float], held: HeldOut) -> float:
    """The name of its second parameter says whether it wants probabilities."""
    parameters = inspect.signature(function).parameters
    second = "".join(list(parameters)[1:2])
    is_known = getattr(function, "func", function) in _OF_PROBABILITIES
    wants_probabilities = is_known or re.search("prob|score", second)
    options: dict[str, Any] = dict(held.weighting)
    if len(held.classes) == 1:
        classes = held.classes[0].tolist()
        if wants_probabilities and "labels" in parameters:  # The fold may lack some.
            options["labels"] = held.classes[0]
        if len(classes) == 2 and "pos_label" in parameters:
            positive = parameters["pos_label"].default
            is_later = wants_probabilities or positive not in classes
            options["pos_label"] = classes[1] if is_later else positive
    return function(
        held.actual, held.chances() if wants_probabilities else held.predicted, **options
    )


def _by_name(name: str, held: HeldOut) -> float:
    """What scikit-learn's scorer gives, also where that fails for want of a class in the fold."""
    held = held.numbered()
    if len(held.classes) == 1 and name in _FOR_ANY_FOLD:
        return _FOR_ANY_FOLD[name](held)
    return _by_scorer(theirs.get_scorer(name), held)


def _brier(held: HeldOut) -> float:
    """Two classes count the error of one, as in scikit-learn, which before 1.7 takes no more."""
    (classes,) = held.classes
    errors = (held.all_probabilities() - (held.actual[:, None] == classes)) ** 2
    by_row = errors[:, 1] if len(classes) == 2 else errors.sum(1)
    return float(np.average(by_row, weights=held.weights))


def _one_against_the_rest(held: HeldOut, *, by_size: bool = False, decide: bool = False) -> float:
    """The mean AUC of the classes that the fold has. `decide` prefers a `decision_function`."""
    (classes,) = held.classes
    if len(np.unique(held.actual)) < 2:
        return math.nan
    is_binary = len(classes) == 2
    if decide and held.decisions is not None and (is_binary or held.probabilities is None):
        scores = held.decisions
    else:
        scores = held.chances()
    if is_binary:
        return float(theirs.roc_auc_score(held.actual, scores, **held.weighting))
    is_member = held.actual[:, None] == classes
    present = is_member.any(0)
    average = "weighted" if by_size else "macro"
    members, scores = is_member[:, present], scores[:, present]
    return float(theirs.roc_auc_score(members, scores, average=average, **held.weighting))


def _one_against_one(held: HeldOut, average: str) -> float:
    if len(np.unique(held.actual)) < 2:
        return math.nan
    return _by_function(partial(theirs.roc_auc_score, multi_class="ovo", average=average), held)


_FOR_ANY_FOLD: dict[str, Score] = {
    "neg_log_loss": lambda held: -_by_function(theirs.log_loss, held),
    "neg_brier_score": lambda held: -_brier(held),
    "d2_log_loss_score": partial(_by_function, theirs.d2_log_loss_score),
    "d2_brier_score": lambda held: _by_function(theirs.d2_brier_score, held),
    "roc_auc": partial(_one_against_the_rest, decide=True),
    "roc_auc_ovr": _one_against_the_rest,
    "roc_auc_ovr_weighted": partial(_one_against_the_rest, by_size=True),
    "roc_auc_ovo": partial(_one_against_one, average="macro"),
    "roc_auc_ovo_weighted": partial(_one_against_one, average="weighted"),
}
