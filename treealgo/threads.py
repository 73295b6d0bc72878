"""Threads that last for one call, so that forks and concurrent callers are safe."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import copy_context
from typing import Self, TypeVar

import numpy as np

from treealgo.arrays import Array
from treealgo.errors import ArgumentError

T = TypeVar("T")
R = TypeVar("R")

# Below this many cells, handing work to a thread costs more than it saves.
WORTH_SHARING = 50_000


class Threads:
    """A `ThreadPoolExecutor` that is started only once the work is large."""

    def __init__(self, threads: int | None) -> None:
        if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
            raise ArgumentError(
                f"threads is {threads!r}. Give a positive integer, or None for all the cores."
            )
        self.count = int(threads or _cores())
        self._pool: ThreadPoolExecutor | None = None
        self._is_over = False

    def map(self, function: Callable[[T], R], tasks: Sequence[T], cells: int) -> list[R]:
        """The results of some tasks, in order. Together they read about this many `cells`."""
        if self.count == 1 or len(tasks) < 2 or cells < WORTH_SHARING:
            return [function(task) for task in tasks]
        errors: list[BaseException] = []

        def run(task: T) -> R:
            if errors:  # No task starts after one has failed, or after Ctrl-C.
                raise errors[0]
            try:
                return function(task)
            except BaseException as error:
                errors.append(error)
                raise

        # Each task gets a copy of the context, which holds NumPy's `errstate`.
        self._pool = self._pool or ThreadPoolExecutor(self.count - 1, "treealgo")
        futures = [self._pool.submit(copy_context().run, run, task) for task in tasks]
        # To wait would cost this thread a slow wake-up, so it takes tasks too, from the end.
        own = {i: run(tasks[i]) for i in reversed(range(len(tasks))) if futures[i].cancel()}
        return [own[i] if i in own else future.result() for i, future in enumerate(futures)]

    def map_by_size(self, task: Callable[[slice], R], sizes: Array, most_cells: int) -> list[R]:
        """Apply a task to slices of some items, as from `divide`, given the cells of each item."""
        if (cells := int(sizes.sum())) < WORTH_SHARING:
            return [task(slice(None))]
        tasks = math.ceil(cells / (most_cells * self.count)) * self.count
        cuts = sizes.cumsum().searchsorted(np.arange(1, tasks) * (cells / tasks), "right")
        edges = sorted({0, *cuts.tolist(), len(sizes)})
        return self.map(task, list(map(slice, edges, edges[1:])), cells)

    def divide(self, items: int, cells: int, most_cells: int) -> list[slice]:
        """Even slices of some items: one for each thread, or more to keep each to `most_cells`."""
        if cells < WORTH_SHARING:
            return [slice(0, items)]
        rounds = math.ceil(cells / (most_cells * self.count))
        tasks = min(items, rounds * self.count)
        return [slice(items * i // tasks, items * (i + 1) // tasks) for i in range(tasks)]

    def leave_if_abandoned(self) -> None:
        """A long task calls this now and then, so that an error or Ctrl-C need not wait for it."""
        if self._is_over:
            raise CancelledError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over = True
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
