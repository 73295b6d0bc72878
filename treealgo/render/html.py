"""A tree as one page that needs no other file and no network."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import Any

from attrs import evolve

from treealgo.analysis.offers import replay
from treealgo.analysis.restating import Restater
from treealgo.contracts import Algorithm
from treealgo.model.tree import Tree, depth, leaf_count
from treealgo.render.cards import title
from treealgo.render.page_data import page_data
from treealgo.wording.nodes import root_text
from treealgo.wording.values import leaves_text

__all__ = ["to_html"]


def to_html(
    tree: Tree,
    X: Any = None,
    y: Any = None,
    *,
    weights: Any = None,
    algorithm: Algorithm | str | None = None,
) -> str:
    """Write a web page on which anyone can explore a tree, search its leaves and copy their rules.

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
    rows = replay(tree, X, y, weights, algorithm)
    restater = Restater([rows.sample, *rows.held_out] if rows else [])
    data = page_data(restater.tree(tree), rows and evolve(rows, restate=restater.test))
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


def _asset(name: str) -> str:
    return files("treealgo.render").joinpath("page", name).read_text("utf-8")


def _hash(source: str) -> str:
    """What the page's security policy knows its own style and script by."""
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()
