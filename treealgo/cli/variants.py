"""The algorithm that --algorithm, --criterion, --leaf, --stop and --prune describe together."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

from attrs import evolve

from treealgo import registry
from treealgo.contracts import Algorithm


def variant(
    text: str,
    criterion: str | None,
    leaf: str | None,
    stops: Sequence[str],
    pruners: Sequence[str] | None,
) -> Algorithm:
    parts = {"criterion": criterion, "leaf": leaf}
    changes: dict[str, Any] = {part: name for part, name in parts.items() if name is not None}
    if pruners:
        changes["prune"] = [each for each in pruners if each.lower() != "none"] or None
    algorithm = _changed(text, changes) if changes else Algorithm.of(text)
    for rule in stops:
        algorithm = evolve(algorithm, stop=algorithm.stop | rule)
    return algorithm


def _changed(text: str, changes: Mapping[str, Any]) -> Algorithm:
    """A preset gets the changes as arguments, since its other parts may depend on them."""
    name = text.partition("(")[0].strip()
    preset = registry.parse(name, Algorithm.role, {"Algorithm": Algorithm})
    if not _takes(preset, changes):
        return evolve(Algorithm.of(text), **changes)

    @wraps(preset)
    def changed(*args: Any, **kwargs: Any) -> Any:
        return preset(*args, **{**kwargs, **changes})

    return Algorithm.of(registry.parse(text, Algorithm.role, {name: changed}))


def _takes(preset: Callable[..., Any], arguments: Mapping[str, Any]) -> bool:
    try:
        inspect.signature(preset).bind_partial(**arguments)
    except TypeError:
        return False
    return True
