"""Reduced-error pruning."""

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Bools, Ints, groups
from treealgo.contracts import Pruner, Training, number
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError
from treealgo.leaf_models.losses import ClassLoss
from treealgo.model.tree import Tree, derived
from treealgo.model.versions import Extensible
from treealgo.prediction.answers import answers
from treealgo.prediction.sending import Ends, send_down
from treealgo.pruning.cutting import cut_where, forks_upwards
from treealgo.pruning.held_out import HeldOut, choose_judge, turns, visits
from treealgo.pruning.risks import as_loss
from treealgo.rounding import at_most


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

    @property
    def reason(self) -> str:
        return "splitting it did not help on the rows that were held out for pruning"

    def __attrs_post_init__(self) -> None:
        if self.share in (0, 1):
            raise ArgumentError(
                f"reduced_error got share={self.share}. Give a number above 0 and below 1."
            )

    @property
    def _needs_loss(self) -> bool:
        return self.loss is None

    def reserve(self, sample: Sample) -> Bools | None:
        turn = turns(sample, self.seed)
        held: Bools = np.floor((turn + 1) * self.share) > np.floor(turn * self.share)
        return held if held.any() else None

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        assert training is not None
        sample = training.sample
        held = HeldOut(sample, tree, choose_judge(tree, training.leaf, self.loss, self))
        ends = send_down(tree, sample, weights=np.ones(len(sample)))
        return cut_where(tree, _verdicts(tree, held, ends), repr(self))


def _verdicts(tree: Tree, held: HeldOut, ends: Ends) -> Bools:
    """A row's answer blends those of its pieces, so a cut is judged by the whole of each row."""
    answer = derived(tree, answers)
    weights = held.sample.weights
    every_row = np.arange(len(weights))
    # `given` by piece, and `blend` and `loss` by row, follow the tree as it is cut.
    given = ends.weight[:, None] * answer[ends.node_of_piece]
    blend = np.zeros((len(weights), answer.shape[1]))
    np.add.at(blend, ends.row, given)
    loss = weights * held.losses(every_row, blend, every_row)

    verdicts = np.ones(len(answer), bool)  # A fork that no row reaches does not help.
    for forks in _rounds(tree, ends, len(weights)):
        piece, node = visits(ends, forks)
        rows, first, position = np.unique(ends.row[piece], return_index=True, return_inverse=True)
        instead = ends.weight[piece, None] * answer[node]
        mixed = instead[first]
        if ends.divided:
            mixed = blend[rows]
            np.add.at(mixed, position, instead - given[piece])
        if_cut = weights[rows] * held.losses(rows, mixed, every_row[: len(rows)])

        place = forks.searchsorted(node[first])  # That of each row's fork.
        verdicts[forks] = at_most(np.bincount(place, if_cut), np.bincount(place, loss[rows]))
        is_cut = verdicts[node]
        given[piece[is_cut]] = instead[is_cut]
        is_changed = is_cut[first]
        blend[rows[is_changed]] = mixed[is_changed]
        loss[rows[is_changed]] = if_cut[is_changed]
    return verdicts


def _rounds(tree: Tree, ends: Ends, rows: int) -> list[Ints]:
    """The forks that rows reach, in ascending sets that share no row and so are judged at once.

    Each row still meets its forks in the order of `forks_upwards`.
    """
    forks = np.array(forks_upwards(tree), np.int64)
    forks = forks[np.less(*ends.through(forks))]
    last_round = np.zeros(rows, np.int64)
    rounds = np.zeros(len(forks), np.int64)
    for i, (begin, end) in enumerate(zip(*ends.through(forks), strict=True)):
        own = ends.row[begin:end]
        last_round[own] = rounds[i] = last_round[own].max() + 1
    return [np.sort(forks[some]) for some in groups(rounds)]
