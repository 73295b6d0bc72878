"""What is known of nodes before any search: their sums, risks and impurities."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, read_only
from treealgo.contracts import Criterion, Statistic
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.statistic import (
    STATS,
    WEIGHT,
    Magnitudes,
    as_tables,
    classes,
    is_opaque,
    moments,
)
from treealgo.data.sample import Sample
from treealgo.engine.costs import Priors
from treealgo.engine.entries import Entries, WeightedTerms, measure
from treealgo.engine.sums import Sums


@frozen(eq=False)
class TargetSums:
    """Each node's number of `rows`, and as `sums` the weight of each class.

    For regression the sums are Σw and Σw·y, and `span` has the lowest and the highest targets.
    Those of different shards of the rows add up with `+`.
    """

    rows: Ints
    sums: Sums
    span: tuple[Floats, Floats] | None

    @classmethod
    def of(cls, entries: Entries, y: Array, classes: int) -> "TargetSums":
        """`y` has the target of each entry."""
        rows = entries.sizes()
        weight = entries.weight
        if classes:
            return cls(rows, Sums.of(entries.start, y, weight[:, None], classes), None)
        values = np.stack([weight, weight * y], 1)
        sums = Sums.of(entries.start, np.zeros(len(y), np.int32), values, 2)
        lowest = np.full(len(rows), np.inf)
        highest = np.full(len(rows), -np.inf)
        has_rows = rows > 0  # In a shard, a node may have none.
        begin = entries.start[:-1][has_rows]
        lowest[has_rows] = np.minimum.reduceat(y, begin)
        highest[has_rows] = np.maximum.reduceat(y, begin)
        return cls(rows, sums, (lowest, highest))

    def __add__(self, other: "TargetSums") -> "TargetSums":
        span = None
        if self.span and other.span:
            span = np.minimum(self.span[0], other.span[0]), np.maximum(self.span[1], other.span[1])
        return TargetSums(self.rows + other.rows, self.sums + other.sums, span)

    def weight(self) -> Floats:
        sums = self.sums.total()
        weight: Floats = sums.sum(1) if self.span is None else sums[:, 0]
        return weight

    def means(self) -> Floats | None:
        """For regression, each node's mean target. Rounding cannot take it outside its span."""
        if self.span is None:
            return None
        weight, total = self.sums.total().T
        means: Floats = np.clip(total / weight, *self.span)
        return means


@frozen(eq=False)
class NodeStatistics:
    """The arrays of `contracts.Nodes` that come from the rows, and each node's `prediction`.

    That is a position among the classes, or a number.
    """

    tables: Floats
    counts: Floats
    prediction: Array
    risk: Floats
    impurity: Floats
    pure: Bools
    magnitudes: Floats | None


def summarise(
    sample: Sample, entries: Entries, criterion: Criterion, priors: Priors
) -> tuple[NodeStatistics, WeightedTerms]:
    """The statistics of some nodes, none of them empty, and the terms of their entries."""
    y = sample.y.take(entries.row)
    targets = TargetSums.of(entries, y, len(sample.schema.classes))
    means = targets.means()
    own = criterion.statistic
    terms = measure(own, sample, entries, y, means, priors.altered)

    def add_up(statistic: Statistic) -> Floats:
        of = terms if statistic is own else measure(statistic, sample, entries, y, means, None)
        return entries.add_up(of).total()

    statistics = statistics_from_sums(targets, add_up, criterion, priors)
    if criterion.raw and means is not None:
        statistics = _described_by(criterion, statistics, entries, y)
    return statistics, terms


def statistics_from_sums(
    targets: TargetSums, add_up: Callable[[Statistic], Floats], criterion: Criterion, priors: Priors
) -> NodeStatistics:
    """The statistics of nodes whose rows may lie anywhere. `add_up` sums a statistic at each."""
    statistic = criterion.statistic
    weight = targets.weight()
    prediction: Array | None
    if targets.span is None:
        counts = targets.sums.total()
        stats = counts if statistic is classes and priors.altered is None else add_up(statistic)
        pure = (counts > 0).sum(1) == 1
        prediction, risk = priors.decide(counts)
    else:
        counts = np.zeros((len(weight), 0))
        stats = add_up(statistic)
        pure = np.equal(*targets.span)
        prediction = targets.means()
        _, deviation, squares = (stats if statistic == moments else add_up(moments)).T
        risk = np.maximum(squares - deviation * (deviation / weight), 0)
    assert prediction is not None

    tables = read_only(as_tables(stats, weight, targets.rows))
    if stats is counts:  # With many classes, a second copy would be half of the memory.
        counts = tables[:, STATS]
    with naming_errors(criterion):
        impurity = criterion.impurity(tables)
    impurity = np.full(len(tables), np.nan) if impurity is None else np.array(impurity, float)
    magnitudes = add_up(Magnitudes(statistic)) if is_opaque(statistic) else None
    return NodeStatistics(tables, counts, prediction, risk, impurity, pure, magnitudes)


def _described_by(
    criterion: Criterion, statistics: NodeStatistics, entries: Entries, y: Array
) -> NodeStatistics:
    """With the prediction and the risk that a raw criterion gives each node, if it does."""
    y = read_only(y)
    weights = read_only(entries.weight)
    with naming_errors(criterion):
        own = [criterion.describe(y[a:b], weights[a:b]) for a, b in pairwise(entries.start)]
    if None in own:
        return statistics
    prediction, risk = np.array(own, float).T.copy()
    impurity = risk / statistics.tables[:, WEIGHT]
    return evolve(statistics, prediction=prediction, risk=risk, impurity=impurity)
