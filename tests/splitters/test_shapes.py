"""The splits that each splitter tries, and where it puts a threshold."""

from itertools import combinations

import numpy as np
import pytest
from attrs import frozen
from pytest import approx

import treealgo as ta
from treealgo.contracts import Splitter
from treealgo.splitters import splitter, subsets, threshold


def root(X, y, kinds=None, **parts):
    return ta.grow(X, y, ta.cart(stop="max_depth(1)", **parts), kinds=kinds).root


@pytest.mark.parametrize(
    ("at", "value", "comparison"),
    [
        ("midpoint", 0.15, "<="),
        ("raw_midpoint", (0.1 + 0.2) / 2, "<"),
        ("below", 0.1, "<="),
        ("above", 0.2, "<"),
        ("below_midpoint", 0.1, "<="),
    ],
)
def test_a_threshold_lies_where_it_is_asked_to(at, value, comparison):
    fork = root({"x": [0.1, 0.2]}, [0, 1], numeric=threshold(at=at))
    assert fork.test == ta.Threshold("x", value, comparison)


@pytest.mark.parametrize("at", ["midpoint", "raw_midpoint", "below", "above", "below_midpoint"])
@pytest.mark.parametrize(
    "x",
    [[0, 1e-7], [1, np.nextafter(1, 2)], [2**53, 2**53 + 1], [1e308, 1.7e308], [-np.inf, np.inf]],
)
def test_every_place_separates_hard_neighbours(at, x):
    tree = ta.grow({"x": x}, [0, 1], ta.cart(numeric=threshold(at=at)))
    assert ta.predict(tree, {"x": x}).tolist() == [0, 1]


def test_the_midpoint_of_huge_values_does_not_overflow():
    assert root({"x": [1e308, 1.7e308]}, [0, 1]).test.value == approx(1.35e308)


def test_c45s_threshold_may_come_from_a_row_of_another_node():
    X = {"c": list("ppqq"), "x": [70, 85, 75, 80]}
    algorithm = ta.cart(numeric=threshold(at="below_midpoint"), selector="forced('c')")
    assert ta.grow(X, list("abcc"), algorithm).root.children[0].test.value == 75


def test_no_cut_is_tried_within_the_minimum_gap():
    fork = root({"x": [0, 1e-6, 1]}, [0, 1, 1], numeric=threshold(min_gap=1e-5))
    assert [child.rows for child in fork.children] == [2, 1]


def test_an_ordered_column_is_cut_and_its_absent_levels_take_a_side():
    fork = root({"x": list("lhh")}, [0, 1, 1], kinds={"x": list("lmnh")})
    assert fork.test.groups == (("l", "m"), ("n", "h"))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("classes", "shape"), [(4, subsets()), (2, subsets(exact_up_to=2))])
def test_subsets_finds_the_best_grouping(classes, shape, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.choice(list("pqrstu"), 60), rng.integers(0, classes, 60)
    groups = [some for count in (1, 2, 3) for some in combinations("pqrstu", count)]
    least = min(ta.measures.gini(y, np.isin(x, some)) for some in groups)
    assert root({"x": x}, y, categorical=shape).score == approx(ta.measures.gini(y) - least)


def test_subsets_tries_every_grouping_up_to_its_limit_and_no_further():
    x = np.repeat(list("pqrst"), [7, 1, 2, 8, 12])  # No sorting finds the halves, ps and qrt.
    at_limit, beyond = (
        root({"x": x}, x, criterion="entropy", categorical=subsets(exact_up_to=n)) for n in (5, 4)
    )
    assert at_limit.score == approx(1)
    assert beyond.score < 0.999


@pytest.mark.parametrize("classes", [5, 20])
def test_many_levels_are_sorted_by_the_share_of_each_class(classes):
    codes = np.arange(920) % 92
    y = np.where(codes % 2, classes - 1, codes // 2 % (classes - 1))
    fork = root({"x": [f"v{code}" for code in codes]}, y)
    assert {child.counts[-1] for child in fork.children} == {0, 460}


def test_one_vs_rest_sets_one_level_apart():
    fork = root({"x": list("ppqqqrrss")}, list("aabbbaabb"), categorical="one_vs_rest")
    assert fork.test.groups == (("q",), ("p", "r", "s"))


def test_multiway_gives_an_absent_level_an_empty_leaf():
    fork = root({"x": list("prr")}, list("abb"), {"x": list("pqr")}, ordered="multiway")
    assert [(each.prediction, each.rows) for each in fork.children] == [
        ("a", 1),
        ("b", 0),
        ("b", 2),
    ]


@pytest.mark.parametrize(("at", "lower"), [("below", "p"), ("midpoint", "pqr"), ("above", "pqrs")])
def test_the_place_of_a_threshold_decides_the_ordered_levels_within_a_cut(at, lower):
    fork = root({"x": list("ptt")}, list("abb"), {"x": list("pqrst")}, ordered=threshold(at=at))
    assert fork.test.groups[0] == tuple(lower)


def test_a_function_can_cut_a_number_into_intervals():
    thirds = splitter(lambda histogram: [np.arange(len(histogram)) * 3 // len(histogram)])
    assert root({"x": range(6)}, list("aabbcc"), numeric=thirds).test == ta.Intervals(
        "x", (1.5, 3.5)
    )


@pytest.mark.parametrize("grouping", [[0, 1], [0, 1, 0], [0.0, 0.5, 1.0]])
def test_a_faulty_grouping_is_blamed_on_its_splitter(grouping):
    with pytest.raises(ta.PolicyError, match="gave the grouping"):
        root({"x": range(3)}, [0, 1, 0], numeric=splitter(lambda histogram: [grouping]))


@frozen
class numbered(Splitter):
    branches: tuple
    every_level = True

    def groupings(self, histogram):
        yield self.branches


def test_a_splitter_of_every_level_may_number_its_branches_in_any_order():
    fork = root({"x": list("abbccc")}, list("uvvwww"), categorical=numbered((2, 0, 1)))
    assert fork.test.groups == (("a",), ("b",), ("c",))
    assert [(each.prediction, each.rows) for each in fork.children] == [
        ("u", 1),
        ("v", 2),
        ("w", 3),
    ]
    assert fork.missing == 2


def test_a_splitter_of_every_level_may_not_put_two_levels_in_a_branch():
    with pytest.raises(ta.PolicyError, match="levels share a branch"):
        root({"x": list("abc")}, list("uvu"), categorical=numbered((0, 1, 0)))


@pytest.mark.parametrize(
    "parts",
    [{"numeric": "multiway"}, {"categorical": "threshold"}, {"numeric": "threshold(at='mid')"}],
)
def test_a_shape_that_cannot_work_is_refused_when_the_algorithm_is_built(parts):
    with pytest.raises(ta.ArgumentError):
        ta.cart(**parts)
