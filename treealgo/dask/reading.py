"""A Dask frame as samples that share one schema: the union of what its partitions hold."""

import re
import zlib
from collections.abc import Mapping
from functools import partial
from typing import Any

import dask.config
import numpy as np
from attrs import evolve, frozen
from dask.delayed import delayed

from treealgo.contracts import Statistic
from treealgo.dask.forms import Form, fitted
from treealgo.dask.partitions import Partitions
from treealgo.data.cells import Cells
from treealgo.data.checks import check_classes
from treealgo.data.kinds import KindChoice
from treealgo.data.sample import Sample, leaving_out, read_kinds, read_sample
from treealgo.data.suspects import are_amounts, refuse_amounts, screen_text
from treealgo.data.tables import read_table
from treealgo.engine.shards import Shards
from treealgo.errors import DataError, warn
from treealgo.model.schema import Column, Name, Schema

# How Python prints booleans, numbers and decimals, dates and times, and durations.
_PRINTED = re.compile(
    r"True|False|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?|\d{4}-\d\d-\d\d( \d\d:\S+)?"
    r"|(-?\d+ days?,? \+?)?\d\d?:\d\d:\d\d(\.\d+)?"
)


@frozen(eq=False)
class _Contents:
    """A checksum of each partition that has rows with weight, and the columns by name."""

    partitions: dict[int, int]
    features: Mapping[Name, Form]
    side: Mapping[Name, Form]
    target: Form

    def __add__(self, other: "_Contents") -> "_Contents":
        return _Contents(
            self.partitions | other.partitions,
            {name: form + other.features[name] for name, form in self.features.items()},
            {name: form + other.side[name] for name, form in self.side.items()},
            self.target + other.target,
        )


@frozen(eq=False)
class _Plan:
    """What every partition is fitted to. `dtypes` covers features, side columns and the target."""

    checksums: dict[int, int]
    schema: Schema
    side: tuple[Column, ...]
    dtypes: Mapping[Name, np.dtype[Any]]

    def fitted(self, cells: Cells, column: Column) -> Cells:
        return fitted(cells, column, self.dtypes[column.name])


@frozen(eq=False)
class _Reader:
    """Reads a numbered partition on its own, as `grow` reads a table."""

    y: Name
    statistic: Statistic
    weights: Name | None
    kinds: Mapping[Name, KindChoice]

    def sample(self, number: int, table: Any) -> Sample:
        task, side = self.statistic.task, self.statistic.side
        try:
            return read_sample(
                table, self.y, task, weights=self.weights, side=side, kinds=self.kinds, screen=False
            )
        except DataError as error:
            raise DataError(f"In partition {number}: {error}") from None

    def contents(self, partition: tuple[int, Any]) -> _Contents | None:
        number, table = partition
        if table.empty or (self.weights is not None and table[self.weights].isin([0]).all()):
            return None
        sample = self.sample(number, table)
        features = {cells.column.name: Form.of(cells) for cells in sample.features}
        side = {name: Form.of(cells) for name, cells in sample.side.items()}
        is_listed = isinstance(self.kinds.get(self.y), list | tuple)
        target = _target(sample, declared=is_listed or table[self.y].dtype == "category")
        return _Contents({number: _checksum(sample)}, features, side, Form.of(target))

    def fitted(self, plan: _Plan, partition: tuple[int, Any]) -> Sample:
        number, table = partition
        sample = self.sample(number, table)
        if _checksum(sample) != plan.checksums[number]:
            raise DataError(
                f"Partition {number} changed between two readings. Seed whatever is random in X "
                "and leave its files alone, or write it to Parquet first."
            )
        cells = {each.column.name: each for each in sample.features}
        return evolve(
            sample,
            schema=plan.schema,
            features=tuple(plan.fitted(cells[each.name], each) for each in plan.schema.features),
            y=plan.fitted(_target(sample), plan.schema.target).values,
            side={each.name: plan.fitted(sample.side[each.name], each) for each in plan.side},
        )


def read_frame(
    frame: Any,
    y: Name,
    statistic: Statistic,
    weights: Name | None,
    kinds: Mapping[Name, KindChoice] | None,
) -> tuple[Shards[Sample], Schema]:
    """One pass finds the schema. The samples are lazy, and leave out partitions without rows."""
    kinds, meta = read_kinds(kinds), read_table(frame._meta)
    meta.require(y, *([] if weights is None else [weights]), *statistic.side, *kinds)
    reader = _Reader(y, statistic, weights, kinds)
    parts = [delayed(numbered) for numbered in enumerate(frame.to_delayed())]
    contents: _Contents | None = Partitions(parts).sum(reader.contents)
    if contents is None:
        raise DataError(f"X has no rows{'' if weights is None else ' with weight'}. Give some.")
    schema = _screened(contents, kinds)
    side = tuple(form.settled() for form in contents.side.values())
    forms = {**contents.features, **contents.side, y: contents.target}
    plan = _Plan(contents.partitions, schema, side, {n: form.dtype for n, form in forms.items()})
    occupied: Partitions[Any] = Partitions([parts[number] for number in contents.partitions])
    return occupied.map(partial(reader.fitted, plan)), schema


def _screened(contents: _Contents, kinds: Mapping[Name, KindChoice]) -> Schema:
    """The schema, judged on the whole table as `grow` judges one in memory."""
    features = tuple(form.settled() for form in contents.features.values())
    target = contents.target.settled()
    forms = {**contents.features, target.name: contents.target}
    in_doubt = [
        column
        for column in (*features, target)
        if column.kind == "categorical"
        and column.name not in kinds
        and not forms[column.name].declared
    ]
    if target in in_doubt and isinstance(target.levels[0], int | float):
        values = np.array(target.levels)
        if are_amounts(values, contents.target.level_counts(target)):
            refuse_amounts(target.name, values)
    check_classes(target)
    text = [column for column in in_doubt if column.holds_text]
    _warn_of_conversion(text)
    counted = [(each, forms[each.name].level_counts(each)) for each in text if each is not target]
    return leaving_out(Schema(features, target), screen_text(counted))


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


def _target(sample: Sample, declared: bool = False) -> Cells:
    return Cells(sample.schema.target, sample.y, declared=declared)


def _checksum(sample: Sample) -> int:
    """The same for the same rows in any order."""
    columns = (*sample.features, *sample.side.values(), _target(sample))
    sums = [int(cells.values.view(f"u{cells.values.itemsize}").sum()) for cells in columns]
    return zlib.crc32(repr((len(sample), sums, [cells.column for cells in columns])).encode())
