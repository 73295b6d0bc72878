"""Saved trees and forests in, and out again in any format that can hold them."""

import inspect
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

import treealgo as ta
from treealgo.cli.forests import check_forest_format, forest_text
from treealgo.cli.notation import Notation
from treealgo.cli.reading.files import open_bytes, source_name
from treealgo.cli.reading.frames import Frame, read_like
from treealgo.cli.reading.summary import summary
from treealgo.cli.scores import importances_text
from treealgo.cli.terminal import emit, note
from treealgo.contracts.algorithm import side_columns
from treealgo.contracts.recipes import algorithm_of
from treealgo.errors import ArgumentError, FormatError, suggest
from treealgo.model.forest import Forest, trees_of, with_costs, with_trees
from treealgo.model.schema import Column, Name
from treealgo.model.targets import output_names, schema_of
from treealgo.model.tree import Tree, derived, features_read, relabelled
from treealgo.prediction.answers import require_probabilities
from treealgo.wording.values import value_text

_FORMAT_OF_ENDING = {".py": "python", ".mmd": "mermaid"} | {
    f".{name}": name for name in ("json", "sql", "svg", "html", "dot")
}


def load(path: Path, table: Path | None = None) -> Tree | Forest:
    """The saved tree or forest. `table` is the file that the command reads next."""
    if str(path) == str(table) == "-":
        raise ArgumentError("Standard input can hold the tree or the table, not both.")
    with open_bytes(path) as stream:
        try:
            model: Tree | Forest = ta.from_json(stream.read())
        except (FormatError, EOFError, zlib.error) as error:
            fault = str(error).partition(" Pass ")[0]  # That advice is for callers in Python.
            raise FormatError(
                f"{source_name(path)}: {fault} TREE is a file from `treealgo grow --save`."
            ) from error
    return model


def load_tree(path: Path, table: Path | None, command: str) -> Tree:
    """The same, for a command that has no meaning for a forest."""
    if isinstance(model := load(path, table), Forest):
        raise ArgumentError(
            f"{source_name(path)} holds a forest, and `{command}` needs a single tree. "
            "Grow one without --trees."
        )
    return model


def features_needed(model: Tree | Forest) -> frozenset[Name]:
    return frozenset().union(*(derived(tree, features_read) for tree in trees_of(model)))


def read_rows(
    tree: Tree, file: Path | None, notation: Notation, target: list[str] | None, weights: str | None
) -> dict[str, Any]:
    """`X`, `y` and `weights`, for the functions that take a tree together with its rows."""
    if file is None:
        if target or weights is not None:
            raise ArgumentError("--target and --weights need a table. Name it after the tree.")
        return {}
    algorithm = algorithm_of(tree)
    side = side_columns(algorithm) if algorithm else ()
    targets = target_columns(tree, target)
    frame = read_like(file, notation, tree.schema, targets=targets, weights=weights, side=side)
    note(summary(frame))
    return {"X": frame.X, "y": frame.target, "weights": weights}


def target_columns(model: Tree | Forest, given: list[str] | None) -> Sequence[Name]:
    """The column with the true values of each of the tree's targets, in their order."""
    own = [target.name for target in model.schema.targets]
    if not given or set(given) == set(own):
        return own
    if not len(set(given)) == len(given) == len(own):
        raise ArgumentError(
            f"The tree's targets are {own!r:.200}. Give --target once for each, in that order."
        )
    return given


def with_spellings(model: Tree | Forest, frame: Frame) -> Tree | Forest:
    """The model, knowing how the columns that it was grown from were written."""

    def spelt(column: Column) -> Column:
        return evolve(column, spelling=frame.columns[column.name].spelling)

    old = model.schema
    features = tuple(map(spelt, old.features))
    targets = list(map(spelt, old.targets))
    new = schema_of(features, targets, costs=old.costs, left_out=old.left_out, output=old.output)
    trees = [
        relabelled(tree, schema=with_costs(new, tree.schema.costs)) for tree in trees_of(model)
    ]
    return with_trees(model, trees)


def format_for(output: Path | None) -> str:
    """The format that the name of a file promises."""
    return _FORMAT_OF_ENDING.get(output.suffix.lower(), "text") if output else "text"


def deliver(
    model: Tree | Forest,
    format: str,
    output: Path | None,
    save: Path | None,
    training: Frame | None = None,
    **options: Any,
) -> None:
    """Save first: a closed pipe, or a format that cannot hold the tree, must not lose it."""
    if save is not None:
        emit(ta.to_json(model), save)
    if str(save) != "-":
        emit(render(model, format, training, **options), output)
        if save is not None:
            note(f"Saved the {type(model).__name__.lower()} to {save}.")


def render(model: Tree | Forest, format: str, training: Frame | None = None, **options: Any) -> str:
    """The model in a format. Options that are `None` keep their defaults."""
    if isinstance(model, Forest):
        check_forest_format(format, **options)
        if format == "text":
            return forest_text(model, training)
    others: dict[str, Any] = {"rules": ta.rules, "importances": importances_text, "sql": _sql}
    write = others.get(format) or getattr(ta, f"to_{format}")
    options = {name: value for name, value in options.items() if value is not None}
    if strays := options.keys() - inspect.signature(write).parameters.keys():
        stray = min(strays)
        cure = " Add --format sql." * (stray in inspect.signature(_sql).parameters)
        raise ArgumentError(f"--{stray.replace('_', '-')} does not apply to {format} output.{cure}")
    return str(write(model, **options))


def class_text(label: Any) -> str:
    """With several targets, a class is a pair of a target and a label."""
    return f"{label[0]}={label[1]}" if isinstance(label, tuple) else str(label)


def _sql(
    tree: Tree, dialect: Any = "sqlite", sql_output: Any = "prediction", label: str | None = None
) -> str:
    """`to_sql`, given the options as the command line has them."""
    names: Sequence[Any] = ()
    if sql_output == "probability":
        require_probabilities(tree, cure="Drop --sql-output.")
        names = tree.classes
    elif sql_output == "prediction":
        names = output_names(tree.schema)
    if not names and label is not None:
        raise ArgumentError(
            f"The tree has one {sql_output} for a row. Drop --label, or to name a class, "
            "give --sql-output probability."
        )
    named = _name_written_as(label, names) if names else None
    return ta.to_sql(tree, dialect, output=sql_output, label=named)


def _name_written_as(text: str | None, names: Sequence[Any]) -> Any:
    """Classes and the names of entries may be numbers or times, and an option is always text."""
    choices = [class_text(name) if isinstance(name, tuple) else name for name in names]
    if text is None:
        raise ArgumentError(
            "The tree gives several values for a row, and an SQL expression gives one. "
            f"Name it with --label. {suggest('', choices)}"
        )
    spellings = {spell(name): name for spell in (value_text, class_text) for name in names}
    if text not in spellings:
        raise ArgumentError(f"The tree predicts no {text!r:.80}. {suggest(text, choices)}")
    return spellings[text]
