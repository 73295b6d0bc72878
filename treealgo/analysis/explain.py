"""Questioning a tree: why this split, and why this prediction."""

from numbers import Integral
from typing import Any, overload

from treealgo.analysis.explain_node import NodeExplanation, explain_nodes
from treealgo.analysis.explain_row import RowExplanation, Step, explain_row
from treealgo.analysis.offers import Branch, Offer, replay
from treealgo.contracts import Algorithm
from treealgo.errors import ArgumentError
from treealgo.model.tree import Tree, node_arrays

__all__ = ["Branch", "NodeExplanation", "Offer", "RowExplanation", "Step", "explain"]


@overload
def explain(
    tree: Tree,
    X: Any = None,
    y: Any = None,
    *,
    node: int = 0,
    weights: Any = None,
    algorithm: Algorithm | str | None = None,
) -> NodeExplanation: ...
@overload
def explain(tree: Tree, *, row: Any) -> RowExplanation: ...
def explain(
    tree: Tree,
    X: Any = None,
    y: Any = None,
    *,
    node: int = 0,
    row: Any = None,
    weights: Any = None,
    algorithm: Algorithm | str | None = None,
) -> NodeExplanation | RowExplanation:
    """Explain why a node splits as it does or is a leaf, or why a row gets its prediction.

    - `tree`: the tree to question.
    - `node`: a position in `walk(tree)`, such as `apply` gives. The root is 0.
    - `X`, `y`, `weights`: the training rows, as for `grow`. With them, every feature's offer is
      shown. `y` may be left out if it is a column of `X`.
    - `algorithm`: the one that grew a loaded tree, if its recipe names an unknown policy.
    - `row`: a dict, a sequence, a pandas series or a table of one row, to explain in place of a
      node. It goes with no other argument.

    >>> X, y = {"a": [1, 2, 3, 4], "b": [0, 1, 1, 1]}, ["no", "no", "yes", "yes"]
    >>> tree = ta.grow(X, y)
    >>> [round(offer.score, 3) for offer in ta.explain(tree, X, y).offers]
    [0.5, 0.167]
    >>> [step.branch for step in ta.explain(tree, row={"a": 3, "b": 0}).steps]
    ['all rows', 'a > 2.5']
    """
    if row is not None:
        if node or any(each is not None for each in (X, y, weights, algorithm)):
            raise ArgumentError(
                "A row is explained by the tree alone. Call explain(tree, row=row)."
            )
        return explain_row(tree, row)
    size = len(node_arrays(tree))
    if not (isinstance(node, Integral) and 0 <= node < size):
        raise ArgumentError(
            f"node is {node!r:.80}. Give a position in walk(tree), from 0 to {size - 1}."
        )
    return next(explain_nodes(tree, replay(tree, X, y, weights, algorithm), node))
