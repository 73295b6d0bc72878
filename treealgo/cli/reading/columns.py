"""From a column of cells to values of one kind. Numbers never become levels in silence."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve, frozen

from treealgo.arrays import Bools, Ints
from treealgo.cli.notation import GAP_MARKS, Notation
from treealgo.cli.reading import numbers, times
from treealgo.cli.reading.sheet import UNSAVED_FORMULA, Sheet, tidy
from treealgo.cli.reading.texts import (
    Texts,
    are_among,
    matches,
    octets,
    select,
    spread,
    to_numpy,
    trimmed,
)
from treealgo.data.cells import Cells, read_cells
from treealgo.data.kinds import UNSEEN, conform
from treealgo.errors import DataError
from treealgo.model.schema import Column
from treealgo.model.spelling import Spelling
from treealgo.model.withholding import is_withheld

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
    # A saved mark such as -999 also stands for -999.0, and holds in a file with types.
    codes = [float(mark.replace("−", "-")) for mark in marks if re.fullmatch(numbers.PLAIN, mark)]
    if stored.type != pa.string():
        parsed = Parsed(read_cells(name, stored), Spelling(missing=tuple(marks)))
    else:
        parsed = _parse_text(sheet, name, notation, expected, saved, marks)
    cells = parsed.cells
    if codes and cells.column.kind == "numeric":
        unmarked = ~np.isin(cells.values, codes)
        cells = spread(cells.take(unmarked), unmarked)
    return evolve(parsed, cells=evolve(cells, column=evolve(cells.column, name=name)))


def _parse_text(
    sheet: Sheet,
    name: str,
    notation: Notation,
    expected: Expected,
    saved: Spelling,
    marks: list[str],
) -> Parsed:
    texts, rows = sheet.columns[name], None
    # Most columns repeat their cells, and then each distinct cell is read once.
    if len(pc.unique(texts[: 4 * _SAMPLE])) < 0.8 * min(len(texts), 4 * _SAMPLE):
        coded = texts.dictionary_encode()
        texts, rows = coded.dictionary, to_numpy(coded.indices)
    texts = trimmed(texts)
    marked = are_among(texts, ["", UNSAVED_FORMULA, *marks])
    found = set(pc.unique(select(texts, marked)).to_pylist())
    text = _Text(sheet, name, notation, saved, texts, rows, ~marked)
    if UNSAVED_FORMULA in found:
        cause = "a formula with no saved value. Open the workbook in a spreadsheet, and save it."
        raise evolve(text, known=are_among(texts, [UNSAVED_FORMULA])).error(np.array([True]), cause)
    declared = sheet.declared.get(name)
    if declared and _yields_to(expected, declared):
        expected = declared
    reading = text.read(expected)
    if reading is None:
        # Unless the saved tree or the user says that they are gaps, some marks are levels too.
        if isinstance(expected, Column) and expected is not declared:
            kept = set() if expected.spelling else set(_DASHES)
        else:
            words = GAP_MARKS if declared else _WORDS if "" in found else ()
            kept = {*_DASHES, *found.intersection(words)}
        kept -= set(notation.missing)
        marks = [mark for mark in marks if mark not in kept]
        text = evolve(text, known=~are_among(texts, ["", *marks]))
        reading = text.levels(expected, are_declared=expected is declared), Spelling()
    cells, spelling = reading
    cells = spread(cells, text.known)
    spelling = evolve(spelling, missing=tuple(marks))
    gap_marks = tuple(mark for mark in marks if mark in found)
    return Parsed(cells if rows is None else cells.take(rows), spelling, gap_marks)


def _yields_to(expected: Expected, declared: Column) -> bool:
    """Whether the file knows better. A saved tree lacks the levels of text that it never tests."""
    if isinstance(expected, Column):
        return is_withheld(expected) and bool(declared.levels)
    return declared.has_levels or expected == "anything"


@frozen(eq=False)
class _Text:
    """A column as `texts`, and the position in them of each of its `rows`, unless that is its own.

    `known` picks the texts that are not gaps. The methods read those, in their order.
    """

    sheet: Sheet
    name: str
    notation: Notation
    saved: Spelling
    texts: Texts
    rows: Ints | None
    known: Bools

    @cached_property
    def values(self) -> Texts:
        return select(self.texts, self.known)

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each of the first values."""
        if self.rows is None:
            return np.ones(min(len(self.values), _SAMPLE), int)
        return np.bincount(self.rows)[self.known][:_SAMPLE]

    def read(self, expected: Expected) -> tuple[Cells, Spelling] | None:
        """The values and their spelling, or `None` if they are text."""
        values, sample = self.values, self.values[:_SAMPLE]
        if isinstance(expected, Column):
            like = expected.levels[0] if expected.levels else None
            if expected.kind in ("date", "datetime") or isinstance(like, date):
                return self._dates()
            if expected.kind == "boolean":
                return self._choose(_read_truths, [[Spelling()]], "true or false")
            if expected.kind == "duration":
                return self._choose(times.read_durations, [[Spelling()]], "a duration")
            return None if expected.has_levels and isinstance(like, str | None) else self._numbers()
        if expected == "levels":
            return self._numbers() if matches(values, r"0|-?[1-9]\d{0,17}").all() else None
        if not len(values):
            return self._numbers()
        is_open = expected == "anything"
        if is_open and self._has_stated_dates():
            return self._dates()
        if _are_padded_codes(values):
            return None
        if is_open and matches(sample, numbers.PLAIN).all():
            return self._numbers()
        if self._all("(?i:true|false)"):
            return self._choose(_read_truths, [[Spelling()]], "true or false")
        if not matches(sample, r".*\pN.*|[-+]?(?i:inf.*)").any():
            return None
        if is_open and self._mostly(matches(sample, times.date_like())):
            return self._dates()
        if is_open and self._mostly(matches(sample, times.DURATION)):
            return self._choose(times.read_durations, [[Spelling()]], "a duration")
        like = numbers.number_like(numbers.units_of(sample, self.notation, self.saved))
        if expected == "labels":
            is_stated = self.notation.decimal or self.notation.units
            return self._numbers() if self._all(like if is_stated else numbers.PLAIN) else None
        # Some tickets and invoices have only digits, but numbers do not have many such odd cells.
        codes = matches(sample, _CODE) & ~matches(sample, like)
        are_codes = codes.sum() > max(1, len(sample) / 20)
        return self._numbers() if self._mostly(matches(sample, like)) and not are_codes else None

    def levels(self, expected: Expected, are_declared: bool) -> Cells:
        coded = self.values.dictionary_encode()
        written = coded.dictionary.to_pylist()
        column = expected if isinstance(expected, Column) else Column(self.name, "categorical")
        codes = to_numpy(coded.indices)
        if column.levels or not "".join(written).isascii():
            # A tree that was grown in Python may have levels with spaces round them.
            spelt = {tidy(str(level)): level for level in column.levels}
            spelt |= {str(level): level for level in column.levels}
            levels = [spelt.get(each) or spelt.get(tidy(each), tidy(each)) for each in written]
            cells = read_cells(self.name, levels).take(codes)
        else:
            cells = Cells(Column(self.name, "categorical", tuple(written)), codes)
        if are_declared and column.levels:
            cells = conform(cells, column)
            if (strangers := cells.values == UNSEEN).any():
                raise self.error(strangers, "which is not among its declared levels. Declare it.")
        return cells

    def error(self, faulty: Bools, fault: str) -> DataError:
        """An error that places the first of the faulty values."""
        position = np.flatnonzero(self.known)[faulty.argmax()]
        row = position if self.rows is None else (self.rows == position).argmax()
        return DataError(
            f"{self.sheet.source}, {self.sheet.place(int(row))}: column {self.name!r} holds "
            f"{self.texts[int(position)].as_py()!r:.60}, {fault}"
        )

    def _has_stated_dates(self) -> bool:
        if not (stated := self.notation.date_format):
            return False
        dates = times.read_dates(self.values[:_SAMPLE], Spelling(date_format=stated))
        return self._mostly(~dates.gaps())

    def _all(self, pattern: str) -> bool:
        return all(matches(part, pattern).all() for part in (self.values[:_SAMPLE], self.values))

    def _mostly(self, fits: Bools) -> bool:
        """Whether half of the first values fit, or those that do fill half of their rows."""
        return bool(2 * fits.sum() >= len(fits) or 2 * self.counts[fits].sum() >= self.counts.sum())

    def _numbers(self) -> tuple[Cells, Spelling]:
        units = numbers.units_of(self.values, self.notation, self.saved)
        doubts = self.sheet.doubts_points
        groups = numbers.number_spellings(self.values, units, self.notation, self.saved, doubts)
        return self._choose(numbers.read_numbers, groups, "a number", numbers.number_like(units))

    def _dates(self) -> tuple[Cells, Spelling]:
        def read(notation: Notation) -> tuple[Cells, Spelling]:
            groups = times.date_spellings(self.values[:_SAMPLE], notation, self.saved)
            return self._choose(times.read_dates, groups, "a date")

        cells, spelling = read(self.notation)
        if not spelling.first_year and not matches(self.values[:_SAMPLE], r".*\d{4}.*").all():
            as_in_excel, _ = read(evolve(self.notation, first_year=times.EXCEL_FIRST_YEAR))
            if (doubtful := as_in_excel.values != cells.values).any():
                raise self.error(
                    doubtful,
                    "whose century is in doubt. Name the earliest year that two digits may stand "
                    "for: --first-year 1930 reads 47 as 1947, and --first-year 1970 as 2047.",
                )
        return cells, spelling

    def _choose(
        self, read: Reader, groups: Sequence[Sequence[Spelling]], wanted: str, like: str = ".*"
    ) -> tuple[Cells, Spelling]:
        """The one reading of the whole column, in the first group of notations that has any."""
        misfits: dict[Spelling, float] = {}
        for group in groups:
            misfits |= {each: _share_of_gaps(read(self.values[:_SAMPLE], each)) for each in group}
            readings = [(read(self.values, each), each) for each in group if not misfits[each]]
            misfits |= {each: _share_of_gaps(cells) for cells, each in readings}
            if not (whole := [(cells, each) for cells, each in readings if not misfits[each]]):
                continue
            (cells, spelling), *rivals = whole
            for other, rival in rivals:
                if (differ := other.values != cells.values).any():
                    options = " or ".join(map(_option, (spelling, rival)))
                    raise self.error(differ, f"which can be read in two ways. Pass {options}.")
            return cells, evolve(spelling, decimal=None, date_format=None) if rivals else spelling
        faulty = read(self.values, min(misfits, key=misfits.__getitem__)).gaps()
        if (odd := faulty & ~matches(self.values, like)).any():
            faulty = odd
        cure = _cure(self.values.slice(int(faulty.argmax()), 1), wanted)
        raise self.error(faulty, f"which is not {wanted} like the others. Correct the cell. {cure}")


