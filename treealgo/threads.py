"""A pool of threads that lasts for one call, so that forks and concurrent callers are safe."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, Self, TypeVar

import numpy as np

from treealgo.errors import ArgumentError

T = TypeVar("T")
R = TypeVar("R")

# Below this many cells, handing work to a thread costs more than it saves.
WORTH_SHARING = 50_000


class Threads:
    """Maps a function over tasks, in order. The caller works too; threads start if it pays."""

    def __init__(self, threads: int | None) -> None:
        if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
            raise ArgumentError(
                f"threads is {threads!r}. Give a positive integer, or None for all the cores."
            )
        self.count = int(threads or _cores())
        self._pool: ThreadPoolExecutor | None = None

    def map(self, function: Callable[[T], R], tasks: Sequence[T], cells: int) -> list[R]:
        if self.count == 1 or len(tasks) < 2 or cells < WORTH_SHARING:
            return [function(task) for task in tasks]
        results: list[Any] = [None] * len(tasks)
        waiting = deque(enumerate(tasks))

        def work() -> None:
            try:
                while True:
                    try:
                        number, task = waiting.popleft()
                    except IndexError:
                        return
                    results[number] = function(task)
            finally:
                waiting.clear()  # After an error or Ctrl-C, the other threads stop too.

        self._pool = self._pool or ThreadPoolExecutor(self.count - 1, "treealgo")
        others = min(self.count, len(tasks)) - 1
        futures = [self._pool.submit(copy_context().run, work) for _ in range(others)]
        work()
        for future in futures:
            if not future.cancel():
                future.result()
        return results

    def shares(self, items: int, cells: int, most: int) -> list[slice]:
        """Divide items evenly: a task for each thread, or more to stay within `most` cells."""
        if cells < WORTH_SHARING:
            return [slice(0, items)]
        tasks = min(items, self.count * -(-cells // (most * self.count)))
        return [slice(items * i // tasks, items * (i + 1) // tasks) for i in range(tasks)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
