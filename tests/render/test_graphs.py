import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given

import treealgo as ta
from tests.sketches import AWKWARD, any_tree, awkward_tree, deep_tree, fork, leaf, tree
from treealgo.model.schema import Column
from treealgo.wording.values import value_text

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")

_TEXT = r'"((?:[^"#<>&`*$|\[\]\\]|#\d+;|<br/>)+)"'
_MERMAID_LINE = re.compile(rf"  (?:n\d+ -->\|{_TEXT}\| )?n\d+(?:\({_TEXT}\)|\[\[{_TEXT}\]\])")


def drawn_by_graphviz(dot, kind):
    """The lines of text in each node or edge."""
    done = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    groups = ElementTree.fromstring(done.stdout).iterfind(f".//{{*}}g[@class='{kind}']")
    return [[text.text.strip() for text in group.iterfind("{*}text")] for group in groups]


def mermaid_texts(chart):
    lines = [line for line in chart.splitlines()[1:] if not line.startswith("  class")]
    coded = [text for line in lines for text in _MERMAID_LINE.fullmatch(line).groups() if text]
    parts = [part.replace("\u2060", "") for text in coded for part in text.split("<br/>")]
    return [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), part) for part in parts]


@needs_graphviz
@given(any_tree())
def test_graphviz_draws_every_node(grown):
    assert len(drawn_by_graphviz(ta.to_dot(grown), "node")) == len(list(ta.walk(grown)))


@needs_graphviz
@pytest.mark.parametrize("kind", ["node", "edge"])
def test_awkward_text_stays_text_in_graphviz(kind):
    drawn = drawn_by_graphviz(ta.to_dot(awkward_tree()), kind)
    assert {lines[0] for lines in drawn} == set(map(value_text, AWKWARD))


@needs_graphviz
def test_graphviz_draws_a_lone_leaf_and_a_folded_tree():
    assert drawn_by_graphviz(ta.to_dot(tree(leaf(1, 3))), "node") == [["yes", "3 of 4"]]
    folded = drawn_by_graphviz(ta.to_dot(deep_tree(), max_depth=1), "node")
    assert ["yes", "1500 of 2999", "2999 leaves folded"] in folded


@needs_graphviz
def test_graphviz_draws_a_branch_with_thousands_of_levels():
    levels = tuple(f"level {i}" for i in range(5000))
    root = fork(ta.Groups("id", (levels[:1], levels[1:])), leaf(1, 0), leaf(0, 1))
    edges = drawn_by_graphviz(ta.to_dot(tree(root, Column("id", "categorical", levels))), "edge")
    assert edges[1][-1].endswith("…")


def test_dot_holds_a_tree_3000_deep():
    assert ta.to_dot(deep_tree()).count(" -> ") == 5998


def test_mermaid_puts_conditions_on_the_edges():
    chart = ta.to_mermaid(tree(fork(ta.Threshold("x", -2.5), leaf(3, 1), leaf(0, 0))))
    assert mermaid_texts(chart) == [
        *("x", "4 rows"),
        *("≤ -2.5", "no", "3 of 4"),
        *("> -2.5", "no", "no rows"),
    ]


def test_awkward_text_stays_text_in_mermaid():
    assert set(mermaid_texts(ta.to_mermaid(awkward_tree()))) >= set(map(value_text, AWKWARD))


def test_mermaid_folds_to_its_own_limits_unless_told_otherwise():
    chart = ta.to_mermaid(deep_tree())
    assert 400 < chart.count("-->") < 500 and len(chart) <= 50_000 and "leaves folded" in chart
    assert ta.to_mermaid(deep_tree(), max_depth=None).count("-->") == 5998


@pytest.mark.parametrize(
    "text",
    ["direction LR", "wind direction  TB", "$$, $$$", "fa:fa-car", "C:\\new", "\ufb02°°60¶ß"],
)
def test_mermaid_finds_none_of_its_own_words_in_a_label(text):
    root = fork(ta.Groups(text, ((text,), ("b",))), leaf(1, 0), leaf(0, 1))
    chart = ta.to_mermaid(tree(root, Column(text, "categorical", (text, "b"))))
    decoded = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), chart)
    assert not re.search(r"direction\s", chart)
    assert not re.search(r"\$\$|fa:fa-|\\n|\ufb02°|¶ß", decoded)
    assert mermaid_texts(chart).count(value_text(text)) == 2


def test_mermaid_counts_an_emoji_as_two_characters():
    levels = tuple(f"{i} " + "😀" * 100 for i in range(260))
    root = fork(ta.Groups("c", tuple((level,) for level in levels)), *[leaf(1, 0)] * len(levels))
    grown = tree(root, Column("c", "categorical", levels))
    whole = ta.to_mermaid(grown, max_depth=None)
    assert len(whole) < 50_000 < len(whole.encode("utf-16-le")) / 2
    assert "260 leaves folded" in ta.to_mermaid(grown)
