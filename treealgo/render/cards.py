"""What every picture says of a node, and in which colours."""

from typing import Literal, TypeAlias

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats
from treealgo.model.nodes import AnyNode, Fork
from treealgo.model.targets import class_slices
from treealgo.model.tree import Tree, derived
from treealgo.render.outline import Shown
from treealgo.wording.nodes import evidence_texts, size_texts, summary_text
from treealgo.wording.outputs import Curve, Entry, Numbers, class_texts, output_of
from treealgo.wording.values import name_text

# Where to fold a picture: below a depth, nowhere, or wherever keeps it a handy size.
MaxDepth: TypeAlias = int | Literal["auto"] | None
# The colour and the length of each part of a bar, whose whole length is 1.
Bar: TypeAlias = tuple[tuple[str, float], ...]

# Okabe and Ito's colours, then some of Paul Tol's muted ones. Both sets suit colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255", "#44aa99", "#777777"),
)
INK = "#1c2430"
FAINT = "#566070"
BORDER = "#8792a2"
LINE = "#c3cad4"

# The most points that a curve is drawn through.
_POINTS = 60


@frozen
class Chart:
    """A prediction, drawn in its `colour`. `strength` is how much of that tints a card.

    Each target has a bar of its classes' shares. Each number has a bar that says how far it is
    from least to greatest. A curve has a `line` instead, of points (x, y) from 0 to 1.
    """

    colour: str
    strength: float
    bars: tuple[Bar, ...] = ()
    line: tuple[tuple[float, float], ...] = ()


@frozen
class Card:
    """A node's headings, the lines below them, a tooltip, its colours and its chart."""

    headings: tuple[str, ...]
    notes: tuple[str, ...]
    tooltip: str
    fill: str
    border: str
    chart: Chart


def make_card(tree: Tree, shown: Shown) -> Card:
    """An open fork is white and names its feature. Other nodes give a prediction, in its colour."""
    node = shown.node
    chart = make_chart(tree, node)
    tooltip = f"Node {shown.number}, {summary_text(tree, node)}"
    if isinstance(node, Fork) and not shown.folded:
        heading = name_text(node.test.feature)
        return Card((heading,), size_texts(tree, node), tooltip, "#ffffff", BORDER, chart)
    headings = tuple(output_of(tree).parts(node.prediction))
    notes = evidence_texts(tree, node)
    if shown.folded:
        notes += (shown.folded_text(),)
    return Card(headings, notes, tooltip, _tint(chart.colour, chart.strength), chart.colour, chart)


def title(tree: Tree) -> str:
    return f"Decision tree for {output_of(tree).subject}"


def legend(tree: Tree) -> list[tuple[str, str]]:
    """The key to the charts: a colour and a text for each item."""
    match output := output_of(tree):
        case Curve(entries=[first, *_, last]):
            ends = f"left: {first.heading}; right: {last.heading}"
            return [(_colour(0), f"{_range_text(first)} ({ends})")]
        case Numbers():
            return [
                (_colour(entry.place), f"{output.qualifier}{entry.heading}, {_range_text(entry)}")
                for entry in output.entries
                if entry.low != entry.high
            ]
    return [(_colour(k), text) for k, text in enumerate(class_texts(output.targets))]


def make_chart(tree: Tree, node: AnyNode) -> Chart:
    match output := output_of(tree):
        case Curve(entries=[scale, *_]):
            x = derived(tree, _abscissas)
            places = np.unique(np.linspace(0, len(x) - 1, _POINTS).round().astype(int))
            y = [scale.share(node.prediction[place]) for place in places]
            line = tuple(zip(x[places].tolist(), y, strict=True))
            return Chart(_colour(0), _strength(y), line=line)
        case Numbers():
            values = np.atleast_1d(node.prediction).tolist()
            shares = [entry.share(values[entry.place]) for entry in output.entries]
            bars = tuple(((_colour(place), share),) for place, share in enumerate(shares))
            return Chart(_colour(0), _strength(shares), bars)
    colour = _mix([_colour(k) for k in output.places(node.prediction)])
    figures = node.probabilities or node.counts
    return Chart(colour, 0.14, tuple(_bar(figures, own) for own in class_slices(output.targets)))


def _bar(figures: tuple[float, ...], own: slice) -> Bar:
    """The shares of one target's classes."""
    total = sum(figures[own])
    return tuple((_colour(k), n / total) for k, n in enumerate(figures[own], own.start) if n)


def _abscissas(tree: Tree) -> Floats:
    """Where a curve's entries lie from 0 to 1: at their names if those are rising numbers."""
    names = np.array(tree.schema.output.names)
    is_scale = names.dtype.kind in "iuf" and (names[1:] > names[:-1]).all()
    x = names.astype(float) if is_scale else np.arange(len(names))
    scaled: Floats = (x - x[0]) / (x[-1] - x[0])
    return scaled


def _range_text(entry: Entry) -> str:
    return f"from {entry.value_text(entry.low)} to {entry.value_text(entry.high)}"


def _strength(shares: list[float]) -> float:
    return 0.04 + 0.22 * (sum(shares) / len(shares))


def _colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def _mix(colours: list[str]) -> str:
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in colours), strict=True)
    return "#" + bytes(sum(channel) // len(colours) for channel in channels).hex()


def _tint(colour: str, strength: float) -> str:
    return "#" + bytes(round(255 - (255 - c) * strength) for c in bytes.fromhex(colour[1:])).hex()
