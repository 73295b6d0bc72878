"""The search for surrogates: each other feature's split that agrees best with a fork's own."""

from functools import partial

import numpy as np

from treealgo.arrays import Bools, Floats, Ints, offsets
from treealgo.contracts import Algorithm, Branches, Missing, Surrogates
from treealgo.contracts.asking import ask
from treealgo.engine.agreement import agreeing_cuts, agreeing_levels
from treealgo.engine.coded_tests import BRANCH, UNPLACED, CodedTests
from treealgo.engine.codes import CATEGORICAL
from treealgo.engine.histograms import Histograms
from treealgo.engine.partition import CodedSurrogates, Partition
from treealgo.leaf_models.choosing import leaf_of
from treealgo.rounding import TIE

# A fork with more branches than this gets no surrogates.
_MOST_BRANCHES = 64


def find_surrogates(
    rows: Partition, tests: CodedTests, branches: Branches, algorithm: Algorithm
) -> CodedSurrogates | None:
    """The surrogates of the forks whose rows have just been assigned by `tests`."""
    missing = algorithm.missing
    if not missing.max_surrogates:
        return None
    has_order = rows.encoding.role != CATEGORICAL
    barred = leaf_of(algorithm).no_surrogates
    is_allowed = np.array([column.name not in barred for column in rows.encoding.columns])
    search = partial(_search, tests, branches, has_order, is_allowed, missing)
    results = rows.agreement(search, min(int(tests.branches.max()), _MOST_BRANCHES))
    found = [part for parts in results for part in parts if len(part.fork)]
    return (
        _best_of_each_fork(CodedSurrogates.join(found), missing.max_surrogates) if found else None
    )


def _search(
    tests: CodedTests,
    branches: Branches,
    has_order: Bools,
    is_allowed: Bools,
    missing: Missing,
    histograms: Histograms,
) -> list[CodedSurrogates]:
    """The admitted surrogates among these histograms: first the cuts, and then the groupings."""
    fork = histograms.node
    total = np.add.reduceat(branches.weight, branches.start[:-1])[fork]
    majority = np.maximum.reduceat(branches.weight, branches.start[:-1])[fork]
    is_other = (histograms.feature != tests.feature[fork]) & is_allowed[histograms.feature]
    is_usable = is_other & (tests.branches[fork] <= _MOST_BRANCHES)

    found = []
    for is_cut, best_split in ((True, _best_cuts), (False, _best_groupings)):
        pairs = np.flatnonzero(is_usable & (has_order[histograms.feature] == is_cut))
        if not len(pairs):
            continue
        agreed, dissent, coded = best_split(histograms, pairs)
        agreement = agreed / total[pairs]
        adjusted = (agreed - majority[pairs]) / (total[pairs] - majority[pairs])
        better = np.flatnonzero(agreed > majority[pairs] + TIE * total[pairs])
        shown = Surrogates(
            np.full(len(better), is_cut), agreement[better], adjusted[better], dissent[better]
        )
        kept = better[ask(missing.admits, shown, bool)]
        found.append(CodedSurrogates(fork[pairs], coded, agreement, adjusted).take(kept))
    return found


def _best_cuts(histograms: Histograms, pairs: Ints) -> tuple[Floats, Floats, CodedTests]:
    """For each pair: the weight that agrees, the rows that do not, and the test."""
    agreed, dissent, last_below, sides = agreeing_cuts(
        histograms.tables, histograms.known, histograms.start, pairs
    )
    below = histograms.codes[last_below]
    above = histograms.codes.take(last_below + 1, mode="clip")
    tests = CodedTests.cuts(histograms.feature[pairs], below, above)
    tests.runs[:, BRANCH] = sides.ravel()
    return agreed, dissent, tests


def _best_groupings(histograms: Histograms, pairs: Ints) -> tuple[Floats, Floats, CodedTests]:
    """As `_best_cuts`. A level that only unplaced rows have is in no group."""
    agreed, dissent, branch = agreeing_levels(
        histograms.tables, histograms.known, histograms.start, pairs
    )
    tests = histograms.tests(pairs, branch[histograms.bins(pairs)])
    is_placed = tests.runs[:, BRANCH] != UNPLACED
    start = offsets(is_placed)[tests.start]
    return agreed, dissent, tests._replace(start=start, runs=tests.runs[is_placed])


def _best_of_each_fork(found: CodedSurrogates, limit: int) -> CodedSurrogates:
    """By agreement, and the earliest column on a tie."""
    fork = found.fork
    order = np.lexsort([-found.agreement, fork])
    tie_group = (np.diff(found.agreement[order], prepend=0) < -TIE).cumsum()
    order = order[np.lexsort([found.tests.feature[order], tie_group, fork[order]])]
    rank_in_fork = np.arange(len(order)) - fork[order].searchsorted(fork[order])
    return found.take(order[rank_in_fork < limit])
