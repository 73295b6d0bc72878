"""A summary of a column that gives its quantiles, and is the same however its rows are divided.

Values whose bit patterns differ only in the last `shift` bits share a *span*. A sketch has the
smallest shift at which the spans fit its capacity, and the exact weight and ends of each. A part
of a column never needs a larger shift than the whole, so the sketches of the parts add up to that
of the whole. While the distinct values fit, each has a span of its own.
"""

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats
from treealgo.engine.codes import Codebook
from treealgo.rounding import TIE


@frozen(eq=False)
class Sketch:
    """Spans in ascending order: their lowest and highest values, and their weight."""

    low: Array
    high: Array
    weight: Floats
    shift: int
    capacity: int

    @classmethod
    def of(cls, values: Array, weights: Floats | None, capacity: int) -> "Sketch":
        """`values` has no gaps. Without `weights`, each weighs 1."""
        if weights is None:
            ascending = values + 0  # A copy, in which -0.0 has become 0.0.
            ascending.sort()
        else:
            order = values.argsort()
            ascending, weights = values[order] + 0, weights[order]
        return _coarsened(ascending, ascending, weights, 0, capacity)

    def __add__(self, other: "Sketch") -> "Sketch":
        spans = _in_order((self.low, self.high, self.weight), (other.low, other.high, other.weight))
        return _coarsened(*spans, max(self.shift, other.shift), self.capacity)

    def crowded(self, bins: int) -> Bools:
        """The spans that hold several values, and more weight than one of `bins` should."""
        heavy = self.weight > self.weight.sum() / bins * (1 + TIE)
        crowded: Bools = heavy & (self.low < self.high)
        return crowded

    def refined(self, replaced: Bools, finer: "Sketch") -> "Sketch":
        """With a sketch of just their values in place of some spans."""
        kept = self.low[~replaced], self.high[~replaced], self.weight[~replaced]
        spans = _in_order(kept, (finer.low, finer.high, finer.weight))
        return Sketch(*spans, self.shift, self.capacity)

    def codebook(self, bins: int) -> Codebook:
        """Up to this many bins of about equal weight. A value that would fill two stands alone."""
        fresh = np.ones(len(self.low), bool)
        if len(self.low) > bins:
            heavy = self.weight > 2 * self.weight.sum() / bins * (1 + TIE)
            light = np.where(heavy, 0, self.weight)
            # A heavy value takes a bin, and may cut another in two.
            quantiles = bins - 2 * np.count_nonzero(heavy)
            middle = (light.cumsum() - light / 2) / light.sum()
            quantile = np.minimum(np.floor((middle + TIE) * quantiles), quantiles - 1)
            fresh[1:] = (quantile[1:] > quantile[:-1]) | heavy[1:] | heavy[:-1]
        low, high = self.low[fresh], self.high[np.roll(fresh, -1)]
        codes = np.arange(len(low))
        return Codebook(np.concatenate([low, high]), codes, codes + len(low))


def _in_order(*parts: tuple[Array, Array, Floats]) -> tuple[Array, Array, Floats]:
    low, high, weight = map(np.concatenate, zip(*parts, strict=True))
    order = low.argsort(kind="stable")
    return low[order], high[order], weight[order]


def _coarsened(low: Array, high: Array, weight: Floats | None, shift: int, capacity: int) -> Sketch:
    """Join ascending spans at the least shift, from `shift` on, that leaves `capacity` at most."""
    if not len(low):
        return Sketch(low, high, np.zeros(0), shift, capacity)
    bits = low.view(f"u{low.itemsize}")
    differences = bits[1:] ^ bits[:-1]
    if len(differences) >= capacity:
        shift = max(shift, int(np.partition(differences, -capacity)[-capacity]).bit_length())
    begin = np.append(0, np.flatnonzero(differences >= 1 << shift) + 1)
    end = np.append(begin[1:], len(low))
    if weight is None:  # Single values, so the last of a span is its highest.
        return Sketch(low[begin], high[end - 1], (end - begin).astype(float), shift, capacity)
    highest, weights = np.maximum.reduceat(high, begin), np.add.reduceat(weight, begin)
    return Sketch(low[begin], highest, weights, shift, capacity)
