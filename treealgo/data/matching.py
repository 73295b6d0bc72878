"""Reading a table as a grown tree expects it: its columns, in its kinds and with its levels."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats
from treealgo.data.arguments import read_arguments
from treealgo.data.cells import Cells, read_cells
from treealgo.data.checks import check_target
from treealgo.data.kinds import UNSEEN, cell_at, conform, parse_text, with_levels
from treealgo.data.sample import Sample, as_numbers
from treealgo.data.sorts import is_gap, sort_of
from treealgo.data.tables import Table, read_table
from treealgo.errors import ArgumentError, DataError
from treealgo.model.schema import Column, Name, Schema
from treealgo.model.targets import side_by_side
from treealgo.model.withholding import in_withheld_order, is_withheld


def read_features(table: Table, schema: Schema, wanted: Sequence[Column]) -> list[Cells]:
    """The `wanted` ones of a tree's features, matched by name or, in arrays, by position."""
    if table.positional and not table.rows:
        return [conform(read_cells(column.name, []), column) for column in wanted]
    sources = _sources(table, schema)
    return [conform(_read(table, sources, column), column) for column in wanted]


def read_given(table: Table, schema: Schema, column: Column) -> Cells:
    """One feature with the table's own levels, which may be new to the tree."""
    return _read(table, _sources(table, schema), column)


def read_sample_like(
    schema: Schema, X: Any, y: Any, *, weights: Any = None, side: Sequence[Name] = ()
) -> Sample:
    """Encode a table as a tree's schema says, class weights included.

    Without `y`, the target is the column of `X` that has its name. A column whose levels were
    left out in saving takes them from these rows.
    """
    table = read_table(X)
    given = read_arguments(table, _target_columns(table, schema) if y is None else y, weights, {})
    row_weights = given.weights
    pairs = zip(_in_order_of(schema, given.targets), schema.targets, strict=True)
    y = side_by_side([_as_target(cells, column, row_weights).values for cells, column in pairs])
    sources = _sources(table, schema, apart={*side, *given.columns})
    columns = [
        _with_own_levels(table, sources, column, row_weights > 0) if is_withheld(column) else column
        for column in schema.features
    ]
    features = tuple(_read_for_training(table, sources, column) for column in columns)
    if schema.costs.class_weights is not None:
        row_weights = row_weights * np.take(schema.costs.class_weights, y, mode="clip")
    sides = {name: table.cells(name) for name in side}
    schema = evolve(schema, features=tuple(columns))
    sample = Sample(schema, features, y, row_weights, sides, given.weighted)
    return sample if row_weights.all() else sample.take(row_weights > 0)


def _target_columns(table: Table, schema: Schema) -> Any:
    names = [target.name for target in schema.targets]
    for name in names:
        if name not in table:
            raise ArgumentError(
                f"y is missing, and X has no column {name!r}. Give y, as for `grow`."
            )
    return names[0] if len(names) == 1 else {name: table.source(name) for name in names}


def _in_order_of(schema: Schema, targets: Sequence[Cells]) -> Sequence[Cells]:
    """Several targets are matched by name if they have the tree's names, and else by position."""
    names = [target.name for target in schema.targets]
    if len(targets) != len(names):
        raise DataError(
            f"y has {len(targets)} columns, and the tree's targets are {names!r:.200}. "
            "Give a column for each."
        )
    by_name = {cells.column.name: cells for cells in targets}
    return [by_name[name] for name in names] if by_name.keys() == set(names) else targets


def _as_target(given: Cells, column: Column, weights: Floats) -> Cells:
    if not column.levels:
        numbers = _as_kind_of(given, column)
        check_target(numbers, "regression", weights)
        return as_numbers(numbers)
    classes = conform(given, column)
    if (strangers := (classes.values == UNSEEN) & (weights > 0)).any():
        row = int(strangers.argmax())
        raise DataError(
            f"y holds {cell_at(given, row)!r} in row {row}, and the tree has no such "
            "class. Drop those rows, or grow the tree with every class declared."
        )
    return classes


def require_known_levels(sample: Sample) -> None:
    """A search cannot place a level that the schema lacks."""
    for cells in sample.features:
        column = cells.column
        if column.has_levels and ((cells.values == UNSEEN) & ~cells.gaps()).any():
            cure = "Give the rows that it was grown on"
            if is_withheld(column):
                cure += ", with this column as ordered categories that declare every level"
            raise DataError(
                f"Column {column.name!r} holds a level that the tree has never seen. {cure}."
            )


def _sources(table: Table, schema: Schema, apart: Collection[Name] = ()) -> Mapping[Name, Name]:
    """The column of an array that holds each feature. Named columns need no such map."""
    if not table.positional:
        return {}
    names = [column.name for column in schema.features]
    sources = [name for name in table.names if name not in apart]
    if len(sources) == len(names) + len(schema.left_out):
        sources = [name for i, name in enumerate(sources) if i not in schema.left_out]
    if len(sources) == len(names):
        return dict(zip(names, sources, strict=True))
    # A tree whose target was a column of an array knows its features by their numbers.
    if names != list(range(len(names))) and set(names) <= set(sources):
        return {}
    raise DataError(
        f"X has {len(sources)} columns and the tree has {len(names)} features: "
        f"{names!r:.200}. Give them in that order, or in a table with names."
    )


def _read_for_training(table: Table, sources: Mapping[Name, Name], column: Column) -> Cells:
    """A fold of these rows will keep only its own levels, unless they were declared.

    A tree does not say whether `kinds` listed them, but it shows in an order that is not sorted.
    """
    given = _read(table, sources, column, declared=True)
    was_listed = column.kind == "ordered" and with_levels(given).column.levels != column.levels
    return evolve(conform(given, column), declared=given.declared or was_listed)


def _read(
    table: Table, sources: Mapping[Name, Name], column: Column, *, declared: bool = False
) -> Cells:
    name = sources.get(column.name, column.name)
    table.require(name)
    source = table.source(name)
    try:
        cells = read_cells(column.name, source, declared=declared)
    except DataError:
        if not column.holds_text:
            raise
        # Categories such as intervals became text in training. Here they may come as bare cells.
        cells = read_cells(column.name, [_as_level(cell) for cell in source])
    return _as_kind_of(cells, column)


def _as_level(cell: Any) -> Any:
    is_label = isinstance(cell, Hashable) and sort_of(type(cell)) is None and not is_gap(cell)
    return str(cell) if is_label else cell


def _as_kind_of(cells: Cells, column: Column) -> Cells:
    """Text where the tree has numbers or dates is read as `kinds` would have read it."""
    if cells.column.holds_text and not column.has_levels:
        return parse_text(cells, column.kind)
    return cells


def _with_own_levels(
    table: Table, sources: Mapping[Name, Name], column: Column, used: Any
) -> Column:
    """A column whose levels were withheld, with those of the table if they can stand for them."""
    own = with_levels(table.cells(sources.get(column.name, column.name)).take(used)).column
    if not own.holds_text:
        return column
    if column.kind != "ordered":
        return evolve(column, levels=own.levels)
    levels = in_withheld_order(column, own.levels)
    return column if levels is None else evolve(column, levels=levels, withheld_order=())
