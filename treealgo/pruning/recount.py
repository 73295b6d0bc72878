"""Describing nodes afresh, by the rows that reach them now, as growth would have described them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from attrs import evolve

from treealgo.arrays import Array, Bools, Floats, Ints, offsets
from treealgo.contracts import Criterion
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.criteria import gini, squared_error
from treealgo.data.sample import Sample
from treealgo.engine.costs import Priors, altered_priors
from treealgo.engine.entries import Entries
from treealgo.engine.statistics import summarise
from treealgo.engine.table import TrainingSets
from treealgo.model.arrays import objects
from treealgo.model.reasons import EMPTY
from treealgo.model.schema import Costs
from treealgo.model.tree import Tree, derived, node_arrays, parents, with_arrays
from treealgo.prediction.sending import Ends, send_down

_BATCH_PIECES = 2**20


def recount(
    tree: Tree, sample: Sample, criterion: Criterion | None, wanted: Bools, reason: str
) -> Tree:
    """The tree with the `wanted` nodes described by the rows of the sample that reach them.

    Without a criterion they get no impurity. A node that no row reaches predicts as its parent
    does. Why a leaf stopped says nothing of other rows, so a leaf that has those gets the `reason`.
    """
    old = node_arrays(tree)
    nodes = np.flatnonzero(wanted)
    ends = send_down(tree, sample, learning=True)
    is_reached = np.less(*ends.through(nodes))
    fresh = {}
    for name, values in _figures(sample, criterion, ends, nodes[is_reached]).items():
        blank = np.nan if name == "impurity" else 0
        figures = np.full((len(nodes), *values.shape[1:]), blank, values.dtype)
        figures[is_reached] = values
        if name == "prediction" and old.prediction.dtype == object and tree.classes:
            figures = objects(tree.classes)[figures]
        fresh[name] = _overwritten(getattr(old, name), nodes, figures)
    for node in nodes[~is_reached]:  # Parents come first, so theirs is already settled.
        fresh["prediction"][node] = fresh["prediction"][derived(tree, parents)[node]]

    changed = (fresh["rows"] != old.rows) | (fresh["risk"] != old.risk)
    if fresh["counts"].shape == old.counts.shape:
        changed |= (fresh["counts"] != old.counts).reshape(len(old), -1).any(1)
    reasons = old.reason.copy()
    reasons[old.is_leaf & changed] = reason
    reasons[old.is_leaf & changed & (fresh["rows"] == 0)] = EMPTY
    return with_arrays(tree, evolve(old, **fresh, reason=reasons))


def class_totals(sample: Sample) -> Floats:
    """The weight of each class."""
    return TrainingSets.of(sample).target_sums().sums.total().ravel()


def class_factors(costs: Costs, counts: Floats) -> Floats:
    """The factor of each class in the choice of splits, given the classes' training weights."""
    factors = altered_priors(costs, counts)
    return np.ones(len(counts)) if factors is None else factors


def _figures(
    sample: Sample, criterion: Criterion | None, ends: Ends, nodes: Ints
) -> dict[str, Array]:
    """The fields of `NodeArrays` that leaves and forks share, for some nodes that have rows."""
    priors = Priors.of([sample.schema], lambda: class_totals(sample)[None])
    judge = criterion or (gini if sample.schema.classes else squared_error)
    parts = [summarise(sample, rows, judge, priors)[0] for rows in _batches(ends, nodes)]

    def joined(name: str) -> Array:
        return np.concatenate([getattr(part, name) for part in parts])

    tables = joined("tables")
    return {
        "prediction": joined("prediction"),
        "rows": tables[:, ROWS].astype(np.int64),
        "weight": tables[:, WEIGHT],
        "counts": joined("counts"),
        "risk": joined("risk"),
        "impurity": np.full(len(nodes), np.nan) if criterion is None else joined("impurity"),
        "stats": tables[:, STATS],
    }


def _batches(ends: Ends, nodes: Ints) -> Iterator[Entries]:
    """The rows at each of the nodes, a bounded number of them at a time."""
    begin, end = ends.through(nodes)
    batch = (end - begin).cumsum() // _BATCH_PIECES
    for a, b in pairwise(np.flatnonzero(np.diff(batch, prepend=-1, append=-1))):
        rows, weights = zip(*map(ends.between, begin[a:b], end[a:b]), strict=True)
        start = offsets(np.array([len(some) for some in rows]))
        yield Entries(np.concatenate(rows, dtype=np.int32), np.hstack(weights), start)


def _overwritten(old: Array, nodes: Ints, new: Array) -> Array:
    """A copy of a field with new values at some nodes."""
    if len(nodes) == len(old) and old.shape != new.shape:
        return new
    if old.shape[1:] != new.shape[1:]:  # Another statistic made the old sums.
        old = objects(map(tuple, old.tolist()))
        new = objects(map(tuple, new.tolist()))
    result = old.copy()
    result[nodes] = new
    return result
