"""The encoded table, and the training sets that trees draw from it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Self

import numpy as np
from attrs import define, evolve, frozen

from treealgo.arrays import Array, Bools, Floats
from treealgo.contracts import Algorithm
from treealgo.criteria.targets import for_targets
from treealgo.data.sample import Sample, has_own_levels
from treealgo.engine.codes import codes_present, trees_alike
from treealgo.engine.entries import Entries, measure
from treealgo.engine.exact.on_demand import searches_few_features
from treealgo.engine.exact.sorting import SortedColumns, sort_columns
from treealgo.engine.shards import Shards
from treealgo.engine.statistics import TargetSums
from treealgo.model.schema import Column, Schema
from treealgo.threads import Threads

# Trees grow together in chunks of about this many cells. That bounds the memory, and is enough
# to spread the cost of Python over many nodes.
CHUNK_CELLS = 2**21
# Where no keys are kept, a row takes about as much memory as this many.
_CELLS_OF_AN_ENTRY = 16

# From a table to a factor for the weight of each row in each tree: (trees, rows).
Factors = Callable[[Sample], Array]


@define(eq=False)
class EncodedTable:
    """A `sample`, and a code for each of its cells. It `is_shared` if several trees grow on it.

    If the trees only repeat its rows, they all have the table's `case_weight`.
    """

    sample: Sample
    is_shared: bool = False
    case_weight: float | None = None
    _columns: SortedColumns | None = None

    def sorted_columns(self, threads: Threads) -> SortedColumns:
        """They are sorted on first use, because growth on bins never needs that."""
        columns = self._columns or sort_columns(self.sample, threads)
        if self.is_shared:
            self._columns = columns
        return columns

    def prepare(self, algorithm: Algorithm, threads: Threads) -> None:
        """Do at once what threads that share the table would otherwise each do for themselves."""
        if not algorithm.numeric.max_bins:
            self.sorted_columns(threads)


@frozen(eq=False)
class TrainingSets:
    """What each of some trees learns from: a row of `weights` over the `table`, and a schema.

    A row of weight 0 is not in the set, and leaves no trace in its tree.
    """

    table: EncodedTable
    weights: Floats
    schemas: Sequence[Schema]

    @classmethod
    def of(cls, sample: Sample) -> "TrainingSets":
        """The one set that is the whole sample."""
        return cls(EncodedTable(sample), sample.weights[None], [sample.schema])

    @property
    def may_have_light_rows(self) -> bool:
        return bool(((self.weights > 0) & (self.weights < 1)).any())

    def sample(self, tree: int) -> Sample:
        """The rows of one set, in its own schema."""
        sample = evolve(self.table.sample, weights=self.weights[tree])
        if not sample.weights.all():
            sample = sample.take(sample.weights > 0)
        return sample.encoded_for(self.schemas[tree])

    def example(self) -> Sample:
        """At least one row of the table."""
        return self.table.sample

    def target_sums(self) -> TargetSums:
        return _target_sums(self.table.sample, self.weights)

    def scaled(self, factors: Factors) -> Self:
        return evolve(self, weights=self.weights * factors(self.table.sample))

    def without(self, rows: Sequence[Bools | None]) -> Self:
        """Each set less some of its own rows."""
        weights = self.weights.copy()
        for own, left_out in zip(weights, rows, strict=True):
            if left_out is not None:
                own[np.flatnonzero(own)[left_out]] = 0
        return evolve(self, weights=weights)


@frozen(eq=False)
class ShardedSet:
    """One training set whose rows lie in `shards`, as on a cluster. Only sums come from them."""

    shards: Shards[Sample]
    schemas: Sequence[Schema]
    may_have_light_rows: bool

    def example(self) -> Sample:
        """At least one row of the table, without its features."""
        return self.targets(slice(1))

    def targets(self, rows: slice) -> Sample:
        """Some rows of each shard, brought together without their features."""
        parts = self.shards.sum(partial(_without_features, rows))
        side = {
            name: evolve(cells, values=np.concatenate([part.side[name].values for part in parts]))
            for name, cells in parts[0].side.items()
        }
        y = np.concatenate([part.y for part in parts])
        weights = np.concatenate([part.weights for part in parts])
        return evolve(parts[0], schema=self.schemas[0], y=y, weights=weights, side=side)

    def target_sums(self) -> TargetSums:
        return self.shards.sum(_target_sums)

    def scaled(self, factors: Factors) -> Self:
        shards = self.shards.map(partial(_scaled, factors))
        return evolve(self, shards=shards, may_have_light_rows=True)


def training_sets(
    table: EncodedTable | ShardedSet, weights: Array | None, algorithm: Algorithm
) -> Iterator[TrainingSets | ShardedSet]:
    """A set for each row of `weights`, in chunks that can grow together."""
    if isinstance(table, ShardedSet) or weights is None:
        yield table if isinstance(table, ShardedSet) else TrainingSets.of(table.sample)
        return
    chunk = trees_at_once(table.sample, algorithm)
    for first in range(0, len(weights), chunk):
        some = np.asarray(weights[first : first + chunk], float)
        yield TrainingSets(table, some, _own_schemas(table.sample, some > 0))


def trees_at_once(sample: Sample, algorithm: Algorithm) -> int:
    if algorithm.numeric.max_bins:  # Each tree has bins of its own, and so codes of its own.
        return 1
    return max(1, CHUNK_CELLS // _cells_of_a_tree(sample, algorithm))


def _cells_of_a_tree(sample: Sample, algorithm: Algorithm) -> int:
    """Each row may get a node to itself, with all the sums and a branch for each level."""
    schema = sample.schema
    entries = Entries.of_roots(np.ones((1, len(sample))))
    means = None if schema.classes else sample.y.mean(0, keepdims=True)
    statistic = for_targets(algorithm.criterion, sample).statistic
    with np.errstate(all="ignore"):
        sums = measure(statistic, sample, entries, sample.y, means, None).width
    levels = max((len(column.levels) for column in schema.features), default=0)
    values = len(schema.classes) + len(schema.output.names)
    features = len(schema.features)
    if searches_few_features(algorithm, features):
        features = _CELLS_OF_AN_ENTRY
    return len(sample) * max(features, values, sums, levels, 1)


def _own_schemas(sample: Sample, is_used: Bools) -> list[Schema]:
    """Each tree's schema, without the levels that none of its rows has. Equal ones are shared."""
    present = {
        feature: codes_present(cells.values, len(cells.column.levels), is_used)
        for feature, cells in enumerate(sample.features)
        if has_own_levels(cells)
    }
    schemas: dict[int, Schema] = {}
    for trees in trees_alike(present.values(), len(is_used)):
        features = list(sample.schema.features)
        for feature, has in present.items():
            features[feature] = _with_levels(features[feature], has[trees[0]])
        schemas |= dict.fromkeys(trees, evolve(sample.schema, features=tuple(features)))
    return [schemas[tree] for tree in range(len(is_used))]


def _with_levels(column: Column, is_kept: Bools) -> Column:
    if is_kept.all():
        return column
    return evolve(column, levels=tuple(column.levels[code] for code in np.flatnonzero(is_kept)))


def _target_sums(sample: Sample, weights: Floats | None = None) -> TargetSums:
    entries = Entries.of_roots(sample.weights[None] if weights is None else weights)
    return TargetSums.of(sample, entries)


def _without_features(rows: slice, sample: Sample) -> list[Sample]:
    return [evolve(sample, features=()).take(rows)]


def _scaled(factors: Factors, sample: Sample) -> Sample:
    sample = evolve(sample, weights=sample.weights * factors(sample)[0])
    return sample if sample.weights.all() else sample.take(sample.weights > 0)
