"""Any criterion on several targets: it scores each apart, and the scores are averaged."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import LeafModel, Nodes, RawRows, Rows, Splits, Statistic, Terms
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.statistic import ROWS, WEIGHT, dense
from treealgo.criteria.composite import scale_of, score_of
from treealgo.data.sample import Sample
from treealgo.model.schema import Name
from treealgo.model.targets import class_slices


@frozen
class SideBySide(Statistic):
    """The sums of a statistic for each target in turn."""

    each: Statistic

    @property
    def task(self) -> Literal["classification", "regression"]:
        return self.each.task

    @property
    def side(self) -> tuple[Name, ...]:
        return self.each.side

    def measure(self, rows: Rows) -> Terms:
        values = np.hstack([dense(terms, len(rows.y)) for terms in self.of_targets(rows)])
        return Terms(values.shape[1], values=values)

    def of_targets(self, rows: Rows) -> Iterator[Terms]:
        for target in range(rows.y.shape[1]):
            with naming_errors(self.each):
                yield self.each.measure(rows._of_target(target))


@frozen
class EachTarget(Criterion):
    """The mean of a `criterion` over several targets, whose sums have these `widths`."""

    criterion: Criterion
    widths: tuple[int, ...]

    def __repr__(self) -> str:
        return f"{self.criterion!r} on several targets"

    @property
    def statistic(self) -> Statistic:
        return SideBySide(self.criterion.statistic)

    @cached_property
    def gain(self) -> Criterion:
        gain = self.criterion.gain
        return self if gain is self.criterion else evolve(self, criterion=gain)

    @property
    def raw(self) -> bool:
        return self.criterion.raw

    @property
    def pays_for_cuts(self) -> bool:
        return self.criterion.pays_for_cuts

    @property
    def leaf(self) -> LeafModel | None:
        return self.criterion.leaf

    def score(self, splits: Splits) -> Floats:
        return _mean([score_of(self.criterion, self._splits(splits, t)) for t in self._targets])

    def impurity(self, tables: Floats) -> Floats | None:
        each = [self.criterion.impurity(tables[..., self._columns[t]]) for t in self._targets]
        known = [impurity for impurity in each if impurity is not None]
        return _mean(known) if known else None

    def scale(self, nodes: Nodes) -> Floats:
        return _mean([scale_of(self.criterion, self._nodes(nodes, t)) for t in self._targets])

    @property
    def _targets(self) -> range:
        return range(len(self.widths))

    @cached_property
    def _columns(self) -> list[list[int]]:
        """The columns of a table that make the table of each target."""
        ends = accumulate(self.widths, initial=0)
        return [[*range(*pair), WEIGHT, ROWS] for pair in pairwise(ends)]

    def _nodes(self, nodes: Nodes, target: int) -> Nodes:
        columns = self._columns[target]
        classes = class_slices(nodes.root.targets)[target]

        def part(figures: Floats | None, own: int | list[int]) -> Floats | None:
            return None if figures is None else figures[:, own]

        return evolve(
            nodes,
            tables=nodes.tables[:, columns],
            counts=nodes.counts[:, classes],
            mean=part(nodes._mean, target),
            squared_error=part(nodes._squared_error, target),
            magnitudes=part(nodes._magnitudes, columns[:WEIGHT]),
        )

    def _splits(self, splits: Splits, target: int) -> Splits:
        columns = self._columns[target]
        whole = splits._pairs
        pairs = evolve(
            whole,
            nodes=self._nodes(whole.nodes, target),
            placed=whole.placed[:, columns],
            aside=whole.aside[:, columns],
        )
        tables = splits.tables.T.take(columns, 0).T  # The candidate axis stays contiguous.
        raw = splits._raw

        def of_target(chosen: Ints) -> Iterator[RawRows]:
            for rows in raw(chosen) if raw else ():
                yield evolve(rows, y=rows.y[:, target])._ascending()

        return evolve(splits, tables=tables, pairs=pairs, raw=raw and of_target)


def for_targets(criterion: Criterion, sample: Sample) -> Criterion:
    """The criterion as it applies to the targets of a sample, which has at least one row."""
    if sample.y.ndim == 1 or criterion.statistic.joint:
        return criterion
    row = Rows(sample.y[:1], sample, np.zeros(1, int), None)
    with np.errstate(all="ignore"):
        terms = SideBySide(criterion.statistic).of_targets(row)
        return EachTarget(criterion, tuple(int(each.width) for each in terms))


def _mean(figures: list[Array]) -> Floats:
    mean: Floats = sum(figures[1:], figures[0]) / len(figures)
    return mean
