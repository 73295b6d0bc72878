"""All that policies are shown of some rows. No other file of the kit builds such a view."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from attrs import astuple, evolve

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import (
    Branches,
    Criterion,
    Cuts,
    Histogram,
    Nodes,
    Offers,
    RawRows,
    Rows,
    Splits,
    Surrogates,
)
from treealgo.contracts.nodes import Roots
from treealgo.contracts.splits import Pairs
from treealgo.contracts.statistic import STATS, dense, is_opaque
from treealgo.model.schema import Name
from treealgo.rounding import TIE
from treealgo.testing.plain.features import Feature
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.weighing import alter_priors

_KEY_STEP = 0x9E3779B97F4A7C15


@lru_cache(maxsize=8)
def as_node(rows: Subset) -> Nodes:
    """A batch of one node."""
    algorithm = rows.algorithm
    sample = rows.sample
    everything = evolve(rows, row=np.arange(len(sample)), weight=sample.weights)
    table = _measure(rows).sum(0)[None]
    _, risk = rows.predict()
    impurity = (
        [risk / rows.weight.sum()] if rows.describe() else algorithm.criterion.impurity(table)
    )
    key = 1
    for branch in rows.path:
        key = (key * _KEY_STEP + branch + 1) % 2**64
    node = Nodes(
        Roots.of(
            [sample.schema], [len(sample)], [float(sample.weights.sum())], [everything.predict()[1]]
        ),
        tree=np.array([0]),
        tables=table,
        counts=np.array([rows.counts]),
        risk=np.array([risk]),
        impurity=np.array([np.nan] if impurity is None else impurity, float),
        pure=np.array([_is_pure(rows)]),
        tolerance=np.array([algorithm.tolerance], float),
        depth=np.array([len(rows.path)]),
        key=np.array([key], np.uint64),
        magnitudes=np.abs(_measure(rows)[:, STATS]).sum(0)[None],
        mean=None if sample.schema.classes else np.array([rows.mean]),
        squared_error=None
        if sample.schema.classes
        else np.array([rows.weight @ (rows.y - rows.mean) ** 2]),
        adjusted_counts=sample.schema.costs.adjusted(np.array([rows.counts])),
        lineage=None,
        place=np.array([0]),
    )
    scale = np.fmax(algorithm.criterion.scale(node), 0) if rows.features else 0
    return evolve(node, tolerance=node.tolerance + TIE * scale)


def as_nodes(subsets: Sequence[Subset]) -> Nodes:
    nodes = [as_node(rows) for rows in subsets]
    if len(nodes) == 1:
        return nodes[0]
    roots, *arrays = zip(*(astuple(node, recurse=False) for node in nodes), strict=True)
    joined: list[Any] = [None if each[0] is None else np.concatenate(each) for each in arrays]
    return Nodes(roots[0], *joined)


def as_splits(candidates: Sequence[Candidate], **known: Any) -> Splits:
    """Candidates with equally many branches. Their `charge`, `score` and `gain` may be `known`."""
    subsets = list(dict.fromkeys(each.rows for each in candidates))
    names = list(subsets[0].features)
    # The table of the rows that are set aside comes first, and then one for each branch.
    numbers = np.arange(-1, candidates[0].branches)[:, None]
    sums = np.concatenate(
        [
            (np.array([each.branch for each in some])[:, None] == numbers) @ _measure(rows)
            for rows, some in groupby(candidates, lambda each: each.rows)
        ]
    )
    tables = sums[:, 1:].copy()

    def raw(chosen: Ints) -> Iterator[RawRows]:
        asked = (candidates[each] for each in chosen)
        for (rows, _), some in groupby(asked, lambda each: (each.rows, each.feature)):
            order = rows.y.argsort()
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


def as_offers(rows: Subset, score: Sequence[float], gain: Sequence[float]) -> Offers:
    return Offers(as_node(rows), np.array([score]), np.array([gain]))


def as_histogram(rows: Subset, name: Name, criterion: Criterion) -> Histogram:
    feature = rows.features[name]
    bins = np.array(rows.bins[name])
    tables = (bins[:, None] == rows.bin(name)) @ _measure(rows)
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
    tables = (np.unique(part[part >= 0])[:, None] == part) @ _measure(rows)
    return rows.algorithm.criterion.statistic.orders(tables)


def _is_pure(rows: Subset) -> bool:
    criterion = rows.algorithm.criterion
    statistic = criterion.statistic
    seen = [_vectors(rows)] if is_opaque(statistic) or statistic.side else [rows.y]
    if criterion.raw:
        seen += [rows.y, *(rows.sample.side[name].values[rows.row] for name in statistic.side)]
    return all((each == each[0]).all() for each in seen)


def _vectors(rows: Subset) -> Floats:
    """The statistic of each row."""
    count = len(rows.row)
    centre = None if rows.sample.schema.classes else np.full(count, rows.mean)
    shown = Rows(rows.y, rows.sample, rows.row.view(), centre)
    return dense(rows.algorithm.criterion.statistic.measure(shown), count)


@lru_cache(maxsize=8)
def _measure(rows: Subset) -> Floats:
    """What each row adds to a table: its statistic times its weight, its weight, and 1."""
    count = len(rows.row)
    stats = _vectors(rows)
    weight = rows.weight * alter_priors(rows.sample)[rows.row]
    return np.column_stack([stats * weight[:, None], rows.weight, np.ones(count)])


@lru_cache(maxsize=8)
def _count_bins(rows: Subset, name: Name) -> int:
    """Missing values count as one bin, unless they are set aside."""
    are_placed = rows.algorithm.missing.placement != "aside" and -1 in rows.bin(name)
    return len(rows.bins[name]) + are_placed
