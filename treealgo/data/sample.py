"""A training sample: encoded features, a target and weights that have passed their checks."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Array, Bools, Floats, Ints
from treealgo.data.arguments import is_name, name_of, read_arguments
from treealgo.data.cells import Cells
from treealgo.data.checks import Task as Task
from treealgo.data.checks import check_classes, check_target, refuse_gaps
from treealgo.data.kinds import KindChoice, as_kind, conform, with_levels
from treealgo.data.suspects import (
    holds_amounts,
    is_plain_text,
    level_counts,
    refuse_amounts,
    screen_copies,
    screen_text,
)
from treealgo.data.tables import Table, joined_name, read_table
from treealgo.errors import ArgumentError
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

    def reweighted(self, weights: Floats) -> "Sample":
        """The rows that have some of these weights, with no level that only the others have."""
        rows = evolve(self, weights=weights).take(weights > 0)
        features = tuple(map(_own_levels, rows.features))
        schema = evolve(self.schema, features=tuple(cells.column for cells in features))
        return evolve(rows, schema=schema, features=features)

    def encoded_for(self, schema: Schema) -> "Sample":
        """The same rows in the levels of a tree that was grown on part of their table."""
        features = tuple(map(conform, self.features, schema.features))
        return evolve(self, schema=schema, features=features)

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
    screen: bool = True,
) -> Sample:
    """Encode a table, and work out its schema from the rows that have weight.

    `screen` refuses amounts as classes, and leaves out the features that would spoil the tree.
    A caller that has only part of the table, or knows better, turns it off.
    """
    table = read_table(X)
    kinds = read_kinds(kinds)
    given = read_arguments(table, y, weights, kinds)
    table.require(*side, *(name for name in kinds if name != given.target.column.name))
    check_target(given.target, task, given.weights)
    used: Bools | slice = slice(None) if given.weights.all() else given.weights > 0

    def read(name: Name) -> Cells:
        cells = _read_column(table, name, kinds.get(name))
        if name in side:
            refuse_gaps(cells, f"Side column {name!r}")
        if isinstance(used, slice):
            return cells
        return with_levels(cells.take(used)) if cells.column.kind in _SORTED else cells.take(used)

    values = given.target.take(used)
    if screen and task == "classification" and holds_amounts(values):
        refuse_amounts(values.column.name, np.unique(values.values))
    target = _as_classes(values) if task == "classification" else as_numbers(values)
    apart = {*side, *given.columns}
    features = tuple(read(name) for name in table.names if name not in apart)
    schema = Schema(tuple(cells.column for cells in features), target.column)
    sides = {name: read(name) for name in side}
    sample = Sample(schema, features, target.values, given.weights[used], sides, given.weighted)
    if not screen:
        return sample
    in_doubt = [cells for cells in features if cells.column.name not in kinds]
    text = filter(is_plain_text, in_doubt)
    left_out = screen_text([(cells.column, level_counts(cells)) for cells in text])
    is_bare = not is_name(y) and not name_of(y)
    if is_bare and not table.positional and len(features) > 1:
        left_out |= screen_copies(in_doubt, values)
    return _without(sample, left_out) if left_out else sample


def read_kinds(kinds: Mapping[Any, KindChoice] | None) -> dict[Name, KindChoice]:
    if not isinstance(kinds, Mapping | None):
        raise ArgumentError(f"kinds is {kinds!r:.80}. Give a dict from column names to kinds.")
    return {joined_name(name): choice for name, choice in (kinds or {}).items()}


def leaving_out(schema: Schema, names: Collection[Name]) -> Schema:
    positions = tuple(i for i, column in enumerate(schema.features) if column.name in names)
    features = tuple(column for column in schema.features if column.name not in names)
    return evolve(schema, features=features, left_out=positions)


def as_numbers(target: Cells) -> Cells:
    return Cells(Column(target.column.name, "numeric"), target.values.astype(float))


def _own_levels(cells: Cells) -> Cells:
    return with_levels(cells) if cells.column.kind in _SORTED else cells


def _as_classes(target: Cells) -> Cells:
    classes = with_levels(target)
    check_classes(classes.column)
    return classes


def _without(sample: Sample, names: Collection[Name]) -> Sample:
    features = tuple(cells for cells in sample.features if cells.column.name not in names)
    return evolve(sample, schema=leaving_out(sample.schema, names), features=features)


def _read_column(table: Table, name: Name, choice: KindChoice | None) -> Cells:
    if choice is None:
        return table.cells(name)
    # Levels that the user lists replace any that the column declares.
    return as_kind(table.cells(name, declared=isinstance(choice, str)), choice)
