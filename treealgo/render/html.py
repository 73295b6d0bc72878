"""A tree as one page that needs no other file and no network."""

import json
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import Any

from attrs import asdict, evolve

from treealgo.analysis.clauses import clauses_text, fate_lines, merged_paths
from treealgo.analysis.explain_node import NodeExplanation, explain_nodes, working
from treealgo.analysis.offers import Offer, replay
from treealgo.contracts import Algorithm
from treealgo.model.conditions import Groups
from treealgo.model.tree import Tree, depth, derived, features_read, leaf_count
from treealgo.render.cards import card, legend
from treealgo.render.outline import handy_depth, outline
from treealgo.wording.conditions import OR_MISSING
from treealgo.wording.tallies import predictions_text, root_text, size_text
from treealgo.wording.values import count_text, leaves_text, name_text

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
    """A page on which nodes fold and unfold, and show their rule, counts and explanation.

    Given the training rows, as for `explain`, each node shows the offers of all the features.
    The page holds sums and cuts, never the rows, nor the values of a text column that the tree
    does not read. Save it as UTF-8.
    """
    explanations = explain_nodes(tree, replay(tree, X, y, weights, algorithm))
    data = {"legend": legend(tree), "nodes": list(_nodes(tree, explanations))}
    style, script = _asset("page.css"), _asset("page.js")
    size = leaves_text(leaf_count(tree))
    return _asset("page.html").format(
        title=escape(f"Decision tree for {name_text(tree.schema.target.name)}"),
        summary=f"{root_text(tree)}, {size}, depth {depth(tree)}",
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # Without a "<", nothing in the data can end its element or open a comment.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _nodes(tree: Tree, explanations: Iterator[NodeExplanation]) -> Iterator[dict[str, Any]]:
    schema, open_depth = tree.schema, handy_depth(tree, _OPEN_NODES)
    for item, (node, path), why in zip(
        outline(tree), merged_paths(tree), explanations, strict=True
    ):
        face, answer = card(tree, item), derived(tree, predictions_text)[item.number]
        outcome = f"{name_text(schema.target.name)} = {answer}"
        premise = clauses_text(path.values(), "\nAND ") or "true"
        offers = tuple(_without_unread_text(tree, offer) for offer in why.offers)
        yield {
            "parent": item.parent,
            "depth": item.depth,
            "open": bool(node.children) and item.depth < open_depth,
            "label": item.label or "all rows",
            "answer": answer,
            "note": "\n".join(face.notes),
            "colour": face.colour,
            "bar": [(colour, round(share, 4)) for colour, share in face.bar],
            "rule": f"IF {premise}\nTHEN {'split further' if node.children else outcome}",
            "fates": fate_lines(path.values(), schema),
            "counts": size_text(tree, node, answer),
            "why": asdict(working(evolve(why, offers=offers))),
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
