"""A statistic maps each row to a vector, and criteria see only weighted sums of those vectors.

Sums travel in *tables*, whose last axis holds the statistic's sums, then weight, then rows.
"""

from typing import Any, Literal

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Array, Floats, Ints, read_only
from treealgo.contracts.asking import ReadOnly, overrides
from treealgo.contracts.claims import reset_if_outdated
from treealgo.contracts.policy import Policy
from treealgo.data.sample import Sample
from treealgo.errors import PolicyError
from treealgo.model.schema import Name, Schema

STATS, WEIGHT, ROWS = slice(None, -2), -2, -1


def as_tables(stats: Floats, weight: Floats, rows: Array) -> Floats:
    tables = np.empty((*stats.shape[:-1], stats.shape[-1] + 2))
    tables[..., STATS] = stats
    tables[..., WEIGHT] = weight
    tables[..., ROWS] = rows
    return tables


@frozen(eq=False)
class Rows(ReadOnly):
    """The rows that a statistic measures, or a loss judges.

    `y` holds positions in `classes`, or numbers. Of several targets it has shape (rows, targets).
    """

    y: Array
    _sample: Sample
    _row: Ints
    _centre: Floats | None
    _target: int | None = field(default=None, kw_only=True)
    _root_stats: Floats | None = field(default=None, kw_only=True)

    @property
    def schema(self) -> Schema:
        """It has the `targets`, the `costs`, and in `output.names` those of a vector's entries."""
        return self._sample.schema

    @property
    def classes(self) -> tuple[Any, ...]:
        schema = self.schema
        return schema.classes if self._target is None else schema.targets[self._target].levels

    @property
    def root_stats(self) -> Floats:
        """For a loss, the criterion's sums over the whole training set: (rows, statistic)."""
        if self._root_stats is None:
            raise PolicyError("Only the rows that a leaf model's loss judges have `root_stats`.")
        return self._root_stats

    @property
    def centre(self) -> Floats:
        """For regression, the mean of each row's node. Sums around it lose no digits."""
        return read_only(np.zeros(self.y.shape)) if self._centre is None else self._centre

    def side(self, name: Name) -> Array:
        """A side column: its numbers, or each row's position in its `levels`."""
        return read_only(self._sample.side[name].values[self._row])

    def levels(self, name: Name) -> tuple[Any, ...]:
        """The levels of a side column. Empty if it is numeric."""
        return self._sample.side[name].column.levels

    def _of_target(self, target: int) -> "Rows":
        centre = None if self._centre is None else self._centre[:, target]
        return evolve(self, y=self.y[:, target], centre=centre, target=target)


@frozen(eq=False)
class Terms:
    """Vectors of `width` that are zero, except that row i has `values[i]` from `slot[i]` on.

    Without `slot` the values fill the vector, and without `values` each row has a single 1.
    """

    width: int
    slot: Ints | None = None
    values: Floats | None = None


def dense(terms: Terms, rows: int) -> Floats:
    """The whole vectors: (rows, width)."""
    values = np.ones((rows, 1)) if terms.values is None else np.asarray(terms.values)
    if terms.slot is None and values.shape[1] == terms.width:
        return values
    slot = np.zeros(rows, int) if terms.slot is None else np.asarray(terms.slot)
    vectors = np.zeros((rows, terms.width))
    np.put_along_axis(vectors, slot[:, None] + np.arange(values.shape[1]), values, 1)
    return vectors


