"""numba's cache of machine code, made safe: whatever is wrong with it costs only a compilation."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Garbled machine code would crash or miscount, so it is stored under zlib's checksum."""

    def reduce(self, cres: Any) -> bytes:
        return zlib.compress(dumps(super().reduce(cres)))

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """An entry that cannot be read is a miss, and one that cannot be written is dropped."""

    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()  # With a new index, the next process finds the code again.
            return None
        # numba writes the index first. If the disk fills then, it names other arguments' code.
        return found if found is not None and found.signature.args == sig else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # Saving reads the index too, which may still be damaged.
            super().save_overload(sig, data)


def enable_caching(dispatcher: Any) -> None:
    """Keep a numba function's machine code on disk, if some cache folder is writable."""
    with suppress(RuntimeError, OSError):
        dispatcher._cache = _OptionalCache(dispatcher.py_func)
