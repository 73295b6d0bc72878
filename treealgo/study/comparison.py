"""`compare`: every algorithm on every fold of every data set."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve
from toolz import unique

from treealgo.contracts.algorithm import side_columns
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError, DataError, warn
from treealgo.study.baselines import Baseline
from treealgo.study.cache import Cache
from treealgo.study.contestants import Contestant, algorithm_in, read_contestant
from treealgo.study.datasets import Dataset, encode, held_out, raw_features, row_numbers
from treealgo.study.held_out import HeldOut
from treealgo.study.jobs import Job, run_jobs
from treealgo.study.metrics import choose_metrics
from treealgo.study.results import Study, assemble
from treealgo.study.scorers import Metric, MetricChoice, name_metrics
from treealgo.study.trial import Outcome, Trial


def compare(
    algorithms: Mapping[str, Any] | Sequence[str],
    datasets: Mapping[str, tuple[Any, Any] | Dataset],
    *,
    metrics: MetricChoice | Sequence[MetricChoice] | Mapping[str, MetricChoice] | None = None,
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    n_jobs: int | None = None,
    cache: str | os.PathLike[str] | None = None,
    progress: bool | Callable[[int, int], object] = True,
) -> Study:
    """Cross-validate every algorithm on the same stratified folds of every data set.

    - `algorithms`: by name, or a list of registered names. All classify, or all regress. In
      place of an `Algorithm`, give any scikit-learn estimator, such as a pipeline or a forest.
    - `datasets`: by name, each a pair `(X, y)` as `grow` takes them, or a `Dataset`.
    - `metrics`: more scores, in a list or by name, of which the first becomes the default. Each is
      the name of one of scikit-learn's scorers, a scorer, or a function of `y_true` and `y_pred`.
      If its second parameter is named `y_proba`, a function gets probabilities.
    - `folds`, `repeats`, `seed`: as `n_splits`, `n_repeats` and `random_state` in scikit-learn's
      `RepeatedStratifiedKFold`. The seed also serves an estimator that has no `random_state`.
    - `n_jobs`: as in joblib, whose current back end runs the trials.
    - `cache`: a folder that keeps each finished trial, so that a study can resume or be extended.
    - `progress`: whether to count trials on standard error, or a function of done and total.

    By default, models that estimate the target are scored by accuracy or RMSE. Trees of effects or
    curves are scored by their leaf models' loss, which must then be the same for all.

    A trial that raises does not end the study: it draws a warning, and is listed in `failures`.

    >>> from treealgo.study import compare
    >>> steps = {"x": [1, 2, 3, 4, 11, 12, 13, 14]}, list("aaaabbbb")
    >>> compare(["id3", "cart"], {"steps": steps}, folds=2, progress=False)
    <Study: algorithms=2, datasets=1, trials=4, failed=0>
    """
    _check_whole("folds", folds, 2)
    _check_whole("repeats", repeats, 1)
    _check_whole("seed", seed, 0)
    if not (n_jobs is None or (isinstance(n_jobs, int | np.integer) and n_jobs)):
        raise ArgumentError(f"n_jobs is {n_jobs!r:.80}. Give a number of workers, or -1 for all.")
    contestants = _read_contestants(algorithms, seed)
    asked = name_metrics(metrics)
    jobs: list[Job] = []
    tables = {}
    for name, data in _read_datasets(datasets).items():
        own = list(_plan_jobs(name, data, contestants, folds, repeats, seed))
        if asked or any(isinstance(job.contestant, Baseline) for job in own):
            tables[name] = raw_features(data, own[0].sample)
        jobs += [
            evolve(job, X=tables[name]) if isinstance(job.contestant, Baseline) else job
            for job in own
        ]
    columns = choose_metrics(jobs, asked, tables)
    trials = {trial: job.sample for job in jobs for trial in job.trials}
    outcomes: dict[Trial, Outcome] = {}
    for trial, outcome in run_jobs(jobs, n_jobs, None if cache is None else Cache(cache)):
        outcomes[trial] = _scored(outcome, columns, tables.get(trial.dataset), trials[trial], trial)
        if callable(progress):
            progress(len(outcomes), len(trials))
        elif progress:
            _show_progress(len(outcomes), len(trials))
    study = assemble([(trial, outcomes[trial]) for trial in trials], columns)
    for failure in study.failures.drop_duplicates("algorithm").itertuples():
        warn(
            f"{failure.algorithm!r} failed on {failure.dataset!r}; see the study's `failures`. "
            f"{failure.error!s}"
        )
    return study


def _plan_jobs(
    name: str,
    data: Dataset,
    contestants: dict[str, Contestant],
    folds: int,
    repeats: int,
    seed: int,
) -> Iterator[Job]:
    """The job of each algorithm on a data set. Those with the same side columns share a sample."""
    distinct = unique(map(algorithm_in, contestants.values()), side_columns)
    try:
        samples = {side_columns(each): encode(data, each) for each in distinct}
        first = next(iter(samples.values()))
        tests = held_out(first, folds, repeats, seed)
    except DataError as error:
        raise DataError(f"Data set {name!r}: {error}") from error
    rows = row_numbers(data, first)
    for label, contestant in contestants.items():
        sample = samples[side_columns(algorithm_in(contestant))]
        targets = sample.schema.targets
        trials = [
            Trial(name, label, number // folds, number % folds, test, rows, sample.y, targets)
            for number, test in enumerate(tests)
        ]
        yield Job(contestant, sample, trials)


def _scored(
    outcome: Outcome, metrics: Sequence[Metric], X: Any, sample: Sample, trial: Trial
) -> Outcome:
    """The outcome with the metrics that the user asked for. If one raises, the trial fails."""
    asked = {metric.name: metric.score for metric in metrics if metric.score}
    if not asked or outcome.output is None:
        return outcome
    held = HeldOut.of(X, sample, trial.test, outcome.answers, outcome.output.kind)
    scores = dict(outcome.scores)
    for name, score in asked.items():
        try:
            scores[name] = float(score(held))
        except Exception as error:
            return Outcome(error=f"The metric {name!r} raised {Outcome.failed(error).error}")
    return evolve(outcome, scores=scores)


def _show_progress(done: int, total: int) -> None:
    """Count on one line in a terminal, and by tenths in a log."""
    if sys.stderr.isatty():
        print(f"\r{done}/{total} trials", end="\n" * (done == total), file=sys.stderr, flush=True)
    elif 10 * done // total > 10 * (done - 1) // total:
        print(f"{done}/{total} trials", file=sys.stderr, flush=True)


def _read_contestants(algorithms: Any, seed: int) -> dict[str, Contestant]:
    if isinstance(algorithms, list | tuple) and all(isinstance(each, str) for each in algorithms):
        algorithms = {name: name for name in algorithms}
    _check_named("algorithms", algorithms, "{'mine': ta.cart(criterion=mine), 'C4.5': 'c45'}")
    variants = {name: read_contestant(name, each, seed) for name, each in algorithms.items()}
    tasks = {algorithm_in(each).criterion.statistic.task: name for name, each in variants.items()}
    if len(tasks) > 1:
        raise ArgumentError(
            f"{tasks['classification']!r} is for classification and {tasks['regression']!r} for "
            "regression, so their scores do not compare. Run a study for each task."
        )
    return variants


def _read_datasets(datasets: Any) -> dict[str, Dataset]:
    _check_named("datasets", datasets, "{'penguins': (penguins, 'species')}")
    for name, data in datasets.items():
        if not (isinstance(data, Dataset) or (isinstance(data, tuple | list) and len(data) == 2)):
            raise ArgumentError(
                f"Data set {name!r} is a {type(data).__name__}. Give a pair (X, y), or a Dataset."
            )
    return {
        name: data if isinstance(data, Dataset) else Dataset(*data)
        for name, data in datasets.items()
    }


def _check_named(argument: str, given: Any, example: str) -> None:
    if not (isinstance(given, Mapping) and given and all(isinstance(key, str) for key in given)):
        raise ArgumentError(f"{argument} must be a dict with names as keys, such as {example}.")


def _check_whole(argument: str, value: Any, least: int) -> None:
    if not (isinstance(value, int | np.integer) and least <= value < 2**32):
        raise ArgumentError(
            f"{argument} is {value!r:.80}. Give a whole number, at least {least} and below 2**32."
        )
