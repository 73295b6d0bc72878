"""How well a tree or a forest does on a table, by the measures that suit what it predicts."""

import numpy as np
from attrs import evolve

from treealgo.arrays import Array, Floats
from treealgo.cli.reading.frames import Frame
from treealgo.cli.scores import classification_text, scores_text, titled
from treealgo.cli.terminal import note
from treealgo.contracts import LeafModel
from treealgo.contracts.algorithm import side_columns
from treealgo.data.cells import Cells, decode
from treealgo.data.kinds import conform
from treealgo.data.matching import read_sample_like
from treealgo.errors import ArgumentError, TreeAlgoError
from treealgo.judging import estimates_the_target, losses_of
from treealgo.leaf_models import mean, median
from treealgo.leaf_models.choosing import judge_of, leaf_of
from treealgo.model.forest import Forest
from treealgo.model.schema import Column, Costs, Name
from treealgo.model.targets import by_target
from treealgo.model.tree import Tree
from treealgo.prediction.scores import regression_scores


def own_judge(model: Tree | Forest) -> LeafModel | None:
    """The leaf model whose loss must be reported, or `None` if accuracy, RMSE or MAE tells it."""
    output = model.schema.output
    if output.kind == "class" or not output.model:
        return None
    try:
        leaf = leaf_of(model.algorithm) if model.algorithm else LeafModel.of(output.model)
    except TreeAlgoError as error:
        raise ArgumentError(
            f"Only the loss of its leaf model {output.model} can score this tree, and that is not "
            "installed. Install its plugin, or score the output of `treealgo predict` yourself."
        ) from error
    if (judge := judge_of(leaf, output)) is None:
        raise ArgumentError(
            f"Only a loss can score this tree, and its leaf model {output.model} has none. "
            "Give it one, or score the output of `treealgo predict` yourself."
        )
    return None if judge in (mean(), median()) else judge


def judged_side(model: Tree | Forest, judge: LeafModel) -> tuple[Name, ...]:
    """The side columns that the tree's loss may read."""
    return side_columns(model.algorithm) if model.algorithm else judge.side


def evaluation_text(
    model: Tree | Forest, judge: LeafModel | None, frame: Frame, predicted: Array
) -> str:
    """The mean loss by any `judge`, and then each target's scores if the tree estimates it."""
    if judge is None:
        return _of_targets(model, frame, predicted)
    losses, is_estimate = _losses(model, judge, frame, predicted)
    loss = scores_text({"loss": np.average(losses, weights=frame.row_weights())})
    return f"{loss}\n\n{_of_targets(model, frame, predicted)}" if is_estimate else loss


def _losses(
    model: Tree | Forest, judge: LeafModel, frame: Frame, predicted: Floats
) -> tuple[Floats, bool]:
    """Each row's loss, and whether the tree estimates the target, so that a hit costs nothing."""
    schema = model.schema
    # Without costs, no class weight drops a row.
    bare = evolve(schema, features=(), costs=Costs())
    sample = read_sample_like(bare, frame.X, frame.target, side=judged_side(model, judge))
    losses = losses_of(model, judge, sample, predicted, np.arange(len(sample)))
    return losses, estimates_the_target(model, judge, sample, losses)


def _of_targets(model: Tree | Forest, frame: Frame, predicted: Array) -> str:
    columns = zip(model.schema.targets, frame.targets, by_target(predicted), strict=True)
    texts = {
        target.name: _of_target(target, frame.columns[name].cells, own, frame.row_weights())
        for target, name, own in columns
    }
    return titled(texts)


def _of_target(target: Column, actual: Cells, predicted: Array, weights: Floats) -> str:
    if not target.levels:
        numbers = conform(actual, target).values.astype(float)
        return scores_text(regression_scores(numbers, predicted, weights))
    # Classes that the tree has never seen come last, and count as mistakes.
    position = {label: number for number, label in enumerate(target.levels)}
    truths, guesses = (
        np.array([position.setdefault(label, len(position)) for label in labels])
        for labels in (decode(actual.column, actual.values), predicted.tolist())
    )
    if unseen := list(position)[len(target.levels) :]:
        note(f"Warning: The tree has no class {unseen[0]!r:.60}. Such rows count as mistakes.")
    return classification_text(list(position), truths, guesses, weights)
