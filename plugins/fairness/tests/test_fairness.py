import numpy as np
import pytest

import treealgo as ta
from treealgo.testing import strategies, suite

THREE_GROUPS = strategies.tables(side={"group": ["p", "q", "r"]})

test_fair_obeys_the_laws = suite("fair('group', 0.5)", tables=THREE_GROUPS, examples=12)

# Past decisions followed merit, and favoured one group. The district gives the group away.
rng = np.random.default_rng(0)
GROUP, MERIT = rng.random(3000) < 0.5, rng.random(3000)
DISTRICT = np.where(GROUP ^ (rng.random(3000) < 0.05), "north", "south")
HIRED = rng.random(3000) < 0.05 + 0.55 * GROUP + 0.35 * (MERIT > 0.5)
X = {"district": DISTRICT, "merit": MERIT, "sex": GROUP}


def stump(criterion, table=X):
    return ta.grow(table, HIRED, ta.cart(criterion=criterion, stop="max_depth(1)"))


def disparity(tree):
    hired = ta.predict(tree, X)
    return abs(hired[GROUP].mean() - hired[~GROUP].mean())


def test_the_planted_merit_is_used_and_the_planted_proxy_is_not():
    blind, fair = stump("fair('sex', strength=0)"), stump("fair('sex')")
    assert blind.root.test.feature == "district" and disparity(blind) > 0.8
    assert fair.root.test.feature == "merit" and disparity(fair) < 0.05
    assert fair.root.test.value == pytest.approx(0.5, abs=0.03)


def test_the_score_is_one_information_gain_less_the_other():
    root = stump("fair('sex', 0.25)", {"district": DISTRICT, "sex": GROUP * 1}).root
    gains = ta.measures.gain(HIRED, DISTRICT), ta.measures.gain(GROUP, DISTRICT)
    assert root.score == pytest.approx(gains[0] - 0.25 * gains[1])


def test_the_algorithm_reads_back_from_its_text():
    algorithm = ta.cart(criterion="fair('sex', 2)")
    assert ta.Algorithm.of(repr(algorithm)) == algorithm


def test_a_quantity_is_refused_as_a_group():
    with pytest.raises(ta.DataError, match="'merit' holds numbers other than 0 and 1"):
        stump("fair('merit')")


def test_a_reward_for_proxies_is_refused():
    with pytest.raises(ta.ArgumentError, match="at least 0"):
        ta.cart(criterion="fair('sex', -1)")


def test_rows_of_one_class_are_not_split_though_their_groups_differ():
    table = {"x": [1, 2, 3, 4, 5, 6], "sex": [0, 1, 0, 1, 0, 1]}
    tree = ta.grow(table, list("aabbbb"), ta.cart(criterion="fair('sex')"))
    assert [leaf.rows for leaf in ta.leaves(tree)] == [2, 4]


def test_a_saved_tree_predicts_without_its_criterion():
    tree = stump("fair('sex')")
    stranger = ta.from_json(ta.to_json(tree).replace("class_gain", "absent"))
    assert stranger.algorithm is None
    assert (ta.predict(stranger, X) == ta.predict(tree, X)).all()
