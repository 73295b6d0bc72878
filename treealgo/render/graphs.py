"""A tree in the languages of Graphviz and Mermaid."""

import re
from collections.abc import Iterator

from treealgo.model.tree import Tree
from treealgo.render.cards import INK, Card, MaxDepth, card
from treealgo.render.outline import Item, depth_within, outline
from treealgo.render.typeset import wrap
from treealgo.wording.conditions import edge_texts

__all__ = ["to_dot", "to_mermaid"]

# What Mermaid draws unless its host is configured for more.
_MERMAID_EDGES, _MERMAID_CHARACTERS = 500, 50_000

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
    """The tree as a Graphviz graph, for `dot -Tpdf`. Forks at `max_depth` are folded."""
    lines = [
        "digraph tree {",
        "  graph [ordering=out];",
        '  node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=12, margin=0.12];',
        '  edge [color="#8792a2", arrowsize=0.6, fontname=Helvetica, fontsize=11];',
    ]
    for item, face, text, label in _items(tree, max_depth):
        look = f'fillcolor="{face.fill}", color="{face.border}"'
        look += ", peripheries=2" if item.folded else ""
        lines.append(f'  n{item.number} [label="{_dot(text)}", {look}];')
        if item.depth:
            lines.append(f'  n{item.parent} -> n{item.number} [label=" {_dot(label)} "];')
    return "\n".join([*lines, "}\n"])


def to_mermaid(tree: Tree, *, max_depth: MaxDepth = "auto") -> str:
    """The tree as a Mermaid flowchart, for a `mermaid` block in Markdown.

    Forks at `max_depth` are folded. "auto" folds only as far as Mermaid's default limits demand
    (500 edges and 50,000 characters), and `None` never does.
    """
    if max_depth != "auto":
        return _mermaid_chart(tree, max_depth)
    charts = (_mermaid_chart(tree, d) for d in range(depth_within(tree, _MERMAID_EDGES), -1, -1))
    return next(chart for chart in charts if _length(chart) <= _MERMAID_CHARACTERS)


def _length(chart: str) -> int:
    """As JavaScript counts it, in UTF-16 units, so that an emoji is two characters."""
    return len(chart.encode("utf-16-le")) // 2


def _mermaid_chart(tree: Tree, max_depth: int | None) -> str:
    lines = ["flowchart TD"]
    styles: dict[str, list[str]] = {}
    for item, face, text, label in _items(tree, max_depth):
        shape = '[["{}"]]' if item.folded else '("{}")'
        edge = f'n{item.parent} -->|"{_mermaid(label)}"| ' if item.depth else ""
        lines.append(f"  {edge}n{item.number}{shape.format(_mermaid(text))}")
        style = f"fill:{face.fill},stroke:{face.border},color:{INK}"
        styles.setdefault(style, []).append(f"n{item.number}")
    for number, (style, names) in enumerate(styles.items()):
        lines += [f"  classDef c{number} {style}", f"  class {','.join(names)} c{number}"]
    return "\n".join(lines) + "\n"


def _items(tree: Tree, max_depth: int | None) -> Iterator[tuple[Item, Card, list[str], list[str]]]:
    """Each node on show, with the lines of its own text and of the edge that leads to it."""
    for item in outline(tree, max_depth, edge_texts):
        face = card(tree, item)
        yield item, face, [*_wrap(face.heading), *face.notes], _wrap(item.label)


def _wrap(text: str) -> list[str]:
    return wrap(text, size=1, width=16, max_lines=12)


def _dot(lines: list[str]) -> str:
    # Graphviz reads both backslash escapes and HTML entities in a plain label.
    plain = (line.replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return "\\n".join(line.replace("&", "&amp;") for line in plain)


def _mermaid(lines: list[str]) -> str:
    broken = (_MERMAID_LATE_SYNTAX.sub(rf"\g<0>{_WORD_JOINER}", line) for line in lines)
    return "<br/>".join(_MERMAID_SYNTAX.sub(_entity, line) for line in broken)


def _entity(found: re.Match[str]) -> str:
    return f"#{ord(found[0])};"
