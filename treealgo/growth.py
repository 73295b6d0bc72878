"""`grow`, `grow_many`, and the one loop that grows every tree. Start at `grow_unpruned`.

The textbook grows a tree by recursion: stop, or find the best split, divide the rows, and do the
same for each child. The loop takes just those steps, but for all the nodes of one depth at a time,
and for many trees at once, so that Python runs once for thousands of nodes.

    policy      a part of an `Algorithm`: its criterion, a splitter, a stopping rule, and so on
    histogram   one feature at one node: for each of its values, the class counts or other sums
    candidate   one way to split a node by one feature, such as `age <= 30`
    offer       a feature's best candidate at a node
    winner      the offer that the node takes, which makes the node a fork
    table       the encoded training data, a `Sample`; `sets` has each tree's weights over it
    rows        the partition: which training rows are at which node, and with what weight

A stopping rule can act at three points: `before` a node is searched (as `pure` does), where it
`forbids` a candidate (`min_cases`), or `after` the winner is known (`no_gain`).

The leaf model gives each node its value as the builder adds it, so that forks have one too.

`ask(policy.method, batch, type)` calls a policy, and checks that it gives one answer of that type
for each node or candidate in the batch.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from attrs import evolve

from treealgo.arrays import Array
from treealgo.contracts import Algorithm, Splitter, Training
from treealgo.contracts.algorithm import side_columns
from treealgo.contracts.asking import ask
from treealgo.contracts.criterion import ask_scores
from treealgo.contracts.missing import ask_routes
from treealgo.contracts.pruner import ask_pruner
from treealgo.contracts.recipes import grown_by
from treealgo.contracts.selector import ask_selector
from treealgo.contracts.stop import acts, rules_at
from treealgo.data.kinds import KindChoice
from treealgo.data.matching import require_known_levels
from treealgo.data.sample import Sample, read_sample
from treealgo.engine.assembly import finish_trees
from treealgo.engine.builder import Builder
from treealgo.engine.fast_paths import propose
from treealgo.engine.histograms import Histograms
from treealgo.engine.many import as_weight_matrix, by_classes, read_weight_rows
from treealgo.engine.nodes import NumberedNodes
from treealgo.engine.partition import OtherRows, Partition
from treealgo.engine.placement import place_missing
from treealgo.engine.planting import for_targets_of, partition_of_roots, with_output
from treealgo.engine.progress import Report, Tally
from treealgo.engine.search import BestCandidates, Search
from treealgo.engine.shortlist import turns
from treealgo.engine.slivers import may_make_slivers, with_row_weight
from treealgo.engine.surrogates import find_surrogates
from treealgo.engine.table import EncodedTable, ShardedSet, training_sets
from treealgo.engine.weighing import Sets, apply_class_weights_and_priors, share_rows
from treealgo.engine.winners import Winners
from treealgo.leaf_models.choosing import leaf_of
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
    - `y`: the target of each row, or the name of the column of `X` that holds it. For several
      targets, it is a table, a 2-D array or a list of names.
    - `algorithm`: an `Algorithm`, or a registered name.
    - `weights`: the weight of each row, or the name of a column. A row of weight 0 is left out.
    - `kinds`: for any column, its kind, or its levels in order.
    - `threads`: how many to use. By default it is all the cores, once the work is large enough.
    - `progress`: a function that is called with a `Progress` as the tree grows.

    >>> ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]).root.test
    Threshold(feature='x', value=2.5, comparison='<=')
    """
    algorithm = Algorithm.of(algorithm)
    task = algorithm.criterion.statistic.task
    table = read_sample(X, y, task, weights=weights, side=side_columns(algorithm), kinds=kinds)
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
    table, weights = read_weight_rows(X, y, algorithm, weights, kinds)
    tally = Tally(progress, len(weights))
    trees: dict[int, Tree] = {}
    # A tree knows only the classes of its own rows, and trees that grow together share theirs.
    for numbers, own_table, own_weights in by_classes(table, weights, leaf_of(algorithm)):
        report = tally.next_part(len(numbers))
        grown = grow_trees(own_table, algorithm, own_weights, threads=threads, progress=report)
        trees.update(zip(numbers, grown, strict=True))
    return [trees[number] for number in range(len(weights))]


