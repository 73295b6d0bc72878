from functools import partial

import numpy as np
import pytest
from attrs import evolve
from pytest import approx

import treealgo as ta
from treealgo import criteria as c
from treealgo.contracts import Splits
from treealgo.criteria import by_depth, constrained, per_cost, ratio, weighted_sum
from treealgo.stopping import forbids, max_depth, min_leaf_size
from treealgo.testing import brute_force

SPLITS = Splits.of([[[6, 2], [3, 9]], [[1, 0], [8, 11]]])

rng = np.random.default_rng(0)
X = {name: rng.normal(size=120) for name in ("a", "b", "c")}
AMOUNT = 2 * X["a"] + X["b"] + rng.normal(size=120)
Y = AMOUNT > 0


def forks(tree):
    return [node.test for node in ta.walk(tree) if node.children]


def test_gain_ratio_is_a_composition():
    rebuilt = ratio(c.charged("entropy"), "split_information")
    assert forks(ta.grow(X, Y, ta.c45(criterion=rebuilt))) == forks(ta.grow(X, Y, ta.c45()))


def test_a_cut_must_gain_more_than_its_charge():
    one_bit = Splits.of([[[1, 0], [0, 1]]] * 3)
    splits = evolve(one_bit, charge=np.array([0.75, 1, 1.25]))
    assert c.charged("entropy").score(splits).tolist() == [0.25, -np.inf, -np.inf]


STEPS = {"x": [1, 2, 3, 4, 5, 6, 7, 8]}, list("aaaabbbb")
CHARGED = c.charged("entropy")
AFTER_CHARGE = 1 - np.log2(7) / 8


@pytest.mark.parametrize("preset", [ta.cart, ta.id3, partial(ta.cart, max_bins=8), ta.Algorithm])
@pytest.mark.parametrize(
    "criterion",
    [
        CHARGED,
        ratio(CHARGED, "split_information"),
        weighted_sum([CHARGED, "gini"], [1, 0]),
        by_depth([CHARGED, "gini"]),
        per_cost(CHARGED, {}, bits=False),
    ],
    ids=repr,
)
def test_a_charged_criterion_pays_for_its_cut_in_any_algorithm(preset, criterion):
    algorithm = preset(criterion=criterion)
    assert ta.grow(*STEPS, algorithm).root.score == approx(AFTER_CHARGE)
    assert brute_force(*STEPS, algorithm).root.score == approx(AFTER_CHARGE)


def test_ordered_levels_pay_for_a_cut_and_groups_of_levels_pay_nothing():
    def score(kind):
        return ta.grow(*STEPS, ta.cart(criterion=CHARGED), kinds={"x": kind}).root.score

    assert (score("ordered"), score("categorical")) == approx((AFTER_CHARGE, 1))


def test_a_cut_that_does_not_earn_its_charge_is_not_made():
    tree = ta.grow(STEPS[0], list("abababab"), ta.cart(criterion=CHARGED))
    assert tree.root.reason == "charged(entropy)"


def test_gain_ratio_pays_only_where_the_splitter_asks():
    splitters = [ta.splitters.threshold(by_gain=asks) for asks in (False, True)]
    trees = [ta.grow(*STEPS, ta.cart(criterion="gain_ratio", numeric=each)) for each in splitters]
    assert [tree.root.score for tree in trees] == approx([1, AFTER_CHARGE])


def test_a_ratio_over_zero_is_zero():
    nothing = ta.criterion(lambda splits: np.zeros(len(splits)))
    assert ratio(c.gini, nothing).score(SPLITS).tolist() == [0, 0]


def test_a_weighted_sum_adds_scores_and_impurities():
    blend = weighted_sum(["gini", c.entropy], [2, -0.5])
    assert blend.score(SPLITS) == approx(2 * c.gini.score(SPLITS) - c.entropy.score(SPLITS) / 2)
    assert ta.grow({"x": [0, 1]}, [0, 1], ta.cart(criterion=blend)).root.impurity == 1 - 0.5


def test_a_penalty_withdraws_the_claims_that_it_breaks():
    plain, penalised = (weighted_sum([c.gini, c.dkm], [1, sign]) for sign in (1, -1))
    assert (plain.concave, plain.nonnegative) == (True, True)
    assert (penalised.concave, penalised.nonnegative) == (False, False)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda part: weighted_sum([c.gini, part], [1, -1]),
        lambda part: weighted_sum([c.gini, part], [1, 0]),
        lambda part: ratio(c.gini, part),
        lambda part: ratio(part, c.gini),
        lambda part: per_cost(part, {"x": 2}),
        lambda part: by_depth([part, c.gini]),
    ],
)
def test_what_a_part_forbids_stays_forbidden(wrap):
    allowed, forbidden = wrap(constrained(c.entropy, min_leaf_size(2))).score(SPLITS)
    assert np.isfinite(allowed) and forbidden == -np.inf


def test_per_cost_is_the_information_cost_function():
    gain = c.entropy.score(SPLITS)
    assert per_cost(c.entropy, {"x": 3}, power=0.5).score(SPLITS) == approx((2**gain - 1) / 2)
    assert per_cost(c.entropy, {"x": 3}, bits=False).score(SPLITS) == approx(gain / 4)


