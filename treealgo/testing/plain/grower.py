"""A brute-force grower: one node at a time, and every candidate summed from its own rows."""

import heapq
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from attrs import asdict

from treealgo.contracts import Algorithm
from treealgo.data.kinds import KindChoice
from treealgo.errors import ArgumentError
from treealgo.model.conditions import Surrogate
from treealgo.model.nodes import AnyNode, Fork, Leaf
from treealgo.model.reasons import EMPTY
from treealgo.model.schema import Name
from treealgo.model.tree import Tree
from treealgo.testing.plain.choice import Winner, choose
from treealgo.testing.plain.features import EXACT_QUANTILES
from treealgo.testing.plain.routing import ask_route, shares_of
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.surrogates import Found, find_surrogates
from treealgo.testing.plain.thresholds import as_test
from treealgo.testing.plain.views import as_node

Path: TypeAlias = tuple[int, ...]


def brute_force(
    X: Any,
    y: Any,
    algorithm: Algorithm | str = "cart",
    *,
    weights: Any = None,
    kinds: Mapping[Name, KindChoice] | None = None,
) -> Tree:
    """Grow the tree that `grow` should have before it prunes, up to rounding.

    `X`, `y`, `algorithm`, `weights` and `kinds` are as for `grow`. A node takes time in proportion
    to the square of its rows, so this is for small tables only.

    >>> from treealgo.testing import brute_force
    >>> brute_force({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]).root.test
    Threshold(feature='x', value=2.5, comparison='<=')
    """
    algorithm = Algorithm.of(algorithm)
    with np.errstate(all="ignore"):
        root = Subset.read(algorithm, X, y, weights, kinds)
        if any(feature.is_estimated for feature in root.features.values()):
            raise ArgumentError(
                f"A column has over {EXACT_QUANTILES:,} distinct values, so `grow` estimates its "
                "bins, and brute force would find others. Give fewer rows, or drop max_bins."
            )
        return Tree(_grow(root), root.sample.schema, repr(algorithm))


def _grow(root: Subset) -> AnyNode:
    """Best first, which matters only under a leaf budget."""
    nodes: dict[Path, AnyNode] = {}
    waiting: list[tuple[float, Path, Winner]] = []
    forks: list[tuple[Winner, list[Found]]] = []
    leaves = 1

    def visit(rows: Subset) -> None:
        choice = choose(rows)
        nodes[rows.path] = _as_leaf(rows, choice if isinstance(choice, str) else choice.rule)
        if isinstance(choice, Winner):
            worth = float(f"{choice.score * rows.weight.sum():.8e}")
            heapq.heappush(waiting, (-worth, rows.path, choice))

    visit(root)
    while waiting:
        *_, winner = heapq.heappop(waiting)
        # A refused split counts too, so that no lesser one takes its place.
        leaves += winner.split.branches + as_test(winner.split)[1].count(-1) - 1
        if leaves <= winner.budget:
            surrogates = find_surrogates(winner.split)
            forks.append((winner, surrogates))
            for child in _partition(winner.split, surrogates):
                visit(child)
    for winner, surrogates in reversed(forks):
        path = winner.split.rows.path
        below = [nodes[*path, branch] for branch in range(winner.split.branches)]
        nodes[path] = _as_fork(nodes[path], winner, below, surrogates)
    return nodes[()]


def _partition(split: Candidate, surrogates: list[Found]) -> list[Subset]:
    """A row follows the split, or else a surrogate, or else the missing-value policy's route."""
    rows = split.rows
    branch = split.branch
    for surrogate in surrogates:
        branch = np.where(branch < 0, surrogate.split.branch, branch)
    weights = split.members @ rows.weight
    route = ask_route(rows.algorithm.missing, "route", weights, split.members.sum(1))
    return [
        rows.child(to, np.where(branch < 0, share, branch == to))
        for to, share in enumerate(shares_of(route, weights))
    ]


def _as_leaf(rows: Subset, reason: str) -> Leaf:
    node = as_node(rows)
    prediction, risk = rows.predict()
    return Leaf(
        prediction=prediction,
        rows=len(rows.row),
        weight=float(rows.weight.sum()),
        counts=tuple(rows.counts.tolist()),
        risk=risk,
        impurity=None if np.isnan(node.impurity[0]) else float(node.impurity[0]),
        stats=tuple(node.stats[0].tolist()),
        reason=reason,
    )


def _as_fork(leaf: AnyNode, winner: Winner, below: list[AnyNode], found: list[Found]) -> Fork:
    """`below` has a node for each branch of the split. The fork has them in its test's order."""
    split = winner.split
    test, leads = as_test(split)
    order = leads + [branch for branch in range(split.branches) if branch not in leads]
    weights = [child.weight for child in below]
    sizes = [child.rows for child in below]
    fallback = ask_route(split.rows.algorithm.missing, "fallback", weights, sizes)
    unseen = order.index(fallback) if isinstance(fallback, int) else fallback
    side = int(split.branch[split.rows.bin(split.feature) < 0].max(initial=-1))
    surrogates = []
    for each in found:
        other, leads = as_test(each.split, is_surrogate=True)
        branches = tuple(map(order.index, leads))
        surrogates.append(Surrogate(other, branches, each.agreement, each.adjusted))
    no_counts = (0.0,) * len(leaf.counts)
    empty = Leaf(leaf.prediction, 0, 0.0, no_counts, 0.0, None, (0.0,) * len(leaf.stats), EMPTY)
    return Fork(
        **asdict(leaf, recurse=False, filter=lambda field, _: field.name != "reason"),
        test=test,
        children=tuple(below[branch] if branch >= 0 else empty for branch in order),
        score=winner.score,
        missing=order.index(side) if side >= 0 else unseen,
        unseen=unseen,
        surrogates=tuple(surrogates),
    )