def grow_trees(
    table: Sample | EncodedTable | ShardedSet,
    algorithm: Algorithm,
    weights: Array | None = None,
    *,
    seeds: Sequence[int] | None = None,
    threads: int | None = None,
    progress: Report | None = None,
) -> Iterator[Tree]:
    """Grow on a table that has been read. Forests, estimators, studies and Dask call this too.

    There is a tree for each row of `weights`, or one for the table's own weights. Each may have
    one of the `seeds` in place of the algorithm's.
    """
    trees = 1 if weights is None else len(weights)
    tally = Tally(progress, trees)
    seeds_to_come = iter(seeds or [algorithm.seed] * trees)
    if not isinstance(table, EncodedTable):
        table = with_output(table, leaf_of(algorithm))
    if isinstance(table, Sample):
        table = EncodedTable(table, is_shared=trees > 1)
    for sets in training_sets(table, weights, algorithm):  # A few at a time, to bound memory.
        sets = apply_class_weights_and_priors(sets, algorithm)
        own_seeds = list(islice(seeds_to_come, len(sets.schemas)))
        report = tally.next_part(len(sets.schemas))
        yield from grow_and_prune(sets, algorithm, own_seeds, threads, report)


def grow_and_prune(
    sets: Sets,
    algorithm: Algorithm,
    seeds: Sequence[int],
    threads: int | None,
    progress: Report | None = None,
) -> list[Tree]:
    """Grow a tree on each training set, and then apply the algorithm's pruners in turn."""
    # A pruner may keep some rows out of growth, to judge the trees by.
    sets, samples_by_pruner = share_rows(sets, algorithm.prune)

    # With several targets, the criterion scores each of them, and the scores are averaged.
    working = for_targets_of(sets, algorithm)

    # NumPy need not warn of 0/0 in a policy, because a score of NaN is an error anyway.
    with Threads(threads) as pool, np.errstate(all="ignore"):
        trees = grow_unpruned(partition_of_roots(sets, working, pool), working, seeds, progress)

    # Each tree carries the algorithm that would grow it again by itself.
    own = [algorithm if seed == algorithm.seed else evolve(algorithm, seed=seed) for seed in seeds]
    trees = [
        tree if its is working else grown_by(tree, its)
        for tree, its in zip(trees, own, strict=True)
    ]

    for turn, pruner in enumerate(algorithm.prune):
        for i, sample in enumerate(samples_by_pruner[turn]):
            training = None if sample is None else training_for(sample, own[i], turn, threads)
            trees[i] = ask_pruner(trees[i], pruner, training)
    return trees


def grow_unpruned(
    roots: Partition, algorithm: Algorithm, seeds: Sequence[int], progress: Report | None
) -> list[Tree]:
    """The loop. It grows a tree from each of the `roots`, whose `seeds` decide any random draws."""
    stop = algorithm.stop
    builder = Builder(roots, algorithm)
    pending = [(roots, builder.add_roots(roots, seeds))]

    while pending:
        if progress:
            progress(builder.progress([nodes for _, nodes in pending]))
        rows, new_nodes = pending.pop()

        # 1. A node that is pure, small or deep becomes a leaf. `close` returns the other nodes.
        open_nodes = builder.within_leaf_budget(new_nodes)
        for rule in rules_at(stop, "before"):
            open_nodes = builder.close(open_nodes, ask(rule.before, open_nodes, bool), reason=rule)

        for nodes in rows.batches(open_nodes):  # There is one batch, unless they are very many.
            # 2. Each feature offers its best split. The offer has the criterion's score, such as
            #    C4.5's gain ratio, and also the plain gain, which is the numerator of a ratio.
            search = best_split_per_feature(rows, nodes, algorithm)
            offers = search.final_offers()

            # 3. One offer wins. If there is none, or it is not worth making, the node is a leaf.
            winners = Winners(search, offers, ask_selector(algorithm.selector, offers))
            nodes = builder.close(nodes, winners.are_lacking(), reason=winners.why_lacking())
            for rule in rules_at(stop, "after"):
                nodes = builder.close(nodes, winners.ask(rule.after, nodes, bool), reason=rule)

            # 4. The nodes that are left become forks, and their children wait for their turn.
            if len(nodes):
                child_rows, children = split(rows, nodes, winners, algorithm, builder)
                pending.append((child_rows, children))

    if progress:
        progress(builder.progress([]))
    return finish_trees(builder)


