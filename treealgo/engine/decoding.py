"""From coded tests to the tests of a tree, which speak of values."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from toolz import groupby

from treealgo.arrays import Ints, groups
from treealgo.contracts import Algorithm, Splitter
from treealgo.contracts.algorithm import splitter_for
from treealgo.engine.coded_tests import BRANCH, FIRST, LAST, CodedTests
from treealgo.engine.codes import MISSING, NUMERIC, Encoding
from treealgo.engine.thresholds import CodedCuts, find_thresholds
from treealgo.model.conditions import Comparison, Groups, Intervals, Presence, Test, Threshold
from treealgo.model.schema import Column, code_of

# For each of a test's conditions, the coded test's branch, or NO_ROWS.
Leads: TypeAlias = tuple[int, ...]
NO_ROWS = -1


def decode_tests(
    coded: CodedTests, tree: Ints, encoding: Encoding, algorithm: Algorithm, *, primary: bool
) -> list[tuple[Test, Leads]]:
    """Each test as its `tree` has it, and where it leads. A `primary` one may have empty leads."""
    on_levels = encoding.role[coded.feature] != NUMERIC
    if not on_levels.any():
        return _of_numbers(coded, tree, encoding, algorithm.numeric)
    numeric = np.flatnonzero(~on_levels)
    of_numbers = iter(_of_numbers(coded.take(numeric), tree[numeric], encoding, algorithm.numeric))

    decoded = []
    for i, feature in enumerate(coded.feature.tolist()):
        if not on_levels[i]:
            decoded.append(next(of_numbers))
            continue
        column = encoding.schemas[tree[i]].features[feature]
        runs = coded.runs[coded.start[i] : coded.start[i + 1]].tolist()
        every_level = primary and splitter_for(algorithm, column).every_level
        decoded.append(_of_levels(encoding.columns[feature], column, runs, every_level))
    return decoded


def _of_levels(
    of_table: Column, column: Column, runs: list[list[int]], every_level: bool
) -> tuple[Test, Leads]:
    """The codes are those `of_table`, and the tree's own `column` may have fewer levels."""
    name, levels = column.name, column.levels

    def own(code: int) -> Any:
        return code if column is of_table else code_of(column, of_table.levels[code])

    if runs[-1][FIRST] == MISSING:
        return Presence(name), (0,)
    if runs[-1][LAST] == MISSING:  # A cut. Levels that lie within it go to the nearer side.
        (_, below, low), (above, _, high) = runs
        middle = (own(below) + own(above)) // 2 + 1
        by_branch = {low: levels[:middle], high: levels[middle:]}
    elif every_level:
        branch_of = {own(code): branch for code, _, branch in runs}
        leads = tuple(branch_of.get(code, NO_ROWS) for code in range(len(levels)))
        return Groups(name, tuple(zip(levels))), leads
    else:
        by_branch = {
            branch: tuple(of_table.levels[run[FIRST]] for run in some)
            for branch, some in groupby(BRANCH, runs).items()
        }
    leads = tuple(sorted(by_branch))
    return Groups(name, tuple(by_branch[branch] for branch in leads)), leads


def _of_numbers(
    coded: CodedTests, tree: Ints, encoding: Encoding, splitter: Splitter
) -> list[tuple[Test, Leads]]:
    """The tests of features without levels."""
    # There is a cut wherever two neighbouring runs of one test take different branches.
    first, last, branch = coded.runs.T
    is_cut = (branch[1:] != branch[:-1]) & (first[1:] != MISSING)
    is_cut[coded.start[1:-1] - 1] = False
    run = is_cut.nonzero()[0]
    start = run.searchsorted(coded.start)
    test = coded.start.searchsorted(run, "right") - 1

    values: list[Any] = [None] * len(run)
    for some in groups(coded.feature[test]):
        feature = int(coded.feature[test[some[0]]])
        cuts = CodedCuts(encoding, feature, tree[test[some]], last[run[some]], first[run[some] + 1])
        for cut, value in zip(some.tolist(), find_thresholds(cuts, splitter), strict=True):
            values[cut] = value

    low_first: Comparison = "<" if splitter.strict else "<="
    high_first: Comparison = ">=" if splitter.strict else ">"
    names = [encoding.columns[feature].name for feature in coded.feature.tolist()]
    lows = branch[coded.start[:-1]].tolist()
    highs = branch[coded.start[1:] - 1].tolist()
    decoded: list[tuple[Test, Leads]] = []
    for name, (begin, end), low, high in zip(
        names, pairwise(start.tolist()), lows, highs, strict=True
    ):
        if end - begin == 1 and low < high:
            decoded.append((Threshold(name, values[begin], low_first), (low, high)))
        elif end - begin == 1:
            decoded.append((Threshold(name, values[begin], high_first), (high, low)))
        elif end > begin:
            decoded.append(
                (Intervals(name, tuple(values[begin:end])), tuple(range(end - begin + 1)))
            )
        else:
            decoded.append((Presence(name), (0,)))
    return decoded
