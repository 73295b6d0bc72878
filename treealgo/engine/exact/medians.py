"""The best cut by absolute error, in n log n. The words are those of `scans`.

The purity of a group of rows is minus their Σw·|y − median|. That follows from the sums of w and
w·y over the whole group, and over the rows below its median. A Fenwick tree over the ranks of the
targets keeps those sums as rows join, and finds the median in one descent.
"""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.engine.entries import Entries, WeightedTerms
from treealgo.engine.exact.keys import ENTRY, Stretches, count_known
from treealgo.engine.exact.scans import (
    ABOVE,
    ABOVE_JOINED,
    BELOW,
    BELOW_JOINED,
    BestCuts,
    Rules,
    best_of_sweep,
)


class RankedTargets(NamedTuple):
    """Each entry's `weight`, and its `rank` within its node by each target: (targets, entries).

    `ascending` has the same shape, with each node's targets in order where its entries are. They
    are measured from the node's mean, so that their sums lose no digits.
    """

    weight: Floats
    rank: Ints
    ascending: Floats

    @classmethod
    def of(cls, entries: Entries, moments: WeightedTerms) -> "RankedTargets":
        """`moments` has w, w·d and w·d² for each target in turn."""
        deviations = np.ascontiguousarray(moments.values.T[1::3] / moments.weight)
        order = deviations.argsort(1)
        return cls(moments.weight, *_rank(deviations, order, entries.nodes(), entries.start))


@kernel
def _rank(values: Floats, order: Ints, node_of: Ints, start: Ints) -> tuple[Ints, Floats]:
    """`rank` and `ascending`, given the `order` of each row of `values` across all the nodes."""
    rank = np.empty(values.shape, np.int32)
    ascending = np.empty(values.shape)
    for target in range(len(values)):
        ranked = np.zeros(len(start), np.int64)
        for entry in order[target]:
            node = node_of[entry]
            rank[target, entry] = ranked[node]
            ascending[target, start[node] + ranked[node]] = values[target, entry]
            ranked[node] += 1
    return rank, ascending


@kernel
def scan(
    stretches: Stretches, first_entry: Ints, targets: RankedTargets, rules: Rules, best: BestCuts
) -> None:
    """As `scans.scan`, given the `first_entry` of each pair's node. Targets are averaged."""
    keys, begin, end = stretches
    weight, ranks, ascending = targets
    longest = (end - begin).max()
    purities = np.empty((4, longest))
    tree = np.empty((2 * longest, 2))
    for pair in range(len(begin)):
        stretch = keys[begin[pair] : end[pair]]
        count = count_known(stretch)
        known = stretch[:count]
        missing = stretch[count : len(stretch) if rules.join_a_side else count]
        if count == 0 or (known[0] >> 32 == known[-1] >> 32 and len(missing) == 0):
            continue

        alone = 0.0
        for group in (BELOW, ABOVE, BELOW_JOINED, ABOVE_JOINED):
            is_joined = group in (BELOW_JOINED, ABOVE_JOINED)
            if is_joined and len(missing) == 0:
                continue
            ahead = missing if is_joined else missing[:0]
            is_upward = group in (BELOW, BELOW_JOINED)
            out = purities[group, :count]
            out[:] = alone = 0.0
            for target in range(len(ranks)):
                y = ascending[target, first_entry[pair] : first_entry[pair] + len(stretch)]
                alone += _sweep(ahead, known, is_upward, weight, ranks[target], y, tree, out)

        size = rules.size[pair] * len(ranks)
        least = rules.least_rows[pair], rules.least_weight[pair]
        gain, place, tried, side = best_of_sweep(
            known, missing, purities, alone, weight, least, rules.tolerance[pair] * size
        )
        best.score[pair] = gain / size
        best.tried[pair] = tried
        best.below[pair] = known[place - 1] >> 32
        best.above[pair] = stretch[place] >> 32
        best.missing[pair] = side


@helper
def _sweep(
    ahead: Ints,
    known: Ints,
    is_upward: bool,
    weight: Floats,
    rank: Ints,
    y: Floats,
    tree: Floats,
    out: Floats,
) -> float:
    """Add to `out[i]` the purity of the keys `ahead` with i + 1 `known` ones, taken from one end.

    Returns the purity of those `ahead` alone. `y` has the node's targets in ascending order.
    """
    span = 1
    while span < len(y):
        span *= 2
    tree[:span] = 0.0
    size = total = alone = 0.0
    for i in range(-len(ahead), len(known)):
        key = ahead[i] if i < 0 else known[(i if is_upward else len(known) - 1 - i) & INDEX]
        own_rank = int(rank[key & ENTRY]) & INDEX
        own_weight = weight[key & ENTRY]
        own_total = own_weight * y[own_rank]
        _insert(tree, span, own_rank, own_weight, own_total)
        size += own_weight
        total += own_total

        middle, size_below, total_below = _descend(tree, span, size / 2)
        purity = 2 * total_below - total + y[middle] * (size - 2 * size_below)
        if i < 0:
            alone = purity
        else:
            out[i] += purity
    return alone


# In the Fenwick tree, row r has the sums of w and w·y over the ranks from r & (r - 1) up to r - 1.


@helper
def _insert(tree: Floats, span: int, rank: int, weight: float, total: float) -> None:
    row = rank + 1
    while row < span:
        tree[row & INDEX, 0] += weight
        tree[row & INDEX, 1] += total
        row += row & -row


@helper
def _descend(tree: Floats, span: int, half: float) -> tuple[int, float, float]:
    """The highest rank that has less than `half` of the weight below it, and the sums below it."""
    rank = 0
    size = total = 0.0
    step = span >> 1
    while step:
        row = (rank + step) & INDEX
        # A branch here would be mispredicted often, so the row is added times 1 or 0.
        is_below = int(size + tree[row, 0] < half)
        rank += step * is_below
        size += tree[row, 0] * is_below
        total += tree[row, 1] * is_below
        step >>= 1
    return rank, size, total
