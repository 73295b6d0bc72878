"""Rows of text as columns, for a terminal."""

import unicodedata
from collections.abc import Collection, Sequence


def aligned(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> str:
    """A line for each row. The columns numbered in `right` are flush right.

    A row may be shorter than the first, and its last cell then runs on to the end.
    """
    columns = len(rows[0]) if rows else 0
    padded = [row if len(row) == columns else row[:-1] for row in rows]
    widths = [max(_width(row[i]) for row in padded if i < len(row)) for i in range(columns)]

    def pad(position: int, cell: str) -> str:
        padding = " " * (widths[position] - _width(cell))
        return padding + cell if position in right else cell + padding

    return "\n".join(
        "  ".join([*map(pad, range(columns), cells), *row[len(cells) :]]).rstrip()
        for row, cells in zip(rows, padded, strict=True)
    )


def _width(text: str) -> int:
    shown = (each for each in text if not unicodedata.combining(each))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in shown)
