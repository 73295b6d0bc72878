"""From training sets to the partition that holds their roots: an exact one, or a binned one."""

from typing import TypeVar

from attrs import evolve

from treealgo.contracts import Algorithm, LeafModel
from treealgo.contracts.asking import overrides
from treealgo.criteria.targets import for_targets
from treealgo.data.sample import Sample
from treealgo.engine.binned.binning import DEFAULT_BINS, find_bins
from treealgo.engine.binned.partition import BinnedPartition
from treealgo.engine.costs import Priors
from treealgo.engine.exact.partition import ExactPartition
from treealgo.engine.exact.sorting import sort_bins
from treealgo.engine.partition import Partition
from treealgo.engine.shards import in_shards
from treealgo.engine.table import ShardedSet, TrainingSets
from treealgo.engine.values import named_output
from treealgo.threads import Threads

Table = TypeVar("Table", bound=Sample | ShardedSet)


def with_output(table: Table, leaf: LeafModel) -> Table:
    """The table, whose schema has the names that the leaf model gives a vector's entries."""
    if isinstance(table, Sample):
        output = named_output(leaf, table)
        is_new = output != table.schema.output or output.model != table.schema.output.model
        return evolve(table, schema=evolve(table.schema, output=output)) if is_new else table
    if not overrides(leaf, LeafModel, "outputs"):
        return table
    rows = table.targets(slice(None) if leaf.raw else slice(1))
    return evolve(table, schemas=[with_output(rows, leaf).schema])


def for_targets_of(sets: TrainingSets | ShardedSet, algorithm: Algorithm) -> Algorithm:
    """The algorithm, with its criterion as that applies to the targets of these sets."""
    if len(sets.schemas[0].targets) == 1:
        return algorithm
    return evolve(algorithm, criterion=for_targets(algorithm.criterion, sets.example()))


def partition_of_roots(
    sets: TrainingSets | ShardedSet, algorithm: Algorithm, threads: Threads
) -> Partition:
    """The partition in which each training set is a root."""
    priors = Priors.of(sets.schemas, lambda: sets.target_sums().sums.total())
    max_bins = algorithm.numeric.max_bins
    if isinstance(sets, ShardedSet):
        (schema,) = sets.schemas
        bins = find_bins(sets.shards, schema, max_bins or DEFAULT_BINS)
        return BinnedPartition.of_root(sets.shards, schema, bins, algorithm, priors, threads)

    if max_bins or not sets.table.is_shared:  # A tree that is alone encodes only its own rows.
        sets = TrainingSets.of(sets.sample(0))
    if max_bins is None:
        columns = sets.table.sorted_columns(threads)
        return ExactPartition.of_roots(sets, columns, algorithm, priors, threads)

    sample = sets.table.sample
    bins = find_bins(in_shards(sample, threads), sample.schema, max_bins)
    if not bins.suit_grids(len(sample.schema.classes)):
        columns = sort_bins(bins.codes(sample), bins.codebooks, threads)
        return ExactPartition.of_roots(sets, columns, algorithm, priors, threads)
    shards = in_shards(sample, threads)
    return BinnedPartition.of_root(shards, sample.schema, bins, algorithm, priors, threads)
