"""A training sample: encoded features, a target and weights that have passed their checks."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Array, Bools, Floats, Ints, read_only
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
from treealgo.errors import ArgumentError, DataError
from treealgo.model.schema import Column, Name, Schema
from treealgo.model.targets import by_target, schema_of, side_by_side


@frozen(eq=False)
class Sample:
    """Rows to learn from, encoded in a `schema`. `predict` takes one as it takes a table.

    `y` holds class positions or numbers, with a column for each target if there are several. All
    the `weights` are positive. `side` holds the columns that policies read and no split may use.
    """

    schema: Schema
    features: tuple[Cells, ...]
    y: Array = field(converter=read_only)
    weights: Floats = field(converter=read_only)
    side: Mapping[Name, Cells]
    weighted: bool
    declared_targets: frozenset[Name] = frozenset()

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

    def targets(self) -> list[Cells]:
        return [
            Cells(column, values, declared=column.name in self.declared_targets)
            for column, values in zip(self.schema.targets, by_target(self.y), strict=True)
        ]

    def narrowed(self, rows: Bools) -> "Sample":
        """Some of the rows, with no level or class that only the others have."""
        some = self.take(rows)
        features = tuple(map(_with_own_levels, some.features))
        side = {name: _with_own_levels(cells) for name, cells in some.side.items()}
        targets = list(map(with_levels, some.targets())) if self.schema.classes else some.targets()
        schema = schema_of(
            tuple(cells.column for cells in features),
            [cells.column for cells in targets],
            costs=self.schema.costs,
            left_out=self.schema.left_out,
        )
        y = side_by_side([cells.values for cells in targets])
        return evolve(some, schema=schema, features=features, y=y, side=side)

    def encoded_for(self, schema: Schema) -> "Sample":
        """The same rows in the levels of a tree that was grown on part of their table."""
        features = self.features
        if schema.features is not self.schema.features:
            features = tuple(map(in_levels_of, features, schema.features))
        return evolve(self, schema=schema, features=features)

    def shuffled(self, seed: int) -> Ints:
        """The rows in a random order that depends on their contents, not on how they came."""
        columns = (*self.features, *self.side.values())
        keys = [key for cells in columns for key in (cells.values, cells.gaps())]
        order = np.lexsort([*keys, self.weights, *by_target(self.y)])
        return np.random.default_rng(seed).permutation(order)


def read_sample(
    X: Any,
    y: Any,
    task: Task,
    *,
    weights: Any = None,
    side: Sequence[Name] = (),
    kinds: Mapping[Name, KindChoice] | None = None,
    screen: bool = True,
    rows: Bools | None = None,
) -> Sample:
    """Encode a table, and work out its schema from the rows that have weight.

    `screen` refuses amounts as classes, and leaves out the features that would spoil the tree.
    A caller that has only part of the table, or knows better, turns it off.
    In place of `weights`, `rows` can say which rows will get some later.
    """
    table = read_table(X)
    kinds = read_kinds(kinds)
    given = read_arguments(table, y, weights, kinds)
    if rows is not None:
        given = evolve(given, weights=_as_weights(rows, len(given.weights)), weighted=True)
    target_names = {target.column.name for target in given.targets}
    table.require(*side, *(name for name in kinds if name not in target_names))
    is_used = given.weights > 0

    def read(name: Name) -> Cells:
        return _read_column(table, name, kinds.get(name))

    def used(cells: Cells) -> Cells:
        return cells if uses_all else _with_own_levels(cells.take(is_used))

    def encoded(target: Cells) -> Cells:
        check_target(target, task, given.weights)
        values = target if uses_all else target.take(is_used)
        if screen and task == "classification" and holds_amounts(values):
            refuse_amounts(values.column.name, np.unique(values.values))
        return _as_classes(values) if task == "classification" else as_numbers(values)

    uses_all = bool(is_used.all())
    targets = list(map(encoded, given.targets))
    apart = {*side, *given.columns}
    features = [read(name) for name in table.names if name not in apart]
    sides = {name: read(name) for name in side}
    for name, cells in sides.items():
        refuse_gaps(cells, f"Side column {name!r}")

    # Features are judged on all the rows, so that trees with other weights get the same ones.
    left_out: set[Name] = set()
    if screen:
        in_doubt = [cells for cells in features if cells.column.name not in kinds]
        text = filter(is_plain_text, in_doubt)
        left_out = screen_text([(cells.column, level_counts(cells)) for cells in text])
        is_bare = not name_of(y) and not target_names <= given.columns and not is_name(y)
        if is_bare and not table.positional and len(features) > 1:
            left_out = left_out.union(*(screen_copies(in_doubt, each) for each in given.targets))

    features = [used(cells) for cells in features]
    schema = schema_of(tuple(cells.column for cells in features), [each.column for each in targets])
    return Sample(
        schema=leaving_out(schema, left_out) if left_out else schema,
        features=tuple(cells for cells in features if cells.column.name not in left_out),
        y=side_by_side([target.values for target in targets]),
        weights=given.weights if uses_all else given.weights[is_used],
        side={name: used(cells) for name, cells in sides.items()},
        weighted=given.weighted,
        declared_targets=frozenset(target.column.name for target in targets if target.declared),
    )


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


def has_own_levels(cells: Cells) -> bool:
    """Whether a column's levels are just those that occur, since none were declared."""
    return cells.column.kind in ("categorical", "ordered") and not cells.declared


def _with_own_levels(cells: Cells) -> Cells:
    return with_levels(cells) if has_own_levels(cells) else cells


def in_levels_of(cells: Cells, column: Column) -> Cells:
    if cells.column is column:
        return cells
    return evolve(conform(cells, column), declared=cells.declared)


def _as_weights(rows: Bools, count: int) -> Floats:
    if len(rows) != count:
        raise DataError(
            f"Each row of weights has {len(rows)} values and X has {count} rows. "
            "Give a row for each tree, with one value for each row of X."
        )
    return rows.astype(float)


def _as_classes(target: Cells) -> Cells:
    classes = with_levels(target)
    check_classes(classes.column)
    return classes


def _read_column(table: Table, name: Name, choice: KindChoice | None) -> Cells:
    if choice is None:
        return table.cells(name)
    # Levels that the user lists replace any that the column declares.
    return as_kind(table.cells(name, declared=isinstance(choice, str)), choice)
