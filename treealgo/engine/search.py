"""The record of a search: each feature's best split so far, at each node of a batch."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol, TypeAlias

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Bools, Floats, Ints, groups
from treealgo.compiling import INDEX, kernel
from treealgo.contracts import Algorithm, Criterion, Offers, RawRows, Splits, Splitter
from treealgo.contracts.algorithm import stop_of
from treealgo.contracts.argmax import to_beat
from treealgo.contracts.criterion import ask_scores
from treealgo.contracts.splits import Pairs, RawSource
from treealgo.contracts.statistic import WEIGHT
from treealgo.engine.coded_tests import CodedTests
from treealgo.engine.codes import Encoding
from treealgo.engine.histograms import Candidates, Histograms
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.slivers import NoSlivers

# From a node and a feature to the node's rows, and their codes.
RowsOf: TypeAlias = Callable[[int, int], tuple[RawRows, Ints]]

# `RawRows.branch` has about this many cells at most.
_RAW_CELLS = 2**18


class Source(Protocol):
    """Knows the details of some offers, which all have the same number of branches."""

    def tests(self, node: Ints, feature: Ints) -> CodedTests: ...
    def splits(self, node: Ints, feature: Ints) -> Splits: ...


class Search:
    """Grids of shape (nodes, features), which the search fills in.

    - `score`: that of the best candidate so far, or -inf.
    - `tried`: how many candidates were admissible, or -1 if there were none of any kind.
    - `source`, `place`: which of the `sources` has the details of the best, and where.
    - `is_listed`: whether the selector wants the feature's offer.

    `stop` is all that may forbid a candidate here.
    """

    def __init__(
        self, nodes: NumberedNodes, encoding: Encoding, algorithm: Algorithm, rows_of: RowsOf
    ) -> None:
        self.nodes = nodes
        self.encoding = encoding
        self.algorithm = algorithm
        self.rows_of = rows_of
        stop = stop_of(algorithm)
        self.stop = stop if nodes.row_weight is None else stop | NoSlivers()
        shape = len(nodes), len(encoding.columns)
        self.score = np.full(shape, -np.inf)
        self.tried = np.full(shape, -1)
        self.source = np.zeros(shape, np.int64)
        self.place = np.empty(shape, np.int64)
        self.sources: list[Source] = []
        self.is_listed = np.ones(shape, bool)
        self._charges = [is_charged(algorithm, each) for each in _splitters(algorithm)]

    def by_splitter(self, features: Ints) -> Iterator[tuple[Splitter, Ints]]:
        """Some features, grouped by the splitter that the algorithm has for them."""
        for role, splitter in enumerate(_splitters(self.algorithm) if len(features) else ()):
            if len(own := features[self.encoding.role[features] == role]):
                yield splitter, own

    def record(self, best: "BestCandidates") -> None:
        """Take over the result of a search of some histograms."""
        pairs = best.pairs
        self.tried[pairs.node, pairs.feature] = best.tried
        for score, pair, tables, tests in best.blocks:  # A later block has the better candidate.
            splits = Splits(tables, pairs, pair, best.raw_source(pair, tests.take))
            source = _Block(self.place, tests, splits)
            self.add_offers(pairs.node[pair], pairs.feature[pair], score, source)

    def add_offers(
        self, node: Ints, feature: Ints, score: Floats, source: Source, tried: Ints | None = None
    ) -> None:
        """Note the best candidates of some pairs, which their `source` has in this order."""
        cell = node * self.score.shape[1] + feature
        self.score.ravel()[cell] = score
        self.place.ravel()[cell] = np.arange(len(cell))
        if self.sources:  # Every offer starts out with the first source.
            self.source.ravel()[cell] = len(self.sources)
        if tried is not None:
            self.tried.ravel()[cell] = tried
        self.sources.append(source)

    def by_source(self, node: Ints, feature: Ints) -> list[tuple[Ints, Source]]:
        """Some offers, as the positions among them of those that each source has."""
        if len(self.sources) == 1:
            return [(np.arange(len(node)), self.sources[0])]
        source = self.source[node, feature]
        return [(some, self.sources[source[some[0]]]) for some in groups(source)]

    def tests(self, node: Ints, feature: Ints) -> CodedTests:
        """The tests of some offers, in the order in which they are asked for."""
        parts = self.by_source(node, feature)
        tests = CodedTests.join([source.tests(node[some], feature[some]) for some, source in parts])
        if len(parts) == 1:
            return tests
        return tests.take(np.concatenate([some for some, _ in parts]).argsort())

    def final_offers(self) -> Offers:
        """The final score and gain of each feature's best candidate.

        Candidates may have been ranked by their gain alone, and a cut may still have to pay for
        its choice. Then the criterion scores the best of each feature once more.
        """
        criterion = self.algorithm.criterion
        if not any(self._charges) and criterion.gain is criterion:
            return Offers(self.nodes, self.score.view(), self.score.view())
        score = self.score.copy()
        gain = self.score.copy()
        is_made = score > -np.inf
        pays = np.take(self._charges, self.encoding.role)

        for cells, splits in self.best_splits(is_made & pays):
            gain[cells] = ask_scores(criterion.gain, splits)
            splits = evolve(splits, gain=gain[cells], gain_by=criterion.gain)
            score[cells] = ask_scores(criterion, splits)
        if criterion.gain is not criterion:
            for cells, splits in self.best_splits(is_made & ~pays):
                gain[cells] = ask_scores(criterion.gain, splits)
        return Offers(self.nodes, score, np.where(score > -np.inf, gain, -np.inf))

    def best_splits(self, wanted: Bools) -> Iterator[tuple[tuple[Ints, Ints], Splits]]:
        """The best candidates of some pairs, in batches, with the `charge` of those that pay it."""
        pays = np.take(self._charges, self.encoding.role)
        for cells, splits in self._splits(wanted & pays):
            cases = (self.nodes.weight / self.nodes.case_weight)[cells[0]]
            yield cells, evolve(splits, charge=np.log2(self.tried[cells]) / cases)
        yield from self._splits(wanted & ~pays)

    def _splits(self, wanted: Bools) -> Iterator[tuple[tuple[Ints, Ints], Splits]]:
        node, feature = np.ascontiguousarray(wanted.nonzero())
        for some, source in self.by_source(node, feature) if len(node) else ():
            cells = node[some], feature[some]
            yield cells, source.splits(*cells)


class BestCandidates:
    """The running best of the candidates of some histograms. One thread has it to itself."""

    def __init__(self, search: Search, histograms: Histograms, criterion: Criterion) -> None:
        known, missing = histograms.known, histograms.missing
        bins = histograms.sizes()
        if search.algorithm.missing.placement == "aside":
            placed, aside = known, missing
        else:
            placed, aside = known + missing, np.zeros_like(missing)
            bins += missing[:, WEIGHT] > 0
        self.pairs = Pairs(search.nodes, histograms.node, histograms.feature, placed, aside, bins)
        self.tried = np.full(len(histograms), -1)
        self.blocks: list[tuple[Floats, Ints, Floats, CodedTests]] = []
        self._rows_of = search.rows_of if criterion.raw else None
        self._tolerance = search.nodes.tolerance[histograms.node]
        self._bar = np.full(len(histograms), -np.inf)

    def as_splits(self, candidates: Candidates) -> Splits:
        """The candidates as policies see them."""
        pair = candidates.pair
        raw = self.raw_source(pair, candidates.tests)
        return Splits(candidates.tables.view(), self.pairs, pair.view(), raw)

    def update(self, candidates: Candidates, scores: Floats) -> None:
        """Keep the candidates that are better than any before them of the same histogram."""
        pair = candidates.pair
        scores = np.ascontiguousarray(scores)
        best = _running_argmax(pair, scores, self._tolerance, self._bar, self.tried)
        if len(best):
            tests = candidates.tests(best)
            self.blocks.append((scores[best], pair[best], candidates.tables[best], tests))

    def raw_source(self, pair: Ints, tests: Callable[[Ints], CodedTests]) -> RawSource | None:
        return raw_source(self._rows_of, self.pairs, pair, tests)


@frozen(eq=False)
class _Block:
    """The best candidates of one block. `place` is the search's own grid."""

    place: Ints
    all_tests: CodedTests
    all_splits: Splits

    def tests(self, node: Ints, feature: Ints) -> CodedTests:
        return self.all_tests.take(self.place[node, feature])

    def splits(self, node: Ints, feature: Ints) -> Splits:
        return self.all_splits.take(self.place[node, feature])


