"""The kernels that send each row down a tree on its own. `turn` alone says where a row turns.

Nodes go by their numbers in `walk`. Rows are floats: a missing value is NaN, a level is its
position in the column, and an unseen level is negative. The nodes of several trees may lie end to
end, each tree from its root on.
"""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import INDEX, helper, kernel
from treealgo.errors import ArgumentError
from treealgo.model.arrays import SPREAD, STAY

# The columns of `links`, `probes` and `steps`.
COLUMN, LOW, HIGH, FLIPPED, CHILD, PROBE, MISSING, UNSEEN = LINK = range(8)
READS, BEGIN, END, EXACT = range(4)
BOUND, BRANCH = range(2)
# The branch of the values that a probe has no place for.
NOWHERE = -1
# In place of the node where a row ends: this tree has no say in the row's answer.
ABSTAINS = -1

_LANES = 256
_NO_SUCH_CHILD = (
    "A fork of this tree sends rows to a child that it does not have. Give it a child for each "
    "condition of its test, and keep `missing`, `unseen` and its surrogates' branches among them."
)


class Routing(NamedTuple):
    """A tree's tests as numbers. `limit` has an entry for each node, and `links` one row more.

    A fork tests the column `links[node, COLUMN]`. Its stretch of `children`, from its CHILD up to
    the next node's, has the node that each branch leads to, and that of `shares` has the part of a
    spread row that each gets. MISSING and UNSEEN are the fork's routes, and STAY at a leaf.

    A threshold on a scale is a `limit`, which is NaN at all other nodes. Values up to the limit
    take branch 0, or branch 1 if it is FLIPPED. LOW and HIGH repeat the nodes on its two sides,
    with a leaf as its complement (~), so that `descend` finds all that it needs in one place.

    Any other test, and each surrogate, is a *probe*. A fork has the `probes` from its PROBE up to
    the next node's. A probe READS a column, and has the `steps` from BEGIN to END, each an
    ascending BOUND with its BRANCH. A value takes the first bound that it does not exceed, and must
    equal it if the probe is EXACT.
    """

    links: Ints
    limit: Floats
    probes: Ints
    steps: Floats
    children: Ints
    shares: Floats


@kernel
def link(
    after: Ints, weight: Floats, missing: Ints, unseen: Ints, routing: tuple[Array, ...]
) -> int:
    """Fill in what `NodeArrays` gives of a `Routing`, and return the tree's depth.

    So far, PROBE may be 0 in the row that follows a node without probes.
    """
    links, limit, probes, steps, children, shares = routing
    depths = np.zeros(len(after), np.int64)
    end = 0
    for node in range(len(after)):
        begin = end
        total = 0.0
        child = node + 1
        while child < after[node]:
            children[end] = child
            depths[child] = depths[node] + 1
            total += weight[child]
            child = after[child]
            end += 1
        links[node + 1, CHILD] = end
        links[node + 1, PROBE] = max(links[node + 1, PROBE], links[node, PROBE])
        if begin == end:
            links[node, MISSING] = links[node, UNSEEN] = STAY
            continue
        links[node, MISSING], links[node, UNSEEN] = missing[node], unseen[node]
        if _last_branch(node, links, limit, probes, steps) >= end - begin:
            raise ArgumentError(_NO_SUCH_CHILD)  # Compiled code checks no index later.
        for branch in range(end - begin):
            child = children[begin + branch]
            shares[begin + branch] = weight[child] / total if total else 1 / (end - begin)
            if branch < 2:
                side = LOW if branch == links[node, FLIPPED] else HIGH
                links[node, side] = ~child if after[child] == child + 1 else child
    return int(depths.max())


@helper
def _last_branch(node: int, links: Ints, limit: Floats, probes: Ints, steps: Floats) -> int:
    """The highest branch that `turn` can give at a fork."""
    has_limit = limit[node] == limit[node]
    last = max(int(links[node, MISSING]), int(links[node, UNSEEN]), int(has_limit))
    for probe in range(links[node, PROBE], links[node + 1, PROBE]):
        for step in range(probes[probe, BEGIN], probes[probe, END]):
            last = max(last, int(steps[step, BRANCH]))
    return last


