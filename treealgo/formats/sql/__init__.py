"""Trees as SQL expressions."""

from typing import Literal

from treealgo.errors import ArgumentError, suggest
from treealgo.formats.sql.cases import nested_cases
from treealgo.formats.sql.dialects import DIALECTS
from treealgo.formats.sql.routes import Router
from treealgo.formats.sql.sqlite_times import UNIT_NAMES, Unit
from treealgo.formats.sql.weighted_sum import weighted_sum
from treealgo.model.nodes import Fork
from treealgo.model.tree import Tree, require_tree, walk

__all__ = ["to_sql"]


def to_sql(
    tree: Tree,
    dialect: Literal["sqlite", "duckdb", "postgres"] = "sqlite",
    *,
    duration_unit: Unit = "us",
) -> str:
    """Write a tree as one SQL expression, which gives each row what `predict` gives it.

    Use it as `SELECT <expression> FROM <table>`. A tree that the engine could not read raises
    `FormatError`; docs/deploying.md states the limits.

    - `tree`: the tree to write. The table needs the columns that it tests, under their names.
    - `dialect`: the engine that will run the expression.
    - `duration_unit`: what a number counts in SQLite, which has no type for durations: "s", "ms",
      "us" or "ns". `DataFrame.to_sql` writes the unit of the column's dtype.

    >>> print(ta.to_sql(ta.grow({"x": [1, 2, 3]}, ["no", "yes", "yes"])))
    CASE
      WHEN `x` <= 1.5 THEN 'no'
      ELSE 'yes'
    END
    """
    require_tree(tree)
    if not isinstance(dialect, str) or dialect not in DIALECTS:
        raise ArgumentError(f"dialect is {dialect!r}. {suggest(dialect, DIALECTS)}")
    if not isinstance(duration_unit, str) or duration_unit not in UNIT_NAMES:
        cure = suggest(duration_unit, UNIT_NAMES)
        raise ArgumentError(f"duration_unit is {duration_unit!r}. {cure}")
    router = Router(tree.schema, DIALECTS[dialect])
    expression = nested_cases(tree, router)
    if any(isinstance(node, Fork) and "spread" in router.routes(node) for node in walk(tree)):
        expression = f"COALESCE({expression},\n{weighted_sum(tree, router)})"
    return router.dialect.read_columns(expression, router.columns(), duration_unit)
