import numpy as np
import pytest

import treealgo as ta
from tests import examples
from tests.render.browser import chromium
from tests.render.outputs import stump, training
from tests.sketches import AWKWARD, awkward_tree, deep_tree, fork, leaf, tree
from treealgo.wording.values import value_text


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Open a page from a file. It must ask for nothing else, and raise no error."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    for kind in ("pageerror", "console", "dialog"):
        page.on(kind, lambda event: events.append(event))
    file = tmp_path / "tree.html"

    def show(html, fragment=""):
        file.write_text(html, "utf-8")
        page.goto(file.as_uri() + fragment)
        return page

    yield show
    page.close()
    assert events == [file.as_uri()]


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def labels(page):
    return page.locator("[role=treeitem] bdi").all_text_contents()


def chosen(page):
    return page.locator("[aria-selected=true]:visible bdi").text_content()


def test_a_click_on_the_arrow_folds_and_unfolds(show):
    page = show(ta.to_html(examples.loan_tree()))
    whole = labels(page)
    page.click("#node-1 .toggle")
    assert labels(page) == ["all rows", "有自己的房子 = 否", "有自己的房子 = 是"]
    assert page.get_attribute("#node-1", "aria-expanded") == "false"
    page.click("#node-1 .toggle")
    assert labels(page) == whole and len(whole) == 5


def test_choosing_a_node_shows_its_rule_counts_and_explanation(show):
    page = show(ta.to_html(examples.loan_tree(), examples.example("loan")))
    assert all(gain in page.inner_text("#detail") for gain in ("0.083", "0.324", "0.420", "0.363"))
    page.click("#node-3 .label")
    detail = page.inner_text("#detail")
    assert "IF (有自己的房子 = 否 or missing or unseen)\nAND 有工作 = 是\nTHEN 类别 = 是" in detail
    assert "是, 100% (3 of 3)" in page.text_content("#detail") and "3 rows: 是 3" in detail
    assert "It is a leaf because its rows all have the same outcome." in detail


def test_the_keys_work_from_the_start(show):
    page = show(ta.to_html(examples.loan_tree()))
    for key, label, rows in [
        ("ArrowDown", "有自己的房子 = 否", 5),
        ("ArrowRight", "有工作 = 否", 5),
        ("ArrowLeft", "有自己的房子 = 否", 5),
        ("ArrowLeft", "有自己的房子 = 否", 3),
        ("ArrowDown", "有自己的房子 = 是", 3),
        ("ArrowDown", "有自己的房子 = 是", 3),
        ("ArrowUp", "有自己的房子 = 否", 3),
        ("ArrowRight", "有自己的房子 = 否", 5),
        ("Home", "all rows", 5),
        ("Enter", "all rows", 1),
        ("Space", "all rows", 5),
        ("End", "有自己的房子 = 是", 5),
    ]:
        page.keyboard.press(key)
        assert (key, chosen(page), len(labels(page))) == (key, label, rows)
    assert page.get_attribute("[role=tree]", "aria-activedescendant") == "node-4"


def test_folding_all_moves_the_choice_to_a_node_on_show(show):
    page = show(ta.to_html(examples.credit_tree()))
    assert len(labels(page)) <= 40
    page.click("#unfold")
    assert len(labels(page)) == 140
    page.click("#node-30")
    page.click("#fold")
    assert (len(labels(page)), chosen(page)) == (5, "checking_status = <0")


def test_awkward_text_stays_text(show):
    page = show(ta.to_html(awkward_tree()))
    assert page.title() == "Decision tree for </title><i>"
    assert labels(page)[1:] == [f"<b>x</b> = {value_text(level)}" for level in AWKWARD]
    assert page.locator("#legend > span").all_text_contents() == list(map(value_text, AWKWARD))
    assert all(value_text(level) in page.inner_text("#detail") for level in AWKWARD)
    page.click("#show-leaves")
    assert page.locator("#class option").all_text_contents()[1:] == list(map(value_text, AWKWARD))
    assert page.locator("b, i").count() == 0


