"""Which metrics a study can compare its algorithms by. Shallow pilot trees tell, before any trial.

A leaf model does not declare what its values mean, and two models may spell one loss in two ways.
So both questions are put to the losses themselves.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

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
from treealgo.study.contestants import algorithm_in
from treealgo.study.jobs import Job

HIGHER_IS_BETTER = ("accuracy", "balanced_accuracy", "auc")
_COSTS = ("leaves", "depth", "seconds")


@frozen(eq=False)
class _Pilot:
    """The top of the tree that an algorithm grows on a whole data set, and what judges it."""

    algorithm: str
    dataset: str
    tree: Tree
    sample: Sample
    judge: LeafModel

    def estimates_the_target(self) -> bool:
        return estimates_the_target(self.tree, self.judge, self.sample, self._losses_under(self))

    def has_the_loss_of(self, other: "_Pilot") -> bool:
        if self.tree.schema.output != other.tree.schema.output:
            return False
        theirs = other._losses_under(other)
        with suppress(PolicyError):
            return bool(np.abs(self._losses_under(other) - theirs).max() <= TIE * abs(theirs).max())
        return False

    def _losses_under(self, source: "_Pilot") -> Floats:
        """Each row's loss, if the rows take the values of the source's nodes in rotation."""
        values = as_values(source.tree.schema, derived(source.tree, answers))
        given = np.arange(len(self.sample)) % len(values)
        return losses_of(self.tree, self.judge, self.sample, values, given)


def choose_metrics(jobs: Sequence[Job]) -> tuple[str, ...]:
    """The columns of the study's table, with the default first."""
    of_estimates = HIGHER_IS_BETTER if jobs[0].sample.schema.classes else ("rmse",)
    if not any(leaf_of(algorithm_in(job.contestant))._name for job in jobs):
        return (*of_estimates, *_COSTS)  # All of them give majorities or means.

    pilots = list(_pilots(jobs))
    unlike = [
        (first, other)
        for first, *others in groupby(lambda pilot: pilot.dataset, pilots).values()
        for other in others
        if not other.has_the_loss_of(first)
    ]
    if all(pilot.estimates_the_target() for pilot in pilots):
        return (*of_estimates, *_COSTS) if unlike else (*of_estimates, "loss", *_COSTS)
    if unlike:
        first, other = unlike[0]
        raise ArgumentError(
            f"{first.algorithm!r} and {other.algorithm!r} have different losses on "
            f"{first.dataset!r}, and only the loss can score a prediction that is no estimate of "
            "the target. Give their leaf models the same loss, or run a study for each."
        )
    return ("loss", *_COSTS)


def _pilots(jobs: Sequence[Job]) -> Iterator[_Pilot]:
    for job in jobs:
        trial = job.trials[0]
        algorithm = algorithm_in(job.contestant)
        shallow = evolve(algorithm, stop=algorithm.stop | max_depth(2), prune=None)
        try:
            (tree,) = grow_trees(job.sample, shallow, threads=1)
        except Exception:  # Its trials will fail too, and report why.
            continue
        leaf = leaf_of(algorithm)
        if (judge := judge_of(leaf, tree.schema.output)) is None:
            raise ArgumentError(
                f"A study scores {trial.algorithm!r} by a loss, and its leaf model {leaf._name} "
                "has none. Give it one, as in `@leaf_model(loss=...)`."
            )
        yield _Pilot(trial.algorithm, trial.dataset, tree, job.sample, judge)
