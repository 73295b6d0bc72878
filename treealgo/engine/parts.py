"""How much of each row is at a node, once rows with gaps have been spread over branches."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Floats
from treealgo.engine.census import Sums
from treealgo.engine.entries import Amounts, Entries
from treealgo.rounding import TIE


@frozen(eq=False)
class Parts:
    """One entry for each node. Those of different shards of the rows add up with `+`.

    - `rows`: how many rows its entries add up to.
    - `divided`: whether some entry is only a part of its row.
    - `lightest`: the weight of its lightest whole row, or infinity if it has none.
    """

    rows: Sums
    divided: Bools
    lightest: Floats

    @classmethod
    def of(cls, entries: Entries, whole: Floats | float) -> "Parts":
        """`whole` has the weight of each entry's row."""
        share, sizes = entries.weight / whole, entries.sizes()
        rows = Sums.of(entries, Amounts(np.zeros(len(entries), np.int32), share[:, None], 1))
        node, is_whole = np.arange(len(sizes)).repeat(sizes), share >= 1 - TIE
        divided = np.bincount(node[~is_whole], minlength=len(sizes)) > 0
        lightest = np.full(len(sizes), np.inf)
        np.minimum.at(lightest, node[is_whole], entries.weight[is_whole])
        return cls(rows, divided, lightest)

    def __add__(self, other: "Parts") -> "Parts":
        lightest = np.minimum(self.lightest, other.lightest)
        return Parts(self.rows + other.rows, self.divided | other.divided, lightest)
