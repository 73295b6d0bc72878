"""Sums over the rows at some nodes. Those of different shards of the rows add up with `+`."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.contracts.statistic import Rows, Statistic
from treealgo.contracts.tables import add_up
from treealgo.data.sample import Sample
from treealgo.engine.entries import Amounts, Entries


@frozen(eq=False)
class Sums:
    """Sums that keep what rounding `lost`, so that how the rows are divided does not show."""

    rounded: Floats
    lost: Floats

    @classmethod
    def of(cls, entries: Entries, amounts: Amounts) -> "Sums":
        return cls(*add_up(entries.start, amounts.slot, amounts.values, amounts.width))

    def __add__(self, other: "Sums") -> "Sums":
        new = self.rounded + other.rounded
        kept = new - self.rounded
        lost = (self.rounded - (new - kept)) + (other.rounded - kept)
        return Sums(new, self.lost + other.lost + lost)

    def total(self) -> Floats:
        total: Floats = self.rounded + self.lost
        return total


@frozen(eq=False)
class Census:
    """For each node, its `rows`, and as `sums` the weight of each class.

    For regression the sums are Σw and Σw·y, and `span` has the lowest and the highest targets.
    """

    rows: Ints
    sums: Sums
    span: tuple[Floats, Floats] | None

    @classmethod
    def of(cls, sample: Sample, entries: Entries) -> "Census":
        y, rows, weight = entries.targets(sample), entries.sizes(), entries.weight
        if classes := len(sample.schema.classes):
            return cls(rows, Sums.of(entries, Amounts(y, weight[:, None], classes)), None)
        weighted = Amounts(np.zeros(len(y), np.int32), np.stack([weight, weight * y], 1), 2)
        low, high, some = np.full(len(rows), np.inf), np.full(len(rows), -np.inf), rows > 0
        begin = entries.start[:-1][some]
        low[some], high[some] = np.minimum.reduceat(y, begin), np.maximum.reduceat(y, begin)
        return cls(rows, Sums.of(entries, weighted), (low, high))

    def __add__(self, other: "Census") -> "Census":
        span = None
        if self.span and other.span:
            span = np.minimum(self.span[0], other.span[0]), np.maximum(self.span[1], other.span[1])
        return Census(self.rows + other.rows, self.sums + other.sums, span)

    def means(self) -> Floats | None:
        """For regression, each node's mean target."""
        if self.span is None:
            return None
        weight, total = self.sums.total().T
        means: Floats = np.clip(total / weight, *self.span)
        return means


def measure(
    sample: Sample,
    entries: Entries,
    statistic: Statistic,
    means: Floats | None,
    factors: Floats | None,
) -> Amounts:
    """The amounts of the entries of nodes that have these `means`."""
    centre = None if means is None else means.repeat(entries.sizes())
    rows = Rows(entries.targets(sample), sample, entries.row, centre)
    return entries.measure(statistic, rows, factors)
