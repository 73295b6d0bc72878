"""Property tests for anyone's algorithm, or any of its parts."""

from treealgo.errors import needs_extra

with needs_extra("testing"):
    from treealgo.testing import laws, strategies
    from treealgo.testing.auditing import check_tree
    from treealgo.testing.checking import (
        check_algorithm,
        check_criterion,
        check_leaf_model,
        check_pruner,
        check_selector,
        check_stopping,
        checks,
        suite,
    )
    from treealgo.testing.plain.grower import brute_force
    from treealgo.testing.table import Table

__all__ = [
    "Table",
    "brute_force",
    "check_algorithm",
    "check_criterion",
    "check_leaf_model",
    "check_pruner",
    "check_selector",
    "check_stopping",
    "check_tree",
    "checks",
    "laws",
    "strategies",
    "suite",
]
