"""The nested subtrees that a rising price for each split leaves of a tree.

A fork's *complexity* is the price at which it is cut. Prices and costs are divided by the weight
of the root.
"""

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Floats
from treealgo.contracts.recipes import noted
from treealgo.model.tree import Tree, derived, parents, walk
from treealgo.pruning.cutting import cut_where
from treealgo.rounding import TIE


@frozen(eq=False)
class Complexities:
    """The `cost` of each node as a leaf, and its `complexity`, which never passes its parent's.

    No complexity is below `floor`, and a leaf has just that.
    """

    tree: Tree
    cost: Floats
    complexity: Floats
    floor: float

    @classmethod
    def of(cls, tree: Tree, cost: Floats, own: list[float], floor: float) -> "Complexities":
        """From the price at which each node would be cut, if nothing above it went first."""
        capped = [max(price, floor) for price in own]
        for node, parent in enumerate(derived(tree, parents).tolist()[1:], 1):
            capped[node] = min(capped[node], capped[parent])
        prices, position = np.unique([floor, *capped], return_inverse=True)
        # Prices that differ only by rounding all become the lowest of them.
        is_new = np.append(True, prices[1:] > prices[:-1] * (1 + TIE))
        return cls(tree, cost, prices[is_new][is_new.cumsum() - 1][position[1:]], floor)

    def pruned(self, alpha: float, reason: str) -> Tree:
        return cut_where(self.tree, (self.complexity <= alpha * (1 + TIE)).tolist(), reason)

    def subtrees(self) -> "tuple[Subtree, ...]":
        """From the largest to the root alone."""
        alphas, step = np.unique(np.append(self.complexity, self.floor), return_inverse=True)
        step, above = step[:-1], derived(self.tree, parents)
        branches = np.array([len(node.children) for node in walk(self.tree)])
        saved = self.cost - np.bincount(above[1:], self.cost[1:], len(above))

        def cut_so_far(figures: Floats) -> Floats:
            return np.bincount(step, figures * (branches > 0), len(alphas)).cumsum()

        costs = self.cost[branches == 0].sum() + cut_so_far(saved)
        leaves = (branches == 0).sum() - cut_so_far(branches - 1.0)
        splits = (branches > 0).sum() - cut_so_far(np.ones(len(step)))
        root = float(self.cost[0]) or 1.0
        return tuple(
            Subtree(alpha, alpha / root, int(size), int(forks), cost, cost / root, source=self)
            for alpha, size, forks, cost in zip(
                alphas.tolist(), leaves, splits, costs.tolist(), strict=True
            )
        )


@frozen
class Subtree:
    """One tree of a cost-complexity sequence. `tree` builds it.

    - `alpha`: the lowest price that leaves this subtree. `cp` is that over the cost of the root.
    - `leaves`, `splits`: its size.
    - `cost`: that of its leaves. `rel_error` is that over the cost of the root.
    - `xerror`, `xstd`: its cross-validated risk over that of the root, and the standard error.
    """

    alpha: float
    cp: float
    leaves: int
    splits: int
    cost: float
    rel_error: float
    xerror: float | None = None
    xstd: float | None = None
    _source: Complexities = field(kw_only=True, eq=False, repr=False)

    @property
    def tree(self) -> Tree:
        step = f"pruned at cp={self.cp!r}"
        return noted(self._source.pruned(self.alpha, step), step)
