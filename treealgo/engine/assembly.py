"""From the builder's log to finished trees. The arrays of all the trees are made at once."""

from itertools import pairwise

import numpy as np
from attrs import evolve, fields

from treealgo.arrays import Array, Ints, objects, offsets, spans
from treealgo.compiling import expect_work, kernel
from treealgo.contracts import Branches
from treealgo.contracts.missing import ask_routes
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.engine.budget import replay
from treealgo.engine.builder import Builder, Forks
from treealgo.engine.coded_tests import UNPLACED, CodedTests
from treealgo.engine.decoding import NO_ROWS, TWO_WAYS, Leads, decode_tests
from treealgo.engine.partition import CodedSurrogates
from treealgo.model.arrays import STAY, NodeArrays
from treealgo.model.conditions import Surrogate
from treealgo.model.packing import NO_TEST
from treealgo.model.reasons import EMPTY
from treealgo.model.tree import Tree, tree_of_arrays


def finish_trees(builder: Builder) -> list[Tree]:
    """Decode the tests, give levels without rows their empty leaves, and put nodes in preorder."""
    _, refused = replay(builder.claims, builder.trees)
    forks = _join(builder.forks, refused)
    builder.footprint.check_tests(forks.tests, primary=True)
    tests, leads = decode_tests(
        forks.tests, forks.tree, builder.encoding, builder.algorithm, primary=True
    )
    shape = _Shape(builder, forks, leads)

    generations = builder.generations
    statistics = [each.statistics for each in generations]
    tables = shape.gather([each.tables for each in statistics], 0.0)
    if np.may_share_memory(statistics[0].counts, statistics[0].tables):
        counts = tables[:, STATS]
    else:
        counts = shape.gather([each.counts for each in statistics], 0.0)
    risk = shape.gather([each.risk for each in generations], 0.0)
    risk[shape.empty] *= risk[shape.parent_of_empty]  # It is 0, or NaN for want of a loss.

    reason = np.full(shape.size + 1, None)
    for leaves in builder.leaves:
        reason[shape.place[leaves.number]] = leaves.reason
    for number, rule in refused.items():
        reason[shape.place[number]] = rule
    reason[shape.empty] = EMPTY

    unseen = _fallbacks(builder, forks)
    missing = np.where(forks.tests.missing == UNPLACED, unseen, forks.tests.missing)
    everything = NodeArrays(
        after=shape.after,
        prediction=shape.inherited([each.prediction for each in generations]),
        probabilities=shape.inherited(list(map(builder.valuer.own_probabilities, generations))),
        rows=tables[:, ROWS].astype(np.int64),
        weight=tables[:, WEIGHT],
        counts=counts,
        risk=risk,
        impurity=shape.gather([each.impurity for each in generations], np.nan),
        stats=tables[:, STATS],
        reason=reason,
        **{name: shape.of_forks(getattr(tests, name), none) for name, none in NO_TEST.items()},
        score=shape.of_forks(forks.score, np.nan),
        missing=shape.of_forks(shape.renumber(missing), STAY),
        unseen=shape.of_forks(shape.renumber(unseen), STAY),
        surrogates=shape.of_forks(_surrogates(builder, forks, shape), ()),
    )

    algorithm = builder.algorithm
    recipe = repr(algorithm)
    whole = {field.name: getattr(everything, field.name) for field in fields(NodeArrays)}
    trees = []
    for schema, (begin, end) in zip(builder.encoding.schemas, shape.bounds, strict=True):
        arrays = NodeArrays(**{name: array[begin:end] for name, array in whole.items()})
        trees.append(builder.valuer.finished(tree_of_arrays(arrays, schema, recipe, algorithm)))
    return trees


class _Shape:
    """Where each of the builder's nodes goes, when the trees stand in preorder one after another.

    `place` has that for each node number. A node that the leaf budget never reached goes to a
    spare place at the end. The places in `empty` are those of the leaves without rows.
    """

    def __init__(self, builder: Builder, forks: Forks, leads: dict[int, Leads]) -> None:
        # Where a test orders its branches otherwise than growth did, note the order that it wants.
        branches = forks.tests.branches
        usual = {each for each in set(leads.values()) if each == tuple(range(len(each)))}
        self.reordered = {
            fork: (*own, *range(max(own) + 1, branches[fork]))  # Missing values stay last.
            for fork, own in leads.items()
            if own not in usual
        }
        sizes = branches.copy()
        for fork, order in self.reordered.items():
            sizes[fork] = len(order)
        start = offsets(sizes)
        children = spans(forks.first, forks.first + sizes)
        for fork, order in self.reordered.items():
            own = np.array(order)
            numbers = np.where(own == NO_ROWS, NO_ROWS, forks.first[fork] + own)
            children[start[fork] : start[fork + 1]] = numbers

        # The empty leaves get the next numbers.
        is_empty = children == NO_ROWS
        count = builder.size + np.count_nonzero(is_empty)
        children[is_empty] = np.arange(builder.size, count)
        begin, end = np.zeros((2, count), np.int64)
        begin[forks.number] = start[:-1]
        end[forks.number] = start[1:]

        expect_work(int(count))
        self.place, self.after, self.size = _preorder(builder.trees, begin, end, children)
        self.bounds = list(pairwise([*self.place[: builder.trees].tolist(), self.size]))
        self.empty = self.place[builder.size :]
        self.parent_of_empty = self.place[forks.number.repeat(sizes)[is_empty]]
        self._forks = self.place[forks.number]

    def gather(self, parts: list[Array], if_empty: float) -> Array:
        """An array in preorder, from its parts in the order of the node numbers."""
        whole = np.zeros((self.size + 1, *parts[0].shape[1:]), parts[0].dtype)
        whole[self.empty] = if_empty
        first = 0
        for part in parts:
            whole[self.place[first : first + len(part)]] = part
            first += len(part)
        return whole

    def inherited(self, parts: list[Array]) -> Array:
        """As `gather`, for what an empty leaf takes from its parent."""
        whole = self.gather(parts, 0)
        whole[self.empty] = whole[self.parent_of_empty]
        return whole

    def of_forks(self, values: Array, at_leaves: object) -> Array:
        whole = np.empty(self.size + 1, values.dtype)
        whole.fill(at_leaves)
        whole[self._forks] = values
        return whole

    def renumber(self, routes: Ints) -> Ints:
        """A route for each fork, from growth's branches to the positions of the children."""
        routes = routes.copy()
        for fork, order in self.reordered.items():
            if routes[fork] >= 0:
                routes[fork] = order.index(int(routes[fork]))
        return routes


