from xml.etree import ElementTree

import pytest
from hypothesis import given

import treealgo as ta
from tests import examples
from tests.render.browser import chromium
from tests.render.outputs import stump
from tests.sketches import AWKWARD, any_tree, awkward_tree, deep_tree, fork, leaf, tree
from treealgo.model.schema import Column
from treealgo.wording.values import value_text

# What is wrong with a picture, as the browser lays it out with its real fonts.
FAULTS = """() => {
  const svg = document.querySelector("svg"), frame = svg.getBoundingClientRect(), faults = [];
  const box = (e) => e.getBoundingClientRect();
  const inside = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top
    && a.bottom <= b.bottom;
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  const things = [...svg.querySelectorAll(":scope > text, g > g")].map((e) => [e, box(e)]);
  things.forEach(([e, a], i) => {
    if (!inside(a, frame)) faults.push(`cut off: ${e.textContent}`);
    for (const [f, b] of things.slice(0, i))
      if (meet(a, b)) faults.push(`overlap: ${e.textContent} and ${f.textContent}`);
  });
  for (const text of svg.querySelectorAll("g > g > rect ~ text")) {
    const card = [...text.parentNode.querySelectorAll("rect[rx]")].at(-1);
    if (!inside(box(text), box(card))) faults.push(`spills: ${text.textContent}`);
  }
  return faults;
}"""


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def cards(svg):
    return ElementTree.fromstring(svg).findall("{*}g/{*}g")


def long_labels():
    levels = ("非常非常长的中文标签" * 4, "W" * 70, *(f"level number {i}" for i in range(90)))
    groups = (levels[:1], levels[1:2], levels[2:])
    name = "an_extremely_long_column_name_" * 4
    root = fork(ta.Groups(name, groups), leaf(1e7, 2), leaf(0, 1), leaf(3, 3))
    return tree(root, Column(name, "categorical", levels))


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page()


@pytest.mark.parametrize("max_depth", ["auto", None])
@pytest.mark.parametrize(
    "make",
    [
        *(examples.loan_tree, examples.penguin_tree, examples.mileage_tree, examples.credit_tree),
        *(awkward_tree, long_labels),
    ],
)
def test_nothing_overlaps_or_is_cut_off(page, make, max_depth):
    svg = ta.to_svg(make(), max_depth=max_depth)
    for wide_font in ("", "DejaVu Sans, "):
        page.set_content(svg.replace('font-family="', f'font-family="{wide_font}'))
        assert page.evaluate(FAULTS) == []


@pytest.mark.parametrize("kind", ["smoothed", "curve", "several labels"])
def test_taller_cards_hold_their_text(page, kind):
    page.set_content(ta.to_svg(stump(kind)))
    assert page.evaluate(FAULTS) == []


@given(any_tree())
def test_every_node_has_a_card(grown):
    assert len(cards(ta.to_svg(grown, max_depth=None))) == len(list(ta.walk(grown)))


def test_conditions_stand_on_the_edges_and_bars_show_class_shares():
    svg = ta.to_svg(tree(fork(ta.Threshold("x", 1.5e-6), leaf(3, 1), leaf(0, 0))))
    assert texts(svg) == [
        *("y", "no", "yes", "x", "4 rows"),
        *("≤ 1.5e-06", "no", "3 of 4", "> 1.5e-06", "no", "no rows"),
    ]
    whole, no, yes = (float(rect.get("width")) for rect in cards(svg)[1].findall("{*}rect")[1:])
    assert (no, yes) == (whole * 0.75, whole * 0.25)


def test_a_fork_that_holds_parts_of_rows_shows_the_weight_that_its_leaves_share():
    X = {"x": [*"aaaabbbb", None], "z": [*"ppqqqqqq", "p"]}
    spread = ta.id3(missing="fractional", selector=ta.selection.forced(["x"]))
    shown = texts(ta.to_svg(ta.grow(X, list("yynnyyyyy"), spread)))
    assert {"9 rows", "weight 4.5", "2.5 of 2.5", "2 of 2"} <= set(shown)


def test_awkward_text_stays_text():
    assert set(texts(ta.to_svg(awkward_tree(), max_depth=None))) >= set(map(value_text, AWKWARD))


def test_a_large_tree_is_folded_and_accounts_for_every_leaf():
    drawn = texts(svg := ta.to_svg(examples.credit_tree()))
    folded = [int(text.split()[0]) for text in drawn if text.endswith("leaves folded")]
    ends = sum(" of " in text or text == "no rows" for text in drawn)
    assert len(cards(svg)) <= 32
    assert sum(folded) + ends - len(folded) == 103


def test_a_tree_3000_deep_is_drawn_folded_or_whole():
    assert len(cards(ta.to_svg(deep_tree()))) == 31
    assert len(cards(ta.to_svg(deep_tree(), max_depth=None))) == 5999


def test_a_notebook_shows_the_picture():
    assert tree(leaf(1, 3))._repr_svg_() == ta.to_svg(tree(leaf(1, 3)))


def test_the_picture_in_the_readme_is_current():
    """docs/pictures.md has the code that writes it."""
    kept = (examples.DOCS / "penguins.svg").read_text("utf-8")
    assert kept == ta.to_svg(examples.penguin_tree())
