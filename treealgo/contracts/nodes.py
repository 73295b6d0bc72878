"""A batch of nodes, as policies see it."""

from collections.abc import Sequence
from typing import Any, Self, TypeVar

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, groups
from treealgo.contracts.asking import Batch, SeveralTrees, values_of
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.model.schema import Column, Schema

T = TypeVar("T")


def _once_if_alike(values: Sequence[Any]) -> Sequence[Any]:
    """Values are compared by identity unless they are numbers, since schemas can be large."""
    first = values[0]
    is_number = isinstance(first, int | float)
    alike = all(value == first if is_number else value is first for value in values)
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

    It has `rows`, `weight`, `risk`, `case_weight` and `schema`, and each is a single value.
    """

    _roots: Roots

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


@frozen(eq=False)
class Nodes(Batch):
    """Some nodes. The first axis of every array counts them, and every array is read-only.

    - `depth`: 0 at the root.
    - `rows`, `weight`: the node's number of rows, and their total weight.
    - `stats`: the sums of the criterion's statistic, of shape (nodes, statistic).
    - `tables`: `stats`, `weight` and `rows` side by side.
    - `counts`: the weight of each class, of shape (nodes, classes).
    - `risk`: the cost of the node's prediction.
    - `impurity`: the criterion's, or NaN if it has none.
    - `pure`: whether all the rows have the same target.
    - `tolerance`: scores closer than this are equal.
    - `key`: a number that depends only on the path to the node, to seed random choices.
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

    def take(self, chosen: Ints) -> Self:
        """The nodes at these positions."""
        fields = values_of(self)
        values: list[Any] = [v.take(chosen, 0) if type(v) is np.ndarray else v for v in fields]
        return type(self)(*values)

    def _by_tree(self) -> list[tuple[Ints, Self]]:
        return [(members, self._of_one_tree(members)) for members in groups(self._tree)]

    def _of_one_tree(self, chosen: Ints) -> Self:
        return evolve(self.take(chosen), roots=self._roots.of_tree(self._tree[chosen[0]]))
