"""Hypothesis strategies for tables, count tables, algorithms and trees.

Cells come from a few values for each column, so ties are common. A table shrinks by whole rows
and columns, towards small whole numbers without missing values or weights.
"""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealgo import criteria, missing, selection, splitters, stopping
from treealgo.arrays import Floats
from treealgo.contracts import Algorithm, Stop
from treealgo.data.sample import Task
from treealgo.errors import ArgumentError, suggest
from treealgo.model.schema import Kind, Name
from treealgo.model.tree import Tree
from treealgo.testing.table import Table

__all__ = ["algorithms", "count_tables", "stopping_rules", "tables", "trees"]

_GRADES = ("none", "low", "mid", "high", "top")
_USUAL: dict[Kind, list[Sequence[Any]]] = {
    "numeric": [range(4), range(12), (0.0, 0.1, 0.2, 0.3, 0.7, 1.5, -2.25, 43.3, 43.4)],
    "categorical": ["pqr", "pqrstu"],
    "ordered": [_GRADES],
    "boolean": [(False, True)],
    "date": [[date(2020, 2, 27) + timedelta(days) for days in (0, 1, 2, 3, 400)]],
    "datetime": [[datetime(2020, 1, 1) + timedelta(hours=hours) for hours in (0, 1, 12, 49)]],
    "duration": [[timedelta(seconds=seconds) for seconds in (0, 1, 90, -5, 86_400)]],
}
_EXTREME: dict[Kind, list[Sequence[Any]]] = {
    "numeric": [
        (0.0, 1e-7, 5e-324, -0.0, 1.0, math.nextafter(1, 2), math.nextafter(1, 0)),
        (0.0, 1e308, 1.7e308, -1.7e308, math.inf, -math.inf),
        (0, 2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1, -(2**63)),
    ],
    "date": [(date(2020, 1, 1), date.min, date.max)],
    "datetime": [(datetime(2020, 1, 1), datetime(2020, 1, 1, microsecond=1), datetime.max)],
}
_TARGETS = [(0.0, 1.0, 2.0, 3.0, 10.0), (0.0, 0.1, 0.3, 2.5, 7.7), (0.0, 1.0, -1.0, -4.5)]
_EXTREME_TARGETS = [(0.0, 1e-9, 3e-9), (1e9, 1e9 + 1, 1e9 + 3)]
_WEIGHTS = [(1, 2, 3, 0), (1.0, 0.5, 0.1, 2.5, 30.0)]
_CLASSES = "abcdefghijklmnopqrstuvwxyz"


def tables(
    *,
    task: Task = "classification",
    kinds: Sequence[Kind] = tuple(_USUAL),
    side: Sequence[Name] | Mapping[Name, Sequence[Any]] = (),
    gaps: bool = True,
    weights: bool = True,
    extremes: bool = True,
    max_rows: int = 30,
    max_columns: int = 4,
    max_classes: int = 4,
    classes: int | None = None,
    target_range: tuple[float, float] | None = None,
    targets: int = 1,
) -> st.SearchStrategy[Table]:
    """Draw a `Table` with the features x0, x1, ..., and the classes "a", "b", ... or numbers.

    - `task` is "classification" or "regression", and `kinds` are those that a feature may have.
    - `side` names more columns, with no missing values. They hold booleans, or the values that it
      maps them to.
    - `gaps`, `weights` and `extremes` allow missing values, weights, and such values as
      infinities, neighbouring floats and 64-bit integers.
    - `max_rows`, `max_columns` and `max_classes` limit the size.
    - `classes` fixes the number of classes. Every table then has each in a row with some weight.
    - `target_range` gives the least and the greatest target that a regression may have. Either may
      be infinite.
    - `targets` is their number. If there are several, `y` has a tuple for each row.

    >>> from treealgo.testing import strategies
    >>> small = strategies.tables(kinds=["numeric"], max_rows=10)
    >>> positive = strategies.tables(task="regression", target_range=(0.1, np.inf))
    """
    _check_task(task)
    for kind in kinds:
        if kind not in _USUAL:
            raise ArgumentError(f"kinds holds {kind!r}. {suggest(kind, _USUAL)}")
    if not kinds or min(max_rows, max_columns, max_classes) < 1:
        raise ArgumentError("A table needs a row, a column, a kind and a class. Allow one of each.")
    if not isinstance(targets, int) or targets < 1:
        raise ArgumentError(f"targets is {targets!r}. Give a whole number of at least 1.")
    sides = side if isinstance(side, Mapping) else dict.fromkeys(side, (False, True))
    pools = [
        [*values, *[None] * blanks]
        for blanks in ((0, 0, 1, 2) if gaps else (0,))
        for kind in kinds
        for values in _USUAL[kind] + _EXTREME.get(kind, []) * extremes
    ]
    target_pools: list[Sequence[Any]]
    if task == "classification":
        if target_range is not None:
            raise ArgumentError("target_range is for numbers. Add task='regression'.")
        target_pools = _class_pools(classes, max_classes, max_rows)
    else:
        if classes is not None:
            raise ArgumentError("A regression has no classes. Drop `classes`, or `task`.")
        numbers = _TARGETS + _EXTREME_TARGETS * extremes
        target_pools = [_fitted(pool, target_range) for pool in numbers]
    return _tables(
        st.lists(st.sampled_from(pools), min_size=1, max_size=max_columns),
        st.sampled_from(target_pools),
        st.sampled_from([None, None, *_WEIGHTS] if weights else [None]),
        sides,
        max_rows,
        classes or 0,
        targets,
    )


