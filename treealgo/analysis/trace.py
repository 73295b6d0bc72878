"""One row's way through a tree, with the reason for each turn. It ends where `predict` does."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from attrs import frozen

from treealgo.data.kinds import UNSEEN, cell_at
from treealgo.data.matching import read_features, read_given
from treealgo.data.tables import read_table
from treealgo.errors import DataError
from treealgo.model.conditions import Between, Condition, Known, Surrogate
from treealgo.model.nodes import AnyNode, Fork, Route
from treealgo.model.schema import Column, Name, Schema
from treealgo.model.tree import Tree, child_numbers, derived
from treealgo.prediction.answers import branch_shares
from treealgo.prediction.flat import columns_read
from treealgo.wording.routes import arms, levels_meeting, splits

# The values of the features that a tree tests, with `None` for a missing one.
Row: TypeAlias = Mapping[Name, Any]


@frozen
class Visit:
    """A `share` of a row is at node `number`, and leaves by `route`; at a leaf, that is "stay".

    `by` is the fork or the surrogate that placed it, or `None` if none could.
    """

    number: int
    node: AnyNode
    share: float
    route: Route
    by: Fork | Surrogate | None


def read_row(tree: Tree, row: Any) -> Row:
    """Read a dict, a sequence, a pandas series or a table of one row, as `predict` would."""
    if getattr(row, "ndim", None) == 1 and hasattr(row, "to_dict"):
        row = row.to_dict()
    is_bare = isinstance(row, Mapping | list | tuple) or getattr(row, "ndim", None) == 1
    table = read_table([row] if is_bare else row)
    if table.rows != 1:
        raise DataError(f"Expected one row, and got a table of {table.rows}. Pick one of them.")
    wanted = derived(tree, columns_read)
    values = {}
    for column, cells in zip(wanted, read_features(table, tree.schema, wanted), strict=True):
        if column.has_levels and cells.values[0] == UNSEEN:
            cells = read_given(table, tree.schema, column)
        values[column.name] = None if cells.gaps()[0] else cell_at(cells, 0)
    return values


def trace(tree: Tree, row: Row) -> Iterator[Visit]:
    """Every node that a part of the row reaches, in the order of `walk`."""
    below = derived(tree, child_numbers)
    stack: list[tuple[int, AnyNode, float]] = [(0, tree.root, 1.0)]
    while stack:
        number, node, share = stack.pop()
        route, by = _route(node, row, tree.schema) if isinstance(node, Fork) else ("stay", None)
        yield Visit(number, node, share, route, by)
        parts = zip(below[number], node.children, route_shares(node, route), strict=True)
        stack += [(at, child, share * part) for at, child, part in parts if part][::-1]


def route_shares(node: AnyNode, route: Route) -> list[float]:
    """The part of a row on this route that each child gets."""
    if route == "spread":
        return branch_shares(node.children)
    return [float(branch == route) for branch in range(len(node.children))]


def _route(fork: Fork, row: Row, schema: Schema) -> tuple[Route, Fork | Surrogate | None]:
    for split in splits(fork):
        column = schema.feature(split.test.feature)
        for condition, branch in arms(split):
            if _meets(condition, column, row[column.name]):
                return branch, split
    return fork.missing if row[fork.test.feature] is None else fork.unseen, None


def _meets(condition: Condition, column: Column, value: Any) -> bool:
    match condition:
        case _ if value is None:
            return False
        case Known():
            return True
        case Between(_, low, high, includes_low, includes_high) if not column.has_levels:
            above = low is None or (value >= low if includes_low else value > low)
            below = high is None or (value <= high if includes_high else value < high)
            return bool(above and below)
    return value in levels_meeting(condition, column)
