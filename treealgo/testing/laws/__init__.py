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
    row_order,
    stopping_honoured,
    weight_conservation,
    zero_weights,
)
from treealgo.testing.laws.scores import (
    every_branch_counts,
    higher_is_better,
    parent_term,
    scores_vary,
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
    "monotone_transform",
    "parent_term",
    "partition_completeness",
    "predictions",
    "pruning_shrinks",
    "purity",
    "relabelled_classes",
    "repeatability",
    "row_order",
    "scores_vary",
    "stopping_honoured",
    "weight_conservation",
    "weights_not_rows",
    "well_defined",
    "zero_weights",
]