@pytest.mark.parametrize(("kind", "bars", "curves"), [("several labels", 2, 0), ("curve", 0, 1)])
def test_a_node_has_a_bar_for_each_target_or_else_its_curve(show, kind, bars, curves):
    node = show(ta.to_html(stump(kind))).locator("#node-1")
    assert (node.locator(".bar").count(), node.locator(".curve").count()) == (bars, curves)


def test_a_lone_leaf_makes_a_page(show):
    assert show(ta.to_html(tree(leaf(1, 3)))).inner_text("#rule") == "y = yes"


def test_a_tree_3000_deep_unfolds_to_its_last_leaf(show):
    page = show(ta.to_html(deep_tree()))
    page.click("#unfold")
    page.press("[role=tree]", "End")
    assert page.inner_text("#rule") == "IF (x > 2998.5 or missing)\nTHEN y = yes"
    expect(page.locator("#node-5998")).to_be_in_viewport(ratio=0.9)


# The parts of each line that are cut off, overlap, or are too narrow to read.
BROKEN_PARTS = """(list) => [...list.children].flatMap((line) => {
  const pane = list.getBoundingClientRect(), own = line.getBoundingClientRect();
  const right = Math.min(pane.left + list.clientWidth, innerWidth);
  const boxes = ["bdi", ".answer", ".count", ".chart"].map((part) => {
    const range = new Range(), made = line.querySelector(part);
    range.selectNodeContents(made);
    return [part, range.getBoundingClientRect()];
  });
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  return boxes.filter(([part, box]) => box.left < pane.left || box.right > right
    || box.top < own.top - 1 || box.bottom > own.bottom + 1
    || box.width < (part === ".chart" ? 40 : 5)
    || boxes.some(([other, its]) => other !== part && overlap(box, its))
  ).map(([part]) => `${line.id} ${part}`);
})"""


def long_names_tree():
    table = examples.example("loan").rename(
        columns={"有自己的房子": "申请人是否拥有自己名下的房子" * 3, "有工作": "has_a_job_" * 9}
    )
    table["类别"] = table["类别"].map({"是": "approved_" * 6, "否": "贷款申请没有获得批准" * 3})
    return ta.grow(table, "类别", "id3", weights=np.linspace(1000, 2000, 15))


TREES = {
    "credit-g": examples.credit_tree,
    "long names": long_names_tree,
    "deep": lambda: ta.grow({"x": range(60)}, np.arange(60) % 2),
}


@pytest.mark.parametrize("name", TREES)
def test_condition_answer_count_and_bar_stay_whole(show, name):
    page = show(ta.to_html(TREES[name]()))
    page.dispatch_event("#unfold", "click")
    for view in ("tree", "leaves"):
        page.dispatch_event(f"#show-{view}", "click")
        assert page.locator(f"#{view} > *").count() >= 3
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.eval_on_selector(f"#{view}", BROKEN_PARTS) == []
            assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_bar_is_as_long_as_its_share(show):
    page = show(ta.to_html(tree(leaf(1, 3))))
    page.set_viewport_size({"width": 390, "height": 700})
    whole, no, yes = (each.bounding_box() for each in page.locator("#tree .chart span").all())
    assert (no["width"], yes["width"]) == pytest.approx(
        whole["width"] * np.array([0.25, 0.75]), 0.02
    )


