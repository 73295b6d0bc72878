"""`grow_forest`: many trees, each on a draw of the rows and with draws of the features.

A forest needs nothing of its own from the loop. A draw of rows is a row of weights, as `grow_many`
takes, and the draws of features are the work of the selector `subsample`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from treealgo.contracts import Algorithm, Selector
from treealgo.contracts.algorithm import side_columns
from treealgo.counts import features_to_draw, rows_to_draw, whole_number
from treealgo.data.arguments import read_weights
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, read_sample
from treealgo.data.tables import read_table
from treealgo.engine.planting import with_output
from treealgo.engine.progress import Progress, Report, Tally
from treealgo.engine.table import EncodedTable, TrainingSets, trees_at_once
from treealgo.engine.weighing import apply_class_weights_and_priors
from treealgo.errors import ArgumentError, DataError
from treealgo.growth import grow_trees
from treealgo.leaf_models.choosing import leaf_of
from treealgo.model.forest import Bagging, Forest
from treealgo.model.schema import Name
from treealgo.model.tree import Tree
from treealgo.prediction.bags import record_bagging
from treealgo.selection import subsample
from treealgo.stopping import max_depth
from treealgo.threads import Threads

FeatureCount: TypeAlias = Literal["sqrt", "log2"] | int | float | None


def grow_forest(
    X: Any,
    y: Any,
    algorithm: Algorithm | str = "cart",
    *,
    trees: int = 100,
    features: FeatureCount = "sqrt",
    rows: int | float = 1.0,
    replace: bool = True,
    seed: int = 0,
    weights: Any = None,
    kinds: Mapping[Name, KindChoice] | None = None,
    threads: int | None = None,
    progress: Report | None = None,
) -> Forest:
    """Grow a random forest (Breiman, 2001) whose trees follow any `algorithm`.

    - `trees`: how many to grow. A larger forest begins with the trees of a smaller one.
    - `features`: how many each node draws to choose among. It is a count, a share as a float,
      "sqrt" or "log2" of their number, or `None` for all.
    - `rows`: how many each tree draws, as a count or as a share.
    - `replace`: whether a row can be drawn again. Its weight is multiplied by the times it is.
    - `seed`: what decides every draw. The forest is the same for any number of threads.

    The other arguments are those of `grow`.

    >>> forest = ta.grow_forest({"x": range(20)}, ["a"] * 10 + ["b"] * 10, trees=5)
    >>> [tree.root.test.value for tree in forest.trees]
    [9.5, 9.0, 9.5, 8.5, 11.0]
    """
    algorithm = Algorithm.of(algorithm)
    table = read_table(X)
    task = algorithm.criterion.statistic.task
    sample = read_sample(table, y, task, weights=weights, side=side_columns(algorithm), kinds=kinds)
    is_unused = [] if weights is None else read_weights(table, weights, table.rows)[0] == 0
    plan = plan_forest(
        sample,
        algorithm,
        trees=trees,
        features=features,
        rows=rows,
        replace=replace,
        seed=seed,
        unused=np.flatnonzero(is_unused).tolist(),
    )
    return plan.forest(plan.grow(plan.groups, threads, progress))


@frozen(eq=False)
class ForestPlan:
    """A forest that is yet to grow. The trees of each of its `groups` grow together.

    The groups depend on the table alone, so it makes no difference who grows which.
    """

    sample: Sample
    algorithm: Algorithm
    bagging: Bagging
    groups: Sequence[range]

    def grow(
        self, groups: Sequence[range], threads: int | None = None, progress: Report | None = None
    ) -> list[Tree]:
        """The trees of some groups. Each thread takes one group after another."""
        (whole,) = apply_class_weights_and_priors(
            TrainingSets.of(self.sample), self.algorithm
        ).schemas
        table = EncodedTable(self.sample, is_shared=True, case_weight=whole.costs.case_weight)
        tally = Tally(progress, sum(map(len, groups)))

        def grow_group(group: range) -> list[Tree]:
            note = tally.next_part(len(group))

            def report(part: Progress) -> None:
                pool.leave_if_abandoned()
                if note:
                    note(part)

            counts = np.array([self.bagging.counts_of_used(tree) for tree in group])
            seeds = [self.bagging.seeds[tree] for tree in group]
            weights = counts * self.sample.weights
            grown = grow_trees(
                table, self.algorithm, weights, seeds=seeds, threads=spare, progress=report
            )
            with self._naming_the_draw():
                return list(grown)

        with Threads(threads) as pool:
            spare = max(1, pool.count // len(groups))  # Few groups share out the other threads.
            table.prepare(self.algorithm, pool)
            cells = tally.trees * len(self.sample) * len(self.sample.features)
            grown = pool.map(grow_group, groups, cells)
        tally.catch_up()
        return [tree for group in grown for tree in group]

    def forest(self, trees: Sequence[Tree]) -> Forest:
        """The forest of all the groups' trees, in order."""
        return record_bagging(Forest(trees), self.bagging, self.sample)

    @contextmanager
    def _naming_the_draw(self) -> Iterator[None]:
        """A draw may lack what the table has, such as a second arm of a trial."""
        try:
            yield
        except (ArgumentError, DataError) as error:
            root_only = evolve(self.algorithm, stop=max_depth(0), prune=())
            next(grow_trees(self.sample, root_only, threads=1))  # The table may be at fault itself.
            raise type(error)(
                f"A tree could not grow on the rows that it drew. {error} If the draw left out "
                "some rare rows, let each tree draw more, or take every row without replacement."
            ) from error


