"""The table in a grid of text: below its titles, without its row names and its footer."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve
from toolz import partition_all

from treealgo.arrays import Ints
from treealgo.cli.notation import Notation
from treealgo.cli.reading.sheet import BLANKS, Sheet, Texts, name_key, refuse_duplicates, tidy
from treealgo.errors import DataError, warn
from treealgo.wording.values import count_text

Record: TypeAlias = tuple[int, list[str]]  # The number of a line, and its cells.
Grid: TypeAlias = tuple[Ints, list[Texts]]  # The line of each row, and the columns.

TOP_LINES = 50
_BLOCK_ROWS = 4096
_FEW_ROWS = 20
# What pandas, readr and Rdatasets call a column of row names once it has been read and saved.
_ROW_NAMES = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1|rownames")
# A row whose cells are joined by tabs: a total and its figures, Markdown's fence, or a sentence.
_TOTAL = r"\t*((grand )?totals?|sum|mean|average|合计|总计|平均值?):?\t[\W\d]*"
_FOOTER = re.compile(rf"{_TOTAL}|```\t*|[^\t]+(:| [^\t]+) [^\t]+\t{{2,}}", re.IGNORECASE)


def find_table(
    records: Iterable[Record],
    source: str,
    unit: str,
    notation: Notation,
    wanted: Sequence[str],
    shortcut: Callable[[int, int], Grid | None] = lambda first, width: None,
) -> Sheet:
    """The table under the stated header, or else under the line that names a `wanted` column.

    `shortcut` reads the rows from a line on, if they all have a given width.
    """
    header = notation.header
    rest = dropwhile(lambda record: record[0] < (header or 0) or not _size(record), records)
    seen = list(islice(rest, TOP_LINES))
    top = list(filter(_size, seen))
    if header and not (top and top[0][0] == header):
        raise DataError(f"{source} has nothing on {unit} {header}. Correct --header.")
    if not top:
        raise DataError(f"{source} is empty.")
    start = 0 if header is not None else _header_position(top, wanted, source, unit)
    notes = [f"The names are on {unit} {top[start][0]}; what is above is skipped."] * (start > 0)
    if header == 0:
        width = Counter(len(cells) for _, cells in top).most_common(1)[0][0]
        line = 0
        names = [str(i + 1) for i in range(width)]
    else:
        line = top[start][0]
        names = _names(top[start:], f"{source}, {unit} {top[start][0]}")
    body = [record for record in seen if record[0] > line]
    misfits: dict[int, list[str]] = {}
    regular = shortcut(body[0][0], len(names)) if body else None
    lines, cells = regular or stack(_padded(chain(body, rest), names, misfits), len(names))
    sheet = Sheet(source, {str(i): each for i, each in enumerate(cells)}, lines, unit, line)
    sheet = _data_rows(sheet, names, notation.footer)
    for odd in sheet.lines[np.isin(sheet.lines, list(misfits))]:
        raise DataError(
            f"{source}, {unit} {odd} has {count_text(len(misfits[odd]), 'cell')}, and the "
            f"{f'header (line {line})' if line else 'table'} has {len(names)}: "
            f"{misfits[odd]!r:.100}. Give every row as many, with quotes round a cell that holds "
            "the separator. For another layout, pass --separator, --header or --footer."
        )
    columns = {}
    for position, (name, column) in enumerate(zip(names, sheet.columns.values(), strict=True)):
        if name and not (position == 0 and _ROW_NAMES.fullmatch(name)):
            columns[name] = column
        elif (row := pc.index(pc.not_equal(_trimmed(column), ""), True).as_py()) < 0:
            continue
        elif position == 0:
            notes.append("The first column is taken for row names, and left out.")
        else:
            holds = f"It holds {column[row].as_py()!r:.60} on {sheet.place(row)}."
            warn(f"Column {position + 1} of {source} has no name, and is left out. {holds}")
    return evolve(sheet, columns=columns, notes=tuple(notes))


def stack(rows: Iterable[Record], width: int) -> Grid:
    """Rows of one width as columns. A block at a time, since Python's strings are large."""
    lines: list[int] = []
    blocks: list[list[Texts]] = [[] for _ in range(width)]
    for block in partition_all(_BLOCK_ROWS, rows):
        lines += [line for line, _ in block]
        for column, cells in zip(blocks, zip(*(c for _, c in block), strict=True), strict=True):
            column.append(pa.array([cell or None for cell in cells], pa.string()))
    return np.array(lines, int), [pa.chunked_array(column, pa.string()) for column in blocks]


def _size(record: Record) -> int:
    """How many of its cells are filled."""
    return sum(map(bool, map(tidy, record[1])))


