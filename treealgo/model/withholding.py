"""Keeping out of a saved tree the text that it has no use for, such as people's names."""

from collections.abc import Collection, Sequence
from typing import Any

from attrs import evolve

from treealgo.model.schema import Column, Name, Schema


def withhold_text(schema: Schema, tested: Collection[Name]) -> Schema:
    """The schema without the levels of the text columns that are not `tested`."""
    features = tuple(
        without_levels(column) if column.holds_text and column.name not in tested else column
        for column in schema.features
    )
    return evolve(schema, features=features)


def is_withheld(column: Column) -> bool:
    return column.has_levels and not column.levels


def in_withheld_order(column: Column, levels: Sequence[Any]) -> tuple[Any, ...] | None:
    """An ordered column's levels as they stood, if these can be all of them."""
    if len(levels) != len(column.withheld_order):
        return None
    alphabetical = sorted(levels)
    return tuple(alphabetical[rank] for rank in column.withheld_order)


def without_levels(column: Column) -> Column:
    if column.kind != "ordered":
        return evolve(column, levels=())
    # Rows can supply the levels again, but not their order. Alphabetical ranks keep just that.
    rank = {level: position for position, level in enumerate(sorted(map(str, column.levels)))}
    order = tuple(rank[str(level)] for level in column.levels)
    return evolve(column, levels=(), withheld_order=order)
