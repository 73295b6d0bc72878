"""Any criterion on several targets: it scores each apart, and the scores are averaged."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal

import numpy as np
from attrs import evolve, frozen
from toolz import groupby

from treealgo.arrays import Array, Floats, Ints, offsets
from treealgo.contracts import LeafModel, Nodes, RawRows, Rows, Splits, Statistic, Terms
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.splits import Pairs
from treealgo.contracts.statistic import ROWS, WEIGHT, dense
from treealgo.criteria.composite import scale_of, score_of
from treealgo.data.sample import Sample
from treealgo.model.schema import Name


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
    """The mean of a `criterion` over several targets, with these `widths` of sums and `classes`."""

    criterion: Criterion
    widths: tuple[int, ...]
    classes: tuple[int, ...]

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

    @property
    def score_name(self) -> str:
        return f"mean {self.criterion.score_name}"

    @property
    def impurity_name(self) -> str:
        return f"mean {self.criterion.impurity_name}"

    @property
    def reason(self) -> str:
        return self.criterion.reason

    def workings(self, splits: Splits) -> Mapping[str, Floats]:
        of_each = [self.criterion.workings(each.splits(splits)) for each in self._stacks]
        return {
            f"mean {name}": _mean_by_member([each[name] for each in of_each], len(splits))
            for name in of_each[0]
        }

    def score(self, splits: Splits) -> Floats:
        scores = [score_of(self.criterion, each.splits(splits)) for each in self._stacks]
        return _mean_by_member(scores, len(splits))

    def impurity(self, tables: Floats) -> Floats | None:
        of_each = [self.criterion.impurity(tables[..., each]) for each in self._columns.values()]
        known = [impurity for impurity in of_each if impurity is not None]
        mean: Floats | None = np.concatenate(known, -1).mean(-1) if known else None
        return mean

    def scale(self, nodes: Nodes) -> Floats:
        scales = [scale_of(self.criterion, each.nodes(nodes)) for each in self._stacks]
        return _mean_by_member(scales, len(nodes))

    @cached_property
    def _columns(self) -> dict[tuple[int, ...], Ints]:
        """For each group of targets, the columns of a table that make the table of each.

        Raw rows are sorted by their target, so a raw criterion gets one target at a time.
        """
        first = offsets(np.array(self.widths))
        shapes = list(zip(self.widths, self.classes, strict=True))
        groups = groupby(lambda t: t if self.raw else shapes[t], range(len(shapes)))
        return {
            tuple(group): np.array([[*range(first[t], first[t + 1]), WEIGHT, ROWS] for t in group])
            for group in groups.values()
        }

    @cached_property
    def _stacks(self) -> list["_Stack"]:
        first = offsets(np.array(self.classes))
        return [
            _Stack(
                np.array(group),
                columns,
                first[list(group), None] + np.arange(self.classes[group[0]]),
            )
            for group, columns in self._columns.items()
        ]


@frozen(eq=False)
class _Stack:
    """Some `targets` whose tables are alike. One batch shows all its members for each in turn.

    `columns` and `classes` say, for each target, which of a table and of the counts are its own.
    """

    targets: Ints
    columns: Ints
    classes: Ints

    def nodes(self, nodes: Nodes) -> Nodes:
        def stacked(figures: Floats | None, own: Ints) -> Floats | None:
            return None if figures is None else _stacked(figures, own)

        none = np.empty((len(nodes), 0))
        narrow = evolve(
            nodes, tables=none, counts=none, mean=None, squared_error=None, magnitudes=None
        )
        return evolve(
            narrow.take(np.tile(np.arange(len(nodes)), len(self.targets))),
            tables=_stacked(nodes.tables, self.columns),
            counts=_stacked(nodes.counts, self.classes),
            mean=stacked(nodes._mean, self.targets),
            squared_error=stacked(nodes._squared_error, self.targets),
            magnitudes=stacked(nodes._magnitudes, self.columns[:, :WEIGHT]),
        )

    def splits(self, splits: Splits) -> Splits:
        count = len(self.targets)
        used, pair = np.unique(splits._pair, return_inverse=True)
        whole = splits._pairs
        pairs = Pairs(
            self.nodes(whole.nodes.take(whole.node[used])),
            node=np.arange(count * len(used)),
            feature=np.tile(whole.feature[used], count),
            placed=_stacked(whole.placed[used], self.columns),
            aside=_stacked(whole.aside[used], self.columns),
            bins=None if whole.bins is None else np.tile(whole.bins[used], count),
        )
        # The axes become (table, branches, targets, candidates), so the last stays contiguous.
        branch = np.arange(splits.tables.shape[1])[:, None]
        tables = splits.tables.T[self.columns.T[:, None], branch]
        raw = splits._raw

        def of_target(chosen: Ints) -> Iterator[RawRows]:
            for rows in raw(chosen) if raw else ():
                yield evolve(rows, y=rows.y[:, self.targets[0]])._ascending()

        return Splits(
            tables.reshape(*tables.shape[:2], -1).T,
            pairs,
            np.add.outer(np.arange(count) * len(used), pair).ravel(),
            raw and of_target,
            None if splits.charge is None else np.tile(splits.charge, count),
        )


def _stacked(figures: Floats, own: Ints) -> Floats:
    """The columns that each target has as its `own`, one target below another."""
    parts = figures[:, own].swapaxes(0, 1)
    return parts.reshape(len(own) * len(figures), *own.shape[1:])


def for_targets(criterion: Criterion, sample: Sample) -> Criterion:
    """The criterion as it applies to the targets of a sample, which has at least one row."""
    if sample.y.ndim == 1 or criterion.statistic.joint:
        return criterion
    row = Rows(sample.y[:1], sample, np.zeros(1, int), None)
    with np.errstate(all="ignore"):
        terms = SideBySide(criterion.statistic).of_targets(row)
        widths = tuple(int(each.width) for each in terms)
    return EachTarget(criterion, widths, tuple(len(each.levels) for each in sample.schema.targets))


def _mean_by_member(figures: list[Array], members: int) -> Floats:
    """The mean over the targets, of figures that have all the members for each target in turn."""
    mean: Floats = np.concatenate(figures).reshape(-1, members).mean(0)
    return mean
