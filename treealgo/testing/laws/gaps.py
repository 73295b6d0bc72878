"""Whether a fork treats gaps as the algorithm's missing-value policy would."""

from typing import Any

import numpy as np
from attrs import evolve

from treealgo.contracts import Missing, Plans, Selector
from treealgo.contracts.criterion import scores
from treealgo.contracts.stop import verdicts
from treealgo.engine.placement import MOST_SIDES
from treealgo.model.nodes import Fork
from treealgo.testing.laws.batches import scale
from treealgo.testing.laws.law import ROUNDING
from treealgo.testing.plain.routing import Unknown, as_plan, policy_routes
from treealgo.testing.plain.rows import Subset, as_splits


def misplaces_gaps(fork: Fork, rows: Subset, cells: list[Any], recounted: bool) -> str | None:
    """What is wrong with the routes that a fork records, if anything.

    In a tree that was `recounted`, other rows chose the branches, so only their kind is checked.
    """
    policy = rows.setting.algorithm.missing
    if isinstance(policy, Unknown) or not len(rows.row):
        return None
    if fork.surrogates and not policy.overrides(Missing, "stand_ins"):
        return f"has surrogates, and {policy!r} seeks none"

    weights = np.array([child.weight for child in fork.children])
    sizes = np.array([child.rows for child in fork.children], float)
    fallbacks = policy_routes(fork, rows, "fallback", weights, sizes)
    were_placed = policy.placement != "aside" and any(cells[row] is None for row in rows.row)
    recorded = {"an unseen level": fork.unseen}
    if not were_placed:
        recorded["a gap"] = fork.missing
    for what, route in recorded.items():
        is_same_kind = (route == "spread") == ("spread" in fallbacks)
        if not (is_same_kind if recounted else route in fallbacks):
            return f"gives {what} the route {route!r}, and {policy!r} gives it {fallbacks[0]!r}"

    if were_placed and not (fork.missing != "spread" if recounted else _fits(fork, rows, cells)):
        return f"gives gaps the route {fork.missing!r}, where {policy!r} would not place them"
    return None


def _fits(fork: Fork, rows: Subset, cells: list[Any]) -> bool:
    """Whether the search would have put the gaps in the branch where the fork has them."""
    conditions = len(fork.test.conditions())
    if rows.setting.algorithm.missing.placement == "branch" or conditions == 1:
        return fork.missing == conditions
    is_on_a_side = fork.missing in range(conditions)
    return is_on_a_side and not _has_better_side(as_plan(fork, rows, cells), rows)


def _has_better_side(plan: Plans, rows: Subset) -> bool:
    algorithm, sides = rows.setting.algorithm, int(plan.branches[0])
    # A score may depend on the order of the branches, which a selector may since have changed.
    if sides > MOST_SIDES or algorithm.selector.overrides(Selector, "mirrors"):
        return False
    each = evolve(plan.take(np.zeros(sides, np.int64)), gaps=np.arange(sides))
    splits = as_splits([(rows, each)])
    column = rows.setting.root.schema.features[plan.feature[0]]
    judge = algorithm.judge(algorithm.splitter(column))
    score = scores(judge, splits, verdicts(algorithm.stop, "forbids", splits))
    own = score[plan.gaps[0]]
    return bool(score.max() > own + ROUNDING * (scale(rows.node)[0] + abs(own)))
