"""A batch of candidate splits, as criteria and stopping rules see it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, groups, read_only
from treealgo.contracts.asking import Batch, ReadOnly
from treealgo.contracts.nodes import Nodes, Roots
from treealgo.contracts.path_state import PathState
from treealgo.contracts.raw import RawRows
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT, as_tables
from treealgo.errors import ArgumentError, PolicyError
from treealgo.model.schema import Column, Schema

_NOT_YET = np.zeros(0)


@frozen(eq=False)
class Pairs(ReadOnly):
    """Pairs of a node and a feature: what the candidates of one histogram have in common.

    `placed` is the table of the rows that go down some branch, and `aside` that of the others.
    """

    nodes: Nodes
    node: Ints
    feature: Ints
    placed: Floats
    aside: Floats
    bins: Ints | None = None


# From the positions of some candidates to their rows.
RawSource: TypeAlias = Callable[[Ints], Iterator[RawRows]]


@frozen(eq=False)
class Splits(Batch):
    """Candidates with the same number of branches, none of them empty.

    They may come from different nodes and features. The first axis of every array counts them,
    and every array is read-only. `tables` has `stats`, `weights` and `rows` side by side.
    `charge` is the price in bits of having chosen each cut, for a criterion that `pays_for_cuts`.
    `score` and `gain` are there once a candidate has won.
    """

    _member = "candidate"

    tables: Floats
    _pairs: Pairs
    _pair: Ints
    _raw: RawSource | None = None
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
        depth: Any = 0,
    ) -> "Splits":
        """Candidates from bare sums, to try a criterion on.

        - `stats`: the sums, of shape (candidates, branches, statistic).
        - `missing`: the sums of the rows that are set aside, of shape (candidates, statistic).
        - `weights`: the weight of each branch. By default it is the sum along the last axis.
        - `feature`, `depth`: the name of the feature, and the depth of the node.

        >>> ta.criteria.gini.score(ta.contracts.Splits.of([[[4, 0], [0, 4]]]))
        array([0.5])
        """
        stats = np.array(stats, float)
        if stats.ndim != 3:
            raise ArgumentError(
                f"stats has shape {stats.shape}. Give (candidates, branches, statistic)."
            )
        count, branches, width = stats.shape
        weights = stats.sum(-1) if weights is None else np.asarray(weights, float)
        tables = as_tables(stats, weights, np.ceil(weights))
        missing = np.broadcast_to(missing, (count, width))
        aside = as_tables(missing, missing.sum(-1), np.ceil(missing.sum(-1)))
        placed = tables.sum(1)

        target = Column("y", "categorical", tuple(range(width)))
        schema = Schema((Column(feature, "numeric"),), target)
        whole = placed + aside
        each = np.arange(count)
        nodes = Nodes(
            Roots.of([schema], [0], [0.0], [0.0]),
            tree=np.zeros_like(each),
            tables=whole,
            counts=whole[:, STATS],
            risk=np.zeros(count),
            impurity=np.full(count, np.nan),
            pure=np.zeros(count, bool),
            tolerance=np.zeros(count),
            depth=np.full(count, depth),
            key=each,
            magnitudes=None,
            mean=None,
            squared_error=None,
            adjusted_counts=None,
            lineage=None,
            place=each,
        )
        pairs = Pairs(nodes, each, np.zeros_like(each), placed, aside, np.full(count, branches))
        return cls(tables, pairs, each)

    def __len__(self) -> int:
        return len(self._pair)

    @property
    def stats(self) -> Floats:
        """The sums of the statistic: (candidates, branches, statistic)."""
        return self.tables[..., STATS]

    @property
    def weights(self) -> Floats:
        """The weight of each branch: (candidates, branches)."""
        return self.tables[..., WEIGHT]

    @property
    def rows(self) -> Floats:
        """The number of rows in each branch: (candidates, branches)."""
        return self.tables[..., ROWS]

    @property
    def parent(self) -> Floats:
        """The sums of the whole node: (candidates, statistic)."""
        return self._of_node(self._pairs.nodes.stats)

    @property
    def missing(self) -> Floats:
        """The sums of the rows that are set aside for a missing value: (candidates, statistic)."""
        return self._of_pair(self._pairs.aside[:, STATS])

    @property
    def missing_weight(self) -> Floats:
        """The weight of the rows that are set aside."""
        return self._of_pair(self._pairs.aside[:, WEIGHT])

    @property
    def nodes(self) -> Nodes:
        """The node that each candidate would split."""
        return self._pairs.nodes.take(self._of_pair(self._pairs.node))

    @property
    def depth(self) -> Ints:
        return self._of_node(self._pairs.nodes.depth)

    @property
    def tolerance(self) -> Floats:
        """Scores closer than this are equal."""
        return self._of_node(self._pairs.nodes.tolerance)

    @property
    def case_weight(self) -> float:
        """The weight that counts as one case."""
        return self._pairs.nodes.root.case_weight

    @property
    def bins(self) -> Ints:
        """How many values or levels the feature has at the node. Placed missing values are one."""
        if self._pairs.bins is None:
            raise PolicyError("`bins` is known while candidates are scored, and not for winners.")
        return self._of_pair(self._pairs.bins)

    @property
    def feature(self) -> Array:
        """The name of each candidate's feature."""
        return self._of_column(self._any_features(), lambda column: column.name, object)

    @property
    def feature_position(self) -> Ints:
        """The position of each candidate's feature, among `nodes.root.features`."""
        return self._of_pair(self._pairs.feature)

    @property
    def has_levels(self) -> Bools:
        return self._of_column(self._any_features(), lambda column: column.has_levels, bool)

    def by_column(self, value: Callable[[Column], Any], dtype: type = float) -> Array:
        """A function of each candidate's column, which is called once for each column."""
        return self._of_column(self._pairs.nodes.root._features, value, dtype)

    def state(self, state: PathState) -> Array:
        """The state of the path to each candidate's node: (candidates, ...)."""
        return read_only(self._pairs.nodes.state(state)[self._of_pair(self._pairs.node)])

    def raw(self) -> Iterator[RawRows]:
        """The rows themselves, for all the candidates in order. This costs candidates × rows."""
        if self._raw is None:
            raise PolicyError(
                "There are no raw rows here. A criterion must declare `raw=True`, and must be "
                "tried by growing a tree, since a batch from `Splits.of` holds only sums."
            )
        return self._raw(np.arange(len(self)))

    def take(self, chosen: Ints) -> "Splits":
        """The candidates at these positions."""
        raw = self._raw
        return Splits(
            take_tables(self.tables, chosen),
            self._pairs,
            self._pair[chosen],
            raw and (lambda some: raw(chosen[some])),
            None if self.charge is None else self.charge[chosen],
            self.score[chosen] if len(self.score) else self.score,
            self.gain[chosen] if len(self.gain) else self.gain,
        )

    def _of_pair(self, values: Array) -> Array:
        """Each candidate's row of `values`, with the candidate axis contiguous."""
        return read_only(values.T.take(self._pair, -1).T)

    def _of_node(self, values: Array) -> Array:
        return self._of_pair(values[self._pairs.node])

    def _of_column(
        self, columns: Sequence[Column], value: Callable[[Column], Any], dtype: type
    ) -> Array:
        features, position = np.unique(self._pairs.feature, return_inverse=True)
        values: Array = np.array([value(columns[each]) for each in features], dtype)
        return self._of_pair(values[position])

    def _any_features(self) -> Sequence[Column]:
        """The features of one of the trees. Those of the others differ only in their levels."""
        return self._pairs.nodes._roots.features[0]

    def _by_tree(self) -> list[tuple[Ints, "Splits"]]:
        tree = self._of_node(self._pairs.nodes._tree)
        return [(members, self._of_one_tree(members)) for members in groups(tree)]

    def _of_one_tree(self, chosen: Ints) -> "Splits":
        """These candidates, with no pair but their own."""
        used, pair = np.unique(self._pair[chosen], return_inverse=True)
        whole = self._pairs
        pairs = Pairs(
            whole.nodes._of_one_tree(whole.node[used]),
            node=np.arange(len(used)),
            feature=whole.feature[used],
            placed=whole.placed[used],
            aside=whole.aside[used],
            bins=None if whole.bins is None else whole.bins[used],
        )
        return evolve(self.take(chosen), pairs=pairs, pair=pair)


def take_tables(tables: Floats, chosen: Ints) -> Floats:
    """Some candidates, with their axis contiguous: NumPy is ten times as quick that way."""
    return np.ascontiguousarray(tables[chosen].transpose(1, 2, 0)).transpose(2, 0, 1)