def best_split_per_feature(rows: Partition, nodes: NumberedNodes, algorithm: Algorithm) -> Search:
    """Step 2, for the features on the selector's shortlist at each node: usually all."""
    # Rows that go down every branch become fractions. A branch must hold more than a sliver of
    # those, so note what one whole row weighs at each node.
    if may_make_slivers(algorithm):
        nodes = with_row_weight(nodes, rows.fractions(nodes))
    search = Search(nodes, rows.encoding, algorithm, rows.raw)

    for wanted in turns(rows, search):  # There is one turn, unless a few offers are enough.
        # A shortcut, which changes no result. Where thresholds are ranked by an impurity of
        # classes or by squared or absolute error, kernels do what `best_candidates` would.
        left_over = rows.scan(search, wanted)

        for splitter, features in search.by_splitter(left_over):
            search_histograms = partial(best_candidates, search, splitter)
            for found in rows.histograms(features, wanted, search_histograms):  # On threads.
                search.record(found)
    return search


def best_candidates(search: Search, splitter: Splitter, histograms: Histograms) -> BestCandidates:
    """Try the ways to split each histogram, and keep the best. The earliest wins a tie."""
    algorithm = search.algorithm
    # C4.5 ranks a feature's thresholds `by_gain`. Only the best gets a gain ratio, in
    # `final_offers`, where it also pays Quinlan's charge for having been chosen among many.
    criterion = algorithm.criterion.gain if splitter.by_gain else algorithm.criterion
    leaders = BestCandidates(search, histograms, criterion)

    # The splitter proposes candidates: every threshold, say, or one branch for each category.
    proposed = propose(splitter, search, histograms, criterion)

    # For scoring, rows with a missing value get a branch of their own (`own_branch`), or are tried
    # in each branch (`better_side`), or are set aside, which scales down the gain (`fractional`
    # and `surrogates`). Those that are set aside get their branch in step 4.
    for candidates in place_missing(proposed, histograms, algorithm.missing.placement):
        splits = leaders.as_splits(candidates)  # The class counts, or other sums, of each branch.

        # A stopping rule may forbid some, as for a leaf that is too small. The rest are scored.
        forbidden = ask(search.stop.forbids, splits, bool) if acts(search.stop, "forbids") else None
        leaders.update(candidates, ask_scores(criterion, splits, forbidden))
    return leaders


def split(
    rows: Partition, nodes: NumberedNodes, winners: Winners, algorithm: Algorithm, builder: Builder
) -> tuple[Partition, NumberedNodes]:
    """Step 4: send the rows of some nodes down their winners' branches. Returns the children."""
    missing = algorithm.missing
    tests = builder.add_forks(nodes, winners)
    rows.assign(nodes, tests)

    if rows.all_are_assigned and not missing.max_surrogates:
        surrogates = None
        child_rows = rows.split()
    else:
        # A row that was set aside follows a surrogate split, if there is one. Failing that, it
        # takes the policy's route: down the largest branch, say, or down all of them in shares.
        branches = rows.branches()
        surrogates = find_surrogates(rows, tests, branches, algorithm)
        routes = ask_routes(missing.route, branches)
        builder.check_memory(nodes, branches, routes)
        child_rows = rows.split(OtherRows(surrogates, routes, branches.shares()))
    return child_rows, builder.add_children(nodes, surrogates, child_rows)


def training_for(sample: Sample, algorithm: Algorithm, turn: int, threads: int | None) -> Training:
    """What the pruner with this turn is given. It can repeat all before it on other rows."""

    def grow_again(table: Sample, weights: Array | None) -> Iterator[Tree]:
        require_known_levels(table)
        so_far = evolve(algorithm, prune=algorithm.prune[:turn])
        encoded = EncodedTable(table, is_shared=weights is not None and len(weights) > 1)
        for sets in training_sets(encoded, weights, so_far):  # They have their class weights.
            yield from grow_and_prune(sets, so_far, [so_far.seed] * len(sets.schemas), threads)

    return Training(
        sample,
        algorithm.criterion,
        leaf=leaf_of(algorithm),
        regrow=lambda table: next(grow_again(table, None)),
        regrow_many=lambda weights: grow_again(sample, as_weight_matrix(weights, len(sample))),
    )
