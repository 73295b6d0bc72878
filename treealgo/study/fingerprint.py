"""A hash that changes when an algorithm's code does, and is the same in every process.

It covers a pickle of the algorithm, and the source files of the modules that the pickle meets.
cloudpickle's own bytes will not do. They hold only the name of an importable function, the file
and line of any other, and a random number for each class.
"""

import dis
import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import numpy as np

_CODE_FIELDS = ("code", "consts", "names", "varnames", "argcount", "exceptiontable")
_WRAPPER_FIELDS = ("__wrapped__", "func", "__self__", "args", "keywords")


class Fingerprint(NamedTuple):
    """`digest` covers everything, and `files` has a hash of each of the user's own modules.

    If some value cannot be pickled, `error` says why, and the hashes match no others.
    """

    digest: str
    files: list[str]
    error: str | None = None


def fingerprint(value: Any) -> Fingerprint:
    """Read the user's own code as it is in memory and on disk, and libraries by their files."""
    digest = hashlib.sha256(sys.version.encode())
    reader = _Reader(SimpleNamespace(write=digest.update))
    try:
        reader.read(value)
        own = sorted(name for name in reader.modules if not _is_library(name))
        files = [_hash_files([Path(_file(name))]) for name in own if _file(name)]
    except Exception as error:
        return Fingerprint(uuid4().hex, [uuid4().hex], f"{type(error).__name__}: {error}")
    libraries = {name.partition(".")[0] for name in reader.modules if _is_library(name)}
    digest.update(" ".join([*files, *map(_hash_library, sorted(libraries))]).encode())
    return Fingerprint(digest.hexdigest(), files)


class _Reader(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles the user's own code as it is in memory, with what it uses. Nothing loads this."""

    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.modules: set[str] = set()
        self.names: set[str] = set()  # The globals and attributes that the user's code mentions.

    def read(self, value: Any) -> None:
        """Pickle a value, then what its code may reach as `module.name`, until nothing is new."""
        self.dump(value)
        done: set[tuple[str, str]] = set()
        while pending := sorted(self._members() - done):
            self.dump([(name, vars(sys.modules[module])[name]) for module, name in pending])
            done.update(pending)

    def _members(self) -> set[tuple[str, str]]:
        own = [each for each in self.modules if each in sys.modules and not _is_library(each)]
        return {(each, name) for each in own for name in self.names & set(vars(sys.modules[each]))}

    def persistent_id(self, value: Any) -> Any:
        """Keep out what differs by process: the order of a set, and which strings are shared."""
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        return ascii(value).encode() if type(value) is str else None

    def reducer_override(self, value: Any) -> Any:
        is_module = isinstance(value, ModuleType)
        home = value.__name__ if is_module else getattr(value, "__module__", None)
        if isinstance(home, str) and home != "__main__":
            self.modules.add(home)
        match value:
            case ModuleType():
                parts: Any = home
            case CodeType():
                parts = [getattr(value, f"co_{field}") for field in _CODE_FIELDS]
            case FunctionType() if not _is_library(home):
                parts = self._function_parts(value)
            case type() if not _is_library(home):
                parts = (
                    value.__name__,
                    value.__bases__,
                    list(filter(_is_behaviour, vars(value).items())),
                )
            case cached_property():
                parts = value.func
            case np.ufunc() if "(vectorized)" not in value.__name__:
                parts = value.__name__
            case _ if _wraps_own_function(value):
                parts = [getattr(value, name, None) for name in _WRAPPER_FIELDS]
            case _:
                return super().reducer_override(value)
        return tuple, (), [parts]  # As state, the parts may refer back to the value.

    def _function_parts(self, function: FunctionType) -> list[Any]:
        scope = function.__globals__
        codes = list(_nested(function.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        self.names.update(names)
        return [
            function.__code__,
            function.__closure__,
            function.__defaults__,
            function.__kwdefaults__,
            vars(function),
            {name: scope[name] for name in names if name in scope},
            [module for code in codes for module in _imports(code, scope)],
        ]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _imports(code: CodeType, scope: dict[str, Any]) -> Iterator[ModuleType]:
    """What a function imports in its body. It may not have run yet, so import that now."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                yield __import__(step.argval, scope, None, members.argval, level.argval)


def _wraps_own_function(value: Any) -> bool:
    """Whether this is a library's cache, compiler or curry, which may pickle as a mere name."""
    is_own = not _is_library(getattr(value, "__module__", "builtins"))
    if not (is_own and _is_library(type(value).__module__)):
        return False
    return hasattr(value, "__wrapped__") or hasattr(value, "func")


def _is_behaviour(item: tuple[str, Any]) -> bool:
    """Whether a class's member is no mere bookkeeping. attrs salts `__hash__` in each process."""
    name, member = item
    if isinstance(member, FunctionType):
        return name != "__hash__"
    return not name.startswith(("__", "_abc_"))


def _is_library(module: str | None) -> bool:
    package = (module or "__main__").partition(".")[0]
    is_installed = "site-packages" in _file(package) or "dist-packages" in _file(package)
    is_known = package == "treealgo" or package in sys.stdlib_module_names
    return package != "__main__" and (is_known or is_installed)


@cache
def _hash_library(package: str) -> str:
    """Taken once, because a process goes on running the version that it imported."""
    if package in sys.stdlib_module_names:
        return ""
    folders = getattr(sys.modules[package], "__path__", ())
    files = [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
    return _hash_files(files or [Path(_file(package))])


def _file(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or ""


def _hash_files(files: Iterable[Path]) -> str:
    contents = (file.read_bytes() for file in files if file.is_file())
    return hashlib.sha256(b"".join(contents)).hexdigest()
