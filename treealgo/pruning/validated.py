"""Cross-validation of the cost-complexity path."""

from collections.abc import Callable, Iterator

import numpy as np
from attrs import evolve, field, frozen
from toolz import partition_all

from treealgo.arrays import Floats, Ints, spans
from treealgo.contracts import Pruner, Training, number
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError
from treealgo.model.tree import Tree, derived, parents
from treealgo.prediction.answers import answers
from treealgo.prediction.sending import send_down
from treealgo.pruning.complexity import Cost, as_cost, weakest_links
from treealgo.pruning.held_out import guesses, losses, turns
from treealgo.pruning.sequence import Complexities, Subtree
from treealgo.rounding import TIE

# Folds are grown together, in blocks whose rows of weights have about this many entries.
_BLOCK_WEIGHTS = 2**22


@frozen(kw_only=True)
class cross_validated(Pruner):
    """The subtree on the cost-complexity path that cross-validation picks (Breiman et al., 1984).

    It is the smallest whose held-out risk is within `standard_errors` of the least. A tree is
    grown again for each of the `folds`, which `seed` draws with the classes in proportion. `on` is
    the cost that makes the path, as for `cost_complexity`. Each fold's tree takes its levels and
    thresholds from its own rows alone.

    >>> X, y = {"x": [1, 2, 3, 4, 5, 6]}, ["a", "a", "b", "a", "a", "a"]
    >>> ta.grow(X, y, ta.cart(prune=ta.pruning.cross_validated(folds=3)))
    <Tree for 'y': leaves=1, depth=0>
    """

    folds: int = number(10, least=2, whole=True)
    standard_errors: float = number(1, most=1e100, kw_only=True)
    on: Cost = field(default="risk", converter=as_cost)
    seed: int = number(0, whole=True, kw_only=True)

    needs_rows = True

    def prune(self, tree: Tree, training: Training | None) -> Tree:
        assert training is not None
        found = weakest_links(tree, self.on)
        path = found.subtrees()
        if len(path) == 1:
            return found.pruned(0, repr(self))
        risk, deviation = self._risks(path, training, lambda each: weakest_links(each, self.on))
        best = np.flatnonzero(risk <= risk.min() + TIE * risk[-1])[-1]
        enough = risk[best] + self.standard_errors * deviation[best] + TIE * risk[-1]
        return found.pruned(path[np.flatnonzero(risk <= enough)[-1]].alpha, repr(self))

    def appraised(
        self, tree: Tree, training: Training, complexities: Callable[[Tree], Complexities]
    ) -> tuple[Subtree, ...]:
        """The path that `complexities` gives a tree, with each subtree's cross-validated risk."""
        path = complexities(tree).subtrees()
        sample = training.sample
        guess = guesses(sample.schema, derived(tree, answers)[:1])
        root = float(sample.weights @ losses(sample.schema, sample.y, guess)) or 1.0
        risk, deviation = self._risks(path, training, complexities)
        return tuple(
            evolve(each, xerror=xerror / root, xstd=xstd / root)
            for each, xerror, xstd in zip(path, risk.tolist(), deviation.tolist(), strict=True)
        )

    def _risks(
        self,
        path: tuple[Subtree, ...],
        training: Training,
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
            sums += _held_out_sums(complexities(tree), held, alphas, unit, scale)
        risk, cross, square = sums
        weights = sample.weights / unit
        mean = risk / weights.sum()
        variance = square - 2 * mean * cross + mean**2 * (weights @ weights)
        return risk * unit * scale, np.sqrt(np.maximum(variance, 0)) * unit * scale


def _fold_trees(training: Training, fold_of_row: Ints) -> Iterator[tuple[Tree, Sample]]:
    """For each fold, the tree of all the other rows, and the fold's own rows."""
    assert training.regrow_many is not None
    sample = training.sample
    for folds in partition_all(max(_BLOCK_WEIGHTS // len(sample), 1), np.unique(fold_of_row)):
        is_held = np.equal.outer(folds, fold_of_row)
        trees = training.regrow_many(np.where(is_held, 0.0, sample.weights))
        yield from zip(trees, map(sample.take, is_held), strict=True)


def _held_out_sums(
    found: Complexities, held: Sample, alphas: Floats, unit: float, scale: float
) -> Floats:
    """Σw·e, Σw²·e and Σw²·e² at each price, where the loss of a row is e and its weight w."""
    tree = found.tree
    ends = send_down(tree, held.encoded_for(tree.schema), weights=np.ones(len(held)))
    # From here on there is an entry for each piece at each node that it passes.
    nodes = np.arange(len(found.cost))
    begin, end = ends.through(nodes)
    piece = spans(begin, end)
    node = nodes.repeat(end - begin)
    row = ends.row[piece]
    guess = guesses(tree.schema, derived(tree, answers))[node]
    loss = losses(held.schema, held.y[row], guess) / scale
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
