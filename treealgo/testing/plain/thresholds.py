"""Putting a split of some rows into words: the test that sends their values the same way."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from treealgo.contracts import Splitter
from treealgo.contracts.splitter import ask_thresholds, parts
from treealgo.data.cells import decode
from treealgo.model.conditions import Comparison, Groups, Intervals, Presence, Test, Threshold
from treealgo.model.schema import Column
from treealgo.splitters import threshold
from treealgo.testing.plain.features import Feature
from treealgo.testing.plain.rows import Candidate
from treealgo.testing.plain.views import as_cut


def as_test(split: Candidate, *, is_surrogate: bool = False) -> tuple[Test, list[int]]:
    """The test, and the split's branch for each of its conditions, or -1 for an empty one."""
    name = split.feature
    feature = split.rows.features[name]
    splitter = split.rows.splitter(name)
    placed = zip(split.rows.bin(name).tolist(), split.branch.tolist(), strict=True)
    branch_of = {each: branch for each, branch in sorted(placed) if each >= 0 and branch >= 0}
    leads = sorted(set(branch_of.values()))
    if len(leads) == 1:
        return Presence(name), leads

    if not feature.column.has_levels:
        edges = [(a, b) for a, b in pairwise(branch_of) if branch_of[a] != branch_of[b]]
        cuts = [_place(feature, splitter, below, above, split.point) for below, above in edges]
        if len(cuts) > 1:
            return Intervals(name, tuple(cuts)), leads
        comparisons: tuple[Comparison, ...] = ("<", ">=") if splitter.strict else ("<=", ">")
        is_falling = branch_of[min(branch_of)] != leads[0]
        return Threshold(name, cuts[0], comparisons[is_falling]), leads

    levels = feature.column.levels
    seen = {int(feature.low[each]): branch for each, branch in branch_of.items()}
    makes_cuts = isinstance(splitter, threshold) and type(splitter).groupings is threshold.groupings
    if feature.column.kind == "ordered" and (is_surrogate or makes_cuts):
        seen = {k: seen[_joined(k, list(seen), splitter)] for k in range(len(levels))}
    elif splitter.every_level and not is_surrogate:
        alone = tuple((level,) for level in levels)
        return Groups(name, alone), [seen.get(k, -1) for k in range(len(levels))]
    return Groups(
        name, tuple(tuple(levels[k] for k in seen if seen[k] == to) for to in leads)
    ), leads


def _joined(level: int, seen: list[int], splitter: Splitter) -> int:
    """Which of the ordered levels that some row has, in ascending order, a level goes with."""
    lower = max((each for each in seen if each <= level), default=seen[0])
    upper = min((each for each in seen if each >= level), default=seen[-1])
    match splitter:
        case threshold(at="below"):
            return upper
        case threshold(at="above"):
            return lower
    return lower if level - lower <= upper - level else upper


def ascending(test: Test, column: Column) -> list[int]:
    """The positions of a test's conditions, in the order of the column's values."""
    match test:
        case Threshold(comparison=">" | ">="):
            return [1, 0]
        case Groups(_, groups):
            lowest = [min(map(column.levels.index, group)) for group in groups]
            return sorted(range(len(groups)), key=lowest.__getitem__)
    return list(range(len(test.conditions())))


def _place(feature: Feature, splitter: Splitter, below: int, above: int, point: float) -> Any:
    """The threshold between two bins: the `point` if that parts them, or where `threshold` says."""
    low = feature.high[below].item()
    high = feature.low[above].item()
    digits = 7 if feature.low.dtype == np.float32 else 15
    if math.isfinite(point) and feature.column.kind != "numeric":  # Times are whole numbers.
        point = math.ceil(point) if splitter.strict else math.floor(point)
    match splitter:
        case _ if math.isfinite(point) and parts(low, point, high, strict=splitter.strict):
            cut = point
        case _ if type(splitter).thresholds not in (Splitter.thresholds, threshold.thresholds):
            (cut,) = ask_thresholds(splitter, as_cut(feature, below, above)).tolist()
        case threshold(at="below"):
            cut = low
        case threshold(at="above"):
            cut = high
        case threshold(at="raw_midpoint"):
            cut = _halve(feature, low, high, splitter.strict, digits=None)
        case threshold(at="below_midpoint", slack=slack):
            reach = _halve(feature, low, high, False, None if slack else digits)
            reach += slack if isinstance(low, float) else 0
            cut = max(value for value in feature.high[below:above].tolist() if value <= reach)
        case _:
            cut = _halve(feature, low, high, splitter.strict, digits)
    if feature.column.kind != "numeric":
        return decode(feature.column, np.array([cut]))[0]
    if feature.column.float16 or feature.low.dtype == np.float32:
        return _keep_decimals(feature, cut, low, high, splitter.strict)
    return cut


def _halve(feature: Feature, low: Any, high: Any, strict: bool, digits: int | None) -> Any:
    """The point halfway, to some significant digits if that leaves it between the two.

    Where nothing lies between them, it is `high` for the test `<`, and `low` for `<=`.
    """
    if isinstance(low, int):
        has_halves = feature.column.kind == "numeric" and max(abs(low), abs(high)) < 2**51
        return (low + high) / 2 if has_halves else (low + high + strict) // 2
    middle = low / 2 + high / 2
    if not low < middle < high:
        return high if strict else low
    if digits and middle:
        places = digits - 1 - math.floor(math.log10(abs(middle)))
        # No larger power of ten is a float, so rounding by one would add digits.
        if abs(places) <= 22 and low < (short := float(np.round(middle, places))) < high:
            return short
    return middle


def _keep_decimals(feature: Feature, cut: float, low: float, high: float, strict: bool) -> float:
    """The cut, moved if it parts a narrow float of the column from the decimal that prints it."""
    narrow = np.float16 if feature.column.float16 else np.float32

    def spellings(value: float) -> list[float]:
        return [float(narrow(value)), float(str(narrow(value)))]

    value = float(narrow(cut))
    sides = {each < cut if strict else each <= cut for each in spellings(value)}
    if len(sides) == 1 or not ((feature.low <= value) & (value <= feature.high)).any():
        return cut
    # The cut goes onto that value, unless the value must stay on the far side of it.
    if strict:
        return min(spellings(high if value == low else value))
    return max(spellings(low if value == high else value))
