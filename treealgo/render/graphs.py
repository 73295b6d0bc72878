"""A tree in the languages of Graphviz and Mermaid."""

import re
from collections.abc import Iterator

from treealgo.model.tree import Tree
from treealgo.render.cards import BORDER, INK, Card, MaxDepth, make_card
from treealgo.render.outline import Shown, depth_within, outline
from treealgo.render.typeset import wrap
from treealgo.wording.conditions import edge_texts
from treealgo.wording.outputs import Numbers, output_of

__all__ = ["to_dot", "to_mermaid"]

# What Mermaid draws unless its host is configured for more.
_MERMAID_EDGES = 500
_MERMAID_CHARACTERS = 50_000

# What Mermaid would read as syntax within a label. It leaves entity codes alone.
_MERMAID_SYNTAX = re.compile(
    r"""
    [!-+:-@\[-`{-~]          # HTML, Markdown and its own punctuation
    | (?<!\d)[-.] | \.(?!\d)  # Markdown's lists, rules and links
    | (?<=direction)\s       # "direction LR" is a statement anywhere on a line.
    """,
    re.VERBOSE,
)
# Where it would find mathematics, an icon, a line break or its own stand-in for an entity code,
# even after decoding. A word joiner, which is invisible, breaks each of them up.
_MERMAID_LATE_SYNTAX = re.compile(r"\$(?=\$)|:(?=fa-)|\\(?=n)|\ufb02(?=°)|¶(?=ß)")
_WORD_JOINER = "\u2060"


def to_dot(tree: Tree, *, max_depth: int | None = None) -> str:
    """Write a tree as a Graphviz graph, for `dot -Tpdf`.

    - `tree`: the tree to draw. Its nodes are named `n0`, `n1` and so on, in the order of `walk`.
    - `max_depth`: the depth at which forks are folded into one card. `None` folds nothing.

    >>> print(ta.to_dot(ta.grow({"x": [1, 2]}, ["no", "yes"])))
    digraph tree {
      ...
      n0 -> n2 [label=" > 1.5 "];
    }
    """
    lines = [
        "digraph tree {",
        "  graph [ordering=out];",
        '  node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=12, margin=0.12];',
        f'  edge [color="{BORDER}", arrowsize=0.6, fontname=Helvetica, fontsize=11];',
    ]
    for shown, card, text, label in _labelled_cards(tree, max_depth):
        style = f'fillcolor="{card.fill}", color="{card.border}"'
        style += ", peripheries=2" if shown.folded else ""
        lines.append(f'  n{shown.number} [label="{_dot_label(text)}", {style}];')
        if shown.depth:
            lines.append(f'  n{shown.parent} -> n{shown.number} [label=" {_dot_label(label)} "];')
    return "\n".join([*lines, "}\n"])


def to_mermaid(tree: Tree, *, max_depth: MaxDepth = "auto") -> str:
    """Write a tree as a Mermaid flowchart, for a `mermaid` block in Markdown.

    - `tree`: the tree to draw. Its nodes are named `n0`, `n1` and so on, in the order of `walk`.
    - `max_depth`: the depth at which forks are folded into one card. "auto" folds only as far as
      Mermaid's default limits demand (500 edges and 50,000 characters), and `None` never does.

    >>> print(ta.to_mermaid(ta.grow({"x": [1, 2]}, ["no", "yes"])))
    flowchart TD
      n0("x<br/>2 rows")
      n0 -->|"≤ 1.5"| n1("no<br/>1 of 1")
      ...
    """
    if max_depth != "auto":
        return _mermaid_chart(tree, max_depth)
    deepest = depth_within(tree, _MERMAID_EDGES)
    charts = (_mermaid_chart(tree, depth) for depth in range(deepest, -1, -1))
    return next(chart for chart in charts if _javascript_length(chart) <= _MERMAID_CHARACTERS)


def _javascript_length(chart: str) -> int:
    """As JavaScript counts it, in UTF-16 units, so that an emoji is two characters."""
    return len(chart.encode("utf-16-le")) // 2


def _mermaid_chart(tree: Tree, max_depth: int | None) -> str:
    lines = ["flowchart TD"]
    styles: dict[str, list[str]] = {}
    for shown, card, text, label in _labelled_cards(tree, max_depth):
        shape = '[["{}"]]' if shown.folded else '("{}")'
        edge = f'n{shown.parent} -->|"{_mermaid_label(label)}"| ' if shown.depth else ""
        lines.append(f"  {edge}n{shown.number}{shape.format(_mermaid_label(text))}")
        style = f"fill:{card.fill},stroke:{card.border},color:{INK}"
        styles.setdefault(style, []).append(f"n{shown.number}")
    for number, (style, names) in enumerate(styles.items()):
        lines += [f"  classDef c{number} {style}", f"  class {','.join(names)} c{number}"]
    return "\n".join(lines) + "\n"


def _labelled_cards(
    tree: Tree, max_depth: int | None
) -> Iterator[tuple[Shown, Card, list[str], list[str]]]:
    """Each node on show, with the lines of its own text and of the edge that leads to it."""
    # A graph has no legend, so its root names numbers that a reader would take for means.
    output = output_of(tree)
    needs_key = isinstance(output, Numbers) and output.model
    key = _wrap(f"(predicts {output.subject})") if needs_key else []
    for shown in outline(tree, max_depth, edge_texts):
        card = make_card(tree, shown)
        headings = [line for heading in card.headings for line in _wrap(heading)]
        notes = card.notes if shown.depth else (*card.notes, *key)
        yield shown, card, [*headings, *notes], _wrap(shown.label)


def _wrap(text: str) -> list[str]:
    return wrap(text, size=1, width=16, max_lines=12)


def _dot_label(lines: list[str]) -> str:
    # Graphviz reads both backslash escapes and HTML entities in a plain label.
    plain = (line.replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return "\\n".join(line.replace("&", "&amp;") for line in plain)


def _mermaid_label(lines: list[str]) -> str:
    broken = (_MERMAID_LATE_SYNTAX.sub(rf"\g<0>{_WORD_JOINER}", line) for line in lines)
    return "<br/>".join(_MERMAID_SYNTAX.sub(lambda m: f"#{ord(m[0])};", line) for line in broken)
