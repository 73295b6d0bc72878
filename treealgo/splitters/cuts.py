"""Two-way splits of a column whose values have an order."""

from collections.abc import Iterator
from typing import Any, Literal, get_args

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Array, Bools, Ints
from treealgo.contracts import Candidates, Criterion, Histograms, Scale, Splitter, number
from treealgo.contracts.cuts import halfway
from treealgo.errors import ArgumentError, suggest
from treealgo.model.schema import Column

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

    With `by_gain`, a feature offers the cut with the best gain, and the criterion is then told the
    charge for that choice: log₂(cuts) over the node's weight (Quinlan, 1996).
    With `max_bins`, a numeric column is first divided at its quantiles into that many bins.
    J48 tries no cut between values within `min_gap`, and lets t pass the midpoint by `slack`.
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

    def candidates(self, histograms: Histograms, criterion: Criterion) -> Iterator[Candidates]:
        cuts = histograms.cuts()
        if self.min_gap:
            below = np.arange(len(cuts)) + cuts.pair
            low, high = histograms.bounds()
            cuts = cuts.take(np.flatnonzero(self._apart(high[below], low[below + 1])))
        return cuts.blocks()

    def tries_every_cut(self, scale: Scale) -> bool:
        below, above = slice(None, -1), slice(1, None)
        return not self.min_gap or bool(
            self._apart(scale.highest(below), scale.lowest(above)).all()
        )

    def cut_values(self, column: Column, scale: Scale, below: Ints, above: Ints) -> list[Any]:
        low, high = scale.highest(below), scale.lowest(above)
        if self.at in ("midpoint", "raw_midpoint"):
            return halfway(column, low, high, strict=self.strict, tidy=self.at == "midpoint")
        if self.at == "below_midpoint":
            middle = halfway(column, low, high, strict=False, tidy=not self.slack)
            reach = np.array(middle) + self.slack if low.dtype.kind == "f" else middle
            values = scale.highest(slice(None))
            code = values.searchsorted(np.array(reach, object).astype(low.dtype), "right") - 1
            code -= values[code].astype(object) > reach  # The cast may have rounded up.
            low = values[np.clip(code, below, above - 1)]
        cuts: list[Any] = ((high if self.strict else low) + 0).tolist()
        return cuts

    def _apart(self, low: Array, high: Array) -> Bools:
        apart: Bools = low.astype(float) + self.min_gap < high
        return apart
