"""CSV and its kin. Arrow reads regular rows, and Python's `csv` the top and all that is not."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, tee
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv
from attrs import evolve

from treealgo.arrays import Array, Ints
from treealgo.cli.notation import Notation
from treealgo.cli.reading.grid import TOP_LINES, Blocks, Record, find_table
from treealgo.cli.reading.sheet import Sheet, tidy
from treealgo.errors import DataError

# The earlier wins a tie, since commas also stand in numbers and in names.
_SEPARATORS = "\t;,|"
_LONGEST_CELL = 2**31 - 1
_BLOCK = 2**18
_FOOTER_ROWS = 10


def read_delimited(
    stream: IO[str], source: str, notation: Notation, wanted: Sequence[str]
) -> Sheet:
    csv.field_size_limit(_LONGEST_CELL)
    utf8 = io.BytesIO()
    utf8.writelines(block.encode() for block in iter(partial(stream.read, _BLOCK), ""))
    content = utf8.getvalue()
    text = map(bytes.decode, io.BytesIO(content))
    top, separator = list(islice(text, TOP_LINES + (notation.header or 0))), notation.separator
    if top and (told := re.fullmatch(r'"?sep=(.)"?\1*\n?', top[0], re.IGNORECASE)):
        top[0], separator = "\n", separator or told[1]
    sample = top[max(0, (notation.header or 0) - 1) :]
    separator = separator or max(_SEPARATORS, key=lambda each: _even_rows(sample, each, wanted))
    records = _records(chain(top, text), separator, source, 1)
    shortcut = partial(_regular_rows, content, separator, source)
    sheet = find_table(records, source, "line", notation, wanted, shortcut)
    # Semicolons are the habit of the countries where 3.750 is a whole number.
    return evolve(sheet, doubts_points=separator == ";")


def _even_rows(lines: list[str], separator: str, wanted: Sequence[str]) -> tuple[bool, int]:
    """Whether a separator lays bare a wanted name, and how many rows it cuts to one width."""
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    names_wanted = any(tidy(cell) in wanted for cells in rows if len(cells) > 1 for cell in cells)
    return names_wanted, max(widths.values(), default=0)


def _regular_rows(
    content: bytes, separator: str, source: str, line: int, width: int
) -> tuple[Blocks, Iterator[Record]] | None:
    """The rows from a line on, if they have this width, and quotes stand only round whole cells.

    The last few come as records, since a footer may have any width.
    """
    if separator == " " or not separator.isascii():
        return None
    start = sum(map(len, islice(io.BytesIO(content), line - 1)))
    body = np.frombuffer(content, np.uint8)[start:]
    starts = np.append(0, _positions(body[:-1], "\n") + 1)
    opens_row = body[starts] != ord("\n")
    if content.find(b'"', start) >= 0:
        quotes = _positions(body, '"')
        # What stands before each quote that opens a cell, and after each that closes one.
        outside = body.take(np.append(quotes[::2] - 1, quotes[1::2] + 1), mode="clip")
        if len(quotes) % 2 or not np.isin(outside, list(f'\n"{separator}'.encode())).all():
            return None
        opens_row &= quotes.searchsorted(starts) % 2 == 0
    rows = np.flatnonzero(opens_row)
    if len(rows) <= _FOOTER_ROWS:
        return None
    last = int(rows[-_FOOTER_ROWS])
    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body[: starts[last]]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=not opens_row.all()),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    head = rows[:-_FOOTER_ROWS] + line, [column.chunks for column in table.columns]
    tail = map(bytes.decode, io.BytesIO(content[start + starts[last] :]))
    return head, _records(tail, separator, source, line + last)


def _positions(body: Array, character: str) -> Ints:
    """A block at a time, which stays in the processor's cache."""
    starts = range(0, len(body) + 1, _BLOCK)
    found = [np.flatnonzero(body[i : i + _BLOCK] == ord(character)) + i for i in starts]
    return np.concatenate(found)


def _records(text: Iterable[str], separator: str, source: str, first: int) -> Iterator[Record]:
    lines, again = tee(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = first
    for cells in reader:
        spanned = list(islice(again, reader.line_num + first - start))
        try:
            if len(spanned) > 1:  # A quote that is left open would swallow the rows below it.
                list(csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise DataError(
                f"{source}, line {start}: a quoted cell does not end where it should ({error}). "
                'Close the quote right before the separator, and write a quote inside it as "".'
            ) from error
        yield start, cells
        start = reader.line_num + first
