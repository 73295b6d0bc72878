"""The training rows behind a node, in words. Weights are always called weights."""

import math
from collections.abc import Sequence
from typing import Any

from treealgo.model.nodes import AnyNode
from treealgo.model.schema import Schema
from treealgo.model.tree import Tree, derived, walk
from treealgo.wording.values import count_text, number_text, value_text, weight_text
from treealgo.wording.weighting import class_rows, is_weighted


def root_text(tree: Tree) -> str:
    """`344 rows`, or `344 rows, weighted`."""
    rows = count_text(tree.root.rows, "row")
    return f"{rows}, weighted" if derived(tree, is_weighted) else rows


def tally_texts(tree: Tree, node: AnyNode) -> tuple[str, ...]:
    """The evidence for a node's prediction: `145 of 150`, or `12 rows` for a mean.

    A weighted tree has two parts, such as `weight 3118 of 4629` and `1655 of 3875 rows`.
    """
    if not node.weight:
        return ("no rows",)
    weight = weight_text(node.weight)
    if tree.classes:
        weight = f"{weight_text(node.counts[tree.classes.index(node.prediction)])} of {weight}"
    if derived(tree, is_weighted):
        return f"weight {weight}", rows_text(tree, node)
    return (weight if tree.classes else rows_text(tree, node),)


def tally_text(tree: Tree, node: AnyNode) -> str:
    return "; ".join(tally_texts(tree, node))


def total_texts(tree: Tree, node: AnyNode) -> tuple[str, ...]:
    """A fork's size, in the units of `tally_texts`, so that it is the sum of its children's."""
    weight, rows = f"weight {weight_text(node.weight)}", count_text(node.rows, "row")
    if derived(tree, is_weighted):
        return weight, rows
    has_parts = tree.classes and weight_text(node.weight) != weight_text(node.rows)
    return (weight if has_parts else rows,)


def rows_text(tree: Tree, node: AnyNode) -> str:
    """`1655 of 3875 rows` are of the predicted class or, where that is unknown, `3875 rows`."""
    if not node.rows or (rows := class_rows(tree, node)) is None:
        return count_text(node.rows, "row")
    right, total = rows[tree.classes.index(node.prediction)], weight_text(sum(rows))
    return f"{weight_text(right)} of {total} {'row' if total == '1' else 'rows'}"


def size_text(tree: Tree, node: AnyNode, mean: str) -> str:
    """What reached a node, as in `15 rows: no 6, yes 9` or `60 rows: mean 24.58`."""
    if not node.weight:
        return "no rows"
    weighted, size = derived(tree, is_weighted), count_text(node.rows, "row")
    if weighted and (rows := class_rows(tree, node)) is not None:
        size += f" ({_by_class(tree, rows)})"
    if weighted or node.weight != node.rows:
        size += f" of weight {weight_text(node.weight)}"
    if tree.classes:
        return f"{size}: {_by_class(tree, node.counts)}"
    return f"{size}: {mean_name(tree)} {mean}"


def mean_name(tree: Tree) -> str:
    return "weighted mean" if derived(tree, is_weighted) else "mean"


def _by_class(tree: Tree, counts: Sequence[float]) -> str:
    pairs = zip(tree.classes, counts, strict=True)
    return ", ".join(f"{value_text(label)} {weight_text(count)}" for label, count in pairs if count)


def prediction_text(prediction: Any, schema: Schema, digits: int = 4) -> str:
    return value_text(prediction) if schema.classes else number_text(prediction, digits)


def predictions_text(tree: Tree) -> list[str]:
    digits = derived(tree, mean_digits)
    return [prediction_text(node.prediction, tree.schema, digits) for node in walk(tree)]


def mean_digits(tree: Tree) -> int:
    """Enough significant digits to show how the nodes' means differ, whatever their offset."""
    means = [node.prediction for node in walk(tree)]
    if tree.classes or not (spread := max(means) - min(means)):
        return 4
    hidden = math.log10(max(map(abs, means)) / spread)
    return min(17, max(4, 3 + math.ceil(hidden)))