def _trimmed(texts: Texts) -> Texts:
    return pc.utf8_trim(texts, BLANKS).fill_null("")


def _row(sheet: Sheet, row: int) -> list[str]:
    return [tidy(column[row].as_py() or "") for column in sheet.columns.values()]


def _header_position(top: list[Record], wanted: Sequence[str], source: str, unit: str) -> int:
    keys = set(map(name_key, wanted))
    sizes = list(map(_size, top))
    if sizes[0] == max(sizes) and keys.issubset(map(name_key, top[0][1])):
        return 0
    broad = [2 * size > max(sizes) for size in sizes]
    named = [len(keys.intersection(map(name_key, cells))) for _, cells in top]
    best = max(range(len(top)), key=lambda i: (named[i], sizes[i] if named[i] else broad[i]))
    if doubtful := [top[i][0] for i in range(best) if sizes[i] >= sizes[best]]:
        raise DataError(
            f"{source}: the names seem to be on {unit} {top[best][0]}, yet {unit} {doubtful[0]} "
            f"is just as full. To skip all that is above them, pass --header {top[best][0]}."
        )
    return best


def _names(top: list[Record], place: str) -> list[str]:
    """The names in the first record. R's `write.table` has none above its row names."""
    names = list(map(tidy, top[0][1]))
    body = [cells for _, cells in top[1:]]
    refuse_duplicates(names, place)
    numbers = [float(name) for name in names if re.fullmatch(r"-?\d*\.?\d+", name)]
    if 2 * len(numbers) > len(names) and numbers != sorted(numbers):
        warn(f"{place}: the header looks like data. If it is, pass --header 0.")
    firsts = {cells[0] for cells in body if not re.fullmatch(r"-?\d*[.,]\d+", cells[0])}
    longer = all(len(cells) == len(names) + 1 for cells in body)
    ends_filled = any(tidy(cells[-1]) for cells in body)
    has_row_names = len(names) > 1 and longer and ends_filled and len(firsts) == len(body) > 1
    return ["", *names] if has_row_names else names


def _padded(
    records: Iterable[Record], names: list[str], misfits: dict[int, list[str]]
) -> Iterator[Record]:
    """The records at one width. Those that lack a cell or lose one go into `misfits` too."""
    width = len(names)
    least = max(i + 1 for i, name in enumerate(names) if name)
    for line, cells in records:
        if len(cells) < least or any(map(tidy, cells[width:])):
            if not _size((line, cells)):
                continue
            misfits[line] = cells
            cells = list(filter(tidy, cells))  # So that it is not taken for a blank row.
        yield line, (cells + [""] * width)[:width]


def _data_rows(sheet: Sheet, names: list[str], footer: int | None) -> Sheet:
    """Without the footer, the blank rows at the end, and the header of a file that was appended."""
    is_blank = np.ones(len(sheet), bool)
    is_header = np.full(len(sheet), bool(sheet.header) and len(names) > 1)
    for column, name in zip(sheet.columns.values(), names, strict=True):
        if is_blank.any() or is_header.any():
            texts = _trimmed(column)
            is_blank &= np.asarray(pc.equal(texts, ""), bool)
            is_header &= np.asarray(pc.equal(texts, name), bool)
    is_data = ~is_header
    filled = np.flatnonzero(~is_header & ~is_blank)
    footer = _footer_size(sheet, filled) if footer is None else footer
    # A spreadsheet saves empty rows below its table, but `""` is how one column shows a gap.
    if footer or len(names) > 1 or sheet.unit == "row":
        is_data[filled[-footer - 1] + 1 if footer < len(filled) else 0 :] = False
    return evolve(sheet, blank=tuple(sheet.lines[is_blank])).only(is_data)


def _footer_size(sheet: Sheet, filled: Ints) -> int:
    size = 0
    first = next(iter(sheet.columns.values()))
    for row in map(int, filled[:0:-1]):
        cells = _row(sheet, row)
        is_like = _FOOTER.fullmatch("\t".join(cell[:200] for cell in cells))
        if not is_like or pc.index(first[:row], cells[0]).as_py() >= 0:  # It is a level above.
            break
        if row < _FEW_ROWS and cells[0].lower() in ("mean", "average"):  # It may be a rating.
            warn(f"Unless {sheet.place(row)}, {cells[0]!r}, is data, pass --footer {size + 1}.")
            break
        size += 1
        start = f"{sheet.place(row)} starts with {next(filter(None, cells))!r:.60}"
    if size:
        warn(
            f"{sheet.source}, {start}, like a total or a footnote. It is left out, as by "
            f"--footer {size}. If it is data, pass --footer 0."
        )
    return size
