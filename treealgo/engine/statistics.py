"""What is known of nodes before any search: their sums, means and impurities."""

from collections.abc import Callable
from functools import partial

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints, read_only
from treealgo.contracts import Criterion, Statistic
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.statistic import STATS, Magnitudes, as_tables, classes, is_opaque, moments
from treealgo.criteria.targets import SideBySide
from treealgo.data.sample import Sample
from treealgo.engine.costs import Priors
from treealgo.engine.entries import Entries, OverRows, WeightedTerms, as_rows, measure
from treealgo.engine.sums import Sums
from treealgo.model.targets import class_slices


@frozen(eq=False)
class Span:
    """The `lowest` and the `highest` of some figures at each node. Shards' add up with `+`."""

    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, entries: Entries, figures: Array) -> "Span":
        """`figures` has a number, or a row of them, for each entry."""
        has_rows = entries.sizes() > 0  # In a shard, a node may have none.
        lowest = np.full((len(has_rows), *figures.shape[1:]), np.inf)
        highest = -lowest
        begin = entries.start[:-1][has_rows]
        lowest[has_rows] = np.minimum.reduceat(figures, begin)
        highest[has_rows] = np.maximum.reduceat(figures, begin)
        return cls(lowest, highest)

    def __add__(self, other: "Span") -> "Span":
        return Span(np.minimum(self.lowest, other.lowest), np.maximum(self.highest, other.highest))

    def is_constant(self) -> Bools:
        is_constant: Bools = (self.lowest == self.highest).reshape(len(self.lowest), -1).all(1)
        return is_constant


@frozen(eq=False)
class TargetSums:
    """Each node's number of `rows`, and as `sums` the weight of each class.

    For regression the sums are Σw and then each target's Σw·y, and `span` is that of the targets.
    The sums that make up the weight are the first `in_weight`. Shards' add up with `+`.
    """

    rows: Ints
    sums: Sums
    span: Span | None
    in_weight: int

    @classmethod
    def of(cls, sample: Sample, entries: Entries, y: Array | None = None) -> "TargetSums":
        """`y` has the targets of each entry, if they are at hand."""
        y = sample.y.take(entries.row, 0) if y is None else y
        rows = entries.sizes()
        weight = entries.weight[:, None]
        if not (classes := len(sample.schema.classes)):
            values = np.hstack([weight, weight * (y[:, None] if y.ndim == 1 else y)])
            sums = Sums.of(entries.start, np.zeros(len(y), np.int32), values, values.shape[1])
            return cls(rows, sums, Span.of(entries, y), 1)
        if y.ndim == 1:
            return cls(rows, Sums.of(entries.start, y, weight, classes), None, classes)
        # Each entry counts once for each target.
        slices = class_slices(sample.schema.targets)
        slot = (y + [own.start for own in slices]).astype(np.int32).ravel()
        sums = Sums.of(entries.start * len(slices), slot, weight.repeat(len(slices), 0), classes)
        return cls(rows, sums, None, slices[0].stop)

    def __add__(self, other: "TargetSums") -> "TargetSums":
        span = self.span + other.span if self.span and other.span else None
        return TargetSums(self.rows + other.rows, self.sums + other.sums, span, self.in_weight)

    def weight(self) -> Floats:
        weight: Floats = self.sums.total()[:, : self.in_weight].sum(1)
        return weight

    def means(self) -> Floats | None:
        """For regression, each node's mean target. Rounding cannot take it outside its span."""
        if self.span is None:
            return None
        sums = self.sums.total()
        means = (sums[:, 1:] / sums[:, :1]).reshape(self.span.lowest.shape)
        clipped: Floats = np.clip(means, self.span.lowest, self.span.highest)
        return clipped


