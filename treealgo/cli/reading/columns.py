"""From a column of cells to values of one kind. Numbers never become levels in silence."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve, frozen

from treealgo.arrays import Bools, Ints
from treealgo.cli.notation import GAP_MARKS, Notation
from treealgo.cli.reading import numbers, times
from treealgo.cli.reading.sheet import BLANKS, UNSAVED_FORMULA, Sheet, Texts, matches, tidy
from treealgo.data.cells import Cells, read_cells
from treealgo.data.kinds import UNSEEN, conform
from treealgo.errors import DataError
from treealgo.model.schema import Column
from treealgo.model.spelling import Spelling

# What is expected of a column: nothing, class labels, levels, or what a schema says.
Expected: TypeAlias = Literal["anything", "labels", "levels"] | Column
Reader: TypeAlias = Callable[[Texts, Spelling], Cells]

# Gaps among numbers and dates, and levels among text.
_DASHES = ("-", "--", "–", "—")
# Also a country, an answer or a name, unless the column has no other way to show a gap.
_WORDS = ("NA", "N/A", "n/a", "NULL", "null")
_SAMPLE = 1000
_CODE = r".*(?:[A-Z].*\d|\d{3}.*[A-Z]).*"


@frozen(eq=False)
class Parsed:
    """A column's values, how they were written, and the marks of the gaps that it has."""

    cells: Cells
    spelling: Spelling
    marks: tuple[str, ...] = ()


def parse_column(sheet: Sheet, name: str, notation: Notation, expected: Expected) -> Parsed:
    stored = sheet.columns[name]
    known = expected if isinstance(expected, Column) else Column(name, "numeric")
    saved = known.spelling or Spelling(missing=(*GAP_MARKS, *_DASHES))
    usual = [mark for mark in saved.missing if mark not in known.levels]
    marks = [m for m in dict.fromkeys([*usual, *notation.missing]) if m not in notation.not_missing]
    in_doubt = (
        sheet.doubts_points or "," in (notation.decimal, saved.decimal) or notation.date_format
    )
    is_open = expected != "levels" and known.kind == "numeric" and name not in sheet.declared
    if stored.type != pa.string():
        parsed = Parsed(read_cells(name, stored), Spelling(missing=tuple(marks)))
    elif is_open and not in_doubt and (plain := _plain_numbers(name, stored, marks)):
        parsed = plain
    else:
        parsed = _parse_text(sheet, name, notation, expected, saved, marks)
    cells = evolve(parsed.cells, column=evolve(parsed.cells.column, name=name))
    # A mark such as -999 also stands for -999.0, and holds in a file with types.
    codes = [float(mark.replace("−", "-")) for mark in marks if re.fullmatch(numbers.PLAIN, mark)]
    if codes and cells.column.kind == "numeric":
        cells = _spread(cells, np.where(np.isin(cells.values, codes), -1, np.arange(len(cells))))
    return evolve(parsed, cells=cells)


def _plain_numbers(name: str, texts: Texts, marks: list[str]) -> Parsed | None:
    """A shortcut for the bulk of large files: numbers that need no preparing, and rarely repeat."""
    first = set(pc.unique(texts[:_SAMPLE]).to_pylist())
    found = [mark for mark in marks if mark in first]
    texts = pc.if_else(pc.is_in(texts, pa.array(found)), None, texts) if found else texts
    with suppress(pa.ArrowInvalid):
        texts[:_SAMPLE].cast(pa.float64())  # It fails at once, where the whole would not.
        cells = numbers.cast_numbers(name, texts)
        decimal = "." if cells.values.dtype.kind == "f" else None
        if cells.gaps().sum() == texts.null_count and (decimal or not _has_padded_code(texts)):
            return Parsed(cells, Spelling(missing=tuple(marks), decimal=decimal), tuple(found))
    return None


