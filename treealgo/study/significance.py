"""Tests (Demšar, 2006) on tables with a row for each data set and a column for each algorithm."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from treealgo.arrays import Floats
from treealgo.prediction.scores import dense_ranks
from treealgo.rounding import TIE


class Friedman(NamedTuple):
    """Friedman's χ² `statistic`, and its `p` value."""

    statistic: float
    p: float


def rank(merits: pd.DataFrame) -> pd.DataFrame:
    """Ranks within each row, from 1 for the highest. The order of a sum cannot break a tie."""
    rows = [dense_ranks(row, np.abs(row)) for row in merits.to_numpy(float)]
    return pd.DataFrame(rows, merits.index, merits.columns).rank(axis=1, ascending=False)


def friedman(ranks: pd.DataFrame) -> Friedman:
    if (ranks.nunique(axis=1) == 1).all():
        return Friedman(0.0, 1.0)
    result = stats.friedmanchisquare(*ranks.to_numpy().T)
    return Friedman(float(result.statistic), float(result.pvalue))


def wilcoxon(merits: pd.DataFrame) -> pd.DataFrame:
    """Two-sided signed-rank tests of all pairs of columns. Higher merits are better."""
    rows = []
    for first, second in combinations(merits.columns, 2):
        lead = _signed_ranks(merits[first].to_numpy(), merits[second].to_numpy())
        p = float(stats.wilcoxon(lead[lead != 0]).pvalue) if lead.any() else 1.0
        rows.append((first, second, (lead > 0).sum(), (lead == 0).sum(), (lead < 0).sum(), p))
    pairs = pd.DataFrame(rows, columns=["first", "second", "wins", "ties", "losses", "p"])
    return pairs.assign(p_holm=holm(pairs["p"].to_numpy()))


def _signed_ranks(first: Floats, second: Floats) -> Floats:
    """The order and sign of the differences. Their rounding is on the scale of the scores."""
    scales = np.maximum(np.abs(first), np.abs(second))
    sizes = np.abs(first - second)
    signs = np.where(sizes > TIE * scales, np.sign(first - second), 0)
    ranks: Floats = signs * (1.0 + dense_ranks(sizes, scales))
    return ranks


def holm(p: Floats) -> Floats:
    """Holm's (1979) step-down correction: the i-th smallest of m is multiplied by m - i + 1."""
    order = p.argsort()
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)


def cliques(names: list[str], differing: set[frozenset[str]]) -> list[tuple[int, int]]:
    """The first and last position of each longest run of names in which no two differ."""
    runs: list[tuple[int, int]] = []
    first = 0
    for last, name in enumerate(names):
        while any(frozenset((other, name)) in differing for other in names[first:last]):
            first += 1
        runs = [run for run in runs if run[0] != first] + [(first, last)]
    return [(first, last) for first, last in runs if first < last]
