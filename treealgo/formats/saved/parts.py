"""Single values in a saved tree: how each is written, and how it is read without trusting it."""

import math
import reprlib
from collections.abc import Callable, Collection
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeVar

import numpy as np
from attrs import define

from treealgo.errors import FormatError
from treealgo.model.schema import EXACT_IN_FLOAT, MICROSECOND

T = TypeVar("T")

_ANY_SEED = "seed=SEED)"
# Each tree gets a copy of a recipe with a seed, so a long one would let a small file fill memory.
_LONGEST_SHARED_RECIPE = 4_000


def write_value(value: Any) -> Any:
    """A value as itself or, if JSON has no exact form for it, as `{type: text}`.

    Many readers of JSON hold every number as a float, which would round a large integer.
    """
    match value.item() if isinstance(value, np.generic) else value:
        case float() as number if not math.isfinite(number):
            return {"float": repr(number)}
        case int() as whole if abs(whole) > EXACT_IN_FLOAT:
            return {"integer": str(whole)}
        case datetime() as moment:
            return {"datetime": moment.isoformat()}
        case date() as day:
            return {"date": day.isoformat()}
        case timedelta() as span:
            return {"duration": str(span // MICROSECOND)}
        case plain:
            return plain


def without_seed(recipe: str, seed: int | None) -> str:
    """A tree's recipe as it stands for all those of a forest, which differ in their seeds."""
    return recipe if seed is None else recipe.replace(f"seed={seed})", _ANY_SEED)


def with_seed(recipe: str, seed: int | None) -> str:
    """The reverse of `without_seed`. A long recipe stays as it is, so each tree saves its own."""
    if seed is None or len(recipe) > _LONGEST_SHARED_RECIPE:
        return recipe
    return recipe.replace(_ANY_SEED, f"seed={seed})")


def _within(low: int, high: int, whole: int) -> int:
    if not low <= whole < high:
        raise ValueError
    return whole


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo is None else moment.astimezone(UTC)


_TAGGED: dict[str, Callable[[str], Any]] = {
    "float": {"inf": math.inf, "-inf": -math.inf, "nan": math.nan}.__getitem__,
    "integer": lambda text: _within(-(2**63), 2**64, int(text)),
    "date": date.fromisoformat,
    "datetime": _moment,
    "duration": lambda text: _within(1 - 2**63, 2**63, int(text)) * MICROSECOND,
}


@define
class Part:
    """A piece of a parsed document that knows its place, so that an error can name it.

    The top has no `parent`, and its `key` is the words that open every error.
    """

    content: Any
    key: str | int
    parent: "Part | None" = None

    def error(self, problem: str) -> FormatError:
        part = self
        place = ""
        while part.parent is not None:
            place = (f"[{part.key}]" if isinstance(part.key, int) else f".{part.key}") + place
            part = part.parent
        return FormatError(f"{part.key}: {place[1:] or 'it'} {problem}. See docs/format.md.")

    def expected(self, wanted: str) -> FormatError:
        return self.error(f"is {reprlib.repr(self.content):.80}, and should be {wanted}")

    def __contains__(self, key: str) -> bool:
        if not isinstance(self.content, dict):
            raise self.expected("an object")
        return key in self.content

    def __getitem__(self, key: str) -> "Part":
        if key not in self:
            raise self.error(f"has no {key!r}")
        return Part(self.content[key], key, self)

    def put(self, key: str, content: Any) -> None:
        if not isinstance(self.content, dict):
            raise self.expected("an object")
        self.content[key] = content

    def items(self) -> tuple["Part", ...]:
        return self.each(lambda item: item)

    def each(self, read: "Callable[[Part], T]", length: int | None = None) -> tuple[T, ...]:
        if not isinstance(self.content, list) or length not in (None, len(self.content)):
            raise self.expected("a list" if length is None else f"a list of {length}")
        return tuple([read(Part(item, i, self)) for i, item in enumerate(self.content)])

    def optional(self, read: "Callable[[Part], T]") -> T | None:
        return None if self.content is None else read(self)

    def text(self) -> str:
        if not isinstance(self.content, str):
            raise self.expected("text")
        return self.content

    def flag(self) -> bool:
        if not isinstance(self.content, bool):
            raise self.expected("true or false")
        return self.content

    def choice(self, choices: Collection[str]) -> Any:
        if not isinstance(self.content, str) or self.content not in choices:
            raise self.expected(f"one of {', '.join(map(repr, choices))}")
        return self.content

    def count(self, least: int = 0, most: int = EXACT_IN_FLOAT) -> int:
        if type(self.content) is not int or not least <= self.content <= most:
            limit = "up" if most == EXACT_IN_FLOAT else f"to {most}"
            raise self.expected(f"a whole number from {least} {limit}")
        return self.content

    def number(self) -> float:
        if type(value := self.value()) not in (int, float):
            raise self.expected("a number")
        return float(value)

    def value(self) -> Any:
        """The inverse of `write_value`."""
        content = self.content
        if type(content) is float and math.isfinite(content):
            return content
        if isinstance(content, str) or (isinstance(content, int) and -(2**63) <= content < 2**64):
            return content
        if isinstance(content, dict) and len(content) == 1:
            [(tag, text)] = content.items()
            if isinstance(text, str):
                try:
                    return _TAGGED[tag](text)
                except (KeyError, ValueError, OverflowError):
                    pass
        raise self.expected("text, a boolean, a 64-bit number, a date or a duration")
