"""Trees as SQL expressions."""

from typing import Literal

from treealgo.errors import ArgumentError, suggest
from treealgo.formats.sql.blend import blend
from treealgo.formats.sql.descent import descent
from treealgo.formats.sql.dialects import DIALECTS
from treealgo.formats.sql.routes import Router
from treealgo.formats.sql.sqlite_times import UNIT_NAMES, Unit
from treealgo.model.nodes import Fork
from treealgo.model.tree import Tree, require_tree, walk

__all__ = ["to_sql"]


def to_sql(
    tree: Tree,
    dialect: Literal["sqlite", "duckdb", "postgres"] = "sqlite",
    *,
    duration_unit: Unit = "us",
) -> str:
    """One expression over the feature columns, which gives each row what `predict` gives it.

    Use it as `SELECT <expression> FROM <table>`. A tree that the engine could not read raises
    `FormatError`; docs/deploying.md states the limits.

    SQLite has no type for durations. `duration_unit` is what a number counts there: "s", "ms",
    "us" or "ns". `DataFrame.to_sql` writes the unit of the column's dtype.
    """
    require_tree(tree)
    if not isinstance(dialect, str) or dialect not in DIALECTS:
        raise ArgumentError(f"dialect is {dialect!r}. {suggest(dialect, DIALECTS)}")
    if not isinstance(duration_unit, str) or duration_unit not in UNIT_NAMES:
        cure = suggest(duration_unit, UNIT_NAMES)
        raise ArgumentError(f"duration_unit is {duration_unit!r}. {cure}")
    router = Router(tree.schema, DIALECTS[dialect])
    expression = descent(tree, router)
    if any(isinstance(node, Fork) and "spread" in router.routes(node) for node in walk(tree)):
        expression = f"COALESCE({expression},\n{blend(tree, router)})"
    return router.dialect.reading(expression, router.columns(), duration_unit)
