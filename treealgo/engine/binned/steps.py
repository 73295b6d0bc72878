"""What a shard holds, and the pure steps that are applied to it. See `engine.shards`.

Each step takes its own arguments first, and then the shard's `BinnedRows` and `StoredEntries`.
"""

import zlib
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Floats, Ints, offsets
from treealgo.compiling import expect_work
from treealgo.contracts import Statistic
from treealgo.data.sample import Sample
from treealgo.engine.binned import kernels
from treealgo.engine.binned.binning import Bins
from treealgo.engine.binned.kernels import NodeRows
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.entries import Entries, WeightedTerms, measure
from treealgo.engine.partition import OtherRows
from treealgo.engine.routing import Routing, move_to_children
from treealgo.engine.slivers import Fractions
from treealgo.engine.statistics import TargetSums
from treealgo.engine.sums import Sums
from treealgo.errors import DataError

T = TypeVar("T")


@frozen(eq=False)
class BinnedRows:
    """A shard's rows. `sample` has no features, and no weights if all are 1.

    `codes` and `first_cell` are as in `NodeRows`. `order` is a checksum of the rows in their order.
    """

    sample: Sample
    codes: Array
    first_cell: Ints
    order: int

    def __sizeof__(self) -> int:
        side = (cells.values for cells in self.sample.side.values())
        return sum(each.nbytes for each in (self.codes, self.sample.y, self.sample.weights, *side))

    def at(self, entries: "Entries | StoredEntries") -> NodeRows:
        return NodeRows(self.codes, self.first_cell, entries.row, entries.start)


@frozen(eq=False)
class StoredEntries:
    """`Entries` as they are kept between steps: without `weight` if all weigh 1.

    `row` counts the `BinnedRows` that have this `order`.
    """

    row: Ints
    weight: Floats | None
    start: Ints
    order: int

    def __sizeof__(self) -> int:
        return self.row.nbytes + (0 if self.weight is None else self.weight.nbytes)

    def take(self, nodes: Ints) -> "StoredEntries":
        """The entries of these nodes, which ascend."""
        if len(nodes) == len(self.start) - 1:
            return self
        begin = self.start[nodes]
        end = self.start[nodes + 1]
        stretches = list(map(slice, begin.tolist(), end.tolist()))

        def joined(whole: Array) -> Array:
            return np.concatenate([whole[stretch] for stretch in stretches])

        weight = None if self.weight is None else joined(self.weight)
        return StoredEntries(joined(self.row), weight, offsets(end - begin), self.order)

    def begin_step(self, rows: BinnedRows) -> None:
        """Every step passes here, in whichever process it runs."""
        # Dask reads a partition again if its worker dies, and a shuffle need not repeat itself.
        if self.order != rows.order:
            raise DataError(
                "A partition of X was read again, and gave its rows in another order. "
                "Write a shuffled or merged frame to Parquet first."
            )
        expect_work(len(self.row) * rows.codes.shape[1])

    def load(self, rows: BinnedRows) -> Entries:
        self.begin_step(rows)
        weight = np.ones(len(self.row)) if self.weight is None else self.weight
        return Entries(self.row, weight, self.start)


@frozen(eq=False)
class Measure:
    """How to measure the entries of some nodes: see `entries.measure`."""

    statistic: Statistic
    means: Floats | None
    class_factors: Floats | None

    def __call__(self, rows: BinnedRows, entries: Entries) -> WeightedTerms:
        y = rows.sample.y.take(entries.row, 0)
        return measure(self.statistic, rows.sample, entries, y, self.means, self.class_factors)


def encode(bins: Bins, sample: Sample) -> BinnedRows:
    # Copies, because a view would keep the whole table in memory.
    side = {name: evolve(cells, values=cells.values.copy()) for name, cells in sample.side.items()}
    weights = np.zeros(0) if (sample.weights == 1).all() else sample.weights.copy()
    rest = evolve(sample, features=(), y=sample.y.copy(), weights=weights, side=side)
    codes = bins.codes(sample)
    order = 0
    for array in (codes, rest.y, weights, *(cells.values for cells in side.values())):
        order = zlib.crc32(array.ravel("K").data, order)
    return BinnedRows(rest, codes, bins.first_cell, order)


