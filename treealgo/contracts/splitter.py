"""A splitter says which ways of splitting a column are tried."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts.asking import ReadOnly, naming_errors
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.cuts import Cuts
from treealgo.contracts.policy import Policy
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.data.cells import decode
from treealgo.errors import PolicyError
from treealgo.model.schema import Column


@frozen(eq=False)
class Histogram(ReadOnly):
    """One `column` at one node, with a *bin* for each value or level that occurs there, ascending.

    - `values`: the value of each bin, or its highest under `max_bins`.
    - `lowest`, `highest`: the ends of each bin as numbers. A level counts as its position.
    - `stats`, `weights`, `rows`: the sums of each bin. `tables` has them side by side.
    - `criterion`: the one that will score the candidates.
    - `case_weight`: the weight that counts as one case.
    """

    column: Column
    tables: Floats
    lowest: Array
    highest: Array
    criterion: Criterion
    case_weight: float

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def values(self) -> list[Any]:
        return decode(self.column, self.highest)

    @property
    def stats(self) -> Floats:
        return self.tables[:, STATS]

    @property
    def weights(self) -> Floats:
        return self.tables[:, WEIGHT]

    @property
    def rows(self) -> Floats:
        return self.tables[:, ROWS]


class Splitter(Policy):
    """Proposes the candidates of a feature. A subclass defines `groupings`.

    `fits` names the parts of an `Algorithm` that it can be. With `every_level`, each level has a
    branch to itself, which is empty if no row at the node has that level.

    >>> class halves(ta.contracts.Splitter):
    ...     def groupings(self, histogram):
    ...         yield np.arange(len(histogram)) >= len(histogram) // 2
    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abbb"), ta.cart(numeric=halves())).root.test.value
    2.5
    """

    __slots__ = ()
    role = "splitters"
    fits: ClassVar[tuple[str, ...]] = ("numeric", "categorical", "ordered")
    every_level: ClassVar[bool] = False

    def groupings(self, histogram: Histogram) -> Iterable[Any]:
        """Candidates for one feature at one node. Each gives a branch number to every bin.

        For a column without levels, the numbers may not fall from one bin to the next.
        """
        raise NotImplementedError

    def thresholds(self, cuts: Cuts) -> Sequence[Any] | Array:
        """A number for each of the cuts that won. By default it is the midpoint."""
        return cuts.midpoints(strict=self.strict)

    @property
    def strict(self) -> bool:
        """Whether a value that equals a threshold goes with those above it."""
        return False

    @property
    def by_gain(self) -> bool:
        """Whether a feature offers the candidate with the best gain, and pays for the choice."""
        return False

    @property
    def max_bins(self) -> int | None:
        """The most bins for a column, or `None` for one for each distinct value."""
        return None


def ask_groupings(splitter: Splitter, histogram: Histogram) -> list[Ints]:
    """A splitter's groupings, held to its contract, with their branches numbered from 0."""
    with naming_errors(splitter):
        return [_checked(splitter, each, histogram) for each in splitter.groupings(histogram)]


def _checked(splitter: Splitter, grouping: Any, histogram: Histogram) -> Ints:
    column = histogram.column

    def fault(cure: str) -> PolicyError:
        return PolicyError(
            f"{splitter!r} gave the grouping {grouping!r:.80} for {column.name!r}{cure}"
        )

    given = np.asarray(grouping)
    if given.shape != (len(histogram),) or given.dtype.kind not in "biu":
        bins = len(histogram)
        raise fault(f". Each grouping must hold a branch number for each of the {bins} bins.")
    branch = np.unique(given, return_inverse=True)[1]
    if not column.has_levels and (np.diff(branch) < 0).any():
        raise fault(", which has no levels. Its branches must be intervals, numbered upwards.")
    if splitter.every_level and column.has_levels and 0 < branch.max() < len(branch) - 1:
        raise fault(
            ", in which levels share a branch. Give each its own, or set every_level to False."
        )
    return branch


def ask_thresholds(splitter: Splitter, cuts: Cuts) -> list[Any]:
    """A splitter's thresholds, held to its contract. Python compares large integers exactly."""
    below, above = cuts.below.tolist(), cuts.above.tolist()
    with naming_errors(splitter):
        given = splitter.thresholds(cuts)
        thresholds = [each.item() if isinstance(each, np.generic) else each for each in given]
        is_strict = splitter.strict
        for low, point, high in zip(below, thresholds, above, strict=True):
            if not (low < point <= high if is_strict else low <= point < high):
                raise PolicyError(
                    f"{splitter!r} gave the threshold {point!r} for a cut between {low!r} and "
                    f"{high!r} in {cuts.column.name!r}. It must part those two values."
                )
    return thresholds
