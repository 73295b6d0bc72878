import numpy as np
import pytest
from treealgo_uplift import effects, uplift

import treealgo as ta
from treealgo.contracts import Splits
from treealgo.testing import suite

test_uplift_obeys_the_laws = suite("uplift", examples=12)
test_min_arm_obeys_the_laws = suite("min_arm(1)", within="cart(criterion=uplift)", examples=12)

# Income moves the outcome most, and the same way in both arms. The treatment helps only the young.
rng = np.random.default_rng(0)
AGE, INCOME, TREATED = rng.uniform(20, 70, 6000), rng.random(6000), rng.random(6000) < 0.5
BOUGHT = rng.random(6000) < 0.1 + 0.5 * (INCOME > 0.5) + 0.3 * TREATED * (AGE < 40)
X = {"income": INCOME, "age": AGE}


def grow(arm, criterion="uplift('arm')"):
    algorithm = ta.cart(criterion=criterion, stop="min_arm(200) | max_depth(1)")
    return ta.grow(X | {"arm": arm}, BOUGHT, algorithm)


def test_the_planted_effect_is_recovered_where_gini_sees_only_the_outcome():
    tree = grow(TREATED)
    assert (tree.root.test.feature, tree.root.test.value) == ("age", pytest.approx(40, abs=1.5))
    found = effects(tree, {"income": [0.5, 0.5], "age": [25, 60]})[:, tree.classes.index(True)]
    assert found == pytest.approx([0.3, 0], abs=0.04)
    assert ta.grow(X, BOUGHT, ta.cart(stop="max_depth(1)")).root.test.feature == "income"


def test_the_score_is_the_rise_in_squared_distance():
    # The effect is 0.5 in one branch and 0 in the other, so 0.25 before the split.
    splits = Splits.of([[[3, 1, 1, 3], [2, 2, 2, 2]], [[3, 1, 0, 0], [2, 2, 3, 5]]])
    assert uplift().score(splits) == pytest.approx([0.5**2 - 2 * 0.25**2, -np.inf])


@pytest.mark.parametrize(("treated", "control"), [("drug", "placebo"), (1, 2)])
def test_any_value_can_mark_the_controls(treated, control):
    tree = grow(np.where(TREATED, treated, control), uplift("arm", control=control))
    assert (effects(tree, X) == effects(grow(TREATED), X)).all()


def test_a_control_that_does_not_occur_is_refused():
    with pytest.raises(ta.DataError, match="no value 'plasebo'"):
        grow(np.where(TREATED, "drug", "placebo"), uplift("arm", control="plasebo"))


def test_another_criterion_is_refused():
    with pytest.raises(ta.ArgumentError, match="needs the criterion uplift"):
        ta.cart(stop="min_arm")
    with pytest.raises(ta.ArgumentError, match="grown with the criterion uplift"):
        effects(ta.grow({"x": [0, 1]}, [0, 1]), {"x": [0]})


def test_effects_survive_saving():
    tree = grow(TREATED)
    assert (effects(ta.from_json(ta.to_json(tree)), X) == effects(tree, X)).all()
