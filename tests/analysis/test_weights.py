"""Weights are never passed off as rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import treealgo as ta
from tests.examples import example, penguin_tree

X = {"x": [1, 1, 1, 1, 2, 2, 2, 2]}
Y = ["no", "no", "no", "no", "no", "no", "yes", "yes"]
MEAN_OF_ONE = [0.5, 0.5, 0.5, 0.5, 1, 1, 2, 2]
STUMP = ta.cart(criterion="squared_error", stop="max_depth(1)")


def balanced():
    return ta.grow(X, Y, ta.cart(class_weight="balanced"))


def page_nodes(tree):
    return json.loads(re.search(r'type="application/json">(.*)</script>', ta.to_html(tree))[1])


def test_text_gives_the_rows_beside_class_weights():
    assert str(balanced()).splitlines() == [
        "y (8 rows, weighted)",
        "x <= 1.5: no (weight 2.67 of 2.67; 4 of 4 rows)",
        "x > 1.5: yes (weight 4 of 5.33; 2 of 4 rows)",
    ]


def test_row_weights_with_a_mean_of_one_are_still_weights():
    tree = ta.grow(X, Y, weights=MEAN_OF_ONE)
    assert str(tree).endswith("x > 1.5: yes (weight 4 of 6; 4 rows)")
    assert str(ta.from_json(ta.to_json(tree))) == str(tree)


def test_a_regression_tree_says_that_its_means_are_weighted():
    tree = ta.grow(X, [0, 0, 0, 0, 3, 3, 6, 6], STUMP, weights=MEAN_OF_ONE)
    assert str(tree).endswith("x > 1.5: 5 (weight 6; 4 rows)")
    assert str(ta.rules(tree)[1]).count("(weighted support 75%; 4 rows)") == 1
    assert "4 rows of weight 6: weighted mean 5" in str(ta.explain(tree, node=2))
    assert "The means are weighted." in str(ta.explain(tree, row={"x": 2}))
    assert "weighted mean, from 0 to 5" in ta.to_svg(tree)


def test_rules_give_the_rows_beside_weighted_figures():
    rules = ta.rules(balanced())
    assert "(weighted support 66.7%, weighted confidence 75%; 2 of 4 rows)" in str(rules[1])
    assert (rules.table()["rows"], rules.table()["weighted"]) == ([4, 4], [True, True])


def test_a_confidence_under_priors_comes_with_the_rows():
    tree = ta.grow(X, Y, ta.cart(priors=[0.5, 0.5]))
    assert "(support 50%, confidence 75% under the priors; 2 of 4 rows)" in str(ta.rules(tree))
    assert str(tree).endswith("yes (2 of 4)")


@pytest.mark.parametrize("draw", [ta.to_svg, ta.to_dot, ta.to_mermaid, ta.to_html])
def test_pictures_give_weights_and_rows(draw):
    picture = draw(balanced())
    assert all(
        text in picture for text in ("weight 8", "8 rows", "weight 4 of 5.33", "2 of 4 rows")
    )


def test_a_page_gives_the_rows_of_each_class():
    counts = page_nodes(balanced())["nodes"][2]["counts"]
    assert counts == "4 rows (no 2, yes 2) of weight 5.33: no 1.33, yes 4"


def test_a_diff_gives_each_tree_its_own_figures():
    assert str(ta.diff(ta.grow(X, Y), balanced(), gaps=False)).splitlines()[1:] == [
        "  - no (2 of 4)",
        "  + yes (weight 4 of 5.33; 2 of 4 rows)",
    ]


def test_explanations_say_that_they_are_weighted():
    assert "The figures are weighted." in str(ta.explain(balanced(), X, Y))
    lines = str(ta.explain(balanced(), row={"x": 2})).splitlines()
    assert lines[2].split()[-3:] == ["rows", "no", "yes"]
    assert lines[4].split()[-3:] == ["4", "1.33", "4"]
    assert lines[-1] == "The counts and probabilities are weighted."


@pytest.mark.parametrize(
    ("algorithm", "weights"),
    [
        (ta.cart(), [1] * 8),
        (ta.cart(class_weight={"no": 1}), None),
        (ta.cart(priors=[0.75, 0.25]), None),
    ],
)
def test_weights_and_priors_that_change_nothing_go_unmentioned(algorithm, weights):
    tree, plain = ta.grow(X, Y, algorithm, weights=weights), ta.grow(X, Y)
    assert (str(tree), str(ta.rules(tree))) == (str(plain), str(ta.rules(plain)))


def test_parts_of_rows_are_not_called_weights():
    tree = penguin_tree()
    assert any(node.weight % 1 for node in ta.walk(tree))
    refitted = ta.edits.refit(tree, example("penguins")[::2], "species")
    subtrees = [ta.edits.subtree(tree, path) for path, _ in ta.paths(tree)]
    for each in (refitted, *subtrees):
        assert "weight" not in str(each) + str(ta.rules(each))


@pytest.mark.parametrize("mean", [0.01, 1, 3])
@pytest.mark.parametrize("criterion", ["entropy", "squared_error"])
def test_weights_show_in_a_tree_that_spreads_rows(criterion, mean):
    random = np.random.default_rng(0)
    x, weights = random.normal(size=60), random.uniform(0.5, 1.5, 60)
    y = (x + random.normal(size=60) > 0).astype(int)
    frame = pd.DataFrame({"x": x}).mask(random.random((60, 1)) < 0.2)
    algorithm = ta.cart(criterion=criterion, missing="fractional", stop="max_depth(3)")
    tree = ta.grow(frame, y, algorithm, weights=weights * mean / weights.mean())
    assert str(tree).startswith("y (60 rows, weighted)")


def test_weights_show_when_a_pruner_held_out_the_heavy_rows():
    y = ["no", "yes"] * 6
    algorithm = ta.cart(prune="reduced_error")
    for heavy in range(12):
        weights = [6.5 if row == heavy else 0.5 for row in range(12)]
        assert "weight" in str(ta.grow({"x": [0] * 12}, y, algorithm, weights=weights))
