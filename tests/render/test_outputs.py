"""Text and pictures of trees with a leaf model, or with several targets."""

import json
from xml.etree import ElementTree

import pytest

import treealgo as ta
from tests.render.outputs import KINDS, TABLE, X, stump, training


def shapes(svg, card, tag):
    return ElementTree.fromstring(svg).findall("{*}g/{*}g")[card].findall(f"{{*}}{tag}")


def bar_shares(svg, card):
    """The lengths of the coloured parts of a card's bars, as shares of a whole bar."""
    _, ground, *rest = shapes(svg, card, "rect")
    parts = [part for part in rest if "fill-opacity" not in part.attrib]
    return [float(part.get("width")) / float(ground.get("width")) for part in parts]


@pytest.mark.parametrize(
    ("kind", "subject", "first_leaf"),
    [
        ("smoothed", "sold", "no (3 of 3; probability 80%)"),
        ("median", "median of price", "2 (3 rows)"),
        ("number from classes", "odds of sold", "0.25 (3 rows)"),
        ("vector from classes", "tally of sold", "margin = -3, <b> = 3 (3 rows)"),
        ("quantiles", "quantile of price", "1 at 0.1, 9 at 0.9 (3 rows)"),
        (
            "curve",
            "survival of price",
            "1 at 0 … 0.3333 at 7.5 … 0 at 15 … 0 at 22.4 … 0 at 29.9 (3 rows)",
        ),
        ("several numbers", "price, stock", "price = 4, stock = 7 (3 rows)"),
        ("several labels", "sold, size", "sold = no, size = 1 (3 and 2 of 3)"),
    ],
)
def test_text_says_what_is_predicted(kind, subject, first_leaf):
    assert str(stump(kind)).splitlines()[:2] == [f"{subject} (8 rows)", f"x <= 3.5: {first_leaf}"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_tree_reads_the_same_without_its_leaf_model(kind):
    grown = stump(kind)
    loaded = ta.from_json(ta.to_json(grown))
    for show in (ta.to_text, ta.to_svg, ta.to_dot, ta.to_mermaid, ta.rules):
        assert str(show(loaded)) == str(show(grown))
    assert ("mean" in ta.to_html(loaded)) == (kind == "several numbers")


def test_a_label_against_the_majority_gives_its_own_count_and_probability():
    shrunk = ta.grow({"x": [1, 1, 1, 1, 2]}, list("aaaab"), ta.cart(leaf="shrinkage(20)"))
    assert str(shrunk).endswith("x > 1.5: a (0 of 1; probability 64%)")


@pytest.mark.parametrize(
    "stop", ["max_depth(1)", ta.stopping.before(lambda nodes: nodes.depth > 0)]
)
def test_medians_that_were_saved_without_a_name_are_called_medians(stop):
    grown = ta.grow(X, TABLE["price"], ta.cart(criterion="absolute_error", stop=stop))
    document = json.loads(ta.to_json(grown))
    del document["output"]
    assert str(ta.from_json(json.dumps(document | {"version": 1}))).startswith(
        "median of y (8 rows)"
    )


def test_means_under_absolute_error_are_not_called_medians():
    grown = ta.grow(X, TABLE["price"], ta.cart(criterion="absolute_error", leaf="mean"))
    assert "Node 0, 8 rows: mean 16" in ta.to_svg(grown)


def test_spread_rows_of_several_labels_are_not_taken_for_weights():
    assert "weight" not in str(stump("several labels", "fractional"))


def test_a_leaf_models_name_from_a_file_stays_one_line():
    document = json.loads(ta.to_json(stump("median")))
    document["output"]["model"] = "a\nb"
    assert str(ta.from_json(json.dumps(document))).startswith("'a\\nb' of price")


@pytest.mark.parametrize(
    ("kind", "shares"),
    [
        ("smoothed", [0.8, 0.2]),
        ("number from classes", [0]),
        ("several numbers", [0, 1]),
        ("several labels", [1, 2 / 3, 1 / 3]),
    ],
)
def test_bars_show_what_is_predicted(kind, shares):
    assert bar_shares(ta.to_svg(stump(kind)), 1) == pytest.approx(shares, abs=0.01)


def test_a_curve_is_drawn_across_its_card_and_falls_as_it_does():
    svg = ta.to_svg(stump("curve"))
    [line] = shapes(svg, 1, "polyline")
    x, y = zip(*(map(float, point.split(",")) for point in line.get("points").split()), strict=True)
    ground = {name: float(shapes(svg, 1, "rect")[1].get(name)) for name in ("x", "y", "width")}
    assert (x[0], x[-1] - x[0], y[0]) == pytest.approx((ground["x"], ground["width"], ground["y"]))
    assert list(y) == sorted(y) and y[-1] > y[0]


def test_leaves_with_other_labels_have_other_colours():
    svg = ta.to_svg(stump("several labels"))
    assert len({shapes(svg, card, "rect")[0].get("fill") for card in (1, 2)}) == 2


@pytest.mark.parametrize("write", [ta.to_dot, ta.to_mermaid])
def test_a_graph_names_numbers_that_are_no_means(write):
    assert "predicts median of price" in write(stump("median"))
    assert "predicts" not in write(stump("several numbers"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_page_concludes_as_the_rules_do(kind):
    page = ta.to_html(stump(kind), *training(kind))
    data = json.loads(page.split('id="data"')[1].partition(">")[2].partition("</script>")[0])
    assert data["nodes"][1]["rule"].replace("\n", " ") in str(ta.rules(stump(kind)))