def weighted_rows(rows: BinnedRows) -> int:
    return len(rows.sample.weights)


def root(rows: BinnedRows) -> StoredEntries:
    count = len(rows.sample)
    weight = rows.sample.weights.copy() if weighted_rows(rows) else None
    return StoredEntries(np.arange(count, dtype=np.int32), weight, np.array([0, count]), rows.order)


def target_sums(rows: BinnedRows, stored: StoredEntries) -> TargetSums:
    return TargetSums.of(rows.sample, stored.load(rows))


def on_entries(
    step: Callable[[Sample, Entries], T], rows: BinnedRows, stored: StoredEntries
) -> T | None:
    entries = stored.load(rows)
    return step(rows.sample, entries) if len(entries) else None


def sums(measure: Measure, rows: BinnedRows, stored: StoredEntries) -> Sums | None:
    entries = stored.load(rows)
    return entries.add_up(measure(rows, entries)) if len(entries) else None


def fractions(nodes: Ints, rows: BinnedRows, stored: StoredEntries) -> Fractions:
    entries = stored.take(nodes).load(rows)
    return Fractions.of(entries, rows.sample.weights[entries.row] if weighted_rows(rows) else 1.0)


def count_grid(nodes: Ints, dtype: type, rows: BinnedRows, stored: StoredEntries) -> Array | None:
    """The rows of each class in each bin."""
    stored = stored.take(nodes)
    stored.begin_step(rows)
    if not len(stored.row):
        return None
    classes = len(rows.sample.schema.classes)
    grid: Array = np.zeros((len(nodes), rows.first_cell[-1], classes), dtype)
    kernels.count_classes(rows.at(stored), rows.sample.y, grid)
    return grid


def table_grid(
    nodes: Ints, measure: Measure, rows: BinnedRows, stored: StoredEntries
) -> Floats | None:
    """The table of each bin."""
    entries = stored.take(nodes).load(rows)
    return _grid(rows, entries, measure(rows, entries)) if len(entries) else None


def agreement_grid(
    forks: Ints, tests: CodedTests, branches: int, rows: BinnedRows, stored: StoredEntries
) -> Floats | None:
    """The weight and the rows that each bin sends down each branch."""
    entries = stored.take(forks).load(rows)
    branch = _assign(rows, entries, tests)
    return _grid(rows, entries, entries.by_branch(branch, branches)) if len(entries) else None


def branch_sums(forks: Ints, tests: CodedTests, rows: BinnedRows, stored: StoredEntries) -> Sums:
    entries = stored.take(forks).load(rows)
    return entries.branch_sums(np.arange(len(forks)), _assign(rows, entries, tests), tests.branches)


def split(
    forks: Ints,
    tests: CodedTests,
    others: OtherRows,
    unweighted: bool,
    rows: BinnedRows,
    stored: StoredEntries,
) -> StoredEntries:
    """The entries of the children."""
    entries = stored.take(forks).load(rows)
    branch = _assign(rows, entries, tests)
    if surrogates := others.surrogates:
        kernels.assign(rows.at(entries), surrogates.fork, surrogates.tests, branch)
    routing = Routing(
        entries.start[:-1], entries.start[1:], offsets(tests.branches), others.routes, others.shares
    )
    row, weight, start, _ = move_to_children(entries.row, entries.weight, branch, routing)
    return StoredEntries(row, None if unweighted else weight, start, rows.order)


def _assign(rows: BinnedRows, entries: Entries, tests: CodedTests) -> Ints:
    """Each entry's branch by the test of its node."""
    branch = np.full(len(entries), UNPLACED, np.int32)
    kernels.assign(rows.at(entries), np.arange(len(tests.feature)), tests, branch)
    return branch


def _grid(rows: BinnedRows, entries: Entries, terms: WeightedTerms) -> Floats:
    grid = np.zeros((len(entries.start) - 1, rows.first_cell[-1], terms.width + 2))
    kernels.add_tables(rows.at(entries), terms, grid)
    return grid
