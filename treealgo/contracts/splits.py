"""A batch of candidate splits, as criteria and stopping rules see it."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.contracts.nodes import Nodes, Root
from treealgo.contracts.plans import Plans
from treealgo.contracts.policy import read_only
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.errors import ArgumentError, PolicyError
from treealgo.model.schema import Column, Schema

# From a node and a feature to the targets, weights and codes of the node's rows.
RawSource: TypeAlias = Callable[[int, int], tuple[Array, Floats, Ints]]

_RAW_CELLS = 2**18
_NOT_YET = np.zeros(0)


@frozen(eq=False)
class Pairs:
    """Pairs of a node and a feature: what the candidates of one search have in common.

    `placed` is the table of the rows that go down some branch, and `aside` that of the others.
    """

    nodes: Nodes
    node: Ints
    feature: Ints
    placed: Floats
    aside: Floats
    raw: RawSource | None = None
    bins: Ints | None = None


@frozen(eq=False)
class RawRows:
    """A node's rows in ascending order of `y`, under some consecutive candidates.

    `branch` has shape (candidates, rows), and holds -1 for a row that is set aside.
    """

    y: Array
    weights: Floats
    branch: Ints


@frozen(eq=False)
class Splits:
    """Candidates with the same number of branches, none of them empty. The first axis of every
    array counts candidates, which may come from different nodes and features.

    `charge` is the price in bits of having chosen each cut, where one is to be paid.
    `score` and `gain` are there once a candidate has won.
    """

    tables: Floats
    pairs: Pairs
    pair: Ints
    plans: Callable[[Ints], Plans] | None = None
    charge: Floats | None = None
    score: Floats = _NOT_YET
    gain: Floats = _NOT_YET
    _gain_by: object = None  # The criterion that gave `gain`, which need not be asked again.

    @classmethod
    def of(
        cls,
        stats: Any,
        *,
        missing: Any = 0,
        weights: Any = None,
        feature: Any = "x",
        depth: int = 0,
    ) -> "Splits":
        """Candidates from bare sums of shape (candidates, branches, statistic), to try a criterion.

        `weights` has the weight of each branch. By default it is the sum along the last axis.
        """
        stats = np.array(stats, float)
        if stats.ndim != 3:
            raise ArgumentError(
                f"stats has shape {stats.shape}. Give (candidates, branches, statistic)."
            )
        count, gaps = len(stats), np.broadcast_to(missing, stats[:, 0].shape)
        tables = _table(stats, stats.sum(-1) if weights is None else np.asarray(weights, float))
        placed, aside = tables.sum(1), _table(gaps, gaps.sum(-1))
        whole, zeros, each = placed + aside, np.zeros(count), np.arange(count)
        target = Column("y", "categorical", tuple(range(stats.shape[-1])))
        root = Root(Schema((Column(feature, "numeric"),), target), 0, 0.0, 0.0)
        facts = zeros, zeros + np.nan, zeros > 0, zeros, np.full(count, depth), each
        nodes = Nodes(root, whole, whole[:, STATS], *facts)
        return cls(
            tables,
            Pairs(nodes, each, each * 0, placed, aside, bins=each * 0 + stats.shape[1]),
            each,
        )

    def __len__(self) -> int:
        return len(self.pair)

    @property
    def stats(self) -> Floats:
        """The sums of the statistic: (candidates, branches, statistic)."""
        return read_only(self.tables[..., STATS])

    @property
    def weights(self) -> Floats:
        """The weight of each branch: (candidates, branches)."""
        return read_only(self.tables[..., WEIGHT])

    @property
    def rows(self) -> Floats:
        """The row count of each branch: (candidates, branches)."""
        return read_only(self.tables[..., ROWS])

    @property
    def parent(self) -> Floats:
        """The sums of the whole node: (candidates, statistic)."""
        return self.pairs.nodes.stats[self.pairs.node].T.take(self.pair, -1).T

    @property
    def missing(self) -> Floats:
        """The sums of the rows that a gap keeps out of every branch: (candidates, statistic)."""
        return self.pairs.aside[:, STATS].T.take(self.pair, -1).T

    @property
    def nodes(self) -> Nodes:
        """The node that each candidate would split."""
        return self.pairs.nodes.take(self.pairs.node[self.pair])

    @property
    def depth(self) -> Ints:
        return self.pairs.nodes.depth[self.pairs.node][self.pair]

    @property
    def tolerance(self) -> Floats:
        """Scores closer than this are equal."""
        return self.pairs.nodes.tolerance[self.pairs.node][self.pair]

    @property
    def case_weight(self) -> float:
        """The weight that counts as one case. See `Root.case_weight`."""
        return self.pairs.nodes.root.case_weight

    @property
    def bins(self) -> Ints:
        """How many values or levels the feature has at the node. Placed gaps count as one."""
        if self.pairs.bins is None:
            raise PolicyError("`bins` is known while candidates are scored, and not for winners.")
        return self.pairs.bins[self.pair]

    @property
    def feature(self) -> Array:
        """The name of each candidate's feature."""
        return self.by_column(lambda column: column.name, object)

    @property
    def has_levels(self) -> Bools:
        return self.by_column(lambda column: column.has_levels, bool)

    def by_column(self, value: Callable[[Column], Any], dtype: type = float) -> Array:
        """A function of each candidate's column, which is called once for each column."""
        features, position = np.unique(self.pairs.feature, return_inverse=True)
        columns = self.pairs.nodes.root.schema.features
        values: Array = np.array([value(columns[each]) for each in features], dtype)
        return values[position][self.pair]

    def raw(self) -> Iterator[RawRows]:
        """The rows themselves, for all the candidates in order. This costs candidates × rows."""
        if self.pairs.raw is None or self.plans is None:
            raise PolicyError("There are no raw rows here. A criterion must declare `raw=True`.")
        changes = np.flatnonzero(self.pair[1:] != self.pair[:-1]) + 1
        for same in np.split(np.arange(len(self)), changes):
            pair = self.pair[same[0]]
            y, weights, codes = self.pairs.raw(self.pairs.node[pair], self.pairs.feature[pair])
            order, step = y.argsort(), max(1, _RAW_CELLS // len(y))
            for start in range(0, len(same), step):
                branch = self.plans(same[start : start + step]).branch_of(codes[order])
                yield RawRows(y[order], weights[order], branch)

    def take(self, chosen: Ints) -> "Splits":
        plans = self.plans
        return Splits(
            take_tables(self.tables, chosen),
            self.pairs,
            self.pair[chosen],
            plans and (lambda some: plans(chosen[some])),
            None if self.charge is None else self.charge[chosen],
            self.score[chosen] if len(self.score) else self.score,
            self.gain[chosen] if len(self.gain) else self.gain,
        )


def take_tables(tables: Floats, chosen: Ints) -> Floats:
    """Some candidates, with their axis contiguous: NumPy is ten times as quick that way."""
    return np.ascontiguousarray(tables[chosen].transpose(1, 2, 0)).transpose(2, 0, 1)


def _table(stats: Floats, weights: Floats) -> Floats:
    return np.concatenate([stats, weights[..., None], np.ceil(weights)[..., None]], -1)
