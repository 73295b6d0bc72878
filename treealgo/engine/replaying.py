"""The generations of a finished tree, as growth would have made them from some rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from treealgo.arrays import Bools, Ints, groups, offsets
from treealgo.contracts import Criterion
from treealgo.data.sample import Sample
from treealgo.engine.costs import Priors
from treealgo.engine.entries import Entries
from treealgo.engine.generation import Descent, Generation
from treealgo.engine.statistics import in_memory, summarise
from treealgo.engine.table import TrainingSets
from treealgo.engine.values import Valuer
from treealgo.model.conditions import Groups, Test, Threshold
from treealgo.model.schema import code_of
from treealgo.model.tree import Tree, child_numbers, derived, node_arrays, parents
from treealgo.prediction.sending import Ends


def generations(
    tree: Tree,
    sample: Sample,
    ends: Ends,
    criterion: Criterion,
    valuer: Valuer,
    nodes: Ints,
    seed: int,
) -> Iterator[tuple[Ints, Generation]]:
    """For each depth, the numbers of those of the `nodes` that rows reach, and their generation.

    With any node, `nodes` must have its parent and its siblings: see `with_kin`.
    """
    nodes = nodes[np.less(*ends.through(nodes))]
    describe = describer(sample, ends, criterion, valuer)
    above: tuple[Ints, Generation] | None = None
    for some in groups(node_arrays(tree).depths[nodes]):
        numbers = nodes[some]
        origin = _descent(tree, *above, numbers) if above else [seed]
        yield (above := (numbers, describe(numbers, origin)))


def describer(
    sample: Sample, ends: Ends, criterion: Criterion, valuer: Valuer
) -> Callable[[Ints, Descent | Sequence[int]], Generation]:
    """A function that makes a generation of some nodes, from the rows that pass through them."""
    priors = Priors.of([sample.schema], lambda: TrainingSets.of(sample).target_sums().sums.total())

    @np.errstate(all="ignore")  # As in growth, NumPy need not warn of 0/0 in a policy.
    def describe(nodes: Ints, origin: Descent | Sequence[int]) -> Generation:
        entries = entries_at(ends, nodes)
        statistics, _ = summarise(sample, entries, criterion, priors)
        generation = Generation(statistics, [sample.schema], origin)
        valuer.fill_in(generation, in_memory(sample, entries))
        return generation

    return describe


def with_kin(tree: Tree, wanted: Bools) -> Ints:
    """The wanted nodes, with all their ancestors and the siblings of both."""
    arrays = node_arrays(tree)
    wanted_before = offsets(wanted)
    has_wanted_below = wanted_before[arrays.after] > wanted_before[1:]
    is_kin = has_wanted_below[derived(tree, parents)]
    is_kin[0] = True
    return np.flatnonzero(is_kin)


def entries_at(ends: Ends, nodes: Ints) -> Entries:
    """The rows that pass through each of some nodes."""
    rows, weights = zip(*map(ends.between, *ends.through(nodes)), strict=True)
    start = offsets(np.array([len(some) for some in rows]))
    return Entries(np.concatenate(rows, dtype=np.int32), np.hstack(weights), start)


def _descent(tree: Tree, above: Ints, generation: Generation, children: Ints) -> Descent:
    forks, branches = np.unique(derived(tree, parents)[children], return_counts=True)
    arrays = node_arrays(tree)

    def ranks() -> Ints:
        reached = set(children.tolist())
        rank: dict[int, int] = {}
        for fork, test in zip(forks.tolist(), arrays.tests(tree.schema, forks), strict=True):
            in_order = _ascending(tree, fork, test)
            if len(test.conditions()) > 2:  # Only a cut keeps empty sides.
                in_order = [child for child in in_order if child in reached]
            rank |= {child: place for place, child in enumerate(in_order)}
        return np.array([rank[child] for child in children.tolist()])

    return Descent(generation, above.searchsorted(forks), arrays.feature[forks], branches, ranks)


def _ascending(tree: Tree, fork: int, test: Test) -> list[int]:
    """A fork's children in the order of the feature's values, and last that of missing values."""
    children = derived(tree, child_numbers)[fork]
    match test:
        case Threshold(comparison=">" | ">="):
            order = [1, 0]
        case Groups(name, sets):
            column = tree.schema.feature(name)
            lowest = [min(code_of(column, level) or 0 for level in levels) for levels in sets]
            order = np.argsort(lowest).tolist()
        case _:
            order = []
    return [children[branch] for branch in order] + children[len(order) :]
