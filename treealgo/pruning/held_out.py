"""Drawing rows to keep out of growth, and judging a tree's answers by them."""

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats, Ints, spans
from treealgo.contracts import LeafModel, Pruner
from treealgo.contracts.pruner import lacks_a_loss
from treealgo.contracts.recipes import unknown_algorithm
from treealgo.data.sample import Sample
from treealgo.engine.values import row_losses
from treealgo.leaf_models import majority, mean
from treealgo.leaf_models.choosing import judge_of
from treealgo.leaf_models.losses import ClassLoss, losses_by_class
from treealgo.model.targets import by_target
from treealgo.model.tree import Tree, node_arrays
from treealgo.prediction.answers import as_values
from treealgo.prediction.sending import Ends
from treealgo.pruning.risks import require_classes


def choose_judge(
    tree: Tree, leaf: LeafModel | None, loss: ClassLoss | None, pruner: Pruner
) -> LeafModel:
    """The model whose loss judges held-out rows. A `loss` that is named replaces the `leaf`'s."""
    output = tree.schema.output
    if loss is not None:
        require_classes(tree, loss)
        return majority(loss=loss)
    if leaf is None:
        if output.model:
            raise unknown_algorithm(tree)
        return majority() if tree.classes else mean()
    if (judge := judge_of(leaf, output)) is None:
        raise lacks_a_loss(repr(pruner), leaf._name)
    return judge


class HeldOut:
    """The rows of a sample, ready to be judged under any answers of one tree."""

    def __init__(self, sample: Sample, tree: Tree, judge: LeafModel) -> None:
        self.sample = evolve(sample, schema=evolve(sample.schema, output=tree.schema.output))
        self.judge = judge
        self.root_stats = root_stats(tree)

    def losses(self, row: Ints, answers: Floats, given: Ints) -> Floats:
        """The loss of each `row` at a weight of 1, under the one of the `answers` it is `given`."""
        schema = self.sample.schema
        y = self.sample.y[row]
        if type(self.judge) is majority and y.ndim == 1:  # A shortcut: rows of a class lose alike.
            by_class = losses_by_class(self.judge._loss, answers, schema.targets, schema.costs)
            losses: Floats = by_class[given, y]
        else:
            values = as_values(schema, answers)
            losses = row_losses(self.judge, self.sample, row, values, given, self.root_stats)
        if (factors := schema.costs.prior_factors) is not None:
            losses *= np.take(factors, y)
        return losses


def root_stats(tree: Tree) -> Floats:
    """The criterion's sums over the training rows, which a loss may read."""
    return np.asarray(node_arrays(tree).stats[0], float)


def visits(ends: Ends, nodes: Ints) -> tuple[Ints, Ints]:
    """An entry for each piece at each of these nodes that it passes: the piece, and the node."""
    begin, end = ends.through(nodes)
    return spans(begin, end), nodes.repeat(end - begin)


def turns(sample: Sample, seed: int) -> Ints:
    """Each row's turn in a random order that takes the classes one after another."""
    order = sample.shuffled(seed)
    if sample.schema.classes:
        order = order[np.lexsort(by_target(sample.y[order])[::-1])]
    return order.argsort()
