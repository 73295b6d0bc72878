"""A built-in policy grows the tree of a subclass that adds nothing, and so has no fast path."""

import pytest

import treealgo as ta
from tests.properties.effort import effort
from treealgo.testing import strategies
from treealgo.testing.examples import drawn


def general(kind):
    """It keeps the name, which leaves give as their reason."""
    return type(kind.__name__, (kind,), {})


@pytest.mark.parametrize(
    ("part", "kind", "arguments"),
    [
        ("criterion", type(ta.criteria.gini), ()),
        ("criterion", type(ta.criteria.entropy), ()),
        ("criterion", type(ta.criteria.squared_error), ()),
        ("numeric", ta.splitters.threshold, ()),
        ("categorical", ta.splitters.subsets, ()),
        ("categorical", ta.splitters.one_vs_rest, ()),
        ("categorical", ta.splitters.multiway, ()),
        ("stop", ta.stopping.min_leaf_size, (3,)),
        ("stop", ta.stopping.min_leaf_weight, (2.5,)),
        ("stop", ta.stopping.min_cases, (2,)),
    ],
)
@pytest.mark.parametrize("missing", ["better_side", "fractional"])
def test_a_fast_path_grows_the_tree_of_the_general_route(part, kind, arguments, missing):
    fast = ta.cart(missing=missing, **{part: kind(*arguments)})
    slow = ta.cart(missing=missing, **{part: general(kind)(*arguments)})
    tables = strategies.tables(task=fast.criterion.statistic.task)
    for table in drawn(tables, *effort(6, kind.__name__, missing).values()):
        assert table.grow(fast) == table.grow(slow)
