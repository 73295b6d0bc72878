"""What a shard holds, and the pure steps that are applied to it. See `growth.shards`.

Each step takes its own arguments first, and then the shard's `Coded` rows and its `Held` entries.
"""

import zlib
from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Floats, Ints, offsets
from treealgo.contracts import Plans, Statistic
from treealgo.data.sample import Sample
from treealgo.engine import routing
from treealgo.engine.binned import kernels
from treealgo.engine.binned.binning import Bins
from treealgo.engine.census import Census, Sums, measure
from treealgo.engine.entries import Amounts, Entries
from treealgo.engine.parts import Parts
from treealgo.engine.routing import UNPLACED
from treealgo.errors import DataError


@frozen(eq=False)
class Coded:
    """A shard's rows. `sample` has no features, and no weights if all are 1.

    `codes` and `first` are as in `kernels.bins`. `order` is a checksum of the rows in their order.
    """

    sample: Sample
    codes: Array
    first: Ints
    order: int

    def __sizeof__(self) -> int:
        side = (cells.values for cells in self.sample.side.values())
        return sum(each.nbytes for each in (self.codes, self.sample.y, self.sample.weights, *side))


@frozen(eq=False)
class Held:
    """`Entries` as they are kept between steps: without `weight` if all weigh 1.

    `row` counts the rows of the `Coded` that has this `order`.
    """

    row: Ints
    weight: Floats | None
    start: Ints
    order: int

    def __sizeof__(self) -> int:
        return self.row.nbytes + (0 if self.weight is None else self.weight.nbytes)

    def take(self, nodes: Ints) -> "Held":
        """The entries of these nodes, which ascend."""
        if len(nodes) == len(self.start) - 1:
            return self
        begin, end = self.start[nodes], self.start[nodes + 1]
        stretches = list(map(slice, begin.tolist(), end.tolist()))

        def joined(whole: Array) -> Array:
            return np.concatenate([whole[stretch] for stretch in stretches])

        weight = None if self.weight is None else joined(self.weight)
        return Held(joined(self.row), weight, offsets(end - begin), self.order)

    def require_order_of(self, coded: Coded) -> None:
        """Dask reads a partition again if its worker dies, and a shuffle need not repeat itself."""
        if self.order != coded.order:
            raise DataError(
                "A partition of X was read again, and gave its rows in another order. "
                "Write a shuffled or merged frame to Parquet first."
            )

    def entries(self, coded: Coded) -> Entries:
        self.require_order_of(coded)
        weight = np.ones(len(self.row)) if self.weight is None else self.weight
        return Entries(self.row, weight, self.start)


@frozen(eq=False)
class Measure:
    """How to measure the entries of some nodes: see `tally.census.measure`."""

    statistic: Statistic
    means: Floats | None
    factors: Floats | None

    def __call__(self, coded: Coded, entries: Entries) -> Amounts:
        return measure(coded.sample, entries, self.statistic, self.means, self.factors)


def encode(bins: Bins, sample: Sample) -> Coded:
    # Copies, because a view would keep the whole table in memory.
    side = {name: evolve(cells, values=cells.values.copy()) for name, cells in sample.side.items()}
    weights = np.zeros(0) if (sample.weights == 1).all() else sample.weights.copy()
    rest = evolve(sample, features=(), y=sample.y.copy(), weights=weights, side=side)
    codes, order = bins.codes(sample), 0
    for array in (codes, rest.y, weights, *(cells.values for cells in side.values())):
        order = zlib.crc32(array.ravel("K").data, order)
    return Coded(rest, codes, bins.first_cells(), order)


def weighted_rows(coded: Coded) -> int:
    return len(coded.sample.weights)


def root(coded: Coded) -> Held:
    rows, weights = len(coded.sample), coded.sample.weights
    start = np.array([0, rows])
    return Held(
        np.arange(rows, dtype=np.int32), weights if len(weights) else None, start, coded.order
    )


def census(coded: Coded, held: Held) -> Census:
    return Census.of(coded.sample, held.entries(coded))


def sums(measure: Measure, coded: Coded, held: Held) -> Sums | None:
    entries = held.entries(coded)
    return Sums.of(entries, measure(coded, entries)) if len(entries) else None


def parts(nodes: Ints, coded: Coded, held: Held) -> Parts:
    entries, weights = held.take(nodes).entries(coded), coded.sample.weights
    return Parts.of(entries, weights[entries.row] if len(weights) else 1.0)


def count_grid(nodes: Ints, dtype: type, coded: Coded, held: Held) -> Array | None:
    """The rows of each class in each bin."""
    held.require_order_of(coded)
    held, classes = held.take(nodes), len(coded.sample.schema.classes)
    if not len(held.row):
        return None
    grid: Array = np.zeros((len(nodes), coded.first[-1], classes), dtype)
    kernels.count(coded.codes, coded.first, held.row, held.start, coded.sample.y, grid)
    return grid


def table_grid(nodes: Ints, measure: Measure, coded: Coded, held: Held) -> Floats | None:
    """The table of each bin."""
    entries = held.take(nodes).entries(coded)
    return _grid(coded, entries, measure(coded, entries)) if len(entries) else None


def agreement_grid(
    forks: Ints, plans: Plans, width: int, coded: Coded, held: Held
) -> Floats | None:
    """The weight and the rows that each bin sends down each branch."""
    entries = held.take(forks).entries(coded)
    branch = _follow(coded, entries, [(np.arange(len(forks)), plans)])
    return _grid(coded, entries, entries.by_branch(branch, width)) if len(entries) else None


def placed(forks: Ints, plans: Plans, coded: Coded, held: Held) -> Sums:
    """The weight and the rows of every fork's branches in turn, and then of what has no branch."""
    entries, first = held.take(forks).entries(coded), offsets(plans.branches)
    branch = _follow(coded, entries, [(np.arange(len(forks)), plans)])
    child = np.where(branch == UNPLACED, UNPLACED, first[:-1].repeat(entries.sizes()) + branch)
    together = Entries(entries.row, entries.weight, np.array([0, len(entries)]))
    return Sums.of(together, entries.by_branch(child, int(first[-1])))


def divide(
    forks: Ints,
    attempts: Sequence[tuple[Ints, Plans]],
    routes: Ints,
    shares: Floats,
    unweighted: bool,
    coded: Coded,
    held: Held,
) -> Held:
    """The entries of the children. The first of the `attempts` holds the forks' own plans."""
    entries, first = held.take(forks).entries(coded), offsets(attempts[0][1].branches)
    row, weight, start, _ = routing.divide(
        entries.row, entries.weight, entries.start[:-1], entries.start[1:],
        _follow(coded, entries, attempts), first, routes, shares,
    )  # fmt: skip
    return Held(row, None if unweighted else weight, start, coded.order)


def _follow(coded: Coded, entries: Entries, attempts: Sequence[tuple[Ints, Plans]]) -> Ints:
    """Each entry's branch, by the first plan for its node that has a place for it."""
    branch = np.full(len(entries), UNPLACED, np.int32)
    for node, plans in attempts:
        kernels.follow(
            coded.codes, coded.first, entries.row, entries.start,
            node, plans.feature, plans.gaps, plans.start, plans.runs, branch,
        )  # fmt: skip
    return branch


def _grid(coded: Coded, entries: Entries, amounts: Amounts) -> Floats:
    grid = np.zeros((len(entries.start) - 1, coded.first[-1], amounts.width + 2))
    kernels.accumulate(
        coded.codes, coded.first, entries.row, entries.start,
        amounts.slot, amounts.values, entries.weight, grid,
    )  # fmt: skip
    return grid
