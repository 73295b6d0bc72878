"""Cross-validation of the cost-complexity path."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from attrs import evolve, field, frozen
from toolz import partition_all

from treealgo.arrays import Floats, Ints
from treealgo.contracts import LeafModel, Pruner, Training, number
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError
from treealgo.leaf_models.losses import ClassLoss
from treealgo.model.tree import Tree, derived, parents
from treealgo.model.versions import Extensible
from treealgo.prediction.answers import answers
from treealgo.prediction.sending import send_down
from treealgo.pruning.complexity import Cost, as_cost, weakest_links
from treealgo.pruning.held_out import HeldOut, choose_judge, turns, visits
from treealgo.pruning.risks import as_loss
from treealgo.pruning.sequence import Complexities, Subtree, baseline
from treealgo.rounding import TIE

# Folds are grown together, in blocks whose rows of weights have about this many entries.
_BLOCK_WEIGHTS = 2**22


@frozen(kw_only=True, getstate_setstate=False)
class cross_validated(Pruner, Extensible):
    """The subtree on the cost-complexity path that cross-validation picks (Breiman et al., 1984).

    It is the smallest whose held-out risk is within `standard_errors` of the least. A tree is
    grown again for each of the `folds`, which `seed` draws with the classes in proportion. `on` is
    the cost that makes the path, as for `cost_complexity`. Each fold's tree takes its levels and
    thresholds from its own rows alone.

    Risk is by the leaf model's loss, on the path and on held-out rows alike, unless `loss` names
    one for classes: "brier", "log_loss" or "misclassification".

    >>> X, y = {"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"]
    >>> ta.grow(X, y, ta.cart(prune=ta.pruning.cross_validated(folds=3)))
    <Tree for 'y': leaves=1, depth=0>
    """

    folds: int = number(10, least=2, whole=True)
    standard_errors: float = number(1, most=1e100, kw_only=True)
    on: Cost = field(default="risk", converter=as_cost)
    seed: int = number(0, whole=True, kw_only=True)
    loss: ClassLoss | None = field(default=None, converter=as_loss)

    needs_rows = True

    @property
    def reason(self) -> str:
        return "cross-validation found that more leaves here do not predict clearly better"

    @property
    def _needs_loss(self) -> bool:
        return self.loss is None

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        assert training is not None
        judge = choose_judge(tree, training.leaf, self.loss, self)
        complexities = partial(weakest_links, asker=repr(self), on=self.on, loss=self.loss)
        found = complexities(tree)
        path = found.subtrees()
        if len(path) == 1:
            return found.pruned(0, repr(self))
        risk, deviation = self._risks(path, training, judge, complexities)
        chosen = _last_within(self.standard_errors, risk, deviation)
        return found.pruned(path[chosen].alpha, repr(self))

    def appraised(
        self, tree: Tree, training: Training, complexities: Callable[[Tree], Complexities]
    ) -> tuple[Subtree, ...]:
        """The path that `complexities` gives a tree, with each subtree's cross-validated risk."""
        found = complexities(tree)
        path = found.subtrees()
        sample = training.sample
        judge = choose_judge(tree, training.leaf, self.loss, self)
        risk, deviation = self._risks(path, training, judge, complexities)
        row = np.arange(len(sample))
        at_root = HeldOut(sample, tree, judge).losses(
            row, derived(tree, answers), np.zeros_like(row)
        )
        zero = float(baseline(tree, found.cost)[0] * sample.weights.sum())
        root = abs(float(sample.weights @ at_root) - zero) or 1.0
        return tuple(
            evolve(each, xerror=(xerror - zero) / root, xstd=xstd / root)
            for each, xerror, xstd in zip(path, risk.tolist(), deviation.tolist(), strict=True)
        )

    def _risks(
        self,
        path: tuple[Subtree, ...],
        training: Training,
        judge: LeafModel,
        complexities: Callable[[Tree], Complexities],
    ) -> tuple[Floats, Floats]:
        """The held-out risk of each subtree of a path, and its standard error."""
        sample = training.sample
        if training.regrow_many is None:
            raise ArgumentError(
                f"{self!r} grows more trees like this one, and no algorithm of ours grew it. "
                "Give one to grow them, as `algorithm=`."
            )
        if len(sample) < 2:
            raise ArgumentError(f"{self!r} got one row. Give it the training rows.")
        # Each subtree stands for the geometric middle of the prices that give it.
        roots = np.sqrt([each.alpha for each in path])
        alphas = np.append(roots[:-1] * roots[1:], np.inf)
        # Weights are measured in `unit` and losses in `scale`, so that their squares stay finite.
        unit = float(sample.weights.mean())
        scale = 1.0 if sample.schema.classes else float(np.ptp(sample.y)) ** 2 or 1.0
        sums = np.zeros((3, len(alphas)))
        for tree, held in _fold_trees(training, turns(sample, self.seed) % self.folds):
            sums += _held_out_sums(complexities(tree), held, judge, alphas, unit, scale)
        risk, cross, square = sums
        weights = sample.weights / unit
        mean = risk / weights.sum()
        variance = square - 2 * mean * cross + mean**2 * (weights @ weights)
        return risk * unit * scale, np.sqrt(np.maximum(variance, 0)) * unit * scale


