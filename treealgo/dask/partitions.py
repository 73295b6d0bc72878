"""Shards as Dask tasks. Dask knows how each was made, so it can make it again if a worker dies."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from attrs import frozen
from dask.base import persist
from dask.delayed import Delayed, delayed
from dask.utils import funcname
from toolz import compose_left, partition_all

from treealgo.engine.shards import Shards, add

S = TypeVar("S", covariant=True)
R = TypeVar("R")

# Results are added this many at a time, on the workers.
_FAN_IN = 4


@frozen(eq=False)
class Partitions(Shards[S]):
    """Each shard is what the `pending` steps make of one of the `parts`.

    Those run in the task that needs their result, so Dask never stores or moves it.
    """

    parts: Sequence[Delayed]
    pending: tuple[Callable[[Any], Any], ...] = ()

    def map(self, step: Callable[[S], R]) -> "Partitions[R]":
        return Partitions(self.parts, (*self.pending, step))

    def keep(self, step: Callable[..., R], *others: Any) -> "Partitions[R]":
        return Partitions(persist(*self._applied(step, others)))  # type: ignore[no-untyped-call]

    def sum(self, step: Callable[..., R | None], *others: Any) -> R:
        terms = self._applied(step, others)
        while len(terms) > 1:
            terms = _tasks("add", add, partition_all(_FAN_IN, terms))
        total: R = terms[0].compute()  # type: ignore[no-untyped-call]
        return total

    def _applied(self, step: Callable[..., Any], others: Sequence[Any]) -> list[Delayed]:
        shards = zip(self.parts, *(other.parts for other in others), strict=True)
        return _tasks(funcname(step), partial(_apply, compose_left(*self.pending), step), shards)


def _tasks(name: str, function: Callable[..., Any], calls: Iterable[Any]) -> list[Delayed]:
    """Dask schedules, times and shows as one group the tasks whose keys begin alike."""
    task, group = delayed(function), f"{name}-{uuid4().hex}"
    return [task(*values, dask_key_name=(group, i)) for i, values in enumerate(calls)]


def _apply(prepare: Callable[[Any], Any], step: Callable[..., R], part: Any, *others: Any) -> R:
    return step(prepare(part), *others)
