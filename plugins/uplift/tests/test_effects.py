import doctest
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import treealgo_uplift
from attrs import evolve
from treealgo_uplift import effects, honest, leaves, splitting, uplift, uplift_tree

import treealgo as ta
from treealgo.testing import suite

TASKS = ["classification", "regression"]

test_uplift_tree_obeys_the_laws = suite("uplift_tree(arm_weight=1)", examples=4)
test_numeric_effects_obey_the_laws = suite(
    "cart(criterion=effect_variance(task='regression'), stop=min_arm(1))", examples=3
)


def trial(task, effect, rows=4000, treated=0.5, seed=0):
    """Income moves the outcome in both arms. The treatment helps only those under 40."""
    rng = np.random.default_rng(seed)
    age, income = rng.integers(20, 70, rows), rng.integers(0, 10, rows)
    X = {"income": income, "age": age, "treatment": rng.random(rows) < treated}
    mean = 0.1 + 0.03 * income + effect * X["treatment"] * (age < 40)
    return X, rng.normal(mean, 0.4) if task == "regression" else rng.random(rows) < mean


def gains(tree, X):
    """The effect on the number, or on the last class."""
    return ta.predict(tree, X).reshape(len(X["age"]), -1)[:, -1]


@pytest.mark.parametrize("treated", [0.5, 0.2])
@pytest.mark.parametrize("task", TASKS)
def test_cross_validation_keeps_a_planted_effect_and_cuts_a_null_tree(task, treated):
    tree = ta.grow(*trial(task, 0.5, treated=treated), uplift_tree(task=task))
    assert (tree.root.test.feature, tree.root.test.value) == ("age", pytest.approx(40, abs=1.5))
    assert gains(tree, {"income": [5, 5], "age": [25, 60]}) == pytest.approx([0.5, 0], abs=0.1)
    assert ta.depth(ta.grow(*trial(task, 0, treated=treated), uplift_tree(task=task))) == 0


def test_weights_that_sum_to_one_find_the_same_effects():
    X, y = trial("classification", 0.5, rows=1000)
    light = ta.grow(X, y, uplift_tree(), weights=np.full(1000, 1e-3))
    assert ta.depth(light) > 0
    assert gains(light, X) == pytest.approx(gains(ta.grow(X, y, uplift_tree()), X))


class only_reserves(honest):
    def prune(self, tree, training):
        return tree


@pytest.mark.parametrize("task", TASKS)
def test_only_honest_leaves_measure_the_most_promising_group_without_bias(task):
    algorithm = uplift_tree(task=task, arm_weight=10, prune=None, stop="max_depth(3)")
    errors = []
    for seed in range(25):
        X, y = trial(task, 0.3, rows=800, seed=seed)
        promised = gains(ta.grow(X, y, evolve(algorithm, prune=only_reserves())), X)
        measured = gains(ta.grow(X, y, algorithm), X)
        error = np.array([measured, promised]) - 0.3 * (X["age"] < 40)
        errors.append(error[:, promised == promised.max()].mean(1))
    of_honest, of_dishonest = np.mean(errors, 0)
    assert abs(of_honest) < 0.07  # That is about two standard errors.
    assert of_dishonest > 0.2


def test_each_arm_is_halved_whatever_the_order_of_the_rows():
    X, y = trial("classification", 0.5, rows=1000, treated=0.2)
    tree = ta.grow(X, y, uplift_tree(prune=None))
    assert sum(tree.root.stats[2:]) == pytest.approx(X["treatment"].sum() / 2, abs=0.5)
    backwards = {name: column[::-1] for name, column in X.items()}
    assert ta.grow(backwards, y[::-1], uplift_tree(prune=None)) == tree
    assert ta.grow(X, y, uplift_tree(prune=None, seed=1)).root != tree.root


def test_an_offset_in_the_outcome_changes_neither_effects_nor_losses():
    X, y = trial("regression", 0.5, rows=1000, treated=0.2)
    near, far = (ta.grow(X, y + offset, uplift_tree(task="regression")) for offset in (0, 1e8))
    assert ta.predict(far, X) == pytest.approx(ta.predict(near, X), abs=1e-6)
    assert far.root.risk == pytest.approx(near.root.risk)


