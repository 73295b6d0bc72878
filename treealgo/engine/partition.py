"""What the loop asks of whatever holds the rows. It gets sums, and never the rows themselves.

The rows may be sorted columns in memory (`exact`), or bins in shards on any machine (`binned`).
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints, offsets
from treealgo.contracts import Branches, RawRows
from treealgo.data.sample import Sample
from treealgo.engine.coded_tests import CodedTests
from treealgo.engine.codes import Encoding
from treealgo.engine.entries import Entries
from treealgo.engine.histograms import Histograms
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.search import Search
from treealgo.engine.slivers import Fractions
from treealgo.engine.statistics import NodeStatistics
from treealgo.engine.sums import Sums

T = TypeVar("T")


@frozen(eq=False)
class CodedSurrogates:
    """Surrogate splits in order of preference. Each belongs to the `fork` with that position."""

    fork: Ints
    tests: CodedTests
    agreement: Floats
    adjusted: Floats

    @classmethod
    def join(cls, parts: Sequence["CodedSurrogates"]) -> "CodedSurrogates":
        return cls(
            fork=np.concatenate([part.fork for part in parts]),
            tests=CodedTests.join([part.tests for part in parts]),
            agreement=np.concatenate([part.agreement for part in parts]),
            adjusted=np.concatenate([part.adjusted for part in parts]),
        )

    def take(self, chosen: Ints) -> "CodedSurrogates":
        tests = self.tests.take(chosen)
        return CodedSurrogates(
            self.fork[chosen], tests, self.agreement[chosen], self.adjusted[chosen]
        )


@frozen(eq=False)
class OtherRows:
    """Where the rows go that the tests of some forks do not place.

    They follow the `surrogates`, or else their fork's route. A row that is spread is divided among
    the children by their `shares`.
    """

    surrogates: CodedSurrogates | None
    routes: Ints
    shares: Floats

    @classmethod
    def none(cls, forks: int) -> "OtherRows":
        return cls(None, np.zeros(forks, np.int64), np.zeros(0))


class Partition(Protocol):
    """Which entries are at which of some nodes. It is scratch, and changes as it is used.

    `batches` turns it to one batch of open nodes after another. For each batch the loop calls
    `scan` and `histograms` to search it, `assign` to make forks, and `split` for their children.
    """

    encoding: Encoding
    statistics: NodeStatistics
    # After `assign`: whether every row is known to have a branch.
    all_are_assigned: bool

    def over_rows(self, step: Callable[[Sample, Entries], T]) -> T:
        """Before `batches`: apply a step to the entries of all the nodes. See `OverRows`."""

    def batches(self, nodes: NumberedNodes) -> Iterator[NumberedNodes]:
        """Keep these nodes and forget the others. Yield them, few enough at a time to search."""

    def scan(self, search: Search, wanted: Bools) -> Ints:
        """Search what a compiled scan can of the `wanted` pairs. Return the features left over."""

    def histograms(self, features: Ints, wanted: Bools, use: Callable[[Histograms], T]) -> list[T]:
        """Apply `use` to the `wanted` histograms of these features, some at a time.

        A pair is left out if all its rows have the same code, even that of a missing value.
        """

    def raw(self, node: int, feature: int) -> tuple[RawRows, Ints]:
        """A node's rows, and their codes in a feature."""

    def fractions(self, nodes: NumberedNodes) -> Fractions | None:
        """How much of its rows each node has, or `None` if all are known to be whole."""

    def assign(self, forks: NumberedNodes, tests: CodedTests) -> None:
        """Give a branch to each row of these nodes that its test has a place for."""

    def branches(self) -> Branches:
        """The rows that have a branch."""

    def agreement(self, use: Callable[[Histograms], T], branches: int) -> list[T]:
        """Apply `use` to histograms of every feature at every fork, of `Entries.by_branch`."""

    def split(self, others: OtherRows | None = None) -> "Partition":
        """The forks' children. `others` says where the rows go that have no branch."""


def as_branches(sums: Sums, tests: CodedTests) -> Branches:
    """From `Entries.branch_sums`."""
    weight, rows = sums.total().T.copy()
    return Branches(offsets(tests.branches), weight, rows)


def batches_within(bounds: Array, most_nodes: int, most_entries: int) -> Iterator[slice]:
    """Divide nodes, whose entries have these `bounds`, into batches. Each has at least one node."""
    first = 0
    while first < len(bounds) - 1:
        fitting = int(bounds.searchsorted(bounds[first] + most_entries, "right")) - 1
        end = max(min(fitting, first + most_nodes), first + 1)
        yield slice(first, end)
        first = end
