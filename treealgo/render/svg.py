"""A tree as an SVG picture. It has no styles or ids, so any number can share one page."""

from collections.abc import Iterator
from html import escape
from itertools import accumulate

from attrs import frozen

from treealgo.model.tree import Tree
from treealgo.render.cards import FAINT, INK, LINE, Card, MaxDepth, card, legend
from treealgo.render.layout import centres
from treealgo.render.outline import Item, handy_depth, outline
from treealgo.render.typeset import FONT, text_width, wrap
from treealgo.wording.conditions import edge_texts
from treealgo.wording.values import name_text

__all__ = ["to_svg"]

_AUTO_NODES = 32
_LEGEND_ITEMS = 30

# Lengths in pixels. _DROP is the height that the edges between two depths bend in.
_MARGIN, _GAP, _DROP, _PAD, _BAR, _LINE = 20, 14, 40, 8, 7, 16
_HEADING, _LABEL, _NOTE = 13, 12, 11
_NARROWEST, _WIDEST = 60, 180
_BOLD = 1.08  # How much wider bold letters are.


@frozen
class _Box:
    """A node's card, under the label of the edge that leads to it. Both are already wrapped."""

    item: Item
    card: Card
    label: list[str]
    heading: list[str]

    @property
    def width(self) -> float:
        heading = (text_width(line, _HEADING * _BOLD) for line in self.heading)
        notes = (text_width(line, _NOTE) for line in self.card.notes)
        return round(max(_NARROWEST, *heading, *notes)) + 2 * _PAD

    @property
    def room(self) -> float:
        return max([self.width, *(text_width(line, _LABEL) for line in self.label)])

    @property
    def height(self) -> float:
        return 2 * _PAD + _BAR + _LINE * (len(self.heading) + len(self.card.notes))

    @property
    def label_height(self) -> float:
        return _LINE * len(self.label) + 6 if self.label else 0


def to_svg(tree: Tree, *, max_depth: MaxDepth = "auto") -> str:
    """A picture of the tree, with conditions on the edges and a bar of class shares in each node.

    Forks at `max_depth` are folded. "auto" keeps up to 32 nodes, and `None` draws them all.
    An edge is as thick as its share of the training weight.
    """
    if max_depth == "auto":
        max_depth = handy_depth(tree, _AUTO_NODES)
    boxes = [_box(tree, item) for item in outline(tree, max_depth, edge_texts)]
    position = {box.item.number: i for i, box in enumerate(boxes)}
    parents = [position.get(box.item.parent, -1) for box in boxes]
    xs = centres(parents, [box.room for box in boxes], _GAP)
    span = max(x + box.room / 2 for x, box in zip(xs, boxes, strict=True))
    key, key_width, key_height = _legend(tree, max(span, 360))
    inner = max(span, key_width)
    xs = [x + _MARGIN + (inner - span) / 2 for x in xs]
    tops, bottoms = _bands(boxes, _MARGIN + key_height + _GAP)
    edges, nodes = [], []
    for box, x, parent in zip(boxes, xs, parents, strict=True):
        depth = box.item.depth
        if parent >= 0:
            start = xs[parent], tops[depth - 1] + boxes[parent].height
            share = box.item.node.weight / (tree.root.weight or 1)
            end = x, tops[depth] - box.label_height
            edges.append(_edge(start, bottoms[depth - 1], end, share))
        nodes.append("".join(_node(box, x, tops[depth])))
    width, height = round(inner + 2 * _MARGIN), round(bottoms[-1] + _MARGIN)
    title = escape(f"Decision tree for {name_text(tree.schema.target.name)}")
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{title}" '
        f'font-family="{FONT}" fill="{INK}">',
        _rect(0, 0, width, height, 'fill="#ffffff"'),
        *key,
        *(f'<g fill="none" stroke="{LINE}">', *edges, "</g>"),
        *('<g text-anchor="middle">', *nodes, "</g>"),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _box(tree: Tree, item: Item) -> _Box:
    face = card(tree, item)
    label = wrap(item.label, _LABEL, _WIDEST, 5) if item.label else []
    return _Box(item, face, label, wrap(face.heading, _HEADING, _WIDEST, 3))


