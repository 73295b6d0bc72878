"""Sending rows down a finished tree, to learn which of them reach each node.

Nodes go by their numbers in `walk`. A *piece* is a row, or the part of one that ends at some node.
"""

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.compiling import expect_work
from treealgo.data.sample import Sample
from treealgo.model.tree import Tree, derived
from treealgo.prediction.descent import AFTER
from treealgo.prediction.flat import FlatTree, flatten
from treealgo.prediction.spreading import CUT, send


@frozen(eq=False)
class Ends:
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

    def through(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Where the pieces that pass through each of these nodes begin, and where they end."""
        first, last = self.node.searchsorted(nodes), self.node.searchsorted(self.after[nodes])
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


@frozen(eq=False)
class Descent:
    """A tree and some rows, ready to be sent.

    Node i applies the test of node `acting[i]`, or none if that is `CUT`, so a pruner can try
    other shapes without building them.
    """

    flat: FlatTree
    matrix: Floats
    share: Floats
    acting: Ints
    after: Ints

    @classmethod
    def of(cls, tree: Tree, sample: Sample, *, learning: bool) -> "Descent":
        """A spread row is divided by the tree's weights or, if `learning`, as other rows are."""
        flat = derived(tree, flatten)
        cells = [sample.features[axis.number] for axis in flat.axes]
        matrix = flat.matrix(cells, len(tree.schema.features), len(sample))
        after = flat.links[:, AFTER].astype(np.int64)
        numbers = np.arange(len(after))
        acting = np.where(after > numbers + 1, numbers, CUT)
        depths = numbers - np.bincount(after).cumsum()[:-1]
        expect_work(len(sample) * int(depths.max()))
        share = flat.share[:0] if learning else flat.share
        return cls(flat, matrix, share, acting, after)

    def send(self, top: int, rows: Ints, weights: Floats) -> Ends:
        flat = self.flat
        tests = flat.links, flat.limit, flat.probes, flat.bounds, flat.targets
        found = send(self.matrix, *tests, self.share, self.acting, top, rows, weights)
        return Ends(*found, self.after)

    def send_all(self, weights: Floats) -> Ends:
        return self.send(0, np.arange(len(weights)), np.array(weights, float))


def send_down(tree: Tree, sample: Sample, *, learning: bool = False) -> Ends:
    """Where the rows of a sample end, with their weights. See `Descent.of` for `learning`."""
    return Descent.of(tree, sample, learning=learning).send_all(sample.weights)
