"""A brute-force grower: one node at a time, and every candidate summed from its own rows.

It shares with `grow` the reading of tables, the policies and the wording of tests, but no search.
"""

import heapq
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from attrs import astuple, evolve

from treealgo.arrays import Ints
from treealgo.contracts import Algorithm, Branches, Forks, Histograms, Plans, StandIns
from treealgo.data.kinds import KindChoice
from treealgo.engine.decoding import Leads, tests
from treealgo.engine.freeze import EMPTY
from treealgo.model.arrays import SPREAD, STAY
from treealgo.model.conditions import Surrogate, Test
from treealgo.model.nodes import AnyNode, Fork, Leaf, Route
from treealgo.model.schema import Name
from treealgo.model.tree import Tree
from treealgo.testing.plain.choice import Winner, choose
from treealgo.testing.plain.rows import Subset

Path: TypeAlias = tuple[int, ...]

_ROUTES: dict[int, Route] = {SPREAD: "spread", STAY: "stay"}


def brute_force(
    X: Any,
    y: Any,
    algorithm: Algorithm | str = "cart",
    *,
    weights: Any = None,
    kinds: Mapping[Name, KindChoice] | None = None,
) -> Tree:
    """The tree that `grow` should have before it prunes, up to rounding. For small tables only.

    >>> from treealgo.testing import brute_force
    >>> brute_force({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]).root.test
    Threshold(feature='x', value=2.5, comparison='<=')
    """
    algorithm = Algorithm.of(algorithm)
    with np.errstate(all="ignore"):
        root = Subset.read(algorithm, X, y, weights, kinds)
        return Tree(_grown(root), root.setting.sample.schema, repr(algorithm))


def _grown(root: Subset) -> AnyNode:
    """Best first, which matters only under a leaf budget."""
    nodes: dict[Path, AnyNode] = {}
    waiting: list[tuple[float, Path, Subset, Winner]] = []
    forks, leaves = [], 1

    def visit(rows: Subset) -> None:
        if isinstance(choice := choose(rows), str):
            nodes[rows.path] = rows.leaf.as_leaf(choice)
        else:
            worth = float(f"{choice.score * rows.leaf.weight:.8e}")
            heapq.heappush(waiting, (-worth, rows.path, rows, choice))

    visit(root)
    while waiting:
        _, path, rows, winner = heapq.heappop(waiting)
        # A refused split counts too, so that no lesser one takes its place.
        leaves += len(_order(rows, winner.plan)) - 1
        if leaves > winner.budget:
            nodes[path] = rows.leaf.as_leaf(winner.rule)
            continue
        children, stand_ins = _divide(rows, winner.plan)
        forks.append((rows, winner, children, stand_ins))
        for child in children:
            visit(child)
    for rows, winner, children, stand_ins in reversed(forks):
        nodes[rows.path] = _fork(rows, winner, [nodes[each.path] for each in children], stand_ins)
    return nodes[()]


def _divide(rows: Subset, plan: Plans) -> tuple[list[Subset], StandIns | None]:
    """A row follows the plan, or else a surrogate, or else the missing-value policy's route."""
    missing, count = rows.setting.algorithm.missing, int(plan.branches[0])
    branch = plan.branch_of(rows.codes[plan.feature[0]])[0]
    member = branch == np.arange(count)[:, None]
    placed = Branches(np.array([0, count]), member @ rows.weight, member.sum(1).astype(float))
    stand_ins = missing.stand_ins(Forks(plan, placed, _agreement(rows, branch)))
    if stand_ins is not None:
        for number, feature in enumerate(stand_ins.plans.feature):
            second = stand_ins.plans.branch_of(rows.codes[feature])[number]
            branch = np.where(branch < 0, second, branch)
    route, children = missing.route(placed)[0], []
    for to, weight in enumerate(placed.weight):
        unplaced = weight / placed.weight.sum() if route == SPREAD else route == to
        children.append(rows.child(to, np.where(branch < 0, unplaced, branch == to)))
    return children, stand_ins


def _agreement(rows: Subset, branch: Ints) -> Callable[..., list[list[StandIns]]]:
    """See `Forks.agreement`."""

    def agreement(use: Callable[[Histograms], list[StandIns]], width: int) -> list[list[StandIns]]:
        sizes = rows.tables[:, -2:]
        inside = [branch == to for to in range(width)]
        parts = [sizes * part[:, None] for part in (*inside, ~np.any(inside, 0))]
        return [use(rows.histograms(rows.varying(), np.hstack([*parts, sizes])))]

    return agreement


def _worded(rows: Subset, plans: Plans, *, primary: bool) -> list[tuple[Test, Leads]]:
    setting = rows.setting
    columns = setting.sample.schema.features
    worded = tests(plans, columns, setting.scales, setting.algorithm, primary=primary)
    return list(zip(*worded, strict=True))


def _order(rows: Subset, plan: Plans) -> list[int]:
    """The plan's branch for each child of the fork, or -1 for a level that no row has."""
    [(_, leads)] = _worded(rows, plan, primary=True)
    return [*leads, *(branch for branch in range(plan.branches[0]) if branch not in leads)]


def _fork(rows: Subset, winner: Winner, below: list[AnyNode], stand_ins: StandIns | None) -> Fork:
    [(test, _)], order = _worded(rows, winner.plan, primary=True), _order(rows, winner.plan)
    weights, sizes = np.array([[child.weight, child.rows] for child in below]).T.copy()
    policy, gaps = rows.setting.algorithm.missing, int(winner.plan.gaps[0])
    fallback = int(policy.fallback(Branches(np.array([0, len(below)]), weights, sizes))[0])
    unseen = _ROUTES[fallback] if fallback < 0 else order.index(fallback)
    missing = unseen if gaps < 0 else order.index(gaps)
    surrogates = []
    if stand_ins is not None:
        for number, (other, leads) in enumerate(_worded(rows, stand_ins.plans, primary=False)):
            merit = float(stand_ins.agreement[number]), float(stand_ins.adjusted[number])
            surrogates.append(Surrogate(other, tuple(map(order.index, leads)), *merit))
    children = tuple(below[branch] if branch >= 0 else _empty(rows.leaf) for branch in order)
    split: Any = test, children, winner.score, missing, unseen, tuple(surrogates)
    return Fork(*astuple(rows.leaf, recurse=False)[:-1], *split)


def _empty(parent: Leaf) -> Leaf:
    counts, stats = (0.0,) * len(parent.counts), (0.0,) * len(parent.stats)
    nothing = evolve(parent, rows=0, weight=0.0, counts=counts, risk=0.0, impurity=None)
    return evolve(nothing, stats=stats, reason=EMPTY)
