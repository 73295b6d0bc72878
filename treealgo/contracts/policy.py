"""What all policies share: they are values, print as the call that makes them, and have names."""

import inspect
import math
import numbers
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from typing import Any, ClassVar, Self, SupportsIndex

import attrs
import numpy as np
from attrs import field, frozen

from treealgo import registry
from treealgo.errors import ArgumentError


class Policy:
    """Base of every part of an algorithm. Decorate a subclass with `attrs.frozen`.

    It then compares, hashes, pickles, and prints as the call that makes it.
    """

    __slots__ = ()
    role: ClassVar[str]

    def __init_subclass__(cls) -> None:
        # attrs leaves alone a `__repr__` that the class itself holds.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        shown = []
        for each in getattr(self, "__attrs_attrs__", ()):
            if not (each.init and each.repr) or (value := getattr(self, each.name)) is each.default:
                continue
            if each.default is attrs.NOTHING and not each.kw_only:
                shown.append(repr(value))
            elif each.default is attrs.NOTHING or value != each.default:
                shown.append(f"{each.alias}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def _title(self) -> str:
        """Its name in words, for readers who do not program."""
        return _in_words(type(self).__name__)

    @property
    def _docstring(self) -> str | None:
        return type(self).__doc__

    @classmethod
    def of(cls, value: Any) -> Self:
        """A policy of this role, from itself, its registered name, or what makes it.

        >>> ta.contracts.Stop.of("max_depth(3)")
        max_depth(3)
        """
        if isinstance(value, cls):
            return value
        made = registry.parse(value, cls.role, {cls.__name__: cls}) if type(value) is str else value
        if inspect.isclass(made) or inspect.isroutine(made):
            made = registry.call(made)
        if not isinstance(made, cls):
            raise ArgumentError(
                f"{value!r:.200} is not a {cls.__name__}. Give one of `treealgo.{cls.role}`, "
                "a registered name, or a function under that module's decorator."
            )
        return made


@frozen(getstate_setstate=False)
class FromFunction(Policy):
    """Base of the policies that a decorator makes from one function.

    The decorator gives the function's name to the policy, so pickle cannot find the function by
    that name. It can find `_fetch`, a function that returns it, one step on from the policy.
    cloudpickle sends `_fetch` by value if it is a script's, and the user's function with it.
    """

    decorator: ClassVar[str]
    function: Callable[..., Any] = field()
    _fetch: Callable[[], Any] = field(init=False, eq=False)

    @function.validator
    def _check(self, attribute: object, value: object) -> None:
        if not callable(value):
            raise ArgumentError(f"{self.decorator} takes a function, not {value!r:.80}.")

    @_fetch.default
    def _make_fetch(self) -> Callable[[], Any]:
        function = self.function

        def fetch() -> Any:
            return function

        fetch.__module__, name = _home(function)
        fetch.__qualname__ = f"{name}._fetch"
        return fetch

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", None) or repr(self.function)
        return f"{self.decorator}({name})"

    @property
    def _title(self) -> str:
        name = getattr(self.function, "__name__", "")
        return _in_words(name) if name.isidentifier() else "unnamed"

    @property
    def _docstring(self) -> str | None:
        return self.function.__doc__ if inspect.isroutine(self.function) else None

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        fields = [each for each in attrs.fields(type(self)) if each.init]
        arguments = {each.alias: getattr(self, each.name) for each in fields}
        module, name = _home(self.function)
        holder = reduce(_attribute, name.split("."), sys.modules.get(module))
        if not (isinstance(holder, FromFunction) and holder.function is self.function):
            return _rebuild, (type(self), arguments)
        del arguments["function"]
        if int(protocol) >= 4:
            return _rebuild_around, (type(self), holder._fetch, arguments)
        # Older protocols would reach a dotted name by pickling its first part: this very policy.
        fetch = partial(pkgutil.resolve_name, f"{module}:{name}.function")
        return _rebuild_around, (type(self), fetch, arguments)


def _in_words(name: str) -> str:
    """Both `GainRatio` and `gain_ratio` become `gain ratio`."""
    return re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def default_reason(policy: Policy, kind: str) -> str:
    """What a policy with no `reason` of its own says: its name, and its docstring's first line."""
    reason = f"the {kind} “{policy._title}” says so"
    lines = (policy._docstring or "").strip().splitlines()
    return f"{reason}: “{lines[0].removesuffix('.')}”" if lines else reason


def _home(function: object) -> tuple[str, str]:
    """The module and the name under which a function was defined."""
    return getattr(function, "__module__", None) or "", getattr(function, "__qualname__", "")


def _attribute(owner: object, name: str) -> Any:
    return getattr(owner, name, None)


def _rebuild(cls: type, arguments: dict[str, Any]) -> Any:
    return cls(**arguments)


def _rebuild_around(cls: type, fetch: Callable[[], Any], arguments: dict[str, Any]) -> Any:
    return cls(function=fetch(), **arguments)


class FrozenDict(Mapping[Any, Any]):
    """A mapping that hashes, so that a policy can hold one."""

    def __init__(self, items: Mapping[Any, Any]) -> None:
        self._items = {key: frozen_value(value) for key, value in items.items()}

    def __getitem__(self, key: Any) -> Any:
        return self._items[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)


def frozen_value(value: Any) -> Any:
    """A converter for fields: lists and arrays become tuples, and dicts become hashable.

    >>> ta.contracts.frozen_value([[0, 1], [2, 0]])
    ((0, 1), (2, 0))
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return FrozenDict(value)
    return tuple(map(frozen_value, value)) if isinstance(value, list | tuple) else value


def number(
    default: Any = attrs.NOTHING,
    *,
    least: float = 0,
    most: float = math.inf,
    whole: bool = False,
    kw_only: bool = False,
) -> Any:
    """A field that holds a number in a range. It may be `None` if that is its default.

    - `default`: its value if none is given. Without one, the field is required.
    - `least`, `most`: the ends of the range, which belong to it.
    - `whole`: whether the number must be an integer.
    - `kw_only`: whether it can be given only by name.

    >>> import attrs
    >>> @attrs.frozen
    ... class mostly(ta.contracts.Stop):
    ...     share: float = ta.contracts.number(0.9, most=1)
    >>> mostly(0.8)
    mostly(share=0.8)
    """

    def check(policy: object, attribute: Any, value: Any) -> None:
        kind = numbers.Integral if whole else numbers.Real
        is_number = isinstance(value, kind) and not isinstance(value, bool)
        if not (is_number and least <= value <= most) and not (value is None and default is None):
            span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
            raise ArgumentError(
                f"{type(policy).__name__} got {attribute.name}={value!r:.80}. "
                f"Give a {'whole ' * whole}number {span}."
            )

    # To attrs, kw_only=False would overrule a class that makes all its fields keyword-only.
    only: dict[str, Any] = {"kw_only": True} if kw_only else {}
    return field(default=default, converter=frozen_value, validator=check, **only)
