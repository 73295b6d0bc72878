"""From training sets to the partition that holds their roots: an exact one, or a binned one."""

from treealgo.contracts import Algorithm
from treealgo.engine.binned.binning import DEFAULT_BINS, find_bins
from treealgo.engine.binned.partition import BinnedPartition
from treealgo.engine.costs import Priors
from treealgo.engine.exact.partition import ExactPartition
from treealgo.engine.exact.sorting import sort_bins
from treealgo.engine.partition import Partition
from treealgo.engine.shards import in_shards
from treealgo.engine.table import ShardedSet, TrainingSets
from treealgo.threads import Threads


def partition_of_roots(
    sets: TrainingSets | ShardedSet,
    algorithm: Algorithm,
    threads: Threads,
    whole: TrainingSets | None = None,
) -> Partition:
    """The partition in which each training set is a root.

    If the one set is only a node of a `whole` training set, the bins and priors are the whole's.
    """
    priors = Priors.of(sets.schemas, lambda: (whole or sets).target_sums().sums.total())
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
    bins = find_bins(in_shards((whole or sets).table.sample, threads), sample.schema, max_bins)
    if not bins.suit_grids(len(sample.schema.classes)):
        columns = sort_bins(bins.codes(sample), bins.codebooks, threads)
        return ExactPartition.of_roots(sets, columns, algorithm, priors, threads)
    shards = in_shards(sample, threads)
    return BinnedPartition.of_root(shards, sample.schema, bins, algorithm, priors, threads)
