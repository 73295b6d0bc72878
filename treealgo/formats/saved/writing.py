"""A tree or a forest as lists, dicts and plain values."""

from typing import Any

from treealgo.contracts.recipes import recipe_to_save
from treealgo.formats.saved.parts import with_seed, without_seed, write_value
from treealgo.model.conditions import Groups, Intervals, Presence, Surrogate, Test, Threshold
from treealgo.model.forest import Forest, saved_forest_schema
from treealgo.model.nodes import AnyNode, Leaf
from treealgo.model.schema import Column, Schema, plain_output
from treealgo.model.tree import Tree, child_numbers, require_tree, saved_schema, walk


def write_tree(tree: Tree) -> dict[str, Any]:
    require_tree(tree)
    return {"recipe": recipe_to_save(tree), **_schema(saved_schema(tree)), **_own(tree)}


def write_forest(forest: Forest) -> dict[str, Any]:
    bagging = forest.bagging
    seeds = bagging.seeds if bagging else [None] * len(forest.trees)
    recipes = [recipe_to_save(tree) for tree in forest.trees]
    shared = without_seed(recipes[0], seeds[0])
    trees = []
    for tree, recipe, seed in zip(forest.trees, recipes, seeds, strict=True):
        # A seed stands with its tree, so that no edit of the list can pair it with another.
        members: dict[str, Any] = {} if seed is None else {"seed": seed}
        if recipe != with_seed(shared, seed):
            members["recipe"] = recipe
        trees.append(members | _own(tree))
    draws = bagging and _members(bagging, "rows", "size", "replace", "unused", "checksum")
    schema = _schema(saved_forest_schema(forest))
    return {"recipe": shared, **schema, "bagging": draws, "trees": trees}


def _schema(schema: Schema) -> dict[str, Any]:
    return {
        "features": [_column(column) for column in schema.features],
        "left_out": list(schema.left_out),
        **_targets(schema),
    }


def _own(tree: Tree) -> dict[str, Any]:
    """What a tree does not share with the others of a forest."""
    costs = tree.schema.costs
    return {
        "costs": _members(costs, "class_weights", "prior_factors", "loss", "case_weight"),
        "nodes": [_node(*pair) for pair in zip(walk(tree), child_numbers(tree), strict=True)],
    }


def _targets(schema: Schema) -> dict[str, Any]:
    columns = [_column(target) for target in schema.targets]
    members: dict[str, Any] = {"target": columns[0]} if len(columns) == 1 else {"targets": columns}
    if schema.output.model or schema.output != plain_output(schema.targets):
        members["output"] = _members(schema.output, "kind", "names", "model")
    return members


def _column(column: Column) -> dict[str, Any]:
    members = _members(column, "name", "kind", "levels", "utc")
    if column.withheld_order:
        members["withheld_order"] = list(column.withheld_order)
    if column.spelling is not None:
        members["spelling"] = _members(
            column.spelling, "missing", "decimal", "grouped", "units", "date_format", "first_year"
        )
    return members


def _node(node: AnyNode, children: list[int]) -> dict[str, Any]:
    summary = _members(node, "prediction", "rows", "weight", "counts", "risk", "impurity", "stats")
    if node.probabilities is not None:
        summary |= _members(node, "probabilities")
    if isinstance(node, Leaf):
        return {"reason": node.reason, **summary}
    return {
        "test": _test(node.test),
        "children": children,
        **_members(node, "missing", "unseen", "score"),
        "surrogates": [_surrogate(each) for each in node.surrogates],
        **summary,
    }


def _surrogate(surrogate: Surrogate) -> dict[str, Any]:
    return {
        "test": _test(surrogate.test),
        **_members(surrogate, "branches", "agreement", "adjusted"),
    }


def _test(test: Test) -> dict[str, Any]:
    match test:
        case Threshold():
            return {"type": "threshold", **_members(test, "feature", "comparison", "value")}
        case Intervals():
            return {"type": "intervals", **_members(test, "feature", "cuts")}
        case Groups():
            return {"type": "groups", **_members(test, "feature", "groups")}
        case Presence():
            return {"type": "presence", **_members(test, "feature")}


def _members(source: object, *names: str) -> dict[str, Any]:
    return {name: _plain(getattr(source, name)) for name in names}


def _plain(value: Any) -> Any:
    return [_plain(item) for item in value] if isinstance(value, tuple) else write_value(value)
