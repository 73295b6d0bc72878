"""Sending rows down a flattened tree.

Nodes are numbered in preorder. A *probe* is a test or a surrogate: a column, and a stretch of
`bounds` with the node that each leads to in `targets`. A value takes the first bound that it does
not exceed or, for groups, the one that it equals. Gaps are NaN, and unseen levels are negative.
"""

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.model.arrays import SPREAD, STAY

# The columns of `links`, which has a row for each node. A plain threshold is repeated in COLUMN,
# LOW, HIGH and the node's `limit`, with a leaf as its complement (~). Other limits are NaN.
COLUMN, LOW, HIGH, PROBE, PROBE_END, IF_MISSING, IF_UNSEEN, AFTER = range(8)
# The columns of `probes`.
READS, BEGIN, END, EXACT = range(4)
# The target of the values that a probe has no place for. No branch leads to the root.
NOWHERE = 0

_LANES = 256


@helper
def step(
    X: Array, row: int, node: int, links: Ints, probes: Ints, bounds: Floats, targets: Ints
) -> int:
    """The child that a row goes to, or STAY or SPREAD."""
    first, last = links[node, PROBE], links[node, PROBE_END]
    if first == last:
        return STAY
    for probe in range(first, last):
        value = np.float64(X[row, probes[probe, READS]])
        if value != value:
            continue
        low, high = probes[probe, BEGIN], probes[probe, END] - 1
        while low < high:
            middle = (low + high) // 2
            if value <= bounds[middle]:
                high = middle
            else:
                low = middle + 1
        if targets[low] != NOWHERE and (value == bounds[low] or not probes[probe, EXACT]):
            return int(targets[low])
    value = X[row, probes[first, READS]]
    return int(links[node, IF_MISSING if value != value else IF_UNSEEN])


@kernel
def descend(
    X: Array, links: Ints, limit: Floats, probes: Ints, bounds: Floats, targets: Ints, ends: Ints
) -> int:
    """Note the node where each row ends, plus the number of nodes if it must be spread there.

    Many rows move in turn, so that their loads from memory overlap. Returns how many must spread.
    """
    rows, nodes, reached = np.empty((3, _LANES), np.int32)
    spread = 0
    for start in range(0, len(X), _LANES):
        block, ended = X[start : start + _LANES], ends[start : start + _LANES]
        moving = len(block)
        for lane in range(moving):
            rows[lane], nodes[lane] = lane, 0
        while moving:
            for lane in range(moving):
                row, node = rows[lane] & INDEX, nodes[lane] & INDEX
                value, bound = np.float64(block[row, links[node, COLUMN] & INDEX]), limit[node]
                target = int(links[node, LOW + int(value > bound)])
                if value != value or bound != bound:
                    target = step(block, row, node, links, probes, bounds, targets)
                    spread += target == SPREAD
                    target = target if target >= 0 else ~(node + len(links) * (target == SPREAD))
                reached[lane] = target
            kept = 0
            for lane in range(moving):
                row, target = rows[lane], reached[lane]
                rows[kept & INDEX], nodes[kept & INDEX], ended[row & INDEX] = row, target, ~target
                kept += int(target >= 0)
            moving = kept
    return spread


@kernel
def blend(
    X: Array,
    links: Ints,
    probes: Ints,
    bounds: Floats,
    targets: Ints,
    share: Floats,
    answers: Floats,
    rows: Ints,
    starts: Ints,
) -> Floats:
    """For each of `rows`, the answers of all the nodes that it ends in, weighted by its shares."""
    result = np.zeros((len(rows), answers.shape[1]))
    nodes, parts = np.empty(len(links), np.int64), np.empty(len(links))
    for i in range(len(rows)):
        nodes[0], parts[0], pending = starts[i], 1.0, 1
        while pending:
            pending -= 1
            node, part = nodes[pending], parts[pending]
            target = step(X, rows[i], node, links, probes, bounds, targets)
            while target >= 0:
                node = target
                target = step(X, rows[i], node, links, probes, bounds, targets)
            if target == STAY:
                for k in range(answers.shape[1]):
                    result[i, k] += part * answers[node, k]
                continue
            child = node + 1
            while child < links[node, AFTER]:
                nodes[pending], parts[pending] = child, part * share[child]
                pending += int(share[child] > 0)
                child = links[child, AFTER]
    return result
