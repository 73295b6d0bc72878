"""The scale of a criterion's scores, found by scoring *probes*: made-up splits of each node.

Probes depend only on a node's totals, so the order of the rows does not show in the scale.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeAlias

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts.asking import ask
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.raw import RawRows
from treealgo.contracts.splits import Pairs, RawSource, Splits
from treealgo.contracts.statistic import ROWS, STATS, Statistic
from treealgo.errors import TreeAlgoError
from treealgo.model.targets import by_target
from treealgo.rounding import TIE

Score: TypeAlias = Callable[[Splits], Floats]

# The share of its node that each probe sends down the first branch.
_SHARES = np.linspace(0.37, 0.61, 8)
# How far the sums of a probe are moved, as a part of their size, to make it a good split.
_FAR = 0.5
# The tolerance is this many times the most that a probe's score moves by rounding.
_SAFETY = 8
# A raw criterion is shown this many made-up rows for each node.
_RAW_ROWS = 16


@np.errstate(all="ignore")
def probed_scale(score: Score, nodes: Nodes, statistic: Statistic, *, raw: bool) -> Floats:
    """The size of a good score at each node."""
    if raw:
        return _scale_of_rows(score, nodes)
    if (tables := statistic.separated(nodes.tables)) is None:
        return _scale_of_sums(score, nodes)
    separated = _splits(nodes, tables[:, None], tables.sum(1))
    scale = _largest(ask(score, separated, float)[:, None])
    # The criterion may forbid a split that good, or give it a score of just 0.
    if len(unknown := np.flatnonzero((scale == 0) & ~nodes.pure)):
        scale[unknown] = _scale_of_sums(score, nodes.take(unknown))
    return scale


def _scale_of_sums(score: Score, nodes: Nodes) -> Floats:
    """For sums whose meaning is unknown, the smaller of two estimates that can each be too high.

    One is the score of branches whose sums lie far apart. That is too high where no rows could
    give such sums, as with the sum of a column that is far from zero. The other puts the tolerance
    just above the change in a score when its sums are off by rounding. That is too high at a jump.
    """
    rounding = 2 * np.finfo(float).eps * np.sqrt(nodes.rows)
    tables = np.concatenate([_tables(nodes, distance) for distance in (_FAR, 0, rounding)], 1)
    far, alike, rounded = np.split(_scores(score, _splits(nodes, tables, nodes.tables)), 3, 1)
    estimates = np.array([_largest(far), _largest(rounded - alike) * _SAFETY / TIE])
    # An estimate of 0 says nothing, so the other then stands.
    scale: Floats = np.where(estimates.all(0), estimates.min(0), estimates.max(0))
    return scale


def _scale_of_rows(score: Score, nodes: Nodes) -> Floats:
    """For a raw criterion, the score of good cuts through made-up rows."""
    targets = _targets(nodes)
    first_above = (_SHARES * _RAW_ROWS).round()

    def raw(chosen: Ints) -> Iterator[RawRows]:
        node_of, probe_of = np.divmod(chosen, len(_SHARES))
        for same in np.split(np.arange(len(chosen)), np.flatnonzero(np.diff(node_of)) + 1):
            node = node_of[same[0]]
            order = by_target(targets[node])[0].argsort()
            weights = np.full(_RAW_ROWS, nodes.weight[node] / _RAW_ROWS)
            branch = (order >= first_above[probe_of[same], None]).astype(int)
            yield RawRows(targets[node, order], weights, branch)

    return _largest(_scores(score, _splits(nodes, _tables(nodes, _FAR), nodes.tables, raw)))


def _targets(nodes: Nodes) -> Array:
    """Targets like each node's own, whose halves differ: (nodes, rows)."""
    if nodes.counts.shape[1]:
        # Each half keeps a row of the other class, because a pure branch can score without bound.
        is_second = np.arange(_RAW_ROWS) >= _RAW_ROWS // 2
        is_second[[0, -1]] = True, False
        by_weight = (-nodes.counts).argsort(1, kind="stable")
        return by_weight.take(is_second.astype(int), 1, mode="clip")
    deviation = np.sqrt(nodes.squared_error.T / nodes.weight).T
    # These are positive, for the sake of logarithms, and their deviation is about 1.
    targets: Floats = np.einsum("n...,r->nr...", deviation, np.linspace(1, 4.25, _RAW_ROWS))
    return targets


def _tables(nodes: Nodes, distance: Floats | float) -> Floats:
    """Each node's probes: (nodes, probes, branches, table).

    The branches start alike, and then each sum moves by up to `distance` times its size.
    """
    shares = np.stack([_SHARES, 1 - _SHARES], 1)[..., None]
    sizes = np.abs(nodes.tables)
    if nodes._magnitudes is not None:  # Values of both signs may add up to 0.
        sizes[:, STATS] = nodes._magnitudes
    whole = nodes.tables[:, None, None]
    moves = np.reshape(distance, (-1, 1, 1, 1)) * _directions(whole.shape[-1])
    tables: Floats = shares * (whole + moves * sizes[:, None, None])
    tables[..., ROWS] = np.ceil(shares[..., 0] * whole[..., ROWS])
    return tables


@cache
def _directions(width: int) -> Floats:
    return np.random.default_rng(0).uniform(-1, 1, (len(_SHARES), 2, width))


def _splits(nodes: Nodes, tables: Floats, placed: Floats, raw: RawSource | None = None) -> Splits:
    """Probes of shape (nodes, probes, branches, table), as cuts of the first feature."""
    node = np.arange(len(nodes))
    pairs = Pairs(
        nodes,
        node,
        feature=np.zeros_like(node),
        placed=placed,
        aside=np.zeros_like(nodes.tables),
        bins=np.full_like(node, 2),
    )
    pair = node.repeat(tables.shape[1])
    return Splits(tables.reshape(-1, *tables.shape[2:]), pairs, pair, raw)


def _scores(score: Score, probes: Splits) -> Floats:
    """A row of scores for each node."""
    try:
        scores = ask(score, probes, float)
    except TreeAlgoError:
        # A criterion may refuse sums that no rows could give. Its faults show on real candidates.
        scores = np.zeros(len(probes))
    return scores.reshape(len(probes._pairs.node), -1)


def _largest(scores: Floats) -> Floats:
    """The size of the largest finite score in each row."""
    largest: Floats = np.where(np.isfinite(scores), np.abs(scores), 0).max(1)
    return largest
