"""The names of the values that a tree predicts for a row, where there are several."""

from treealgo.model.schema import Schema, Value


def output_names(schema: Schema) -> tuple[Value, ...]:
    """A name for each column that `predict` gives, or none if its array has only one axis."""
    if schema.output.kind == "class" and len(schema.targets) > 1:
        return tuple(target.name for target in schema.targets)
    return schema.output.names
