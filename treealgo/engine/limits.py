"""Refusing a tree that would take memory out of all proportion to its table.

A few things grow as a product: of rows with gaps and branches, of forks and levels, or of classes
and nodes or values. Each is counted before it is made.
"""

import numpy as np
from attrs import define

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm, Plans
from treealgo.contracts.nodes import Root
from treealgo.contracts.plans import FIRST, GAP, LAST
from treealgo.contracts.statistic import ROWS
from treealgo.engine.totals import Totals
from treealgo.errors import DataError
from treealgo.model.schema import Column

# Each product may take this much or, if that is more, its allowance for the size of the table.
MOST_BYTES = 2**31
_BYTES_FOR_A_ROW = 1024
_BYTES_FOR_A_CELL = 128

# What one of each takes at the peak, with the copies that are made of it.
_ENTRY_BYTES = 48
_KEY_BYTES = 8
_NODE_SUM_BYTES = 16
_HISTOGRAM_SUM_BYTES = 32
_RUN_BYTES = 64
_LEVEL_BYTES = 8
_EMPTY_BRANCH_BYTES = 200  # Little in the tree, but prediction and pruning see a whole node.
# Pruners lay out the sums of every node, empty or not.
_PRUNED_SUM_BYTES = 32

_FEWER_PARTS = "Fill the gaps, merge rare levels, or use missing='own_branch'."


@define(eq=False)
class Footprint:
    """What a growing tree holds.

    It has `nodes` of `width` sums each, and its plans have `runs`. The nodes that wait to be
    split have `entries`, and spreading has added `parts` to the rows so far.
    """

    root: Root
    algorithm: Algorithm
    width: int
    entries: int
    nodes: int = 1
    runs: int = 0
    parts: int = 0

    def add_forks(self, plans: Plans) -> None:
        """Count new forks, and the children that they are about to get."""
        self.nodes += int(plans.branches.sum())
        self.runs += len(plans.runs)
        sum_bytes = _NODE_SUM_BYTES + (_PRUNED_SUM_BYTES if self.algorithm.prune else 0)
        if excess := self._excess(self.nodes * self.width * sum_bytes):
            raise DataError(
                f"The tree has reached {self.nodes:,} nodes, each with {self.width:,} sums, one "
                f"for each class or statistic. {excess} Merge rare classes, or stop sooner, as "
                "with stop='min_leaf_size(20)'. If y is a quantity, use criterion='squared_error'."
            )
        if excess := self._excess(self.runs * _RUN_BYTES):
            column = self._column(plans, plans.sizes())
            raise DataError(
                f"The tree's tests already list {self.runs:,} levels, because each one on "
                f"{_described(column)} lists all that reach it. {excess} Merge its rare "
                "levels, or stop sooner, as with stop='max_depth(20)'."
            )

    def add_entries(self, totals: Totals) -> None:
        self.entries += int(totals.tables[:, ROWS].sum())

    def remove_entries(self, totals: Totals) -> None:
        self.entries -= int(totals.tables[:, ROWS].sum())

    def add_spread(self, plans: Plans, spread: Floats) -> None:
        """Each of these forks is about to send `spread` rows down all its branches."""
        parts = spread * (plans.branches - 1)
        self.parts += int(parts.sum())
        held = self.entries + int(parts.sum())
        if any(pruner.needs_rows for pruner in self.algorithm.prune):
            held = self.root.rows + self.parts  # It sends them all down the tree at once.
        if excess := self._excess(held * _ENTRY_BYTES):
            raise DataError(
                f"Rows with a gap in {_described(self._column(plans, parts))} go down every "
                f"branch, and the rows now have {self.parts:,} such parts. {excess} {_FEWER_PARTS}"
            )

    def _column(self, plans: Plans, sizes: Ints | Floats) -> Column:
        """The column of the largest plan."""
        column: Column = self.root.schema.features[plans.feature[sizes.argmax()]]
        return column

    def _excess(self, needed: int) -> str | None:
        return _excess(needed, self.root.rows, len(self.root.schema.features))


def check_keys(entries: int, rows: int, features: int) -> None:
    """These entries are about to be searched, so each gets a key in every sorted column."""
    if excess := _excess(entries * (_ENTRY_BYTES + features * _KEY_BYTES), rows, features):
        raise DataError(
            f"Rows with gaps go down every branch, which leaves {entries:,} parts of rows to "
            f"search in {features:,} columns. {excess} {_FEWER_PARTS}"
        )


def check_histogram(column: Column, bins: int, width: int, rows: int, features: int) -> None:
    """One histogram is searched whole. It has `width` sums for each of its `bins`."""
    if excess := _excess(bins * width * _HISTOGRAM_SUM_BYTES, rows, features):
        cure = "Merge its rare levels" if column.has_levels else "Set max_bins=255"
        raise DataError(
            f"Column {column.name!r} has up to {bins:,} values at a node, and the search needs "
            f"{width:,} sums for each, one for each class or statistic. {excess} {cure}, "
            "or use fewer classes."
        )


def check_tests(
    plans: Plans, chosen: Ints, root: Root, algorithm: Algorithm, *, primary: bool
) -> None:
    """The `chosen` plans are about to become tests, and some name even levels that have no rows.

    Only a fork's `primary` test has empty branches.
    """
    columns = root.schema.features
    levels = np.array([len(column.levels) for column in columns])
    if not levels.any():
        return
    every_level = np.array([algorithm.splitter(column).every_level for column in columns])
    feature = plans.feature[chosen]
    last_run = plans.runs[plans.start[chosen + 1] - 1]
    is_cut = (last_run[:, LAST] == GAP) & (last_run[:, FIRST] != GAP)
    is_multiway = every_level[feature] & (last_run[:, LAST] != GAP) & (levels[feature] > 0)
    listed = np.where(is_cut, levels[feature], 0)
    empty = np.where(is_multiway & primary, levels[feature] - plans.sizes()[chosen], 0)

    empty_bytes = _EMPTY_BRANCH_BYTES
    if algorithm.prune:
        empty_bytes += len(root.schema.classes) * _PRUNED_SUM_BYTES
    if excess := _excess(int(empty.sum()) * empty_bytes, root.rows, len(columns)):
        column = columns[np.bincount(feature, empty).argmax()]
        raise DataError(
            f"The tree would have {empty.sum():,} branches that no row takes, because each fork "
            f"on {_described(column)} has one for every level. {excess} Drop its unused levels and "
            "merge its rare ones, or use cart, which splits levels into two groups."
        )
    if excess := _excess(int(listed.sum()) * _LEVEL_BYTES, root.rows, len(columns)):
        column = columns[np.bincount(feature, listed).argmax()]
        raise DataError(
            f"The tree's tests would list {listed.sum():,} levels, because each cut of "
            f"{_described(column)} lists them all. {excess} Give that column as numbers, such as "
            "the ranks of its levels."
        )


def _excess(needed: int, rows: int, features: int) -> str | None:
    """A sentence that says so, if this many bytes are too many for a table of this size."""
    allowed = max(MOST_BYTES, rows * (_BYTES_FOR_A_ROW + features * _BYTES_FOR_A_CELL))
    if needed <= allowed:
        return None
    return f"That needs more than the {allowed / 2**30:.1f} GiB allowed for a table of this size."


def _described(column: Column) -> str:
    levels = f" ({len(column.levels):,} levels)" if column.has_levels else ""
    return f"column {column.name!r}{levels}"
