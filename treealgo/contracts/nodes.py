"""A batch of nodes, as policies see it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, groups, read_only
from treealgo.contracts.asking import Batch, SeveralTrees, values_of
from treealgo.contracts.draws import salts, uniform
from treealgo.contracts.raw import RawRows
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.errors import PolicyError
from treealgo.model.schema import Column, Name, Schema, Value
from treealgo.model.targets import class_shares

if TYPE_CHECKING:
    from treealgo.contracts.path_state import PathState

T = TypeVar("T")


def _once_if_alike(values: Sequence[Any]) -> Sequence[Any]:
    """Values are compared by identity unless they are numbers, since schemas can be large."""
    first = values[0]
    is_number = isinstance(first, int | float)
    alike = all(value is first or (is_number and value == first) for value in values)
    return [first] if alike else values


@frozen(eq=False)
class Roots:
    """The training sets of some trees. A list has a value for each tree, or one for them all."""

    schema: Sequence[Schema] = field(converter=_once_if_alike)
    features: Sequence[tuple[Column, ...]] = field(converter=_once_if_alike)
    case_weight: Sequence[float] = field(converter=_once_if_alike)
    rows: Sequence[int] = field(converter=_once_if_alike)
    weight: Sequence[float] = field(converter=_once_if_alike)
    risk: Sequence[float] = field(converter=_once_if_alike)

    @classmethod
    def of(
        cls, schemas: Sequence[Schema], rows: list[int], weight: list[float], risk: list[float]
    ) -> "Roots":
        features = [schema.features for schema in schemas]
        case_weight = [schema.costs.case_weight for schema in schemas]
        return cls(schemas, features, case_weight, rows, weight, risk)

    def of_tree(self, tree: int) -> "Roots":
        return Roots(*([each[tree if len(each) > 1 else 0]] for each in values_of(self)))


@frozen(eq=False)
class Root:
    """The whole training set of the tree that some nodes belong to.

    It has `rows`, `weight`, `risk`, `case_weight` and `schema`, and each is a single value. The
    trees of one table share the other properties, so a policy that reads only those runs faster.
    """

    _roots: Roots

    @property
    def features(self) -> tuple[Name, ...]:
        """The names of the features."""
        return tuple(column.name for column in self._roots.features[0])

    @property
    def targets(self) -> tuple[Column, ...]:
        return self._roots.schema[0].targets

    @property
    def outputs(self) -> tuple[Value, ...]:
        """The names that the leaf model gave the entries of its vector."""
        return self._roots.schema[0].output.names

    @property
    def loss(self) -> tuple[tuple[float, ...], ...] | None:
        """The algorithm's matrix of the costs of mistakes, if it has one."""
        return self._roots.schema[0].costs.loss

    @property
    def schema(self) -> Schema:
        return self._only(self._roots.schema)

    @property
    def rows(self) -> int:
        return self._only(self._roots.rows)

    @property
    def weight(self) -> float:
        return self._only(self._roots.weight)

    @property
    def risk(self) -> float:
        return self._only(self._roots.risk)

    @property
    def case_weight(self) -> float:
        """The weight that counts as one case: 1, or the rows' mean weight if that is less.

        A policy that counts cases divides weights by this, so that weights which are only
        shares of a whole do not pass for a handful of cases.
        """
        return self._only(self._roots.case_weight)

    @property
    def _features(self) -> tuple[Column, ...]:
        return self._only(self._roots.features)

    def _only(self, values: Sequence[T]) -> T:
        if len(values) > 1:
            raise SeveralTrees("These nodes belong to several trees, whose roots differ.")
        return values[0]


class Lineage(Protocol):
    """Knows what else there is to ask about some nodes. Each has a `_place` in it."""

    def value(self, nodes: "Nodes") -> Floats: ...
    def parent(self, nodes: "Nodes") -> "Nodes | None": ...
    def raw(self, nodes: "Nodes") -> Iterator[RawRows]: ...
    def raw_together(self, nodes: "Nodes") -> tuple[Array, Floats, Ints]:
        """The `y` and `weights` of `raw`, end to end, and where each node's start."""

    def state(self, nodes: "Nodes", policy: "PathState") -> Array:
        """That of every place, and not just of these nodes."""


