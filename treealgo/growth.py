"""`grow`: from a table to a pruned tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from treealgo.arrays import Floats
from treealgo.contracts import Algorithm, Pruner, Training
from treealgo.contracts.recipes import pruned
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, read_sample
from treealgo.engine.freeze import freeze
from treealgo.engine.loop import Progress, develop
from treealgo.engine.planting import root
from treealgo.engine.weighing import weighed
from treealgo.model.schema import Name
from treealgo.model.tree import Tree
from treealgo.threads import Threads


def grow(
    X: Any,
    y: Any,
    algorithm: Algorithm | str = "cart",
    *,
    weights: Any = None,
    kinds: Mapping[Name, KindChoice] | None = None,
    threads: int | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Tree:
    """Grow a tree that predicts `y` from the columns of `X`, and prune it as the algorithm says.

    - `X`: a pandas, polars or Arrow table, a dict of columns, a list of rows or a 2-D array.
    - `y`, `weights`: values, or the name of a column of `X`.
    - `algorithm`: an `Algorithm`, or a registered name.
    - `kinds`: for any column, its kind, or its levels in order.
    - `threads`: by default, the available cores once the work is large enough.
    - `progress`: called with a `Progress` as the tree grows.

    >>> print(ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]).root.test)
    Threshold(feature='x', value=2.5, comparison='<=')
    """
    algorithm = Algorithm.of(algorithm)
    statistic = algorithm.criterion.statistic
    sample = read_sample(X, y, statistic.task, weights=weights, side=statistic.side, kinds=kinds)
    with Threads(threads) as workers:
        return fit(weighed(sample, algorithm), algorithm, algorithm.prune, workers, progress)


def grow_trees(
    table: Sample,
    algorithm: Algorithm,
    weights: Floats | None = None,
    *,
    threads: int | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Iterator[Tree]:
    """A pruned tree for each row of `weights`, or one for the table's own weights."""
    with Threads(threads) as workers:
        for sample in [table] if weights is None else map(table.reweighted, weights):
            yield fit(weighed(sample, algorithm), algorithm, algorithm.prune, workers, progress)


def fit(
    sample: Sample,
    algorithm: Algorithm,
    pruners: Sequence[Pruner],
    workers: Threads,
    progress: Callable[[Progress], object] | None = None,
) -> Tree:
    """Grow a tree on encoded rows, and apply these pruners in turn."""
    if not pruners:
        return freeze(develop(root(sample, algorithm, workers), sample.schema, algorithm, progress))
    *earlier, last = pruners
    grown_on = pruned_by = sample
    if (reserved := last.reserve(sample)) is not None:
        grown_on, pruned_by = sample.take(~reserved), sample.take(reserved)
    tree = fit(grown_on, algorithm, earlier, workers, progress)
    training = Training(
        pruned_by, algorithm.criterion, lambda rows: fit(rows, algorithm, earlier, workers)
    )
    return pruned(tree, last, training)
