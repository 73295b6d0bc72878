"""`grow` and `prune`: the commands that make trees and forests."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from typer import Option

import treealgo as ta
from treealgo.cli import options
from treealgo.cli.advice import advice_for_grow, is_large_and_unpruned
from treealgo.cli.forests import check_forest_format, forest_options, forest_to_race
from treealgo.cli.notation import Notation
from treealgo.cli.reading.frames import read_training
from treealgo.cli.reading.summary import summary
from treealgo.cli.scores import cross_validation_text
from treealgo.cli.studies import cross_validate
from treealgo.cli.terminal import check_output, emit, note, progress_bar
from treealgo.cli.trees import deliver, format_for, load_tree, read_rows, with_spellings
from treealgo.cli.variants import variant
from treealgo.contracts import Pruner
from treealgo.contracts.algorithm import side_columns
from treealgo.errors import ArgumentError
from treealgo.model.tree import leaf_count
from treealgo.wording.values import leaves_text


@options.reads_tables
def grow(
    file: options.File,
    *,
    target: options.Target,
    algorithm: Annotated[
        str, Option(metavar="NAME", help="Such as id3, cart, rpart or 'c45(confidence=0.1)'.")
    ] = "cart",
    criterion: Annotated[
        str | None, Option(metavar="NAME", help="Replace the criterion, as by squared_error.")
    ] = None,
    leaf: Annotated[
        str | None,
        Option(metavar="NAME", help="Replace what nodes predict, as by laplace or median."),
    ] = None,
    stop: Annotated[
        list[str] | None,
        Option(metavar="RULE", help="Add a rule, such as 'max_depth(3) | min_leaf_size(5)'."),
    ] = None,
    prune: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Replace the pruning; repeat it for more. none is unpruned."),
    ] = None,
    trees: Annotated[
        int | None, Option(min=1, metavar="N", help="Grow a random forest of so many trees.")
    ] = None,
    features: options.Features = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help="Also print scores from cross-validation.")
    ] = None,
    seed: options.Seed = 0,
    format: options.Format = None,
    dialect: options.Dialect = None,
    sql_output: options.SqlOutput = None,
    label: options.Label = None,
    output: options.Output = None,
    save: options.Save = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    weights: options.Weights = None,
    notation: Notation,
) -> None:
    """Grow a tree from a table, and print it.

    With --trees, grow a forest, and print its size, out-of-bag scores and main features.
    `treealgo plugins` lists the names of algorithms, criteria and the other policies.

    Example:
      treealgo grow penguins.csv --target species
      treealgo grow penguins.csv --target species --stop 'max_depth(3)' --save tree.json
      treealgo grow penguins.csv --target species --trees 100 --save forest.json
    """
    check_output(save, file)
    check_output(output, file, save)
    chosen = variant(algorithm, criterion, leaf, stop or [], prune)
    form = format or format_for(output)
    sql: dict[str, Any] = {"dialect": dialect, "sql_output": sql_output, "label": label}
    if forest := forest_options(trees, features):
        check_forest_format(form, **sql)
    frame = read_training(
        file,
        notation,
        target,
        regression=chosen.criterion.statistic.task == "regression",
        ignore=ignore or (),
        categorical=categorical or (),
        weights=weights,
        side=side_columns(chosen),
    )
    note(summary(frame))
    grow_model: Callable[..., Any] = (
        partial(ta.grow_forest, **forest, seed=seed) if forest else ta.grow
    )
    with progress_bar("Growing") as show:
        model = grow_model(
            frame.X,
            frame.target,
            chosen,
            weights=frame.weights,
            kinds=frame.kinds,
            progress=(lambda now: show(now.settled)) if show else None,
        )
    deliver(with_spellings(model, frame), form, output, save, frame, **sql)
    if folds is not None:
        source = frame.sheet.source
        contestant = forest_to_race(chosen, **forest) if forest else chosen
        study = cross_validate({algorithm: contestant}, {source: frame}, folds=folds, seed=seed)
        text = cross_validation_text(study, algorithm, source)
        # What a program will read must stay whole.
        is_prose = format in (None, "text", "rules", "importances") or output is not None
        (emit if is_prose and "-" not in (str(save), str(output)) else note)(f"\n{text}")
    if is_large_and_unpruned(model, form):
        note(advice_for_grow(model, is_scored=folds is not None))


@options.reads_tables
def prune(
    tree: options.TreeFile,
    file: options.OptionalFile = None,
    *,
    prune: Annotated[
        list[str],
        Option(metavar="NAME", help="Such as 'cost_complexity(0.01)'; repeat it for more."),
    ],
    format: options.Format = None,
    dialect: options.Dialect = None,
    sql_output: options.SqlOutput = None,
    label: options.Label = None,
    output: options.Output = None,
    save: options.Save = None,
    target: options.OtherTarget = None,
    weights: options.Weights = None,
    notation: Notation,
) -> None:
    """Prune a saved tree, and print it.

    Some pruners need FILE: reduced_error wants held-out rows, and the others the training rows.

    Example:
      treealgo prune tree.json --prune 'cost_complexity(0.02)' --save smaller.json
    """
    check_output(save, file, tree)
    check_output(output, file, tree, save)
    grown = load_tree(tree, file, "prune")
    pruners = [Pruner.of(each) for each in prune]
    for pruner in pruners:
        if pruner.needs_rows and file is None:
            raise ArgumentError(f"{pruner!r} needs rows. Name their file after the tree's.")
    pruned = ta.prune(grown, pruners, **read_rows(grown, file, notation, target, weights))
    note(f"Pruning kept {leaf_count(pruned)} of {leaves_text(leaf_count(grown))}.")
    sql: dict[str, Any] = {"dialect": dialect, "sql_output": sql_output, "label": label}
    deliver(pruned, format or format_for(output), output, save, **sql)
