"""What every picture says of a node, and in which colours."""

from typing import Literal, TypeAlias

from attrs import frozen

from treealgo.model.nodes import Fork
from treealgo.model.tree import Tree, derived, walk
from treealgo.render.outline import Item
from treealgo.wording.tallies import (
    mean_name,
    predictions_text,
    size_text,
    tally_texts,
    total_texts,
)
from treealgo.wording.values import name_text, value_text

# Where to fold a picture: below a depth, nowhere, or wherever keeps it a handy size.
MaxDepth: TypeAlias = int | Literal["auto"] | None

# Okabe and Ito's colours, then some of Paul Tol's muted ones. Both sets suit colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255", "#44aa99", "#777777"),
)
INK, FAINT, LINE = "#1c2430", "#566070", "#c3cad4"


@frozen
class Card:
    """A node's heading, the lines below it, a tooltip, its colours, and the parts of its bar.

    `colour` is that of the prediction.
    A bar's parts are class shares or, for regression, how far the mean is from least to greatest.
    """

    heading: str
    notes: tuple[str, ...]
    tooltip: str
    colour: str
    fill: str
    border: str
    bar: tuple[tuple[str, float], ...]


def card(tree: Tree, item: Item) -> Card:
    node = item.node
    prediction = derived(tree, predictions_text)[item.number]
    if tree.classes:
        colour, strength = _class_colour(tree.classes.index(node.prediction)), 0.14
        bar = tuple(
            (_class_colour(k), n / sum(node.counts)) for k, n in enumerate(node.counts) if n
        )
    else:
        low, high = derived(tree, _range)
        part = (node.prediction - low) / (high - low) if high > low else 1.0
        colour, strength = PALETTE[0], 0.04 + 0.22 * part
        bar = ((colour, part),)
    tooltip = f"Node {item.number}, {size_text(tree, node, prediction)}"
    if isinstance(node, Fork) and not item.folded:
        heading = name_text(node.test.feature)
        return Card(heading, total_texts(tree, node), tooltip, colour, "#ffffff", "#8792a2", bar)
    notes = (*tally_texts(tree, node), *([item.folded_text()] if item.folded else []))
    return Card(prediction, notes, tooltip, colour, _tint(colour, strength), colour, bar)


def legend(tree: Tree) -> list[tuple[str, str]]:
    """The key to the bars: a colour and a text for each item."""
    if tree.classes:
        return [(_class_colour(k), value_text(label)) for k, label in enumerate(tree.classes)]
    means = [node.prediction for node in walk(tree)]
    low, high = (derived(tree, predictions_text)[means.index(end)] for end in _range(tree))
    return [(PALETTE[0], f"{mean_name(tree)}, from {low} to {high}")] if low != high else []


def _class_colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def _tint(colour: str, strength: float) -> str:
    return "#" + bytes(round(255 - (255 - c) * strength) for c in bytes.fromhex(colour[1:])).hex()


def _range(tree: Tree) -> tuple[float, float]:
    means = [node.prediction for node in walk(tree)]
    return min(means), max(means)
