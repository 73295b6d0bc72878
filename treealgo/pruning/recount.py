"""Describing nodes afresh, by the rows that reach them now, as growth would have described them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from attrs import evolve

from treealgo.arrays import Array, Bools, Floats, Ints, objects
from treealgo.contracts import Criterion, LeafModel
from treealgo.contracts.statistic import ROWS, WEIGHT
from treealgo.criteria import gini, squared_error
from treealgo.criteria.targets import for_targets
from treealgo.data.sample import Sample
from treealgo.engine.costs import altered_priors
from treealgo.engine.generation import Generation
from treealgo.engine.replaying import describer, generations, with_kin
from treealgo.engine.table import TrainingSets
from treealgo.engine.values import Valuer
from treealgo.leaf_models.choosing import is_plain, own_leaf
from treealgo.model.reasons import EMPTY
from treealgo.model.schema import Costs
from treealgo.model.tree import Tree, derived, node_arrays, parents, with_arrays
from treealgo.prediction.sending import Ends, send_down

_BATCH_PIECES = 2**20


def recount(
    tree: Tree,
    sample: Sample,
    criterion: Criterion | None,
    leaf: LeafModel | None,
    wanted: Bools,
    reason: str,
) -> Tree:
    """The tree with the `wanted` nodes described by the rows of the sample that reach them.

    Without a criterion they get no impurity. A node that no row reaches predicts as its parent
    does. Why a leaf stopped says nothing of other rows, so a leaf that has those gets the `reason`.
    """
    old = node_arrays(tree)
    measure = for_targets(criterion or (gini if tree.classes else squared_error), sample)
    valuer = Valuer(leaf or own_leaf(measure), measure, sample.schema)
    ends = send_down(tree, sample, learning=True)
    with np.errstate(all="ignore"):
        if is_plain(valuer.leaf):
            described = list(_without_parents(sample, ends, measure, valuer, wanted))
        else:
            kin = with_kin(tree, wanted)
            seed = tree.algorithm.seed if tree.algorithm else 0
            described = list(generations(tree, sample, ends, measure, valuer, kin, seed))

    nodes = np.flatnonzero(wanted)
    numbers = np.concatenate([own for own, _ in described])
    is_wanted = wanted[numbers]
    parts = [_figures(generation, valuer) for _, generation in described]
    fresh = {}
    for name in parts[0]:
        values = np.concatenate([part[name] for part in parts])
        blank = np.nan if name == "impurity" or (name == "risk" and np.isnan(values[0])) else 0
        figures = np.full((len(nodes), *values.shape[1:]), blank, values.dtype)
        figures[nodes.searchsorted(numbers[is_wanted])] = values[is_wanted]
        if name == "prediction" and old.prediction.dtype == object and tree.classes:
            figures = objects(tree.classes)[figures]
        fresh[name] = _overwritten(getattr(old, name), nodes, figures, name)
    if criterion is None:
        fresh["impurity"][nodes] = np.nan
    for node in np.setdiff1d(nodes, numbers):  # Parents come first, so theirs is already settled.
        for name in ("prediction", "probabilities"):
            fresh[name][node] = fresh[name][derived(tree, parents)[node]]

    changed = (fresh["rows"] != old.rows) | ((fresh["risk"] != old.risk) & ~np.isnan(old.risk))
    if fresh["counts"].shape == old.counts.shape:
        changed |= (fresh["counts"] != old.counts).reshape(len(old), -1).any(1)
    reasons = old.reason.copy()
    reasons[old.is_leaf & changed] = reason
    reasons[old.is_leaf & changed & (fresh["rows"] == 0)] = EMPTY
    return valuer.finished(with_arrays(tree, evolve(old, **fresh, reason=reasons)))


def class_totals(sample: Sample) -> Floats:
    """The weight of each class."""
    return TrainingSets.of(sample).target_sums().sums.total().ravel()


def class_factors(costs: Costs, counts: Floats) -> Floats:
    """The factor of each class in the choice of splits, given the classes' training weights."""
    factors = altered_priors(costs, counts)
    return np.ones(len(counts)) if factors is None else factors


def _without_parents(
    sample: Sample, ends: Ends, criterion: Criterion, valuer: Valuer, wanted: Bools
) -> Iterator[tuple[Ints, Generation]]:
    """As `generations`, but quicker: nodes of any depth stand together, as if they were roots."""
    nodes = np.flatnonzero(wanted)
    nodes = nodes[np.less(*ends.through(nodes))]
    describe = describer(sample, ends, criterion, valuer)
    begin, end = ends.through(nodes)
    batch = (end - begin).cumsum() // _BATCH_PIECES
    for a, b in pairwise(np.flatnonzero(np.diff(batch, prepend=-1, append=-1))):
        yield nodes[a:b], describe(nodes[a:b], [0] * (b - a))


def _figures(generation: Generation, valuer: Valuer) -> dict[str, Array]:
    """The fields of `NodeArrays` that leaves and forks share."""
    statistics = generation.statistics
    return {
        "prediction": generation.prediction,
        "probabilities": valuer.own_probabilities(generation),
        "rows": statistics.tables[:, ROWS].astype(np.int64),
        "weight": statistics.tables[:, WEIGHT],
        "counts": statistics.counts,
        "risk": generation.risk,
        "impurity": generation.impurity,
        "stats": statistics.stats,
    }


def _overwritten(old: Array, nodes: Ints, new: Array, name: str) -> Array:
    """A copy of a field with new values at some nodes."""
    if len(nodes) == len(old):
        return new
    if name == "probabilities" and old.shape[1] != new.shape[1]:  # One side has none of its own.
        width = max(old.shape[1], new.shape[1])
        old, new = (
            each if each.size else np.full((len(each), width), np.nan) for each in (old, new)
        )
    elif old.shape[1:] != new.shape[1:]:  # Another statistic made the old sums.
        old = objects(map(tuple, old.tolist()))
        new = objects(map(tuple, new.tolist()))
    result = old.copy()
    result[nodes] = new
    return result