def _class_pools(classes: int | None, max_classes: int, max_rows: int) -> list[Sequence[Any]]:
    if classes is None:
        return [_CLASSES[:count] for count in range(min(2, max_classes), max_classes + 1)]
    if not isinstance(classes, int) or not 1 <= classes <= min(max_rows, len(_CLASSES)):
        raise ArgumentError(
            f"classes is {classes!r}. Give a whole number from 1 to 26, and at most max_rows."
        )
    return [_CLASSES[:classes]]


def _fitted(targets: Sequence[float], limits: tuple[float, float] | None) -> Sequence[float]:
    """The targets, squeezed and moved no more than it takes to fit between the limits."""
    match limits:
        case None:
            return targets
        case (least, greatest) if least < greatest:
            squeezed = np.multiply(targets, min(1, (greatest - least) / np.ptp(targets)))
            shift = np.clip(0, least - squeezed.min(), greatest - squeezed.max())
            return list(map(float, np.clip(squeezed + shift, least, greatest)))
    raise ArgumentError(
        f"target_range is {limits!r:.80}. Give a number and a greater one, such as (1, math.inf)."
    )


@st.composite
def _tables(
    draw: st.DrawFn,
    features: st.SearchStrategy[list[list[Any]]],
    targets: st.SearchStrategy[Sequence[Any]],
    weights: st.SearchStrategy[Sequence[float] | None],
    sides: Mapping[Name, Sequence[Any]],
    max_rows: int,
    classes: int,
    count: int,
) -> Table:
    pools = draw(features)
    target = draw(targets)
    weight = draw(weights)
    named = {f"x{number}": pool for number, pool in enumerate(pools)} | dict(sides)
    # A target of None follows the first feature, so that some splits survive pruning.
    noisy = [*target, *[None] * draw(st.sampled_from([0, len(target), 4 * len(target)]))]
    row = st.tuples(*map(st.sampled_from, [noisy, weight or [1], *named.values()]))
    # Left to itself, Hypothesis seldom makes a list of more than ten.
    least = draw(st.sampled_from([1, 1 + max_rows // 4, 1 + max_rows // 2, 1 + max_rows * 3 // 4]))
    rows = draw(st.lists(row, min_size=min(max(least, classes), max_rows), max_size=max_rows))
    given, weighed, *columns = map(list, zip(*rows, strict=True))
    # The first rows make sure of the classes that every table must have.
    given[:classes] = target[:classes]
    weighed[:classes] = [each or 1 for each in weighed[:classes]]
    following = [target[pools[0].index(cell) * len(target) // len(pools[0])] for cell in columns[0]]
    y = [follows if own is None else own for own, follows in zip(given, following, strict=True)]
    # Any further target has the same values in other rows.
    others = [y[:classes] + draw(st.permutations(y[classes:])) for _ in range(count - 1)]
    return Table(
        dict(zip(named, columns, strict=True)),
        list(zip(y, *others, strict=True)) if others else y,
        weights=weighed if weight and any(weighed) else None,
        kinds={f"x{number}": _GRADES for number, pool in enumerate(pools) if pool[0] == _GRADES[0]},
    )


@st.composite
def count_tables(draw: st.DrawFn, *, max_branches: int = 4, max_classes: int = 4) -> Floats:
    """Draw class weights of shape (branches, classes), up to `max_branches` by `max_classes`.

    A class may be absent, but no branch is empty. `Splits.of([counts])` makes a candidate of them.

    >>> from treealgo.testing import strategies
    >>> two_way = strategies.count_tables(max_branches=2)
    """
    classes = draw(st.integers(2, max_classes))
    count = st.sampled_from([0, 1, 2, 3, 0, 5, 10, 0.5, 0.1, 1000])
    branch = st.lists(count, min_size=classes, max_size=classes).filter(any)
    return np.array(draw(st.lists(branch, min_size=2, max_size=max_branches)), float)


def stopping_rules() -> st.SearchStrategy[Stop]:
    """Draw built-in rules that suit any criterion, alone or joined by `|` and `&`.

    >>> from treealgo.testing import strategies
    >>> stopped = strategies.stopping_rules().map(lambda rule: ta.cart(stop=rule))
    """
    rule = st.one_of(
        st.builds(stopping.max_depth, st.integers(0, 3)),
        st.builds(stopping.min_node_size, st.integers(2, 8)),
        st.builds(stopping.min_leaf_size, st.integers(1, 4)),
        st.builds(stopping.min_leaf_weight, st.sampled_from([1, 0.5, 2, 3.5])),
        st.builds(stopping.min_cases, st.integers(1, 3)),
        st.builds(stopping.max_leaves, st.integers(1, 7)),
        st.builds(stopping.min_gain, st.sampled_from([0.01, 0.125, 0.3]), weighted=st.booleans()),
        st.builds(stopping.min_risk, st.sampled_from([0.1, 0.5])),
        st.builds(stopping.no_gain),
    )

    def joined(parts: st.SearchStrategy[Stop]) -> st.SearchStrategy[Stop]:
        some = st.lists(parts, min_size=2, max_size=3)
        return st.builds(reduce, st.sampled_from([or_, and_]), some)

    return st.recursive(rule, joined, max_leaves=4)


def algorithms(*, task: Task = "classification") -> st.SearchStrategy[Algorithm]:
    """Draw algorithms for a `task`, without pruning, mixed freely from the built-in policies.

    >>> from treealgo.testing import strategies
    >>> regressors = strategies.algorithms(task="regression")
    """
    _check_task(task)
    scores = [criteria.gini, criteria.entropy, criteria.gain_ratio]
    places = ["midpoint", "below", "above", "below_midpoint", "raw_midpoint"]
    groups = [splitters.subsets(), splitters.multiway(), splitters.one_vs_rest()]
    ways = [missing.better_side(), missing.own_branch(), missing.fractional(), missing.surrogates()]
    selectors = [selection.best(), selection.above_average_gain(), selection.lower_mean_first()]
    return st.builds(
        Algorithm,
        criterion=st.sampled_from(scores if task == "classification" else [criteria.squared_error]),
        numeric=st.builds(splitters.threshold, at=st.sampled_from(places), by_gain=st.booleans()),
        categorical=st.sampled_from([*groups, splitters.subsets(sort=True)]),
        ordered=st.sampled_from([splitters.threshold(), *groups]),
        selector=st.sampled_from([*selectors, selection.subsample(2, seed=0)]),
        missing=st.sampled_from(ways),
        stop=st.just(stopping.pure()) | stopping_rules().map(stopping.pure().__or__),
    )


def trees(*, task: Task = "classification") -> st.SearchStrategy[Tree]:
    """Draw trees for a `task`. To keep the table too, draw from `tables` and `algorithms`.

    >>> from treealgo.testing import strategies
    >>> deep = strategies.trees().filter(lambda tree: ta.depth(tree) > 1)
    """
    return st.builds(Table.grow, tables(task=task), algorithms(task=task))


def _check_task(task: str) -> None:
    if task not in ("classification", "regression"):
        raise ArgumentError(f"task is {task!r}. Give 'classification' or 'regression'.")
