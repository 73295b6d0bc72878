"""`predict`, `evaluate`, `show` and `explain`: the commands that read what `grow` saved."""

from typing import Annotated, Any

import numpy as np
from typer import Option

import treealgo as ta
from treealgo.cli import options
from treealgo.cli.advice import advice_for_show, is_large_and_unpruned
from treealgo.cli.evaluation import evaluation_text, judged_side, own_judge
from treealgo.cli.notation import Notation
from treealgo.cli.reading.frames import Frame, find_all, read_like
from treealgo.cli.reading.summary import summary
from treealgo.cli.terminal import check_output, csv_text, emit, note
from treealgo.cli.trees import (
    class_text,
    features_needed,
    format_for,
    load,
    load_tree,
    read_rows,
    render,
    target_columns,
)
from treealgo.data.kinds import cell_at
from treealgo.errors import ArgumentError
from treealgo.model.forest import Forest
from treealgo.model.targets import by_target, output_names
from treealgo.prediction.answers import require_probabilities
from treealgo.wording.values import value_text


@options.reads_tables
def predict(
    tree: options.TreeFile,
    file: options.File,
    *,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for each class.")
    ] = False,
    nodes: Annotated[
        bool, Option("--nodes", help="Add the number of the node where each row ends.")
    ] = False,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Copy these from FILE, such as id,name.")
    ] = None,
    output: options.Output = None,
    notation: Notation,
) -> None:
    """Predict each row of a table, as CSV.

    A vector, or several targets, get a column for each entry or target.
    Node numbers are those that `explain --node` takes. A forest has a column of them for each tree.

    Example:
      treealgo predict tree.json penguins.csv --keep island --probabilities --nodes
    """
    check_output(output, file, tree)
    grown = load(tree, file)
    if probabilities:
        require_probabilities(grown, cure="Drop --probabilities.")
    frame = read_like(file, notation, grown.schema, only=features_needed(grown))
    kept = find_all(frame.sheet, keep or [])
    note(summary(frame))
    X = _features(frame)
    columns = [(name, frame.sheet.columns[name].to_pylist()) for name in kept]
    headings = [f"prediction({value_text(name)})" for name in output_names(grown.schema)]
    values = [each.tolist() for each in by_target(ta.predict(grown, X))]
    columns += zip(headings or ["prediction"], values, strict=True)
    if probabilities:
        shares = ta.predict_proba(grown, X).T.tolist()
        headings = [f"p({class_text(label)})" for label in grown.classes]
        columns += zip(headings, shares, strict=True)
    if nodes and isinstance(grown, Forest):
        ends = ta.apply(grown, X).T.tolist()
        columns += [(f"node({number})", each) for number, each in enumerate(ends)]
    elif nodes:
        columns.append(("node", ta.apply(grown, X).tolist()))
    emit(csv_text(zip(*([name, *cells] for name, cells in columns), strict=True)), output)


@options.reads_tables
def evaluate(
    tree: options.TreeFile,
    file: options.File,
    *,
    output: options.Output = None,
    target: options.OtherTarget = None,
    weights: options.Weights = None,
    notation: Notation,
) -> None:
    """Score a saved tree or forest on a table that holds the true values.

    Example:
      treealgo evaluate tree.json penguins.csv
    """
    check_output(output, file, tree)
    grown = load(tree, file)
    judge = own_judge(grown)
    frame = read_like(
        file,
        notation,
        grown.schema,
        targets=target_columns(grown, target),
        weights=weights,
        side=judged_side(grown, judge) if judge else (),
        only=features_needed(grown),
    )
    note(summary(frame))
    predicted = ta.predict(grown, _features(frame))
    emit(evaluation_text(grown, judge, frame, predicted), output)


@options.reads_tables
def show(
    tree: options.TreeFile,
    file: options.OptionalFile = None,
    *,
    format: options.Format = None,
    max_depth: Annotated[
        int | None, Option(min=0, metavar="N", help="Fold what is deeper, in text and pictures.")
    ] = None,
    dialect: options.Dialect = None,
    sql_output: options.SqlOutput = None,
    label: options.Label = None,
    output: options.Output = None,
    target: options.OtherTarget = None,
    weights: options.Weights = None,
    notation: Notation,
) -> None:
    """Write a saved tree as text, rules, code or a picture.

    Given the training rows as FILE, html also shows every feature's offer at each node.
    A forest can be written as a summary in text, as importances or as json.

    Example:
      treealgo show tree.json --format rules
      treealgo show tree.json --output tree.svg
    """
    check_output(output, file, tree)
    chosen = format or format_for(output)
    if file is not None and chosen != "html":
        raise ArgumentError(f"Only --format html reads a table. To write to {file}, pass --output.")
    grown = load(tree, file)
    if isinstance(grown, Forest):
        rows: dict[str, Any] = {"target": target, "weights": weights}  # To be refused, if given.
    else:
        rows = read_rows(grown, file, notation, target, weights)
    sql: dict[str, Any] = {"dialect": dialect, "sql_output": sql_output, "label": label}
    emit(render(grown, chosen, max_depth=max_depth, **sql, **rows), output)
    if max_depth is None and is_large_and_unpruned(grown, chosen):
        note(advice_for_show(grown))


@options.reads_tables
def explain(
    tree: options.TreeFile,
    file: options.OptionalFile = None,
    *,
    node: Annotated[
        int | None, Option(min=0, metavar="N", help="Explain this node. By default 0, the root.")
    ] = None,
    row: Annotated[
        int | None, Option(min=1, metavar="N", help="Explain this row of FILE, counted from 1.")
    ] = None,
    output: options.Output = None,
    target: options.OtherTarget = None,
    weights: options.Weights = None,
    notation: Notation,
) -> None:
    """Say why a node splits, or why a row gets its prediction.

    For a node, give the training rows as FILE to see what every feature offered.

    Example:
      treealgo explain tree.json penguins.csv --node 1
      treealgo explain tree.json penguins.csv --row 4
    """
    check_output(output, file, tree)
    grown = load_tree(tree, file, "explain")
    if row is None:
        if (node or 0) >= (size := sum(1 for _ in ta.walk(grown))):
            raise ArgumentError(f"--node is {node}, and the tree has the nodes 0 to {size - 1}.")
        rows = read_rows(grown, file, notation, target, weights)
        emit(str(ta.explain(grown, node=node or 0, **rows)), output)
        return
    if file is None or node is not None:
        raise ArgumentError("--row needs a table after the tree, and does not go with --node.")
    frame = read_like(file, notation, grown.schema, only=features_needed(grown))
    if row > len(frame.sheet):
        raise ArgumentError(f"--row is {row}, and {frame.sheet.source} has {len(frame.sheet)}.")
    note(f"{summary(frame)}\nExplaining {frame.sheet.place(row - 1)}.")
    cells = {name: parsed.cells for name, parsed in frame.columns.items()}
    values = {name: None if c.gaps()[row - 1] else cell_at(c, row - 1) for name, c in cells.items()}
    emit(str(ta.explain(grown, row=values)), output)


def _features(frame: Frame) -> Any:
    """A dict with no columns could not tell how many rows there are."""
    return frame.X or {"row": np.arange(len(frame.sheet))}
