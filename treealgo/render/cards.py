"""What every picture says of a node, and in which colours."""

from typing import Literal, TypeAlias

from attrs import frozen

from treealgo.model.nodes import Fork
from treealgo.model.tree import Tree, derived
from treealgo.render.outline import Shown
from treealgo.wording.nodes import (
    evidence_texts,
    mean_name,
    mean_range,
    prediction_text,
    size_texts,
    summary_text,
    target_text,
)
from treealgo.wording.values import name_text, value_text

# Where to fold a picture: below a depth, nowhere, or wherever keeps it a handy size.
MaxDepth: TypeAlias = int | Literal["auto"] | None

# Okabe and Ito's colours, then some of Paul Tol's muted ones. Both sets suit colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255", "#44aa99", "#777777"),
)
INK = "#1c2430"
FAINT = "#566070"
BORDER = "#8792a2"
LINE = "#c3cad4"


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


def make_card(tree: Tree, shown: Shown) -> Card:
    """An open fork is white and names its feature. Other nodes give a prediction, in its colour."""
    node = shown.node
    if tree.classes:
        colour = _class_colour(tree.classes.index(node.prediction))
        fill = _tint(colour, 0.14)
        total = sum(node.counts)
        bar = tuple((_class_colour(k), n / total) for k, n in enumerate(node.counts) if n)
    else:
        low, high = derived(tree, mean_range)
        share = (node.prediction - low) / (high - low) if high > low else 1.0
        colour = PALETTE[0]
        fill = _tint(colour, 0.04 + 0.22 * share)
        bar = ((colour, share),)
    tooltip = f"Node {shown.number}, {summary_text(tree, node)}"
    if isinstance(node, Fork) and not shown.folded:
        heading = name_text(node.test.feature)
        return Card(heading, size_texts(tree, node), tooltip, colour, "#ffffff", BORDER, bar)
    notes = evidence_texts(tree, node)
    if shown.folded:
        notes += (shown.folded_text(),)
    return Card(prediction_text(tree, node.prediction), notes, tooltip, colour, fill, colour, bar)


def title(tree: Tree) -> str:
    return f"Decision tree for {target_text(tree)}"


def legend(tree: Tree) -> list[tuple[str, str]]:
    """The key to the bars: a colour and a text for each item."""
    if tree.classes:
        return [(_class_colour(k), value_text(label)) for k, label in enumerate(tree.classes)]
    low, high = (prediction_text(tree, mean) for mean in derived(tree, mean_range))
    return [(PALETTE[0], f"{mean_name(tree)}, from {low} to {high}")] if low != high else []


def _class_colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def _tint(colour: str, strength: float) -> str:
    return "#" + bytes(round(255 - (255 - c) * strength) for c in bytes.fromhex(colour[1:])).hex()
