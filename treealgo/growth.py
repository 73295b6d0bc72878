"""`grow`, `grow_many`, and the one loop that grows every tree.

The textbook grows a tree by recursion: stop, or find the best split, divide the rows, and do the
same for each child. `grow_unpruned` takes just those steps, but for a whole level of nodes at a
time, and for many trees at once, so that Python runs once for thousands of nodes. An `Algorithm`
supplies the policies, and nothing here knows which algorithm it is.

    candidate   one way to split a node by one feature, such as `age <= 30`
    offer       a feature's best candidate at a node
    winner      the offer that the node takes, which makes the node a fork
    histogram   one feature at one node: for each of its values, the class counts or other sums
    rows        which training rows are at which node, with what weight

`ask(policy.method, batch, type)` calls a policy's method, and checks that it gives one answer of
that type for each node or candidate in the batch.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from treealgo.arrays import Array, Floats
from treealgo.contracts import Algorithm, Missing, Pruner, Splitter, Training
from treealgo.contracts.algorithm import ranking_criterion
from treealgo.contracts.asking import ask
from treealgo.contracts.criterion import ask_scores
from treealgo.contracts.missing import ask_routes
from treealgo.contracts.pruner import ask_pruner, reserves_rows
from treealgo.contracts.selector import ask_selector
from treealgo.contracts.stop import acts, rules_at
from treealgo.data.kinds import KindChoice
from treealgo.data.matching import require_known_levels
from treealgo.data.sample import Sample, read_sample
from treealgo.engine.assembly import finish_trees
from treealgo.engine.builder import Builder
from treealgo.engine.candidates import Request
from treealgo.engine.fast_paths import propose
from treealgo.engine.histograms import Histograms
from treealgo.engine.many import by_classes, read_weight_rows
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.partition import Partition
from treealgo.engine.placement import place_missing
from treealgo.engine.planting import plant
from treealgo.engine.progress import Report, Tally
from treealgo.engine.search import BestCandidates, Search
from treealgo.engine.slivers import may_make_slivers, with_row_weight
from treealgo.engine.surrogates import find_surrogates
from treealgo.engine.table import ShardedSet, TrainingSets, training_sets
from treealgo.engine.weighing import weigh
from treealgo.engine.winners import Winners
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
    progress: Report | None = None,
) -> Tree:
    """Grow a tree that predicts `y` from the columns of `X`, and prune it as the algorithm says.

    - `X`: a pandas, polars or Arrow table, a dict of columns, a list of rows or a 2-D array.
    - `y`: the target of each row, or the name of the column of `X` that holds it.
    - `algorithm`: an `Algorithm`, or a registered name.
    - `weights`: the weight of each row, or the name of a column. A row of weight 0 is left out.
    - `kinds`: for any column, its kind, or its levels in order.
    - `threads`: how many to use. By default it is all the cores, once the work is large enough.
    - `progress`: a function that is called with a `Progress` as the tree grows.

    >>> ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]).root.test
    Threshold(feature='x', value=2.5, comparison='<=')
    """
    algorithm = Algorithm.of(algorithm)
    statistic = algorithm.criterion.statistic
    table = read_sample(X, y, statistic.task, weights=weights, side=statistic.side, kinds=kinds)
    (tree,) = grow_trees(table, algorithm, threads=threads, progress=progress)
    return tree


def grow_many(
    X: Any,
    y: Any,
    algorithm: Algorithm | str = "cart",
    *,
    weights: Any,
    kinds: Mapping[Name, KindChoice] | None = None,
    threads: int | None = None,
    progress: Report | None = None,
) -> list[Tree]:
    """Grow a tree for each row of `weights`, in one pass over a table that is encoded once.

    `weights` has shape (trees, rows). Zeros and ones make the folds of a cross-validation, and
    counts make bootstrap samples. Tree i equals `grow(X, y, algorithm, weights=weights[i])`, and
    the other arguments are those of `grow`. Small trees grow many times faster this way.

    >>> X, y = {"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]
    >>> trees = ta.grow_many(X, y, weights=[[1, 1, 1, 1], [1, 0, 1, 1]])
    >>> [tree.root.test.value for tree in trees]
    [2.5, 2.0]
    """
    algorithm = Algorithm.of(algorithm)
    table, weights = read_weight_rows(X, y, algorithm.criterion.statistic, weights, kinds)
    tally = Tally(progress, len(weights))
    trees: dict[int, Tree] = {}
    # A tree knows only the classes of its own rows, and trees that grow together share theirs.
    for numbers, own_table, own_weights in by_classes(table, weights):
        report = tally.next_part(len(numbers))
        grown = grow_trees(own_table, algorithm, own_weights, threads=threads, progress=report)
        trees.update(zip(numbers, grown, strict=True))
    return [trees[number] for number in range(len(weights))]


def grow_trees(
    table: Sample | ShardedSet,
    algorithm: Algorithm,
    weights: Array | None = None,
    *,
    threads: int | None = None,
    progress: Report | None = None,
) -> Iterator[Tree]:
    """A pruned tree for each row of `weights`, or one for the table's own. Every caller's door."""
    tally = Tally(progress, 1 if weights is None else len(weights))
    for sets in training_sets(table, weights, algorithm):
        report = tally.next_part(len(sets.schemas))
        yield from grow_and_prune(
            weigh(sets, algorithm), algorithm, algorithm.prune, threads, report
        )


def grow_unpruned(roots: Partition, algorithm: Algorithm, progress: Report | None) -> list[Tree]:
    """The loop. It grows a tree from each of the `roots`."""
    stop = algorithm.stop
    builder = Builder(roots, algorithm)
    pending = [(roots, builder.add_roots(roots.statistics))]

    while pending:
        if progress:
            progress(builder.progress([nodes for _, nodes in pending]))
        rows, level = pending.pop()
        level = builder.within_budget(level)

        # 1. A node that is pure, small or deep becomes a leaf. `close` returns the other nodes.
        for rule in rules_at(stop, "before"):
            level = builder.close(level, ask(rule.before, level, bool), reason=rule)

        for nodes in rows.batches(level):  # There is one batch, unless the level is very large.
            # 2. Each feature offers its best split, as the criterion scores it.
            search = best_split_per_feature(rows, nodes, algorithm)
            offers = search.offers()

            # 3. One offer wins. If there is none, or it is not worth making, the node is a leaf.
            feature = ask_selector(algorithm.selector, offers)
            winners = Winners(search, offers, feature)
            nodes = builder.close(nodes, feature < 0, reason=winners.why_none())
            for rule in rules_at(stop, "after"):
                nodes = builder.close(nodes, winners.ask(rule.after, nodes, bool), reason=rule)

            # 4. The nodes that are left become forks, and their children wait for their turn.
            if len(nodes):
                pending.append(split(rows, nodes, winners, algorithm.missing, builder))

    if progress:
        progress(builder.progress([]))
    return finish_trees(builder)


def best_split_per_feature(rows: Partition, nodes: NumberedNodes, algorithm: Algorithm) -> Search:
    """Step 2, for every feature at every node."""
    if may_make_slivers(algorithm):
        nodes = with_row_weight(nodes, rows.fractions(nodes))
    search = Search(nodes, rows.encoding, algorithm, rows.raw)

    # A shortcut, which changes no result: for Gini, entropy and squared error, compiled code
    # finds the best threshold of a numeric feature just as `best_candidates` would.
    other_features = rows.scan(search)

    for splitter, features in search.splitters(other_features):
        for best in rows.histograms(features, partial(best_candidates, search, splitter)):
            search.record(best)
    return search


def best_candidates(search: Search, splitter: Splitter, histograms: Histograms) -> BestCandidates:
    """Try the ways to split each histogram, and keep the best. The earliest wins a tie."""
    algorithm = search.algorithm
    criterion = ranking_criterion(algorithm, splitter)
    best = BestCandidates(search, histograms, raw=criterion.raw)

    # The splitter proposes candidates: every threshold, say, or one branch for each level.
    tree = search.nodes.tree[histograms.node]
    proposed = propose(splitter, Request(histograms, tree, search.encoding, criterion))

    # Rows with a missing value are set aside, or get a branch, or are tried with each branch.
    for candidates in place_missing(proposed, histograms, algorithm.missing.placement):
        splits = best.show(candidates)  # The class counts, or other sums, of each branch.

        # A stopping rule may forbid some, as for a leaf that is too small. The rest are scored.
        forbidden = ask(search.stop.forbids, splits, bool) if acts(search.stop, "forbids") else None
        best.update(candidates, ask_scores(criterion, splits, forbidden))
    return best


def split(
    rows: Partition, nodes: NumberedNodes, winners: Winners, missing: Missing, builder: Builder
) -> tuple[Partition, NumberedNodes]:
    """Step 4: send the rows of some nodes down their winners' branches. Returns the children."""
    tests = builder.add_forks(nodes, winners)
    all_have_a_branch = rows.assign(nodes.position, tests)

    if all_have_a_branch and not missing.max_surrogates:
        surrogates = None
        children = rows.split(None, routes=np.zeros(len(nodes), int), shares=np.zeros(0))
    else:
        # A row with a missing value follows a surrogate split, if there is one. Failing that, it
        # takes the policy's route: down the largest branch, say, or down all of them in shares.
        branches = rows.branches()
        surrogates = find_surrogates(rows, tests, branches, missing)
        routes = ask_routes(missing.route, branches)
        builder.footprint.add_spread(nodes, tests, branches, routes)
        children = rows.split(surrogates, routes, branches.shares())
    return children, builder.add_children(nodes, surrogates, children.statistics)


def grow_and_prune(
    sets: TrainingSets | ShardedSet,
    algorithm: Algorithm,
    pruners: Sequence[Pruner],
    threads: int | None,
    progress: Report | None = None,
) -> list[Tree]:
    """Grow a tree on each training set, and apply these pruners in turn."""
    if not pruners:
        # A NaN from a policy is our error, and not NumPy's warning.
        with Threads(threads) as pool, np.errstate(all="ignore"):
            return grow_unpruned(plant(sets, algorithm, pool), algorithm, progress)

    # The last pruner gets the trees that the earlier ones leave.
    *earlier, pruner = pruners
    if isinstance(sets, ShardedSet) or not (pruner.needs_rows or reserves_rows(pruner)):
        trees = grow_and_prune(sets, algorithm, earlier, threads, progress)
        return [ask_pruner(tree, pruner, None) for tree in trees]

    # It may keep some rows out of growth, to judge the trees by. Otherwise it gets them all.
    samples = [sets.sample(tree) for tree in range(len(sets.schemas))]
    reserved = [pruner.reserve(sample) for sample in samples]
    trees = grow_and_prune(sets.without(reserved), algorithm, earlier, threads, progress)
    samples = [
        s if rows is None else s.take(rows) for s, rows in zip(samples, reserved, strict=True)
    ]
    return [
        ask_pruner(tree, pruner, training_for(sample, algorithm, earlier, threads))
        for tree, sample in zip(trees, samples, strict=True)
    ]


def training_for(
    sample: Sample, algorithm: Algorithm, pruners: Sequence[Pruner], threads: int | None = None
) -> Training:
    """What a pruner is given. The rows have been weighed, so new trees keep the costs of these."""

    def regrow_many(weights: Floats | None, rows: Sample = sample) -> Iterator[Tree]:
        require_known_levels(rows)
        for sets in training_sets(rows, weights, algorithm):
            yield from grow_and_prune(sets, algorithm, pruners, threads)

    return Training(
        sample, algorithm.criterion, lambda rows: next(regrow_many(None, rows)), regrow_many
    )
