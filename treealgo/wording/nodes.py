"""A node's prediction and its training rows in words. Weights are always called weights."""

from collections.abc import Sequence

from treealgo.model.nodes import AnyNode
from treealgo.model.tree import Tree
from treealgo.wording.outputs import by_class_text, output_of
from treealgo.wording.values import (
    and_text,
    count_text,
    percent_text,
    weight_text,
    whole_percent_text,
)
from treealgo.wording.weighting import class_rows, is_weighted, total_of


def root_text(tree: Tree) -> str:
    """`344 rows`, or `344 rows, weighted`."""
    rows = count_text(tree.root.rows, "row")
    return f"{rows}, weighted" if is_weighted(tree) else rows


def leaf_text(tree: Tree, node: AnyNode) -> str:
    """A prediction and its evidence, as in `Adelie (145 of 150)`."""
    return f"{output_of(tree).text(node.prediction)} ({'; '.join(evidence_texts(tree, node))})"


def evidence_texts(tree: Tree, node: AnyNode) -> tuple[str, ...]:
    """The evidence for a node's prediction: `145 of 150` for a label, or `12 rows` for a number.

    A weighted tree has two parts, such as `weight 3118 of 4629` and `1655 of 3875 rows`. A leaf
    model's own probability comes last, since the counts alone may speak for another label.
    """
    texts = count_texts(tree, node)
    if node.weight and node.probabilities is not None:
        places = output_of(tree).places(node.prediction)
        texts += (f"probability {and_text(percent_text(node.probabilities[k]) for k in places)}",)
    return texts


def count_texts(tree: Tree, node: AnyNode) -> tuple[str, ...]:
    """The part of `evidence_texts` that counts the training rows."""
    if not node.weight:
        return ("no rows",)
    places = output_of(tree).places(node.prediction)
    weight = _part_text(node.counts, places, node.weight)
    if is_weighted(tree):
        return f"weight {weight}", rows_text(tree, node)
    return (weight if places else rows_text(tree, node),)


def answer_text(tree: Tree, node: AnyNode) -> str:
    """A prediction, with the share or the probability of each label, as in `Chinstrap, 98%`."""
    output = output_of(tree)
    if not (shares := label_shares(tree, node)):
        return output.brief_text(node.prediction)
    kind = "" if node.probabilities is None else "probability "
    pairs = zip(output.parts(node.prediction), shares, strict=True)
    return "; ".join(f"{label}, {kind}{whole_percent_text(share)}" for label, share in pairs)


def label_shares(tree: Tree, node: AnyNode) -> list[float]:
    """Each predicted label's share of the node's weight, or a leaf model's probability for it."""
    places = output_of(tree).places(node.prediction) if node.weight else []
    if node.probabilities is not None:
        return [node.probabilities[k] for k in places]
    return [node.counts[k] / node.weight for k in places]


def size_texts(tree: Tree, node: AnyNode) -> tuple[str, ...]:
    """A fork's size, in the units of `evidence_texts`, so that it is the sum of its children's."""
    weight = f"weight {weight_text(node.weight)}"
    rows = count_text(node.rows, "row")
    if is_weighted(tree):
        return weight, rows
    has_fractions = weight_text(node.weight) != weight_text(node.rows)
    return (weight if has_fractions and output_of(tree).places(node.prediction) else rows,)


def rows_text(tree: Tree, node: AnyNode) -> str:
    """`1655 of 3875 rows` are of the predicted class or, where that is unknown, `3875 rows`."""
    places = output_of(tree).places(node.prediction)
    if not (node.rows and places) or (rows := class_rows(tree, node)) is None:
        return count_text(node.rows, "row")
    total = total_of(tree, rows)
    return f"{_part_text(rows, places, total)} {'row' if weight_text(total) == '1' else 'rows'}"


def summary_text(tree: Tree, node: AnyNode) -> str:
    """What reached a node, as in `15 rows: no 6, yes 9` or `60 rows: mean 24.58`."""
    if not node.weight:
        return "no rows"
    targets = tree.schema.targets
    size = count_text(node.rows, "row")
    if is_weighted(tree) and (rows := class_rows(tree, node)) is not None:
        size += f" ({by_class_text(targets, rows, weight_text)})"
    if is_weighted(tree) or node.weight != node.rows:
        size += f" of weight {weight_text(node.weight)}"
    counts = by_class_text(targets, node.counts, weight_text) if node.counts else ""
    return f"{size}: {'; '.join(filter(None, (counts, output_of(tree).estimate_text(node))))}"


def _part_text(counts: Sequence[float], places: list[int], total: float) -> str:
    """`5 of 6` for one label, `5 and 4 of 6` for two, and `6` for none."""
    parts = and_text(weight_text(counts[k]) for k in places)
    return f"{parts} of {weight_text(total)}" if places else weight_text(total)
