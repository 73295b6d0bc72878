"""Sending training rows down a finished tree, by reading its conditions value by value."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm, Missing
from treealgo.contracts.missing import ask_routes
from treealgo.model.arrays import SPREAD, STAY
from treealgo.model.conditions import Among, Between, Condition, Test
from treealgo.model.nodes import AnyNode, Fork, Route
from treealgo.model.tree import Tree
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.thresholds import ascending
from treealgo.testing.plain.views import as_branches

_ROUTES: dict[int, Route] = {STAY: "stay", SPREAD: "spread"}


@frozen
class Unknown(Missing):
    """Stands for the policy of a tree that no algorithm grew. It allows any route."""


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


def place(fork: Fork, rows: Subset) -> Ints:
    """Each row's child by the fork's test, or else by its surrogates, or else -1."""
    branch = _apply(fork.test, rows)
    for surrogate in fork.surrogates:
        second = np.array([*surrogate.branches, -1])[_apply(surrogate.test, rows)]
        branch = np.where(branch < 0, second, branch)
    return branch


def as_candidate(fork: Fork, rows: Subset) -> Candidate:
    """A fork's split as the search saw it, before any surrogate or route placed a row."""
    branch = _apply(fork.test, rows)
    if rows.algorithm.missing.placement != "aside" and isinstance(fork.missing, int):
        branch[rows.bin(fork.test.feature) < 0] = fork.missing
    used = np.unique(branch[branch >= 0])
    return Candidate(rows, fork.test.feature, np.where(branch < 0, -1, used.searchsorted(branch)))


def ask_route(
    policy: Missing, point: Literal["route", "fallback"], weights: Any, sizes: Any
) -> Route:
    """A policy's route at a fork whose branches have these weights and numbers of rows."""
    route = int(ask_routes(getattr(policy, point), as_branches(weights, sizes))[0])
    return _ROUTES.get(route, route)


def shares_of(route: Route, weights: Floats) -> Floats:
    """The part of a row that a route sends down each branch, given the branches' weights."""
    if route == "spread":
        return weights / float(weights.sum() or 1)
    return np.array([to == route for to in range(len(weights))], float)


def lawful_routes(
    fork: Fork, rows: Subset, point: Literal["route", "fallback"], weights: Floats, sizes: Any
) -> list[Route]:
    """The routes that the policy may have given a fork whose children had these rows."""
    used = np.flatnonzero(sizes)
    if not len(used):
        return [fork.missing, fork.unseen]
    route = ask_route(rows.algorithm.missing, point, weights[used], sizes[used])
    if isinstance(route, str):
        return [route]
    chosen = int(used[route])
    if not rows.splitter(fork.test.feature).every_level:
        return [chosen]
    # The children were put in the order of their levels afterwards, so a tie may go to any.
    return [chosen, *np.flatnonzero(np.isclose(weights, weights[chosen], atol=0)).tolist()]


def is_recounted(tree: Tree, algorithm: Algorithm) -> bool:
    """Whether a pruner or an edit may have sent rows down the tree again, as prediction does."""
    is_changed = tree.recipe != repr(algorithm) and repr(algorithm.missing) in tree.recipe
    return is_changed or any(pruner.needs_rows for pruner in algorithm.prune)


def visit(tree: Tree, root: Subset) -> Iterator[tuple[str, AnyNode, Subset]]:
    """Every node, after a name for it, and with the rows that reach it."""
    recounted = is_recounted(tree, root.given)
    stack = [("root", tree.root, root)]
    while stack:
        name, node, rows = stack.pop()
        yield name, node, rows
        if isinstance(node, Fork):
            feature = node.test.feature
            order = ascending(node.test, rows.features[feature].column)
            below = rows.children(feature, _share_out(node, rows, recounted), order)
            for to, child in reversed(list(enumerate(node.children))):
                stack.append((f"{name}.children[{to}]", child, below[to]))


def _apply(test: Test, rows: Subset) -> Ints:
    """For each row, the first condition that it meets, or -1."""
    values = rows.features[test.feature].values
    conditions = list(enumerate(test.conditions()))
    met = ([to for to, each in conditions if meets(values[row], each)] for row in rows.row)
    return np.array([each[0] if each else -1 for each in met], np.int64)


def _share_out(fork: Fork, rows: Subset, recounted: bool) -> Floats:
    """The part of each row that goes to each child: (children, rows)."""
    children = np.arange(len(fork.children))[:, None]
    weights = np.array([child.weight for child in fork.children])
    branch = place(fork, rows)
    is_missing = rows.bin(fork.test.feature) < 0

    def taking(route: Route) -> Floats:
        if_missing = shares_of(route, weights)[:, None]
        if_unseen = shares_of(fork.unseen, weights)[:, None]
        return np.where(branch < 0, np.where(is_missing, if_missing, if_unseen), branch == children)

    # A fork records the route for prediction. A policy that sets missing values aside has its own
    # for training. Where several routes are lawful, the children's weights tell which was taken.
    lawful = [fork.missing]
    if isinstance(rows.algorithm.missing, Unknown):
        lawful += [*_ROUTES.values(), *range(len(children))]
    elif rows.algorithm.missing.placement == "aside" and is_missing.any():
        members = _apply(fork.test, rows) == children
        in_training = lawful_routes(fork, rows, "route", members @ rows.weight, members.sum(1))
        lawful = lawful + in_training if recounted else in_training
    options = [taking(route) for route in lawful]
    fitting = (shares for shares in options if np.allclose(shares @ rows.weight, weights, atol=0))
    return next(fitting, options[0])
