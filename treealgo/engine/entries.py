"""The rows at a batch of nodes, and what a statistic makes of them."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints, spans
from treealgo.contracts.missing import Branches
from treealgo.contracts.policy import blaming
from treealgo.contracts.statistic import Rows, Statistic
from treealgo.contracts.tables import add_up
from treealgo.data.sample import Sample
from treealgo.errors import PolicyError


@frozen(eq=False)
class Amounts:
    """Entry i adds `values[i]` to the sums from `slot[i]` on. There are `width` sums."""

    slot: Ints
    values: Floats
    width: int


@frozen(eq=False)
class Entries:
    """An *entry* is a row, or a part of one, at a node. Node i has `start[i]` to `start[i + 1]`."""

    row: Ints
    weight: Floats
    start: Ints
    _y: Array | None = None

    def __len__(self) -> int:
        return len(self.row)

    @classmethod
    def root(cls, sample: Sample) -> "Entries":
        rows = np.arange(len(sample), dtype=np.int32)
        return cls(rows, np.array(sample.weights), np.array([0, len(sample)]))

    def targets(self, sample: Sample) -> Array:
        return sample.y[self.row] if self._y is None else self._y

    def with_targets(self, sample: Sample) -> "Entries":
        """The same entries, which look up their `targets` only once."""
        return Entries(self.row, self.weight, self.start, self.targets(sample))

    def sizes(self) -> Ints:
        return self.start[1:] - self.start[:-1]

    def sums(self, amounts: Amounts) -> Floats:
        """For each node, the sums of some amounts, which do not depend on the order of the rows."""
        rounded, lost = add_up(self.start, amounts.slot, amounts.values, amounts.width)
        total: Floats = rounded + lost
        return total

    def placed(self, begin: Ints, end: Ints, branch: Ints, first: Ints) -> Branches:
        """What has a `branch` among the entries of some forks, whose branches start at `first`."""
        entry = spans(begin, end)
        child, total = first[:-1].repeat(end - begin) + branch[entry], int(first[-1])
        child = np.where(branch[entry] >= 0, child, total).astype(np.int32)
        together = np.array([0, len(entry)])
        weight = add_up(together, child, self.weight[entry, None], total + 1).sum(0)[0, :total]
        return Branches(first, weight, np.bincount(child, minlength=total)[:total].astype(float))

    def by_branch(self, branch: Ints, width: int) -> Amounts:
        """Amounts that sum to the weight and rows of `width` branches, then of the rest."""
        slot = 2 * np.where((branch >= 0) & (branch < width), branch, width).astype(np.int32)
        return Amounts(slot, np.stack([self.weight, np.ones(len(self))], 1), 2 * width + 2)

    def measure(self, statistic: Statistic, rows: Rows, factors: Floats | None) -> Amounts:
        """The statistic of each entry, times its weight and the factor of its class."""
        weight = (self.weight if factors is None else self.weight * factors[rows.y])[:, None]
        with blaming(statistic):
            terms = statistic.measure(rows)
            values = weight if terms.values is None else _weighted(terms.values, weight)
        slot = np.zeros(len(self), np.int32) if terms.slot is None else terms.slot
        is_class = slot is rows.y and terms.values is None and 0 < len(rows.classes) <= terms.width
        if not is_class:
            _check(statistic, np.asarray(slot), values, terms.width, len(self))
        return Amounts(np.ascontiguousarray(slot, np.int32), values, terms.width)


def _weighted(values: Floats, weight: Floats) -> Floats:
    if np.shape(values)[:-1] == (len(weight),) and (weight == 1).all():
        return np.require(values, float, ["C", "W"])
    return np.multiply(values, weight, order="C")


def _check(statistic: Statistic, slot: Ints, values: Floats, width: int, rows: int) -> None:
    shaped = slot.shape == (rows,) and values.ndim == 2 and len(values) == rows
    if not shaped or slot.min(initial=0) < 0 or slot.max(initial=0) + values.shape[1] > width:
        raise PolicyError(
            f"{statistic!r} must give each of the {rows} rows a vector within its width, {width}."
        )
    if not np.isfinite(values.sum()):
        raise PolicyError(f"{statistic!r} gave NaN or infinity for some row. Those cannot add up.")
