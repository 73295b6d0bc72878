"""Runs a kernel as plain Python while the work is small, and compiled once it is not.

Importing numba and loading machine code takes about as long as interpreting `ALLOWANCE` steps.
Jobs announce their steps to `expect_work`, and a process switches for good once they add up to
that many. Results are the same.

Two habits make kernels fast. They mask an index with `INDEX`, which tells numba that it is not
negative. And a long loop that gathers scattered values asks to `prefetch` them: many virtual
machines hold back every load until the addresses of all earlier stores are known, so the loop
would otherwise wait out each cache miss in turn.
"""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from treealgo.arrays import Array
from treealgo.compiling.forking import loading

P = ParamSpec("P")
R = TypeVar("R")

ALLOWANCE = 150_000
INDEX = 2**31 - 1

_FILES_OF_CONSTANTS = (
    "rounding.py",
    "model/arrays.py",
    "engine/codes.py",
    "engine/coded_tests.py",
    "engine/entries.py",
)
_SETTING = {"always": True, "never": False}.get(os.environ.get("TREEALGO_COMPILE", ""))
_forced: ContextVar[bool | None] = ContextVar("compiled", default=_SETTING)
_work_so_far = 0
_unregistered: list[Callable[..., Any]] = []
_files: set[str] = set()


@contextmanager
def compiled(choice: bool) -> Iterator[None]:
    """Within this block, run every kernel compiled, or none."""
    token = _forced.set(choice)
    try:
        yield
    finally:
        _forced.reset(token)


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call."""
    _unregistered.append(function)
    _files.add(function.__code__.co_filename)
    return function


def prefetch(array: Array, row: int) -> None:
    """Ask the processor for a row that will soon be read. Only compiled code does anything."""


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function to be compiled when that pays. Call it with positional arguments.

    It must not return a named tuple: numba crashes if Ctrl-C arrives while it makes one.
    """
    machine_code: Callable[P, R] | None = None
    _files.add(function.__code__.co_filename)

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        nonlocal machine_code
        forced = _forced.get()
        if not (_work_so_far > ALLOWANCE if forced is None else forced):
            with np.errstate(all="ignore"):
                return function(*args, **kwargs)
        if machine_code is None:
            with loading:
                machine_code = machine_code or _compile(function)
        try:
            return machine_code(*args, **kwargs)
        except SystemError as error:  # numba wraps a Ctrl-C that arrives while it returns arrays.
            raise _first_cause(error) from None

    return run


def expect_work(steps: int) -> None:
    """Announce about how many steps the kernels will take for a job. Entry points call this."""
    global _work_so_far
    _work_so_far += steps


def _first_cause(error: BaseException) -> BaseException:
    while error.__cause__ is not None:
        error = error.__cause__
    return error


def _compile(function: Callable[P, R]) -> Callable[P, R]:
    import numba
    from numba.extending import register_jitable

    import treealgo.compiling.prefetching  # noqa: F401
    from treealgo.compiling.caching import enable_caching

    while _unregistered:
        register_jitable(error_model="numpy", forceinline=True)(_unregistered.pop())
    # numba's cache watches only a kernel's own file, and goes by its name.
    function.__qualname__ = f"{function.__name__}_{_checksum():x}"
    result: Callable[P, R] = numba.njit(function, nogil=True, error_model="numpy")
    enable_caching(result)
    return result


@cache
def _checksum() -> int:
    """Of the files that hold kernels, and of those whose constants they compile in."""
    package = Path(__file__).parents[1]
    files = {*_files, __file__, *(str(package / name) for name in _FILES_OF_CONSTANTS)}
    return zlib.crc32(b"".join(Path(each).read_bytes() for each in sorted(files)))