def _bands(boxes: list[_Box], start: float) -> tuple[list[float], list[float]]:
    """Where the cards of each depth begin, and where the tallest of them ends."""
    depths = 1 + max(box.item.depth for box in boxes)
    labels, cards = [0.0] * depths, [0.0] * depths
    for box in boxes:
        labels[box.item.depth] = max(labels[box.item.depth], box.label_height)
        cards[box.item.depth] = max(cards[box.item.depth], box.height)
    steps = (_DROP + label + card for label, card in zip(labels, cards, strict=True))
    bottoms = list(accumulate(steps, initial=start - _DROP))[1:]
    return [bottom - card for bottom, card in zip(bottoms, cards, strict=True)], bottoms


def _edge(start: tuple[float, float], bend: float, end: tuple[float, float], share: float) -> str:
    (x0, y0), (x1, y1), middle = start, end, bend + _DROP / 2
    curve = f"C{x0:.1f} {middle:.0f} {x1:.1f} {middle:.0f} {x1:.1f} {bend + _DROP:.0f}"
    path = f"M{x0:.1f} {y0:.0f}V{bend:.0f}{curve}V{y1:.0f}"
    return f'<path d="{path}" stroke-width="{1.2 + 7 * share:.1f}"/>'


def _node(box: _Box, x: float, top: float) -> Iterator[str]:
    face, left = box.card, x - box.width / 2
    tooltip = "\n".join(filter(None, (box.item.label, face.heading, face.tooltip)))
    yield f"<g><title>{escape(tooltip)}</title>"
    for i, line in enumerate(box.label):
        yield _text(x, top - box.label_height + _LINE * (i + 1) - 2, line, _LABEL)
    look = f'rx="6" fill="{face.fill}" stroke="{face.border}"'
    for offset in (6, 3, 0) if box.item.folded else (0,):
        yield _rect(left + offset, top + offset, box.width, box.height, look)
    y = top + _PAD - 5
    for line in box.heading:
        yield _text(x, y := y + _LINE, line, _HEADING, ' font-weight="bold"')
    left, length = left + _PAD, box.width - 2 * _PAD
    yield _rect(left, y + 7, length, _BAR, f'fill="{LINE}" fill-opacity="0.5"')
    for colour, share in face.bar:
        yield _rect(left, y + 7, length * share, _BAR, f'fill="{colour}"')
        left += length * share
    y += _BAR + 5
    for line in face.notes:
        yield _text(x, y := y + _LINE, line, _NOTE, f' fill="{FAINT}"')
    yield "</g>"


def _legend(tree: Tree, room: float) -> tuple[list[str], float, float]:
    """The target's name and the key to the colours, flowed into lines, and their size."""
    items = [("", name_text(tree.schema.target.name)), *legend(tree)]
    if (more := len(items) - 1 - _LEGEND_ITEMS) > 0:
        items[-more:] = [("", f"and {more} more")]
    parts, x, y, widest = [], 0.0, _MARGIN, 0.0
    for colour, text in items:
        [line] = wrap(text, _HEADING, 2 * _WIDEST - _LINE, 1)
        indent = _LINE if colour else 0
        length = indent + text_width(line, _HEADING)
        if x and x + length > room:
            x, y = 0, y + _LINE + 4
        if colour:
            parts.append(_rect(_MARGIN + x, y + 1, 11, 11, f'rx="2" fill="{colour}"'))
        weight = "" if parts else ' font-weight="bold"'
        parts.append(_text(_MARGIN + x + indent, y + 11, line, _HEADING, weight))
        widest, x = max(widest, x + length), x + length + _GAP
    return parts, widest, y + _LINE - _MARGIN


def _rect(x: float, y: float, width: float, height: float, look: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" {look}/>'


def _text(x: float, y: float, text: str, size: int, look: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.0f}" font-size="{size}"{look}>{escape(text)}</text>'
