"""Every error and warning that treealgo raises on purpose."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class TreeAlgoError(Exception):
    """Base of every error raised on purpose."""


class DataError(TreeAlgoError, ValueError):
    """A table, target or weight cannot be used as given."""


class ArgumentError(TreeAlgoError, ValueError, TypeError):
    """An argument, or a combination of arguments, makes no sense."""


class PolicyError(TreeAlgoError, ValueError):
    """A criterion or another policy broke its contract while it ran."""


class RegistryError(TreeAlgoError, ValueError):
    """A name is unknown, has two owners, or belongs to a plugin that does not load."""


class FormatError(TreeAlgoError, ValueError):
    """A saved tree cannot be read, or a tree is beyond what a format can hold."""


class MissingExtraError(TreeAlgoError, ImportError, ValueError):
    """An optional dependency is not installed."""


class TreeAlgoWarning(UserWarning):
    """The input is usable, but probably not what was meant."""


def warn(message: str) -> None:
    """Give a `TreeAlgoWarning` that points at the user's own line, however deep the call."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "treealgo":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TreeAlgoWarning, stacklevel=level)


def suggest(word: object, known: Iterable[object]) -> str:
    """A sentence that offers the near matches of a misspelt word, or else the choices."""
    spelt = {str(name).casefold(): name for name in known}
    if near := get_close_matches(str(word).casefold(), spelt):
        return f"Did you mean {' or '.join(repr(spelt[name]) for name in near)}?"
    choices = [repr(name) for name in spelt.values()]
    return f"Choose from: {', '.join(choices[:30])}{', ...' if len(choices) > 30 else ''}."


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which comes with treealgo's {extra!r} extra. "
            f'In a checkout of treealgo, run: pip install ".[{extra}]"'
        ) from error