def _parse_text(
    sheet: Sheet,
    name: str,
    notation: Notation,
    expected: Expected,
    saved: Spelling,
    marks: list[str],
) -> Parsed:
    texts = sheet.columns[name]
    rows = np.arange(len(sheet), dtype=np.int32)
    if len(pc.unique(texts[: 4 * _SAMPLE])) < 0.8 * min(len(texts), 4 * _SAMPLE):
        coded = texts.dictionary_encode("encode").combine_chunks()  # To read each cell only once.
        texts = coded.dictionary
        rows = np.asarray(coded.indices)
    else:
        texts = texts.combine_chunks()
    texts = pc.utf8_trim(texts, BLANKS).fill_null("")

    def without(gaps: list[str]) -> tuple[_Text, set[str]]:
        known = ~np.asarray(pc.is_in(texts, pa.array(["", *gaps])), bool)
        position = np.where(known, known.cumsum(dtype=np.int32) - 1, -1).take(rows)
        found = set(texts.filter(~known).to_pylist())
        return _Text(sheet, name, notation, saved, texts.filter(known), position), found

    text, found = without(marks)
    if (unsaved := np.asarray(pc.equal(text.values, UNSAVED_FORMULA), bool)).any():
        cure = "Open the workbook in a spreadsheet, and save it."
        raise text.error(unsaved, f"a formula with no saved value. {cure}")
    declared = sheet.declared.get(name)
    if declared and _yields_to(expected, declared):
        expected = declared
    if (reading := text.read(expected)) is None:
        # Unless the saved tree or the user says that they are gaps, some marks are levels too.
        if isinstance(expected, Column) and expected is not declared:
            levels = set() if expected.spelling else set(_DASHES)
        else:
            words = GAP_MARKS if declared else _WORDS if "" in found else ()
            levels = {*_DASHES, *found.intersection(words)}
        marks = [mark for mark in marks if mark not in levels or mark in notation.missing]
        text, found = without(marks) if levels & found else (text, found)
        reading = text.levels(expected, are_declared=expected is declared), Spelling()
    cells = _spread(reading[0], text.rows)
    spelling = evolve(reading[1], missing=tuple(marks))
    return Parsed(cells, spelling, tuple(mark for mark in marks if mark in found))


def _yields_to(expected: Expected, declared: Column) -> bool:
    """Whether the file knows better. A saved tree lacks the levels of text that it never tests."""
    if isinstance(expected, Column):
        return expected.has_levels and not expected.levels and bool(declared.levels)
    return declared.has_levels or expected == "anything"


def _spread(cells: Cells, rows: Ints) -> Cells:
    """The cells at these positions, with a gap for each -1."""
    gap = np.nan if cells.values.dtype.kind == "f" else -1 if cells.column.has_levels else 0
    values = np.append(cells.values, np.array(gap, cells.values.dtype)).take(rows)
    return Cells(cells.column, values, np.append(cells.gaps(), True).take(rows), cells.declared)


def _has_padded_code(texts: Texts) -> bool:
    """Whether some cell is like 007, or like 0x10, which Arrow would take for a number."""
    from_zero = texts.filter(pc.starts_with(texts, "0"))
    return bool(matches(pc.unique(from_zero), r"0[\dxX]\w*").any())


def _read_truths(texts: Texts, spelling: Spelling) -> Cells:
    fitting = pc.if_else(matches(texts, "(?i:true|false)|0|1"), texts, None)
    return read_cells("", fitting.cast(pa.bool_()))


