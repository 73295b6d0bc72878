"""Cross-validation of the cost-complexity path."""

from collections.abc import Callable

import numpy as np
from attrs import evolve, field, frozen

from treealgo.arrays import Floats, spans
from treealgo.contracts import Pruner, Training, number
from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError
from treealgo.model.tree import Tree, derived, parents
from treealgo.prediction.answers import answers
from treealgo.prediction.sending import Descent
from treealgo.pruning.complexity import Cost, as_cost, weakest_links
from treealgo.pruning.held_out import guesses, losses, turns
from treealgo.pruning.sequence import Complexities, Subtree
from treealgo.rounding import TIE


@frozen(kw_only=True)
class cross_validated(Pruner):
    """The subtree on the cost-complexity path that cross-validation picks (Breiman et al., 1984).

    It is the smallest whose held-out risk is within `standard_errors` of the least. A tree is
    grown again for each of the `folds`, which `seed` draws with the classes in proportion.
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
        path, sample = complexities(tree).subtrees(), training.sample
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
        sample, regrow = training.sample, training.regrow
        if regrow is None:
            raise ArgumentError(
                f"{self!r} grows more trees like this one, and no algorithm of ours grew it. "
                "Give one to grow them, as `algorithm=`."
            )
        if len(sample) < 2:
            raise ArgumentError(f"{self!r} got one row. Give it the training rows.")
        # Each subtree stands for the geometric middle of the prices that give it.
        roots = np.sqrt([each.alpha for each in path])
        alphas = np.append(roots[:-1] * roots[1:], np.inf)
        fold, unit = turns(sample, self.seed) % self.folds, float(sample.weights.mean())
        spread = 1.0 if sample.schema.classes else float(np.ptp(sample.y)) ** 2 or 1.0
        sums = np.zeros((3, len(alphas)))
        for held in (fold == k for k in range(min(self.folds, len(sample)))):
            found = complexities(regrow(sample.take(~held)))
            sums += _held_out_sums(found, sample.take(held), alphas, unit, spread)
        (risk, cross, square), weights = sums, sample.weights / unit
        mean = risk / weights.sum()
        variance = square - 2 * mean * cross + mean**2 * (weights @ weights)
        return risk * unit * spread, np.sqrt(np.maximum(variance, 0)) * unit * spread


def _held_out_sums(
    found: Complexities, held: Sample, alphas: Floats, unit: float, spread: float
) -> Floats:
    """Σw·e, Σw²·e and Σw²·e² at each price, where the loss of a row is e and its weight w.

    They are measured in `spread` and `unit`, so that their squares stay finite.
    """
    tree = found.tree
    ends = Descent.of(tree, held, learning=False).send_all(np.ones(len(held)))
    nodes = np.arange(len(found.cost))
    begin, end = ends.through(nodes)
    piece, node = spans(begin, end), nodes.repeat(end - begin)
    row = ends.row[piece]
    guess = guesses(held.schema, derived(tree, answers))[node]
    loss, weight = losses(held.schema, held.y[row], guess) / spread, held.weights[row] / unit
    # A node answers for a piece from the price that cuts it, until the price that cuts its parent.
    cut_from = (alphas * (1 + TIE)).searchsorted(found.complexity)
    first = np.where(ends.node.repeat(np.diff(ends.start))[piece] == node, 0, cut_from[node])
    last = np.append(cut_from, len(alphas))[derived(tree, parents)][node]
    part, size = ends.weight[piece] * weight * loss, len(alphas) + 1
    terms = part, part * weight, part * weight * loss
    changes = [np.bincount(first, term, size) - np.bincount(last, term, size) for term in terms]
    sums: Floats = np.cumsum(changes, axis=1)[:, :-1]
    return sums
