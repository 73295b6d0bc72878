"""Reduced-error pruning."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools
from treealgo.contracts import Pruner, Training, number
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError
from treealgo.model.tree import Tree, derived
from treealgo.prediction.answers import answers
from treealgo.prediction.sending import send_down
from treealgo.pruning.cutting import cut_where, forks_upwards
from treealgo.pruning.held_out import guesses, losses, turns
from treealgo.rounding import at_most


@frozen(kw_only=True)
class reduced_error(Pruner):
    """From the leaves up, cut each fork that does not help on held-out rows (Quinlan, 1987).

    In an algorithm, it keeps a `share` of each class out of growth, drawn by `seed`. On a grown
    tree, it takes all the rows that it is given as held out.

    >>> tree = ta.grow({"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"])
    >>> ta.prune(tree, ta.pruning.reduced_error(), {"x": [3]}, ["a"])
    <Tree for 'y': leaves=1, depth=0>
    """

    share: float = number(1 / 3, most=1)
    seed: int = number(0, whole=True, kw_only=True)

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
        answer = derived(tree, answers)
        ends = send_down(tree, sample, weights=np.ones(len(sample)))
        # A row's answer blends those of its pieces, so a cut is judged by the whole of each row.
        # `given` by piece, and `blend` and `loss` by row, follow the tree as it is cut.
        given = ends.weight[:, None] * answer[ends.node_of_piece]
        blend = np.zeros((len(sample), answer.shape[1]))
        np.add.at(blend, ends.row, given)
        loss = losses(sample.schema, sample.y, guesses(sample.schema, blend))
        forks = np.array(forks_upwards(tree), np.int64)
        verdicts = np.zeros(len(answer), bool)
        for fork, begin, end in zip(forks, *ends.through(forks), strict=True):
            rows = ends.row[begin:end]
            instead = ends.weight[begin:end, None] * answer[fork]
            mixed = instead
            if ends.divided:
                rows, position = np.unique(rows, return_inverse=True)
                mixed = blend[rows]
                np.add.at(mixed, position, instead - given[begin:end])
            if_cut = losses(sample.schema, sample.y[rows], guesses(sample.schema, mixed))
            if at_most(sample.weights[rows] @ if_cut, sample.weights[rows] @ loss[rows]):
                verdicts[fork] = True
                given[begin:end] = instead
                blend[rows] = mixed
                loss[rows] = if_cut
        return cut_where(tree, verdicts, repr(self))
