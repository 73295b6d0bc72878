import pytest

import treealgo as ta
from tests import examples
from tests.render.browser import chromium
from tests.render.outputs import stump
from tests.sketches import AWKWARD, awkward_tree, deep_tree, leaf, tree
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

    def show(html):
        file.write_text(html, "utf-8")
        page.goto(file.as_uri())
        return page

    yield show
    page.close()
    assert events == [file.as_uri()]


def labels(page):
    return page.locator("[role=treeitem] bdi").all_text_contents()


def chosen(page):
    return page.locator("[aria-selected=true] bdi").text_content()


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
    assert "IF 有自己的房子 = 否\nAND 有工作 = 是\nTHEN 类别 = 是" in detail
    assert "3 rows: 是 3" in detail and "pure" in detail


def test_the_keyboard_alone_is_enough(show):
    page = show(ta.to_html(examples.loan_tree()))
    for _ in range(3):
        page.keyboard.press("Tab")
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
    assert page.locator("b, i").count() == 0


@pytest.mark.parametrize(("kind", "bars", "curves"), [("several labels", 2, 0), ("curve", 0, 1)])
def test_a_node_has_a_bar_for_each_target_or_else_its_curve(show, kind, bars, curves):
    node = show(ta.to_html(stump(kind))).locator("#node-1")
    assert (node.locator(".bar").count(), node.locator(".curve").count()) == (bars, curves)


def test_a_lone_leaf_makes_a_page(show):
    assert "IF true\nTHEN y = yes" in show(ta.to_html(tree(leaf(1, 3)))).inner_text("#detail")


def test_a_tree_3000_deep_unfolds_to_its_last_leaf(show):
    page = show(ta.to_html(deep_tree()))
    page.click("#unfold")
    page.press("[role=tree]", "End")
    assert "IF x > 2998.5\nTHEN y = yes" in page.inner_text("#detail")
