"""Calling a policy: what it is shown is read-only, and what it answers is checked."""

from collections.abc import Callable, Mapping
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar, Self, TypeVar

import attrs
import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.errors import PolicyError, TreeAlgoError


class ReadOnly:
    """Base of the attrs classes that policies are shown. It locks the arrays in their fields."""

    __slots__ = ()

    def __attrs_post_init__(self) -> None:
        for value in values_of(self):
            if type(value) is np.ndarray:
                value.setflags(False)  # type: ignore[call-arg]  # A keyword would be much slower.


def values_of(instance: Any) -> tuple[Any, ...]:
    """The values of its fields, as from `attrs.astuple`, but many times faster."""
    return _getter(instance.__class__)(instance)


@cache
def _getter(cls: type) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*(field.name for field in attrs.fields(cls)))


class Batch(ReadOnly):
    """Nodes, candidates or forks, about each of which a policy gives one answer."""

    __slots__ = ()
    _member: ClassVar[str]

    def __len__(self) -> int:
        raise NotImplementedError

    def _by_tree(self) -> list[tuple[Ints, Self]]:
        """The members of each tree: their positions, and a batch of just them."""
        raise NotImplementedError


B = TypeVar("B", bound=Batch)


class SeveralTrees(BaseException):
    """A policy wants one figure of "the" training set, from a batch of trees that differ in it.

    `ask` then repeats the question tree by tree. This is no `Exception`, so that a policy's own
    `except` cannot swallow it.
    """


def ask(question: Callable[..., Any], batch: B, dtype: type, *more: Any) -> Array:
    """Call a policy's method on a batch, and return its one bool, int or float for each member."""
    if not len(batch):
        return np.zeros(0, dtype)
    answer = ask_each(question, batch, *more)
    if answer.shape != (len(batch),) or answer.dtype.kind not in _KINDS[dtype]:
        policy = getattr(question, "__self__", question)
        raise PolicyError(
            f"{policy!r} returned {answer.dtype} values of shape {answer.shape}. "
            f"It must return one {dtype.__name__} for each {batch._member}: shape ({len(batch)},)."
        )
    return answer.astype(dtype, copy=False)


def ask_each(question: Callable[..., Any], batch: B, *more: Any) -> Array:
    """Call a policy's method on a batch, and return its array. The caller checks the shape."""
    with naming_errors(getattr(question, "__self__", question)):
        try:
            return np.asarray(question(batch, *more))
        except SeveralTrees:
            members, batches = zip(*batch._by_tree(), strict=True)
            answers = [np.asarray(question(each, *more)) for each in batches]
        joined: Array = np.concatenate(answers)
        return joined[np.concatenate(members).argsort()] if len(joined) == len(batch) else joined


def one_for_each(policy: object, workings: Mapping[str, Any], batch: Batch) -> dict[str, Floats]:
    """A policy's `workings`, checked to have a number under each name for each member."""
    checked = {str(name): np.asarray(figures, float) for name, figures in workings.items()}
    for name, figures in checked.items():
        if figures.shape != (len(batch),):
            raise PolicyError(
                f"The workings of {policy!r} have shape {figures.shape} under {name!r}. "
                f"They must have one number for each {batch._member}: shape ({len(batch)},)."
            )
    return checked


_KINDS: dict[type, str] = {bool: "b", int: "iu", float: "biuf"}


class naming_errors:
    """A block that runs a policy's own code, and puts its name to whatever goes wrong."""

    __slots__ = ("policy",)

    def __init__(self, policy: object) -> None:
        self.policy = policy

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, TreeAlgoError | MemoryError):
            raise PolicyError(f"{self.policy!r} raised {type(error).__name__}: {error}") from error


def overrides(policy: object, base: type, method: str) -> bool:
    """Whether a policy has its own version of a method, in place of the default in `base`."""
    return getattr(type(policy), method) is not getattr(base, method)
