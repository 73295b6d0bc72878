"""The rows at one node, and a way to split them."""

from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Floats, Ints, read_only
from treealgo.contracts import Algorithm, Splitter
from treealgo.contracts.algorithm import splitter_for
from treealgo.contracts.stop import alternatives, is_on_sizes
from treealgo.data.sample import Sample, read_sample
from treealgo.growth import grow
from treealgo.leaf_models import median
from treealgo.model.schema import Name
from treealgo.rounding import TIE, VOTE_TOLERANCE
from treealgo.stopping import max_depth, min_cases, min_leaf_weight
from treealgo.testing.plain.features import Feature
from treealgo.testing.plain.weighing import drop_ignored, weigh


@frozen(eq=False)
class Subset:
    """The rows of a sample that are at the end of a `path`, and the weight that each has there."""

    sample: Sample
    algorithm: Algorithm
    features: dict[Name, Feature]
    row: Ints
    weight: Floats
    path: tuple[int, ...] = ()

    @classmethod
    def read(cls, algorithm: Algorithm, X: Any, y: Any, weights: Any, kinds: Any) -> "Subset":
        """All the rows that an algorithm learns from."""
        if (algorithm.class_weight, algorithm.priors, algorithm.loss) != (None, None, None):
            # Only so that costs which do not fit the classes are refused, in the usual words.
            unsplit = evolve(algorithm, stop=max_depth(0), prune=None)
            grow(X, y, unsplit, weights=weights, kinds=kinds)
        statistic = algorithm.criterion.statistic
        sample = read_sample(
            X, y, statistic.task, weights=weights, side=statistic.side, kinds=kinds
        )
        return cls.whole(weigh(drop_ignored(sample, algorithm), algorithm), algorithm)

    @classmethod
    def whole(cls, sample: Sample, algorithm: Algorithm) -> "Subset":
        features = {
            cells.column.name: Feature.of(cells, sample.weights, algorithm.numeric.max_bins)
            for cells in sample.features
        }
        return cls(sample, algorithm, features, np.arange(len(sample)), sample.weights)

    def child(self, branch: int, share: Array) -> "Subset":
        """The rows below a branch, given the `share` of each that goes down it."""
        kept = share > 0
        weight = self.weight * share
        return evolve(self, row=self.row[kept], weight=weight[kept], path=(*self.path, branch))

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

    @property
    def mean(self) -> float:
        return float(np.clip(np.average(self.y, weights=self.weight), self.y.min(), self.y.max()))

    @cached_property
    def counts(self) -> Floats:
        """The weight of each class."""
        classes = range(len(self.sample.schema.classes))
        return np.array([self.weight[self.y == each].sum() for each in classes])

    def predict(self) -> tuple[Any, float]:
        """The best single prediction for these rows, and its risk."""
        classes = self.sample.schema.classes
        if not classes:
            return self.describe() or (self.mean, float(self.weight @ (self.y - self.mean) ** 2))
        costs = self.sample.schema.costs
        counts = self.counts * (costs.prior_factors or 1)
        loss = 1 - np.eye(len(classes)) if costs.loss is None else np.array(costs.loss)
        risks = counts @ loss
        is_best = risks <= risks.min() + VOTE_TOLERANCE * counts.sum() * loss.max()
        return classes[is_best.argmax()], float(risks.min())

    def describe(self) -> tuple[float, float] | None:
        """The prediction and risk of a regression criterion that has its own, such as a median."""
        criterion = self.algorithm.criterion
        if self.sample.schema.classes or criterion.leaf is None:
            return None
        if criterion.leaf != median():
            return criterion.describe(read_only(self.y), read_only(self.weight))
        errors = np.abs(self.y[:, None] - self.y) @ self.weight
        best = self.y[errors <= errors.min() * (1 + TIE)]
        return float(best.min() + best.max()) / 2, float(errors.min())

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
class Candidate:
    """A split of some rows on a feature. It has each row's `branch`, or -1 if that is set aside."""

    rows: Subset
    feature: Name
    branch: Ints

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
