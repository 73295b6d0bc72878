"""From coded tests to the tests of a tree, which speak of values."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

from toolz import groupby

from treealgo.arrays import Ints, groups
from treealgo.contracts import Algorithm, Splitter
from treealgo.contracts.algorithm import splitter_for
from treealgo.engine.coded_tests import BRANCH, FIRST, LAST, CodedTests
from treealgo.engine.codes import MISSING, NUMERIC, Encoding
from treealgo.engine.thresholds import CodedCuts, find_thresholds
from treealgo.model.conditions import Comparison, Groups, Intervals, Presence, Test, Threshold
from treealgo.model.schema import Column, code_of
from treealgo.splitters import threshold

# For each of a test's conditions, the coded test's branch, or NO_ROWS.
Leads: TypeAlias = tuple[int, ...]
NO_ROWS = -1


def decode_tests(
    coded: CodedTests, tree: Ints, encoding: Encoding, algorithm: Algorithm, *, primary: bool
) -> tuple[list[Test], list[Leads]]:
    """Each test as its `tree` has it, and where it leads. A `primary` one may have empty leads."""
    is_numeric = encoding.role[coded.feature] == NUMERIC
    numeric = is_numeric.nonzero()[0]
    some = coded if len(numeric) == len(tree) else coded.take(numeric)
    of_numbers = _of_numbers(some, tree[numeric], encoding, algorithm.numeric)

    tests, leads = [], []
    for i, has_no_levels in enumerate(is_numeric.tolist()):
        if has_no_levels:
            test, own_leads = next(of_numbers)
        else:
            feature = coded.feature[i]
            column = encoding.schemas[tree[i]].features[feature]
            runs = coded.runs[coded.start[i] : coded.start[i + 1]].tolist()
            splitter = splitter_for(algorithm, column)
            test, own_leads = _of_levels(encoding.columns[feature], column, runs, splitter, primary)
        tests.append(test)
        leads.append(own_leads)
    return tests, leads


def _of_levels(
    of_table: Column, column: Column, runs: list[list[int]], splitter: Splitter, primary: bool
) -> tuple[Test, Leads]:
    """The codes are those `of_table`, and the tree's own `column` may have fewer levels."""
    name, levels = column.name, column.levels

    def own(code: int) -> Any:
        return code if column is of_table else code_of(column, of_table.levels[code])

    if runs[-1][FIRST] == MISSING:
        return Presence(name), (0,)
    if runs[-1][LAST] == MISSING:  # A cut.
        (_, below, low), (above, _, high) = runs
        middle = _first_above(splitter, own(below), own(above))
        by_branch = {low: levels[:middle], high: levels[middle:]}
    elif primary and splitter.every_level:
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


def _first_above(splitter: Splitter, below: int, above: int) -> int:
    """The first level on the upper side of a cut. By default, those within go to the nearer."""
    match splitter:
        case threshold(at="below"):
            return below + 1
        case threshold(at="above"):
            return above
    return (below + above) // 2 + 1


def _of_numbers(
    coded: CodedTests, tree: Ints, encoding: Encoding, splitter: Splitter
) -> Iterator[tuple[Test, Leads]]:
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
        thresholds = find_thresholds(cuts, splitter, coded.point[test[some]])
        for cut, value in zip(some.tolist(), thresholds, strict=True):
            values[cut] = value

    low_first: Comparison = "<" if splitter.strict else "<="
    high_first: Comparison = ">=" if splitter.strict else ">"
    names = [encoding.columns[feature].name for feature in coded.feature.tolist()]
    lows = branch[coded.start[:-1]].tolist()
    highs = branch[coded.start[1:] - 1].tolist()
    ends = pairwise(start.tolist())
    for name, (begin, end), low, high in zip(names, ends, lows, highs, strict=True):
        if end - begin == 1:
            comparison = low_first if low < high else high_first
            leads = (0, 1) if low + high == 1 else (min(low, high), max(low, high))
            yield Threshold(name, values[begin], comparison), leads
        elif end > begin:
            yield Intervals(name, tuple(values[begin:end])), tuple(range(end - begin + 1))
        else:
            yield Presence(name), (0,)
