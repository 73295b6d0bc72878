"""What is known of nodes before any search: their sums, predictions and risks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from struct import iter_unpack
from typing import Any

import numpy as np
from attrs import evolve, fields, frozen

from treealgo.arrays import Bools, Floats
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.policy import blaming
from treealgo.contracts.statistic import (
    ROWS,
    STATS,
    WEIGHT,
    Magnitudes,
    Statistic,
    classes,
    moments,
)
from treealgo.data.sample import Sample
from treealgo.engine.census import Census, measure
from treealgo.engine.entries import Amounts, Entries
from treealgo.model.schema import Costs, Schema

# Nodes are described about this many sums at a time, which bounds the copies that are made.
_BLOCK_SUMS = 2**21
# With more classes than this, most nodes have rows of only a few.
_MANY_SUMS = 128


@frozen(eq=False)
class Totals:
    """One entry for each node. `value` is the prediction of a regression, and NaN for classes.

    `magnitudes` has columns only for an opaque statistic: see `Nodes`.
    """

    tables: Floats
    counts: Floats
    value: Floats
    risk: Floats
    impurity: Floats
    pure: Bools
    magnitudes: Floats

    @classmethod
    def join(cls, parts: Sequence["Totals"]) -> "Totals":
        if len(parts) == 1:
            return parts[0]
        columns = ([getattr(part, each.name) for part in parts] for each in fields(cls))
        return cls(*map(np.concatenate, columns))

    @classmethod
    def in_blocks(cls, parts: Sequence["Totals"]) -> Iterator["Totals"]:
        """The nodes of all the parts in turn, joined as far as they stay few enough to copy."""
        block_of = np.cumsum([part.tables.size for part in parts]) // _BLOCK_SUMS
        for _, numbers in groupby(range(len(parts)), block_of.item):
            yield cls.join([parts[number] for number in numbers])

    def fields(self, schema: Schema) -> dict[str, Iterable[Any]]:
        """The fields that a leaf and a fork share, each with a value for every node."""
        predictions = self.value.tolist()
        if schema.classes:
            labels = schema.costs.labels(schema.costs.probabilities(self.counts))
            predictions = list(map(schema.classes.__getitem__, labels.tolist()))
        counts, stats = _tuples(self.counts), self.tables[:, STATS]
        return {
            "prediction": predictions,
            "rows": self.tables[:, ROWS].astype(int).tolist(),
            "weight": self.tables[:, WEIGHT].tolist(),
            "counts": counts,
            "risk": self.risk.tolist(),
            "impurity": [each if each == each else None for each in self.impurity.tolist()],
            "stats": counts if np.array_equal(stats, self.counts) else _tuples(stats),
        }

    def summaries(self, schema: Schema) -> Iterable[tuple[Any, ...]]:
        """For each node, the fields that a leaf and a fork share."""
        return zip(*self.fields(schema).values(), strict=True)


def _tuples(matrix: Floats) -> list[tuple[float, ...]]:
    """The rows. Equal ones share a tuple, as most small nodes can."""
    if not (width := matrix.shape[1]):
        return [()] * len(matrix)
    packed = np.ascontiguousarray(matrix).view(f"V{8 * width}").ravel().tolist()
    distinct = dict.fromkeys(packed)
    if width > _MANY_SUMS:
        rows: Iterable[tuple[float, ...]] = map(_sparse_tuple, distinct)
    else:
        rows = iter_unpack(f"{width}d", b"".join(distinct))
    tuples = dict(zip(distinct, rows, strict=True))
    return list(map(tuples.__getitem__, packed))


def _sparse_tuple(packed: bytes) -> tuple[float, ...]:
    """A tuple whose zeros are all one object, which takes a quarter of the memory."""
    values = np.frombuffer(packed)
    row = [0.0] * len(values)
    for place in np.flatnonzero(values).tolist():
        row[place] = values.item(place)
    return tuple(row)


def tally(
    sample: Sample, entries: Entries, criterion: Criterion, factors: Floats | None
) -> tuple[Totals, Amounts]:
    """The totals of some nodes, none of them empty, and the amounts of their entries.

    `factors` are the `altered_priors`.
    """
    entries = entries.with_targets(sample)
    census, statistic = Census.of(sample, entries), criterion.statistic
    amounts = measure(sample, entries, statistic, census.means(), factors)

    def sums(of: Statistic) -> Floats:
        return entries.sums(
            amounts if of is statistic else measure(sample, entries, of, census.means(), None)
        )

    totals = totals_of(census, sums, sample.schema, criterion, factors)
    if criterion.raw and not sample.schema.classes:
        totals = _described(totals, sample, entries, criterion)
    return totals, amounts


def totals_of(
    census: Census,
    sums: Callable[[Statistic], Floats],
    schema: Schema,
    criterion: Criterion,
    factors: Floats | None,
) -> Totals:
    """The totals of nodes whose rows may lie anywhere. `sums` adds up a statistic at each node."""
    counts, means, statistic = census.sums.total(), census.means(), criterion.statistic
    if means is None or census.span is None:
        stats = counts if statistic is classes and factors is None else sums(statistic)
        weight, pure = counts.sum(1), (counts > 0).sum(1) == 1
        means, risk = weight * np.nan, schema.costs.risks(counts)
    else:
        stats = sums(statistic)
        spread = stats if statistic == moments else sums(moments)
        weight, pure, counts = counts[:, 0], np.equal(*census.span), counts[:, :0]
        risk = np.maximum(spread[:, 2] - spread[:, 1] * (spread[:, 1] / weight), 0)
    tables = as_tables(stats, weight, census.rows)
    if stats is counts:  # With many classes, a second copy would be half of the memory.
        counts = tables[:, STATS]
    magnitudes = sums(Magnitudes(statistic)) if statistic.is_opaque else np.zeros((len(tables), 0))
    return Totals(tables, counts, means, risk, impurities(criterion, tables), pure, magnitudes)


def altered_priors(costs: Costs, counts: Floats) -> Floats | None:
    """The factor of each class in the choice of splits, given the training set's class weights.

    It is the class's prior over its share, times its row of the loss (Breiman et al., 4.4).
    """
    if costs.prior_factors is None and costs.loss is None:
        return None
    factors = costs.adjusted(np.ones(len(counts)))
    if costs.loss is not None:
        factors = factors * np.sum(costs.loss, axis=1)
    altered: Floats = factors * counts.sum() / (factors * counts).sum()
    return altered


def _described(totals: Totals, sample: Sample, entries: Entries, criterion: Criterion) -> Totals:
    y, bounds = entries.targets(sample), pairwise(entries.start)
    with blaming(criterion):
        own = [criterion.describe(y[a:b], entries.weight[a:b].copy()) for a, b in bounds]
    if None in own:
        return totals
    value, risk = np.array(own, float).T.copy()
    return evolve(totals, value=value, risk=risk, impurity=risk / totals.tables[:, WEIGHT])


def as_tables(stats: Floats, weight: Floats, rows: Any) -> Floats:
    tables = np.empty((len(stats), stats.shape[1] + 2))
    tables[:, STATS], tables[:, WEIGHT], tables[:, ROWS] = stats, weight, rows
    return tables


def impurities(criterion: Criterion, tables: Floats) -> Floats:
    with blaming(criterion):
        impurity = criterion.impurity(tables)
    return np.full(len(tables), np.nan) if impurity is None else np.asarray(impurity, float)
