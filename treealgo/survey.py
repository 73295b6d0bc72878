"""One search of one node, in full: what `explain` shows."""

from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.contracts import Algorithm, Offers
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.data.sample import Sample
from treealgo.engine.builder import Builder
from treealgo.engine.coded_tests import UNPLACED
from treealgo.engine.decoding import decode_tests
from treealgo.engine.entries import Entries
from treealgo.engine.planting import partition_of_roots
from treealgo.engine.search import Search
from treealgo.engine.slivers import Fractions, may_make_slivers, with_row_weight
from treealgo.engine.table import TrainingSets
from treealgo.engine.winners import why_no_offer
from treealgo.growth import best_split_per_feature
from treealgo.model.conditions import Test
from treealgo.model.schema import Name
from treealgo.threads import Threads


@frozen
class Offer:
    """A feature's best candidate at a node, or in `reason` why it has none.

    `stats`, `weights` and `rows` have an entry for each of the test's conditions, and then one for
    the missing values if they have a branch of their own. `gaps` is the branch that holds them.
    """

    feature: Name
    test: Test | None = None
    score: float | None = None
    gain: float | None = None
    stats: tuple[tuple[float, ...], ...] = ()
    weights: tuple[float, ...] = ()
    rows: tuple[int, ...] = ()
    gaps: int | None = None
    reason: str = ""


def survey(
    training: Sample, rows: Any, weights: Any, algorithm: Algorithm, depth: int
) -> list[Offer]:
    """Each feature's offer at the node that has these `rows` of the training set, with `weights`.

    `training` is as `rows_grown_on` leaves it.
    """
    sample = evolve(training.take(rows), weights=np.asarray(weights, float))
    with Threads(None) as pool, np.errstate(all="ignore"):
        partition = partition_of_roots(
            TrainingSets.of(sample), algorithm, pool, TrainingSets.of(training)
        )
        node = Builder(partition, algorithm).add_roots(partition.statistics)
        node = next(partition.batches(evolve(node, depth=node.depth + depth)))
        if may_make_slivers(algorithm):  # To this partition, a fraction looks like a whole row.
            entries = Entries.of_roots(sample.weights[None])
            node = with_row_weight(node, Fractions.of(entries, training.weights[rows]))
        search = best_split_per_feature(partition, node, algorithm)
        offers = search.final_offers()
        return [_offer(search, offers, feature) for feature in range(len(sample.features))]


def _offer(search: Search, offers: Offers, feature: int) -> Offer:
    name = search.encoding.columns[feature].name
    cell = np.array([0]), np.array([feature])
    if offers.score[0, feature] == -np.inf:
        return Offer(name, reason=why_no_offer(search, cell[0], search.tried[cell])[0])
    ((_, source),) = search.by_source(*cell)
    coded = source.tests(*cell)
    (test,), (leads,) = decode_tests(
        coded, cell[0], search.encoding, search.algorithm, primary=True
    )
    tables = source.splits(*cell).tables[0]
    leads += tuple(range(max(leads) + 1, len(tables)))
    tables = np.vstack([tables, np.zeros(tables.shape[1])])[list(leads)]  # NO_ROWS is the last.
    return Offer(
        name,
        test,
        score=float(offers.score[0, feature]),
        gain=float(offers.gain[0, feature]),
        stats=tuple(map(tuple, tables[:, STATS].tolist())),
        weights=tuple(tables[:, WEIGHT].tolist()),
        rows=tuple(tables[:, ROWS].astype(int).tolist()),
        gaps=None if coded.missing[0] == UNPLACED else leads.index(coded.missing[0]),
    )
