"""Searching the nodes of a finished tree again, to find the offers that `explain` shows.

The nodes of one depth are searched together, each as a root with just its own rows, as the trees
of `grow_many` are. Policies still see each node at its place in the tree, with its path.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import evolve

from treealgo import selection, stopping
from treealgo.arrays import Bools, Floats
from treealgo.contracts import Algorithm, Offers, Selector, Splits
from treealgo.contracts.asking import ask, overrides
from treealgo.contracts.selector import ask_reasons, ask_selector_workings
from treealgo.data.sample import Sample
from treealgo.engine.binned.binning import find_bins
from treealgo.engine.costs import Priors
from treealgo.engine.entries import Entries
from treealgo.engine.exact.partition import ExactPartition
from treealgo.engine.exact.sorting import sort_bins
from treealgo.engine.generation import set_tolerance
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.planting import for_targets_of
from treealgo.engine.replaying import entries_at, generations, with_kin
from treealgo.engine.search import Search
from treealgo.engine.shards import in_shards
from treealgo.engine.shortlist import as_features
from treealgo.engine.table import EncodedTable, TrainingSets
from treealgo.engine.values import Valuer
from treealgo.engine.winners import why_no_offer
from treealgo.engine.worked import WorkedSplit, work_out
from treealgo.growth import best_split_per_feature
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.tree import Tree
from treealgo.prediction.sending import Ends
from treealgo.threads import Threads

# A batch has a weight for each of its nodes and rows. It has at most this many, or else one node.
_MOST_WEIGHTS = 2**17


class Finding(NamedTuple):
    """A feature's best `split` at a node. If there is a `reason`, it could not be offered.

    `remark` is what the selector has to say of the feature.
    """

    split: WorkedSplit | None
    reason: str
    remark: str


class Survey(NamedTuple):
    """The search of one node: a finding for each feature, and the selector's `workings`."""

    number: int
    findings: list[Finding]
    workings: dict[str, float]


def survey(
    tree: Tree, training: Sample, ends: Ends, algorithm: Algorithm, wanted: Bools
) -> Iterator[Survey]:
    """Search those of the `wanted` nodes that some rows reach, from the root down.

    `training` is as `rows_grown_on` leaves it, and its rows have these `ends` in the tree.
    """
    with Threads(None) as threads:
        surveyor = _Surveyor(training, algorithm, threads)
        criterion = surveyor.algorithm.criterion
        valuer = Valuer(leaf_of(algorithm), criterion, training.schema)
        kin = with_kin(tree, wanted)
        depths = generations(tree, training, ends, criterion, valuer, kin, algorithm.seed)
        for numbers, generation in depths:
            nodes = evolve(generation.nodes(), number=numbers)
            with np.errstate(all="ignore"):
                set_tolerance(generation, nodes, surveyor.algorithm)
            nodes = nodes.take(np.flatnonzero(wanted[numbers]))
            for some in _batches(nodes.rows):
                batch = nodes.batch(some)
                yield from surveyor.search(batch, entries_at(ends, batch.number))


