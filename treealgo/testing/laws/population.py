"""A large made-up node, in which the target is independent of the side columns.

Its *cells* pair each of a table's targets with each of its combinations of side values. A *branch*
says how many rows it has of each cell, and a *split* is a list of branches. With so many rows, a
penalty for small samples is slight beside the gain of a good split.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Algorithm
from treealgo.contracts.criterion import ask_scores
from treealgo.testing.laws.law import ROUNDING, Inapplicable, scale
from treealgo.testing.laws.questions import made_up_children, read_root
from treealgo.testing.plain.nodes import as_node
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.views import as_splits
from treealgo.testing.table import Table

Split: TypeAlias = list[Ints]

_ROWS_IN_A_BRANCH = 600
# The most numeric targets, and the most combinations of side values, that make cells.
_MOST_VALUES = 12
# An even branch has 5 parts of each cell. A tilted one has 9 of some, and 1 of as many others.
_EVEN, _TILT = 5, 4


@frozen(eq=False)
class Population:
    """The node `root`, and some branches of one size. The node is two `even` branches.

    Those in `by_target` are tilted towards some targets, or some pairings of target and side value,
    and leave the side columns even. Those in `by_side` leave the target even.
    """

    root: Subset
    even: Ints
    by_target: list[Ints]
    by_side: list[Ints]

    @classmethod
    def of(cls, algorithm: Algorithm, table: Table, weight: float = 1) -> "Population":
        """The population of a table's values, in which each row has this `weight`."""
        # A wide tolerance for ties would pass for rounding.
        root = read_root(evolve(algorithm, tolerance=0), table)
        sample = root.sample
        sides = [np.unique(cells.values, return_inverse=True)[1] for cells in sample.side.values()]
        targets = np.unique(sample.y, axis=0)
        if not root.features or len(targets) < 2 or not all(side.any() for side in sides):
            raise Inapplicable("It needs a feature, and two values of the target and side columns.")
        if not sample.schema.classes:
            targets = _thinned(targets)
        combinations = np.column_stack([np.zeros(len(sample)), *sides])
        donors = _thinned(np.unique(combinations, axis=0, return_index=True)[1])

        cells = len(targets) * len(donors)
        part = -(-_ROWS_IN_A_BRANCH // (_EVEN * cells))
        # The first rows of the sample are one of each cell, so a cell's number is also its row.
        row = np.tile(donors, len(targets) * 2 * _EVEN * part)
        y = targets[np.resize(np.arange(len(targets)).repeat(len(donors)), len(row))]
        sample = evolve(sample.take(row), y=y, weights=np.full(len(row), float(weight)))
        name, feature = next(iter(root.features.items()))
        features = {name: evolve(feature, bin=feature.bin[row])}
        whole = evolve(
            root, sample=sample, features=features, row=np.arange(len(row)), weight=sample.weights
        )

        def tilted(of_targets: list[Ints], of_sides: list[Ints]) -> list[Ints]:
            signs = [np.outer(one, other).ravel() for one in of_targets for other in of_sides]
            either_way = dict.fromkeys(tuple(way * each) for each in signs for way in (1, -1))
            return [part * (_EVEN + _TILT * np.array(each)) for each in either_way]

        high = _halves(np.arange(len(targets)))
        of_sides = [_halves(side[donors]) for side in sides]
        return cls(
            whole,
            even=np.full(cells, part * _EVEN),
            by_target=tilted([high, np.roll(high, 1)], [np.ones_like(donors), *of_sides]),
            by_side=tilted([np.ones_like(high)], of_sides),
        )

    @property
    def tilted(self) -> list[Ints]:
        return self.by_target + self.by_side

    @property
    def margin(self) -> float:
        """Scores that are closer than this may differ by rounding alone."""
        return float(ROUNDING * scale(as_node(self.root))[0])

    def parted(self, branch: Ints) -> Split:
        """The split of the root into this branch and the rest."""
        return [branch, 2 * self.even - branch]

    def children(self, split: Split) -> list[Subset]:
        """The branches of a split as nodes. A cell's first row stands for all its rows."""
        shares = np.zeros((len(split), len(self.root.row)))
        shares[:, : len(self.even)] = split
        return made_up_children(self.root, list(shares))

    def score(self, splits: Sequence[Split], weights: Sequence[float] | float = 1) -> Floats:
        """The scores of splits with equally many branches, whose rows have these `weights`.

        A score that is not finite cannot be compared, and is given as NaN.
        """
        nodes: dict[bytes, Subset] = {}
        candidates = []
        for split in splits:
            counts = np.transpose(split)
            cell, branch = np.indices(counts.shape).reshape(2, -1).repeat(counts.ravel(), 1)
            weight = np.full(len(split), weights, float)[branch]
            rows = self.root.with_rows(cell, weight)
            rows = nodes.setdefault(cell.tobytes() + weight.tobytes(), rows)
            candidates.append(Candidate(rows, next(iter(rows.features)), branch))
        scores = ask_scores(self.root.algorithm.criterion, as_splits(candidates))
        if not np.isfinite(scores).any():
            raise Inapplicable(f"The criterion forbids the {len(split)}-way splits that it tries.")
        return np.where(np.isfinite(scores), scores, np.nan)


def _thinned(values: Array) -> Array:
    """The first, the last, and some in between."""
    kept: Ints = np.linspace(0, len(values) - 1, min(len(values), _MOST_VALUES)).astype(int)
    return values[kept]


def _halves(values: Array) -> Ints:
    """-1 for the lower half of the values, 1 for the upper, and 0 for the one between them."""
    rank = values.argsort(kind="stable").argsort()
    signs: Ints = np.sign(2 * rank - (len(values) - 1))
    return signs
