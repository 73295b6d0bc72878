"""Trees as SQL expressions."""

from typing import Literal

from treealgo.errors import ArgumentError, suggest
from treealgo.formats.sql.cases import nested_cases
from treealgo.formats.sql.dialects import DIALECTS
from treealgo.formats.sql.routes import Router
from treealgo.formats.sql.sqlite_times import UNIT_NAMES, Unit
from treealgo.formats.sql.weighted_sum import weighted_sum
from treealgo.model.nodes import Fork
from treealgo.model.schema import Schema, Value
from treealgo.model.targets import output_names
from treealgo.model.tree import Tree, require_tree, walk

__all__ = ["to_sql"]


def to_sql(
    tree: Tree,
    dialect: Literal["sqlite", "duckdb", "postgres"] = "sqlite",
    *,
    label: Value | None = None,
    duration_unit: Unit = "us",
) -> str:
    """Write a tree as one SQL expression, which gives each row what `predict` gives it.

    Use it as `SELECT <expression> FROM <table>`. A tree that the engine could not read raises
    `FormatError`; docs/deploying.md states the limits.

    - `tree`: the tree to write. The table needs the columns that it tests, under their names.
    - `dialect`: the engine that will run the expression.
    - `label`: for a tree that predicts a vector or several targets, the name of the entry or of
      the target to give. The names of a vector's entries are in `tree.schema.output.names`.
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
    position = _position_of(label, tree.schema)
    router = Router(tree.schema, DIALECTS[dialect])
    expression = nested_cases(tree, position, router)
    if any(isinstance(node, Fork) and "spread" in router.routes(node) for node in walk(tree)):
        expression = f"COALESCE({expression},\n{weighted_sum(tree, position, router)})"
    return router.dialect.read_columns(expression, router.columns(), duration_unit)


def _position_of(label: Value | None, schema: Schema) -> int:
    """Which of a row's values the label names. A tree that predicts just one takes no label."""
    names = output_names(schema)
    if label is None and not names:
        return 0
    if not names:
        raise ArgumentError(f"label is {label!r:.80}, and the tree predicts one value. Drop label.")
    if label is None:
        raise ArgumentError(
            "The tree predicts several values for a row, and an SQL expression gives one. "
            f"Name it with label=. {suggest('', names)}"
        )
    if label not in names:
        raise ArgumentError(f"The tree predicts no {label!r:.80}. {suggest(label, names)}")
    return names.index(label)
