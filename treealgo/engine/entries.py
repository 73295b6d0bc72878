"""The rows at some nodes, and what a statistic makes of them."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints, offsets, read_only, spans
from treealgo.compiling import kernel
from treealgo.contracts import Rows, Statistic
from treealgo.contracts.asking import naming_errors
from treealgo.data.sample import Sample
from treealgo.engine.sums import Sums, add_to
from treealgo.errors import PolicyError

T = TypeVar("T")


class WeightedTerms(NamedTuple):
    """Entry i has `weight[i]`, and adds `values[i]` to the `width` sums from `slot[i]` on."""

    slot: Ints
    values: Floats
    weight: Floats
    width: int


@frozen(eq=False)
class Entries:
    """Rows, or fractions of rows, at some nodes. Node i has those from `start[i]` to the next."""

    row: Ints
    weight: Floats
    start: Ints

    @classmethod
    def of_roots(cls, weights: Floats) -> "Entries":
        """A node for each row of `weights`, with the rows that have weight there."""
        is_used = weights > 0
        rows = np.broadcast_to(np.arange(weights.shape[1], dtype=np.int32), weights.shape)
        return cls(rows[is_used], weights[is_used], offsets(np.count_nonzero(is_used, axis=1)))

    def __len__(self) -> int:
        return len(self.row)

    def sizes(self) -> Ints:
        return self.start[1:] - self.start[:-1]

    def nodes(self) -> Ints:
        """The node of each entry."""
        return np.arange(len(self.start) - 1).repeat(self.sizes())

    def at(self, nodes: Ints) -> Ints:
        """The positions of the entries of these nodes."""
        return spans(self.start[nodes], self.start[nodes + 1])

    def take(self, nodes: Ints) -> "Entries":
        entries = self.at(nodes)
        return Entries(self.row[entries], self.weight[entries], offsets(self.sizes()[nodes]))

    def add_up(self, terms: WeightedTerms) -> Sums:
        return Sums.of(self.start, terms.slot, terms.values, terms.width)

    def by_branch(self, branch: Ints, branches: int) -> WeightedTerms:
        """Terms that sum to the weight and the rows of each branch, and last of all other rows."""
        slot = 2 * np.where((branch >= 0) & (branch < branches), branch, branches).astype(np.int32)
        values = np.stack([self.weight, np.ones(len(self))], 1)
        return WeightedTerms(slot, values, self.weight, 2 * branches + 2)

    def branch_sums(self, forks: Ints, branch: Ints, branches: Ints) -> Sums:
        """The weight and the rows of every fork's `branches` in turn: (all branches, 2)."""
        begin, end = self.start[forks], self.start[forks + 1]
        return Sums(*_sums_by_branch(begin, end, self.weight, branch, offsets(branches)))


@kernel
def _sums_by_branch(
    begin: Ints, end: Ints, weight: Floats, branch: Ints, first: Ints
) -> tuple[Floats, Floats]:
    rounded = np.zeros((first[-1], 2))
    lost = np.zeros((first[-1], 2))
    for fork in range(len(begin)):
        for entry in range(begin[fork], end[fork]):
            if branch[entry] >= 0:
                child = first[fork] + branch[entry]
                add_to(rounded, lost, child, 0, weight[entry])
                rounded[child, 1] += 1
    return rounded, lost


class OverRows(Protocol):
    """Applies a step to the entries of some nodes, in each shard, and adds up the results."""

    def __call__(self, step: Callable[[Sample, Entries], T]) -> T: ...


def as_rows(sample: Sample, entries: Entries, y: Array, means: Floats | None) -> Rows:
    centre = None if means is None else means.repeat(entries.sizes(), 0)
    return Rows(read_only(y), sample, read_only(entries.row), centre)


def measure(
    statistic: Statistic,
    sample: Sample,
    entries: Entries,
    y: Array,
    means: Floats | None,
    class_factors: Floats | None,
) -> WeightedTerms:
    """The statistic of each entry, times its weight and the factor of its class.

    `y` has the target of each entry. `means` has one for each node of a regression.
    `class_factors` has a row for each node, or one for them all.
    """
    weight = entries.weight
    if class_factors is not None:
        node = 0 if len(class_factors) == 1 else entries.nodes()
        weight = weight * class_factors[node, y]
    rows = as_rows(sample, entries, y, means)
    with naming_errors(statistic):
        terms = statistic.measure(rows)
        values = _times(terms.values, weight)

    if terms.slot is rows.y and terms.values is None and 0 < len(rows.classes) <= terms.width:
        slot = y  # These are the classes, which need no check.
    else:
        slot = np.zeros(len(entries), np.int32) if terms.slot is None else np.asarray(terms.slot)
        _check(statistic, slot, values, terms.width, len(entries))
        slot = np.array(slot, np.int32)  # numba compiles anew for each kind of array.
    return WeightedTerms(slot, values, entries.weight, int(terms.width))


def _times(values: Floats | None, weight: Floats) -> Floats:
    if values is None:
        return weight[:, None]
    if np.shape(values)[:-1] == (len(weight),) and (weight == 1).all():
        return np.require(values, float, ["C", "W"])
    return np.multiply(values, weight[:, None], order="C")


def _check(statistic: Statistic, slot: Ints, values: Floats, width: int, rows: int) -> None:
    shaped = slot.shape == (rows,) and values.ndim == 2 and len(values) == rows
    if not shaped or slot.min(initial=0) < 0 or slot.max(initial=0) + values.shape[1] > width:
        raise PolicyError(
            f"{statistic!r} must give each of the {rows} rows a vector within its width, {width}."
        )
    if not np.isfinite(values.sum()):
        raise PolicyError(f"{statistic!r} gave NaN or infinity for some row. Those cannot add up.")
