"""The nodes that one row reaches. It turns by prediction's own code."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import frozen

from treealgo.arrays import Floats
from treealgo.data.kinds import UNSEEN, cell_at
from treealgo.data.matching import read_features, read_given
from treealgo.data.tables import read_table
from treealgo.errors import DataError
from treealgo.model.arrays import SPREAD, STAY
from treealgo.model.nodes import AnyNode
from treealgo.model.schema import Name
from treealgo.model.tree import Tree, child_numbers, derived
from treealgo.prediction.answers import branch_shares
from treealgo.prediction.descent import turn
from treealgo.prediction.flat import as_floats, columns_read, flatten


@frozen(eq=False)
class Row:
    """The `values` of the features that a tree tests, with `None` for a missing one.

    `floats` is the same row as prediction reads it, with the shape (1, features).
    """

    values: Mapping[Name, Any]
    floats: Floats


@frozen
class Visit:
    """A `share` of a row reaches the node with this `number`, and perhaps `ends` there."""

    number: int
    node: AnyNode
    share: float
    ends: bool


def read_row(tree: Tree, row: Any) -> Row:
    """Read a dict, a sequence, a pandas series or a table of one row, as `predict` would."""
    if getattr(row, "ndim", None) == 1 and hasattr(row, "to_dict"):
        row = row.to_dict()
    is_bare = isinstance(row, Mapping | list | tuple) or getattr(row, "ndim", None) == 1
    table = read_table([row] if is_bare else row)
    if table.rows != 1:
        raise DataError(f"Expected one row, and got a table of {table.rows}. Pick one of them.")
    wanted = derived(tree, columns_read)
    features = read_features(table, tree.schema, wanted)
    values = {}
    for column, cells in zip(wanted, features, strict=True):
        if column.has_levels and cells.values[0] == UNSEEN:
            cells = read_given(table, tree.schema, column)
        values[column.name] = None if cells.gaps()[0] else cell_at(cells, 0)
    return Row(values, as_floats(tree, features, 1))


def trace(tree: Tree, row: Row) -> Iterator[Visit]:
    """Every node that a part of the row reaches, in the order of `walk`."""
    routing = derived(tree, flatten).routing
    children = derived(tree, child_numbers)
    stack: list[tuple[int, AnyNode, float]] = [(0, tree.root, 1.0)]
    while stack:
        number, node, share = stack.pop()
        limit = routing.limit[number]
        branch = turn(row.floats, 0, number, routing.links, limit, routing.probes, routing.steps)
        yield Visit(number, node, share, ends=branch == STAY)
        if branch == SPREAD:
            parts = zip(children[number], node.children, branch_shares(node.children), strict=True)
            stack += reversed([(at, child, share * part) for at, child, part in parts if part])
        elif branch != STAY:
            stack.append((children[number][branch], node.children[branch], share))
