"""`compare`, and the cross-validation that `grow` shares with it."""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from treealgo.cli import options
from treealgo.cli.forests import forest_options, forest_to_race
from treealgo.cli.notation import Notation
from treealgo.cli.reading.frames import Frame, read_training
from treealgo.cli.reading.summary import summary
from treealgo.cli.scores import comparison_text
from treealgo.cli.terminal import check_output, csv_text, emit, note, progress_bar
from treealgo.contracts import Algorithm
from treealgo.contracts.algorithm import side_columns
from treealgo.errors import ArgumentError

if TYPE_CHECKING:
    from treealgo.study import Study
    from treealgo.study.contestants import Contestant

_CLASSICS = ["id3", "c45", "cart"]


@options.reads_tables
def compare(
    files: options.Files,
    *,
    target: Annotated[
        list[str], Option(metavar="COLUMN", help="What to predict: once, or once for each file.")
    ],
    algorithm: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Repeat it for each. By default, id3, c45 and cart."),
    ] = None,
    trees: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Also race a forest of so many trees of each algorithm."),
    ] = None,
    features: options.Features = None,
    metric: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Another score, such as neg_log_loss or f1_macro: any scorer of scikit-learn. "
            "Repeat it for each. The first decides the ranks.",
        ),
    ] = None,
    folds: Annotated[int, Option(min=2, metavar="N", help="Folds of cross-validation.")] = 10,
    repeats: Annotated[int, Option(min=1, metavar="N", help="Times to draw the folds.")] = 1,
    seed: options.Seed = 0,
    format: Annotated[
        Literal["text", "csv", "svg"] | None,
        Option(
            "--format",
            help="Means and tests, a row for each fold, or the diagram of ranks. "
            "By default, text or as --output ends.",
        ),
    ] = None,
    output: options.Output = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    weights: options.Weights = None,
    notation: Notation,
) -> None:
    """Cross-validate algorithms on the same folds.

    With several files, it also ranks the algorithms, and tests their differences.

    Example:
      treealgo compare penguins.csv --target species \\
          --algorithm c45 --algorithm 'cart(criterion=entropy, stop=max_depth(3))'
    """
    check_output(output, *files)
    if len(target) not in (1, len(files)):
        raise ArgumentError("Give --target once, or once for each file and in their order.")
    algorithms = {name: Algorithm.of(name) for name in algorithm or _CLASSICS}
    contestants: dict[str, Contestant] = dict(algorithms)
    if forest := forest_options(trees, features):
        for name, each in algorithms.items():
            contestants[f"forest of {name}"] = forest_to_race(each, **forest)
    form = format or (output.suffix.lower()[1:] if output else "text")
    if form == "svg" and min(len(contestants), len(files)) < 2:
        raise ArgumentError("A diagram needs at least two algorithms and two files. Give more.")
    chosen = list(algorithms.values())
    frames = {}
    for file, column in zip(files, target * len(files), strict=False):
        frame = read_for(chosen, file, notation, column, ignore, categorical, weights)
        note(summary(frame))
        frames[frame.sheet.source + f" ({column})" * (files.count(file) > 1)] = frame
    study = cross_validate(
        contestants, frames, folds=folds, repeats=repeats, seed=seed, metrics=metric
    )
    for failure in study.failures.itertuples():
        note(f"Error: {failure.algorithm!s} failed on {failure.dataset!s}. {failure.error!s}")
    if form == "csv":
        table = study.table.astype(object).where(study.table.notna(), None)
        emit(csv_text([table.columns, *table.itertuples(index=False)]), output)
    elif form == "svg":
        study.diagram().savefig(picture := io.StringIO(), format="svg")
        emit(picture.getvalue(), output)
    else:
        emit(comparison_text(study, metric or []), output)
    if len(study.failures):
        raise Exit(1)


def read_for(
    algorithms: list[Algorithm],
    file: Path,
    notation: Notation,
    target: str,
    ignore: list[str] | None,
    categorical: list[str] | None,
    weights: str | None,
) -> Frame:
    """A table whose target suits the first algorithm's task."""
    return read_training(
        file,
        notation,
        target,
        regression=algorithms[0].criterion.statistic.task == "regression",
        ignore=ignore or (),
        categorical=categorical or (),
        weights=weights,
        side=[name for algorithm in algorithms for name in side_columns(algorithm)],
    )


def cross_validate(
    contestants: Mapping[str, "Contestant"],
    frames: Mapping[str, Frame],
    *,
    folds: int,
    seed: int,
    repeats: int = 1,
    metrics: list[str] | None = None,
) -> "Study":
    from treealgo import study

    datasets = {
        name: study.Dataset(frame.X, frame.target, weights=frame.weights, kinds=frame.kinds)
        for name, frame in frames.items()
    }
    with progress_bar("Cross-validating") as show, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* failed on ")  # The commands report it as an error.
        return study.compare(
            contestants,
            datasets,
            metrics=metrics,
            folds=folds,
            repeats=repeats,
            seed=seed,
            progress=(lambda done, total: show(done / total)) if show else False,
        )
