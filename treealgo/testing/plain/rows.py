"""The rows at one node, and all that policies are shown of them, summed afresh every time."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, fields, frozen

from treealgo.arrays import Array, Floats, Ints, offsets
from treealgo.contracts import Algorithm, Histograms, Nodes, Plans, Rows, Scale, Splits
from treealgo.contracts.nodes import Root
from treealgo.contracts.plans import GAP
from treealgo.contracts.splits import Pairs
from treealgo.contracts.statistic import STATS
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, read_sample
from treealgo.engine.binned.binning import find_bins
from treealgo.engine.shards import divided
from treealgo.engine.totals import altered_priors
from treealgo.engine.weighing import weighed
from treealgo.model.nodes import Leaf
from treealgo.model.schema import Name
from treealgo.rounding import TIE
from treealgo.threads import Threads

_KEY_STEP = 0x9E3779B97F4A7C15


@frozen(eq=False)
class Setting:
    """What all the nodes of a tree share. `factors` weigh the classes in the choice of splits."""

    sample: Sample
    algorithm: Algorithm
    scales: Sequence[Scale]
    factors: Floats | None
    root: Root


@frozen(eq=False)
class Subset:
    """Some rows of a sample, with the weight that each has here and its code in each feature."""

    setting: Setting
    row: Ints
    weight: Floats
    codes: Ints
    path: tuple[int, ...] = ()

    @classmethod
    def read(
        cls,
        algorithm: Algorithm,
        X: Any,
        y: Any,
        weights: Any,
        kinds: Mapping[Name, KindChoice] | None,
    ) -> "Subset":
        """All the rows, as `grow` would read them."""
        task, side = algorithm.criterion.statistic.task, algorithm.criterion.statistic.side
        sample = read_sample(X, y, task, weights=weights, side=side, kinds=kinds)
        return cls.whole(weighed(sample, algorithm), algorithm)

    @classmethod
    def whole(cls, sample: Sample, algorithm: Algorithm) -> "Subset":
        scales = _scales(sample, algorithm)
        codes = np.empty((len(scales), len(sample)), np.int64)
        for number, (cells, scale) in enumerate(zip(sample.features, scales, strict=True)):
            found = scale.highest(slice(None)).searchsorted(cells.values)
            codes[number] = np.where(cells.gaps(), GAP, found)
        factors, root = None, Root(sample.schema, len(sample), float(sample.weights.sum()), 0.0)
        if classes := sample.schema.classes:
            counts = np.bincount(sample.y, sample.weights, len(classes)).astype(float)
            factors = altered_priors(sample.schema.costs, counts)
        setting = Setting(sample, algorithm, scales, factors, root)
        rows = cls(setting, np.arange(len(sample)), sample.weights, codes)
        return evolve(rows, setting=evolve(setting, root=evolve(root, risk=rows.leaf.risk)))

    def child(self, branch: int, share: Array) -> "Subset":
        """The rows below a branch, given the `share` of each that goes down it."""
        kept = share > 0
        weight = (self.weight * share)[kept]
        return Subset(
            self.setting, self.row[kept], weight, self.codes[:, kept], (*self.path, branch)
        )

    @property
    def y(self) -> Array:
        return self.setting.sample.y[self.row]

    @property
    def mean(self) -> float:
        return float(np.clip(np.average(self.y, weights=self.weight), self.y.min(), self.y.max()))

    @cached_property
    def tables(self) -> Floats:
        """What each row adds to a table: its statistic times its weight, its weight, and 1."""
        sample, factors, count = self.setting.sample, self.setting.factors, len(self.row)
        centre = None if sample.schema.classes else np.full(count, self.mean)
        statistic = self.setting.algorithm.criterion.statistic
        terms = statistic.measure(Rows(self.y, sample, self.row, centre))
        values = np.ones((count, 1)) if terms.values is None else terms.values
        slot = np.zeros(count, int) if terms.slot is None else terms.slot
        stats = np.zeros((count, terms.width))
        np.put_along_axis(stats, slot[:, None] + np.arange(values.shape[1]), values, 1)
        weight = self.weight if factors is None else self.weight * factors[self.y]
        return np.column_stack([stats * weight[:, None], self.weight, np.ones(count)])

    @cached_property
    def leaf(self) -> Leaf:
        """These rows as a leaf, with no reason given yet."""
        schema, criterion = self.setting.sample.schema, self.setting.algorithm.criterion
        table, weight, counts = self.tables.sum(0), float(self.weight.sum()), np.zeros(0)
        impurities = criterion.impurity(table[None])
        impurity = None if impurities is None else float(impurities[0])
        prediction: Any
        if schema.classes:
            counts = np.array([self.weight[self.y == k].sum() for k in range(len(schema.classes))])
            prediction = schema.classes[schema.costs.labels(schema.costs.probabilities(counts))]
            risk = float(schema.costs.risks(counts))
        elif criterion.raw and (own := criterion.describe(self.y, self.weight.copy())):
            prediction, risk = own
            impurity = risk / weight
        else:
            prediction, risk = self.mean, float(self.weight @ (self.y - self.mean) ** 2)
        summary = prediction, len(self.row), weight, tuple(counts.tolist()), risk, impurity
        return Leaf(*summary, tuple(table[STATS].tolist()), "")

    @cached_property
    def row_weight(self) -> float:
        """The weight below which a branch has only slivers of rows, or 0 if none can."""
        shares = self.weight / self.setting.sample.weights[self.row]
        is_whole = shares >= 1 - TIE
        rules = self.setting.algorithm.stop.alternatives
        if is_whole.all() or any(rule.limits_weight for rule in rules):
            return 0.0
        return float(min([self.weight.sum() / shares.sum(), *self.weight[is_whole]]))

    @cached_property
    def node(self) -> Nodes:
        """A batch of this one node."""
        leaf, algorithm, key = self.leaf, self.setting.algorithm, 1
        for branch in self.path:
            key = (key * _KEY_STEP + branch + 1) % 2**64
        node = Nodes(
            root=self.setting.root,
            tables=self.tables.sum(0)[None],
            counts=np.array([leaf.counts]),
            risk=np.array([leaf.risk]),
            impurity=np.array([leaf.impurity], float),
            pure=np.array([len(set(self.y.tolist())) == 1]),
            tolerance=np.array([algorithm.tolerance], float),
            depth=np.array([len(self.path)]),
            key=np.array([key], np.uint64),
            magnitudes=np.abs(self.tables[:, STATS]).sum(0)[None],
            row_weight=np.array([self.row_weight]),
        )
        scale = np.fmax(algorithm.criterion.scale(node), 0) if len(self.codes) else 0
        return evolve(node, tolerance=node.tolerance + TIE * scale)

    def histograms(self, features: Sequence[int], tables: Floats) -> Histograms:
        """The sums of the rows' `tables` for each code of these features."""
        columns = self.codes[list(features)]
        present = [np.unique(codes[codes != GAP]) for codes in columns]
        bins = [
            (own[:, None] == codes) @ tables for own, codes in zip(present, columns, strict=True)
        ]
        return Histograms(
            columns=self.setting.sample.schema.features,
            scales=self.setting.scales,
            node=np.zeros(len(features), np.int64),
            feature=np.array(features),
            start=offsets(np.array([len(own) for own in present])),
            codes=np.concatenate(present),
            tables=np.concatenate(bins),
            known=(columns != GAP) @ tables,
            gaps=(columns == GAP) @ tables,
            case_weight=self.setting.root.case_weight,
        )

    def bins(self, feature: int) -> int:
        """How many codes of a feature occur here. Gaps count as one, unless they are set aside."""
        aside = self.setting.algorithm.missing.placement == "aside"
        return len(set(self.codes[feature].tolist()) - ({GAP} if aside else set()))

    def varying(self) -> list[int]:
        """The features that tell some of these rows apart, if only by a gap."""
        return [number for number, codes in enumerate(self.codes) if codes.min() < codes.max()]


