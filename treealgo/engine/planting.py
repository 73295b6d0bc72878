"""The partition that holds the roots."""

from treealgo.contracts import Algorithm
from treealgo.data.sample import Sample
from treealgo.engine import binned, exact
from treealgo.engine.frontier import Frontier
from treealgo.engine.shards import divided
from treealgo.engine.weighing import class_factors
from treealgo.threads import Threads


def root(
    sample: Sample, algorithm: Algorithm, workers: Threads, training: Sample | None = None
) -> Frontier:
    """The frontier that holds all the rows in one node.

    If they are only part of a `training` set, the bins and the priors are those of the whole.
    """
    schema, whole = sample.schema, divided(sample if training is None else training, workers)
    factors = class_factors(whole, schema)
    if (max_bins := algorithm.numeric.max_bins) is None:
        return exact.start(sample, algorithm, factors, workers)
    bins = binned.find_bins(whole, schema, max_bins)
    if not bins.suit_grids(len(schema.classes)):
        return exact.start(sample, algorithm, factors, workers, bins)
    return binned.start(divided(sample, workers), schema, bins, algorithm, factors, workers)
