"""Describing nodes afresh, by the rows that reach them now."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, fields

from treealgo.arrays import Floats, Ints, offsets
from treealgo.contracts import Criterion
from treealgo.criteria import gini, squared_error
from treealgo.data.sample import Sample
from treealgo.engine.census import Census
from treealgo.engine.entries import Entries
from treealgo.engine.totals import altered_priors, tally
from treealgo.model.nodes import AnyNode, Leaf, Node
from treealgo.prediction.sending import Ends

# The fields that a leaf and a fork share.
Summary: TypeAlias = tuple[Any, ...]

_FIELDS = tuple(each.name for each in fields(Node))
_rows_seen = itemgetter("rows", "counts", "risk")
_BATCH_PIECES = 2**20


def summaries(
    sample: Sample, criterion: Criterion | None, ends: Ends, nodes: Sequence[int]
) -> dict[int, Summary]:
    """Those of these nodes that some row reaches. Without a criterion they get no impurity."""
    schema, costs = sample.schema, sample.schema.costs
    factors = altered_priors(costs, class_totals(sample)) if costs.alter_priors else None
    judge = criterion or (gini if schema.classes else squared_error)
    found: dict[int, Summary] = {}
    for numbers, entries in _batches(ends, np.array(nodes, np.int64)):
        totals, _ = tally(sample, entries, judge, factors)
        if criterion is None:
            totals = evolve(totals, impurity=totals.impurity * np.nan)
        found.update(zip(numbers.tolist(), totals.summaries(schema), strict=True))
    return found


def class_totals(sample: Sample) -> Floats:
    return Census.of(sample, Entries.root(sample)).sums.total().ravel()


def unreached(parent: Summary) -> Summary:
    """The summary of a node that no row reaches. It predicts as its parent does."""
    prediction, _, _, counts, _, _, stats = parent
    return prediction, 0, 0.0, (0.0,) * len(counts), 0.0, None, (0.0,) * len(stats)


def described(node: AnyNode, summary: Summary, reason: str) -> AnyNode:
    """The node with this summary, or the very same node if it has that already.

    Why a leaf stopped says nothing of other rows, so a leaf that has those gets a new `reason`.
    """
    changes = dict(zip(_FIELDS, summary, strict=True))
    same = all(getattr(node, name) == value for name, value in changes.items())
    if isinstance(node, Leaf) and (node.rows, node.counts, node.risk) != _rows_seen(changes):
        changes["reason"] = reason if changes["rows"] else "empty"
    return node if same else evolve(node, **changes)


def _batches(ends: Ends, nodes: Ints) -> Iterator[tuple[Ints, Entries]]:
    begin, end = ends.through(nodes)
    nodes, begin, end = nodes[begin < end], begin[begin < end], end[begin < end]
    batch = (end - begin).cumsum() // _BATCH_PIECES
    for a, b in pairwise(np.flatnonzero(np.diff(batch, prepend=-1, append=-1))):
        rows, weights = zip(*map(ends.between, begin[a:b], end[a:b]), strict=True)
        start = offsets(np.array([len(some) for some in rows]))
        yield nodes[a:b], Entries(np.concatenate(rows, dtype=np.int32), np.hstack(weights), start)
