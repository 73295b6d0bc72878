"""What makes a function a law: whatever goes wrong in it is reported under its name."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeAlias

import numpy as np

from treealgo.arrays import Array
from treealgo.contracts import Algorithm, Nodes, Splits
from treealgo.errors import ArgumentError, DataError, TreeAlgoError
from treealgo.rounding import TIE
from treealgo.testing.table import Table

Law: TypeAlias = Callable[[Algorithm | str, Table], str]

PASSED = "passed"
SKIPPED = "skipped: "  # The reason follows.

# Two ways to one number may differ by this part of its scale: a law forgives far more than a tie.
ROUNDING = 1000 * TIE

_USAGE = """

`algorithm` is an `Algorithm` or a registered name, and `table` is the `Table` to try it on. If the
law is broken, an `AssertionError` says how. Otherwise it returns "passed", or "skipped: " and the
reason why it does not apply.

>>> from treealgo.testing import Table, laws
>>> outcome = laws.{name}("c45", Table({{"x": [1, 2, 3, 4, None]}}, list("aabbb")))
"""


class Inapplicable(Exception):
    """A law has nothing to say of this algorithm and table, for the reason given."""


class Misdeclared(AssertionError):
    """A criterion lacks the property that it `claim`s. The claim may be wrong, or the formula."""

    def __init__(self, claim: str, detail: str) -> None:
        super().__init__(detail)
        self.claim = claim
        self.needs_missing_values = False


def law(function: Callable[[Algorithm, Table], None]) -> Law:
    """Make a law. An error that refuses the table passes through, and any other breaks the law."""

    @wraps(function)
    def named(algorithm: Algorithm | str, table: Table) -> str:
        __tracebackhide__ = True
        algorithm = Algorithm.of(algorithm)
        try:
            with np.errstate(all="ignore"):
                function(algorithm, table)
        except Inapplicable as reason:
            return f"{SKIPPED}{reason}"
        except (DataError, ArgumentError):
            raise
        except Exception as error:
            if isinstance(error, Misdeclared):
                error.needs_missing_values = any(None in cells for cells in table.X.values())
            again = _again(function.__name__, algorithm, table)
            cause = None if isinstance(error, AssertionError) else error
            raise broken(function, error, f"{table}\n\n{again}") from cause
        return PASSED

    is_public = not function.__name__.startswith("_")
    usage = _USAGE.format(name=function.__name__) if is_public else ""
    named.__doc__ = (inspect.getdoc(function) or "") + usage
    return named


def broken(function: Callable[..., Any], error: Exception, evidence: str) -> AssertionError:
    if isinstance(error, AssertionError):
        statement = (function.__doc__ or "").partition("\n")[0]
        detail = str(error)
    else:  # What the law says would only mislead: any law would have met this error.
        statement = "Trying it raised an error."
        detail = f"{type(error).__name__}: {error}"
    message = f"The law {function.__name__} is broken. {statement}\n\n{detail}\n\n{evidence}"
    return AssertionError(message.strip())


def close(one: Any, other: Any, scale: Any = 0) -> bool:
    """Whether numbers, or arrays of one shape, are equal up to rounding."""
    same_shape = np.shape(one) == np.shape(other)
    return same_shape and bool(np.isclose(one, other, ROUNDING, ROUNDING * scale).all())


def scale(batch: Nodes | Splits) -> Array:
    """The size of a good score, for judging rounding."""
    return np.where(batch.tolerance > 0, batch.tolerance / TIE, 1e-3)


def _again(name: str, algorithm: Algorithm, table: Table) -> str:
    """A call that repeats a failure. Text can stand only for an algorithm of registered parts."""
    with suppress(TreeAlgoError):
        if Algorithm.of(text := repr(algorithm)) == algorithm:
            return f"To see it again:\nlaws.{name}({text!r}, {table!r})"
    return f"To see it again, with algorithm as {algorithm!r}:\nlaws.{name}(algorithm, {table!r})"
