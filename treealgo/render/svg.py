"""A tree as an SVG picture. It has no styles or ids, so any number can share one page."""

from collections.abc import Iterator
from html import escape
from itertools import accumulate

from attrs import frozen

from treealgo.model.tree import Tree
from treealgo.render.cards import FAINT, INK, LINE, Card, Chart, MaxDepth, legend, make_card, title
from treealgo.render.layout import centres
from treealgo.render.outline import Shown, auto_depth, outline
from treealgo.render.typeset import FONT, text_width, wrap
from treealgo.wording.conditions import edge_texts
from treealgo.wording.outputs import output_of

__all__ = ["to_svg"]

_AUTO_NODES = 32
_LEGEND_ITEMS = 30

# Lengths in pixels.
_MARGIN = 20  # Around the picture.
_SPACING = 14  # Between neighbours.
_DROP = 40  # The height in which the edges between two depths bend.
_PAD = 8  # Inside a card.
_BAR = 7  # The height of a card's bar.
_BAR_STEP = 9  # From one bar to the next.
_CURVE = 30  # The height of a card's curve.
_LINE_HEIGHT = 16
_NARROWEST, _WIDEST = 60, 180  # Of a card's text.
_HEADING, _LABEL, _NOTE = 13, 12, 11  # Font sizes.

_BOLD = 1.08  # How much wider bold letters are.


@frozen
class _Box:
    """A node's card, under the label of the edge that leads to it. Both are already wrapped."""

    shown: Shown
    card: Card
    label: list[str]
    heading: list[str]

    @property
    def width(self) -> float:
        heading = (text_width(line, _HEADING * _BOLD) for line in self.heading)
        notes = (text_width(line, _NOTE) for line in self.card.notes)
        return round(max(_NARROWEST, *heading, *notes)) + 2 * _PAD

    @property
    def outer_width(self) -> float:
        """With the label, which may be wider than the card."""
        return max([self.width, *(text_width(line, _LABEL) for line in self.label)])

    @property
    def height(self) -> float:
        lines = len(self.heading) + len(self.card.notes)
        return 2 * _PAD + self.chart_height + _LINE_HEIGHT * lines

    @property
    def chart_height(self) -> float:
        chart = self.card.chart
        return _CURVE if chart.line else _BAR + _BAR_STEP * (len(chart.bars) - 1)

    @property
    def label_height(self) -> float:
        return _LINE_HEIGHT * len(self.label) + 6 if self.label else 0


def to_svg(tree: Tree, *, max_depth: MaxDepth = "auto") -> str:
    """Draw a tree as SVG, with conditions on the edges and a chart of each node's prediction.

    An edge is as thick as its share of the training weight. Save the text as UTF-8.

    - `tree`: the tree to draw.
    - `max_depth`: the depth at which forks are folded into one card. "auto" keeps up to 32 nodes,
      and `None` draws them all.

    >>> ta.to_svg(ta.grow({"x": [1, 2]}, ["no", "yes"]))
    '<svg xmlns=... aria-label="Decision tree for y" ...'
    """
    if max_depth == "auto":
        max_depth = auto_depth(tree, _AUTO_NODES)
    boxes = [_box(tree, shown) for shown in outline(tree, max_depth, edge_texts)]
    position = {box.shown.number: i for i, box in enumerate(boxes)}
    parents = [position.get(box.shown.parent, -1) for box in boxes]

    # Across the page, the tree is centred under the legend if that is the wider.
    xs = centres(parents, [box.outer_width for box in boxes], _SPACING)
    tree_width = max(x + box.outer_width / 2 for x, box in zip(xs, boxes, strict=True))
    legend_parts, legend_width, legend_height = _legend(tree, max(tree_width, 360))
    inner_width = max(tree_width, legend_width)
    xs = [x + _MARGIN + (inner_width - tree_width) / 2 for x in xs]

    # Down the page, each depth has a band of its own.
    tops, bottoms = _bands(boxes, _MARGIN + legend_height + _SPACING)

    edges = []
    nodes = []
    for box, x, parent in zip(boxes, xs, parents, strict=True):
        depth = box.shown.depth
        if parent >= 0:
            start = (xs[parent], tops[depth - 1] + boxes[parent].height)
            end = (x, tops[depth] - box.label_height)
            share = box.shown.node.weight / (tree.root.weight or 1)
            edges.append(_edge(start, bottoms[depth - 1], end, share))
        nodes.append("".join(_node(box, x, tops[depth])))

    width = round(inner_width + 2 * _MARGIN)
    height = round(bottoms[-1] + _MARGIN)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title(tree))}" '
        f'font-family="{FONT}" fill="{INK}">',
        _rect(0, 0, width, height, 'fill="#ffffff"'),
        *legend_parts,
        f'<g fill="none" stroke="{LINE}">',
        *edges,
        "</g>",
        '<g text-anchor="middle">',
        *nodes,
        "</g>",
        "</svg>\n",
    ]
    return "\n".join(lines)


