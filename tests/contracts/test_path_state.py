"""State passes down a path in growth, and is worked out again for a finished tree."""

import numpy as np
import pytest
from attrs import frozen

import treealgo as ta
from tests.examples import example, reference
from treealgo import contracts

PENGUINS = example("penguins")


@frozen
class Trail(contracts.PathState):
    """A number that tells the features on the path, and the place taken among each one's values."""

    def init(self, roots):
        return np.zeros(len(roots))

    def update(self, trail, feature, children):
        return [(trail * 31 + feature * 7 + i + 1) % 1_000_003 for i in range(len(children))]


trail = ta.leaf_model(
    lambda nodes: np.stack([1 / (2 + nodes.state(Trail())), 1 - 1 / (2 + nodes.state(Trail()))], 1)
)
shown = ta.leaf_model(lambda nodes: nodes.state(Trail()))


def test_children_come_in_the_order_of_the_values_however_the_test_is_written():
    X, y = {"x": [1, 2, None]}, ["b", "a", "c"]
    for selector in ("best", "lower_mean_first"):
        tree = ta.grow({"x": X["x"][:2]}, y[:2], ta.cart(leaf=shown, selector=selector))
        assert ta.predict(tree, {"x": [1, 2]}).tolist() == [1, 2]
    assert ta.predict(ta.grow(X, y, ta.id3(leaf=shown)), X).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "changes", [{}, {"selector": "lower_mean_first"}, {"categorical": "multiway"}, {"max_bins": 8}]
)
def test_refit_and_grow_many_find_the_states_that_growth_did(changes):
    algorithm = ta.cart(leaf=shown, **changes)
    tree = ta.grow(PENGUINS, "species", algorithm)
    assert ta.edits.refit(tree, PENGUINS) == tree
    weights = np.arange(3 * len(PENGUINS)).reshape(3, -1) % 5
    alone = [ta.grow(PENGUINS, "species", algorithm, weights=own) for own in weights]
    assert ta.grow_many(PENGUINS, "species", algorithm, weights=weights) == alone


def test_a_raised_subtree_gets_the_states_of_its_new_path():
    X, y = reference("credit-g")
    raised = ta.grow(X, y, ta.c45(leaf=trail, prune="error_based"))
    assert raised != ta.grow(X, y, ta.c45(leaf=trail, prune="error_based(subtree_raising=False)"))
    assert np.array_equal(
        ta.predict_proba(raised, X), ta.predict_proba(ta.edits.refit(raised, X), X)
    )


def test_a_state_may_read_what_differs_between_trees():
    @frozen
    class ShareOfRoot(contracts.PathState):
        def init(self, roots):
            return roots.weight / roots.root.weight

        def update(self, share, feature, children):
            return [child.weight / child.root.weight for child in children]

    algorithm = ta.cart(stop=ta.stopping.before(lambda nodes: nodes.state(ShareOfRoot()) < 0.3))
    weights = np.arange(1, 4)[:, None] * (np.arange(len(PENGUINS)) % 3)
    trees = ta.grow_many(PENGUINS, "species", algorithm, weights=weights)
    assert trees == [ta.grow(PENGUINS, "species", algorithm, weights=own) for own in weights]


def test_a_deep_path_needs_no_recursion():
    steps = np.arange(1100)
    deep = ta.stopping.before(
        lambda n: n.depth > 1050 if n.depth[0] < 1050 else n.state(Trail()) >= 0
    )
    first = ta.splitters.cut_points(lambda ranges: ranges.lowest)
    assert ta.depth(ta.grow({"x": steps}, steps % 2, ta.cart(numeric=first, stop=deep))) == 1050


def test_a_state_of_the_wrong_shape_is_named():
    @frozen
    class Growing(Trail):
        def update(self, trail, feature, children):
            return np.append(trail, 0)

    stop = ta.stopping.before(lambda nodes: nodes.state(Growing()) < 0)
    with pytest.raises(ta.PolicyError, match=r"`update` of Growing\(\) returned shape"):
        ta.grow(PENGUINS, "species", ta.cart(stop=stop))
