"""The laws. Each takes an algorithm and a `Table`, and raises `AssertionError` if it is broken.

A law passes where it does not apply: where a criterion does not declare the property, say.
"""

from treealgo.testing.laws.batches import batch_independence, batch_untouched, well_defined
from treealgo.testing.laws.criteria import (
    declared_concave,
    declared_nonnegative,
    declared_symmetric,
    higher_is_better,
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

__all__ = [
    "batch_independence",
    "batch_untouched",
    "brute_force_agreement",
    "declared_concave",
    "declared_nonnegative",
    "declared_symmetric",
    "higher_is_better",
    "idle_rule",
    "inputs_untouched",
    "monotone_transform",
    "partition_completeness",
    "predictions",
    "pruning_shrinks",
    "purity",
    "relabelled_classes",
    "repeatability",
    "row_order",
    "stopping_honoured",
    "weight_conservation",
    "well_defined",
    "zero_weights",
]