@frozen(eq=False)
class NodeStatistics:
    """The arrays of `contracts.Nodes` that come from the rows."""

    tables: Floats
    counts: Floats
    adjusted_counts: Floats | None
    mean: Floats | None
    squared_error: Floats | None
    impurity: Floats
    pure: Bools
    magnitudes: Floats | None

    @property
    def stats(self) -> Floats:
        return self.tables[:, STATS]


def summarise(
    sample: Sample, entries: Entries, criterion: Criterion, priors: Priors
) -> tuple[NodeStatistics, WeightedTerms]:
    """The statistics of some nodes, none of them empty, and the terms of their entries."""
    y = sample.y.take(entries.row, 0)
    targets = TargetSums.of(sample, entries, y)
    means = targets.means()
    own = criterion.statistic
    terms = measure(own, sample, entries, y, means, priors.altered)

    def add_up(statistic: Statistic) -> Floats:
        of = terms if statistic is own else measure(statistic, sample, entries, y, means, None)
        return entries.add_up(of).total()

    over_rows = in_memory(sample, entries)
    return statistics_from_sums(targets, add_up, over_rows, criterion, priors), terms


def in_memory(sample: Sample, entries: Entries) -> OverRows:
    return lambda step: step(sample, entries)


def statistics_from_sums(
    targets: TargetSums,
    add_up: Callable[[Statistic], Floats],
    over_rows: OverRows,
    criterion: Criterion,
    priors: Priors,
) -> NodeStatistics:
    """The statistics of nodes whose rows may lie anywhere. `add_up` sums a statistic at each."""
    statistic = criterion.statistic
    weight = targets.weight()
    mean = targets.means()
    squared_error = None
    if targets.span is None:
        counts = targets.sums.total()
        stats = counts if statistic is classes and priors.altered is None else add_up(statistic)
    else:
        assert mean is not None
        counts = np.zeros((len(weight), 0))
        stats = add_up(statistic)
        of_targets = moments if mean.ndim == 1 else SideBySide(moments)
        sums = stats if statistic == of_targets else add_up(of_targets)
        _, deviation, squares = sums.reshape(*mean.shape, 3).T
        squared_error = np.maximum(squares - deviation * (deviation / weight), 0).T

    tables = read_only(as_tables(stats, weight, targets.rows))
    if stats is counts:  # With many classes, a second copy would be half of the memory.
        counts = tables[:, STATS]
    with naming_errors(criterion):
        impurity = criterion.impurity(tables)
    return NodeStatistics(
        tables=tables,
        counts=counts,
        adjusted_counts=None if priors.adjusted is None else counts * priors.adjusted,
        mean=mean,
        squared_error=squared_error,
        impurity=np.full(len(tables), np.nan) if impurity is None else np.array(impurity, float),
        pure=_are_pure(targets, counts, mean, over_rows, criterion),
        magnitudes=add_up(Magnitudes(statistic)) if is_opaque(statistic) else None,
    )


def _are_pure(
    targets: TargetSums,
    counts: Floats,
    mean: Floats | None,
    over_rows: OverRows,
    criterion: Criterion,
) -> Bools:
    """Whether the criterion sees no difference between the rows of each node."""
    statistic = criterion.statistic
    if not (is_opaque(statistic) or statistic.side):  # It tells rows apart as their targets do.
        return targets.span.is_constant() if targets.span else (counts > 0).sum(1) == 1
    return over_rows(partial(_span_of_terms, statistic, mean, criterion.raw)).is_constant()


def _span_of_terms(
    statistic: Statistic, means: Floats | None, is_raw: bool, sample: Sample, entries: Entries
) -> Span:
    """A raw criterion also sees the targets and the side columns themselves."""
    rows = as_rows(sample, entries, sample.y.take(entries.row, 0), means)
    with naming_errors(statistic):
        terms = statistic.measure(rows)
    figures = [each for each in (terms.slot, terms.values) if each is not None]
    if is_raw:
        figures += [rows.y, *map(rows.side, statistic.side)]
    return Span.of(entries, np.column_stack(figures or [np.zeros(len(entries))]))