def test_choosing_another_node_shows_its_title(show):
    page = show(ta.to_html(examples.credit_tree(), *examples.reference("credit-g")))
    assert page.eval_on_selector("#detail", "(each) => (each.scrollTop = 300, each.scrollTop)") > 0
    page.click("#node-1 .label")
    assert page.inner_text("h2") == "Node 1: checking_status = <0"
    expect(page.locator("h2")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_the_keyboard_copies_a_rule_with_its_caveats(show, has_clipboard):
    page = show(ta.to_html(examples.penguin_tree()), "#node-1")
    if not has_clipboard:
        page.evaluate("delete Navigator.prototype.clipboard")
    for _ in range(12):
        if page.evaluate("document.activeElement.id") != "copy":
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#detail [role=status]")).to_have_text("Copied.")
    rule = page.inner_text("#rule")
    page.click("#show-leaves")
    page.press("#search", "ControlOrMeta+v")
    assert page.input_value("#search").startswith(f"{rule} # Part of a row also comes here if")


def test_the_leaves_sort_and_filter(show):
    grown = examples.credit_tree()
    bad = {n: node for n, node in enumerate(ta.walk(grown)) if not node.children}
    bad = {n: node for n, node in bad.items() if node.prediction == "bad"}
    page = show(ta.to_html(grown))

    def listed():
        ids = page.eval_on_selector_all("#leaves > *", "(all) => all.map((each) => each.id)")
        return [int(each.removeprefix("leaf-")) for each in ids]

    page.click("#show-leaves")
    page.select_option("#class", label="bad")
    assert listed() == sorted(bad, key=lambda n: -bad[n].weight)
    assert page.inner_text("#found") == f"{len(bad)} of 103 leaves"
    page.select_option("#order", label="By share of the class, low to high")
    shares = [bad[n].counts[1] / (bad[n].weight or 1) for n in listed()]
    assert shares == sorted(shares) and shares[0] < shares[-1]

    page.fill("#search", "HOUSING purpose")
    wanted = {"housing", "purpose"}
    rules = [rule for rule in ta.rules(grown) if wanted <= {c.feature for c in rule.clauses}]
    assert set(listed()) == {rule.node for rule in rules} & set(bad) != set()
    for key in ("Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.get_attribute("#tree", "aria-activedescendant") == f"node-{listed()[0]}"


def test_a_long_list_of_leaves_is_drawn_as_it_is_read(show):
    cuts = ta.Intervals("x", tuple(range(599)))
    page = show(ta.to_html(tree(fork(cuts, *[leaf(1, 2)] * 600))))
    page.click("#show-leaves")
    lines = page.locator("#leaves > *")
    assert lines.count() == 200
    page.eval_on_selector("#leaves", "(list) => list.scrollTo(0, list.scrollHeight)")
    expect(lines).to_have_count(400)
    page.keyboard.press("End")
    assert chosen(page) == "x > 598"


def test_a_link_unfolds_and_reveals_its_node(show):
    page = show(ta.to_html(examples.credit_tree()), "#node-40")
    assert chosen(page) == "credit_history = all paid"
    expect(page.locator("#node-40")).to_be_in_viewport(ratio=1)
    page.click("text=Go to its parent")
    assert page.url.endswith("#node-38") and chosen(page) == "savings_status = <100"
    page.evaluate("location.hash = '#node-100'")
    expect(page.locator("#node-100[aria-selected=true]")).to_be_in_viewport(ratio=1)


def test_the_page_keys_move_by_a_screen(show):
    page = show(ta.to_html(examples.credit_tree()), "#node-9999")
    page.click("#unfold")
    page.keyboard.press("PageDown")
    assert 10 < int(page.url.rpartition("-")[2]) < 30
    assert page.evaluate("document.activeElement.id") == "tree"
    page.keyboard.press("PageUp")
    assert chosen(page) == "all rows"


def test_leaves_with_numbers_sort_by_each_of_them(show):
    page = show(ta.to_html(stump("several numbers"), *training("several numbers")))
    page.click("#show-leaves")
    assert page.is_hidden("#class")
    for target, first in [("price", "x > 3.5"), ("stock", "x <= 3.5")]:
        page.select_option("#order", label=f"By prediction (mean of {target}), high to low")
        assert page.locator("#leaves bdi").first.text_content() == first
