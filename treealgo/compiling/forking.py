"""Makes `os.fork` wait while another thread loads numba or compiles.

A child has only the thread that forked. It would wait for ever on any lock that another thread
held, and could not finish what that thread left half done.
"""

import os
import sys
import threading
from contextlib import ExitStack
from importlib import import_module

# An import holds a lock too. The first `grow` would import these two, outside any lock of ours.
import_module("email.parser")
import_module("numpy.ma")
# The fork hook that was registered last runs first. That of `logging` takes a lock which numba
# needs while it loads, so ours must be registered after it.
import_module("logging")

# Held while a kernel is handed to numba.
loading = threading.RLock()

_held = ExitStack()


def _take_locks() -> None:
    """In the order in which a compiling thread takes them."""
    _held.enter_context(loading)
    if sys.modules.get("numba") is None:
        return
    import_module("numba")  # This waits, if the program itself is importing it in another thread.
    from llvmlite.binding import ffi
    from numba.core.compiler_lock import global_compiler_lock

    _held.enter_context(global_compiler_lock)
    _held.enter_context(ffi.lib._lock)  # Any thread takes it when it collects LLVM's objects.


def _release_locks() -> None:
    _held.pop_all().close()  # Emptied first, because the next fork fills it once they are free.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_take_locks, after_in_parent=_release_locks, after_in_child=_release_locks
    )
