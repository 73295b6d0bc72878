"""A tree as one page that needs no other file and no network."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import Any

from attrs import asdict, evolve

from treealgo.analysis.clauses import clauses_text, fallback_lines
from treealgo.analysis.explain_node import NodeExplanation, explain_nodes, worksheet
from treealgo.analysis.offers import Offer, replay
from treealgo.contracts import Algorithm
from treealgo.model.conditions import Groups
from treealgo.model.tree import Tree, depth, derived, features_read, leaf_count
from treealgo.render.cards import legend, make_card, title
from treealgo.render.outline import Shown, auto_depth, outline
from treealgo.wording.conditions import OR_MISSING
from treealgo.wording.nodes import root_text, summary_text
from treealgo.wording.outputs import output_of
from treealgo.wording.values import count_text, leaves_text

__all__ = ["to_html"]

# A page opens with about this many nodes unfolded.
_OPEN_NODES = 40


def to_html(
    tree: Tree,
    X: Any = None,
    y: Any = None,
    *,
    weights: Any = None,
    algorithm: Algorithm | str | None = None,
) -> str:
    """Write a web page on which nodes fold and unfold, and show their rule, counts and reasons.

    The page holds sums and cuts, never the rows, nor the values of a text column that the tree
    does not read. Save it as UTF-8.

    - `tree`: the tree to show.
    - `X`, `y`, `weights`: the training rows, as for `explain`. With them, each node shows the
      offers of all the features, and without them only its own split.
    - `algorithm`: the one that grew a loaded tree, if its recipe names an unknown policy.

    >>> X, y = {"x": [1, 2]}, ["no", "yes"]
    >>> "<title>Decision tree for y</title>" in ta.to_html(ta.grow(X, y), X, y)
    True
    """
    explanations = explain_nodes(tree, replay(tree, X, y, weights, algorithm))
    open_depth = auto_depth(tree, _OPEN_NODES)
    nodes = [
        _node_data(tree, shown, explanation, open_depth)
        for shown, explanation in zip(outline(tree), explanations, strict=True)
    ]
    data = {"legend": legend(tree), "nodes": nodes}
    style = _asset("page.css")
    script = _asset("page.js")
    return _asset("page.html").format(
        title=escape(title(tree)),
        summary=f"{root_text(tree)}, {leaves_text(leaf_count(tree))}, depth {depth(tree)}",
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # Without a "<", nothing in the data can end its element or open a comment.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _node_data(
    tree: Tree, shown: Shown, explanation: NodeExplanation, open_depth: int
) -> dict[str, Any]:
    """What page.js reads of one node."""
    node = shown.node
    output = output_of(tree)
    card = make_card(tree, shown)
    premise = clauses_text(explanation.where, "\nAND ") or "true"
    conclusion = "split further" if node.children else output.statement(node.prediction)
    offers = tuple(_without_unread_text(tree, offer) for offer in explanation.offers)
    return {
        "parent": shown.parent,
        "depth": shown.depth,
        "open": bool(node.children) and shown.depth < open_depth,
        "label": shown.label or "all rows",
        "answer": output.text(node.prediction),
        "note": "\n".join(card.notes),
        "colour": card.chart.colour,
        "bars": [[(colour, round(share, 4)) for colour, share in bar] for bar in card.chart.bars],
        "line": [(round(x, 3), round(y, 3)) for x, y in card.chart.line],
        "rule": f"IF {premise}\nTHEN {conclusion}",
        "fates": fallback_lines(explanation.where, tree.schema),
        "counts": summary_text(tree, node),
        "why": asdict(worksheet(evolve(explanation, offers=offers))),
    }


def _without_unread_text(tree: Tree, offer: Offer) -> Offer:
    """The offer with a count in place of each group of levels, if no fork reads its column.

    Such a column may hold names or addresses, which the tree itself never shows.
    """
    if not isinstance(offer.test, Groups) or offer.feature in derived(tree, features_read):
        return offer
    groups = offer.test.groups
    if not isinstance(groups[0][0], str):
        return offer
    branches = list(offer.branches)
    for position, group in enumerate(groups):
        label = f"({count_text(len(group), 'level')} withheld)"
        if branches[position].label.endswith(OR_MISSING):
            label += OR_MISSING
        branches[position] = evolve(branches[position], label=label)
    return evolve(offer, branches=tuple(branches))


def _asset(name: str) -> str:
    return files("treealgo.render").joinpath("page", name).read_text("utf-8")


def _hash(source: str) -> str:
    """What the page's security policy knows its own style and script by."""
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()
