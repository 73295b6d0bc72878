"""Refusing a tree that would take memory out of all proportion to its table.

A few things grow as a product: of rows with gaps and branches, of forks and levels, or of classes
and nodes or values. Each is counted before it is made.
"""

from collections.abc import Callable, Sequence

import numpy as np
from attrs import define

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm, Branches, Nodes
from treealgo.contracts.algorithm import splitter_for
from treealgo.engine.coded_tests import FIRST, LAST, CodedTests
from treealgo.engine.codes import MISSING
from treealgo.errors import DataError
from treealgo.model.arrays import SPREAD
from treealgo.model.schema import Column

# Each product may take this much or, if that is more, its allowance for the size of the table.
MOST_BYTES = 2**31
_BYTES_FOR_A_ROW = 1024
_BYTES_FOR_A_CELL = 128

# What one of each takes at the peak, with the copies that are made of it.
_ENTRY_BYTES = 48
_KEY_BYTES = 8
_NODE_SUM_BYTES = 16
_VALUE_BYTES = 24
_HISTOGRAM_SUM_BYTES = 32
_RUN_BYTES = 64
_LEVEL_BYTES = 8
_EMPTY_BRANCH_BYTES = 200
# Pruners work on copies of the sums of every node.
_PRUNED_SUM_BYTES = 32

_FEWER_PARTS = "Fill in the missing values, merge rare levels, or use missing='own_branch'."


@define(eq=False)
class Footprint:
    """What some growing trees hold, whose roots have these `columns` and `rows` in all.

    They have `nodes` of `width` sums each, and their tests have `runs`. Spreading has added
    `parts` to the rows so far.
    """

    algorithm: Algorithm
    columns: Sequence[Column]
    rows: int
    width: int
    nodes: int = 1
    runs: int = 0
    parts: int = 0

    def add_forks(self, tests: CodedTests) -> None:
        """Count new forks, and the children that they are about to get."""
        self.nodes += int(tests.branches.sum())
        self.runs += len(tests.runs)
        if excess := self._excess(self.nodes * self._bytes_of_sums()):
            raise DataError(
                f"The tree has reached {self.nodes:,} nodes, each with {self.width:,} sums, one "
                f"for each class or statistic. {excess} Merge rare classes, or stop sooner, as "
                "with stop='min_leaf_size(20)'. If y is a quantity, use criterion='squared_error'."
            )
        if excess := self._excess(self.runs * _RUN_BYTES):
            raise DataError(
                f"The tree's tests already list {self.runs:,} levels, because each one on "
                f"{self._culprit(tests, tests.run_counts())} lists all that reach it. {excess} "
                "Merge its rare levels, or stop sooner, as with stop='max_depth(20)'."
            )

    def check_values(self, entries: int) -> None:
        """All the nodes that have been counted are about to have a vector of so many entries."""
        if excess := self._excess(self.nodes * entries * _VALUE_BYTES):
            raise DataError(
                f"The tree has reached {self.nodes:,} nodes, and the leaf model gives each "
                f"{entries:,} numbers. {excess} Stop sooner, as with stop='min_leaf_size(50)'. If "
                "there is a number for each value of y, round y."
            )

    def add_spread(
        self,
        forks: Nodes,
        tests: CodedTests,
        placed: Branches,
        routes: Ints,
        waiting: Callable[[], float],
    ) -> None:
        """Count the rows without a branch that are about to go down all those of their forks.

        `waiting` counts the entries of the nodes that are not yet split, which takes time.
        """
        unplaced = forks.rows - np.add.reduceat(placed.rows, placed.start[:-1])
        parts = np.where(routes == SPREAD, unplaced, 0) * (tests.branches - 1)
        self.parts += int(parts.sum())
        held: float = self.rows + self.parts  # A pruner sends them all down the tree at once.
        is_pruned_by_rows = any(pruner.needs_rows for pruner in self.algorithm.prune)
        if self._excess(held * _ENTRY_BYTES) and not is_pruned_by_rows:
            held = waiting() + parts.sum()
        if excess := self._excess(held * _ENTRY_BYTES):
            raise DataError(
                f"Rows that lack {self._culprit(tests, parts)} go down every branch, and the "
                f"rows now have {self.parts:,} such parts. {excess} {_FEWER_PARTS}"
            )

    def check_tests(self, tests: CodedTests, *, primary: bool) -> None:
        """These are about to be decoded, and some will name even levels that have no rows.

        Only a fork's `primary` test has empty branches.
        """
        if not any(column.levels for column in self.columns):
            return
        levels = np.array([len(column.levels) for column in self.columns])[tests.feature]
        every_level = np.array([splitter_for(self.algorithm, c).every_level for c in self.columns])
        last_run = tests.last_runs()
        is_open_ended = last_run[:, LAST] == MISSING
        is_cut = is_open_ended & (last_run[:, FIRST] != MISSING)
        is_multiway = every_level[tests.feature] & ~is_open_ended & (levels > 0)

        empty = np.where(is_multiway & primary, levels - tests.run_counts(), 0)
        if excess := self._excess(empty.sum() * (_EMPTY_BRANCH_BYTES + self._bytes_of_sums())):
            raise DataError(
                f"The tree would have {empty.sum():,} branches that no row takes, because each "
                f"fork on {self._culprit(tests, empty)} has one for every level. {excess} Drop its "
                "unused levels and merge its rare ones, or use cart, which splits levels into two "
                "groups."
            )
        listed = np.where(is_cut, levels, 0)
        if excess := self._excess(listed.sum() * _LEVEL_BYTES):
            raise DataError(
                f"The tree's tests would list {listed.sum():,} levels, because each cut of "
                f"{self._culprit(tests, listed)} lists them all. {excess} Give that column as "
                "numbers, such as the ranks of its levels."
            )

    def _bytes_of_sums(self) -> int:
        return self.width * (_NODE_SUM_BYTES + (_PRUNED_SUM_BYTES if self.algorithm.prune else 0))

    def _culprit(self, tests: CodedTests, sizes: Ints | Floats) -> str:
        """The column whose tests have the largest of these sizes together."""
        column = self.columns[int(np.bincount(tests.feature, sizes).argmax())]
        levels = f" ({len(column.levels):,} levels)" if column.has_levels else ""
        return f"column {column.name!r}{levels}"

    def _excess(self, needed: float) -> str | None:
        return _excess(needed, self.rows, len(self.columns))


def check_keys(entries: int, rows: int, features: int) -> None:
    """These entries are about to be searched, so each gets a key in every sorted column."""
    if excess := _excess(entries * (_ENTRY_BYTES + features * _KEY_BYTES), rows, features):
        raise DataError(
            f"Rows with missing values go down every branch, which leaves {entries:,} parts of "
            f"rows to search in {features:,} columns. {excess} {_FEWER_PARTS}"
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


def _excess(needed: float, rows: int, features: int) -> str | None:
    """A sentence that says so, if this many bytes are too many for a table of this size."""
    allowed = max(MOST_BYTES, rows * (_BYTES_FOR_A_ROW + features * _BYTES_FOR_A_CELL))
    if needed <= allowed:
        return None
    return f"That needs more than the {allowed / 2**30:.1f} GiB allowed for a table of this size."
