import numpy as np
import pytest
from scipy import stats
from treealgo_chaid import chaid, logworth

import treealgo as ta
from treealgo.contracts import Splits
from treealgo.testing import suite

# At the usual levels, tables as small as the generated ones would seldom be split.
test_chaid_obeys_the_laws = suite("chaid(alpha_merge=0.4, alpha_split=0.9)", examples=8)


def table_of(counts):
    """A column with the levels a, b, ..., and classes that occur as often as `counts` says."""
    level, y = np.indices(np.shape(counts)).reshape(2, -1).repeat(np.ravel(counts), 1)
    return {"x": np.array(list("abcdefgh"))[level]}, y


def test_planted_groups_of_levels_and_a_planted_interaction_are_recovered():
    rng = np.random.default_rng(0)
    region, age = rng.integers(6, size=6000), rng.integers(20, 70, 6000)
    chance = np.array([0.1, 0.4, 0.8])[region % 3] + 0.3 * (region % 3 == 0) * (age >= 45)
    X = {"noise": rng.choice(list("pqrstuvw"), 6000), "age": age}
    X["region"] = np.array(list("abcdef"))[region]
    tree = ta.grow(X, rng.random(6000) < chance, "chaid(alpha_merge=0.001, alpha_split=0.001)")
    assert tree.root.test.groups == (("a", "d"), ("b", "e"), ("c", "f"))
    below = tree.root.children[0].test
    assert (below.feature, below.value) == ("age", pytest.approx(44.5, abs=1))
    assert len(list(ta.leaves(tree))) == 4


def test_weights_that_add_up_to_one_merge_and_score_as_whole_rows_do():
    X, y = table_of([[30, 5], [28, 6], [20, 20], [6, 30], [5, 27]])
    root = ta.grow(X, y, "chaid", weights=np.full(len(y), 1 / len(y))).root
    assert root.test.groups == (("a", "b"), ("c",), ("d", "e"))
    assert root.score == pytest.approx(ta.grow(X, y, "chaid").root.score)


@pytest.mark.parametrize(("kind", "factor"), [("categorical", 25), ("ordered", 6)])
def test_the_score_is_the_adjusted_p_value_of_the_merged_table(kind, factor):
    """Five levels make three groups in 25 ways, or in 6 if only neighbours merge."""
    X, y = table_of([[30, 5], [28, 6], [20, 20], [6, 30], [5, 27]])
    root = ta.grow(X, y, "chaid", kinds={"x": kind}).root
    assert root.test.groups == (("a", "b"), ("c",), ("d", "e"))
    p = stats.chi2_contingency([[58, 11], [20, 20], [11, 57]]).pvalue
    assert root.score == pytest.approx(-np.log10(p * factor))


def test_only_neighbours_merge_in_an_ordered_column():
    X, y = table_of([[30, 5], [5, 30], [30, 5]])
    assert ta.grow(X, y, "chaid").root.test.groups == (("a", "c"), ("b",))
    assert len(ta.grow(X, y, "chaid", kinds={"x": "ordered"}).root.children) == 3


def test_the_factor_counts_the_levels_at_the_node_and_not_in_the_table():
    X, y = table_of([[30, 5], [5, 30]])
    root = ta.grow(X, y, "chaid", kinds={"x": list("abcdefgh")}).root
    p = stats.chi2_contingency([[30, 5], [5, 30]], correction=False).pvalue
    assert root.score == pytest.approx(-np.log10(p))


def test_noise_with_many_levels_is_seldom_split():
    rng = np.random.default_rng(0)
    tables = [({"x": rng.choice(list("abcdefgh"), 200)}, rng.random(200) < 0.5) for _ in range(40)]
    assert sum(ta.depth(ta.grow(X, y, "chaid")) > 0 for X, y in tables) <= 2


def test_p_values_too_small_for_a_float_still_rank():
    strong, stronger = logworth().score(Splits.of([[[9e5, k], [k, 9e5]] for k in (2e5, 1e5)]))
    assert 1e4 < strong < stronger < np.inf


def test_gaps_get_a_branch_of_their_own():
    X, y = {"x": ["a", "b", None] * 20}, [0, 1, 2] * 20
    assert ta.predict(ta.grow(X, y, "chaid"), X).tolist() == y


def test_it_takes_changes_as_the_built_in_presets_do():
    X, y = table_of([[30, 5], [5, 30]])
    assert ta.grow(X, y, chaid(stop="max_depth(0)", prune=None)).root.reason == "max_depth(0)"
    assert ta.Algorithm.of(repr(chaid(max_bins=5))) == chaid(max_bins=5)


def test_too_many_levels_are_refused():
    with pytest.raises(ta.DataError, match="'x' has 300 levels"):
        ta.grow(
            {"x": [str(n) for n in range(300)] * 2},
            [0, 1] * 300,
            "chaid",
            kinds={"x": "categorical"},
        )


def test_several_targets_are_refused():
    X, y = {"x": list("pq") * 50}, list("ab") * 50
    with pytest.raises(ta.TreeAlgoError, match="several"):
        ta.grow(X, {"u": y, "v": y}, "chaid")
