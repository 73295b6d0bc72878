"""Two-way splits of a column whose values have an order."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Bools
from treealgo.contracts import Cuts, Histogram, Splitter, number
from treealgo.errors import ArgumentError, suggest

Place = Literal["midpoint", "below", "above", "below_midpoint", "raw_midpoint"]


@frozen(kw_only=True)
class threshold(Splitter):
    """Try every cut between two neighbouring values.

    `at` says where the threshold t goes:

    - "midpoint": halfway, less any digits that only rounding put there, and tested as `x <= t`.
    - "below": at the value below the cut, and tested as `x <= t`.
    - "above": at the value above the cut, and tested as `x < t`.
    - "below_midpoint": at the largest training value that does not pass the midpoint, as in C4.5.
    - "raw_midpoint": halfway to the last bit, and tested as `x < t`, as in rpart.

    An ordered level that lies within a cut goes to the nearer side, unless t is "below" or "above".

    With `by_gain`, a feature offers the cut with the best gain, and the criterion is then told the
    charge for that choice: log₂(cuts) over the node's weight (Quinlan, 1996).
    With `max_bins`, a numeric column is first divided at its quantiles into that many bins.
    J48 tries no cut between values within `min_gap`, and lets t pass the midpoint by `slack`.

    >>> ta.grow({"x": [1, 3]}, ["a", "b"], ta.cart(numeric="threshold(at='above')")).root.test
    Threshold(feature='x', value=3, comparison='<')
    """

    fits = ("numeric", "ordered")

    at: Place = field(default="midpoint")
    by_gain: bool = False
    max_bins: int | None = number(None, least=2, most=65_535, whole=True)
    min_gap: float = number(0)
    slack: float = number(0)

    @at.validator
    def _check(self, attribute: object, value: object) -> None:
        if value not in get_args(Place):
            raise ArgumentError(f"threshold got at={value!r}. {suggest(value, get_args(Place))}")

    @property
    def strict(self) -> bool:
        return self.at in ("above", "raw_midpoint")

    def groupings(self, histogram: Histogram) -> Iterator[Bools]:
        bins = np.arange(len(histogram))
        is_cut = are_apart(histogram.highest[:-1], histogram.lowest[1:], self.min_gap)
        for last_below in np.flatnonzero(is_cut):
            yield bins > last_below

    def thresholds(self, cuts: Cuts) -> Sequence[Any] | Array:
        match self.at:
            case "midpoint":
                return cuts.midpoints()
            case "raw_midpoint":
                return cuts.midpoints(strict=True, tidy=False)
            case "below":
                return cuts.below
            case "above":
                return cuts.above
            case "below_midpoint":
                reach = cuts.midpoints(tidy=not self.slack)
                if cuts.below.dtype.kind == "f":
                    reach = reach + self.slack
                return cuts.training_values_up_to(reach)


def are_apart(low: Array, high: Array, min_gap: float) -> Bools:
    """Whether neighbouring values are far enough apart to be cut."""
    if not min_gap:  # As floats, two large integers could be equal.
        return np.ones(len(low), bool)
    apart: Bools = low.astype(float) + min_gap < high
    return apart