class Statistic(Policy):
    """What is summed for a criterion. It decides the task, and names the side columns it reads.

    A subclass defines `measure`. This one sums the target and its square:

    >>> class powers(ta.contracts.Statistic):
    ...     task = "regression"
    ...     def measure(self, rows):
    ...         return ta.contracts.Terms(2, values=np.stack([rows.y, rows.y**2], 1))
    """

    __slots__ = ()
    role = "criteria"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        reset_if_outdated(cls, Statistic, "separated", about=("measure",))

    @property
    def task(self) -> Literal["classification", "regression"]:
        """Whether `rows.y` holds the positions of classes, or numbers."""
        return "classification"

    @property
    def side(self) -> tuple[Name, ...]:
        """Columns of X that the statistic reads, and that no split may use."""
        return ()

    @property
    def joint(self) -> bool:
        """Whether it measures several targets together. Otherwise each is scored on its own."""
        return False

    def measure(self, rows: Rows) -> Terms:
        """Each row's vector, before its weight multiplies it."""
        raise NotImplementedError

    def size(self, tables: Floats) -> Floats:
        """What the sums are divided by to give proportions or means."""
        return tables[..., WEIGHT]

    def orders(self, tables: Floats) -> Floats:
        """Along the last axis, keys by which it is worth sorting a column's levels."""
        return tables[..., STATS] / self.size(tables)[..., None]

    def mean(self, tables: Floats) -> Floats | None:
        """The mean response, up to a constant for each node, if the sums tell it."""
        return None

    def separated(self, tables: Floats) -> Floats | None:
        """For each node, a made-up split that is as good as any. Its score sets the tolerance."""
        return None


def is_opaque(statistic: Statistic) -> bool:
    """Whether nothing is known of what the sums mean, because `separated` is not defined."""
    return not overrides(statistic, Statistic, "separated")


@frozen
class ClassWeights(Statistic):
    """The weight of each class."""

    def __repr__(self) -> str:
        return "classes"

    def measure(self, rows: Rows) -> Terms:
        return Terms(len(rows.classes), slot=rows.y)

    def size(self, tables: Floats) -> Floats:
        size: Floats = tables[..., STATS].sum(-1)
        return size

    def orders(self, tables: Floats) -> Floats:
        shares = super().orders(tables)
        return shares[..., :1] if shares.shape[-1] == 2 else shares

    def mean(self, tables: Floats) -> Floats:
        stats = tables[..., STATS]
        mean: Floats = (stats * np.arange(stats.shape[-1])).sum(-1) / self.size(tables)
        return mean

    def separated(self, tables: Floats) -> Floats | None:
        stats = tables[:, STATS] + SMALLEST_SCALE * self.size(tables)[:, None]
        if stats.shape[1] < 2:
            return None
        heaviest = np.arange(stats.shape[1]) == stats.argmax(1)[:, None]
        sides = np.stack([stats * heaviest, stats * ~heaviest], 1)
        share = sides.sum(-1, keepdims=True) / stats.sum(-1)[:, None, None]
        return np.concatenate([sides, share * tables[:, None, WEIGHT:]], -1)


@frozen
class Moments(Statistic):
    """Σw, Σw·d and Σw·d², where d is the target less the mean of its node."""

    def __repr__(self) -> str:
        return "moments"

    @property
    def task(self) -> Literal["regression"]:
        return "regression"

    def measure(self, rows: Rows) -> Terms:
        values = np.ones((len(rows.y), 3))
        deviation = np.subtract(rows.y, rows.centre, out=values[:, 1])
        np.square(deviation, out=values[:, 2])
        return Terms(3, values=values)

    def orders(self, tables: Floats) -> Floats:
        return self.mean(tables)[..., None]

    def mean(self, tables: Floats) -> Floats:
        return tables[..., 1] / tables[..., 0]

    def separated(self, tables: Floats) -> Floats:
        sides = np.stack([tables / 2, tables / 2], 1)
        sides[..., 1] = np.sqrt(sides[..., 0]) * np.sqrt(sides[..., 2]) * [-1, 1]
        return sides


@frozen
class Magnitudes(Statistic):
    """Another statistic without its signs. Rounding in a sum is in proportion to this one."""

    signed: Statistic

    def measure(self, rows: Rows) -> Terms:
        terms = self.signed.measure(rows)
        return terms if terms.values is None else evolve(terms, values=np.abs(terms.values))


# Rounding in class proportions does not shrink as a node nears purity, so neither may the
# tolerance: a node's scale is at least this part of an evenly mixed node's.
SMALLEST_SCALE = 1e-4

classes = ClassWeights()
moments = Moments()
