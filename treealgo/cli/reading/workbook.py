"""Excel's xlsx, as the text that its cells stand for."""

import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from treealgo.cli.notation import Notation
from treealgo.cli.reading.grid import TOP_LINES, Record, find_table
from treealgo.cli.reading.sheet import UNSAVED_FORMULA, Sheet, name_key
from treealgo.errors import DataError, needs_extra, suggest
from treealgo.model.schema import EXACT_IN_FLOAT


def read_workbook(
    stream: IO[bytes], source: str, notation: Notation, wanted: Sequence[str]
) -> Sheet:
    with needs_extra("cli"):
        from openpyxl import load_workbook  # type: ignore[import-untyped,unused-ignore]
    try:
        # It warns of styles and other parts that hold no values.
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(stream, data_only=True)
            formulas = load_workbook(stream, read_only=True)
    except Exception as error:  # What it raises depends on where the damage is.
        raise DataError(
            f"{source} cannot be read as a workbook ({error}). Save it again as xlsx, without a "
            "password. If it is really text, rename it to .csv."
        ) from error
    page = _choose({page.title: page for page in book.worksheets}, notation.sheet, wanted, source)
    source += f" (sheet {page.title!r})" * (len(book.worksheets) > 1)
    _mark_unsaved(page, formulas[page.title])
    return find_table(_records(page, notation), source, "row", notation, wanted)


def _choose(pages: dict[str, Any], name: str | None, wanted: Sequence[str], source: str) -> Any:
    """The sheet of that name, or the only one with cells, or the only one with a wanted column."""
    if name is not None:
        if name not in pages:
            raise DataError(f"{source} has no sheet {name!r}. {suggest(name, pages)}")
        return pages[name]
    used = [
        title
        for title, page in pages.items()
        if page.sheet_state == "visible"
        and any(cell is not None for row in page.values for cell in row)
    ]
    if not used:
        raise DataError(f"{source} is empty.")
    naming = [title for title in used if _names_any(pages[title], wanted)]
    used = naming or used
    if len(used) > 1:
        lack = f", and none has a column {wanted[0]!r}" if wanted and not naming else ""
        raise DataError(
            f"{source} has the sheets {', '.join(map(repr, used))}{lack}. Choose one with --sheet."
        )
    return pages[used[0]]


def _names_any(page: Any, wanted: Sequence[str]) -> bool:
    top = (cell for row in islice(page.values, TOP_LINES) for cell in row if cell is not None)
    return not set(map(name_key, wanted)).isdisjoint(name_key(str(cell)) for cell in top)


def _mark_unsaved(page: Any, formulas: Any) -> None:
    """Programs that write formulas do not compute them. One that gave "" has the type of text."""
    empty = {(c.row, c.column): c for row in page for c in row if c.value is None}
    formulas.reset_dimensions()
    for cell in (cell for row in (formulas if empty else ()) for cell in row):
        saved = empty.get((cell.row, cell.column)) if cell.data_type == "f" else None
        if saved is not None and saved.data_type == "n":
            saved.value = UNSAVED_FORMULA


def _records(page: Any, notation: Notation) -> Iterator[Record]:
    # A cell that is merged down a column shows its value beside every one of those rows.
    merged = {
        (row, span.min_col): page.cell(span.min_row, span.min_col).value
        for span in page.merged_cells.ranges
        for row in range(span.min_row, span.max_row + 1)
    }
    for row, cells in enumerate(page.values, 1):
        values = (merged.get((row, column), cell) for column, cell in enumerate(cells, 1))
        yield row, [_text(value, notation) for value in values]


def _text(value: object, notation: Notation) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float() if value.is_integer() and abs(value) < EXACT_IN_FLOAT:
            return str(int(value))
        case float():
            # With a fourth digit after it, the point cannot be taken for one between thousands.
            digits = re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", repr(value))
            return digits.replace(".", notation.decimal or ".")
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)