class _Surveyor:
    """Holds what every search takes from the whole training set: the priors and any bins."""

    def __init__(self, training: Sample, algorithm: Algorithm, threads: Threads) -> None:
        whole = TrainingSets.of(training)
        self.algorithm = for_targets_of(whole, algorithm)
        self._training = training
        self._threads = threads
        self._priors = Priors.of(whole.schemas, lambda: whole.target_sums().sums.total())
        self._bins = None
        if max_bins := algorithm.numeric.max_bins:
            self._bins = find_bins(in_shards(training, threads), training.schema, max_bins)

    @np.errstate(all="ignore")
    def search(self, nodes: NumberedNodes, entries: Entries) -> list[Survey]:
        """Search some nodes of one depth, which have these entries."""
        sample = self._training.take(entries.row)
        rows = self._partition(sample, entries)
        roots = evolve(nodes, position=np.arange(len(nodes)))
        return [each for batch in rows.batches(roots) for each in self._search(rows, sample, batch)]

    def _partition(self, sample: Sample, entries: Entries) -> ExactPartition:
        """A root for each node. The `sample` has a row for each of the `entries`."""
        nodes = len(entries.start) - 1
        weights = np.zeros((nodes, len(entries)))
        weights[entries.nodes(), np.arange(len(entries))] = entries.weight
        table = EncodedTable(sample, is_shared=nodes > 1)
        sets = TrainingSets(table, weights, [sample.schema] * nodes)
        if self._bins:
            columns = sort_bins(self._bins.codes(sample), self._bins.codebooks, self._threads)
        else:
            columns = table.sorted_columns(self._threads)
        rows = ExactPartition.of_roots(
            sets, columns, self.algorithm, self._priors, self._threads, sample.weights[None]
        )
        if self._bins:  # They are the whole tree's, whichever of them a node has.
            rows.encoding = evolve(rows.encoding, present=None)
        return rows

    def _search(self, rows: ExactPartition, sample: Sample, nodes: NumberedNodes) -> list[Survey]:
        selector = self.algorithm.selector
        search = best_split_per_feature(rows, nodes, self.algorithm)
        offers = search.final_offers()
        reasons = _reasons(search, offers)
        remarks = _remarks(rows, search, offers)
        workings = ask_selector_workings(selector, offers)

        splits = work_out(rows, sample, search, offers)
        if (is_forbidden := search.is_listed & (search.tried == 0)).any():
            unruled = best_split_per_feature(rows, nodes, _unruled(self.algorithm, is_forbidden))
            splits |= work_out(rows, sample, unruled, unruled.final_offers())

        return [
            Survey(
                number,
                [
                    Finding(splits.get((node, feature)), reason, remarks[node][feature])
                    for feature, reason in enumerate(reasons[node])
                ],
                {name: each.item(node) for name, each in workings.items()},
            )
            for node, number in enumerate(nodes.number.tolist())
        ]


def _batches(rows: Floats) -> Iterator[slice]:
    """Divide nodes that have so many `rows` into batches, to bound the memory."""
    first = total = 0
    for node, own in enumerate(rows.tolist()):
        if node > first and (node + 1 - first) * (total + own) > _MOST_WEIGHTS:
            yield slice(first, node)
            first, total = node, 0
        total += own
    if len(rows):
        yield slice(first, len(rows))


def _reasons(search: Search, offers: Offers) -> list[list[str]]:
    """For each node and feature, why it made no offer, or "" if it did."""
    reasons = np.full(search.score.shape, "", object)
    node, feature = np.nonzero(~offers.made)
    reasons[node, feature] = why_no_offer(search, node, search.tried[node, feature])
    reasons[~search.is_listed] = repr(search.algorithm.selector)
    texts: list[list[str]] = reasons.tolist()
    return texts


def _remarks(rows: ExactPartition, search: Search, offers: Offers) -> list[list[str]]:
    """What the selector says of each node and feature. It is asked about one node at a time."""
    selector = search.algorithm.selector
    if not overrides(selector, Selector, "reasons"):
        return [[""] * search.score.shape[1]] * len(offers)
    features = as_features(rows, search)
    remarks = []
    for node in np.arange(len(offers))[:, None]:
        own = features._take(node)
        own_offers = Offers(own.nodes, offers.score[node], offers.gain[node])
        remarks.append(ask_reasons(selector, own, own_offers))
    return remarks


def _unruled(algorithm: Algorithm, wanted: Bools) -> Algorithm:
    """An algorithm that searches just the `wanted` pairs, and lets no rule forbid a candidate."""
    criterion = algorithm.criterion

    @stopping.forbids
    def has_no_score(splits: Splits) -> Bools:  # A criterion may count on a rule to avoid 0/0.
        score, gain = (ask(each.score, splits, float) for each in (criterion, criterion.gain))
        is_nan: Bools = np.isnan(score) | np.isnan(gain)
        return is_nan

    # A leaf model may forbid candidates too, as a monotonic one does.
    plain_leaf = "majority" if criterion.statistic.task == "classification" else "mean"
    selector = selection.shortlist(lambda features: wanted)
    return evolve(algorithm, selector=selector, stop=has_no_score, leaf=plain_leaf, prune=None)
