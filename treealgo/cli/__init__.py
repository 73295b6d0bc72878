"""The command line. It needs the `cli` extra."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache

from treealgo.cli.terminal import note
from treealgo.errors import TreeAlgoError, TreeAlgoWarning, needs_extra

__all__ = ["main"]

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", TreeAlgoWarning)
            warn_once = cache(note)  # Two calls of the library may find the same thing.
            warnings.showwarning = lambda message, *_, **__: warn_once(f"Warning: {message}")
            with needs_extra("cli"):
                from treealgo.cli.app import app
            app(arguments, prog_name="treealgo")
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else int(done.code is not None)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except TreeAlgoError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Use fewer rows or columns.")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}.")
    return 0


def _fail(message: str) -> int:
    note(f"Error: {message}")
    try:
        sys.stdout.flush()
    except OSError:  # Python would try the full disk again at exit, and report that too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1
