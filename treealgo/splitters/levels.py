"""Splits of a column into groups of levels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts import Candidates, Criterion, Histograms, Plans, Splitter, number
from treealgo.contracts.histograms import BLOCK
from treealgo.rounding import TIE

# With more keys than this (classes, usually), the heuristic sorts by those with most weight.
_MOST_ORDERS = 16


@frozen
class multiway(Splitter):
    """One branch for each level (Quinlan, 1986)."""

    fits = ("categorical", "ordered")
    every_level = True

    def candidates(self, histograms: Histograms, criterion: Criterion) -> Iterator[Candidates]:
        def plans(pairs: Ints, size: int, chosen: Ints) -> Plans:
            return histograms.plans(pairs[chosen], np.arange(len(chosen) * size) % size)

        for pairs, bins in histograms.by_size(histograms.sizes() > 1):
            yield Candidates(pairs, histograms.tables[bins], partial(plans, pairs, bins.shape[1]))


@frozen
class one_vs_rest(Splitter):
    """Each level in turn, against all the others."""

    fits = ("categorical", "ordered")

    def candidates(self, histograms: Histograms, criterion: Criterion) -> Iterator[Candidates]:
        sizes, cuts = histograms.sizes(), histograms.cuts()
        pair = np.arange(len(histograms)).repeat(sizes)
        rest, below = np.zeros_like(histograms.tables), np.arange(len(cuts)) + cuts.pair
        rest[below] = cuts.tables[:, 1]
        rest[below + 1] += cuts.tables[:, 0]
        alone = np.flatnonzero(sizes[pair] > 1)

        def plans(chosen: Ints) -> Plans:
            pairs = pair[alone[chosen]]
            others = histograms.bins(pairs) != alone[chosen].repeat(sizes[pairs])
            return histograms.plans(pairs, others)

        tables = np.stack([histograms.tables[alone], rest[alone]], 1)
        return Candidates(pair[alone], tables, plans).blocks()


@frozen(kw_only=True)
class subsets(Splitter):
    """Two groups of levels (Breiman et al., 1984).

    Every grouping is tried at a node with up to `exact_up_to` levels. Above that, the levels are
    sorted by their mean, or by the share of each class in turn, and every cut is tried. Sorting
    finds the best too, for a concave criterion on a mean or two classes, unless a stopping rule
    forbids it. With `sort`, as in rpart, such cases are always sorted.
    """

    fits = ("categorical", "ordered")

    exact_up_to: int = number(10, least=2, most=24, whole=True)
    sort: bool = False

    def candidates(self, histograms: Histograms, criterion: Criterion) -> Iterator[Candidates]:
        keys = criterion.statistic.orders(histograms.tables)
        always = self.sort and criterion.concave and keys.shape[1] == 1
        is_sorted = histograms.sizes() > (1 if always else self.exact_up_to)
        for pairs, bins in histograms.by_size(~is_sorted):
            yield from _every_grouping(histograms, pairs, bins)
        if is_sorted.any():
            yield from _sorted_cuts(histograms, keys, is_sorted)


def _every_grouping(histograms: Histograms, pairs: Ints, bins: Ints) -> Iterator[Candidates]:
    """In reflected Gray-code order, with the last level always in the second branch."""
    size, width = bins.shape[1], histograms.tables.shape[1]
    end, at_once = 2 ** (size - 1), max(1, BLOCK // (2 * width))

    def plans(some: Ints, second: Bools, chosen: Ints) -> Plans:
        return histograms.plans(some[chosen // len(second)], second[chosen % len(second)].ravel())

    for first in range(1, end, at_once):
        steps = np.arange(first, min(first + at_once, end))
        second = ((steps ^ steps >> 1)[:, None] >> np.arange(size)) & 1 == 0
        member = np.stack([~second.T, second.T]).astype(float)
        group = max(1, at_once // len(steps))
        for start in range(0, len(pairs), group):
            some, tables = pairs[start : start + group], histograms.tables[bins[start:][:group]]
            sides = tables.transpose(2, 0, 1).reshape(-1, size) @ member
            sides = sides.reshape(2, width, -1).transpose(2, 0, 1)
            yield Candidates(some.repeat(len(steps)), sides, partial(plans, some, second))


def _sorted_cuts(histograms: Histograms, keys: Floats, wanted: Bools) -> Iterator[Candidates]:
    begin, pair = histograms.start[:-1], np.arange(len(histograms)).repeat(histograms.sizes())
    if keys.shape[1] > _MOST_ORDERS:
        heaviest = (-histograms.known[:, : keys.shape[1]]).argsort(1, kind="stable")
        keys = np.take_along_axis(keys, heaviest[pair, :_MOST_ORDERS], 1)
    for key in keys.T:
        order = np.lexsort([key, pair])
        tolerance = TIE * np.maximum.reduceat(np.abs(key), begin)[pair]
        rank = (np.diff(key[order], prepend=0) > tolerance).cumsum()
        cuts = histograms.cuts(order[np.lexsort([order, rank, pair])])
        yield from cuts.take(np.flatnonzero(wanted[cuts.pair])).blocks()
