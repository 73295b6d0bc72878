"""Surrogate splits: other features that send most rows the same way as a fork's own."""

from functools import partial

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts import Branches, Forks, Histograms, Missing, Plans, StandIns, number
from treealgo.contracts.plans import BRANCH
from treealgo.data.sample import Sample
from treealgo.missing.agreement import agreeing_cuts, agreeing_levels
from treealgo.model.arrays import STAY
from treealgo.rounding import TIE

# A fork with more branches than this gets no surrogates.
MOST_BRANCHES = 64


@frozen(kw_only=True)
class surrogates(Missing):
    """A row with a gap follows the first surrogate that has a place for it (Breiman et al., 1984).

    Each fork keeps up to `limit`, of those that beat going with the majority. Failing all, the row
    joins the majority, and stays at the fork if there is none.

    Three options are there to be turned off, as rpart does. It refuses a `perfect` categorical
    surrogate. It drops rows that are `blank` in every feature, unless it is given weights. And when
    it seeks no surrogates, its training rows stay at the fork rather than join the `majority`.
    """

    limit: int = number(5, whole=True)
    perfect: bool = True
    blank: bool = True
    majority: bool = True

    def route(self, branches: Branches) -> Ints:
        if not self.majority:
            return np.full(len(branches), STAY)
        return branches.largest(branches.weight, stay_on_tie=True)

    def fallback(self, children: Branches) -> Ints:
        return children.largest(children.rows, stay_on_tie=True)

    def ignores(self, sample: Sample) -> Bools | None:
        if self.blank or sample.weighted or not sample.features:
            return None
        blank: Bools = np.logical_and.reduce([cells.gaps() for cells in sample.features])
        return blank

    def stand_ins(self, forks: Forks) -> StandIns | None:
        if not self.limit:
            return None
        width = min(int(forks.plans.branches.max()), MOST_BRANCHES)
        tasks = forks.agreement(partial(self._search, forks), width)
        found = [part for parts in tasks for part in parts if len(part.fork)]
        return _ranked(found, self.limit) if found else None

    def _search(self, forks: Forks, histograms: Histograms) -> list[StandIns]:
        fork, feature = histograms.node, histograms.feature
        begin, weight = forks.branches.start[:-1], forks.branches.weight
        total = np.add.reduceat(weight, begin)[fork]
        majority = np.maximum.reduceat(weight, begin)[fork]
        usable = (feature != forks.plans.feature[fork]) & (
            forks.plans.branches[fork] <= MOST_BRANCHES
        )
        present, position = np.unique(feature, return_inverse=True)
        kinds = [histograms.columns[each].kind for each in present.tolist()]
        in_order = np.array([kind not in ("categorical", "boolean") for kind in kinds])[position]

        def keep(pairs: Ints, agreed: Floats, plans: Plans) -> StandIns:
            better = np.flatnonzero(agreed > majority[pairs] + TIE * total[pairs])
            pairs, agreed = pairs[better], agreed[better]
            adjusted = (agreed - majority[pairs]) / (total[pairs] - majority[pairs])
            return StandIns(fork[pairs], plans.take(better), agreed / total[pairs], adjusted)

        by_cut, by_level = (np.flatnonzero(usable & (in_order == is_)) for is_ in (1, 0))
        return [
            keep(pairs, *search(histograms, pairs))
            for pairs, search in ((by_cut, _best_cuts), (by_level, self._best_groups))
            if len(pairs)
        ]

    def _best_groups(self, histograms: Histograms, pairs: Ints) -> tuple[Floats, Plans]:
        agreed, branch = agreeing_levels(
            histograms.tables, histograms.known, histograms.start, pairs, 0 if self.perfect else 2
        )
        plans = histograms.plans(pairs, branch[histograms.bins(pairs)])
        placed = plans.runs[:, BRANCH] >= 0
        start = np.concatenate([[0], placed.cumsum()])[plans.start]
        return agreed, evolve(plans, start=start, runs=plans.runs[placed])


def _best_cuts(histograms: Histograms, pairs: Ints) -> tuple[Floats, Plans]:
    agreed, found = agreeing_cuts(histograms.tables, histograms.known, histograms.start, pairs)
    below = histograms.codes[found[:, 0]]
    above = histograms.codes.take(found[:, 0] + 1, mode="clip")
    plans = Plans.cuts(histograms.feature[pairs], below, above)
    plans.runs[:, BRANCH] = found[:, 1:].ravel()
    return agreed, plans


def _ranked(parts: list[StandIns], limit: int) -> StandIns:
    """The best few of each fork: by agreement, and the earliest column on a tie."""
    plans = Plans.join([part.plans for part in parts])
    fork = np.concatenate([part.fork for part in parts])
    agreement = np.concatenate([part.agreement for part in parts])
    adjusted = np.concatenate([part.adjusted for part in parts])
    order = np.lexsort([-agreement, fork])
    rank = (np.diff(agreement[order], prepend=0) < -TIE).cumsum()
    order = order[np.lexsort([plans.feature[order], rank, fork[order]])]
    order = order[np.arange(len(order)) - fork[order].searchsorted(fork[order]) < limit]
    return StandIns(fork[order], plans.take(order), agreement[order], adjusted[order])
