"""Compensated sums, in which neither the order of the rows nor their division into shards shows."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, helper, kernel


@frozen(eq=False)
class Sums:
    """Sums of shape (nodes, width): as `rounded`, and what that rounding `lost`."""

    rounded: Floats
    lost: Floats

    @classmethod
    def of(cls, start: Ints, slot: Ints, values: Floats, width: int) -> "Sums":
        """Entry i adds `values[i]` to the sums from `slot[i]` on. Nodes' entries are at `start`."""
        return cls(*_add_up(start, slot, values, width))

    def __add__(self, other: "Sums") -> "Sums":
        new = self.rounded + other.rounded
        kept = new - self.rounded
        lost = (self.rounded - (new - kept)) + (other.rounded - kept)
        return Sums(new, self.lost + other.lost + lost)

    def total(self) -> Floats:
        total: Floats = self.rounded + self.lost
        return total


@helper
def add_to(rounded: Floats, lost: Floats, node: int, k: int, value: float) -> None:
    """Add a value to the k-th sum of a node."""
    # Knuth's two-sum: `new` and the term added to `lost` make exactly `old + value`.
    old = rounded[node, k]
    new = old + value
    kept = new - old
    rounded[node, k] = new
    lost[node, k] += (old - (new - kept)) + (value - kept)


@kernel
def _add_up(start: Ints, slot: Ints, values: Floats, width: int) -> tuple[Floats, Floats]:
    rounded = np.zeros((len(start) - 1, width))
    lost = np.zeros((len(start) - 1, width))
    for node in range(len(start) - 1):
        for entry in range(start[node], start[node + 1]):
            for j in range(values.shape[1]):
                add_to(rounded, lost, node, (slot[entry] + j) & INDEX, values[entry, j])
    return rounded, lost
