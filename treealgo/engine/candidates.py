"""The candidates that a splitter proposes, in blocks.

Any splitter can be asked for its `groupings` of one histogram after another. The other functions
here give the same candidates as the built-in splitters do, for many histograms at once.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import frozen
from toolz import groupby

from treealgo.arrays import Bools, Floats, Ints, groups, read_only
from treealgo.contracts import Criterion, Histogram, Ranges, Splitter
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.splitter import ask_cut_points, ask_groupings
from treealgo.engine.coded_tests import CodedTests
from treealgo.engine.codes import NUMERIC, ORDERED, Encoding
from treealgo.engine.histograms import (
    BLOCK,
    Candidates,
    Histograms,
    sums_at_limits,
    sums_either_side,
)
from treealgo.engine.nodes import NumberedNodes
from treealgo.model.schema import code_of
from treealgo.splitters import multiway, one_vs_rest, subsets, threshold
from treealgo.splitters.cuts import are_apart
from treealgo.splitters.levels import gray_code, most_levels_unsorted, sorted_levels


@frozen(eq=False)
class Request:
    """Some histograms to split, at some `nodes`, and the criterion that will score them."""

    histograms: Histograms
    nodes: NumberedNodes
    encoding: Encoding
    criterion: Criterion

    def histogram(self, pair: int) -> Histogram:
        """One histogram, as its own tree would see it."""
        feature = int(self.histograms.feature[pair])
        node = int(self.histograms.node[pair])
        schema = self.encoding.schemas[self.nodes.tree[node]]
        column = schema.features[feature]
        bins = slice(self.histograms.start[pair], self.histograms.start[pair + 1])
        codes = self.histograms.codes[bins]
        if column is self.encoding.columns[feature]:
            codebook = self.encoding.codebooks[feature]
            lowest, highest = codebook.lowest(codes), codebook.highest(codes)
        else:
            levels = self.encoding.columns[feature].levels
            lowest = highest = np.array([code_of(column, levels[code]) for code in codes])
        tables = self.histograms.tables[bins]
        case_weight = schema.costs.case_weight
        return Histogram(
            column, tables, lowest, highest, self.criterion, case_weight, feature, self.nodes, node
        )


def from_groupings(splitter: Splitter, request: Request) -> Iterator[Candidates]:
    histograms = request.histograms
    for pair in np.flatnonzero(histograms.sizes() > 1).tolist():
        histogram = request.histogram(pair)
        groupings = ask_groupings(splitter, histogram)
        for branches, alike in groupby(lambda branch: branch.max() + 1, groupings).items():
            if branches > 1:
                yield _grouped(histograms, pair, histogram.tables, np.array(alike), branches)


def _grouped(
    histograms: Histograms, pair: int, bins: Floats, branch: Ints, branches: int
) -> Candidates:
    """`branch` has that of each bin under each candidate."""
    tables = np.zeros((len(branch), branches, bins.shape[1]))
    np.add.at(tables, (np.arange(len(branch))[:, None], branch), bins)
    pairs = np.full(len(branch), pair)
    return Candidates(pairs, tables, lambda i: histograms.tests(pairs[i], branch[i].ravel()))


def of_threshold(splitter: threshold, request: Request) -> Iterator[Candidates]:
    histograms = request.histograms
    if splitter.min_gap >= 1 and request.encoding.role[histograms.feature[0]] == ORDERED:
        return from_groupings(splitter, request)  # Each tree has its own distances between levels.
    cuts = histograms.cuts()
    if not splitter.min_gap or not len(cuts):
        return cuts.blocks()
    below = np.arange(len(cuts)) + cuts.pair
    feature = histograms.feature[cuts.pair]
    is_kept = np.empty(len(cuts), bool)
    for some in groups(feature):
        codebook = request.encoding.codebooks[feature[some[0]]]
        low = codebook.highest(histograms.codes[below[some]])
        high = codebook.lowest(histograms.codes[below[some] + 1])
        is_kept[some] = are_apart(low, high, splitter.min_gap)
    return cuts.take(np.flatnonzero(is_kept)).blocks()


def of_cut_points(splitter: Splitter, request: Request) -> Iterator[Candidates]:
    histograms = request.histograms
    if request.encoding.role[histograms.feature[0]] != NUMERIC:
        return from_groupings(splitter, request)  # Each tree has its own positions for levels.
    if not len(pairs := np.flatnonzero(histograms.sizes() > 1)):
        return iter(())
    feature = histograms.feature[pairs]
    begin, end = histograms.start[pairs], histograms.start[pairs + 1]
    first_code, highest = request.encoding.highest_values
    _, lowest = request.encoding.lowest_values
    offset = first_code[feature]
    ranges = Ranges(
        request.nodes.take(histograms.node[pairs]),
        feature.view(),
        lowest[offset + histograms.codes[begin]],
        highest[offset + histograms.codes[end - 1]],
    )
    points = np.ascontiguousarray(ask_cut_points(splitter, ranges))
    # The test x < t is the test x <= u, where u is the float just under t.
    limits = np.nextafter(points, -np.inf) if splitter.strict else points
    tables, cell, above = sums_at_limits(
        histograms.tables, histograms.codes, begin, end, highest, offset, limits
    )
    of_range = cell // points.shape[1]

    def tests(chosen: Ints) -> CodedTests:
        codes = histograms.codes[above[chosen] - 1], histograms.codes[above[chosen]]
        cuts = CodedTests.cuts(feature[of_range[chosen]], *codes)
        return cuts._replace(point=points.ravel()[cell[chosen]])

    return Candidates(pairs[of_range], tables.transpose(2, 0, 1), tests).blocks()


def of_multiway(splitter: multiway, request: Request) -> Iterator[Candidates]:
    histograms = request.histograms

    def tests(pairs: Ints, levels: int, chosen: Ints) -> CodedTests:
        return histograms.tests(pairs[chosen], np.tile(np.arange(levels), len(chosen)))

    for pairs, bins in histograms.by_size(histograms.sizes() > 1):
        yield Candidates(pairs, histograms.tables[bins], partial(tests, pairs, bins.shape[1]))


def of_one_vs_rest(splitter: one_vs_rest, request: Request) -> Iterator[Candidates]:
    histograms = request.histograms
    sizes = histograms.sizes()
    pair = np.arange(len(histograms)).repeat(sizes)

    # The rest of a level is what lies above the cut after it, and below the cut before it.
    cuts = histograms.cuts()
    below = np.arange(len(cuts)) + cuts.pair
    rest = np.zeros_like(histograms.tables)
    rest[below] = cuts.tables[:, 1]
    rest[below + 1] += cuts.tables[:, 0]
    alone = np.flatnonzero(sizes[pair] > 1)

    def tests(chosen: Ints) -> CodedTests:
        pairs = pair[alone[chosen]]
        is_rest = histograms.bins(pairs) != alone[chosen].repeat(sizes[pairs])
        return histograms.tests(pairs, is_rest)

    tables = np.stack([histograms.tables[alone], rest[alone]], 1)
    return Candidates(pair[alone], tables, tests).blocks()


def of_subsets(splitter: subsets, request: Request) -> Iterator[Candidates]:
    histograms = request.histograms
    with naming_errors(request.criterion.statistic):
        keys = request.criterion.statistic.orders(read_only(histograms.tables))
    is_sorted = histograms.sizes() > most_levels_unsorted(splitter, request.criterion, keys)
    for pairs, bins in histograms.by_size(~is_sorted):
        yield from _every_grouping(histograms, pairs, bins)
    if is_sorted.any():
        for order in sorted_levels(keys, histograms.known, histograms.start):
            cuts = _cuts_in_order(histograms, order)
            yield from cuts.take(np.flatnonzero(is_sorted[cuts.pair])).blocks()


def _every_grouping(histograms: Histograms, pairs: Ints, bins: Ints) -> Iterator[Candidates]:
    """A product of matrices sums both sides of many groupings, for many histograms."""
    levels = bins.shape[1]
    width = histograms.tables.shape[1]
    in_a_block = max(1, BLOCK // (2 * width))
    end = 2 ** (levels - 1)

    def tests(some: Ints, in_second: Bools, chosen: Ints) -> CodedTests:
        pair, step = np.divmod(chosen, len(in_second))
        return histograms.tests(some[pair], in_second[step].ravel())

    for first_step in range(1, end, in_a_block):
        in_second = gray_code(np.arange(first_step, min(first_step + in_a_block, end)), levels)
        membership = np.stack([~in_second.T, in_second.T]).astype(float)
        at_once = max(1, in_a_block // len(in_second))
        for first in range(0, len(pairs), at_once):
            some = pairs[first : first + at_once]
            tables = histograms.tables[bins[first : first + at_once]]
            sides = tables.transpose(2, 0, 1).reshape(-1, levels) @ membership
            sides = sides.reshape(2, width, -1).transpose(2, 0, 1)
            yield Candidates(some.repeat(len(in_second)), sides, partial(tests, some, in_second))


def _cuts_in_order(histograms: Histograms, order: Ints) -> Candidates:
    """Every cut between bins that are neighbours once `order` has sorted them."""
    tables, pair = sums_either_side(histograms.tables[order], histograms.start)

    def tests(chosen: Ints) -> CodedTests:
        pairs = pair[chosen]
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        last_below = (chosen + pairs).repeat(histograms.sizes()[pairs])
        return histograms.tests(pairs, rank[histograms.bins(pairs)] > last_below)

    return Candidates(pair, tables.transpose(2, 0, 1), tests)
