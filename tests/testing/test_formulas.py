import pytest
from attrs import evolve
from hypothesis import strategies as st

import treealgo as ta
from tests.testing import formulas
from tests.testing.formulas import SLIPS, SOUND, fall, gini
from treealgo.testing import Table, check_criterion, checks, laws, strategies

COLUMNS = {
    "x": list("pqrpqr"),
    "gradient": [-1.0, 0.5, 2.0, 0.5, -1.0, 2.0],
    "hessian": [0.25, 1.0, 1.0, 0.25, 1.0, 1.0],
    **dict.fromkeys(["treated", "event", "group"], [True, False] * 3),
}


def case_for(criterion):
    """An algorithm with wide splits, and one table. Drawing and shrinking many would be slow."""
    statistic = criterion.statistic
    y = [0.0, 1.0, 3.0, 1.0, 10.0, 0.0] if statistic.task == "regression" else list("aabbca")
    table = Table({name: COLUMNS[name] for name in ("x", *statistic.side)}, y)
    return ta.cart(criterion=criterion, categorical="multiway"), table


@pytest.mark.parametrize(("law", "name"), [(law, name) for law in SLIPS for name in SLIPS[law]])
def test_a_slip_breaks_its_law_and_none_before_it(law, name):
    case = case_for(SLIPS[law][name])
    with pytest.raises(AssertionError, match=f"^The law {law} is broken"):
        for each in SLIPS:
            getattr(laws, each)(*case)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_formula_raises_no_alarm(name):
    case = case_for(SOUND[name])
    outcomes = {law: getattr(laws, law)(*case) for law in (*SLIPS, "brute_force_agreement")}
    assert outcomes["scores_vary"] == "passed"


def test_a_flipped_sign_is_caught_with_no_advice_to_declare_it():
    flipped = SLIPS["higher_is_better"]["Newton gain, undeclared"]
    with pytest.raises(AssertionError, match="Is its sign flipped"):
        check_criterion(flipped, tables=st.just(case_for(flipped)[1]), examples=1)
    with pytest.raises(AssertionError) as failure:
        checks(flipped, tables=st.just(case_for(flipped)[1]), examples=1)["declared_nonnegative"]()
    assert "=False" not in str(failure.value)


@pytest.mark.parametrize(
    ("score", "law", "is_advised"),
    [
        (lambda s: fall(gini, s) - 0.1, "declared_nonnegative", True),
        (lambda s: fall(gini, s) - gini(s.parent), "declared_nonnegative", False),
        (lambda s: gini(s.parent) - gini(s.stats).mean(-1), "declared_nonnegative", False),
        (lambda s: fall(lambda c: gini(c[..., :2] + 1e-9), s), "declared_symmetric", False),
    ],
    ids=["a penalty", "no parent", "an unweighted mean", "two classes of many"],
)
def test_a_declaration_is_advised_only_where_it_hides_no_bug(score, law, is_advised):
    with pytest.raises(AssertionError) as failure:
        checks(ta.criterion(score), examples=5)[law]()
    assert ("=False" in str(failure.value)) == is_advised


def test_rounding_far_from_zero_raises_no_alarm():
    @ta.criterion(statistic=formulas.powers)
    def between(splits):
        sums = splits.stats[..., 1]
        return (sums**2 / splits.weights).sum(-1) - sums.sum(-1) ** 2 / splits.weights.sum(-1)

    near = strategies.tables(task="regression", extremes=False)
    far = near.map(lambda table: evolve(table, y=[1e6 + 0.1 + y for y in table.y]))
    assert checks(between, tables=far, examples=30)["brute_force_agreement"]() == "passed"


def test_a_wide_tolerance_does_not_make_scores_look_constant():
    assert checks(ta.cart(tolerance=0.01), examples=3)["scores_vary"]() == "passed"
