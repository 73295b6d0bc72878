"""The columns that a command needs: those to grow from, or those that a saved tree reads."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Bools, Floats
from treealgo.cli.notation import Notation
from treealgo.cli.reading.columns import Expected, Parsed, parse_column
from treealgo.cli.reading.files import read_sheet
from treealgo.cli.reading.sheet import Sheet, name_key
from treealgo.data.cells import Cells
from treealgo.data.kinds import as_kind, cell_at, conform
from treealgo.data.suspects import (
    holds_amounts,
    is_plain_text,
    level_counts,
    refuse_amounts,
    screen_text,
)
from treealgo.errors import ArgumentError, DataError, warn
from treealgo.model.schema import Column, Kind, Name, Schema
from treealgo.model.spelling import Spelling
from treealgo.threads import Threads
from treealgo.wording.values import count_text

_MANY_CLASSES = 20
_COUNTER_ROWS = 10
_FAULTS_SHOWN = 5

# The library's cures, as options. `{0}` stands for the name of a column.
_KEEP = "--categorical {0!r}"
_KEEP_OR_IGNORE = _KEEP + "; to leave it out in silence, --ignore {0!r}"
_REGRESS = "pass --criterion squared_error to grow, or --algorithm 'cart(criterion=squared_error)'"


@frozen(eq=False)
class Frame:
    """A sheet's columns, read. The library takes `X`, `target` and the name `weights`."""

    sheet: Sheet
    columns: Mapping[Name, Parsed]
    targets: Sequence[Name] = ()
    weights: Name | None = None

    @property
    def X(self) -> dict[Name, Cells]:
        return {name: parsed.cells for name, parsed in self.columns.items()}

    @property
    def target(self) -> Name | dict[Name, Cells]:
        """One name, or several columns. A list of names would be labels, beside as many rows."""
        if len(self.targets) == 1:
            return self.targets[0]
        return {name: self.columns[name].cells for name in self.targets}

    @property
    def kinds(self) -> dict[Name, Kind]:
        """What has been found to hold levels is not for the library to doubt again."""
        columns = (parsed.cells.column for parsed in self.columns.values())
        return {each.name: "categorical" for each in columns if each.kind == "categorical"}

    def only(self, rows: Bools) -> "Frame":
        return evolve(self, sheet=self.sheet.only(rows), columns=_taken(self.columns, rows))

    def row_weights(self) -> Floats:
        if self.weights is None:
            return np.ones(len(self.sheet))
        cells = conform(self.columns[self.weights].cells, Column(self.weights, "numeric"))
        return np.where(cells.gaps(), np.nan, cells.values)


def read_training(
    path: Path,
    notation: Notation,
    target: str | Sequence[str],
    *,
    regression: bool,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    weights: str | None = None,
    side: Sequence[Name] = (),
) -> Frame:
    """Every column that is not ignored, as the kind that its cells suggest."""
    wanted = [target] if isinstance(target, str) else target
    sheet = read_sheet(path, notation, wanted)
    targets = list(dict.fromkeys(map(sheet.find, wanted)))
    weights = None if weights is None else sheet.find(weights)
    ignored = find_all(sheet, ignore)
    levelled = find_all(sheet, categorical)
    unwanted = [name for name in targets if name in ignored]
    if unwanted or weights in (*ignored, *levelled, *targets):
        raise ArgumentError(
            f"Column {unwanted[0] if unwanted else weights!r} is given two parts to play. "
            "Name it in only one of --target, --weights, --ignore and --categorical."
        )
    expected: dict[str, Expected] = {n: "anything" for n in sheet.columns if n not in sheet.index}
    expected |= {name: Column(name, "numeric") if regression else "labels" for name in targets}
    expected |= dict.fromkeys(levelled, "levels")
    expected |= {weights: Column(weights, "numeric")} if weights else {}
    used = {name: (name, each) for name, each in expected.items() if name not in ignored}
    frame = _read(sheet, notation, used, targets, weights)
    for heading in targets:
        if not regression and heading not in levelled:
            _check_labels(frame, heading, notation)
    columns = dict(frame.columns)
    for name in columns.keys() & levelled:
        columns[name] = evolve(columns[name], cells=as_kind(columns[name].cells, "categorical"))
    meant = {*targets, *levelled, *side}
    in_doubt = [columns[name].cells for name in columns if name not in meant]
    counted = [(cells.column, level_counts(cells)) for cells in in_doubt if is_plain_text(cells)]
    for name in screen_text(counted, keep=_KEEP_OR_IGNORE):
        del columns[name]
    frame = evolve(frame, columns=columns)
    _warn_of_columns(frame, meant)
    return frame


