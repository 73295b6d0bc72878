"""A splitter says which ways of splitting a column are tried."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np
from toolz import groupby

from treealgo.arrays import Ints
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.cuts import halfway
from treealgo.contracts.histograms import Candidates, Histogram, Histograms
from treealgo.contracts.plans import Scale
from treealgo.contracts.policy import Policy
from treealgo.contracts.shortcuts import is_outdated, withdraw
from treealgo.errors import PolicyError
from treealgo.model.schema import Column


class Splitter(Policy):
    """Proposes candidates. A subclass defines `groupings` or, for speed, `candidates`.

    `fits` names the parts of an `Algorithm` that it can be. With `every_level`, each level has a
    branch to itself, which is empty if no row at the node has that level.
    """

    __slots__ = ()
    role = "splitters"
    fits: ClassVar[tuple[str, ...]] = ("numeric", "categorical", "ordered")
    every_level: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        withdraw(cls, Splitter, "tries_every_cut")
        if is_outdated(cls, "candidates", "groupings"):
            withdraw(cls, Splitter, "candidates")

    def groupings(self, histogram: Histogram) -> Iterable[Any]:
        """Candidates for one feature at one node. Each gives a branch number to every bin.

        For a column without levels, the numbers may not fall from one bin to the next.
        """
        raise NotImplementedError

    def candidates(self, histograms: Histograms, criterion: Criterion) -> Iterator[Candidates]:
        """The candidates of many histograms, in blocks."""
        for pair in np.flatnonzero(histograms.sizes() > 1).tolist():
            histogram = histograms[pair]
            groupings = [self._checked(each, histogram) for each in self.groupings(histogram)]
            for branches, alike in groupby(lambda each: each.max() + 1, groupings).items():
                if branches > 1:
                    yield _grouped(histograms, pair, np.array(alike), branches)

    def cut_values(self, column: Column, scale: Scale, below: Ints, above: Ints) -> list[Any]:
        """Numbers for the cuts that lie between the codes `below` and `above`."""
        low, high = scale.highest(below), scale.lowest(above)
        return halfway(column, low, high, strict=self.strict, tidy=True)

    def tries_every_cut(self, scale: Scale) -> bool:
        """Whether the candidates are just the cuts between bins, so the compiled scan will do.

        A subclass does not inherit this.
        """
        return False

    @property
    def strict(self) -> bool:
        """Whether a value that equals a cut goes with those above it."""
        return False

    @property
    def by_gain(self) -> bool:
        """Whether a feature offers the candidate with the best gain, and pays for the choice."""
        return False

    @property
    def max_bins(self) -> int | None:
        """The most bins for a column, or `None` for one for each distinct value."""
        return None

    def _checked(self, grouping: Any, histogram: Histogram) -> Ints:
        given = np.asarray(grouping)
        if given.shape != (len(histogram),) or given.dtype.kind not in "biu":
            raise PolicyError(
                f"{self!r} gave the grouping {grouping!r:.80} for {histogram.column.name!r}. "
                f"Each grouping must hold a branch number for each of the {len(histogram)} bins."
            )
        branch = np.unique(given, return_inverse=True)[1]
        if not histogram.column.has_levels and (np.diff(branch) < 0).any():
            raise PolicyError(
                f"{self!r} gave the grouping {grouping!r:.80} for {histogram.column.name!r}, "
                "which has no levels. Its branches must be intervals, numbered upwards."
            )
        if self.every_level and histogram.column.has_levels and 0 < branch.max() < len(branch) - 1:
            raise PolicyError(
                f"{self!r} gave the grouping {grouping!r:.80} for {histogram.column.name!r}, "
                "in which levels share a branch. Give each its own, or set every_level to False."
            )
        return branch


def _grouped(histograms: Histograms, pair: int, branch: Ints, branches: int) -> Candidates:
    bins = histograms[pair].tables
    tables = np.zeros((len(branch), branches, bins.shape[1]))
    np.add.at(tables, (np.arange(len(branch))[:, None], branch), bins)
    pairs = np.full(len(branch), pair)
    return Candidates(
        pairs, tables, lambda some: histograms.plans(pairs[some], branch[some].ravel())
    )
