"""Scoring the values of a tree or forest by a leaf model's loss."""

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats, Ints
from treealgo.contracts import LeafModel
from treealgo.data.sample import Sample
from treealgo.engine.values import row_losses
from treealgo.errors import PolicyError
from treealgo.model.forest import Forest, trees_of
from treealgo.model.schema import plain_output
from treealgo.model.tree import Tree
from treealgo.pruning.held_out import root_stats
from treealgo.rounding import TIE


def losses_of(
    model: Tree | Forest, judge: LeafModel, sample: Sample, values: Floats, given: Ints
) -> Floats:
    """The loss of each row of a sample, under the one of the `values` that it is `given`."""
    rows = evolve(sample, schema=model.schema)
    # A forest's trees drew their rows, so the mean of their roots stands for the training set.
    root = np.mean([root_stats(tree) for tree in trees_of(model)], axis=0)
    return row_losses(judge, rows, np.arange(len(rows)), values, given, root)


def estimates_the_target(
    model: Tree | Forest, judge: LeafModel, sample: Sample, losses: Floats
) -> bool:
    """Labels do, and so do numbers whose loss is nothing where they equal the target.

    That is nothing beside some usual `losses`. Only then do accuracy or RMSE mean anything.
    """
    schema = model.schema
    if schema.output != plain_output(schema.targets):
        return False
    if schema.classes:
        return True
    try:
        if_exact = losses_of(model, judge, sample, sample.y, np.arange(len(sample)))
    except PolicyError:  # The target is no value that this loss can take.
        return False
    return bool(np.abs(if_exact).max() <= TIE * np.abs(losses).max())
