"""One search of one node, in full: what `explain` shows."""

from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.contracts import Algorithm
from treealgo.data.sample import Sample
from treealgo.engine.choice import INSEPARABLE, forbidder, holds_parts
from treealgo.engine.decoding import tests
from treealgo.engine.draft import Draft
from treealgo.engine.entries import Entries
from treealgo.engine.parts import Parts
from treealgo.engine.planting import root
from treealgo.engine.search import search
from treealgo.engine.slivers import watches_slivers, with_row_weight
from treealgo.model.conditions import Test
from treealgo.model.schema import Name
from treealgo.threads import Threads


@frozen
class Offer:
    """A feature's best candidate at a node, or in `reason` why it has none.

    `stats`, `weights` and `rows` have an entry for each of the test's conditions, and then one for
    the gaps if they have a branch of their own. `gaps` is the branch that holds them, if any.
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

    `training` is as `weighing.weighed` leaves it.
    """
    schema = training.schema
    sample = evolve(training.take(rows), weights=np.asarray(weights, float))
    with Threads(None) as workers:
        frontier = root(sample, algorithm, workers, training)
        _, nodes = Draft(schema, algorithm, frontier.scales).add_root(frontier.totals)
        ((_, batch),) = frontier.open(np.zeros(1, np.int64))
        nodes = evolve(nodes, depth=nodes.depth + depth)
        if watches_slivers(algorithm):  # To this frontier, a part of a row looks like a whole one.
            nodes = with_row_weight(nodes, Parts.of(Entries.root(sample), training.weights[rows]))
        found = search(batch, nodes, algorithm)
    forbidden_by = forbidder(algorithm, slivers=holds_parts(nodes)[0])
    offers = []
    for feature, column in enumerate(schema.features):
        if not found.offers.made[0, feature]:
            tried = found.tried[0, feature]
            cause = INSEPARABLE if tried < 0 else algorithm.criterion if tried else forbidden_by
            offers.append(Offer(column.name, reason=str(cause)))
            continue
        ((_, part, place),) = found.gather(np.array([0]), np.array([feature]))
        plans, tables = part.plans(place), part.splits(place).tables[0]
        (test,), (leads,) = tests(plans, schema.features, frontier.scales, algorithm, primary=True)
        leads += tuple(range(max(leads) + 1, len(tables)))
        tables = np.vstack([tables, np.zeros(tables.shape[1])])[list(leads)]
        offers.append(
            Offer(
                column.name,
                test,
                float(found.offers.score[0, feature]),
                float(found.offers.gain[0, feature]),
                tuple(map(tuple, tables[:, :-2].tolist())),
                tuple(tables[:, -2].tolist()),
                tuple(tables[:, -1].astype(int).tolist()),
                leads.index(plans.gaps[0]) if plans.gaps[0] >= 0 else None,
            )
        )
    return offers