def test_the_loss_is_that_of_the_transformed_outcome():
    X = {"age": [1] * 4, "treatment": [0, 0, 0, 1]}
    root = ta.grow(X, [1, 2, 3, 6], ta.cart(criterion="effect_variance(task='regression')")).root
    # p is 1/4 and m is 5, so the transformed outcomes are 16/3, 4, 8/3 and 4.
    assert (root.prediction, root.risk) == pytest.approx((4, 2 * (4 / 3) ** 2))


@pytest.mark.parametrize("task", TASKS)
def test_a_leaf_that_lacks_an_arm_takes_the_value_of_its_parent(task):
    X, y = trial(task, 0.5, rows=1000)
    tree = ta.grow(X, y, uplift_tree(task=task, prune=None, stop="max_depth(1)"))
    treated = X["treatment"] | (ta.apply(tree, X) == 1)
    root = ta.edits.refit(tree, X | {"treatment": treated}, y).root
    assert root.children[0].prediction == root.prediction != root.children[1].prediction


@pytest.mark.parametrize("criterion", ["uplift", "effect_variance(task='regression')"])
def test_rows_with_one_outcome_are_not_split(criterion):
    X = {"age": [1, 1, 2, 2, 3, 3], "treatment": [0, 1] * 3}
    tree = ta.grow(X, [0, 1, 1, 1, 1, 1], ta.cart(criterion=criterion))
    assert [leaf.rows for leaf in ta.leaves(tree)] == [2, 4]


def test_a_trial_with_one_arm_is_refused():
    X = {"age": [1, 2], "treatment": [1, 2]}
    with pytest.raises(ta.DataError, match="in one arm"):
        ta.grow(X, [0, 1], ta.cart(criterion="uplift"))


def test_parts_that_do_not_fit_are_refused():
    X, y = trial("classification", 0, rows=10)
    with pytest.raises(ta.ArgumentError, match="with the same arguments"):
        ta.cart(criterion="uplift('offer')", leaf="effect('coupon')")
    with pytest.raises(ta.ArgumentError, match="Give 'classification' or 'regression'"):
        uplift_tree(task="numeric")
    with pytest.raises(ta.ArgumentError, match="a criterion that reads 'treatment'"):
        ta.grow(X, y, ta.cart(prune="honest"))
    with pytest.raises(ta.DataError, match="a tree for each outcome"):
        ta.grow(X, np.column_stack([y, y]), "uplift_tree")


@pytest.mark.parametrize("task", TASKS)
def test_a_saved_tree_reads_its_recipe_back_and_predicts_without_it(task):
    X, y = trial(task, 0.5, rows=1000)
    tree = ta.grow(X, y, f"uplift_tree(task={task!r}, leaf=effect(task={task!r}))")
    saved = ta.to_json(tree)
    assert ta.from_json(saved) == tree and ta.from_json(saved).algorithm == tree.algorithm
    stranger = ta.from_json(saved.replace("effect", "absent"))
    assert stranger.algorithm is None
    assert (ta.predict(stranger, X) == effects(tree, X)).all()


def test_trees_saved_by_the_first_release_give_their_effects():
    saved = Path(__file__).with_name("saved_by_0_1.json")
    pickled, algorithm = pickle.loads(saved.with_suffix(".pickle").read_bytes())
    assert algorithm == ta.cart(criterion="uplift('offer')", stop="min_arm(30)")
    for tree in (ta.from_json(saved.read_text()), pickled):
        assert effects(tree, {"age": [30, 55]}).tolist() == [[-1, 1], [0, 0]]


@pytest.mark.parametrize("module", [treealgo_uplift, leaves, splitting])
def test_the_examples_in_the_docstrings_run(module):
    failed, tried = doctest.testmod(module, extraglobs={"ta": ta, "uplift": uplift})
    assert tried and not failed


def test_the_examples_in_the_readme_run():
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    examples = "".join(re.findall(r"^```python\n(.*?)^```$", readme, re.M | re.S))
    assert "grow_forest" in examples
    exec(examples, {})
