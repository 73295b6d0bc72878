"""Reduced-error pruning."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools
from treealgo.contracts import Pruner, Training, number
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError
from treealgo.model.tree import Tree, derived
from treealgo.prediction.answers import answers
from treealgo.prediction.sending import Descent
from treealgo.pruning.cutting import cut_where
from treealgo.pruning.held_out import guesses, losses, turns
from treealgo.rounding import TIE


@frozen(kw_only=True)
class reduced_error(Pruner):
    """From the leaves up, cut each fork that does not help on held-out rows (Quinlan, 1987).

    In an algorithm, it keeps a `share` of each class out of growth, drawn by `seed`. On a grown
    tree, it takes all the rows that it is given as held out.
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
        sample, answer = training.sample, derived(tree, answers)
        descent = Descent.of(tree, sample, learning=False)
        ends = descent.send_all(np.ones(len(sample)))
        # A row's answer blends those of its pieces, so a cut is judged by the whole of each row.
        given = ends.weight[:, None] * answer[ends.node.repeat(np.diff(ends.start))]
        blend = np.zeros((len(sample), answer.shape[1]))
        np.add.at(blend, ends.row, given)
        loss = losses(sample.schema, sample.y, guesses(sample.schema, blend))
        forks = np.flatnonzero(descent.acting >= 0)[::-1]
        verdicts = np.zeros(len(answer), bool)
        for fork, begin, end in zip(forks, *ends.through(forks), strict=True):
            rows, instead = ends.row[begin:end], ends.weight[begin:end, None] * answer[fork]
            mixed = instead
            if ends.divided:
                rows, position = np.unique(rows, return_inverse=True)
                mixed = blend[rows]
                np.add.at(mixed, position, instead - given[begin:end])
            if_cut = losses(sample.schema, sample.y[rows], guesses(sample.schema, mixed))
            if sample.weights[rows] @ if_cut <= sample.weights[rows] @ loss[rows] * (1 + TIE):
                verdicts[fork] = True
                given[begin:end], blend[rows], loss[rows] = instead, mixed, if_cut
        return cut_where(tree, verdicts, repr(self))
