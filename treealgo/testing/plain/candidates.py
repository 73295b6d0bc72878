"""Every way to split one feature at one node, listed in the order that settles ties."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Bools, offsets
from treealgo.contracts import Plans
from treealgo.contracts.plans import GAP
from treealgo.engine.placement import MOST_SIDES
from treealgo.splitters import multiway, one_vs_rest, subsets, threshold
from treealgo.testing.plain.rows import Subset


class Candidate(NamedTuple):
    """Each run sends the codes from its first number to its second down the branch that is its
    third. Gaps go down the branch `gaps`, or are set aside if that is -1."""

    runs: Sequence[Sequence[int]]
    gaps: int = -1

    @property
    def branches(self) -> int:
        return 1 + max(self.gaps, *(branch for _, _, branch in self.runs))


def candidates(rows: Subset, feature: int) -> list[Plans]:
    """The candidates, in stretches that have equally many branches."""
    found = groupby(_with_gaps(rows, feature), lambda candidate: candidate.branches)
    return [as_plans(feature, list(alike)) for _, alike in found]


def grouping(codes: Sequence[int], branches: Sequence[int] | Bools) -> Candidate:
    return Candidate([(code, code, int(to)) for code, to in zip(codes, branches, strict=True)])


def every_subset(codes: Sequence[int]) -> list[Candidate]:
    """Every two groups. From one candidate to the next, just one level changes sides."""
    masks = [step ^ step >> 1 for step in range(1, 2 ** (len(codes) - 1))]
    return [grouping(codes, [~mask >> bit & 1 for bit in range(len(codes))]) for mask in masks]


def as_plans(feature: int, some: Sequence[Candidate]) -> Plans:
    return Plans(
        feature=np.full(len(some), feature),
        branches=np.array([each.branches for each in some]),
        gaps=np.array([each.gaps for each in some]),
        start=offsets(np.array([len(each.runs) for each in some])),
        runs=np.array([run for each in some for run in each.runs], np.int64),
    )


def _with_gaps(rows: Subset, feature: int) -> Iterator[Candidate]:
    codes, placement = rows.codes[feature], rows.setting.algorithm.missing.placement
    known = sorted(set(codes.tolist()) - {GAP})
    proposed = _of_known(rows, feature, known) if len(known) > 1 else []
    if placement == "aside" or GAP not in codes or not known:
        yield from proposed
        return
    for each in proposed:
        if placement == "branch":
            yield each._replace(gaps=each.branches)
        elif each.branches <= MOST_SIDES:
            yield from (each._replace(gaps=side) for side in range(each.branches))
        else:
            branch = as_plans(feature, [each]).branch_of(codes)[0]
            yield each._replace(gaps=int(np.bincount(branch + 1, rows.weight)[1:].argmax()))
    yield Candidate([(0, GAP - 1, 0), (GAP, GAP, 1)], gaps=1)


def _of_known(rows: Subset, feature: int, codes: list[int]) -> list[Candidate]:
    """The exhaustive shapes are listed here. Any other splitter is asked what it would try."""
    algorithm = rows.setting.algorithm
    splitter = algorithm.splitter(rows.setting.sample.schema.features[feature])
    if type(splitter) is threshold and not splitter.min_gap:
        return [Candidate([(0, below, 0), (above, GAP, 1)]) for below, above in pairwise(codes)]
    if type(splitter) is multiway:
        return [grouping(codes, range(len(codes)))]
    if type(splitter) is one_vs_rest:
        return [grouping(codes, [code != alone for code in codes]) for alone in codes]
    if type(splitter) is subsets and not splitter.sort and len(codes) <= splitter.exact_up_to:
        return every_subset(codes)
    blocks = splitter.candidates(rows.histograms([feature], rows.tables), algorithm.judge(splitter))
    return [
        Candidate(plans.runs[begin:end].tolist())
        for plans in (block.plans(np.arange(len(block))) for block in blocks if len(block))
        for begin, end in pairwise(plans.start)
    ]
