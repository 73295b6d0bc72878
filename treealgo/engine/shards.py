"""Rows in shards: pure steps are applied to every shard, and their results are added up."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, Protocol, TypeVar

from attrs import frozen

from treealgo.data.sample import Sample
from treealgo.threads import Threads

S = TypeVar("S", covariant=True)
R = TypeVar("R")

# A thread's shard has at least this many rows, to be worth its own histograms.
_LEAST_ROWS = 2**15


class Shards(Protocol[S]):
    """A value for each shard, on threads or on a cluster.

    A step may run more than once, so it never changes what it is given. It gets a shard's value,
    and then that shard's value in each of the `others`, which `keep` made.
    """

    def map(self, step: Callable[[S], R]) -> "Shards[R]":
        """The results of a step, which may be worked out anew at each use."""

    def keep(self, step: Callable[..., R], *others: "Shards[Any]") -> "Shards[R]":
        """The results of a step, which stay where they are for as long as something needs them."""

    def sum(self, step: Callable[..., R | None], *others: "Shards[Any]") -> R:
        """The results of a step, added with `+`. A shard with nothing to add may give `None`."""


@frozen(eq=False)
class Local(Shards[S]):
    """Shards in this process. `cells` is the size of the table."""

    parts: Sequence[S]
    threads: Threads
    cells: int

    def map(self, step: Callable[[S], R]) -> "Local[R]":
        return self.keep(step)

    def keep(self, step: Callable[..., R], *others: Any) -> "Local[R]":
        tasks = list(zip(self.parts, *(other.parts for other in others), strict=True))
        results = self.threads.map(lambda task: step(*task), tasks, self.cells)
        return Local(results, self.threads, self.cells)

    def sum(self, step: Callable[..., R | None], *others: Any) -> R:
        total: R = add(*self.keep(step, *others).parts)
        return total


def in_shards(sample: Sample, threads: Threads) -> Local[Sample]:
    """A shard for each thread, if there are rows enough."""
    count = max(1, min(threads.count, len(sample) // _LEAST_ROWS))
    bounds = [len(sample) * shard // count for shard in range(count + 1)]
    parts = [sample.take(slice(*rows)) for rows in pairwise(bounds)] if count > 1 else [sample]
    return Local(parts, threads, len(sample) * len(sample.features))


def add(*terms: Any) -> Any:
    """The sum of those that are not `None`."""
    return reduce(lambda a, b: b if a is None else a if b is None else a + b, terms)
