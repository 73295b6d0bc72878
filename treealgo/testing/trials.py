"""Trying one law on many tables, and coming to a verdict."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle

from attrs import frozen

from treealgo.errors import ArgumentError, DataError, TreeAlgoWarning
from treealgo.testing.examples import shrink
from treealgo.testing.hosts import Host
from treealgo.testing.laws import loss_fits_value, scores, well_defined
from treealgo.testing.laws.law import PASSED, Law, Misdeclared
from treealgo.testing.subjects import FORMULA
from treealgo.testing.table import Table

# One table may hold too little for a sound formula to show its worth. So this many tables vote on
# a law of a formula, and it is broken if they are more than `_MAJORITY` to one against.
_VOTERS = 9
_MAJORITY = 2
_VOTED_ON = [*FORMULA, loss_fits_value]


@frozen
class Trial:
    """The algorithms that hold a policy, and what draws the tables to try it on."""

    hosts: list[Host]
    draw: Callable[[], list[Table]]

    def check(self, law: Law) -> str:
        """Say that a law passed or why it was skipped, or raise its failure on a minimal table."""
        __tracebackhide__ = True
        with warnings.catch_warnings(action="ignore", category=TreeAlgoWarning):
            verdict = self._verdict(law)
            if isinstance(verdict, str):
                return verdict
            host, table, failure = verdict
            raise self._advised(shrink(table, failure, partial(host.attempt, law)))

    def _verdict(self, law: Law) -> str | tuple[Host, Table, AssertionError]:
        skips: Counter[str] = Counter()
        passes = 0
        failures = []
        for host, table, outcome in self._attempts(law):
            if isinstance(outcome, AssertionError):
                failures.append((host, table, outcome))
            elif outcome == PASSED:
                passes += 1
            else:
                skips[outcome] += 1
            if _is_settled(law, passes, len(failures)):
                break
        if _is_broken(law, passes, len(failures)):
            return failures[0]
        return PASSED if passes else skips.most_common()[0][0]

    def _attempts(self, law: Law) -> Iterator[tuple[Host, Table, str | AssertionError]]:
        """What comes of each table that the policy does not refuse."""
        was_tried = False
        refusal = "A table needs two different targets, and some thousands of cells at most."
        for table, host in zip(self.draw(), cycle(self.hosts)):
            try:
                yield host, table, host.attempt(law, table)
                was_tried = True
            except (DataError, ArgumentError) as error:
                refusal = f"The last was refused: {error}"
        if not was_tried:
            raise ArgumentError(f"No table was fit to try. Give `tables` that are. {refusal}")

    def _advised(self, failure: AssertionError) -> AssertionError:
        """Add the declaration that would mend a failure, unless it might only hide a bug."""
        fault = failure.__context__
        # The laws of a formula set no rows aside, so they cannot vouch for it where some are.
        if not isinstance(fault, Misdeclared) or fault.needs_missing_values:
            return failure
        if not self._is_otherwise_sound():
            return failure
        advice = f"The laws of its formula hold. If that is meant, declare {fault.claim}=False."
        return AssertionError(str(failure).replace(str(fault), f"{fault}\n{advice}", 1))

    def _is_otherwise_sound(self) -> bool:
        evidence = [well_defined, *FORMULA, scores._never_worse_than_nothing]
        verdicts = {law: self._verdict(law) for law in evidence}
        is_unbroken = all(isinstance(verdict, str) for verdict in verdicts.values())
        return is_unbroken and verdicts[scores.higher_is_better] == PASSED


def _is_settled(law: Law, passes: int, failures: int) -> bool:
    """Whether no more tables need be tried."""
    if law is scores.some_split_allowed:
        return passes > 0
    return passes + failures == _VOTERS if law in _VOTED_ON else failures > 0


def _is_broken(law: Law, passes: int, failures: int) -> bool:
    if law is scores.some_split_allowed:  # One table that has such a split is enough.
        return failures > 0 and passes == 0
    return failures > (_MAJORITY * passes if law in _VOTED_ON else 0)