def read_like(
    path: Path,
    notation: Notation,
    schema: Schema,
    *,
    targets: Sequence[Name] = (),
    weights: str | None = None,
    side: Sequence[Name] = (),
    only: frozenset[Name] | None = None,
) -> Frame:
    """A tree's features, or `only` some, as its schema has them, and the other columns named."""
    names = [str(column.name) for column in (*schema.features, *schema.targets)]
    sheet = read_sheet(path, notation, names)
    features = [column for column in schema.features if only is None or column.name in only]
    used: dict[Name, tuple[str, Expected]] = {c.name: (sheet.find(c.name), c) for c in features}
    used |= {name: (sheet.find(name), "anything") for name in side}
    if weights is not None:
        used[weights] = sheet.find(weights), Column(weights, "numeric")
    for name, target in zip(targets, schema.targets, strict=False):
        used[name] = sheet.find(name), target
    frame = _read(sheet, notation, used, targets, weights)
    for column in features:
        expected = notation.units or (column.spelling or Spelling()).units
        if "%" in frame.columns[column.name].spelling.units and "%" not in expected:
            raise DataError(
                f"{sheet.source}: column {column.name!r} holds percentages, and the tree's did "
                "not. If 5% is 0.05 to the tree, pass --unit %. If it is 5, delete the % signs."
            )
    return frame


def find_all(sheet: Sheet, given: Sequence[str]) -> list[str]:
    """The columns that options name, one at a time or with commas between them."""
    found = []
    for each in given:
        try:
            found.append(sheet.find(each))
        except DataError:
            found += map(sheet.find, each.split(","))
    return list(dict.fromkeys(found))


def _read(
    sheet: Sheet,
    notation: Notation,
    used: Mapping[Any, tuple[str, Expected]],
    targets: Sequence[Name],
    weights: Name | None,
) -> Frame:
    """Only the rows that have every target. Weka and rpart also learn from those alone."""
    columns: dict[Name, Parsed] = {}
    if targets:
        sheet = sheet.only(~np.isin(sheet.lines, sheet.blank))
    for target in targets:
        columns |= _parse_all(sheet, notation, {target: used[target]})
        if (gaps := columns[target].cells.gaps()).all():
            lack = "no rows" if len(sheet) == 0 else f"no values in the target, column {target!r}"
            raise DataError(f"{sheet.source} has a header and {lack}.")
        if gaps.any():
            warn(
                f"Left out {count_text(int(gaps.sum()), 'row')} in which {target!r} is missing, "
                f"the first on {sheet.place(gaps.argmax())}. "
                "If a class was taken for a missing value, pass --not-missing."
            )
            sheet = sheet.only(~gaps)
            columns = _taken(columns, ~gaps)
    columns |= _parse_all(sheet, notation, {n: used[n] for n in used if n not in targets})
    frame = Frame(sheet, {name: columns[name] for name in used}, targets, weights)
    row_weights = frame.row_weights()
    if len(sheet) and not row_weights.any():
        raise DataError(f"Every weight in column {weights!r} is 0. Give some row a weight.")
    if (wrong := ~np.isfinite(row_weights) | (row_weights < 0)).any():
        raise DataError(
            f"{sheet.source}, {sheet.place(wrong.argmax())}: the weight in column "
            f"{weights!r} is missing, negative or infinite. Give a number of at least 0."
        )
    return frame


def _taken(columns: Mapping[Name, Parsed], rows: Bools) -> dict[Name, Parsed]:
    return {name: evolve(each, cells=each.cells.take(rows)) for name, each in columns.items()}


