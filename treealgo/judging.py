"""Scoring a tree's values by a leaf model's loss. Studies and the command line both do."""

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats, Ints
from treealgo.contracts import LeafModel
from treealgo.data.sample import Sample
from treealgo.engine.values import row_losses
from treealgo.errors import PolicyError
from treealgo.model.schema import plain_output
from treealgo.model.tree import Tree
from treealgo.pruning.held_out import root_stats
from treealgo.rounding import TIE


def losses_of(tree: Tree, judge: LeafModel, sample: Sample, values: Floats, given: Ints) -> Floats:
    """The loss of each row of a sample, under the one of the `values` that it is `given`."""
    rows = evolve(sample, schema=tree.schema)
    return row_losses(judge, rows, np.arange(len(rows)), values, given, root_stats(tree))


def estimates_the_target(tree: Tree, judge: LeafModel, sample: Sample, losses: Floats) -> bool:
    """Labels do, and so do numbers whose loss is nothing where they equal the target.

    That is nothing beside some usual `losses`. Only then do accuracy or RMSE mean anything.
    """
    schema = tree.schema
    if schema.output != plain_output(schema.targets):
        return False
    if schema.classes:
        return True
    try:
        if_exact = losses_of(tree, judge, sample, sample.y, np.arange(len(sample)))
    except PolicyError:  # The target is no value that this loss can take.
        return False
    return bool(np.abs(if_exact).max() <= TIE * np.abs(losses).max())
