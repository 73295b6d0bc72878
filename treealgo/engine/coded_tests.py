"""Tests as growth holds them: in terms of codes, and many at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Bools, Floats, Ints, offsets, spans
from treealgo.engine.codes import MISSING

# The columns of `runs`.
FIRST, LAST, BRANCH = range(3)
# The branch of a row that a test has no place for.
UNPLACED = -1
# The two runs of a cut, but for the codes on either side of it.
_ANY_CUT = np.array([[[0, 0, 0], [0, MISSING, 1]]])


class CodedTests(NamedTuple):
    """Test i reads `feature[i]`, and has `branches[i]` branches, none of them empty.

    Its runs are the rows of `runs` from `start[i]` to `start[i + 1]`, in ascending order. A run
    sends the codes from FIRST to LAST down BRANCH. Missing values go down `missing[i]`.
    `point[i]` is the threshold that a splitter asked for, or NaN if that is still to be found.
    """

    feature: Ints
    branches: Ints
    missing: Ints
    start: Ints
    runs: Ints
    point: Floats

    @classmethod
    def cuts(
        cls, feature: Ints, below: Ints, above: Ints, missing: Ints | None = None
    ) -> "CodedTests":
        """Two branches: the codes up to `below`, and those from `above` on.

        Where `above` is MISSING, the second branch has only the missing values.
        """
        count = len(feature)
        runs = _ANY_CUT.repeat(count, 0)
        runs[:, 0, LAST] = below
        runs[:, 1, FIRST] = above
        missing = np.full(count, UNPLACED) if missing is None else missing
        start = np.arange(0, 2 * count + 1, 2)
        point = np.full(count, np.nan)
        return cls(feature, start[1:] - start[:-1], missing, start, runs.reshape(-1, 3), point)

    @classmethod
    def join(cls, parts: Sequence["CodedTests"]) -> "CodedTests":
        if len(parts) == 1:
            return parts[0]
        return cls(
            feature=np.concatenate([part.feature for part in parts]),
            branches=np.concatenate([part.branches for part in parts]),
            missing=np.concatenate([part.missing for part in parts]),
            start=offsets(np.concatenate([part.run_counts() for part in parts])),
            runs=np.concatenate([part.runs for part in parts]),
            point=np.concatenate([part.point for part in parts]),
        )

    def run_counts(self) -> Ints:
        return self.start[1:] - self.start[:-1]

    def last_runs(self) -> Ints:
        return self.runs[self.start[1:] - 1]

    def take(self, chosen: Ints) -> "CodedTests":
        begin = self.start[chosen]
        end = self.start[chosen + 1]
        return CodedTests(
            feature=self.feature[chosen],
            branches=self.branches[chosen],
            missing=self.missing[chosen],
            start=offsets(end - begin),
            runs=self.runs[spans(begin, end)],
            point=self.point[chosen],
        )

    def mirrored(self, wanted: Bools) -> "CodedTests":
        """With the two branches swapped where that is wanted. One of missing values stays last."""
        swap = wanted & (self.branches == 2) & (self.last_runs()[:, FIRST] != MISSING)
        runs = self.runs.copy()
        runs[:, BRANCH] ^= swap.repeat(self.run_counts())
        return self._replace(runs=runs, missing=self.missing ^ (swap & (self.missing != UNPLACED)))

    def ranks(self) -> Ints:
        """The place of each test's branches in turn, in the order of the lowest code of each."""
        first = offsets(self.branches)
        test = np.arange(len(self.feature))
        lowest = np.full(first[-1], MISSING)
        branch = first[:-1].repeat(self.run_counts()) + self.runs[:, BRANCH]
        np.minimum.at(lowest, branch, self.runs[:, FIRST])
        place = np.lexsort([lowest, test.repeat(self.branches)]).argsort()
        ranks: Ints = place - first[:-1].repeat(self.branches)
        return ranks

    def branch_of(self, codes: Ints) -> Ints:
        """The branch of each of the codes at their node, under each test: (tests, codes)."""
        if (self.last_runs()[:, LAST] == MISSING).all():  # They are all cuts.
            below, above = self.runs[0::2, :, None], self.runs[1::2, :, None]
            branch = np.where(codes <= below[:, LAST], below[:, BRANCH], above[:, BRANCH])
            branch[:, codes == MISSING] = self.missing[:, None]
            return branch
        # With its test's number in the upper bits of each code, one search serves all the tests.
        test = np.arange(len(self.feature))
        firsts = (test.repeat(self.run_counts()) << 32) + self.runs[:, FIRST]
        run = firsts.searchsorted((test[:, None] << 32) + codes, "right") - 1
        is_inside = (run >= self.start[:-1, None]) & (codes <= self.runs[run, LAST])
        branch = np.where(is_inside, self.runs[run, BRANCH], UNPLACED)
        return np.where(codes == MISSING, self.missing[:, None], branch)