def _box(tree: Tree, shown: Shown) -> _Box:
    card = make_card(tree, shown)
    label = wrap(shown.label, _LABEL, _WIDEST, 5) if shown.label else []
    heading = [line for each in card.headings for line in wrap(each, _HEADING, _WIDEST, 3)]
    return _Box(shown, card, label, heading)


def _bands(boxes: list[_Box], start: float) -> tuple[list[float], list[float]]:
    """Where the cards of each depth begin, and where the tallest of them ends."""
    depths = 1 + max(box.shown.depth for box in boxes)
    labels = [0.0] * depths
    cards = [0.0] * depths
    for box in boxes:
        labels[box.shown.depth] = max(labels[box.shown.depth], box.label_height)
        cards[box.shown.depth] = max(cards[box.shown.depth], box.height)
    steps = (_DROP + label + card for label, card in zip(labels, cards, strict=True))
    bottoms = list(accumulate(steps, initial=start - _DROP))[1:]
    return [bottom - card for bottom, card in zip(bottoms, cards, strict=True)], bottoms


def _edge(start: tuple[float, float], bend: float, end: tuple[float, float], share: float) -> str:
    """Straight down to the height `bend`, across in a curve, and straight down again."""
    x0, y0 = start
    x1, y1 = end
    middle = bend + _DROP / 2
    curve = f"C{x0:.1f} {middle:.0f} {x1:.1f} {middle:.0f} {x1:.1f} {bend + _DROP:.0f}"
    path = f"M{x0:.1f} {y0:.0f}V{bend:.0f}{curve}V{y1:.0f}"
    return f'<path d="{path}" stroke-width="{1.2 + 7 * share:.1f}"/>'


def _node(box: _Box, x: float, top: float) -> Iterator[str]:
    card = box.card
    left = x - box.width / 2
    tooltip = "\n".join(filter(None, (box.shown.label, *card.headings, card.tooltip)))
    yield f"<g><title>{escape(tooltip)}</title>"
    for i, line in enumerate(box.label):
        yield _text(x, top - box.label_height + _LINE_HEIGHT * (i + 1) - 2, line, _LABEL)
    style = f'rx="6" fill="{card.fill}" stroke="{card.border}"'
    for offset in (6, 3, 0) if box.shown.folded else (0,):
        yield _rect(left + offset, top + offset, box.width, box.height, style)
    y = top + _PAD - 5
    for line in box.heading:
        y += _LINE_HEIGHT
        yield _text(x, y, line, _HEADING, ' font-weight="bold"')
    yield from _chart(card.chart, left + _PAD, y + 7, box.width - 2 * _PAD)
    y += box.chart_height + 5
    for line in card.notes:
        y += _LINE_HEIGHT
        yield _text(x, y, line, _NOTE, f' fill="{FAINT}"')
    yield "</g>"


def _chart(chart: Chart, left: float, top: float, length: float) -> Iterator[str]:
    ground = f'fill="{LINE}" fill-opacity="0.5"'
    if chart.line:
        points = (f"{left + length * x:.1f},{top + _CURVE * (1 - y):.1f}" for x, y in chart.line)
        style = f'fill="none" stroke="{chart.colour}" stroke-width="1.5" stroke-linejoin="round"'
        yield _rect(left, top, length, _CURVE, ground)
        yield f'<polyline points="{" ".join(points)}" {style}/>'
    for row, bar in enumerate(chart.bars):
        x = left
        y = top + _BAR_STEP * row
        yield _rect(x, y, length, _BAR, ground)
        for colour, share in bar:
            yield _rect(x, y, length * share, _BAR, f'fill="{colour}"')
            x += length * share


def _legend(tree: Tree, max_width: float) -> tuple[list[str], float, float]:
    """The target's name and the key to the colours, flowed into lines, and their size."""
    items = [("", output_of(tree).subject), *legend(tree)]
    if (more := len(items) - 1 - _LEGEND_ITEMS) > 0:
        items[-more:] = [("", f"and {more} more")]
    parts = []
    x = widest = 0.0
    y = _MARGIN
    for colour, text in items:
        [line] = wrap(text, _HEADING, 2 * _WIDEST - _LINE_HEIGHT, 1)
        indent = _LINE_HEIGHT if colour else 0
        length = indent + text_width(line, _HEADING)
        if x and x + length > max_width:
            x = 0
            y += _LINE_HEIGHT + 4
        if colour:
            parts.append(_rect(_MARGIN + x, y + 1, 11, 11, f'rx="2" fill="{colour}"'))
        weight = "" if parts else ' font-weight="bold"'
        parts.append(_text(_MARGIN + x + indent, y + 11, line, _HEADING, weight))
        widest = max(widest, x + length)
        x = x + length + _SPACING
    return parts, widest, y + _LINE_HEIGHT - _MARGIN


def _rect(x: float, y: float, width: float, height: float, style: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" {style}/>'


def _text(x: float, y: float, text: str, size: int, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.0f}" font-size="{size}"{style}>{escape(text)}</text>'
