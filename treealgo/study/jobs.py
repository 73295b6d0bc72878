"""Running a study's trials: in groups, on joblib's workers, unless the cache has them."""

import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn
from uuid import uuid4

import joblib
from attrs import frozen
from toolz import identity, partition_all

from treealgo.arrays import Ints
from treealgo.contracts import Algorithm
from treealgo.data.sample import Sample
from treealgo.errors import PolicyError, warn
from treealgo.study.cache import Cache
from treealgo.study.contestants import Contestant
from treealgo.study.fingerprint import fingerprint
from treealgo.study.trial import Outcome, Trial, run_trials
from treealgo.workers import pickled

# The trees of a group end together. So that progress shows, and an interruption loses little,
# they hold no more cells than this between them.
_GROUP_CELLS = 5_000_000


@frozen(eq=False)
class Job:
    """All the trials of one contestant on one data set.

    `X` has the sample's rows as the user gave them, if the contestant is a baseline.
    """

    contestant: Contestant
    sample: Sample
    trials: Sequence[Trial]
    X: Any = None


def run_jobs(
    jobs: Sequence[Job], n_jobs: int | None, cache: Cache | None
) -> Iterator[tuple[Trial, Outcome]]:
    """Each trial with its outcome: first those in the cache, then the others as they end."""
    sources = set()
    groups: list[Sequence[Trial]] = []
    tasks = []
    for job in jobs:
        try:
            digest, files = fingerprint(job.contestant)
        except Exception as error:
            digest, files = None, [uuid4().hex]
            if cache:
                warn(
                    f"The trials of {job.trials[0].algorithm!r} are not cached, because an edit to "
                    f"it could go unnoticed ({type(error).__name__}: {error}). Keep that value out "
                    "of its functions, and of the modules that they name."
                )
        sources.update(files)
        saved = cache.load(digest, (job.sample, job.X), job.trials) if cache and digest else {}
        yield from saved.items()
        waiting = [trial for trial in job.trials if trial not in saved]
        parcel = _Parcel(partial(identity, job.contestant))
        for group in partition_all(_group_size(len(waiting), job, n_jobs), waiting):
            tests = [trial.test for trial in group]
            tasks.append(joblib.delayed(_run_group)(len(groups), parcel, job.sample, job.X, tests))
            groups.append(group)

    # joblib keeps its processes, and the modules that they imported, until `initargs` changes.
    parallel = joblib.Parallel(
        n_jobs,
        return_as="generator_unordered",
        max_nbytes=None,
        initializer=str,
        initargs=(sorted(sources),),
    )
    for number, outcomes in parallel(tasks):
        finished = dict(zip(groups[number], outcomes, strict=True))
        if cache:
            cache.save(finished)
        yield from finished.items()


def _group_size(trials: int, job: Job, n_jobs: int | None) -> int:
    """How many trees grow together: as many as fit, but each worker gets a share."""
    if not isinstance(job.contestant, Algorithm):  # An estimator's fit is a group in itself.
        return 1
    share = math.ceil(trials / (joblib.effective_n_jobs(n_jobs) or 1))
    fitting = _GROUP_CELLS // (len(job.sample) * (len(job.sample.features) + 1))
    return max(1, min(share, fitting))


def _run_group(
    number: int, parcel: "_Parcel", sample: Sample, X: Any, tests: Sequence[Ints]
) -> tuple[int, list[Outcome]]:
    try:
        contestant = parcel.open()
    except Exception as error:
        return number, [Outcome.failed(error)] * len(tests)
    return number, run_trials(contestant, sample, X, tests)


@frozen(eq=False, getstate_setstate=False)
class _Parcel:
    """A contestant on its way to a worker. If it cannot travel, only its own trials fail."""

    open: Callable[[], Contestant]

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return _Parcel, (partial(pickle.loads, pickled(self.open())),)
        except Exception as error:
            return _Parcel, (partial(_refuse, str(error)),)


def _refuse(reason: str) -> NoReturn:
    raise PolicyError(f"The algorithm cannot be sent to a worker ({reason}). Use n_jobs=1.")
