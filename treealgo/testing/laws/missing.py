"""Whether a fork treats missing values as the algorithm's policy would."""

import numpy as np
from attrs import evolve

from treealgo.contracts import Selector
from treealgo.contracts.asking import overrides
from treealgo.model.nodes import Fork
from treealgo.testing.laws.law import ROUNDING, scale
from treealgo.testing.plain.candidates import MOST_SIDES
from treealgo.testing.plain.choice import score_allowed
from treealgo.testing.plain.nodes import as_node
from treealgo.testing.plain.routing import Unknown, as_candidate, lawful_routes
from treealgo.testing.plain.rows import Subset


def fault_in_routes(fork: Fork, rows: Subset, recounted: bool) -> str | None:
    """What is wrong with the routes that a fork records, if anything.

    In a tree that was `recounted`, other rows chose the branches, so only their kind is checked.
    """
    policy = rows.algorithm.missing
    if isinstance(policy, Unknown) or not len(rows.row):
        return None
    if fork.surrogates and not policy.max_surrogates:
        return f"has surrogates, and {policy!r} seeks none"

    weights = np.array([child.weight for child in fork.children])
    sizes = np.array([child.rows for child in fork.children])
    fallbacks = lawful_routes(fork, rows, "fallback", weights, sizes)
    were_placed = policy.placement != "aside" and -1 in rows.bin(fork.test.feature)
    recorded = {"an unseen level": fork.unseen}
    if not were_placed:
        recorded["a missing value"] = fork.missing
    for what, route in recorded.items():
        is_same_kind = (route == "spread") == ("spread" in fallbacks)
        if not (is_same_kind if recounted else route in fallbacks):
            return f"gives {what} the route {route!r}, and {policy!r} gives it {fallbacks[0]!r}"

    if were_placed and not (fork.missing != "spread" if recounted else _is_best_place(fork, rows)):
        return f"sends missing values to {fork.missing!r}, where {policy!r} would not place them"
    return None


def _is_best_place(fork: Fork, rows: Subset) -> bool:
    """Whether the search would have put the missing values in the branch where the fork does."""
    conditions = len(fork.test.conditions())
    if rows.algorithm.missing.placement == "branch" or conditions == 1:
        return fork.missing == conditions
    if fork.missing not in range(conditions):
        return False
    own = as_candidate(fork, rows)
    # A score may depend on the order of the branches, which a selector may since have changed.
    if own.branches > MOST_SIDES or overrides(rows.algorithm.selector, Selector, "mirrors"):
        return True
    is_missing = rows.bin(own.feature) < 0
    sides = [evolve(own, branch=np.where(is_missing, to, own.branch)) for to in range(own.branches)]
    # A side that has only the missing values is none that the search would have tried.
    if any(not side.members.any(1).all() or side.branches < own.branches for side in sides):
        return False
    score = score_allowed(sides)
    taken = score[own.branch[is_missing][0]]
    return not score.max() > taken + ROUNDING * (scale(as_node(rows))[0] + abs(taken))