def test_per_cost_does_not_soften_a_negative_score():
    penalty = weighted_sum([c.entropy], [-1])
    assert per_cost(penalty, {"x": 3}).score(SPLITS) == approx(penalty.score(SPLITS))


def test_per_cost_prefers_a_cheap_feature_to_a_better_dear_one():
    def root(cost):
        return ta.grow(X, Y, ta.id3(criterion=per_cost("entropy", {"a": cost}))).root.test.feature

    assert (root(0), root(50)) == ("a", "b")


def test_per_cost_warns_of_a_cost_for_no_feature():
    with pytest.warns(ta.TreeAlgoWarning, match="'A', not a feature. Did you mean 'a'"):
        ta.grow(X, Y, ta.cart(criterion=per_cost("entropy", {"A": 1})))


def test_per_cost_refuses_a_score_too_large_to_be_bits():
    with pytest.raises(ta.PolicyError, match="bits=False"):
        ta.grow(X, Y, ta.cart(criterion=per_cost("chi_square", {})), weights=np.full(120, 1e3))


def test_by_depth_hands_each_node_to_the_criterion_for_its_depth():
    def favouring(name):
        return ta.criterion(lambda splits: c.gini.score(splits) + (splits.feature == name))

    criterion = by_depth([favouring("c"), favouring("b"), favouring("a")])
    tree = ta.grow(X, Y, ta.cart(criterion=criterion))
    used = {
        (min(len(path), 2), node.test.feature) for path, node in ta.paths(tree) if node.children
    }
    assert used == {(0, "c"), (1, "b"), (2, "a")}


def test_by_depth_scores_a_batch_of_mixed_depths():
    splits = Splits.of([[[6, 2], [3, 9]]] * 3, depth=[5, 0, 1])
    gini, dkm = c.gini.score(SPLITS)[0], c.dkm.score(SPLITS)[0]
    assert by_depth([c.gini, c.dkm]).score(splits) == approx([dkm, gini, dkm])


def test_a_constraint_lets_the_runner_up_win():
    tree = ta.grow(X, Y, ta.cart(criterion=constrained("gini", min_leaf_size(9))))
    assert forks(tree) == forks(ta.grow(X, Y, ta.cart(stop=min_leaf_size(9))))


def test_a_constraint_also_binds_the_choice_of_a_cut_by_gain():
    even = constrained("gain_ratio", forbids(lambda splits: np.ptp(splits.rows, axis=1) > 0))
    root = ta.grow(X, X["a"] > 0.3, ta.c45(criterion=even, prune=None)).root
    assert (root.test.feature, [child.rows for child in root.children]) == ("a", [60, 60])


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize(
    "make",
    [
        lambda unit: weighted_sum([c.squared_error, c.absolute_error], [1, unit]),
        lambda unit: weighted_sum([c.squared_error], [unit**-3]),
        lambda unit: ratio(c.squared_error, c.split_information),
        lambda unit: by_depth([c.squared_error, c.absolute_error]),
        lambda unit: per_cost(c.squared_error, dict.fromkeys(X, unit), bits=False),
    ],
)
def test_ties_are_judged_on_the_scale_of_the_whole(make, unit):
    plain, scaled = (
        ta.grow(X, AMOUNT * each, ta.cart(criterion=make(each), stop=max_depth(3)))
        for each in (1, unit)
    )
    assert forks(scaled) == forks(plain)


def test_a_raw_first_part_keeps_its_medians():
    algorithm = ta.cart(criterion=constrained("absolute_error", "min_leaf_size(50)"))
    assert ta.grow(X, AMOUNT, algorithm).root.prediction == np.median(AMOUNT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ratio(gini, squared_error)", "gini, which sums classes, with squared_error"),
        ("by_depth([squared_error, poisson_deviance])", "cannot combine"),
        ("weighted_sum([split_information, gini, squared_error], [1, 1, 1])", "cannot combine"),
        ("weighted_sum([gini, dkm], [1])", "2 finite numbers"),
        ("weighted_sum([gini], [inf])", "finite numbers"),
        ("by_depth([])", "list of criteria"),
        ("by_depth(gini)", "list of criteria"),
        ("per_cost(entropy, {'a': -1})", "at least 0"),
        ("per_cost(entropy, [1, 2])", "Give a dict"),
        ("per_cost(squared_error, {})", "bits=False"),
        ("constrained(gini, max_depth(2))", "rules that forbid candidates"),
    ],
)
def test_parts_that_do_not_fit_are_refused_when_the_algorithm_is_built(text, message):
    with pytest.raises(ta.ArgumentError, match=message):
        ta.cart(criterion=text)


def test_a_part_that_misbehaves_is_named_alone():
    @ta.criterion
    def one_number(splits):
        return 1.0

    with pytest.raises(ta.PolicyError, match=r"^criterion\(one_number\) returned"):
        ta.grow(X, Y, ta.cart(criterion=weighted_sum([c.gini, one_number], [1, 1])))