@frozen(eq=False)
class Nodes(Batch):
    """Some nodes. The first axis of every array counts them, and every array is read-only.

    - `depth`: 0 at the root.
    - `rows`, `weight`: the node's number of rows, and their total weight.
    - `stats`: the sums of the criterion's statistic, of shape (nodes, statistic).
    - `tables`: `stats`, `weight` and `rows` side by side.
    - `counts`: the weight of each class, of shape (nodes, classes).
    - `risk`: the total loss of the node's prediction, or NaN if the leaf model has no loss.
    - `impurity`: the criterion's, or NaN if it has none.
    - `pure`: whether the statistic is the same for all the rows, so that no split can help.
    - `tolerance`: scores closer than this are equal.
    - `key`: a number that depends only on the algorithm's seed and the path to the node.
    - `root`: the whole training set.
    """

    _member = "node"

    _roots: Roots
    _tree: Ints
    tables: Floats
    counts: Floats
    risk: Floats
    impurity: Floats
    pure: Bools
    tolerance: Floats
    depth: Ints
    key: Array
    # For a statistic whose sums have no known meaning, those of its values without their signs.
    _magnitudes: Floats | None
    _mean: Floats | None
    _squared_error: Floats | None
    _adjusted_counts: Floats | None
    _lineage: Lineage | None
    _place: Ints

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def root(self) -> Root:
        return Root(self._roots)

    @property
    def stats(self) -> Floats:
        return self.tables[:, STATS]

    @property
    def weight(self) -> Floats:
        return self.tables[:, WEIGHT]

    @property
    def rows(self) -> Floats:
        return self.tables[:, ROWS]

    @property
    def adjusted_counts(self) -> Floats:
        """The `counts` as they would be in a population with the algorithm's priors."""
        return self.counts if self._adjusted_counts is None else self._adjusted_counts

    @property
    def shares(self) -> Floats:
        """Each class's share of the `adjusted_counts`: (nodes, classes)."""
        if not self.counts.shape[1]:
            raise PolicyError("The nodes of a regression have no class shares. Use `mean`.")
        return read_only(class_shares(self.root.targets, self.adjusted_counts))

    @property
    def mean(self) -> Floats:
        """For regression, the mean of the target: (nodes,), or (nodes, targets)."""
        return _of_regression(self._mean)

    @property
    def squared_error(self) -> Floats:
        """For regression, the weighted sum of the squared distances from the `mean`."""
        return _of_regression(self._squared_error)

    @property
    def value(self) -> Floats:
        """What the leaf model gives each node."""
        return self._known_lineage().value(self)

    @property
    def parent(self) -> "Nodes | None":
        """The parent of each node, or `None` for roots. A batch never mixes roots with others."""
        return self._known_lineage().parent(self)

    def state(self, state: "PathState") -> Array:
        """The state of the path to each node: (nodes, ...)."""
        return read_only(self._known_lineage().state(self, state)[self._place])

    def random(self, seed: int, count: int) -> Floats:
        """Random numbers from 0 up to 1, which a `seed` and the `key` decide: (nodes, count)."""
        return uniform(self.key[:, None], salts(seed, count))

    def raw(self) -> Iterator[RawRows]:
        """For a `raw` leaf model, the rows of each node in turn."""
        return self._known_lineage().raw(self)

    def take(self, chosen: Ints) -> Self:
        """The nodes at these positions."""
        fields = values_of(self)
        values: list[Any] = [v.take(chosen, 0) if type(v) is np.ndarray else v for v in fields]
        return type(self)(*values)

    def _known_lineage(self) -> Lineage:
        if self._lineage is None:
            raise PolicyError("These nodes are made up, so they have no value, parent or path.")
        return self._lineage

    def _by_tree(self) -> list[tuple[Ints, Self]]:
        return [(members, self._of_one_tree(members)) for members in groups(self._tree)]

    def _of_one_tree(self, chosen: Ints) -> Self:
        return evolve(self.take(chosen), roots=self._roots.of_tree(self._tree[chosen[0]]))


def _of_regression(figures: Floats | None) -> Floats:
    if figures is None:
        raise PolicyError("Only the nodes of a regression have a mean. For classes, use `shares`.")
    return figures
