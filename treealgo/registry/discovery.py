"""The names that distributions register as entry points. Nothing is loaded until asked for."""

import inspect
import sys
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from operator import attrgetter
from typing import Any

from attrs import frozen
from toolz import concat, groupby

from treealgo.errors import RegistryError, suggest, warn

# Each role is the entry-point group `treealgo.<role>`. Messages call its members by these words.
ROLES = {
    "algorithms": "algorithms",
    "criteria": "criteria",
    "stopping": "stopping rules",
    "leaf_models": "leaf models",
    "pruning": "pruners",
    "splitters": "splitters",
    "selection": "selectors",
    "missing": "missing-value policies",
}


@frozen
class Registration:
    """A name that some distribution gives to a policy, or to a function that makes one.

    - `name`: what a user writes for the policy.
    - `role`: its entry-point group, without the leading `treealgo.`.
    - `distribution`: the installed package that registers it.
    - `target`: where it is defined, as `module:attribute`.

    >>> gini = ta.registry.Registration("gini", "criteria", "treealgo", "treealgo.criteria:gini")
    >>> gini.load() is ta.criteria.gini
    True
    """

    name: str
    role: str
    distribution: str
    target: str

    def load(self) -> Any:
        """Import the policy or its maker. If that fails, a `RegistryError` names the plugin."""
        return _import(EntryPoint(self.name, self.target, self.role), self.distribution)

    def summary(self) -> str:
        """The first line of the plugin's docstring. This loads it."""
        loaded = self.load()
        return (inspect.getdoc(getattr(loaded, "function", loaded)) or "").partition("\n")[0]


def registered() -> list[Registration]:
    """Everything that is registered under a name, by role and then by name. It imports nothing.

    >>> [(each.role, each.distribution) for each in ta.registry.registered() if each.name == "c45"]
    [('algorithms', 'treealgo')]
    """
    _discover.cache_clear()
    name_of = cache(attrgetter("name"))  # A distribution parses its metadata for each request.
    return [
        Registration(name, role, name_of(point.dist), point.value)
        for role in ROLES
        for name, points in sorted(names(role).items())
        for point in points
    ]


def load(name: str, roles: tuple[str, ...]) -> Any:
    """What a name stands for in the first of these roles that has it."""
    if not any(name in names(role) for role in roles):
        _discover.cache_clear()  # It may have been installed since.
    for role in roles:
        points = names(role).get(name) or _unregistered(name, role)
        if len(points) == 1:
            return _import(points[0])
        if points:
            both = " and ".join(f"{_owner(point)} ({point.value})" for point in points)
            raise RegistryError(
                f"The name {name!r} is claimed by {both}. "
                "Uninstall one of them, or import the policy and pass it instead of its name."
            )
    raise RegistryError(_unknown(name, roles))


def names(role: str) -> dict[str, list[EntryPoint]]:
    """The entry points of each name in a role. There are several if distributions clash."""
    return _discover(tuple(sys.path))[role]


@lru_cache(maxsize=1)
def _discover(path: tuple[str, ...]) -> dict[str, dict[str, list[EntryPoint]]]:
    """What the distributions on a path register. One scan of them serves all the roles."""
    try:
        points = entry_points()
    except (TypeError, ValueError) as error:
        warn(
            "No plugin can be found, because the entry_points.txt of some installed package is "
            f"damaged ({error}). Reinstall that package."
        )
        return {role: {} for role in ROLES}
    groups = {f"treealgo.{role}": role for role in ROLES}
    ours = {group for group in points.groups if group.startswith("treealgo.")}
    for stray in sorted(ours - set(groups)):
        for owner in sorted(set(map(_owner, points.select(group=stray)))):
            message = f"{owner} has entry points in {stray!r}, a group that is not read."
            warn(f"{message} {suggest(stray, groups)}")
    by_name = attrgetter("name")
    return {role: groupby(by_name, points.select(group=group)) for group, role in groups.items()}


def _unregistered(name: str, role: str) -> list[EntryPoint]:
    """A built-in by its name in its module, if treealgo has no metadata, as in a frozen program."""
    module = "treealgo.presets" if role == "algorithms" else f"treealgo.{role}"
    has_metadata = any(point.module == module for point in concat(names(role).values()))
    if has_metadata or name not in import_module(module).__all__:
        return []
    return [EntryPoint(name, f"{module}:{name}", role)]


def _import(point: EntryPoint, owner: str | None = None) -> Any:
    try:
        return point.load()
    except (Exception, SystemExit) as error:
        owner = owner or _owner(point)
        raise RegistryError(
            f"The plugin {point.name!r} of {owner} does not load "
            f"({type(error).__name__}: {error}). Repair or uninstall {owner}."
        ) from error


def _owner(point: EntryPoint) -> str:
    """Only messages ask. It is slow, and Python 3.13 imports for it, which a fork can interrupt."""
    return point.dist.name if point.dist else "treealgo"


def _unknown(name: str, roles: tuple[str, ...]) -> str:
    absent = f"No {name!r} among the {ROLES[roles[0]] if len(roles) == 1 else 'policies'}."
    for role, members in ROLES.items():
        if name in names(role):
            return f"{absent} It is one of the {members}, so give it where those go."
    if len(roles) > 1:  # It is an argument, which need not be meant as a policy.
        absent += f' If it is a word and not a policy, put it in quotes: "{name}".'
    return f"{absent} {suggest(name, (each for role in roles for each in sorted(names(role))))}"
