"""Putting the rows that have a missing value into candidates, as the missing-value policy says."""

from collections.abc import Iterable, Iterator

import numpy as np

from treealgo.arrays import Ints
from treealgo.contracts.missing import Placement
from treealgo.contracts.statistic import ROWS, WEIGHT
from treealgo.engine.coded_tests import CodedTests
from treealgo.engine.codes import MISSING
from treealgo.engine.histograms import Candidates, Histograms

# In a candidate with more branches than this, the missing values try only the heaviest.
_MOST_SIDES = 32


def place_missing(
    blocks: Iterable[Candidates], histograms: Histograms, placement: Placement
) -> Iterator[Candidates]:
    """The candidates with their missing values placed, and then those that split off just these."""
    has_missing = histograms.missing[:, ROWS] > 0
    if placement == "aside" or not has_missing.any():
        yield from blocks
        return
    place = _in_own_branch if placement == "branch" else _in_each_branch
    for block in blocks:
        is_affected = has_missing[block.pair]
        if not is_affected.all():
            yield block.take(np.flatnonzero(~is_affected))
            block = block.take(np.flatnonzero(is_affected))
        yield from place(block, histograms).blocks()
    yield _against_the_known(histograms, np.flatnonzero(has_missing))


# The tables below are built as (branches, table, candidates), so that the last axis is contiguous.


def _in_own_branch(block: Candidates, histograms: Histograms) -> Candidates:
    def tests(chosen: Ints) -> CodedTests:
        known = block.tests(chosen)
        return known._replace(branches=known.branches + 1, missing=known.branches)

    missing = histograms.missing.T.take(block.pair, -1)
    tables = np.concatenate([block.tables.transpose(1, 2, 0), missing[None]])
    return Candidates(block.pair, tables.transpose(2, 0, 1), tests)


def _in_each_branch(block: Candidates, histograms: Histograms) -> Candidates:
    branches = block.tables.shape[1]
    if branches > _MOST_SIDES:
        return _in_heaviest_branch(block, histograms)

    def tests(chosen: Ints) -> CodedTests:
        candidate, branch = np.divmod(chosen, branches)
        return block.tests(candidate)._replace(missing=branch)

    missing = histograms.missing.T.take(block.pair, -1)
    tables = block.tables.transpose(1, 2, 0).repeat(branches, -1)
    for branch in range(branches):
        tables[branch, :, branch::branches] += missing
    return Candidates(block.pair.repeat(branches), tables.transpose(2, 0, 1), tests)


def _in_heaviest_branch(block: Candidates, histograms: Histograms) -> Candidates:
    heaviest = block.tables[..., WEIGHT].argmax(1)
    tables = block.tables.copy()
    tables[np.arange(len(block)), heaviest] += histograms.missing[block.pair]
    return Candidates(block.pair, tables, lambda i: block.tests(i)._replace(missing=heaviest[i]))


def _against_the_known(histograms: Histograms, pairs: Ints) -> Candidates:
    def tests(chosen: Ints) -> CodedTests:
        above = np.full(len(chosen), MISSING)
        feature = histograms.feature[pairs[chosen]]
        return CodedTests.cuts(feature, above - 1, above, missing=np.ones_like(above))

    tables = np.stack([histograms.known[pairs], histograms.missing[pairs]], 1)
    return Candidates(pairs, tables, tests)
