"""Measuring and wrapping text with no font at hand. Widths err on the wide side."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

FONT = "Helvetica, Arial, 'Liberation Sans', 'Noto Sans CJK SC', sans-serif"

# Where a line may end, best first: between the items of a list; after a space, an underscore or a
# wide character; anywhere.
_BREAKS = (r"(?<=, )", r"(?<=[ _\u2e80-\ud7ff])(?![ ,])", "")


def text_width(text: str, size: float) -> float:
    return size * sum(map(_em_width, text))


def wrap(text: str, size: float, width: float, max_lines: int) -> list[str]:
    """Lines no wider than `width`. The last ends with an ellipsis if there was more."""
    lines = [""]
    for piece in _pieces(text, size, width, _BREAKS):
        if lines[-1] and text_width((lines[-1] + piece).rstrip(), size) > width:
            if len(lines) == max_lines:
                return [*map(str.rstrip, lines[:-1]), _with_ellipsis(lines[-1], size, width)]
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _pieces(text: str, size: float, width: float, breaks: tuple[str, ...]) -> Iterator[str]:
    if not breaks or text_width(text.rstrip(), size) <= width:
        yield text
    else:
        for piece in re.split(breaks[0], text):
            yield from _pieces(piece, size, width, breaks[1:])


def _with_ellipsis(line: str, size: float, width: float) -> str:
    while line and text_width(line + "…", size) > width:
        line = line[:-1]
    return line + "…"


@cache
def _em_width(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.3 if unicodedata.category(character) == "So" else 1.0
    if character in " .,:;'|!ijl":
        return 0.3
    if character in "ftrI()[]{}-/\\":
        return 0.4
    if character in "mwMW@%…":
        return 0.98
    if character.isascii():
        return 0.76 if character.isupper() or character == "&" else 0.6
    return 0.9 if character.isupper() else 0.74
