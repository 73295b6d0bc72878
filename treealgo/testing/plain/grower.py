"""A brute-force grower: one node at a time, and every candidate summed from its own rows."""

import heapq
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from attrs import asdict, evolve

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
from treealgo.testing.plain.nodes import as_node, output_of, predict, risk_of, value_of
from treealgo.testing.plain.routing import ask_route, shares_of
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.surrogates import Found, find_surrogates
from treealgo.testing.plain.thresholds import as_test, ascending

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
        schema = evolve(root.sample.schema, output=output_of(root))
        return Tree(_grow(root), schema, repr(algorithm))


def _grow(root: Subset) -> AnyNode:
    """Best first, which matters only under a leaf budget."""
    nodes: dict[Path, AnyNode] = {}
    waiting: list[tuple[float, Path, Winner]] = []
    forks: list[tuple[Winner, list[Found]]] = []
    visited: list[Subset] = []
    leaves = 1

    def visit(rows: Subset) -> None:
        visited.append(rows)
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
    # A tree stores probabilities only if they are not just the shares of the classes.
    is_class = output_of(root).kind == "class"
    if is_class and any((value_of(rows) != as_node(rows).shares).any() for rows in visited):
        for rows in visited:
            nodes[rows.path] = evolve(
                nodes[rows.path], probabilities=tuple(value_of(rows).tolist())
            )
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
    shares = [
        np.where(branch < 0, share, branch == to)
        for to, share in enumerate(shares_of(route, weights))
    ]
    test, leads = as_test(split)
    order = [leads[each] for each in ascending(test, rows.features[split.feature].column)]
    return rows.children(split.feature, shares, [to for to in order if to >= 0])


def _as_leaf(rows: Subset, reason: str) -> Leaf:
    node = as_node(rows)
    return Leaf(
        prediction=predict(rows),
        rows=len(rows.row),
        weight=float(rows.weight.sum()),
        counts=tuple(rows.counts.tolist()),
        risk=None if np.isnan(risk_of(rows)) else risk_of(rows),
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
    empty = Leaf(
        prediction=leaf.prediction,
        probabilities=leaf.probabilities,
        rows=0,
        weight=0.0,
        counts=(0.0,) * len(leaf.counts),
        risk=None if leaf.risk is None else 0.0,
        impurity=None,
        stats=(0.0,) * len(leaf.stats),
        reason=EMPTY,
    )
    return Fork(
        **asdict(leaf, recurse=False, filter=lambda field, _: field.name != "reason"),
        test=test,
        children=tuple(below[branch] if branch >= 0 else empty for branch in order),
        score=winner.score,
        missing=order.index(side) if side >= 0 else unseen,
        unseen=unseen,
        surrogates=tuple(surrogates),
    )
