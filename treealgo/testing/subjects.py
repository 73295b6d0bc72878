"""The policy that a caller means, and the laws that it answers to."""

import inspect
import re
from typing import Any

from treealgo import registry
from treealgo.contracts import (
    Algorithm,
    Criterion,
    LeafModel,
    Missing,
    PathState,
    Policy,
    Pruner,
    Selector,
    Splitter,
    Stop,
)
from treealgo.errors import ArgumentError, RegistryError, suggest
from treealgo.testing import laws
from treealgo.testing.laws.law import Law

_ROLES: tuple[type[Policy], ...] = (
    Algorithm,
    Criterion,
    Stop,
    Pruner,
    Splitter,
    Selector,
    Missing,
    LeafModel,
    PathState,
)

# The more telling of two laws that one fault breaks comes first.
_BATCH = [laws.batch_untouched, laws.well_defined, laws.batch_independence]
FORMULA = [
    laws.scores_vary,
    laws.higher_is_better,
    laws.weights_not_rows,
    laws.parent_term,
    laws.every_branch_counts,
]
_SCORES = [
    laws.some_split_allowed,
    *FORMULA,
    laws.declared_nonnegative,
    laws.declared_symmetric,
    laws.declared_concave,
]
_TREE = [laws.partition_completeness, laws.weight_conservation, laws.predictions, laws.purity]
_LEAF = [laws.weights_as_rows, laws.loss_fits_value, laws.risk_is_loss]
_KEPT = [laws.saving_keeps_values, laws.refit_keeps_values]
_SEARCH = [laws.path_states, laws.brute_force_agreement, laws.row_order]
_INVARIANCE = [laws.zero_weights, laws.relabelled_classes, laws.monotone_transform]


def policy_of(value: Any) -> Policy:
    """A policy of any role, from itself, its registered name, or what makes it."""
    if isinstance(value, str):
        name = re.split(r"[()|&]", value.lstrip("( "))[0].strip()
        roles = {each.name: each.role for each in reversed(registry.registered())}
        roles[Algorithm.__name__] = Algorithm.role
        if name not in roles:
            raise RegistryError(f"No {name!r} among the policies. {suggest(name, roles)}")
        return next(base for base in _ROLES if base.role == roles[name]).of(value)
    made = registry.call(value) if inspect.isclass(value) or inspect.isroutine(value) else value
    if not isinstance(made, _ROLES):
        raise ArgumentError(
            f"{value!r:.200} is not a policy. Give an algorithm, one of its parts, a registered "
            "name, or a function under a decorator such as `impurity`."
        )
    return made


def laws_for(policy: Policy) -> list[Law]:
    match policy:
        case Criterion():
            return [*_BATCH, *_SCORES, *_SEARCH]
        case Stop():
            return [*_BATCH, laws.stopping_honoured, laws.purity, *_SEARCH]
        case Pruner():
            return [laws.repeatability, *_TREE, laws.pruning_shrinks, laws.row_order]
        case LeafModel():
            tree = [laws.repeatability, *_LEAF, *_SEARCH, laws.predictions, laws.zero_weights]
            return [*_BATCH, *tree, *_KEPT]
        case Selector():
            tree = [laws.repeatability, *_SEARCH, laws.shortlist_honoured, *_TREE]
            return [*_BATCH, *tree, *_INVARIANCE]
        case PathState():
            return [laws.path_states]
        case Algorithm():
            calls = [laws.repeatability, laws.inputs_untouched]
            size = [laws.stopping_honoured, laws.shortlist_honoured, laws.pruning_shrinks]
            return [
                *_BATCH,
                *_SCORES,
                *calls,
                *_LEAF,
                *_TREE,
                *size,
                *_SEARCH,
                *_INVARIANCE,
                *_KEPT,
                laws.idle_rule,
            ]
    return [laws.repeatability, *_TREE, *_SEARCH, *_INVARIANCE]
