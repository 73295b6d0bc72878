"""From coded tests to the tests of a tree, which speak of values."""

from typing import Any, TypeAlias

import numpy as np
from toolz import groupby

from treealgo.arrays import Bools, Ints, offsets
from treealgo.contracts import Algorithm, Splitter
from treealgo.contracts.algorithm import splitter_for
from treealgo.engine.coded_tests import BRANCH, FIRST, LAST, CodedTests
from treealgo.engine.codes import MISSING, NUMERIC, Encoding
from treealgo.engine.thresholds import CodedCuts, find_thresholds
from treealgo.model.conditions import COMPARISONS, Groups, Intervals, Presence, Test, Threshold
from treealgo.model.packing import PackedTests, plain_thresholds
from treealgo.model.schema import Column, code_of
from treealgo.splitters import threshold

# For each of a test's conditions, the coded test's branch, or NO_ROWS.
Leads: TypeAlias = tuple[int, ...]
NO_ROWS = -1
# Those of most tests.
TWO_WAYS = (0, 1)


def decode_tests(
    coded: CodedTests, tree: Ints, encoding: Encoding, algorithm: Algorithm, *, primary: bool
) -> tuple[PackedTests, dict[int, Leads]]:
    """Each test as its `tree` has it, and by their numbers the leads that may not be `TWO_WAYS`.

    A `primary` test may have empty leads.
    """
    is_numeric = encoding.role[coded.feature] == NUMERIC
    tests, leads = _of_numbers(coded, is_numeric, tree, encoding, algorithm.numeric)
    for i in np.flatnonzero(~is_numeric).tolist():
        of_table = encoding.columns[coded.feature[i]]
        column = encoding.schemas[tree[i]].features[coded.feature[i]]
        runs = coded.runs[coded.start[i] : coded.start[i + 1]].tolist()
        splitter = splitter_for(algorithm, column)
        tests.other_test[i], leads[i] = _of_levels(of_table, column, runs, splitter, primary)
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
    coded: CodedTests, is_numeric: Bools, tree: Ints, encoding: Encoding, splitter: Splitter
) -> tuple[PackedTests, dict[int, Leads]]:
    """As `decode_tests`, but it leaves the tests of features with levels to be filled in."""
    cuts, start = _cuts_of(coded, is_numeric, tree, encoding)
    values = np.empty(start[-1], object)
    plain = np.empty(start[-1])
    for batch, thresholds in find_thresholds(cuts, splitter):
        values[batch] = thresholds
        plain[batch] = plain_thresholds(thresholds)

    # A test with one cut is a threshold. Its comparison holds for the side of the lower branch.
    has_one_cut = np.diff(start) == 1
    low = coded.runs[coded.start[:-1], BRANCH]
    high = coded.runs[coded.start[1:] - 1, BRANCH]
    low_first, high_first = map(COMPARISONS.index, ("<", ">=") if splitter.strict else ("<=", ">"))
    comparison = np.where(low < high, low_first, high_first).astype(np.int8)
    threshold = np.full(len(tree), np.nan)
    threshold[has_one_cut] = plain[start[:-1][has_one_cut]]
    leads: dict[int, Leads] = {
        i: tuple(sorted((low.item(i), high.item(i))))
        for i in np.flatnonzero(has_one_cut & (low + high != 1)).tolist()
    }

    other_test = np.full(len(tree), None)
    for i in np.flatnonzero(is_numeric & np.isnan(threshold)).tolist():
        name = encoding.columns[coded.feature[i]].name
        own = tuple(values[start[i] : start[i + 1]])
        if len(own) == 1:
            other_test[i] = Threshold(name, own[0], COMPARISONS[comparison[i]])
        else:
            other_test[i] = Intervals(name, own) if own else Presence(name)
            leads[i] = tuple(range(len(own) + 1))
    tests = PackedTests(
        feature=coded.feature, threshold=threshold, comparison=comparison, other_test=other_test
    )
    return tests, leads


def _cuts_of(
    coded: CodedTests, is_numeric: Bools, tree: Ints, encoding: Encoding
) -> tuple[CodedCuts, Ints]:
    """The cuts of the numeric tests, and where those of each test begin among them."""
    # There is a cut wherever two neighbouring runs of one test take different branches.
    first, last, branch = coded.runs.T
    test_of_run = np.arange(len(tree)).repeat(coded.run_counts())
    is_cut = (test_of_run[1:] == test_of_run[:-1]) & (branch[1:] != branch[:-1])
    run = np.flatnonzero(is_cut & (first[1:] != MISSING) & is_numeric[test_of_run[1:]])
    test = test_of_run[run]
    cuts = CodedCuts(
        encoding, coded.feature[test], tree[test], last[run], first[run + 1], coded.point[test]
    )
    return cuts, offsets(np.bincount(test, minlength=len(tree)))
