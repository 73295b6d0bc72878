"""Leaf budgets: best-first growth, replayed over splits that were found level by level.

More splits can only crowd out those already known. So a split that the replay rejects now would
be rejected in the end, and its children need no search.
"""

import heapq
import math
from typing import NamedTuple


class Claim(NamedTuple):
    """A split's claim on the budget: it adds `leaves`, and `rule` allows `limit` in all."""

    priority: float
    children: range
    leaves: int
    limit: float
    rule: str


def replay(claims: dict[int, Claim], trees: int) -> tuple[set[int], dict[int, str]]:
    """The nodes that best-first growth reaches, and the rule that stops each split that it refuses.

    The root of tree i is node i, and each tree has a budget of its own. Of equal priorities, the
    first in the tree's order goes first.
    """
    reached = set(range(trees))
    refused = {}
    for root in claims.keys() & reached:
        leaves = 1
        heap: list[tuple[float, tuple[int, ...], int]] = [(0.0, (), root)]
        while heap:
            _, path, node = heapq.heappop(heap)
            claim = claims[node]
            leaves += claim.leaves  # Even if it is refused, so that no later split gets in.
            if leaves > claim.limit:
                refused[node] = claim.rule
                continue
            reached.update(claim.children)
            for branch, child in enumerate(claim.children):
                if child in claims:
                    priority = _rounded(claims[child].priority)
                    heapq.heappush(heap, (-priority, (*path, branch), child))
    return reached, refused


def _rounded(priority: float) -> float:
    """Few enough digits that rounding in a score does not decide the order."""
    return float(f"{priority:.8e}") if math.isfinite(priority) else priority
