"""From plans, which speak of codes, to tests, which speak of values."""

from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import Any, TypeAlias

import numpy as np
from toolz import groupby

from treealgo.arrays import Ints
from treealgo.contracts import Algorithm, Plans, Scale, Splitter
from treealgo.contracts.plans import BRANCH, FIRST, GAP, LAST
from treealgo.data.cells import decode
from treealgo.data.times import TIME_UNITS
from treealgo.engine.bulk import blanks, fill
from treealgo.engine.decimals import with_decimals
from treealgo.model.conditions import Groups, Intervals, Presence, Test, Threshold
from treealgo.model.schema import Column

# For each of a test's conditions, the plan's branch, or -1 for an empty one.
Leads: TypeAlias = tuple[int, ...]


def tests(
    plans: Plans,
    columns: Sequence[Column],
    scales: Sequence[Scale],
    algorithm: Algorithm,
    *,
    primary: bool,
) -> tuple[list[Test], list[Leads]]:
    """Each plan's test, and where it leads. Only a fork's `primary` test has empty branches."""
    order = plans.feature.argsort(kind="stable")
    plans, worded, leads = plans.take(order), [], []
    edges = plans.feature.searchsorted(np.arange(len(columns) + 1)).tolist()
    for column, scale, begin, end in zip(columns, scales, edges, edges[1:], strict=False):
        if begin == end:
            continue
        splitter, start = algorithm.splitter(column), plans.start[begin : end + 1]
        runs, start = plans.runs[start[0] : start[-1]], start - start[0]
        if column.has_levels:
            listed, every_level = runs.tolist(), primary and splitter.every_level
            some = [
                _of_levels(column, listed[a:b], every_level) for a, b in pairwise(start.tolist())
            ]
            worded += [test for test, _ in some]
            leads += [branches for _, branches in some]
        else:
            more = _of_numbers(column, scale, splitter, runs, start)
            worded += more[0]
            leads += more[1]
    back = order.argsort().tolist()
    return list(map(worded.__getitem__, back)), list(map(leads.__getitem__, back))


def _of_levels(column: Column, runs: list[list[int]], every_level: bool) -> tuple[Test, Leads]:
    name, levels = column.name, column.levels
    if runs[-1][FIRST] == GAP:
        return Presence(name), (0,)
    if runs[-1][LAST] == GAP:  # A cut. Levels that lie within it go to the nearer side.
        (_, below, low), (above, _, high) = runs
        middle = (below + above) // 2 + 1
        groups = {low: levels[:middle], high: levels[middle:]}
    elif every_level:
        branch_of = {code: branch for code, _, branch in runs}
        leads = tuple(branch_of.get(code, -1) for code in range(len(levels)))
        return Groups(name, tuple((level,) for level in levels)), leads
    else:
        by_branch = groupby(BRANCH, runs).items()
        groups = {branch: tuple(levels[run[FIRST]] for run in some) for branch, some in by_branch}
    leads = tuple(sorted(groups))
    return Groups(name, tuple(groups[branch] for branch in leads)), leads


def _of_numbers(
    column: Column, scale: Scale, splitter: Splitter, runs: Ints, start: Ints
) -> tuple[list[Test], list[Leads]]:
    """Nearly all are thresholds, so those are made in bulk, and the others are then put right."""
    first, last, branch = runs.T
    is_cut = (branch[1:] != branch[:-1]) & (first[1:] != GAP)
    is_cut[start[1:-1] - 1] = False
    below = is_cut.nonzero()[0]
    cuts = _cuts(column, scale, splitter, last[below], first[below + 1]) if len(below) else []
    begin, low, high = below.searchsorted(start), branch[start[:-1]], branch[start[1:] - 1]
    comparisons = ("<", ">=") if splitter.strict else ("<=", ">")
    worded: list[Any] = fill(
        Threshold,
        blanks(Threshold, len(low)),
        feature=repeat(column.name),
        value=map([*cuts, None].__getitem__, begin[:-1].tolist()),
        comparison=map(comparisons.__getitem__, (low > high).tolist()),
    )
    leads: list[Leads] = list(
        zip(np.minimum(low, high).tolist(), np.maximum(low, high).tolist(), strict=True)
    )
    for i in (begin[1:] - begin[:-1] != 1).nonzero()[0].tolist():
        own = tuple(cuts[begin[i] : begin[i + 1]])
        worded[i] = Intervals(column.name, own) if own else Presence(column.name)
        leads[i] = tuple(range(len(own) + 1))
    return worded, leads


def _cuts(column: Column, scale: Scale, splitter: Splitter, below: Ints, above: Ints) -> list[Any]:
    """The value of each cut between the codes `below` and `above`."""
    cuts = splitter.cut_values(column, scale, below, above)
    if column.kind in TIME_UNITS:
        return decode(column, np.array(cuts, np.int64))
    return with_decimals(cuts, column, scale, below, above, strict=splitter.strict)
