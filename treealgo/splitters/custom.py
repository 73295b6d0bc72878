"""A splitter from a plain function."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from treealgo.contracts import Histogram, Splitter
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