def _are_padded_codes(texts: Texts) -> bool:
    """Whether all are digits, and one is like 007."""
    content, bounds = octets(texts)
    if content.min() < ord("0") or content.max() > ord("9"):
        return False
    return bool(((content.take(bounds[:-1]) == ord("0")) & (np.diff(bounds) > 1)).any())


def _share_of_gaps(cells: Cells) -> float:
    return np.count_nonzero(cells.gaps()) / max(len(cells), 1)


def _read_truths(texts: Texts, spelling: Spelling) -> Cells:
    fits = matches(texts, "(?i:true|false)|0|1")
    return spread(read_cells("", to_numpy(select(texts, fits).cast(pa.bool_()))), fits)


def _option(spelling: Spelling) -> str:
    if spelling.date_format:
        return f"--date-format {spelling.date_format!r}"
    return f"--decimal {spelling.decimal} (for 1{spelling.decimal}5)"


def _cure(cell: Texts, wanted: str) -> str:
    as_gap = f"If it marks a gap, pass --missing {cell[0].as_py()!r:.60}."
    if wanted == "a date":
        return f"If all are written so, pass --date-format, such as '%d/%m/%Y'. {as_gap}"
    units = numbers.units_of(cell, Notation(), Spelling())
    if wanted != "a number" or not matches(cell, numbers.number_like(units))[0]:
        return as_gap
    if units:
        return f"If {units[0]!r:.60} is the unit of the whole column, pass --unit {units[0]!r:.60}."
    return "Use one decimal mark, which --decimal names, and a minus sign in place of brackets."