def as_nodes(subsets: Sequence[Subset]) -> Nodes:
    arrays = [[getattr(rows.node, each.name) for rows in subsets] for each in fields(Nodes)[1:]]
    return Nodes(subsets[0].setting.root, *map(np.concatenate, arrays))


def as_splits(searches: Sequence[tuple[Subset, Plans]]) -> Splits:
    """One batch of candidates with equally many branches. Each search is of one feature."""
    subsets, tables, aside = [rows for rows, _ in searches], [], []
    for rows, plans in searches:
        branch = plans.branch_of(rows.codes[plans.feature[0]])
        tables.append((branch[:, None] == np.arange(plans.branches[0])[:, None]) @ rows.tables)
        aside.append((branch[0] < 0) @ rows.tables)

    def raw(node: int, feature: int) -> tuple[Array, Floats, Ints]:
        return subsets[node].y, subsets[node].weight.copy(), subsets[node].codes[feature].copy()

    each = np.arange(len(searches))
    pairs = Pairs(
        nodes=as_nodes(subsets),
        node=each,
        feature=np.array([plans.feature[0] for _, plans in searches]),
        placed=np.array([own[0].sum(0) for own in tables]),
        aside=np.array(aside),
        raw=raw if subsets[0].setting.algorithm.criterion.raw else None,
        bins=np.array([rows.bins(plans.feature[0]) for rows, plans in searches]),
    )
    pair = each.repeat([len(plans) for _, plans in searches])
    return Splits(np.concatenate(tables), pairs, pair, Plans.join([p for _, p in searches]).take)


def _scales(sample: Sample, algorithm: Algorithm) -> Sequence[Scale]:
    """A code for each level, for each distinct value or, where the algorithm asks, for each bin."""
    if max_bins := algorithm.numeric.max_bins:
        return find_bins(divided(sample, Threads(1)), sample.schema, max_bins).scales
    scales = []
    for cells in sample.features:
        levels = np.arange(len(cells.column.levels))
        values = levels if cells.column.has_levels else np.unique(cells.values[~cells.gaps()])
        scales.append(Scale(values, np.arange(len(values)), np.arange(len(values))))
    return scales
