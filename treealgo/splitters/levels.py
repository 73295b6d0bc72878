"""Splits of a column into groups of levels."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts import Criterion, Histogram, Splitter, number
from treealgo.rounding import TIE

# With more keys than this (classes, usually), the heuristic sorts by those with most weight.
_MOST_ORDERS = 16


@frozen
class multiway(Splitter):
    """One branch for each level (Quinlan, 1986).

    >>> ta.grow({"x": list("pqr")}, list("abb"), ta.cart(categorical="multiway")).root.test.groups
    (('p',), ('q',), ('r',))
    """

    fits = ("categorical", "ordered")
    every_level = True

    def groupings(self, histogram: Histogram) -> Iterator[Ints]:
        yield np.arange(len(histogram))


@frozen
class one_vs_rest(Splitter):
    """Each level in turn, against all the others.

    >>> algorithm = ta.cart(categorical="one_vs_rest")
    >>> ta.grow({"x": list("pqr")}, list("aba"), algorithm).root.test.groups
    (('q',), ('p', 'r'))
    """

    fits = ("categorical", "ordered")

    def groupings(self, histogram: Histogram) -> Iterator[Bools]:
        levels = np.arange(len(histogram))
        for alone in levels:
            yield levels != alone


@frozen(kw_only=True)
class subsets(Splitter):
    """Two groups of levels (Breiman et al., 1984).

    Every grouping is tried at a node with up to `exact_up_to` levels. Above that, the levels are
    sorted by their mean, or by the share of each class in turn, and every cut is tried. Sorting
    finds the best too, for a concave criterion on a mean or two classes, unless a stopping rule
    forbids it. With `sort`, as in rpart, such cases are always sorted.

    >>> ta.grow({"x": list("pqrs")}, list("abab"), ta.cart(categorical="subsets")).root.test.groups
    (('p', 'r'), ('q', 's'))
    """

    fits = ("categorical", "ordered")

    exact_up_to: int = number(10, least=2, most=24, whole=True)
    sort: bool = False

    def groupings(self, histogram: Histogram) -> Iterator[Bools]:
        levels = len(histogram)
        keys = histogram.criterion.statistic.orders(histogram.tables)
        if levels <= most_levels_unsorted(self, histogram.criterion, keys):
            yield from gray_code(np.arange(1, 2 ** (levels - 1)), levels)
            return
        for order in sorted_levels(keys, histogram.tables.sum(0)[None], np.array([0, levels])):
            rank = order.argsort()
            for last_below in range(levels - 1):
                yield rank > last_below


def most_levels_unsorted(splitter: subsets, criterion: Criterion, keys: Floats) -> int:
    """Up to how many levels every grouping is tried, given the `keys` that would sort them."""
    sorting_is_exact = criterion.concave and keys.shape[1] == 1
    return 1 if splitter.sort and sorting_is_exact else splitter.exact_up_to


def gray_code(steps: Ints, levels: int) -> Bools:
    """Which levels are in the second branch at each step, of shape (steps, levels).

    One level changes sides at each step, as in rpart, and the last level stays in that branch.
    """
    in_first = (steps ^ steps >> 1)[:, None] >> np.arange(levels) & 1
    in_second: Bools = in_first == 0
    return in_second


def sorted_levels(keys: Floats, totals: Floats, start: Ints) -> Iterator[Ints]:
    """For each column of `keys`, the levels in its order. Keys that tie keep the levels' order.

    This sorts several histograms at once. The i-th has the levels from `start[i]` to
    `start[i + 1]`, and their sums add up to `totals[i]`.
    """
    histogram = np.arange(len(totals)).repeat(np.diff(start))
    if keys.shape[1] > _MOST_ORDERS:
        heaviest = (-totals[:, : keys.shape[1]]).argsort(1, kind="stable")
        keys = np.take_along_axis(keys, heaviest[histogram, :_MOST_ORDERS], 1)
    for key in keys.T:
        order = np.lexsort([key, histogram])
        tolerance = TIE * np.maximum.reduceat(np.abs(key), start[:-1])[histogram]
        rank = (np.diff(key[order], prepend=0) > tolerance).cumsum()
        yield order[np.lexsort([order, rank, histogram])]
