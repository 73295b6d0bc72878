"""Sending training rows down a finished tree, by reading its conditions value by value."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm, Branches, Missing, Plans
from treealgo.contracts.missing import routes
from treealgo.contracts.plans import GAP
from treealgo.data.cells import Cells, decode
from treealgo.data.sample import Sample
from treealgo.model.arrays import SPREAD, STAY
from treealgo.model.conditions import Among, Between, Condition, Test
from treealgo.model.nodes import AnyNode, Fork, Route
from treealgo.model.schema import Name
from treealgo.model.tree import Tree
from treealgo.testing.plain.candidates import as_plans, grouping
from treealgo.testing.plain.rows import Subset

_ROUTES: dict[int, Route] = {STAY: "stay", SPREAD: "spread"}


@frozen
class Unknown(Missing):
    """Stands for the policy of a tree that no algorithm grew. Its gaps may take any route."""


def meets(value: Any, condition: Condition) -> bool:
    match condition:
        case _ if value is None:
            return False
        case Among(_, levels):
            return value in levels
        case Between(_, low, high, includes_low, includes_high):
            above = low is None or low < value or (includes_low and low == value)
            below = high is None or value < high or (includes_high and value == high)
            return bool(above and below)
    return True


def values(sample: Sample) -> dict[Name, list[Any]]:
    """Each feature as plain values, with `None` for a gap."""
    return {cells.column.name: _plain(cells) for cells in sample.features}


def branch_of(test: Test, cells: list[Any], rows: Subset) -> Ints:
    """For each row, the first condition that it meets, or -1."""
    conditions = list(enumerate(test.conditions()))
    met = [[to for to, each in conditions if meets(cells[row], each)] for row in rows.row]
    return np.array([each[0] if each else -1 for each in met], np.int64)


def as_plan(fork: Fork, rows: Subset, cells: list[Any]) -> Plans:
    """A fork's split as the search saw it, before any surrogate or route placed a row."""
    feature = [each.name for each in rows.setting.root.schema.features].index(fork.test.feature)
    branch, codes = branch_of(fork.test, cells, rows), rows.codes[feature]
    if rows.setting.algorithm.missing.placement != "aside":
        branch[codes == GAP] = fork.missing if isinstance(fork.missing, int) else -1
    used = np.unique(branch[branch >= 0])
    present, first = np.unique(codes, return_index=True)
    leads = np.where(branch < 0, -1, used.searchsorted(branch))[first]
    candidate = grouping(present.tolist(), leads.tolist())
    return as_plans(feature, [candidate._replace(gaps=leads[-1] if GAP in present else -1)])


def is_recounted(tree: Tree, algorithm: Algorithm) -> bool:
    """Whether a pruner or an edit may have sent rows down the tree again, as prediction does."""
    is_changed = tree.recipe != repr(algorithm) and repr(algorithm.missing) in tree.recipe
    return is_changed or any(pruner.needs_rows for pruner in algorithm.prune)


def policy_routes(
    fork: Fork, rows: Subset, point: Literal["route", "fallback"], weights: Floats, sizes: Floats
) -> list[Route]:
    """The routes that the policy may have given a fork whose branches had these rows."""
    algorithm, used = rows.setting.algorithm, np.flatnonzero(sizes)
    if not len(used):
        return [fork.missing, fork.unseen]
    branches = Branches(np.array([0, len(used)]), weights[used], sizes[used])
    route = int(routes(algorithm.missing, point, branches)[0])
    if route < 0:
        return [_ROUTES[route]]
    chosen = int(used[route])
    if not algorithm.splitter(rows.setting.root.schema.feature(fork.test.feature)).every_level:
        return [chosen]
    # The children were put in the order of their levels afterwards, so a tie may go to any.
    return [chosen, *np.flatnonzero(np.isclose(weights, weights[chosen], atol=0)).tolist()]


def visits(tree: Tree, root: Subset) -> Iterator[tuple[str, AnyNode, Subset]]:
    """Every node, after a name for it, and with the rows that reach it."""
    columns = values(root.setting.sample)
    recounted = is_recounted(tree, root.setting.algorithm)
    stack = [("root", tree.root, root)]
    while stack:
        name, node, rows = stack.pop()
        yield name, node, rows
        if isinstance(node, Fork):
            shares = _shares(node, rows, columns, recounted)
            # Growth does not number the branches that are empty.
            numbers = np.cumsum([child.rows > 0 for child in node.children]) - 1
            for to, child in reversed(list(enumerate(node.children))):
                below = rows.child(int(numbers[to]), shares[to])
                stack.append((f"{name}.children[{to}]", child, below))


def _shares(fork: Fork, rows: Subset, columns: dict[Name, list[Any]], recounted: bool) -> Floats:
    """The part of each row that goes to each child: (children, rows)."""
    cells = columns[fork.test.feature]
    each, weights = np.arange(len(fork.children)), np.array([c.weight for c in fork.children])
    branch = branch_of(fork.test, cells, rows)
    is_placed = branch == each[:, None]
    for surrogate in fork.surrogates:
        second = branch_of(surrogate.test, columns[surrogate.test.feature], rows)
        branch = np.where(branch < 0, np.array([*surrogate.branches, -1])[second], branch)
    gap = np.array([cells[row] is None for row in rows.row], bool)

    def taking(missing: Route) -> Floats:
        shares: Floats = (branch == each[:, None]).astype(float)
        for route, some in ((missing, gap), (fork.unseen, ~gap)):
            part = weights / (weights.sum() or 1) if route == "spread" else each == route
            shares[:, some & (branch < 0)] = part[:, None]
        return shares

    # A fork records the route for prediction. A policy that sets gaps aside has its own for
    # training. Where more than one route is lawful, the children's weights tell which was taken.
    policy, lawful = rows.setting.algorithm.missing, [fork.missing]
    if isinstance(policy, Unknown):
        lawful += [*_ROUTES.values(), *each.tolist()]
    elif policy.placement == "aside" and gap.any():
        placed = is_placed @ rows.weight, is_placed.sum(1).astype(float)
        in_training = policy_routes(fork, rows, "route", *placed)
        lawful = lawful + in_training if recounted else in_training
    options = map(taking, lawful)
    fitting = (shares for shares in options if np.allclose(shares @ rows.weight, weights, atol=0))
    return next(fitting, taking(lawful[0]))


def _plain(cells: Cells) -> list[Any]:
    gaps = cells.gaps()
    known = iter(decode(cells.column, cells.values[~gaps]))
    return [None if gap else next(known) for gap in gaps]
