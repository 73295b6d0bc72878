"""Every way to split one feature at one node, listed in the order that settles ties."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from treealgo.arrays import Array, Bools, Ints
from treealgo.contracts import Criterion, Splitter
from treealgo.contracts.splitter import ask_cut_points
from treealgo.model.schema import Name
from treealgo.rounding import TIE
from treealgo.splitters import multiway, one_vs_rest, random_cuts, subsets, threshold
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.views import as_histogram, as_range, sorting_keys

# In a candidate with more branches than this, missing values try only the heaviest.
MOST_SIDES = 32
_MOST_ORDERS = 16
# The built-in splitters share code with the engine, so their groupings are spelt out again here.
_SPELT_OUT = [each.groupings for each in (threshold, multiway, one_vs_rest, subsets)]


def list_candidates(rows: Subset, name: Name) -> Iterator[Candidate]:
    """The splitter's groupings, with the missing values wherever the policy has them tried."""
    bins = rows.bins[name]
    is_missing = rows.bin(name) < 0
    placement = rows.algorithm.missing.placement if is_missing.any() else "aside"
    position = np.searchsorted(bins, rows.bin(name))
    for grouping, point in _proposals(rows, name) if len(bins) > 1 else ():
        numbers = sorted(set(np.asarray(grouping).tolist()))
        if len(numbers) < 2:
            continue
        branch = np.searchsorted(numbers, grouping)[position]
        sides: Iterable[int] = range(len(numbers))
        if placement == "aside":
            sides = [-1]
        elif placement == "branch":
            sides = [len(numbers)]
        elif len(numbers) > MOST_SIDES:
            sides = [int(np.bincount(branch, rows.weight * ~is_missing).argmax())]
        for side in sides:
            yield Candidate(rows, name, np.where(is_missing, side, branch), point)
    if bins and placement != "aside":
        yield Candidate(rows, name, is_missing.astype(int))


def judge(rows: Subset, name: Name) -> Criterion:
    """What ranks the candidates of one feature."""
    criterion = rows.algorithm.criterion
    return criterion.gain if rows.splitter(name).by_gain else criterion


def every_subset(count: int) -> list[Bools]:
    """Every two groups of some levels. From one to the next, just one level changes sides."""
    masks = [step ^ (step >> 1) for step in range(1, 2 ** (count - 1))]
    return list((np.array(masks)[:, None] >> np.arange(count)) % 2 == 0)


def rank(keys: Sequence[float] | Array, tolerance: float) -> Ints:
    """The place of each key in ascending order. Those within the tolerance keep their order."""
    order = np.argsort(keys)
    tier = np.zeros(len(keys))
    for lower, higher in pairwise(order):
        tier[higher] = tier[lower] + (keys[higher] - keys[lower] > tolerance)
    return tier.argsort(kind="stable").argsort()


def _proposals(rows: Subset, name: Name) -> list[tuple[Any, float]]:
    """Each grouping, and the cut point that it comes from or else NaN."""
    splitter = rows.splitter(name)
    feature = rows.features[name]
    gives_points = type(splitter).groupings in (Splitter.groupings, random_cuts.groupings)
    if feature.column.has_levels or not gives_points:
        return [(grouping, math.nan) for grouping in _groupings(rows, name)]
    values = feature.high[rows.bins[name]].astype(float)
    (points,) = ask_cut_points(splitter, as_range(rows, name)).tolist()
    return [(values >= point if splitter.strict else values > point, point) for point in points]


def _groupings(rows: Subset, name: Name) -> Iterable[Any]:
    """For each candidate, a branch for each of the bins that occur at the node."""
    splitter = rows.splitter(name)
    bins = rows.bins[name]
    each = np.arange(len(bins))
    if type(splitter).groupings not in _SPELT_OUT:
        return splitter.groupings(as_histogram(rows, name, judge(rows, name)))
    match splitter:
        case threshold(min_gap=gap):
            low = rows.features[name].low[bins]
            high = rows.features[name].high[bins]
            apart = [
                cut for cut in each[1:] if not gap or float(high[cut - 1]) + gap < float(low[cut])
            ]
            return [each >= cut for cut in apart]
        case multiway():
            return [each]
        case one_vs_rest():
            return [each != alone for alone in each]
        case subsets():
            keys = sorting_keys(rows, rows.bin(name)).T
            is_exact_if_sorted = judge(rows, name).concave and len(keys) == 1
            if len(bins) <= splitter.exact_up_to and not (splitter.sort and is_exact_if_sorted):
                return every_subset(len(bins))
            if len(keys) > _MOST_ORDERS:
                totals = as_histogram(rows, name, judge(rows, name)).stats.sum(0)[: len(keys)]
                keys = keys[np.argsort(-totals, kind="stable")[:_MOST_ORDERS]]
            ranks = [rank(key, TIE * np.abs(key).max()) for key in keys]
            return [places >= cut for places in ranks for cut in each[1:]]
    raise NotImplementedError(splitter)
