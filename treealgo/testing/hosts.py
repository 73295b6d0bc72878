"""The algorithms that a policy is tried in."""

from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve, frozen
from hypothesis.strategies import SearchStrategy

from treealgo.arrays import Bools
from treealgo.contracts import (
    Algorithm,
    Criterion,
    LeafModel,
    Nodes,
    PathState,
    Policy,
    Pruner,
    Selector,
    Splitter,
    Stop,
)
from treealgo.data.sample import Task
from treealgo.errors import ArgumentError, PolicyError, TreeAlgoError
from treealgo.missing import fractional, own_branch
from treealgo.model.schema import Name
from treealgo.presets import cart
from treealgo.splitters import multiway, one_vs_rest
from treealgo.testing.examples import drawn
from treealgo.testing.laws.law import SKIPPED, Law
from treealgo.testing.table import Table, labels_of

_CRITERIA: dict[Task, str] = {"classification": "gini", "regression": "squared_error"}


@frozen
class Host:
    """An algorithm that holds the policy. If it is `optional`, the policy may decline it by
    raising any error, as one written for two branches does when it meets three."""

    algorithm: Algorithm
    optional: bool = False

    def attempt(self, law: Law, table: Table) -> str | AssertionError:
        """What the law returns, or its failure."""
        try:
            return law(self.algorithm, table)
        except AssertionError as failure:
            raised = isinstance(failure.__cause__, PolicyError) and failure.__cause__.__cause__
            if self.optional and raised:
                return f"{SKIPPED}The policy declines more than two branches."
            return failure


def hosts_for(
    policy: Policy, within: Algorithm | str | None, tables: SearchStrategy[Table] | None
) -> list[Host]:
    """The one that is asked for, or else two with two-way splits and two with wider ones."""
    if isinstance(policy, Algorithm):
        if within is not None:
            raise ArgumentError("An algorithm is not tried within another. Drop `within`.")
        return [Host(policy)]
    if within is not None:
        return [Host(_placed(policy, Algorithm.of(within)))]
    plain = binned = cart()
    if isinstance(policy, LeafModel | PathState):  # They can be for either task, and see any bins.
        criterion = _CRITERIA[_task_of(policy, tables)]
        plain = cart(criterion=criterion)
        binned = cart(criterion=criterion, max_bins=3)
    wide = evolve(plain, categorical=multiway(), ordered=multiway())
    return [
        Host(_placed(policy, plain)),
        Host(_placed(policy, evolve(binned, missing=fractional(), categorical=one_vs_rest()))),
        Host(_placed(policy, evolve(wide, missing=own_branch())), optional=True),
        Host(_placed(policy, evolve(wide, missing=fractional())), optional=True),
    ]


def _task_of(policy: LeafModel | PathState, tables: SearchStrategy[Table] | None) -> Task:
    """That of the caller's tables, or else one for which the policy can grow a small tree."""
    for table in drawn(tables, 1) if tables is not None else ():
        return "regression" if isinstance(labels_of(table)[0], float) else "classification"
    raw, side = (policy.raw, policy.side) if isinstance(policy, LeafModel) else (False, ())
    # Raw rows would pass off the positions of classes as numbers, so numbers come first for them.
    tasks = sorted(_CRITERIA, reverse=raw)
    X: dict[Name, Any] = {"x0": [1, 2, 3, 4], **dict.fromkeys(side, [False, True] * 2)}
    for task in tasks:
        with suppress(TreeAlgoError):
            Table(X, [1, 1, 2, 2]).grow(_placed(policy, cart(criterion=_CRITERIA[task])))
            return task
    return tasks[0]


@frozen
class _Reader(Stop):
    """Reads a path state at every node, and stops none."""

    state: PathState

    def before(self, nodes: Nodes) -> Bools:
        nodes.state(self.state)
        return np.zeros(len(nodes), bool)


def _placed(policy: Policy, algorithm: Algorithm) -> Algorithm:
    match policy:
        case Criterion():
            return evolve(algorithm, criterion=policy)
        case Stop():
            return evolve(algorithm, stop=algorithm.stop | policy)
        case PathState():
            return evolve(algorithm, stop=_Reader(policy) | algorithm.stop)
        case LeafModel():
            return evolve(algorithm, leaf=policy)
        case Pruner():
            return evolve(algorithm, prune=policy)
        case Selector():
            return evolve(algorithm, selector=policy)
        case Splitter():
            parts: dict[str, Any] = dict.fromkeys(policy.fits, policy)
            return evolve(algorithm, **parts)
    return evolve(algorithm, missing=policy)
