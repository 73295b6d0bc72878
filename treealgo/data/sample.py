"""A training sample: encoded features, a target and weights that have passed their checks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.data.cells import Cells, read_cells
from treealgo.data.checks import Task as Task
from treealgo.data.checks import (
    check_classes,
    check_target,
    check_weights,
    refuse_gaps,
    warn_of_figures,
    warn_of_identifier,
)
from treealgo.data.kinds import UNSEEN, KindChoice, as_kind, cell_at, conform, with_levels
from treealgo.data.tables import Table, read_table
from treealgo.errors import ArgumentError, DataError
from treealgo.model.schema import Column, Name, Schema

# Unless they are declared, the levels of these kinds are those that occur.
_SORTED = ("categorical", "ordered")


@frozen(eq=False)
class Sample:
    """Rows to learn from. `y` holds class positions or numbers, and every weight is positive.

    `side` holds the columns that a statistic reads and no split may use.
    """

    schema: Schema
    features: tuple[Cells, ...]
    y: Array
    weights: Floats
    side: Mapping[Name, Cells]
    weighted: bool

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array | slice) -> "Sample":
        return evolve(
            self,
            features=tuple(cells.take(rows) for cells in self.features),
            y=self.y[rows],
            weights=self.weights[rows],
            side={name: cells.take(rows) for name, cells in self.side.items()},
        )

    def shuffled(self, seed: int) -> Ints:
        """The rows in a random order that depends on their contents, not on how they came."""
        columns = (*self.features, *self.side.values())
        keys = [key for cells in columns for key in (cells.values, cells.gaps())]
        return np.random.default_rng(seed).permutation(np.lexsort([*keys, self.weights, self.y]))


def read_sample(
    X: Any,
    y: Any,
    task: Task,
    *,
    weights: Any = None,
    side: Sequence[Name] = (),
    kinds: Mapping[Name, KindChoice] | None = None,
) -> Sample:
    """Encode a table, and work out its schema from the rows that have weight."""
    table = read_table(X)
    kinds = {} if kinds is None else kinds
    if not isinstance(kinds, Mapping):
        raise ArgumentError(f"kinds is {kinds!r:.80}. Give a dict from column names to kinds.")
    table.require(*side, *kinds)
    target, row_weights = _read_rows(table, y, weights)
    if is_name(y) and y in kinds:
        target = as_kind(target, kinds[y])
    check_target(target, task, row_weights)
    used: Bools | slice = slice(None) if row_weights.all() else row_weights > 0

    def read(name: Name) -> Cells:
        cells = table.cells(name)
        cells = as_kind(cells, kinds[name]) if name in kinds else cells
        if name in side:
            refuse_gaps(cells, f"Side column {name!r}")
        if isinstance(used, slice):
            return cells
        return with_levels(cells.take(used)) if cells.column.kind in _SORTED else cells.take(used)

    apart = {*side, *(name for name in (y, weights) if is_name(name))}
    features = tuple(read(name) for name in table.names if name not in apart)
    for cells in features:
        if cells.column.name in kinds or not warn_of_figures(cells.column):
            warn_of_identifier(cells.column, len(cells))
    target = target.take(used)
    target = _as_classes(target) if task == "classification" else _as_numbers(target)
    schema = Schema(tuple(cells.column for cells in features), target.column)
    sides = {name: read(name) for name in side}
    return Sample(schema, features, target.values, row_weights[used], sides, weights is not None)


def read_sample_like(
    schema: Schema, X: Any, y: Any, *, weights: Any = None, side: Sequence[Name] = ()
) -> Sample:
    """Encode a table as a tree's schema says, class weights included.

    Without `y`, the target is the column of `X` that has its name.
    """
    table = read_table(X)
    if y is None and (y := schema.target.name) not in table.names:
        raise ArgumentError(f"y is missing, and X has no column {y!r}. Give y, as for `grow`.")
    target, row_weights = _read_rows(table, y, weights)
    if schema.classes:
        given, target = target, conform(target, schema.target)
        if (strangers := (target.values == UNSEEN) & (row_weights > 0)).any():
            row = int(strangers.argmax())
            raise DataError(
                f"y holds {cell_at(given, row)!r} in row {row}, and the tree has no such class. "
                "Drop those rows, or grow the tree with every class declared."
            )
    else:
        check_target(target, "regression", row_weights)
        target = _as_numbers(target)
    if schema.costs.class_weights is not None:
        row_weights = row_weights * np.take(schema.costs.class_weights, target.values, mode="clip")
    apart = [*side, *(name for name in (y, weights) if is_name(name))]
    features = tuple(read_features(table, schema.features, schema.features, apart))
    sides = {name: table.cells(name) for name in side}
    sample = Sample(schema, features, target.values, row_weights, sides, weights is not None)
    return sample if row_weights.all() else sample.take(row_weights > 0)


def read_features(
    table: Table, features: Sequence[Column], wanted: Sequence[Column], apart: Sequence[Name] = ()
) -> list[Cells]:
    """The `wanted` ones of a tree's features, matched by name or, in arrays, by position."""
    names = [column.name for column in features]
    sources = names
    if table.positional and table.rows:
        sources = [name for name in table.names if name not in apart]
        if len(sources) != len(names):
            # A tree whose target was a column of an array knows its features by their numbers.
            if names == list(range(len(names))) or not set(names) <= set(sources):
                raise DataError(
                    f"X has {len(sources)} columns and the tree has {len(names)} features: "
                    f"{names!r:.200}. Give them in that order, or in a table with names."
                )
            sources = names
    elif table.positional:
        return [conform(read_cells(column.name, []), column) for column in wanted]
    source = dict(zip(names, sources, strict=True))
    table.require(*(source[column.name] for column in wanted))
    return [
        conform(read_cells(column.name, table.source(source[column.name])), column)
        for column in wanted
    ]


def is_name(value: object) -> bool:
    return isinstance(value, str | int | np.integer)


def _read_rows(table: Table, y: Any, weights: Any) -> tuple[Cells, Floats]:
    if table.rows == 0:
        raise DataError("X has no rows. Give at least one.")
    target = _read_argument(table, y, "y", table.rows)
    if len(target) == 0:
        raise DataError("X and y have no rows. Give at least one.")
    refuse_gaps(target, f"y (column {y!r})" if is_name(y) else "y")
    if weights is None:
        return target, np.broadcast_to(1.0, len(target))
    return target, check_weights(_read_argument(table, weights, "weights", len(target)))


def _read_argument(table: Table, given: Any, argument: str, rows: int | None) -> Cells:
    if is_name(given):
        return table.cells(given if isinstance(given, str) else int(given))
    label = getattr(given, "name", None)
    cells = read_cells(label if isinstance(label, str) and label else argument, given)
    if rows is not None and len(cells) != rows:
        raise DataError(
            f"{argument} has {len(cells)} values and X has {rows} rows, so row "
            f"{min(rows, len(cells))} has no partner. Give one value for each row."
        )
    return cells


def _as_numbers(target: Cells) -> Cells:
    return Cells(Column(target.column.name, "numeric"), target.values.astype(float))


def _as_classes(target: Cells) -> Cells:
    classes = with_levels(target)
    check_classes(classes.column)
    return classes
