"""Criteria and statistics from plain NumPy functions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, overload

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Floats
from treealgo.contracts import Criterion, Impurity, Rows, Splits, Statistic, Terms
from treealgo.contracts.policy import FromFunction
from treealgo.contracts.statistic import classes
from treealgo.data.sample import Task
from treealgo.errors import ArgumentError, PolicyError
from treealgo.model.schema import Name

Function = Callable[..., Any]
_Side = Name | Sequence[Name]


@frozen(getstate_setstate=False)
class _Declared(FromFunction):
    statistic: Statistic = field(default=classes)
    concave: bool = False
    symmetric: bool = True
    nonnegative: bool = True

    @statistic.validator
    def _check_statistic(self, attribute: object, value: object) -> None:
        if not isinstance(value, Statistic):
            raise ArgumentError(
                f"{self!r} got statistic={value!r:.80}. Give `criteria.classes`, "
                "`criteria.moments`, or a function under `@statistic`."
            )


@frozen(getstate_setstate=False)
class FunctionImpurity(_Declared, Impurity):
    decorator = "impurity"

    def of_means(self, p: Floats) -> Floats:
        return np.asarray(self.function(p))


@frozen(getstate_setstate=False)
class FunctionCriterion(_Declared, Criterion):
    decorator = "criterion"
    raw: bool = False

    def score(self, splits: Splits) -> Floats:
        return np.asarray(self.function(splits))


@frozen(getstate_setstate=False)
class FunctionStatistic(FromFunction, Statistic):
    decorator = "statistic"
    task: Task = "classification"
    side: tuple[Name, ...] = ()
    joint: bool = False

    def measure(self, rows: Rows) -> Terms:
        values: Array = np.asarray(self.function(rows), float)
        if values.ndim < 2 or len(values) != len(rows.y):
            raise PolicyError(
                f"{self!r} returned shape {values.shape} for {len(rows.y)} rows. "
                "It must return a vector for each row. For one number each, return values[:, None]."
            )
        values = values.reshape(len(values), -1)
        return Terms(values.shape[1], values=values)


@overload
def impurity(function: Function, /, **declared: Any) -> Criterion: ...
@overload
def impurity(**declared: Any) -> Callable[[Function], Criterion]: ...
def impurity(
    function: Function | None = None,
    /,
    *,
    statistic: Statistic = classes,
    concave: bool = False,
    symmetric: bool = True,
    nonnegative: bool = True,
    **unknown: Any,
) -> Any:
    """Make the criterion that scores the fall in an impurity: the node's, less its branches' mean.

    - `function`: it reduces the last axis of an array of class proportions, which is its own copy.
    - `statistic`: what is summed. With another than `classes`, the function gets its means.
    - `concave`: whether the function is concave. Growth then skips most candidates that cannot
      win, for up to five classes, and gives the same tree.
    - `symmetric`: whether the score stays the same when the classes change places.
    - `nonnegative`: whether every score is at least zero.

    >>> @ta.impurity(concave=True)
    ... def error_rate(p):
    ...     return 1 - p.max(-1)
    """
    _refuse(unknown)
    make = partial(
        FunctionImpurity,
        statistic=statistic,
        concave=concave,
        symmetric=symmetric,
        nonnegative=nonnegative,
    )
    return make if function is None else make(function)


@overload
def criterion(function: Function, /, **declared: Any) -> Criterion: ...
@overload
def criterion(**declared: Any) -> Callable[[Function], Criterion]: ...
def criterion(
    function: Function | None = None,
    /,
    *,
    statistic: Statistic = classes,
    concave: bool = False,
    symmetric: bool = True,
    nonnegative: bool = True,
    raw: bool = False,
    **unknown: Any,
) -> Any:
    """Make a criterion from a function that scores a batch of candidates.

    - `function`: it takes `Splits`, and returns a score for each. Higher wins, and -inf forbids.
    - `statistic`: what is summed over the rows of each branch, to give `splits.stats`.
    - `concave`: whether, for two classes or a mean, the best subsets of levels are a sorted cut.
    - `symmetric`: whether the score stays the same when the classes change places.
    - `nonnegative`: whether every score that is not -inf is at least zero.
    - `raw`: whether the function calls `splits.raw()`. That rules out bins and Dask.

    >>> @ta.criterion
    ... def purest_branch(splits):
    ...     return (splits.stats.max(-1) / splits.weights).max(-1)
    """
    _refuse(unknown)
    make = partial(
        FunctionCriterion,
        statistic=statistic,
        concave=concave,
        symmetric=symmetric,
        nonnegative=nonnegative,
        raw=raw,
    )
    return make if function is None else make(function)


@overload
def statistic(
    function: Function, /, *, task: Task = ..., side: _Side = ..., joint: bool = ...
) -> Statistic: ...
@overload
def statistic(
    *, task: Task = ..., side: _Side = ..., joint: bool = ...
) -> Callable[[Function], Statistic]: ...
def statistic(
    function: Function | None = None,
    /,
    *,
    task: Task = "classification",
    side: _Side = (),
    joint: bool = False,
) -> Any:
    """Make a statistic: a vector for each row, whose weighted sums a criterion then sees.

    - `function`: it takes `Rows`, and returns an array of shape (rows, width).
    - `task`: "classification" if `rows.y` is to hold the positions of classes, or "regression".
    - `side`: the names of the columns that it reads with `rows.side`. No split will use them.
    - `joint`: whether `rows.y` is to hold all of several targets. Otherwise each is scored apart.

    >>> @ta.statistic(task="regression", side="exposure")
    ... def claims_and_exposure(rows):
    ...     return np.stack([rows.y, rows.side("exposure")], 1)
    """
    if task not in ("classification", "regression"):
        raise ArgumentError(f"task is {task!r}. Give 'classification' or 'regression'.")
    names = (side,) if isinstance(side, str | int) else tuple(side)
    make = partial(FunctionStatistic, task=task, side=names, joint=joint)
    return make if function is None else make(function)


def _refuse(unknown: dict[str, Any]) -> None:
    if unknown:
        raise ArgumentError(
            f"A criterion cannot declare {next(iter(unknown))!r}. "
            "Choose from: statistic, concave, symmetric, nonnegative and, for `criterion`, raw."
        )
