"""The algorithms that a policy is tried in."""

from typing import Any

from attrs import evolve, frozen

from treealgo.contracts import Algorithm, Criterion, Policy, Pruner, Selector, Splitter, Stop
from treealgo.errors import ArgumentError, PolicyError
from treealgo.missing import fractional, own_branch
from treealgo.presets import cart
from treealgo.splitters import multiway, one_vs_rest
from treealgo.testing.laws.law import SKIPPED, Law
from treealgo.testing.table import Table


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


def hosts_for(policy: Policy, within: Algorithm | str | None) -> list[Host]:
    """The one that is asked for, or else two with two-way splits and two with wider ones."""
    if isinstance(policy, Algorithm):
        if within is not None:
            raise ArgumentError("An algorithm is not tried within another. Drop `within`.")
        return [Host(policy)]
    if within is not None:
        return [Host(_placed(policy, Algorithm.of(within)))]
    wide = cart(categorical=multiway(), ordered=multiway())
    return [
        Host(_placed(policy, cart())),
        Host(_placed(policy, cart(missing=fractional(), categorical=one_vs_rest()))),
        Host(_placed(policy, evolve(wide, missing=own_branch())), optional=True),
        Host(_placed(policy, evolve(wide, missing=fractional())), optional=True),
    ]


def _placed(policy: Policy, algorithm: Algorithm) -> Algorithm:
    match policy:
        case Criterion():
            return evolve(algorithm, criterion=policy)
        case Stop():
            return evolve(algorithm, stop=algorithm.stop | policy)
        case Pruner():
            return evolve(algorithm, prune=policy)
        case Selector():
            return evolve(algorithm, selector=policy)
        case Splitter():
            parts: dict[str, Any] = dict.fromkeys(policy.fits, policy)
            return evolve(algorithm, **parts)
    return evolve(algorithm, missing=policy)
