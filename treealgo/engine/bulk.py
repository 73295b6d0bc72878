"""Making many frozen values at once, several times faster than one by one."""

import gc
import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, TypeVar

T = TypeVar("T")

_paused = False


def blanks(cls: type[T], count: int) -> list[T]:
    """Instances whose fields are not yet set. Nobody may see them until they are."""
    return list(map(object.__new__, repeat(cls, count)))


def fill(cls: type[T], instances: list[T], **columns: Iterable[Any]) -> list[T]:
    """Set fields, a column at a time."""
    for name, values in columns.items():
        deque(map(getattr(cls, name).__set__, instances, values), maxlen=0)
    return instances


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the cycle collector, which would otherwise walk the whole heap in search of none."""
    global _paused
    if not gc.isenabled():
        yield
        return
    try:
        _paused = True
        gc.disable()
        yield
    finally:
        gc.enable()
        _paused = False


def _resume_in_child() -> None:
    """The child of a fork lacks the thread that would have ended the pause."""
    global _paused
    if _paused:
        gc.enable()
        _paused = False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_resume_in_child)
