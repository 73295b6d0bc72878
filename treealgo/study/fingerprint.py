"""A hash that changes when an algorithm's code does, and is the same in every process.

It covers a pickle of the algorithm, and the source files of the modules that the pickle meets.
cloudpickle's own bytes will not do. They hold only the name of an importable function, the file
and line of any other, and a random number for each class.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import joblib
import numpy as np

_CODE_FIELDS = ("code", "consts", "names", "varnames", "argcount", "exceptiontable")
_FUNCTION_FIELDS = ("code", "closure", "defaults", "kwdefaults", "dict")
_WRAPPER_FIELDS = ("__wrapped__", "func", "__self__", "args", "keywords")


def fingerprint(value: Any) -> tuple[str, list[str]]:
    """A hash of everything, and one of each of the user's files. Raises what pickling does."""
    digest = hashlib.sha256(sys.version.encode())
    pickler = _Pickler(SimpleNamespace(write=digest.update))
    pickler.modules = set()
    pickler.dump(value)
    modules = sorted(pickler.modules - {"__main__"})
    files = [_hash_file(Path(_file(name))) for name in modules if _is_own(name)]
    libraries = [_hash_library(name.partition(".")[0]) for name in modules if not _is_own(name)]
    return joblib.hash((digest.digest(), files, libraries)), files


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles the user's own code as it is in memory, and notes the `modules` that it meets."""

    modules: set[str]

    def persistent_id(self, value: Any) -> Any:
        """Keep out what differs by process: the order of a set, and which strings are shared."""
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        return ascii(value).encode() if type(value) is str else None

    def reducer_override(self, value: Any) -> Any:
        is_module = isinstance(value, ModuleType)
        home = value.__name__ if is_module else getattr(value, "__module__", "builtins")
        home = str(home or "__main__")
        self.modules.add(home)
        match value:
            case CodeType():
                parts = [getattr(value, f"co_{field}") for field in _CODE_FIELDS]
            case cached_property():
                parts = [value.func]
            case np.ufunc() if "(vectorized)" not in value.__name__:
                parts = [value.__name__]  # The module that pickle finds for it varies.
            case _ if not _is_own(home):
                return super().reducer_override(value)
            case ModuleType() | type():
                members = filter(_is_behaviour, vars(value).items())
                parts = [value.__name__, getattr(value, "__bases__", ()), *members]
            case FunctionType():
                parts = [getattr(value, f"__{field}__") for field in _FUNCTION_FIELDS]
                parts += _used_by(value.__code__, value.__globals__)
            # A library's cache, compiler or curry around the user's function may pickle as a name.
            case object(__wrapped__=_) | object(func=_) if not _is_own(type(value).__module__):
                parts = [getattr(value, name, None) for name in _WRAPPER_FIELDS]
            case _:
                return super().reducer_override(value)
        return tuple, (), parts  # Nothing loads this. As state, parts may refer back to the value.


def _used_by(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The globals that code names and the modules that it imports, though it has not run yet."""
    yield {name: scope[name] for name in code.co_names if name in scope}
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                yield __import__(step.argval, scope, None, members.argval, level.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _used_by(constant, scope)


def _is_behaviour(item: tuple[str, Any]) -> bool:
    """Whether a member is no mere bookkeeping. attrs salts `__hash__` in each process."""
    name, member = item
    return name != "__hash__" and (callable(member) or not name.startswith(("__", "_abc_")))


def _is_own(module: str) -> bool:
    package = module.partition(".")[0]
    is_installed = "site-packages" in _file(package) or "dist-packages" in _file(package)
    is_known = package == "treealgo" or package in sys.stdlib_module_names
    return package == "__main__" or not (is_known or is_installed)


@cache
def _hash_library(package: str) -> list[str]:
    """Taken once, because a process goes on running the version that it imported."""
    folders = getattr(sys.modules.get(package), "__path__", ())
    files = [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
    return [_hash_file(file) for file in files or [Path(_file(package))]]


def _file(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or ""


def _hash_file(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
