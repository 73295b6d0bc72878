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


def replay(claims: dict[int, Claim]) -> tuple[set[int], dict[int, str]]:
    """The nodes that best-first growth reaches, and the rule that stops each split that it refuses.

    The root is node 0. Of equal priorities, the first in the tree's order goes first.
    """
    reached, refused, leaves = {0}, {}, 1
    heap: list[tuple[float, tuple[int, ...], int]] = [(0.0, (), 0)] if 0 in claims else []
    while heap:
        _, path, node = heapq.heappop(heap)
        claim = claims[node]
        leaves += claim.leaves
        if leaves > claim.limit:
            refused[node] = claim.rule
            continue
        reached.update(claim.children)
        for branch, child in enumerate(claim.children):
            if child in claims:
                heapq.heappush(heap, (-_rounded(claims[child].priority), (*path, branch), child))
    return reached, refused


def _rounded(priority: float) -> float:
    return float(f"{priority:.8e}") if math.isfinite(priority) else priority
