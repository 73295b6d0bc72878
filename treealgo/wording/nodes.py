"""A node's prediction and its training rows in words. Weights are always called weights."""

import math
from collections.abc import Sequence
from typing import Any

from treealgo.model.nodes import AnyNode
from treealgo.model.tree import Tree, derived, walk
from treealgo.wording.values import count_text, name_text, number_text, value_text, weight_text
from treealgo.wording.weighting import class_rows, is_weighted


def prediction_text(tree: Tree, prediction: Any) -> str:
    """A label, or a mean with enough digits to show how the nodes differ, whatever their offset."""
    if tree.classes:
        return value_text(prediction)
    low, high = derived(tree, mean_range)
    if low == high:
        return number_text(prediction)
    shared_digits = math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))
    return number_text(prediction, min(17, max(4, 3 + shared_digits)))


def outcome_text(tree: Tree, prediction: Any) -> str:
    """For example, `species = Adelie`."""
    return f"{target_text(tree)} = {prediction_text(tree, prediction)}"


def target_text(tree: Tree) -> str:
    return name_text(tree.schema.target.name)


def mean_range(tree: Tree) -> tuple[float, float]:
    """The least and the greatest prediction of a regression tree's nodes."""
    means = [node.prediction for node in walk(tree)]
    return min(means), max(means)


def mean_name(tree: Tree) -> str:
    return "weighted mean" if is_weighted(tree) else "mean"


def root_text(tree: Tree) -> str:
    """`344 rows`, or `344 rows, weighted`."""
    rows = count_text(tree.root.rows, "row")
    return f"{rows}, weighted" if is_weighted(tree) else rows


def leaf_text(tree: Tree, node: AnyNode) -> str:
    """A prediction and its evidence, as in `Adelie (145 of 150)`."""
    return f"{prediction_text(tree, node.prediction)} ({'; '.join(evidence_texts(tree, node))})"


def evidence_texts(tree: Tree, node: AnyNode) -> tuple[str, ...]:
    """The evidence for a node's prediction: `145 of 150`, or `12 rows` for a mean.

    A weighted tree has two parts, such as `weight 3118 of 4629` and `1655 of 3875 rows`.
    """
    if not node.weight:
        return ("no rows",)
    weight = weight_text(node.weight)
    if tree.classes:
        weight = f"{weight_text(node.counts[tree.classes.index(node.prediction)])} of {weight}"
    if is_weighted(tree):
        return f"weight {weight}", rows_text(tree, node)
    return (weight if tree.classes else rows_text(tree, node),)


def size_texts(tree: Tree, node: AnyNode) -> tuple[str, ...]:
    """A fork's size, in the units of `evidence_texts`, so that it is the sum of its children's."""
    weight = f"weight {weight_text(node.weight)}"
    rows = count_text(node.rows, "row")
    if is_weighted(tree):
        return weight, rows
    has_fractions = tree.classes and weight_text(node.weight) != weight_text(node.rows)
    return (weight if has_fractions else rows,)


def rows_text(tree: Tree, node: AnyNode) -> str:
    """`1655 of 3875 rows` are of the predicted class or, where that is unknown, `3875 rows`."""
    if not node.rows or (rows := class_rows(tree, node)) is None:
        return count_text(node.rows, "row")
    correct = weight_text(rows[tree.classes.index(node.prediction)])
    total = weight_text(sum(rows))
    return f"{correct} of {total} {'row' if total == '1' else 'rows'}"


def summary_text(tree: Tree, node: AnyNode) -> str:
    """What reached a node, as in `15 rows: no 6, yes 9` or `60 rows: mean 24.58`."""
    if not node.weight:
        return "no rows"
    size = count_text(node.rows, "row")
    if is_weighted(tree) and (rows := class_rows(tree, node)) is not None:
        size += f" ({_counts_text(tree, rows)})"
    if is_weighted(tree) or node.weight != node.rows:
        size += f" of weight {weight_text(node.weight)}"
    if tree.classes:
        return f"{size}: {_counts_text(tree, node.counts)}"
    return f"{size}: {mean_name(tree)} {prediction_text(tree, node.prediction)}"


def _counts_text(tree: Tree, counts: Sequence[float]) -> str:
    pairs = zip(tree.classes, counts, strict=True)
    return ", ".join(f"{value_text(label)} {weight_text(count)}" for label, count in pairs if count)