@kernel
def _preorder(trees: int, begin: Ints, end: Ints, children: Ints) -> tuple[Ints, Ints, int]:
    """Each node's place; for each place, where its subtree ends in its tree; and how many are used.

    Node i has the `children` from `begin[i]` to `end[i]`, and their numbers are higher than its.
    """
    sizes = np.ones(len(begin), np.int64)
    for node in range(len(begin) - 1, -1, -1):
        for i in range(begin[node], end[node]):
            sizes[node] += sizes[children[i]]

    total = 0
    for root in range(trees):
        total += sizes[root]
    place = np.full(len(begin), total)
    root_place = np.zeros(len(begin), np.int64)
    for root in range(trees):
        place[root] = root_place[root] = place[root - 1] + sizes[root - 1] if root else 0

    # A node that is reached has its place before its turn comes, since its parent came earlier.
    after = np.zeros(total + 1, np.int64)
    for node in range(len(begin)):
        if place[node] == total:
            continue
        after[place[node]] = place[node] - root_place[node] + sizes[node]
        following = place[node] + 1
        for i in range(begin[node], end[node]):
            place[children[i]] = following
            root_place[children[i]] = root_place[node]
            following += sizes[children[i]]
    return place, after, total


def _join(log: list[Forks], refused: dict[int, str]) -> Forks:
    """All the forks, but those that are leaves for want of budget."""
    if not log:
        none = np.zeros(0, np.int64)
        return Forks(none, none, none, np.zeros(0), CodedTests.cuts(none, none, none))
    forks = Forks(
        number=np.concatenate([each.number for each in log]),
        tree=np.concatenate([each.tree for each in log]),
        first=np.concatenate([each.first for each in log]),
        score=np.concatenate([each.score for each in log]),
        tests=CodedTests.join([each.tests for each in log]),
        surrogates=_join_surrogates(log),
    )
    return forks.take(~np.isin(forks.number, list(refused))) if refused else forks


def _join_surrogates(log: list[Forks]) -> CodedSurrogates | None:
    parts = []
    forks_before = 0
    for forks in log:
        if forks.surrogates:
            parts.append(evolve(forks.surrogates, fork=forks_before + forks.surrogates.fork))
        forks_before += len(forks.number)
    return CodedSurrogates.join(parts) if parts else None


def _fallbacks(builder: Builder, forks: Forks) -> Ints:
    """Where each fork sends, in prediction, a row that nothing else places."""
    branches = forks.tests.branches
    sizes = np.concatenate([each.statistics.tables[:, WEIGHT:] for each in builder.generations])
    weight, rows = sizes[spans(forks.first, forks.first + branches)].T.copy()
    return ask_routes(builder.algorithm.missing.fallback, Branches(offsets(branches), weight, rows))


def _surrogates(builder: Builder, forks: Forks, shape: _Shape) -> Array:
    """A tuple of surrogates for each fork."""
    by_fork = objects([()]).repeat(len(forks.number))
    if (found := forks.surrogates) is not None:
        builder.footprint.check_tests(found.tests, primary=False)
        packed, leads = decode_tests(
            found.tests, forks.tree[found.fork], builder.encoding, builder.algorithm, primary=False
        )
        tests = packed.tests(builder.encoding.schemas[0])
        figures = found.fork.tolist(), found.agreement.tolist(), found.adjusted.tolist()
        for i, (test, fork, agreement, adjusted) in enumerate(zip(tests, *figures, strict=True)):
            branches = leads.get(i, TWO_WAYS)
            if fork in shape.reordered:
                branches = tuple(map(shape.reordered[fork].index, branches))
            by_fork[fork] += (Surrogate(test, branches, agreement, adjusted),)
    return by_fork
