"""The version of the saved format, which JSON documents and pickles both carry."""

import re
from collections.abc import Mapping
from typing import Any

from attrs import fields, frozen

from treealgo.errors import FormatError

FORMAT_VERSION = 2


def require_known_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise FormatError(
            f"The tree was saved in format version {version}, which is newer than the version "
            f"{FORMAT_VERSION} that this release reads. Upgrade treealgo."
        )


def case_weight_of_version_1(rows: int, weight: float) -> float:
    """Version 1 does not record the weight of a case, but the root's figures tell it."""
    return weight / rows if 0 < weight < rows else 1.0


def has_medians_in_version_1(recipe: str) -> bool:
    """Version 1 names no leaf model. `absolute_error` had medians, also first in a combinator."""
    return bool(re.search(r"\bcriterion='?(\w+\(+)*absolute_error\b", recipe))


@frozen(getstate_setstate=False)
class Extensible:
    """Base of the values that gain fields. Those that an older pickle lacks get their defaults."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(type(self))}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        for field in fields(type(self)):
            object.__setattr__(self, field.name, state.get(field.name, field.default))
