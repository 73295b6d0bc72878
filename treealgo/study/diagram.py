"""The critical-difference diagram. Lengths are in inches, and y runs down from the axis."""

from collections.abc import Mapping
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_ROW = 0.26  # From one name to the next.
_BAR = 0.11  # From one bar to the next.
_HEAD = 0.62  # Above the axis.
_MARGIN = 0.15
_ARM = 0.2  # How far a name's line runs past the axis.
_PAD = 0.06  # From that line to the name.
_FONT: dict[str, Any] = {"fontsize": 10, "parse_math": False, "usetex": False, "va": "center"}


def draw(ranks: Mapping[str, float], bars: list[tuple[int, int]], title: str) -> Figure:
    """Names hang from their mean ranks, best first, and a bar joins each run of positions."""
    figure = Figure()
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    count = len(ranks)
    half = (count + 1) // 2
    length = max(4.0, 0.3 * count)

    def x(rank: float) -> float:
        return length * (rank - 1) / (count - 1)

    def line(xs: list[float], ys: list[float], width: float = 0.8, color: str = "#444444") -> None:
        axes.plot(xs, ys, color=color, linewidth=width, solid_capstyle="round")

    def write(at: float, y: float, text: str, align: str) -> tuple[float, float]:
        """Returns where the text begins and ends."""
        width = axes.text(at, y, text, ha=align, **_FONT).get_window_extent().width / figure.dpi
        begin = at - width * {"left": 0, "center": 0.5, "right": 1}[align]
        return begin, begin + width

    spans = [write(length / 2, -0.42, title, "center")]
    line([0, length], [0, 0])
    for tick in range(1, count + 1):
        line([x(tick)] * 2, [0, -0.06])
        write(x(tick), -0.17, str(tick), "center")
    top = _BAR * len(bars) + _ROW
    for position, (name, rank) in enumerate(ranks.items()):
        left = position < half
        y = top + _ROW * (position if left else count - 1 - position)
        end, side = (-_ARM, -1) if left else (length + _ARM, 1)
        line([x(rank), x(rank), end], [0, y, y])
        label = f"{' '.join(name.split())} ({rank:.2f})"
        spans.append(write(end + side * _PAD, y, label, "right" if left else "left"))
    places = [x(rank) for rank in ranks.values()]
    for row, (first, last) in enumerate(bars, 1):
        line([places[first] - 0.03, places[last] + 0.03], [_BAR * row] * 2, 3.5, "#0072b2")
    low = min(begin for begin, _ in spans) - _MARGIN
    high = max(end for _, end in spans) + _MARGIN
    bottom = top + _ROW * (half - 0.5) + _MARGIN / 2
    axes.set(xlim=(low, high), ylim=(bottom, -_HEAD))
    figure.set_size_inches(high - low, bottom + _HEAD)
    return figure
