"""Splitters from plain functions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats
from treealgo.contracts import Histogram, Ranges, Splitter
from treealgo.contracts.policy import FromFunction


@frozen(getstate_setstate=False)
class splitter(FromFunction, Splitter):
    """Make a splitter from a `function` that takes a `Histogram` and yields groupings of its bins.

    A grouping gives a branch number to every bin. In a column without levels, the numbers may not
    fall from one bin to the next.

    >>> @ta.splitters.splitter
    ... def at_the_median(histogram):
    ...     below = histogram.weights.cumsum() - histogram.weights / 2
    ...     yield below > histogram.weights.sum() / 2
    """

    decorator = "splitter"

    def groupings(self, histogram: Histogram) -> Iterable[Any]:
        return list(self.function(histogram))


@frozen(getstate_setstate=False)
class cut_points(FromFunction, Splitter):
    """Make a splitter from a `function` that takes `Ranges`, and gives thresholds to try.

    It returns one for each range, or a row of them. One call serves many nodes and features, so
    this is far quicker than `splitter`.

    >>> @ta.splitters.cut_points
    ... def mid_range(ranges):
    ...     return (ranges.lowest + ranges.highest) / 2
    >>> ta.grow({"x": [0, 1, 10]}, list("aab"), ta.cart(numeric=mid_range)).root.test.value
    5.0
    """

    decorator = "cut_points"
    fits = ("numeric", "ordered")

    def cut_points(self, ranges: Ranges) -> Floats:
        return np.asarray(self.function(ranges))
