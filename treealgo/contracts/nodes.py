"""A batch of nodes, as policies see it."""

from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.contracts.policy import read_only
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.model.schema import Schema


@frozen(eq=False)
class Root:
    """The whole training set."""

    schema: Schema
    rows: int
    weight: float
    risk: float

    @property
    def case_weight(self) -> float:
        """The weight that counts as one case: 1, or the rows' mean weight if that is less.

        A policy that counts cases divides weights by this, so that weights which are only
        shares of a whole do not pass for a handful of cases.
        """
        return self.schema.costs.case_weight


@frozen(eq=False)
class Nodes:
    """Every array has one entry for each node.

    - `depth`: 0 at the root.
    - `rows`, `weight`, `stats`: the node's row count, weight and sums of the statistic.
    - `counts`: the weight of each class. It has no columns for regression.
    - `risk`: the cost of the node's prediction.
    - `impurity`: the criterion's, or NaN if it has none.
    - `pure`: whether all the rows have the same target.
    - `tolerance`: scores closer than this are equal.
    - `key`: a number that depends only on the path to the node, to seed random choices.
    - `magnitudes`: for an opaque statistic, the sums of its values without their signs.
    - `row_weight`: during a search, the weight below which a branch has only slivers of rows.
      It is 0 at a node of whole rows, or `None` if it would be 0 at all of them.
    """

    root: Root
    tables: Floats
    counts: Floats
    risk: Floats
    impurity: Floats
    pure: Bools
    tolerance: Floats
    depth: Ints
    key: Array
    magnitudes: Floats | None = None
    row_weight: Floats | None = None

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def stats(self) -> Floats:
        return read_only(self.tables[:, STATS])

    @property
    def weight(self) -> Floats:
        return read_only(self.tables[:, WEIGHT])

    @property
    def rows(self) -> Floats:
        return read_only(self.tables[:, ROWS])

    def take(self, chosen: Ints) -> "Nodes":
        return Nodes(
            self.root,
            self.tables.take(chosen, 0),
            self.counts.take(chosen, 0),
            self.risk[chosen],
            self.impurity[chosen],
            self.pure[chosen],
            self.tolerance[chosen],
            self.depth[chosen],
            self.key[chosen],
            None if self.magnitudes is None else self.magnitudes[chosen],
            None if self.row_weight is None else self.row_weight[chosen],
        )
