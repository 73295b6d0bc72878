"""C4.5's pessimistic count of a leaf's errors, and sums over subtrees."""

import math
from typing import NamedTuple

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import helper, kernel
from treealgo.prediction.sending import Ends


class Limit(NamedTuple):
    """The `confidence` of an upper limit, and the normal quantile `z` at 1 − `confidence`."""

    confidence: float
    z: float


@helper
def _upper(n: float, errors: float, z: float) -> float:
    """The normal approximation to the upper limit, with a correction for continuity."""
    if errors + 0.5 >= n:
        return max(n, errors)
    f = (errors + 0.5) / n
    spread = z * math.sqrt(f / n - f * f / n + z * z / (4 * n * n))
    return n * (f + z * z / (2 * n) + spread) / (1 + z * z / n)


@helper
def _estimate(counts: Floats, limit: Limit) -> float:
    """With no errors the limit is the exact binomial one, and up to one it is interpolated."""
    n = most = 0.0
    for count in counts:
        n += count
        most = max(most, count)
    errors = n - most
    if errors >= 1:
        return _upper(n, errors, limit.z)
    if n == 0:
        return 0.0
    none = float(n * (1 - limit.confidence ** (1 / n)))
    return errors + none + errors * (_upper(n, 1.0, limit.z) - 1 - none)


@kernel
def upper_errors(counts: Floats, limit: Limit) -> Floats:
    """For each row of class weights, the upper confidence limit of the errors of its majority."""
    result = np.empty(len(counts))
    for i in range(len(counts)):
        result[i] = _estimate(counts[i], limit)
    return result


@kernel
def added_errors(before: Floats, ends: Ends, y: Ints, factors: Floats, limit: Limit) -> float:
    """How much the `upper_errors` of some nodes rise in all, as each takes its stretch of rows.

    `before` has every node's class weights, or is empty if all start from nothing.
    """
    rise = 0.0
    counts = np.zeros(len(factors))
    for i in range(len(ends.node)):
        for k in range(len(counts)):
            counts[k] = before[ends.node[i], k] if len(before) else 0.0
        rise -= _estimate(counts, limit)
        for piece in range(ends.start[i], ends.start[i + 1]):
            label = y[ends.row[piece]]
            counts[label] += ends.weight[piece] * factors[label]
        rise += _estimate(counts, limit)
    return rise


@kernel
def subtree_sums(own: Floats, after: Ints) -> Floats:
    """For nodes in preorder, each one's row of `own` plus those of all the nodes below it.

    The subtree of node i ends before `after[i]`.
    """
    sums = own.copy()
    for node in range(len(own) - 1, -1, -1):
        child = node + 1
        while child < after[node]:
            for k in range(own.shape[1]):
                sums[node, k] += sums[child, k]
            child = after[child]
    return sums
