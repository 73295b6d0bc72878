"""Dense histograms, as shards add them up, and their reading as `Histograms`."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Algorithm, Histograms
from treealgo.contracts.histograms import BLOCK
from treealgo.engine.binned.binning import Bins
from treealgo.engine.binned.kernels import occupied
from treealgo.engine.binned.steps import Coded
from treealgo.engine.shards import Shards
from treealgo.errors import DataError
from treealgo.model.schema import Schema
from treealgo.threads import Threads

T = TypeVar("T")

# A grid takes no more than this, unless a single node needs more.
MOST_BYTES = 2**24
# Every node pays for a whole grid. It may be as large as the table, within these two limits.
_NODE_LIMITS = 2**27, 2**30
# Spread rows multiply, so a batch also has no more entries than the table has rows, or this many.
_MOST_ENTRIES = 2**17


@frozen(eq=False)
class Shared:
    """What all the nodes of one tree share. `first` is `bins.first_cells()`."""

    coded: Shards[Coded]
    schema: Schema
    bins: Bins
    first: Ints
    algorithm: Algorithm
    factors: Floats | None
    workers: Threads

    def batches(self, rows: Floats, cell_bytes: int) -> Iterator[slice]:
        """Divide nodes that have these rows into runs that are small enough to sum together."""
        node_bytes = int(self.first[-1]) * cell_bytes
        allowed = np.clip(8 * self.bins.rows * len(self.bins.scales), *_NODE_LIMITS)
        if node_bytes > allowed:
            sizes = np.diff(self.first) - 1
            raise DataError(
                f"The histograms of one node would take {node_bytes / 2**20:,.0f} MiB, and the "
                f"limit for a table of this size is {allowed / 2**20:,.0f} MiB. Column "
                f"{self.schema.features[sizes.argmax()].name!r} has the most bins, {sizes.max()}. "
                "Lower max_bins, or use fewer columns, levels or classes."
            )
        most_nodes = max(1, MOST_BYTES // max(1, node_bytes))
        before, begin = np.append(0, rows.cumsum()), 0
        while begin < len(rows):
            reach = before[begin] + max(self.bins.rows, _MOST_ENTRIES)
            fitting = int(before.searchsorted(reach, "right")) - 1
            end = min(max(fitting, begin + 1), begin + most_nodes)
            yield slice(begin, end)
            begin = end


@frozen(eq=False)
class Grid:
    """The `sums` of nodes that have these `rows`, and are numbered from `base`.

    Each cell holds a table or, if the type is an integer, the rows of each class.
    """

    sums: Array
    rows: Floats
    base: int = 0

    @property
    def counted(self) -> bool:
        return self.sums.dtype.kind == "i"

    def histograms(self, shared: Shared, features: Ints, use: Callable[[Histograms], T]) -> list[T]:
        """See `Batch.histograms`."""
        nodes, _, width = self.sums.shape
        factors: Floats = np.zeros(0)
        if self.counted:
            factors = np.ones(width) if shared.factors is None else shared.factors
        node, feature = np.arange(nodes).repeat(len(features)), np.tile(features, nodes)
        bins = np.minimum(self.rows[node].astype(np.int64), np.diff(shared.first)[feature])
        load = bins.cumsum() * (width + 2) // BLOCK
        edges = [0, *(np.flatnonzero(np.diff(load)) + 1).tolist(), len(load)]

        def run(pairs: slice) -> list[T]:
            kept, start, codes, tables, (known, gaps) = occupied(
                self.sums,
                shared.first,
                node[pairs],
                feature[pairs],
                factors,
                int(bins[pairs].sum()),
            )
            if not len(kept):
                return []
            which = self.base + node[pairs][kept], feature[pairs][kept]
            columns, scales = shared.schema.features, shared.bins.scales
            return [use(Histograms(columns, scales, *which, start, codes, tables, known, gaps))]

        tasks = [slice(*edge) for edge in pairwise(edges)]
        return [each for some in shared.workers.map(run, tasks, int(bins.sum())) for each in some]
