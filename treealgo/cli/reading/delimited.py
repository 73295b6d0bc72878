"""CSV and its kin. Python's `csv` reads the top, and Arrow the rest if it is regular."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, tee
from mmap import mmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from treealgo.arrays import Array, Ints
from treealgo.cli.notation import Notation
from treealgo.cli.reading.grid import TOP_LINES, Grid, Record, find_table
from treealgo.cli.reading.sheet import Sheet, tidy
from treealgo.errors import DataError

# The earlier wins a tie, since commas also stand in numbers and in names.
_SEPARATORS = "\t;,|"
_LONGEST_CELL = 2**31 - 1
_BLOCK = 2**18


def read_delimited(
    content: bytes | mmap, source: str, notation: Notation, wanted: Sequence[str]
) -> Sheet:
    """`content` is UTF-8."""
    csv.field_size_limit(_LONGEST_CELL)
    text = io.TextIOWrapper(pa.BufferReader(content), "utf-8-sig")
    top = list(islice(text, TOP_LINES + (notation.header or 0)))
    separator = notation.separator
    if top and (told := re.fullmatch(r'"?sep=(.)"?\1*\n?', top[0], re.IGNORECASE)):
        top[0] = "\n"
        separator = separator or told[1]
    sample = top[max(0, (notation.header or 0) - 1) :]
    separator = separator or max(_SEPARATORS, key=lambda each: _even_rows(sample, each, wanted))
    records = _records(chain(top, text, ["\n"]), separator, source)  # So a last quote must close.
    shortcut = partial(_regular_rows, content, separator)
    sheet = find_table(records, source, "line", notation, wanted, shortcut)
    # Semicolons are the habit of the countries where 3.750 is a whole number.
    return evolve(sheet, doubts_points=separator == ";")


def _even_rows(lines: list[str], separator: str, wanted: Sequence[str]) -> tuple[bool, int]:
    """Whether a separator lays bare a wanted name, and how many rows it cuts to one width."""
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    names_wanted = any(tidy(cell) in wanted for cells in rows if len(cells) > 1 for cell in cells)
    return names_wanted, max(widths.values(), default=0)


def _regular_rows(content: bytes | mmap, separator: str, first: int, width: int) -> Grid | None:
    """The rows from line `first` on, if all have this width and quotes are round whole cells."""
    end = len(content) - len(content[-99:]) + len(content[-99:].rstrip(b"\r\n"))
    body = np.frombuffer(content, np.uint8, end)
    names = list(map(str, range(width)))
    quotes = _positions(body, '"') if content.find(b'"') >= 0 else np.zeros(0, int)
    # What stands before each quote that opens a cell, and after each that closes one.
    around = np.append(quotes[::2] - 1, quotes[1::2] + 1)
    outside = body.take(around[around >= len(BOM_UTF8)], mode="clip")
    is_regular = len(quotes) % 2 == 0 and np.isin(outside, list(f'\r\n"{separator}'.encode())).all()
    if not is_regular or separator == " " or not separator.isascii():
        return None
    spans_lines = len(quotes) and (quotes.searchsorted(_positions(body, "\n")) % 2).any()
    as_text = dict.fromkeys(names, pa.string())
    try:
        table = read_csv(
            pa.py_buffer(body),
            ReadOptions(column_names=names, skip_rows=first - 1),
            ParseOptions(delimiter=separator, newlines_in_values=bool(spans_lines)),
            ConvertOptions(column_types=as_text, null_values=[""], strings_can_be_null=True),
        )
    except pa.ArrowInvalid:
        return None
    lines = np.arange(first, np.count_nonzero(body == ord("\n")) + 2)
    if len(lines) > len(table):  # No row starts on an empty line, or inside quotes.
        starts = np.append(0, _positions(body, "\n") + 1)[first - 1 :]
        is_empty = np.isin(body[starts], list(b"\r\n"))
        lines = lines[~is_empty & (quotes.searchsorted(starts) % 2 == 0)]
    columns = [pc.replace_substring(x, "\r\n", "\n") if spans_lines else x for x in table.columns]
    return (lines, columns) if len(lines) == len(table) else None


def _positions(body: Array, character: str) -> Ints:
    """A block at a time, which stays in the processor's cache."""
    starts = range(0, len(body) + 1, _BLOCK)
    found = [np.flatnonzero(body[i : i + _BLOCK] == ord(character)) + i for i in starts]
    return np.concatenate(found)


def _records(text: Iterable[str], separator: str, source: str) -> Iterator[Record]:
    lines, again = tee(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    for cells in reader:
        spanned = list(islice(again, reader.line_num + 1 - start))
        try:
            if len(spanned) > 1:  # A quote that is left open would swallow the rows below it.
                list(csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise DataError(
                f"{source}, line {start}: a quoted cell does not end where it should ({error}). "
                'Close the quote right before the separator, and write a quote inside it as "".'
            ) from error
        yield start, cells
        start = reader.line_num + 1
