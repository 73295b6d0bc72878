"""A Dask frame as samples that share one schema: the union of what its partitions hold."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from operator import add
from typing import Any

import dask.config
import numpy as np
from attrs import evolve, frozen
from dask.delayed import delayed
from toolz import merge_with

from treealgo.arrays import Ints
from treealgo.contracts import Algorithm
from treealgo.contracts.algorithm import side_columns
from treealgo.dask.forms import ColumnSummary, fitted
from treealgo.dask.partitions import Partitions
from treealgo.data.cells import Cells
from treealgo.data.checks import check_classes
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, Task, leaving_out, read_kinds, read_sample
from treealgo.data.suspects import are_amounts, is_plain_text, refuse_amounts, screen_text
from treealgo.data.tables import read_table
from treealgo.engine.shards import Shards
from treealgo.errors import DataError, warn
from treealgo.model.schema import Column, Name, Schema
from treealgo.model.targets import schema_of, side_by_side

# How Python prints booleans, numbers and decimals, dates and times, and durations.
_PRINTED = re.compile(
    r"True|False|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?|\d{4}-\d\d-\d\d( \d\d:\S+)?"
    r"|(-?\d+ days?,? \+?)?\d\d?:\d\d:\d\d(\.\d+)?"
)


@frozen(eq=False)
class _Contents:
    """What some partitions hold.

    `checksums` has each partition in which some row has weight. Those rows make the `columns`:
    the features, the side columns and the targets. Of the rows of weight 0, only the `weightless`
    text counts, and only in the search for identifiers.
    """

    checksums: dict[int, int]
    columns: Mapping[Name, ColumnSummary]
    weightless: Mapping[Name, ColumnSummary]

    def __add__(self, other: "_Contents") -> "_Contents":
        return _Contents(
            self.checksums | other.checksums,
            merge_with(partial(reduce, add), self.columns, other.columns),
            merge_with(partial(reduce, add), self.weightless, other.weightless),
        )


@frozen(eq=False)
class _Plan:
    """What every partition is fitted to. `dtypes` covers features, side columns and targets."""

    checksums: dict[int, int]
    schema: Schema
    side: tuple[Column, ...]
    dtypes: Mapping[Name, np.dtype[Any]]

    def fitted(self, cells: Cells, column: Column) -> Cells:
        return fitted(cells, column, self.dtypes[column.name])


@frozen(eq=False)
class _Reader:
    """Reads a numbered partition on its own, as `grow` reads a table."""

    targets: list[Name]
    task: Task
    side: Sequence[Name]
    weights: Name | None
    kinds: Mapping[Name, KindChoice]

    def sample(self, number: int, table: Any) -> Sample:
        y = self.targets[0]
        if len(self.targets) > 1:  # A list of names would be labels, in a partition of that length.
            y = table[self.targets]
            table = table.drop(columns=self.targets)
        with _naming_partition(number):
            return read_sample(
                table,
                y,
                self.task,
                weights=self.weights,
                side=self.side,
                kinds=self.kinds,
                screen=False,
            )

    def contents(self, partition: tuple[int, Any]) -> _Contents:
        number, table = partition
        has_weight = np.ones(len(table), bool)
        if self.weights is not None:
            has_weight = ~table[self.weights].isin([0]).to_numpy(bool)
        weightless = {} if has_weight.all() else self._text(number, table[~has_weight])
        if not has_weight.any():
            return _Contents({}, {}, weightless)
        sample = self.sample(number, table)
        targets = [
            evolve(cells, declared=self._is_declared(table, cells.column.name))
            for cells in sample.targets()
        ]
        columns = _summarise([*sample.features, *sample.side.values(), *targets])
        return _Contents({number: _checksum(sample)}, columns, weightless)

    def is_feature(self, name: Name) -> bool:
        return name not in (*self.targets, self.weights, *self.side)

    def _is_declared(self, table: Any, name: Name) -> bool:
        return isinstance(self.kinds.get(name), list | tuple) or table[name].dtype == "category"

    def _text(self, number: int, rows: Any) -> dict[Name, ColumnSummary]:
        table = read_table(rows)
        in_doubt = [
            name for name in table.names if self.is_feature(name) and name not in self.kinds
        ]
        with _naming_partition(number):
            return _summarise(filter(is_plain_text, map(table.cells, in_doubt)))

    def fitted(self, plan: _Plan, partition: tuple[int, Any]) -> Sample:
        number, table = partition
        sample = self.sample(number, table)
        if _checksum(sample) != plan.checksums[number]:
            raise DataError(
                f"Partition {number} changed between two readings. Seed whatever is random in X "
                "and leave its files alone, or write it to Parquet first."
            )
        cells = {each.column.name: each for each in sample.features}
        targets = map(plan.fitted, sample.targets(), plan.schema.targets)
        return evolve(
            sample,
            schema=plan.schema,
            features=tuple(plan.fitted(cells[each.name], each) for each in plan.schema.features),
            y=side_by_side([target.values for target in targets]),
            side={each.name: plan.fitted(sample.side[each.name], each) for each in plan.side},
        )


def read_frame(
    frame: Any,
    targets: list[Name],
    algorithm: Algorithm,
    weights: Name | None,
    kinds: Mapping[Name, KindChoice] | None,
) -> tuple[Shards[Sample], Schema]:
    """One pass finds the schema. The samples are lazy, and leave out partitions without rows."""
    kinds = read_kinds(kinds)
    meta = read_table(frame._meta)
    reader = _Reader(
        targets, algorithm.criterion.statistic.task, side_columns(algorithm), weights, kinds
    )
    meta.require(*targets, *([] if weights is None else [weights]), *reader.side, *kinds)
    parts = [delayed(numbered) for numbered in enumerate(frame.to_delayed())]
    contents = Partitions[Any](parts).sum(reader.contents)
    if not contents.checksums:
        raise DataError(f"X has no rows{'' if weights is None else ' with weight'}. Give some.")
    columns = {name: summary.merged() for name, summary in contents.columns.items()}
    features = tuple(column for name, column in columns.items() if reader.is_feature(name))
    schema = _screen(schema_of(features, [columns[name] for name in targets]), contents, kinds)
    side = tuple(columns[name] for name in reader.side)
    dtypes = {name: summary.dtype for name, summary in contents.columns.items()}
    plan = _Plan(contents.checksums, schema, side, dtypes)
    occupied = Partitions[Any]([parts[number] for number in contents.checksums])
    return occupied.map(partial(reader.fitted, plan)), schema


def _screen(schema: Schema, contents: _Contents, kinds: Mapping[Name, KindChoice]) -> Schema:
    """Judge the whole table as `grow` judges one in memory, and leave out its identifiers."""
    in_doubt: dict[Name, tuple[Column, Ints]] = {}
    for name in (column.name for column in (*schema.features, *schema.targets)):
        summary = contents.columns[name]
        if name in contents.weightless:
            summary += contents.weightless[name]
        if summary.column.kind == "categorical" and name not in kinds and not summary.declared:
            column = summary.merged()
            in_doubt[name] = column, summary.level_counts(column)
    for target in schema.targets:
        if target.name in in_doubt and isinstance(target.levels[0], int | float):
            _, counts = in_doubt[target.name]
            if are_amounts(np.array(target.levels), counts):
                refuse_amounts(target.name, np.array(target.levels))
        check_classes(target)
    text = [(column, counts) for column, counts in in_doubt.values() if column.holds_text]
    _warn_of_conversion([column for column, _ in text])
    targets = {target.name for target in schema.targets}
    features = [(column, counts) for column, counts in text if column.name not in targets]
    return leaving_out(schema, screen_text(features))


def _warn_of_conversion(text: list[Column]) -> None:
    """Dask turns every pandas column of Python objects into text, whatever they were."""
    if dask.config.get("dataframe.convert-string", None) is False:
        return
    for column in text:
        if all(_PRINTED.fullmatch(str(level)) for level in column.levels):
            warn(
                f"Column {column.name!r} holds text such as {column.levels[0]!r}. Dask turns a "
                "pandas column of `object` type into text, even if it holds dates, decimals or "
                "booleans. Give the column a type of its own first, or make the frame under "
                "dask.config.set({'dataframe.convert-string': False}). If it is meant as text, "
                f"pass kinds={{{column.name!r}: 'categorical'}}."
            )


@contextmanager
def _naming_partition(number: int) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"In partition {number}: {error}") from None


def _summarise(columns: Iterable[Cells]) -> dict[Name, ColumnSummary]:
    return {cells.column.name: ColumnSummary.of(cells) for cells in columns}


def _checksum(sample: Sample) -> int:
    """The same for the same rows in any order."""
    columns = (*sample.features, *sample.side.values(), *sample.targets())
    sums = [int(cells.values.view(f"u{cells.values.itemsize}").sum()) for cells in columns]
    return zlib.crc32(repr((len(sample), sums, [cells.column for cells in columns])).encode())
