"""Putting the rows that have gaps into candidates, as the missing-value policy says."""

from collections.abc import Iterable, Iterator

import numpy as np
from attrs import evolve

from treealgo.arrays import Ints
from treealgo.contracts import Candidates, Histograms, Plans
from treealgo.contracts.missing import Placement
from treealgo.contracts.plans import GAP
from treealgo.contracts.statistic import ROWS, WEIGHT

# In a candidate with more branches than this, the gaps try only the heaviest.
MOST_SIDES = 32


def with_gaps(
    blocks: Iterable[Candidates], histograms: Histograms, placement: Placement
) -> Iterator[Candidates]:
    """The candidates with their gaps placed, and then those that split on missingness alone."""
    gappy = histograms.gaps[:, ROWS] > 0
    if placement == "aside" or not gappy.any():
        yield from blocks
        return
    place = _in_own_branch if placement == "branch" else _on_each_side
    for block in blocks:
        affected = gappy[block.pair]
        if not affected.all():
            yield block.take(np.flatnonzero(~affected))
            block = block.take(np.flatnonzero(affected))
        yield from place(block, histograms).blocks()
    yield _alone(histograms, np.flatnonzero(gappy))


def _in_own_branch(block: Candidates, histograms: Histograms) -> Candidates:
    def plans(chosen: Ints) -> Plans:
        known = block.plans(chosen)
        return evolve(known, branches=known.branches + 1, gaps=known.branches)

    gaps = histograms.gaps.T.take(block.pair, -1)[None]
    tables = np.concatenate([block.tables.transpose(1, 2, 0), gaps])
    return Candidates(block.pair, tables.transpose(2, 0, 1), plans)


def _on_each_side(block: Candidates, histograms: Histograms) -> Candidates:
    count, branches, _ = block.tables.shape
    if branches > MOST_SIDES:
        side, tables = block.tables[..., WEIGHT].argmax(1), block.tables.copy()
        tables[np.arange(count), side] += histograms.gaps[block.pair]
        return Candidates(
            block.pair, tables, lambda some: evolve(block.plans(some), gaps=side[some])
        )

    def plans(chosen: Ints) -> Plans:
        return evolve(block.plans(chosen // branches), gaps=chosen % branches)

    gaps = histograms.gaps.T.take(block.pair, -1)
    each = block.tables.transpose(1, 2, 0).repeat(branches, -1)
    for branch in range(branches):
        each[branch, :, branch::branches] += gaps
    return Candidates(block.pair.repeat(branches), each.transpose(2, 0, 1), plans)


def _alone(histograms: Histograms, pairs: Ints) -> Candidates:
    def plans(chosen: Ints) -> Plans:
        gap = np.full(len(chosen), GAP)
        return Plans.cuts(histograms.feature[pairs[chosen]], gap - 1, gap, np.ones_like(gap))

    return Candidates(pairs, np.stack([histograms.known[pairs], histograms.gaps[pairs]], 1), plans)
