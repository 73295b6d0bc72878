"""All that policies are shown of some rows, besides the nodes themselves."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.contracts import (
    Branches,
    Criterion,
    Cuts,
    Features,
    Histogram,
    Offers,
    Ranges,
    RawRows,
    Splits,
    Surrogates,
)
from treealgo.contracts.splits import Pairs
from treealgo.model.schema import Name
from treealgo.model.targets import by_target
from treealgo.testing.plain.features import Feature
from treealgo.testing.plain.nodes import as_node, as_nodes, measure
from treealgo.testing.plain.rows import Candidate, Subset


def as_splits(candidates: Sequence[Candidate], **known: Any) -> Splits:
    """Candidates with equally many branches. Their `charge`, `score` and `gain` may be `known`."""
    subsets = list(dict.fromkeys(each.rows for each in candidates))
    names = list(subsets[0].features)
    # The table of the rows that are set aside comes first, and then one for each branch.
    numbers = np.arange(-1, candidates[0].branches)[:, None]
    sums = np.concatenate(
        [
            (np.array([each.branch for each in some])[:, None] == numbers) @ measure(rows)
            for rows, some in groupby(candidates, lambda each: each.rows)
        ]
    )
    tables = sums[:, 1:].copy()

    def raw(chosen: Ints) -> Iterator[RawRows]:
        asked = (candidates[each] for each in chosen)
        for (rows, _), some in groupby(asked, lambda each: (each.rows, each.feature)):
            order = by_target(rows.y)[0].argsort()
            branch = np.array([each.branch[order] for each in some])
            yield RawRows(
                rows.y[order],
                rows.weight[order],
                branch,
                side=rows.sample.side,
                row=rows.row[order],
            )

    pairs = Pairs(
        nodes=as_nodes(subsets),
        node=np.array([subsets.index(each.rows) for each in candidates]),
        feature=np.array([names.index(each.feature) for each in candidates]),
        placed=tables.sum(1),
        aside=sums[:, 0].copy(),
        # A split that a law makes up may have more branches than its feature has values.
        bins=np.maximum([_count_bins(c.rows, c.feature) for c in candidates], tables.shape[1]),
    )
    arrays = {name: np.array(values, float) for name, values in known.items()}
    return Splits(
        tables,
        pairs,
        np.arange(len(candidates)),
        raw if subsets[0].algorithm.criterion.raw else None,
        **arrays,
    )


def as_features(subsets: Sequence[Subset]) -> Features:
    """Some nodes of one depth, as a selector sees them before the search."""

    def histograms(node: Ints, eligible: Bools) -> Iterator[tuple[int, int, Histogram]]:
        for feature, name in enumerate(subsets[0].features):
            for place, rows in enumerate(subsets[each] for each in node):
                if eligible[place, feature] and len(rows.bins[name]) > 1:
                    yield place, feature, as_histogram(rows, name, rows.algorithm.criterion)

    every = np.ones((len(subsets), len(subsets[0].features)), bool)
    return Features(as_nodes(subsets), every, np.arange(len(subsets)), histograms)


def as_offers(subsets: Sequence[Subset], score: Any, gain: Any) -> Offers:
    """`score` and `gain` have shape (nodes, features)."""
    return Offers(as_nodes(subsets), np.array(score, float), np.array(gain, float))


def as_range(rows: Subset, name: Name) -> Ranges:
    """The range of one feature at one node."""
    feature = rows.features[name]
    bins = rows.bins[name]
    position = np.array([list(rows.features).index(name)])
    lowest = feature.low[bins[:1]].astype(float)
    highest = feature.high[bins[-1:]].astype(float)
    return Ranges(as_node(rows), position, lowest, highest)


def as_histogram(rows: Subset, name: Name, criterion: Criterion) -> Histogram:
    feature = rows.features[name]
    bins = np.array(rows.bins[name])
    tables = (bins[:, None] == rows.bin(name)) @ measure(rows)
    case_weight = rows.sample.schema.costs.case_weight
    return Histogram(
        feature.column,
        tables,
        feature.low[bins],
        feature.high[bins],
        criterion,
        case_weight,
        list(rows.features).index(name),
        as_node(rows),
        0,
    )


def as_cut(feature: Feature, below: int, above: int) -> Cuts:
    """The one cut between these two bins."""

    def floor(points: Any) -> Array:
        values = feature.high[below:above]
        return values[[max(0, sum(value <= points[0] for value in values.tolist()) - 1)]]

    return Cuts(feature.column, feature.high[[below]], feature.low[[above]], floor)


def as_surrogate(has_order: bool, agreement: float, adjusted: float, dissent: float) -> Surrogates:
    return Surrogates(np.array([has_order]), *np.array([[agreement], [adjusted], [dissent]]))


def as_branches(weights: Any, sizes: Any) -> Branches:
    """The branches of one fork, from the weight and the number of rows of each."""
    return Branches(np.array([0, len(weights)]), np.array(weights, float), np.array(sizes, float))


def sorting_keys(rows: Subset, part: Ints) -> Floats:
    """The keys by which the statistic would sort some parts of the rows: (parts, keys)."""
    tables = (np.unique(part[part >= 0])[:, None] == part) @ measure(rows)
    return rows.algorithm.criterion.statistic.orders(tables)


@lru_cache(maxsize=8)
def _count_bins(rows: Subset, name: Name) -> int:
    """Missing values count as one bin, unless they are set aside."""
    are_placed = rows.algorithm.missing.placement != "aside" and -1 in rows.bin(name)
    return len(rows.bins[name]) + are_placed