@frozen(eq=False)
class _Text:
    """A column's `values` that are no gaps, and each row's position in them, or -1."""

    sheet: Sheet
    name: str
    notation: Notation
    saved: Spelling
    values: Texts
    rows: Ints

    def read(self, expected: Expected) -> tuple[Cells, Spelling] | None:
        """The values and their spelling, or `None` if they are text."""
        match self._kind(expected):
            case "numeric":
                doubts = self.sheet.doubts_points
                groups = numbers.number_spellings(self.values, self.notation, self.saved, doubts)
                return self._choose(partial(numbers.read_numbers, self.name), groups, "a number")
            case "date" | "datetime":
                return self._dates()
            case "boolean":
                return self._choose(_read_truths, [[Spelling()]], "true or false")
            case "duration":
                return self._choose(times.read_durations, [[Spelling()]], "a duration")
        return None

    def levels(self, expected: Expected, are_declared: bool) -> Cells:
        column = expected if isinstance(expected, Column) else Column(self.name, "categorical")
        values = self.values
        if column.levels or not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
            # A tree that was grown in Python may have levels with spaces round them.
            spelt = {tidy(str(each)): each for each in column.levels}
            spelt |= {str(each): each for each in column.levels}
            own = [spelt.get(x) or spelt.get(tidy(x), tidy(x)) for x in values.to_pylist()]
            values = pa.array(own, pa.string())
        coded = values.dictionary_encode()
        levels = tuple(np.asarray(coded.dictionary).tolist())
        cells = Cells(Column(self.name, "categorical", levels), np.asarray(coded.indices))
        if are_declared and column.levels:
            cells = conform(cells, column)
            if (strangers := cells.values == UNSEEN).any():
                raise self.error(strangers, "which is not among its declared levels. Declare it.")
        return cells

    def error(self, faulty: Bools, fault: str) -> DataError:
        """An error that places the first of the faulty values."""
        place = f"{self.sheet.source}, {self.sheet.place((self.rows == faulty.argmax()).argmax())}"
        value = self.values[faulty.argmax()].as_py()
        return DataError(f"{place}: column {self.name!r} holds {value!r:.60}, {fault}")

    def _kind(self, expected: Expected) -> str:
        """What is expected, or else what most of a sample of the values look like."""
        sample = self.values[:: self._step]
        stated = Spelling(date_format=self.notation.date_format)
        if isinstance(expected, Column):
            return (
                read_cells("", expected.levels[:1]).column.kind
                if expected.levels
                else expected.kind
            )
        if expected == "levels" or not len(sample):
            return "numeric" if self._all(r"0|-?[1-9]\d{0,17}") else "text"
        is_open = expected == "anything"
        if (
            is_open
            and stated.date_format
            and self._mostly(~times.read_dates(sample, stated).gaps())
        ):
            return "date"
        if self._all("(?i:true|false)"):
            return "boolean"
        has_digits = matches(sample, r".*\pN.*|[-+]?(?i:inf.*)").any()
        if not has_digits or (self._all(r"\d+") and _has_padded_code(self.values)):
            return "text"
        if not is_open:
            is_stated = self.notation.decimal or self.notation.units
            return "numeric" if self._all(self._like() if is_stated else numbers.PLAIN) else "text"
        for kind, pattern in {"date": times.date_like(), "duration": times.DURATION}.items():
            if self._mostly(matches(sample, pattern)):
                return kind
        # Some tickets and invoices have only digits, but numbers do not have many such odd cells.
        fits = matches(sample, self._like())
        are_codes = (matches(sample, _CODE) & ~fits).sum() > max(1, len(sample) / 20)
        return "numeric" if self._mostly(fits) and not are_codes else "text"

    @property
    def _step(self) -> int:
        return 1 + len(self.values) // _SAMPLE

    def _like(self) -> str:
        return numbers.number_like(numbers.units_of(self.values, self.notation, self.saved))

    def _all(self, pattern: str) -> bool:
        return all(matches(part, pattern).all() for part in (self.values[:_SAMPLE], self.values))

    def _mostly(self, fits: Bools) -> bool:
        """Whether half of the sample fits, or those that do fill half of their rows."""
        counts = np.bincount(self.rows + 1)[1 :: self._step] if fits.any() else np.ones(len(fits))
        return bool(2 * fits.sum() >= len(fits) or 2 * counts[fits].sum() >= counts.sum())

    def _dates(self) -> tuple[Cells, Spelling]:
        sample = self.values[:_SAMPLE]
        groups = times.date_spellings(sample, self.notation, self.saved)
        cells, spelling = self._choose(times.read_dates, groups, "a date")
        if not spelling.first_year and not matches(sample, r".*\d{4}.*").all():
            groups = [[evolve(x, first_year=times.EXCEL_FIRST_YEAR) for x in g] for g in groups]
            as_in_excel, _ = self._choose(times.read_dates, groups, "a date")
            if (doubtful := as_in_excel.values != cells.values).any():
                raise self.error(
                    doubtful,
                    "whose century is in doubt. Name the earliest year that two digits may stand "
                    "for: --first-year 1930 reads 47 as 1947, and --first-year 1970 as 2047.",
                )
        return cells, spelling

    def _choose(
        self, read: Reader, groups: Sequence[Sequence[Spelling]], wanted: str
    ) -> tuple[Cells, Spelling]:
        """The one reading of the whole column, in the first group of notations that has any."""
        for group in groups:
            likely = [each for each in group if not read(self.values[:_SAMPLE], each).gaps().any()]
            readings = [(read(self.values, each), each) for each in likely]
            if whole := [(cells, each) for cells, each in readings if not cells.gaps().any()]:
                (cells, spelling), *rivals = whole
                for other, rival in rivals:
                    if (differ := other.values != cells.values).any():
                        options = " or ".join(map(_option, (spelling, rival)))
                        raise self.error(differ, f"which can be read in two ways. Pass {options}.")
                if rivals:  # They agree on this column, so it settles nothing for later files.
                    spelling = evolve(spelling, decimal=None, date_format=None)
                return cells, spelling
        faulty = min((read(self.values, x).gaps() for group in groups for x in group), key=np.sum)
        if wanted == "a number" and (odd := faulty & ~matches(self.values, self._like())).any():
            faulty = odd
        cure = _cure(self.values.slice(faulty.argmax(), 1), wanted)
        raise self.error(faulty, f"which is not {wanted} like the others. Correct the cell. {cure}")


def _option(spelling: Spelling) -> str:
    if spelling.date_format:
        return f"--date-format {spelling.date_format!r}"
    return f"--decimal {spelling.decimal} (for 1{spelling.decimal}5)"


def _cure(cell: Texts, wanted: str) -> str:
    as_gap = f"If it marks a missing value, pass --missing {cell[0].as_py()!r:.60}."
    if wanted == "a date":
        return f"If all are written so, pass --date-format, such as '%d/%m/%Y'. {as_gap}"
    units = numbers.units_of(cell, Notation(), Spelling())
    if wanted != "a number" or not matches(cell, numbers.number_like(units))[0]:
        return as_gap
    if units:
        return f"If {units[0]!r:.60} is the unit of the whole column, pass --unit {units[0]!r:.60}."
    return "Use one decimal mark, which --decimal names, and a minus sign in place of brackets."