@helper
def turn(
    X: Array, row: int, node: int, links: Ints, limit: float, probes: Ints, steps: Floats
) -> int:
    """The branch that a row takes at a node, or STAY or SPREAD. At a leaf it stays.

    `limit` is the node's own. The arrays come bare, and all outlive the first `return`: otherwise
    numba counts references to them at every call, which takes longer than the rest.
    """
    tested = np.float64(X[row, links[node, COLUMN]])
    if tested == tested and limit == limit:
        return int(int(tested > limit) != links[node, FLIPPED])
    for probe in range(links[node, PROBE], links[node + 1, PROBE]):
        value = np.float64(X[row, probes[probe, READS]])
        if value != value:
            continue
        # The value's step lies from `low` to `high`. The last step takes any greater value.
        low, high = probes[probe, BEGIN], probes[probe, END] - 1
        while low < high:
            middle = (low + high) // 2
            if value <= steps[middle, BOUND]:
                high = middle
            else:
                low = middle + 1
        branch = int(steps[low, BRANCH])
        if branch != NOWHERE and (value == steps[low, BOUND] or not probes[probe, EXACT]):
            return branch
    return int(links[node, MISSING if tested != tested else UNSEEN])


@kernel
def descend(X: Array, routing: tuple[Array, ...], roots: Ints, ends: Ints) -> int:
    """Note the node where each row ends, plus the number of nodes if it must be spread there.

    `ends` is (trees, rows), for the trees that begin at the `roots`. Returns how many must spread.
    Many rows move in turn, so that their loads from memory overlap.
    The `Routing` comes as a plain tuple: numba spends a fifth of one row's time on its names.
    """
    links, limit, probes, steps, children, _ = routing
    rows, nodes, reached = np.empty((3, _LANES), np.int32)
    spread = 0
    blocks = (len(X) + _LANES - 1) // _LANES
    for job in range(len(roots) * blocks):
        tree, start = job // blocks, job % blocks * _LANES
        block, ended = X[start : start + _LANES], ends[tree, start : start + _LANES]
        moving = len(block)
        for lane in range(moving):
            rows[lane], nodes[lane] = lane, roots[tree]
        # The first `moving` lanes hold the rows that have not ended, and the nodes they are at.
        while moving:
            for lane in range(moving):
                row, node = rows[lane] & INDEX, nodes[lane] & INDEX
                value = np.float64(block[row, links[node, COLUMN] & INDEX])
                bound = limit[node]
                target = int(links[node, LOW + int(value > bound)])
                if value != value or bound != bound:
                    branch = turn(block, row, node, links, bound, probes, steps)
                    if branch >= 0:
                        target = int(children[links[node, CHILD] + branch])
                    else:
                        spread += branch == SPREAD
                        target = ~(node + len(limit) * (branch == SPREAD))
                reached[lane] = target
            # A negative target is the complement of an end. Every lane writes as if it both went
            # on and ended, which needs no branch: what is wrong is overwritten later.
            kept = 0
            for lane in range(moving):
                row, target = rows[lane], reached[lane]
                rows[kept & INDEX], nodes[kept & INDEX] = row, target
                ended[row & INDEX] = ~target
                kept += int(target >= 0)
            moving = kept
    return spread


@kernel
def blend(X: Array, routing: Routing, answers: Floats, rows: Ints, ends: Ints) -> Floats:
    """For each of some `rows`, add up the answers that its parts get, in one tree after another.

    `ends` is as `descend` left it. A spread row may end in every leaf, so its parts are added up as
    they end, and none is kept.
    """
    links, limit, probes, steps, children, shares = routing
    result = np.zeros((len(rows), answers.shape[1]))
    nodes, parts = np.empty(len(limit), np.int64), np.empty(len(limit))
    for tree in range(len(ends)):
        for i in range(len(rows)):
            end = ends[tree, rows[i] & INDEX]
            if end == ABSTAINS:
                continue
            if end < len(limit):
                for k in range(answers.shape[1]):
                    result[i, k] += answers[end & INDEX, k]
                continue
            # The first `pending` of `nodes` and `parts` are a stack of parts that have not ended.
            nodes[0], parts[0] = end - len(limit), 1.0
            pending = 1
            while pending:
                pending -= 1
                node, part = nodes[pending], parts[pending]
                branch = turn(X, rows[i], node, links, limit[node], probes, steps)
                while branch >= 0:
                    node = children[links[node, CHILD] + branch]
                    branch = turn(X, rows[i], node, links, limit[node], probes, steps)
                if branch == STAY:
                    for k in range(answers.shape[1]):
                        result[i, k] += part * answers[node, k]
                    continue
                for slot in range(links[node, CHILD], links[node + 1, CHILD]):
                    nodes[pending], parts[pending] = children[slot], part * shares[slot]
                    pending += int(shares[slot] > 0)
    return result
