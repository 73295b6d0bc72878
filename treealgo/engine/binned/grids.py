"""Dense histograms, as shards add them up, and their reading as `Histograms`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import expect_work
from treealgo.engine.binned.binning import Bins
from treealgo.engine.binned.kernels import occupied_bins
from treealgo.engine.costs import Priors
from treealgo.engine.histograms import BLOCK, Histograms, slices_of_load
from treealgo.engine.partition import batches_within
from treealgo.errors import DataError
from treealgo.model.schema import Column
from treealgo.threads import Threads

T = TypeVar("T")

# A grid takes no more than this, unless a single node needs more.
MOST_BYTES = 2**24
# Every node pays for a whole grid. It may be as large as the table, within these two limits.
_NODE_LIMITS = 2**27, 2**30
# Spread rows multiply, so a batch also has no more entries than the table has rows, or this many.
_MOST_ENTRIES = 2**17


def batches_of_grids(
    bins: Bins, columns: Sequence[Column], rows: Floats, cell_bytes: int
) -> Iterator[slice]:
    """Divide nodes that have these rows into batches that are small enough to sum together."""
    node_bytes = int(bins.first_cell[-1]) * cell_bytes
    allowed = np.clip(8 * bins.rows * len(columns), *_NODE_LIMITS)
    if len(rows) and node_bytes > allowed:
        sizes = np.diff(bins.first_cell) - 1
        raise DataError(
            f"The histograms of one node would take {node_bytes / 2**20:,.0f} MiB, and the "
            f"limit for a table of this size is {allowed / 2**20:,.0f} MiB. Column "
            f"{columns[int(sizes.argmax())].name!r} has the most bins, {sizes.max()}. "
            "Lower max_bins, or use fewer columns, levels or classes."
        )
    most_nodes = MOST_BYTES // max(1, node_bytes)
    return batches_within(np.append(0, rows.cumsum()), most_nodes, max(bins.rows, _MOST_ENTRIES))


@frozen(eq=False)
class Grid:
    """The `sums` of nodes that have these `rows`, and are numbered from `first_node`.

    Each cell holds a table or, if the type is an integer, the rows of each class.
    """

    sums: Array
    rows: Floats
    first_node: int = 0

    @property
    def is_counts(self) -> bool:
        return self.sums.dtype.kind == "i"

    def histograms(
        self,
        bins: Bins,
        priors: Priors,
        wanted: tuple[Ints, Ints],
        use: Callable[[Histograms], T],
        threads: Threads,
    ) -> list[T]:
        """See `Partition.histograms`. `wanted` has a node and a feature for each."""
        width = self.sums.shape[2]
        expect_work(self.sums.size)
        factors: Floats = np.zeros(0)
        if self.is_counts:
            factors = np.ones(width) if priors.altered is None else priors.altered[0]
        node, feature = map(np.ascontiguousarray, wanted)
        most_bins = np.minimum(self.rows[node].astype(np.int64), np.diff(bins.first_cell)[feature])

        def run(pairs: slice) -> list[T]:
            most = int(most_bins[pairs].sum())
            kept, start, codes, tables, known, missing = occupied_bins(
                self.sums, bins.first_cell, node[pairs], feature[pairs], factors, most
            )
            if not len(kept):
                return []
            own_node = self.first_node + node[pairs][kept]
            own_feature = feature[pairs][kept]
            return [use(Histograms(own_node, own_feature, start, codes, tables, known, missing))]

        tasks = slices_of_load(most_bins * (2 * (width + 2) / BLOCK))
        results = threads.map(run, tasks, int(most_bins.sum()) * width)
        return [result for some in results for result in some]