def _parse_all(
    sheet: Sheet, notation: Notation, used: Mapping[Any, tuple[str, Expected]]
) -> dict[Name, Parsed]:
    """Faults are told together, so that one round of corrections is enough."""

    def parse(name: Name) -> Parsed | str:
        heading, expected = used[name]
        try:
            return parse_column(sheet, heading, notation, expected)
        except DataError as fault:
            cures = f" If it holds levels, pass --categorical {name!r}, or else --ignore {name!r}."
            return str(fault) + cures * (expected == "anything")

    with Threads(None) as workers:
        results = dict(zip(used, workers.map(parse, list(used), len(sheet)), strict=True))
    columns = {name: each for name, each in results.items() if isinstance(each, Parsed)}
    faults = [each for each in results.values() if isinstance(each, str)]
    if len(faults) > _FAULTS_SHOWN:
        faults[_FAULTS_SHOWN:] = [f"And so on: {len(faults)} columns have faults."]
    if faults:
        raise DataError("\n".join(faults))
    # A column that shows another decimal mark than the saved one speaks for the whole file.
    for name, (_, expected) in used.items():
        saved = expected.spelling if isinstance(expected, Column) else None
        shown = columns[name].spelling.decimal
        if saved and {saved.decimal, shown} == {".", ","} and not notation.decimal:
            return _parse_all(sheet, evolve(notation, decimal=shown), used)
    # One column with decimal commas casts doubt on the 3.750 of another.
    marks = {each.spelling.decimal for each in columns.values()}
    if not sheet.doubts_points and marks >= {".", ","}:
        return _parse_all(evolve(sheet, doubts_points=True), notation, used)
    return columns


def _check_labels(frame: Frame, target: str, notation: Notation) -> None:
    cells = frame.columns[target].cells
    advice = f"For a regression tree, {_REGRESS}. If it has classes, pass {_KEEP.format(target)}."
    if len(cells.column.levels) > _MANY_CLASSES:  # Perhaps they are prices, such as $1,200.
        try:
            cells = parse_column(frame.sheet, target, notation, "anything").cells
        except DataError as fault:
            raise DataError(f"{fault} {advice}") from fault
    fractional = np.isinf(cells.values) | (cells.values > np.floor(cells.values))
    if fractional.any():
        row = int(fractional.argmax())
        raise DataError(
            f"{frame.sheet.source}, {frame.sheet.place(row)}: the target {target!r} holds amounts "
            f"such as {cell_at(cells, row)}, and the criterion expects classes. {advice}"
        )
    if holds_amounts(cells):
        refuse_amounts(target, np.unique(cells.values), regress=_REGRESS, keep=_KEEP)


def _warn_of_columns(frame: Frame, meant: set[Name]) -> None:
    for name, parsed in frame.columns.items():
        cells = parsed.cells
        counts = cells.column.kind == "numeric" and len(cells) >= _COUNTER_ROWS
        if counts and cells.values[0] in (0, 1) and (np.diff(cells.values) == 1).all():
            warn(f"Column {name!r} counts the rows. To leave it out, pass --ignore {name!r}.")
        if not cells.column.holds_text or name in frame.sheet.declared:
            continue
        levels = list(map(str, cells.column.levels))
        if name not in meant and "".join(levels).isdecimal():
            warn(f"Column {name!r} is read as levels, since a number in it starts with a zero.")
        first: dict[str, int] = {}
        for code in np.argsort(-level_counts(cells)).tolist():
            if (twin := first.setdefault(name_key(levels[code]), code)) != code:
                place = frame.sheet.place((cells.values == code).argmax())
                warn(
                    f"Column {name!r} has both {levels[twin]!r:.60} and {levels[code]!r:.60} "
                    f"({place}). They are kept apart: spell them alike if they are one level."
                )
                break
    if empty := [name for name, parsed in frame.columns.items() if parsed.cells.gaps().all()]:
        others = f" Nor do {len(empty) - 1} more." * (len(empty) > 1)
        warn(f"Column {empty[0]!r} has no values.{others}")
    if set(frame.columns) <= {*frame.targets, frame.weights}:
        warn(f"{frame.sheet.source} has no column to split on.")
