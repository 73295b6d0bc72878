"""Trees as SQL expressions."""

from collections.abc import Collection
from typing import Any, Literal

from treealgo.errors import ArgumentError, suggest
from treealgo.formats.sql.dialects import DIALECTS
from treealgo.formats.sql.outputs import OUTPUTS
from treealgo.formats.sql.routes import Router
from treealgo.formats.sql.sqlite_times import UNIT_NAMES, Unit
from treealgo.model.tree import Tree, require_tree

__all__ = ["to_sql"]


def to_sql(
    tree: Tree,
    dialect: Literal["sqlite", "duckdb", "postgres"] = "sqlite",
    *,
    output: Literal["prediction", "probability", "node"] = "prediction",
    label: Any = None,
    duration_unit: Unit = "us",
) -> str:
    """Write a tree as one SQL expression, which gives a row's prediction, probability or node.

    Use it as `SELECT <expression> FROM <table>`. A tree that the engine could not read raises
    `FormatError`; docs/deploying.md states the limits.

    - `tree`: the tree to write. The table needs the columns that it tests, under their names.
    - `dialect`: the engine that will run the expression.
    - `output`: "prediction" for what `predict` gives, "probability" for one column of
      `predict_proba`, or "node" for the number that `apply` gives.
    - `label`: which value to give, where there are several. For a probability it is one of
      `tree.classes`. For a prediction it is the name of one of several targets, or of a vector's
      entry, as in `tree.schema.output.names`.
    - `duration_unit`: what a number counts in SQLite, which has no type for durations: "s", "ms",
      "us" or "ns". `DataFrame.to_sql` writes the unit of the column's dtype.

    >>> tree = ta.grow({"x": [1, 1, 2]}, ["no", "yes", "no"])
    >>> print(ta.to_sql(tree, "duckdb", output="probability", label="yes"))
    CASE
      WHEN ... <= 1.5e0 OR ... IS NULL THEN 0.5e0
      ELSE 0.0e0
    END
    """
    require_tree(tree)
    _require_choice("dialect", dialect, DIALECTS)
    _require_choice("output", output, OUTPUTS)
    _require_choice("duration_unit", duration_unit, UNIT_NAMES)
    router = Router(tree.schema, DIALECTS[dialect])
    expression = OUTPUTS[output](tree, label, router)
    return router.dialect.read_columns(expression, router.columns(), duration_unit)


def _require_choice(argument: str, given: object, choices: Collection[str]) -> None:
    if not isinstance(given, str) or given not in choices:
        raise ArgumentError(f"{argument} is {given!r}. {suggest(given, choices)}")
