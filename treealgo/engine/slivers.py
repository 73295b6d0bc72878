"""Growth does not split off *slivers*: fractions of rows that together weigh less than one row.

A row that is spread goes down every branch, so without this a tree could have many times more
leaves than the table has rows. A node of whole rows has no slivers, whatever their weights.
"""

from typing import cast

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Bools, Floats
from treealgo.contracts import Algorithm, Missing, Splits, Stop
from treealgo.contracts.asking import overrides
from treealgo.contracts.stop import alternatives, is_on_sizes
from treealgo.engine.entries import Entries
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.sums import Sums
from treealgo.rounding import TIE
from treealgo.stopping import min_cases, min_leaf_weight


@frozen(eq=False)
class Fractions:
    """How much of its rows each node has. Those of different shards add up with `+`.

    - `rows`: how many rows its entries add up to.
    - `is_divided`: whether some entry is only a fraction of its row.
    - `lightest`: the weight of its lightest whole row, or infinity if it has none.
    """

    rows: Sums
    is_divided: Bools
    lightest: Floats

    @classmethod
    def of(cls, entries: Entries, whole: Floats | float) -> "Fractions":
        """`whole` has the weight of each entry's row."""
        share = entries.weight / whole
        rows = Sums.of(entries.start, np.zeros(len(entries), np.int32), share[:, None], 1)
        nodes = len(entries.start) - 1
        node = entries.nodes()
        is_whole = share >= 1 - TIE
        is_divided = np.bincount(node[~is_whole], minlength=nodes) > 0
        lightest = np.full(nodes, np.inf)
        np.minimum.at(lightest, node[is_whole], entries.weight[is_whole])
        return cls(rows, is_divided, lightest)

    def __add__(self, other: "Fractions") -> "Fractions":
        lightest = np.minimum(self.lightest, other.lightest)
        return Fractions(self.rows + other.rows, self.is_divided | other.is_divided, lightest)


def may_make_slivers(algorithm: Algorithm) -> bool:
    """Whether rows may be spread, and no stopping rule sets a least weight of its own."""
    missing = algorithm.missing
    may_spread = missing.placement == "aside" and overrides(missing, Missing, "route")
    return may_spread and not any(
        isinstance(rule, min_leaf_weight | min_cases) and is_on_sizes(rule)
        for rule in alternatives(algorithm.stop)
    )


def with_row_weight(nodes: NumberedNodes, fractions: Fractions | None) -> NumberedNodes:
    """The nodes, with what one row weighs at those that hold fractions of rows, and 0 at others.

    That is the mean weight of a node's rows, or less if a whole row there weighs less.
    """
    if fractions is None or not fractions.is_divided.any():
        return nodes
    mean = nodes.weight / fractions.rows.total()[:, 0]
    row_weight = np.where(fractions.is_divided, np.minimum(mean, fractions.lightest), 0)
    return evolve(nodes, row_weight=row_weight)


@frozen
class NoSlivers(Stop):
    """Pass over a candidate unless two of its branches each weigh as much as a row."""

    def forbids(self, splits: Splits) -> Bools:
        least = self.least_weight(cast(NumberedNodes, splits.nodes))
        forbidden: Bools = (splits.weights >= least[:, None]).sum(-1) < 2
        return forbidden

    def least_weight(self, nodes: NumberedNodes) -> Floats:
        assert nodes.row_weight is not None
        return nodes.row_weight * (1 - TIE)
