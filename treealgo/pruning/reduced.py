"""Reduced-error pruning."""

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Bools, Floats
from treealgo.contracts import Pruner, Training, number
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError
from treealgo.leaf_models.losses import ClassLoss
from treealgo.model.tree import Tree, derived
from treealgo.model.versions import Extensible
from treealgo.prediction.answers import answers
from treealgo.prediction.sending import Ends, send_down
from treealgo.pruning.cutting import cheapest, costs_no_more, cut_where, forks_upwards
from treealgo.pruning.held_out import HeldOut, choose_judge, turns, visits
from treealgo.pruning.risks import as_loss

# Nodes are judged together, in blocks that about this many rows pass.
_BLOCK_VISITS = 2**16


@frozen(kw_only=True, getstate_setstate=False)
class reduced_error(Pruner, Extensible):
    """From the leaves up, cut each fork that does not help on held-out rows (Quinlan, 1987).

    In an algorithm, it keeps a `share` of each class out of growth, drawn by `seed`. On a grown
    tree, it takes all the rows that it is given as held out. They are judged by the leaf model's
    loss, unless `loss` names one for classes: "brier", "log_loss" or "misclassification".

    >>> tree = ta.grow({"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"])
    >>> ta.prune(tree, ta.pruning.reduced_error(), {"x": [3]}, ["a"])
    <Tree for 'y': leaves=1, depth=0>
    """

    share: float = number(1 / 3, most=1)
    seed: int = number(0, whole=True, kw_only=True)
    loss: ClassLoss | None = field(default=None, converter=as_loss)

    needs_rows = True

    def __attrs_post_init__(self) -> None:
        if self.share in (0, 1):
            raise ArgumentError(
                f"reduced_error got share={self.share}. Give a number above 0 and below 1."
            )

    def reserve(self, sample: Sample) -> Bools | None:
        turn = turns(sample, self.seed)
        held: Bools = np.floor((turn + 1) * self.share) > np.floor(turn * self.share)
        return held if held.any() else None

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        assert training is not None
        sample = training.sample
        held = HeldOut(sample, tree, choose_judge(tree, training.leaf, self.loss, self))
        ends = send_down(tree, sample, weights=np.ones(len(sample)))
        if ends.divided:
            return cut_where(tree, _verdicts_on_blends(tree, held, ends), repr(self))
        return cheapest(tree, _risks_as_leaves(tree, held, ends), repr(self))


def _risks_as_leaves(tree: Tree, held: HeldOut, ends: Ends) -> Floats:
    """The loss of the rows that reach each node. If no row is divided, a subtree's add up."""
    answer = derived(tree, answers)
    nodes = np.arange(len(answer))
    begin, end = ends.through(nodes)
    block = (end - begin).cumsum() // _BLOCK_VISITS
    risks = np.zeros(len(nodes))
    for some in np.split(nodes, np.flatnonzero(np.diff(block)) + 1):
        piece, node = visits(ends, some)
        row = ends.row[piece]
        losses = held.sample.weights[row] * held.losses(row, answer, node)
        risks[some] = np.bincount(node - some[0], losses, len(some))
    return risks


def _verdicts_on_blends(tree: Tree, held: HeldOut, ends: Ends) -> Bools:
    """A row's answer blends those of its pieces, so a cut is judged by the whole of each row."""
    answer = derived(tree, answers)
    weights = held.sample.weights
    every_row = np.arange(len(weights))
    # `given` by piece, and `blend` and `loss` by row, follow the tree as it is cut.
    given = ends.weight[:, None] * answer[ends.node_of_piece]
    blend = np.zeros((len(weights), answer.shape[1]))
    np.add.at(blend, ends.row, given)
    loss = held.losses(every_row, blend, every_row)
    forks = np.array(forks_upwards(tree), np.int64)
    verdicts = np.zeros(len(answer), bool)
    for fork, begin, end in zip(forks, *ends.through(forks), strict=True):
        rows, position = np.unique(ends.row[begin:end], return_inverse=True)
        instead = ends.weight[begin:end, None] * answer[fork]
        mixed = blend[rows]
        np.add.at(mixed, position, instead - given[begin:end])
        if_cut = held.losses(rows, mixed, every_row[: len(rows)])
        if costs_no_more(weights[rows] @ if_cut, weights[rows] @ loss[rows]):
            verdicts[fork] = True
            given[begin:end] = instead
            blend[rows] = mixed
            loss[rows] = if_cut
    return verdicts
