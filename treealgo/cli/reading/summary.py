"""How each column was read, in a line each."""

from collections import Counter
from heapq import nsmallest

import numpy as np

from treealgo.cli.reading.columns import Parsed
from treealgo.cli.reading.frames import Frame
from treealgo.data.cells import decode
from treealgo.model.schema import Name
from treealgo.wording.aligning import aligned
from treealgo.wording.values import count_text, levels_text, name_text, value_text

_MOST_COLUMNS = 40
_LEVELS_SHOWN = 5
_LONGEST_DETAIL = 60


def summary(frame: Frame) -> str:
    """Of a wide table, it gives the first columns and the targets, and counts the others."""
    parts: dict[Name | None, str] = {
        frame.weights: "weights",
        **dict.fromkeys(frame.targets, "target"),
    }
    shown = [n for i, n in enumerate(frame.columns) if i < _MOST_COLUMNS or n in parts]
    rows = [
        ["", name_text(name), *_describe(frame.columns[name], parts.get(name))] for name in shown
    ]
    lines = [f"Read {count_text(len(frame.sheet), 'row')} from {frame.sheet.source}."]
    lines += [*frame.sheet.notes, *aligned(rows).splitlines()]
    if rest := [frame.columns[name].cells for name in frame.columns.keys() - shown]:
        kinds = Counter(cells.column.kind for cells in rest)
        counted = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
        gaps = sum(int(cells.gaps().sum()) for cells in rest)
        lines.append(f"  and {len(rest)} more: {counted}; {gaps} missing")
    return "\n".join(lines)


def _describe(parsed: Parsed, part: str | None) -> list[str]:
    column = parsed.cells.column
    gaps = parsed.cells.gaps()
    if gaps.all():
        detail = "no values"
    elif column.has_levels:
        more = ", ..." * (len(column.levels) > _LEVELS_SHOWN)
        first = column.levels if parsed.cells.declared else nsmallest(_LEVELS_SHOWN, column.levels)
        detail = f"{count_text(len(column.levels), 'level')}: "
        detail += levels_text(first[:_LEVELS_SHOWN]) + more
    else:
        known = parsed.cells.values[~gaps]
        detail = " to ".join(map(value_text, decode(column, np.array([known.min(), known.max()]))))
    if len(detail) > _LONGEST_DETAIL:
        detail = f"{detail[: _LONGEST_DETAIL - 3]}..."
    spelling = parsed.spelling
    if spelling.date_format:
        detail += f"; read as {spelling.date_format}"
    if spelling.decimal == "," or spelling.grouped:
        detail += f"; read as {'1.234,5' if spelling.decimal == ',' else '1,234.5'}"
    if spelling.units and not gaps.all():
        detail += "; 1% is 0.01" if spelling.units == ("%",) else f"; in {' '.join(spelling.units)}"
    if gaps.any():
        detail += f"; {gaps.sum()} missing" + f" ({', '.join(parsed.marks)})" * bool(parsed.marks)
    return [part or column.kind, detail]