def plan_forest(
    sample: Sample,
    algorithm: Algorithm,
    *,
    trees: int = 100,
    features: FeatureCount = "sqrt",
    rows: int | float = 1.0,
    replace: bool = True,
    seed: int = 0,
    unused: Sequence[int] = (),
) -> ForestPlan:
    """As `grow_forest`, for an encoded table. Its `unused` rows are no longer in the `sample`."""
    trees = whole_number("trees", trees, 1)
    seed = whole_number("seed", seed, 0)
    if not isinstance(replace, bool | np.bool_):
        raise ArgumentError(f"replace is {replace!r:.80}. Give True or False.")

    among = len(sample.features)
    if (drawn := features_to_draw("features", features, among)) < among:
        algorithm = evolve(algorithm, selector=_drawing(algorithm.selector, drawn, among))
    seeds = np.random.PCG64([seed, algorithm.seed]).random_raw(trees) >> np.uint64(16)
    bagging = Bagging(
        rows=len(sample) + len(unused),
        size=rows_to_draw("rows", rows, len(sample)),
        replace=bool(replace),
        seeds=tuple(seeds.tolist()),
        unused=tuple(unused),
    )

    # Every tree knows all the table's levels and outputs, so that one reading of a row serves all.
    declared = tuple(evolve(cells, declared=True) for cells in sample.features)
    sample = with_output(evolve(sample, features=declared), leaf_of(algorithm))
    return ForestPlan(sample, algorithm, bagging, _groups(trees, trees_at_once(sample, algorithm)))


def _groups(trees: int, at_once: int) -> list[range]:
    """Even groups. Their number is a power of two, which most numbers of threads divide."""
    count = min(trees, 2 ** math.ceil(math.log2(math.ceil(trees / at_once))))
    return [range(trees * i // count, trees * (i + 1) // count) for i in range(count)]


def _drawing(selector: Selector, drawn: int, among: int) -> Selector:
    """The selector, with at most so many features `drawn` at each node."""
    if type(selector) is not subsample:
        return subsample(drawn, seed=0, then=selector)
    # A draw within a draw would count features that make no offer, and so close nodes early.
    return selector if selector.enough(among) <= drawn else evolve(selector, features=drawn)