def smallest_within(standard_errors: float, subtrees: Iterable[Subtree]) -> Subtree:
    """Of some cross-validated subtrees, the one that `cross_validated` would pick."""
    path = sorted(subtrees, key=lambda each: each.alpha)
    risk = np.array([each.xerror for each in path])
    deviation = np.array([each.xstd or 0.0 for each in path])
    return path[_last_within(standard_errors, risk, deviation)]


def _last_within(standard_errors: float, risk: Floats, deviation: Floats) -> int:
    """The last place on a path whose risk is within so many standard errors of the least."""
    slack = TIE * max(risk[-1], -risk.min())
    best = np.flatnonzero(risk <= risk.min() + slack)[-1]
    enough = risk[best] + standard_errors * deviation[best] + slack
    return int(np.flatnonzero(risk <= enough)[-1])


def _fold_trees(training: Training, fold_of_row: Ints) -> Iterator[tuple[Tree, Sample]]:
    """For each fold, the tree of all the other rows, and the fold's own rows."""
    assert training.regrow_many is not None
    sample = training.sample
    for folds in partition_all(max(_BLOCK_WEIGHTS // len(sample), 1), np.unique(fold_of_row)):
        is_held = np.equal.outer(folds, fold_of_row)
        trees = training.regrow_many(np.where(is_held, 0.0, sample.weights))
        yield from zip(trees, map(sample.take, is_held), strict=True)


def _held_out_sums(
    found: Complexities, held: Sample, judge: LeafModel, alphas: Floats, unit: float, scale: float
) -> Floats:
    """Σw·e, Σw²·e and Σw²·e² at each price, where the loss of a row is e and its weight w."""
    tree = found.tree
    ends = send_down(tree, held.encoded_for(tree.schema), weights=np.ones(len(held)))
    piece, node = visits(ends, np.arange(len(found.cost)))
    row = ends.row[piece]
    loss = HeldOut(held, tree, judge).losses(row, derived(tree, answers), node) / scale
    weight = held.weights[row] / unit
    # A node answers for a piece from the price that cuts it, until the price that cuts its parent.
    cut_from = (alphas * (1 + TIE)).searchsorted(found.complexity)
    first = np.where(ends.node_of_piece[piece] == node, 0, cut_from[node])
    last = np.append(cut_from, len(alphas))[derived(tree, parents)][node]
    part = ends.weight[piece] * weight * loss
    size = len(alphas) + 1
    terms = part, part * weight, part * weight * loss
    changes = [np.bincount(first, term, size) - np.bincount(last, term, size) for term in terms]
    sums: Floats = np.cumsum(changes, axis=1)[:, :-1]
    return sums
