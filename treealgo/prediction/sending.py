"""Sending weighted rows down a finished tree together, to learn which of them reach each node.

Nodes go by their numbers in `walk`. A *piece* is a row, or the part of one that ends at some node.
Rows turn where they do in prediction. They go together so that a spread row can follow the others.
"""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import expect_work, helper, kernel
from treealgo.data.sample import Sample
from treealgo.model.arrays import SPREAD, STAY
from treealgo.model.tree import Tree, derived, node_arrays
from treealgo.prediction.descent import CHILD, Routing, turn
from treealgo.prediction.flat import as_floats, cells_read, flatten
from treealgo.rounding import LIGHTEST

# In `acting`, a node that applies no test.
CUT = -1


class Ends(NamedTuple):
    """The pieces from `start[i]` to `start[i + 1]` end at `node[i]`, and those nodes ascend.

    So the pieces that pass through any one node are consecutive. `divided` says whether some row
    is in several pieces. The subtree of node i ends before `after[i]`.
    """

    node: Ints
    start: Ints
    row: Ints
    weight: Floats
    divided: bool
    after: Ints

    @property
    def node_of_piece(self) -> Ints:
        return self.node.repeat(np.diff(self.start))

    def through(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Where the pieces that pass through each of these nodes begin, and where they end."""
        first = self.node.searchsorted(nodes)
        last = self.node.searchsorted(self.after[nodes])
        return self.start[first], self.start[last]

    def between(self, begin: int, end: int) -> tuple[Ints, Floats]:
        """The rows of some consecutive pieces, each once, and their weights."""
        rows, weights = self.row[begin:end], self.weight[begin:end]
        if not self.divided:
            return rows, weights
        rows, position = np.unique(rows, return_inverse=True)
        return rows, np.bincount(position, weights, len(rows)).astype(float, copy=False)

    def at(self, node: int) -> tuple[Ints, Floats]:
        """The rows that reach a node, and the weight that each has there."""
        (begin,), (end,) = self.through(np.array([node]))
        return self.between(begin, end)


def send_down(
    tree: Tree, sample: Sample, *, learning: bool = False, weights: Floats | None = None
) -> Ends:
    """Where the rows of a sample end, with their own weights or with these.

    A spread row is divided by the tree's weights or, if `learning`, as the other rows are that
    reach the fork with it. The sample must be encoded in the tree's schema.
    """
    weights = sample.weights if weights is None else weights
    return Sender(tree, sample, learning=learning).send(0, np.arange(len(sample)), weights)


class Sender:
    """A tree and the rows of a sample, ready to be sent again and again.

    Node i applies the test of node `acting[i]`, or none if that is `CUT`. A pruner changes
    `acting` to try other shapes without building them.
    """

    def __init__(self, tree: Tree, sample: Sample, *, learning: bool) -> None:
        arrays = node_arrays(tree)
        flat = derived(tree, flatten)
        expect_work(len(sample) * flat.depth)
        self.acting = np.where(arrays.is_leaf, CUT, np.arange(len(arrays)))
        self._after = arrays.after
        self._routing = flat.routing
        self._matrix = as_floats(tree, cells_read(tree, sample), len(sample))
        self._learning = learning

    def send(self, top: int, rows: Ints, weights: Floats) -> Ends:
        """Where some rows end, if they start at the node `top`."""
        node, start, row, weight, divided = _send(
            self._matrix,
            self._routing,
            self.acting,
            self._learning,
            top,
            rows,
            np.array(weights, float),
        )
        return Ends(node, start, row, weight, divided, self._after)


@kernel
def _send(
    X: Array, routing: Routing, acting: Ints, learning: bool, top: int, rows: Ints, weights: Floats
) -> tuple[Ints, Ints, Ints, Floats, bool]:
    links, limit, probes, steps, children, tree_shares = routing
    # Nodes leave the stack in the order of `walk`, so the ends ascend.
    pending = [(top, rows, weights)]
    ends = pending[:0]
    divided = False
    while pending:
        place, rows, weights = pending.pop()
        node = acting[place]
        if node == CUT:
            ends.append((place, rows.copy(), weights.copy()))  # Views would hold the parent's.
            continue
        way = np.empty(len(rows), np.int64)
        spread = 0
        for i in range(len(rows)):
            way[i] = turn(X, rows[i], node, links, limit[node], probes, steps)
            spread += way[i] == SPREAD
        first, last = links[node, CHILD], links[node + 1, CHILD]
        shares = tree_shares[first:last]
        if spread and learning:
            shares = _learned_shares(way, weights, len(shares))
        divided = divided or spread > 0
        start, rows, weights = _partition(way, rows, weights, shares, spread)
        for branch in range(len(shares), -1, -1):
            begin, end = start[branch], start[branch + 1]
            if begin < end and branch == len(shares):
                ends.append((place, rows[begin:end], weights[begin:end]))
            elif begin < end:
                child = int(children[first + branch])
                pending.append((child, rows[begin:end], weights[begin:end]))

    nodes = np.empty(len(ends), np.int64)
    start = np.zeros(len(ends) + 1, np.int64)
    for k, (place, rows, _) in enumerate(ends):
        nodes[k] = place
        start[k + 1] = start[k] + len(rows)
    all_rows, all_weights = np.empty(start[-1], np.int64), np.empty(start[-1])
    for k, (_, rows, weights) in enumerate(ends):
        for i in range(len(rows)):
            all_rows[start[k] + i], all_weights[start[k] + i] = rows[i], weights[i]
    return nodes, start, all_rows, all_weights, bool(divided)


@helper
def _learned_shares(way: Ints, weights: Floats, branches: int) -> Floats:
    """Each branch's part of the weight that has one.

    What each addition loses to rounding is added back, so that the order of the rows does not show.
    """
    sums, lost = np.zeros(branches), np.zeros(branches)
    for i in range(len(way)):
        if way[i] >= 0:
            old = sums[way[i]]
            new = old + weights[i]
            sums[way[i]] = new
            lost[way[i]] += (old - (new - (new - old))) + (weights[i] - (new - old))
    total = 0.0
    for branch in range(branches):
        sums[branch] += lost[branch]
        total += sums[branch]
    for branch in range(branches):
        sums[branch] = sums[branch] / total if total else 1 / branches
    return sums


@helper
def _partition(
    way: Ints, rows: Ints, weights: Floats, shares: Floats, spread: int
) -> tuple[Ints, Ints, Floats]:
    """A stable counting sort by branch: where each branch starts, and the rows and their weights.

    Each of the `spread` rows is in every branch that has a share. Rows that stay come last, as if
    in one more branch.
    """
    branches = len(shares)
    # The count of branch b gathers at b + 2, so that after the sums its start is at b + 1. That is
    # its cursor, which ends where the next branch starts.
    start = np.zeros(branches + 3, np.int64)
    for i in range(len(way)):
        if way[i] != SPREAD:
            start[(branches if way[i] == STAY else way[i]) + 2] += 1
    for branch in range(branches):
        start[branch + 2] += start[branch + 1] + spread * int(shares[branch] > 0)
    start[-1] += start[-2]
    cursor = start[1:]

    new_rows, new_weights = np.empty(start[-1], np.int64), np.empty(start[-1])
    for i in range(len(rows)):
        if way[i] != SPREAD:
            branch = branches if way[i] == STAY else way[i]
            new_rows[cursor[branch]], new_weights[cursor[branch]] = rows[i], weights[i]
            cursor[branch] += 1
            continue
        for branch in range(branches):
            if shares[branch] > 0:
                new_rows[cursor[branch]] = rows[i]
                new_weights[cursor[branch]] = max(weights[i] * shares[branch], LIGHTEST)
                cursor[branch] += 1
    return start, new_rows, new_weights
