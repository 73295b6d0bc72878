"""From coded tests to the tests of a tree, which speak of values."""

from itertools import pairwise
from typing import Any, TypeAlias

from toolz import groupby

from treealgo.arrays import Ints, groups
from treealgo.contracts import Algorithm, Splitter
from treealgo.contracts.algorithm import splitter_for
from treealgo.engine.coded_tests import BRANCH, FIRST, LAST, CodedTests
from treealgo.engine.codes import MISSING, Encoding
from treealgo.engine.thresholds import CodedCuts, find_thresholds
from treealgo.model.conditions import Comparison, Groups, Intervals, Presence, Test, Threshold
from treealgo.model.schema import Column, code_of

# For each of a test's conditions, the coded test's branch, or NO_ROWS.
Leads: TypeAlias = tuple[int, ...]
NO_ROWS = -1


def decode_tests(
    coded: CodedTests, tree: Ints, encoding: Encoding, algorithm: Algorithm, *, primary: bool
) -> tuple[list[Test], list[Leads]]:
    """Each test as its `tree` has it, and where it leads. A `primary` one may have empty leads."""
    tests: list[Any] = [None] * len(tree)
    leads: list[Any] = [None] * len(tree)
    for some in groups(coded.feature) if len(tree) else ():
        feature = int(coded.feature[some[0]])
        column = encoding.columns[feature]
        splitter = splitter_for(algorithm, column)
        own = coded.take(some)
        if column.has_levels:
            every_level = primary and splitter.every_level
            columns = [encoding.schemas[each].features[feature] for each in tree[some].tolist()]
            decoded = [
                _of_levels(column, of_tree, own.runs[begin:end].tolist(), every_level)
                for of_tree, (begin, end) in zip(columns, pairwise(own.start.tolist()), strict=True)
            ]
        else:
            decoded = _of_numbers(encoding, splitter, own, tree[some])
        for place, (test, branches) in zip(some.tolist(), decoded, strict=True):
            tests[place] = test
            leads[place] = branches
    return tests, leads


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
    encoding: Encoding, splitter: Splitter, coded: CodedTests, tree: Ints
) -> list[tuple[Test, Leads]]:
    """Tests of one feature without levels."""
    feature = int(coded.feature[0])
    name = encoding.columns[feature].name

    # There is a cut wherever two neighbouring runs of one test take different branches.
    first, last, branch = coded.runs.T
    is_cut = (branch[1:] != branch[:-1]) & (first[1:] != MISSING)
    is_cut[coded.start[1:-1] - 1] = False
    below = is_cut.nonzero()[0]
    start = below.searchsorted(coded.start)
    tree = tree.repeat(start[1:] - start[:-1])
    cuts = CodedCuts(encoding, feature, tree, last[below], first[below + 1])
    values = find_thresholds(cuts, splitter) if len(below) else []

    low_first: Comparison = "<" if splitter.strict else "<="
    high_first: Comparison = ">=" if splitter.strict else ">"
    lows = branch[coded.start[:-1]].tolist()
    highs = branch[coded.start[1:] - 1].tolist()
    decoded: list[tuple[Test, Leads]] = []
    for (begin, end), low, high in zip(pairwise(start.tolist()), lows, highs, strict=True):
        if end - begin == 1 and low < high:
            decoded.append((Threshold(name, values[begin], low_first), (low, high)))
        elif end - begin == 1:
            decoded.append((Threshold(name, values[begin], high_first), (high, low)))
        else:
            test = Intervals(name, tuple(values[begin:end])) if end > begin else Presence(name)
            decoded.append((test, tuple(range(end - begin + 1))))
    return decoded
