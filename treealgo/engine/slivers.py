"""Growth does not split off *slivers*: parts of rows that together weigh less than one row.

A row that is spread goes down every branch, so without this a tree could have many times more
leaves than the table has rows. A node of whole rows has no slivers, whatever their weights.
"""

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Bools, Floats
from treealgo.contracts import Algorithm, Missing, Nodes, Splits, Stop
from treealgo.contracts.stop import Floors
from treealgo.engine.parts import Parts
from treealgo.rounding import TIE

SLIVERS = "slivers"


def watches_slivers(algorithm: Algorithm) -> bool:
    """Whether rows may be spread, and no stopping rule has a least weight of its own."""
    missing = algorithm.missing
    may_spread = missing.placement == "aside" and missing.overrides(Missing, "route")
    return may_spread and not any(rule.limits_weight for rule in algorithm.stop.alternatives)


def with_row_weight(nodes: Nodes, parts: Parts | None) -> Nodes:
    """The nodes, with what one row weighs at those that hold parts of rows.

    That is the mean weight of a node's rows, or less if a whole row there weighs less.
    """
    if parts is None or not parts.divided.any():
        return nodes
    mean = nodes.weight / parts.rows.total()[:, 0]
    return evolve(nodes, row_weight=np.where(parts.divided, np.minimum(mean, parts.lightest), 0))


def restrictions(algorithm: Algorithm, nodes: Nodes) -> Stop:
    """All that may forbid a candidate at these nodes."""
    return algorithm.stop if nodes.row_weight is None else algorithm.stop | _NoSlivers()


@frozen
class _NoSlivers(Stop):
    """Pass over a candidate unless two of its branches each weigh as much as a row."""

    def forbids(self, splits: Splits) -> Bools:
        least = self._least(splits.pairs.nodes)[splits.pairs.node[splits.pair]]
        forbidden: Bools = (splits.weights >= least).sum(-1) < 2
        return forbidden

    def floors(self, nodes: Nodes, rows: Floats, weight: Floats, numeric: Bools) -> Floors:
        return 0, self._least(nodes)

    def _least(self, nodes: Nodes) -> Floats:
        assert nodes.row_weight is not None
        return nodes.row_weight[:, None] * (1 - TIE)
