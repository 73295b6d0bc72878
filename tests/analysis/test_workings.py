"""The figures and the reasons that policies give an explanation."""

import numpy as np
import pytest
from attrs import frozen

import treealgo as ta
from tests.examples import reference

WEATHER = reference("weather.nominal")
FOUR = {"x": [1, 2, 3, 4]}, list("abbb")


def explained(rows, algorithm, node=0):
    return ta.explain(ta.grow(*rows, algorithm), *rows, node=node)


def lines(explanation):
    return [" ".join(line.split()) for line in str(explanation).splitlines()]


def test_c45_shows_the_textbooks_table_for_the_weather():
    why = explained(WEATHER, "c45")
    assert {
        "feature information gain split information gain ratio branch yes no entropy",
        "* outlook 0.247 1.577 0.156 sunny 2 3 0.971",
        "temperature 0.029 1.557 0.019 hot 2 2 1.000",
        "humidity 0.152 1.000 0.152 high 3 4 0.985",
        "windy 0.048 0.985 0.049 TRUE 3 3 1.000",
        "The average gain is 0.119.",
        "For each of temperature and windy: its gain is below the average.",
    } <= set(lines(why))
    table = why.table()
    assert why.workings == {"average gain": pytest.approx(np.mean(table["gain"]))}
    assert np.divide(table["gain"], table["split information"]) == pytest.approx(table["score"])


def test_a_cut_that_does_not_earn_its_penalty_keeps_its_figures():
    why = explained(reference("weather.numeric"), "c45")
    humidity = why.offers[2]
    assert (humidity.test, humidity.score, humidity.ruled_out.score) == (None, None, None)
    assert humidity.ruled_out.workings == {
        "gain before penalty": pytest.approx(0.1518, abs=1e-4),
        "cut penalty": pytest.approx(np.log2(7) / 14),
        "information gain": None,
        "split information": 1,
    }
    assert "no cut gains more than the penalty for choosing it" in str(why)


def test_an_offer_that_a_rule_forbids_is_the_one_made_without_the_rule():
    [free] = explained(FOUR, "cart").offers
    [offer] = explained(FOUR, "cart(stop=min_leaf_size(3))").offers
    assert (offer.test, offer.reason) == (None, "min_leaf_size(3)")
    assert (offer.ruled_out.test, offer.ruled_out.score) == (free.test, free.score)
    assert [branch.counts for branch in offer.ruled_out.branches] == [(1, 0), (0, 3)]


def test_an_offer_that_a_leaf_model_forbids_keeps_its_figures():
    rising = ta.cart(criterion="squared_error", leaf="monotonic({'x': 1})")
    why = explained(({"x": [1, 2]}, [3.0, 1.0]), rising)
    assert why.offers[0].ruled_out.score == 1
    assert "It is a leaf because the leaf model “monotonic” allows none of the splits." in str(why)


def test_a_criterion_may_count_on_a_rule_to_keep_it_from_nan():
    @ta.criterion
    def needs_two(splits):
        return np.where(splits.rows.min(-1) < 2, np.nan, 1.0)

    why = explained(FOUR, ta.cart(criterion=needs_two, stop="min_leaf_size(3)"))
    assert why.offers[0].ruled_out.test.value == 2.5


def test_a_ratio_of_ones_own_shows_its_parts():
    @ta.criterion
    def branch_count(splits):
        return np.full(len(splits), splits.weights.shape[1])

    why = explained(WEATHER, ta.id3(criterion=ta.criteria.ratio("gini", branch_count)))
    assert "feature fall in Gini impurity branch count ratio branch yes no Gini impurity" in lines(
        why
    )
    assert why.table()["branch count"] == [3, 3, 2, 2]


def test_parts_with_one_name_each_get_a_column():
    [offer] = explained(FOUR, "cart(criterion=ratio(dkm, misclassification))").offers
    numerator, denominator = offer.workings.values()
    assert numerator / denominator == pytest.approx(offer.score)


class above_median(ta.contracts.Selector):
    def workings(self, offers):
        return {"median score": np.median(offers.score, axis=1)}


def test_a_selector_of_ones_own_shows_its_figures_even_inside_another():
    selector = ta.selection.subsample(4, seed=0, then=above_median())
    assert "The median score is 0.1000." in lines(explained(WEATHER, ta.id3(selector=selector)))


def test_workings_of_the_wrong_shape_are_refused():
    class careless(ta.contracts.Selector):
        def workings(self, offers):
            return {"scores": offers.score}

    with pytest.raises(ta.PolicyError, match="one number for each node"):
        explained(WEATHER, ta.id3(selector=careless()))


def test_a_subclass_with_other_code_does_not_inherit_the_words():
    class squared(type(ta.criteria.entropy)):
        def of_means(self, p):
            return super().of_means(p) ** 2

    @frozen
    class shallower(ta.stopping.max_depth):
        def before(self, nodes):
            return nodes.depth >= self.depth - 1

    assert squared().score_name == "fall in impurity"
    assert shallower(2).reason == "the stopping rule “shallower” says so"


@ta.stopping.before
def mostly_one_class(nodes):
    """Seven rows in ten have one class.

    This part is for programmers.
    """
    return nodes.counts.max(-1) >= 0.7 * nodes.weight


class always(ta.contracts.Stop):
    reason = "we like it small"

    def before(self, nodes):
        return np.ones(len(nodes), bool)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"stop": always()}, "we like it small"),
        (
            {"stop": mostly_one_class},
            "the stopping rule “mostly one class” says so: “Seven rows in ten have one class”",
        ),
        ({"prune": ta.pruning.pruner(lambda fork: True)}, "the pruner “unnamed” says so"),
        (
            {"stop": always() & "min_gain(1)"},
            "we like it small, and the score of its best split is below 1",
        ),
    ],
)
def test_a_policy_of_ones_own_gives_its_reason(changes, words):
    assert f"It is a leaf because {words}." in lines(explained(FOUR, ta.cart(**changes)))


def test_a_pruner_that_is_not_in_the_algorithm_gives_its_reason():
    grown = ta.edits.cut(ta.grow({"x": [1, 2, 3, 4]}, list("abcd")), [1])
    assert "were cut off by an edit" in str(ta.explain(grown, node=2))
    pruned = ta.from_json(ta.to_json(ta.prune(grown, "cost_complexity(1)")))
    assert "do not repay their cost of 1 each" in str(ta.explain(pruned))


def test_the_worked_table_names_a_feature_that_is_left_out_of_the_average_gain():
    X = {"few": list("aaaabbbb"), "many": list("ppqqrrpq"), "y": list("nnnnyyyy")}
    explanation = ta.explain(ta.grow(X, "y", "c45"), X)
    assert explanation.workings == {"average gain": 1}
    assert ["left out of the average" in each.remark for each in explanation.offers] == [
        False,
        True,
    ]


def test_classes_that_are_numbers_do_not_run_into_their_counts():
    assert "3 rows: class 0: 2, class 1: 1" in str(ta.explain(ta.grow({"x": [1, 2, 3]}, [0, 0, 1])))
