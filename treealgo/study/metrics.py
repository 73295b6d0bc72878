"""Which metrics a study can compare its algorithms by. Shallow pilot trees tell, before any trial.

A leaf model does not declare what its values mean, and two models may spell one loss in two ways.
So both questions are put to the losses themselves.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve, frozen
from toolz import groupby

from treealgo.arrays import Floats
from treealgo.contracts import LeafModel
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError, PolicyError
from treealgo.growth import grow_trees
from treealgo.judging import estimates_the_target, losses_of
from treealgo.leaf_models.choosing import judge_of, leaf_of
from treealgo.model.tree import Tree, derived
from treealgo.prediction.answers import answers, as_values
from treealgo.rounding import TIE
from treealgo.stopping import max_depth
from treealgo.study.baselines import Baseline
from treealgo.study.contestants import algorithm_in
from treealgo.study.jobs import Job
from treealgo.study.scorers import Metric, MetricChoice, probes_of, read_metric

_OF_CLASSES = ("accuracy", "balanced_accuracy", "auc")
_OF_NUMBERS = ("rmse",)
_COSTS = ("leaves", "depth", "seconds")


@frozen(eq=False)
class _Pilot:
    """The top of the tree that an algorithm grows on a whole data set, and what judges it."""

    algorithm: str
    dataset: str
    tree: Tree
    sample: Sample
    judge: LeafModel | None

    def estimates_the_target(self) -> bool:
        if self.judge is None:
            return False
        return estimates_the_target(self.tree, self.judge, self.sample, self._losses_under(self))

    def has_the_loss_of(self, other: "_Pilot") -> bool:
        if not (self.judge and other.judge) or self.tree.schema.output != other.tree.schema.output:
            return False
        theirs = other._losses_under(other)
        with suppress(PolicyError):
            return bool(np.abs(self._losses_under(other) - theirs).max() <= TIE * abs(theirs).max())
        return False

    def _losses_under(self, source: "_Pilot") -> Floats:
        """Each row's loss, if the rows take the values of the source's nodes in rotation."""
        assert self.judge is not None
        values = as_values(source.tree.schema, derived(source.tree, answers))
        given = np.arange(len(self.sample)) % len(values)
        return losses_of(self.tree, self.judge, self.sample, values, given)


def choose_metrics(
    jobs: Sequence[Job], asked: Mapping[str, MetricChoice], tables: Mapping[str, Any]
) -> list[Metric]:
    """The columns of the study's table: those that were `asked` for, and then the usual ones.

    The first is the default. `tables` has each data set's raw features, if any were asked for.
    """
    names = _shared_scores(jobs, may_be_none=bool(asked))
    usual = {name: Metric(name, name in _OF_CLASSES) for name in (*names, *_COSTS)}
    probes = {}
    if asked and set(names) - {"loss"}:  # Only an estimate of the target can be known to be right.
        samples = {job.trials[0].dataset: job.sample for job in jobs}
        probes = {name: probes_of(tables[name], sample) for name, sample in samples.items()}
    chosen = [read_metric(name, choice, usual, probes) for name, choice in asked.items()]
    return [*chosen, *(metric for name, metric in usual.items() if name not in asked)]


def _shared_scores(jobs: Sequence[Job], *, may_be_none: bool) -> tuple[str, ...]:
    """The scores of the trials that mean the same for every contestant."""
    of_estimates = _OF_CLASSES if jobs[0].sample.schema.classes else _OF_NUMBERS
    if not any(leaf_of(algorithm_in(job.contestant))._name for job in jobs):
        return of_estimates  # All of them give majorities or means.

    baselines = [job.trials[0].algorithm for job in jobs if isinstance(job.contestant, Baseline)]
    pilots = list(_pilots([job for job in jobs if not isinstance(job.contestant, Baseline)]))
    unlike = [
        (first, other)
        for first, *others in groupby(lambda pilot: pilot.dataset, pilots).values()
        for other in others
        if not other.has_the_loss_of(first)
    ]
    lossless = [pilot for pilot in pilots if pilot.judge is None]
    has_one_loss = not (unlike or lossless or baselines)
    if all(pilot.estimates_the_target() for pilot in pilots):
        return (*of_estimates, "loss") if has_one_loss else of_estimates
    if has_one_loss:
        return ("loss",)
    if may_be_none:
        return ()
    if lossless:
        raise ArgumentError(
            f"A study scores {lossless[0].algorithm!r} by a loss, and its leaf model "
            f"{lossless[0].tree.schema.output.model} has none. Give it one, as in "
            "`@leaf_model(loss=...)`, or give `metrics`."
        )
    if unlike:
        first, other = unlike[0]
        raise ArgumentError(
            f"{first.algorithm!r} and {other.algorithm!r} have different losses on "
            f"{first.dataset!r}, and only the loss can score a prediction that is no estimate of "
            "the target. Give their leaf models the same loss, or run a study for each."
        )
    raise ArgumentError(
        f"Some trees predict no estimate of the target, and the baseline {baselines[0]!r} lacks "
        "the loss that scores them. Give `metrics` that suit them all, or leave it out."
    )


def _pilots(jobs: Sequence[Job]) -> Iterator[_Pilot]:
    for job in jobs:
        trial = job.trials[0]
        algorithm = algorithm_in(job.contestant)
        shallow = evolve(algorithm, stop=algorithm.stop | max_depth(2), prune=None)
        try:
            (tree,) = grow_trees(job.sample, shallow, threads=1)
        except Exception:  # Its trials will fail too, and report why.
            continue
        judge = judge_of(leaf_of(algorithm), tree.schema.output)
        yield _Pilot(trial.algorithm, trial.dataset, tree, job.sample, judge)
