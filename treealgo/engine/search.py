"""Each feature's offer: the best of its candidates at each node."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from attrs import evolve, frozen
from toolz import groupby

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm, Histograms, Nodes, Offers, Plans, Splits, Splitter
from treealgo.contracts.argmax import break_records
from treealgo.contracts.criterion import scores
from treealgo.contracts.policy import blaming
from treealgo.contracts.splits import Pairs
from treealgo.contracts.statistic import WEIGHT
from treealgo.contracts.stop import verdicts
from treealgo.engine.frontier import Batch, Found
from treealgo.engine.placement import with_gaps
from treealgo.engine.slivers import restrictions, watches_slivers, with_row_weight


@frozen(eq=False)
class Search:
    """The offers of a batch, and where to find the rest of each. Grids are (nodes, features).

    The offer of a pair is number `place` in `parts[part]`. `tried` is as in `Found`.
    """

    offers: Offers
    tried: Ints
    parts: Sequence[Found]
    part: Ints | None
    place: Ints

    def gather(self, node: Ints, feature: Ints) -> list[tuple[Ints, Found, Ints]]:
        """These offers, part by part: their positions among those asked for, and in their part."""
        place = self.place[node, feature]
        if self.part is None or len(self.parts) == 1:
            return [(np.arange(len(node)), self.parts[0], place)]
        part = self.part[node, feature]
        order = part.argsort(kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(part[order])) + 1)
        return [(group, self.parts[part[group[0]]], place[group]) for group in groups]


@frozen(eq=False)
class Listed:
    """The record holders of one block of candidates. See `Found`.

    `counts` is shared by all the blocks of a histogram, and is complete once they are.
    """

    node: Ints
    feature: Ints
    score: Floats
    counts: Ints
    holders: Splits
    their_plans: Plans

    @property
    def tried(self) -> Ints:
        return self.counts[self.holders.pair]

    def plans(self, chosen: Ints) -> Plans:
        return self.their_plans.take(chosen)

    def splits(self, chosen: Ints) -> Splits:
        return self.holders.take(chosen)


def search(batch: Batch, nodes: Nodes, algorithm: Algorithm) -> Search:
    if watches_slivers(algorithm):
        nodes = with_row_weight(nodes, batch.parts())
    columns = nodes.root.schema.features
    shape = len(nodes), len(columns)
    parts, rest = batch.scan(nodes)
    if parts and not len(rest):  # The scan has every pair, in order.
        score, gain = _appraise(parts[0], nodes, algorithm)
        offers = Offers(nodes, score.reshape(shape), gain.reshape(shape))
        place = np.arange(len(score)).reshape(shape)
        return Search(offers, parts[0].tried.reshape(shape), parts, None, place)
    score, gain = np.full((2, *shape), -np.inf)
    tried, part, place = np.full((3, *shape), -1)
    for splitter, features in groupby(lambda f: algorithm.splitter(columns[f]), rest).items():
        use = partial(_best_candidates, batch, nodes, algorithm, splitter, tried)
        parts += [each for some in batch.histograms(np.array(features), use) for each in some]
    # A later part holds the later record.
    for number, found in enumerate(parts):
        pairs = found.node, found.feature
        score[pairs], gain[pairs] = _appraise(found, nodes, algorithm)
        tried[pairs], part[pairs], place[pairs] = found.tried, number, np.arange(len(found.node))
    return Search(Offers(nodes, score, gain), tried, parts, part, place)


def _best_candidates(
    batch: Batch,
    nodes: Nodes,
    algorithm: Algorithm,
    splitter: Splitter,
    tried: Ints,
    histograms: Histograms,
) -> list[Found]:
    judge, placement = algorithm.judge(splitter), algorithm.missing.placement
    stop = restrictions(algorithm, nodes)
    histograms = evolve(histograms, case_weight=nodes.root.case_weight)
    node, feature = histograms.node, histograms.feature
    known, gaps = histograms.known, histograms.gaps
    placed, aside = (known, gaps) if placement == "aside" else (known + gaps, np.zeros_like(gaps))
    bins = histograms.sizes() + (placement != "aside") * (gaps[:, WEIGHT] > 0)
    pairs = Pairs(nodes, node, feature, placed, aside, batch.raw if judge.raw else None, bins)
    bar, tolerance = np.full(len(node), -np.inf), nodes.tolerance[node]
    counts, seen = np.zeros(len(node), np.int64), np.zeros(len(node), bool)
    found: list[Found] = []
    with blaming(splitter):
        for block in with_gaps(splitter.candidates(histograms, judge), histograms, placement):
            splits = Splits(block.tables, pairs, block.pair, block.plans)
            forbidden = verdicts(stop, "forbids", splits) if stop.acts("forbids") else None
            score = np.ascontiguousarray(scores(judge, splits, forbidden))
            best = break_records(block.pair, score, tolerance, bar, counts, seen)
            if len(best):
                plans, pair = block.plans(best), block.pair[best]
                holders = Splits(block.tables[best], pairs, pair, plans.take)
                found.append(Listed(node[pair], feature[pair], score[best], counts, holders, plans))
    tried[node, feature] = np.where(seen, counts, -1)
    return found


def is_charged(algorithm: Algorithm, splitter: Splitter) -> bool:
    """Whether the criterion is told the charge for the choice of this splitter's offers."""
    makes_cuts = splitter == algorithm.numeric or "categorical" not in splitter.fits
    return splitter.by_gain or (makes_cuts and algorithm.criterion.pays_for_cuts)


def _appraise(found: Found, nodes: Nodes, algorithm: Algorithm) -> tuple[Floats, Floats]:
    """The scores and gains of some offers."""
    criterion = algorithm.criterion
    splitter = algorithm.splitter(nodes.root.schema.features[found.feature[0]])
    charged = is_charged(algorithm, splitter)
    if not charged and criterion.gain is criterion:
        return found.score, found.score
    score, gain = found.score.copy(), found.score.copy()
    if len(made := np.flatnonzero(score > -np.inf)):
        splits = found.splits(made)
        if charged:
            cases = nodes.weight[found.node[made]] / nodes.root.case_weight
            charge = np.log2(found.tried[made]) / cases
            splits = evolve(splits, charge=charge)
        gain[made] = scores(criterion.gain, splits)
        if charged:
            score[made] = scores(criterion, evolve(splits, gain=gain[made], gain_by=criterion.gain))
    return score, np.where(score > -np.inf, gain, -np.inf)