def is_charged(algorithm: Algorithm, splitter: Splitter) -> bool:
    """Whether the criterion is told the charge for the choice of this splitter's offers."""
    if splitter.by_gain:
        return True
    if not algorithm.criterion.pays_for_cuts:
        return False
    return splitter == algorithm.numeric or "categorical" not in splitter.fits


def _splitters(algorithm: Algorithm) -> tuple[Splitter, Splitter, Splitter]:
    """In the order of `Encoding.role`."""
    return algorithm.numeric, algorithm.categorical, algorithm.ordered


def raw_source(
    rows_of: RowsOf | None, pairs: Pairs, pair: Ints, tests: Callable[[Ints], CodedTests]
) -> RawSource | None:
    """What `splits.raw()` reads, for candidates with these `tests`. It is `None` without rows."""
    return rows_of and partial(_raw_rows, rows_of, pairs, pair, tests)


def _raw_rows(
    rows_of: RowsOf, pairs: Pairs, pair: Ints, tests: Callable[[Ints], CodedTests], chosen: Ints
) -> Iterator[RawRows]:
    for same in np.split(chosen, np.flatnonzero(np.diff(pair[chosen])) + 1):
        own = pair[same[0]]
        rows, codes = rows_of(pairs.node[own], pairs.feature[own])
        at_once = max(1, _RAW_CELLS // len(codes))
        for first in range(0, len(same), at_once):
            yield evolve(rows, branch=tests(same[first : first + at_once]).branch_of(codes))


@kernel
def _running_argmax(
    pair: Ints, scores: Floats, tolerance: Floats, bar: Floats, tried: Ints
) -> Ints:
    """The last candidate of each pair that clears its `bar`, which each such candidate raises.

    Also counts as `tried` the candidates that are not -inf.
    """
    found = np.empty(len(pair), np.int64)
    count = i = 0
    while i < len(pair):
        current = pair[i]
        needed = bar[current]
        best = -1
        admissible = 0
        while i < len(pair) and pair[i & INDEX] == current:
            score = scores[i & INDEX]
            admissible += int(score > -np.inf)
            if score > needed:
                best = i
                needed = to_beat(score, tolerance[current])
            i += 1
        bar[current] = needed
        tried[current] = max(tried[current], 0) + admissible
        found[count] = best
        count += int(best >= 0)
    return found[:count].copy()
