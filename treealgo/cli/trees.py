"""Saved trees in, and trees out in any format."""

import inspect
import zlib
from pathlib import Path
from typing import Any

from attrs import evolve

import treealgo as ta
from treealgo.cli.notation import Notation
from treealgo.cli.reading.files import open_bytes, source_name
from treealgo.cli.reading.frames import Frame, read_like
from treealgo.cli.reading.summary import summary
from treealgo.cli.terminal import emit, note
from treealgo.contracts.algorithm import side_columns
from treealgo.contracts.recipes import algorithm_of
from treealgo.errors import ArgumentError, FormatError
from treealgo.model.schema import Column
from treealgo.model.tree import Tree
from treealgo.wording.aligning import aligned
from treealgo.wording.values import name_text

_FORMAT_OF_ENDING = {".py": "python", ".mmd": "mermaid"} | {
    f".{name}": name for name in ("json", "sql", "svg", "html", "dot")
}


def load(path: Path, table: Path | None = None) -> Tree:
    """The saved tree. `table` is the file that the command reads next."""
    if str(path) == str(table) == "-":
        raise ArgumentError("Standard input can hold the tree or the table, not both.")
    with open_bytes(path) as stream:
        try:
            tree: Tree = ta.from_json(stream.read())
        except (FormatError, EOFError, zlib.error) as error:
            fault = str(error).partition(" Pass ")[0]  # That advice is for callers in Python.
            raise FormatError(
                f"{source_name(path)}: {fault} TREE is a file from `treealgo grow --save`."
            ) from error
    return tree


def read_rows(
    tree: Tree, file: Path | None, notation: Notation, target: str | None, weights: str | None
) -> dict[str, Any]:
    """`X`, `y` and `weights`, for the functions that take a tree together with its rows."""
    if file is None:
        if target is not None or weights is not None:
            raise ArgumentError("--target and --weights need a table. Name it after the tree.")
        return {}
    algorithm = algorithm_of(tree)
    side = side_columns(algorithm) if algorithm else ()
    name = target or tree.schema.target.name
    frame = read_like(file, notation, tree.schema, target=name, weights=weights, side=side)
    note(summary(frame))
    return {"X": frame.X, "y": name, "weights": weights}


def with_spellings(tree: Tree, frame: Frame) -> Tree:
    """The tree, knowing how the columns that it was grown from were written."""

    def spelt(column: Column) -> Column:
        return evolve(column, spelling=frame.columns[column.name].spelling)

    features = tuple(map(spelt, tree.schema.features))
    schema = evolve(tree.schema, features=features, target=spelt(tree.schema.target))
    return evolve(tree, schema=schema)


def format_for(output: Path | None) -> str:
    """The format that the name of a file promises."""
    return _FORMAT_OF_ENDING.get(output.suffix.lower(), "text") if output else "text"


def deliver(
    tree: Tree, format: str, output: Path | None, save: Path | None, dialect: str | None
) -> None:
    """Save first: a closed pipe, or a format that cannot hold the tree, must not lose it."""
    if save is not None:
        emit(ta.to_json(tree), save)
    if str(save) != "-":
        emit(render(tree, format, dialect=dialect), output)
        if save is not None:
            note(f"Saved the tree to {save}.")


def render(tree: Tree, format: str, **options: Any) -> str:
    """The tree in a format. Options that are `None` keep their defaults."""
    write = {"rules": ta.rules, "importances": _importances}.get(format)
    write = write or getattr(ta, f"to_{format}")
    options = {name: value for name, value in options.items() if value is not None}
    if strays := options.keys() - inspect.signature(write).parameters.keys():
        raise ArgumentError(f"--{min(strays).replace('_', '-')} does not apply to {format} output.")
    return str(write(tree, **options))


def _importances(tree: Tree) -> str:
    shares = ta.importances(tree).items()
    return aligned([[name_text(name), f"{share:.4f}"] for name, share in shares])
