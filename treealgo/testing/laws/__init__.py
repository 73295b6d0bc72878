"""The laws. Each takes an algorithm and a `Table`, and raises `AssertionError` if it is broken.

A law that is not broken returns "passed", or "skipped: " and the reason why it does not apply.
"""

from treealgo.testing.laws.batches import batch_independence, batch_untouched, well_defined
from treealgo.testing.laws.criteria import (
    declared_concave,
    declared_nonnegative,
    declared_symmetric,
)
from treealgo.testing.laws.downstream import idle_rule
from treealgo.testing.laws.growth import (
    brute_force_agreement,
    inputs_untouched,
    monotone_transform,
    partition_completeness,
    predictions,
    pruning_shrinks,
    purity,
    relabelled_classes,
    repeatability,
    risk_is_loss,
    row_order,
    shortlist_honoured,
    stopping_honoured,
    weight_conservation,
    zero_weights,
)
from treealgo.testing.laws.leaves import (
    loss_fits_value,
    refit_keeps_values,
    saving_keeps_values,
    weights_as_rows,
)
from treealgo.testing.laws.paths import path_states
from treealgo.testing.laws.scores import (
    every_branch_counts,
    higher_is_better,
    parent_term,
    scores_vary,
    some_split_allowed,
    weights_not_rows,
)

__all__ = [
    "batch_independence",
    "batch_untouched",
    "brute_force_agreement",
    "declared_concave",
    "declared_nonnegative",
    "declared_symmetric",
    "every_branch_counts",
    "higher_is_better",
    "idle_rule",
    "inputs_untouched",
    "loss_fits_value",
    "monotone_transform",
    "parent_term",
    "partition_completeness",
    "path_states",
    "predictions",
    "pruning_shrinks",
    "purity",
    "refit_keeps_values",
    "relabelled_classes",
    "repeatability",
    "risk_is_loss",
    "row_order",
    "saving_keeps_values",
    "scores_vary",
    "shortlist_honoured",
    "some_split_allowed",
    "stopping_honoured",
    "weight_conservation",
    "weights_as_rows",
    "weights_not_rows",
    "well_defined",
    "zero_weights",
]
