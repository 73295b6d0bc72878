"""The rows at one node, and a way to split them."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Algorithm, LeafModel, Rows, Splitter, frozen_value
from treealgo.contracts.algorithm import side_columns, splitter_for
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.stop import alternatives, is_on_sizes
from treealgo.criteria.targets import for_targets
from treealgo.data.sample import Sample, read_sample
from treealgo.growth import grow
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.schema import Name, Output
from treealgo.model.targets import by_target
from treealgo.rounding import TIE
from treealgo.stopping import max_depth, min_cases, min_leaf_weight
from treealgo.testing.plain.features import Feature
from treealgo.testing.plain.weighing import drop_ignored, weigh


@frozen(eq=False)
class Subset:
    """The rows of a sample that are at the end of a `path`, and the weight that each has there.

    `algorithm` has its criterion as that applies to the sample's targets, and `given` is as it
    came. The sample `is_held_out` if growth did not see it. `known` has what has been worked out
    about the node so far, such as its value.
    """

    sample: Sample
    algorithm: Algorithm
    given: Algorithm
    features: dict[Name, Feature]
    row: Ints
    weight: Floats
    path: tuple[int, ...] = ()
    family: "Family | None" = None
    is_held_out: bool = False
    _root: "Subset | None" = None
    known: dict[object, Any] = field(factory=dict, init=False)

    @classmethod
    def read(cls, algorithm: Algorithm, X: Any, y: Any, weights: Any, kinds: Any) -> "Subset":
        """All the rows that an algorithm learns from."""
        if (algorithm.class_weight, algorithm.priors, algorithm.loss) != (None, None, None):
            # Only so that costs which do not fit the classes are refused, in the usual words.
            unsplit = evolve(algorithm, stop=max_depth(0), prune=None)
            grow(X, y, unsplit, weights=weights, kinds=kinds)
        task = algorithm.criterion.statistic.task
        sample = read_sample(X, y, task, weights=weights, side=side_columns(algorithm), kinds=kinds)
        sample = _with_outputs(sample, leaf_of(algorithm))
        return cls.whole(weigh(drop_ignored(sample, algorithm), algorithm), algorithm)

    @classmethod
    def whole(cls, sample: Sample, algorithm: Algorithm) -> "Subset":
        features = {
            cells.column.name: Feature.of(cells, sample.weights, algorithm.numeric.max_bins)
            for cells in sample.features
        }
        working = algorithm
        if sample.y.ndim > 1:
            working = evolve(algorithm, criterion=for_targets(algorithm.criterion, sample))
        return cls(sample, working, algorithm, features, np.arange(len(sample)), sample.weights)

    def with_rows(self, row: Ints, weight: Floats) -> "Subset":
        """A made-up node in this one's place."""
        return evolve(self, row=row, weight=weight, root=self.root)

    def children(
        self, name: Name, shares: Sequence[Array] | Array, order: Sequence[int] = ()
    ) -> list["Subset"]:
        """The rows below each branch of a fork on a feature, given the `shares` that go down it.

        `order` has the first branches in the order of the feature's values.
        """
        family = Family(self, list(self.features).index(name), [], is_cut=len(order) <= 2)
        children = []
        number = 0  # Growth does not number the branches that are empty.
        for share in shares:
            kept = share > 0
            rows = self.with_rows(self.row[kept], (self.weight * share)[kept])
            children.append(evolve(rows, path=(*self.path, number), family=family))
            number += bool(kept.any())
        family.children.extend(children[to] for to in dict.fromkeys([*order, *range(len(shares))]))
        return children

    def descent_to(self, fact: object) -> list["Subset"]:
        """The nodes on the way down to this one, from the first of which a fact is not `known`."""
        unknown = []
        rows: Subset | None = self
        while rows is not None and fact not in rows.known:
            unknown.append(rows)
            rows = rows.family.parent if rows.family else None
        return unknown[::-1]

    @property
    def root(self) -> "Subset":
        return self._root or self

    @cached_property
    def leaf(self) -> LeafModel:
        return leaf_of(self.algorithm)

    def splitter(self, name: Name) -> Splitter:
        return splitter_for(self.algorithm, self.features[name].column)

    def bin(self, name: Name) -> Ints:
        """Each row's bin in a feature, or -1 if its value is missing."""
        return self.features[name].bin[self.row]

    @cached_property
    def bins(self) -> dict[Name, list[int]]:
        """For each feature, the bins that occur here, in ascending order."""
        return {name: sorted(set(self.bin(name).tolist()) - {-1}) for name in self.features}

    @property
    def y(self) -> Array:
        return self.sample.y[self.row]

    @cached_property
    def mean(self) -> Floats:
        """That of the target, or of each of several."""
        mean: Floats = np.average(self.y, 0, self.weight).clip(self.y.min(0), self.y.max(0))
        return mean

    @cached_property
    def counts(self) -> Floats:
        """The weight of each class, for one target after another."""
        pairs = zip(self.sample.schema.targets, by_target(self.y), strict=True)
        return np.array(
            [
                self.weight[y == each].sum()
                for target, y in pairs
                for each in range(len(target.levels))
            ]
        )

    @cached_property
    def row_weight(self) -> float:
        """The weight below which a branch has only slivers of rows, or 0 if none can."""
        shares = self.weight / self.sample.weights[self.row]
        is_whole = shares >= 1 - TIE
        on_sizes = filter(is_on_sizes, alternatives(self.algorithm.stop))
        if is_whole.all() or any(isinstance(r, min_leaf_weight | min_cases) for r in on_sizes):
            return 0.0
        return float(min([self.weight.sum() / shares.sum(), *self.weight[is_whole]]))


@frozen(eq=False)
class Family:
    """A fork, the position of its feature, and its children in the order of that one's values."""

    parent: Subset
    feature: int
    children: list[Subset]
    is_cut: bool


@frozen(eq=False)
class Candidate:
    """A split of some rows on a feature. It has each row's `branch`, or -1 if that is set aside.

    `point` is the threshold that its splitter asked for, if it asked for one.
    """

    rows: Subset
    feature: Name
    branch: Ints
    point: float = math.nan

    @property
    def branches(self) -> int:
        return int(self.branch.max()) + 1

    @property
    def members(self) -> Array:
        """Whether each branch has each row: (branches, rows)."""
        members: Array = self.branch == np.arange(self.branches)[:, None]
        return members

    @property
    def is_on_presence(self) -> bool:
        """Whether it only parts the missing values from the known ones."""
        return len(set(self.branch[self.rows.bin(self.feature) >= 0].tolist())) == 1


def _with_outputs(sample: Sample, leaf: LeafModel) -> Sample:
    """The sample, with any names that the leaf model gives the entries of its vector."""
    row = np.arange(len(sample) if leaf.raw else 0)
    with naming_errors(leaf):
        names = frozen_value(list(leaf.outputs(Rows(sample.y[row], sample, row, None))))
    if not names:
        return sample
    return evolve(sample, schema=evolve(sample.schema, output=Output("vector", names, leaf._name)))
