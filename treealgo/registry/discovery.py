"""The names that distributions register as entry points. Nothing is loaded until asked for."""

import inspect
import sys
from contextlib import suppress
from functools import lru_cache
from importlib import import_module, metadata
from operator import attrgetter
from typing import Any

from attrs import frozen
from toolz import groupby, unique

from treealgo.errors import (
    RegistryError,
    suggest,
    warn,
)

# Each role is the entry-point group `treealgo.<role>`. Messages call its members by these words.
ROLES = {
    "algorithms": "algorithms",
    "criteria": "criteria",
    "stopping": "stopping rules",
    "pruning": "pruners",
    "splitters": "splitters",
    "selection": "selectors",
    "missing": "missing-value policies",
}

# Python 3.13 imports its parser of metadata at first use. If a process forked while another thread
# was in that import, the child would wait for it for ever, so the first use is now.
with suppress(Exception):
    metadata.version("attrs")


@frozen
class Registration:
    """A name that some distribution gives to a policy, or to a function that makes one."""

    name: str
    role: str
    distribution: str
    target: str

    def load(self) -> Any:
        try:
            return metadata.EntryPoint(self.name, self.target, self.role).load()
        except (Exception, SystemExit) as error:
            raise RegistryError(
                f"The plugin {self.name!r} of {self.distribution} does not load "
                f"({type(error).__name__}: {error}). Mend or uninstall {self.distribution}."
            ) from error

    def summary(self) -> str:
        """The first line of the plugin's docstring. This loads it."""
        loaded = self.load()
        return (inspect.getdoc(getattr(loaded, "function", loaded)) or "").partition("\n")[0]


def registered() -> list[Registration]:
    """Everything that can be asked for by name, by role and then by name."""
    _discover.cache_clear()
    return [each for role in ROLES for _, owners in sorted(names(role).items()) for each in owners]


def load(name: str, roles: tuple[str, ...]) -> Any:
    """What a name stands for in the first of these roles that has it."""
    if not any(name in names(role) for role in roles):
        _discover.cache_clear()  # It may have been installed since.
    match next((names(role)[name] for role in roles if name in names(role)), []):
        case [owner]:
            return owner.load()
        case []:
            raise RegistryError(_unknown(name, roles))
        case owners:
            both = " and ".join(f"{each.distribution} ({each.target})" for each in owners)
            raise RegistryError(
                f"The name {name!r} is claimed by {both}. "
                "Uninstall one of them, or import the policy and pass it instead of its name."
            )


def _unknown(name: str, roles: tuple[str, ...]) -> str:
    absent = f"No {name!r} among the {ROLES[roles[0]] if len(roles) == 1 else 'policies'}."
    for role, members in ROLES.items():
        if name in names(role):
            return f"{absent} It is one of the {members}, so give it where those go."
    return f"{absent} {suggest(name, (each for role in roles for each in sorted(names(role))))}"


def names(role: str) -> dict[str, list[Registration]]:
    installed = [each for each in _discover(tuple(sys.path)) if each.role == role]
    ours = any(each.distribution == "treealgo" for each in installed)
    return dict(groupby(lambda each: each.name, installed + ([] if ours else _built_in(role))))


@lru_cache(maxsize=1)
def _discover(path: tuple[str, ...]) -> list[Registration]:
    """What the distributions on a path register. Of two with one name, the earlier counts."""
    try:
        return _registrations(metadata.entry_points())
    except Exception:  # `entry_points` gives up at any distribution whose metadata is damaged.
        return _salvaged()


def _registrations(points: Any) -> list[Registration]:
    """The entry points in our groups. Python 3.11 and 3.12 hold `points` in different types."""
    roles = {f"treealgo.{role}": role for role in ROLES}
    found = []
    for group in sorted(each for each in points.groups if each.startswith("treealgo.")):
        by_distribution = groupby(attrgetter("dist"), points.select(group=group))
        for distribution, offered in by_distribution.items():
            owner = distribution.name
            if group in roles:
                role = roles[group]
                found += [Registration(each.name, role, owner, each.value) for each in offered]
            else:
                message = f"{owner} has entry points in {group!r}, a group that is not read."
                warn(f"{message} {suggest(group, roles)}")
    return found


def _salvaged() -> list[Registration]:
    """The names of each distribution that can be read, with a warning for a plugin that cannot."""
    found: list[Registration] = []
    with suppress(Exception):  # Where distributions cannot be listed, `_built_in` serves.
        for distribution in metadata.distributions():
            try:
                found += _registrations(distribution.entry_points)
            except Exception as error:
                _warn_of_damage(distribution, error)
    return list(unique(found, key=attrgetter("name", "role", "target")))


def _warn_of_damage(distribution: metadata.Distribution, error: Exception) -> None:
    with suppress(Exception):
        if "[treealgo." in (distribution.read_text("entry_points.txt") or ""):
            message = f"The entry points of {distribution.name} cannot be read ({error})."
            warn(f"{message} Reinstall it.")


def _built_in(role: str) -> list[Registration]:
    """Our own names, for where there is no metadata: a vendored copy, or a frozen program."""
    module = import_module("treealgo.presets" if role == "algorithms" else f"treealgo.{role}")
    return [
        Registration(name, role, "treealgo", f"{module.__name__}:{name}")
        for name in module.__all__
        if role == "algorithms" or _is_named_policy(getattr(module, name), role)
    ]


def _is_named_policy(value: Any, role: str) -> bool:
    """A module of policies also holds decorators, statistics and plain functions."""
    is_policy = getattr(value, "role", None) == role
    return is_policy and not hasattr(value, "decorator") and not hasattr(value, "measure")
