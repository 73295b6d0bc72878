"""Surrogate splits: other features that send most rows the same way as a fork's own."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Missing
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.schema import Name
from treealgo.rounding import TIE
from treealgo.testing.plain.candidates import rank
from treealgo.testing.plain.rows import Candidate
from treealgo.testing.plain.views import as_surrogate

_MOST_BRANCHES = 64
# A surrogate must rest on this many rows on each side of a cut, or in agreement on levels.
_LEAST_ROWS = 2


@frozen(eq=False)
class Found:
    """A surrogate and its merits. `dissent` counts the rows that it sends the other way."""

    split: Candidate
    has_order: bool
    agreement: float
    adjusted: float
    dissent: int


def _admits(policy: Missing, found: Found) -> bool:
    shown = as_surrogate(found.has_order, found.agreement, found.adjusted, found.dissent)
    return bool(policy.admits(shown)[0])


def find_surrogates(primary: Candidate) -> list[Found]:
    """The best few: by agreement, and the earliest column on a tie."""
    policy = primary.rows.algorithm.missing
    if not policy.max_surrogates or primary.branches > _MOST_BRANCHES:
        return []
    barred = primary.feature, *leaf_of(primary.rows.algorithm).no_surrogates
    each = (_imitate(primary, name) for name in primary.rows.features if name not in barred)
    admitted = [found for found in each if found and _admits(policy, found)]
    order = rank([-found.agreement for found in admitted], TIE).argsort()
    return [admitted[position] for position in order[: policy.max_surrogates]]


def _imitate(primary: Candidate, name: Name) -> Found | None:
    """The split of a feature that agrees best, if it beats going with the majority."""
    rows = primary.rows
    has_order = rows.features[name].column.kind not in ("categorical", "boolean")
    weights = primary.members @ rows.weight
    best = None
    record = 0.0
    for branch in _cuts(primary, name) if has_order else _groups(primary, name):
        agreed = rows.weight[(branch == primary.branch) & (branch >= 0)].sum()
        if agreed > record * (1 + TIE):
            best = branch
            record = agreed
    if best is None or record <= weights.max() + TIE * weights.sum():
        return None
    adjusted = (record - weights.max()) / (weights.sum() - weights.max())
    dissent = int(((best != primary.branch) & (best >= 0) & (primary.branch >= 0)).sum())
    split = Candidate(rows, name, best)
    return Found(split, has_order, float(record / weights.sum()), float(adjusted), dissent)


def _cuts(primary: Candidate, name: Name) -> Iterator[Ints]:
    """Each cut, with either side going where most of its weight went, or the earlier on a tie."""
    bins = primary.rows.bin(name)
    weights = primary.members * primary.rows.weight
    for last in primary.rows.bins[name][:-1]:
        sides = [(bins >= 0) & (bins <= last), bins > last]
        if all((primary.branch[side] >= 0).sum() >= _LEAST_ROWS for side in sides):
            low, high = (_heaviest(weights @ side)[0] for side in sides)
            if low != high:
                yield np.select(sides, [low, high], -1)


def _groups(primary: Candidate, name: Name) -> Iterator[Ints]:
    """Each level goes where most of its weight went.

    A tie goes to the branch with more weight in all, and then to the later.
    """
    bins = primary.rows.bin(name)
    weights = primary.members * primary.rows.weight
    totals = weights @ (bins >= 0)
    branch = np.full(len(bins), -1)
    for level in primary.rows.bins[name]:
        if (own := weights @ (bins == level)).any():
            tied = _heaviest(own)
            branch[bins == level] = tied[_heaviest(totals[tied])[-1]]
    if ((branch == primary.branch) & (branch >= 0)).sum() >= _LEAST_ROWS:
        yield branch


def _heaviest(weights: Floats) -> Ints:
    return np.flatnonzero(weights >= weights.max() * (1 - TIE))
