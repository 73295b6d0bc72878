"""The nested subtrees that a rising price for each split leaves of a tree.

A fork's *complexity* is the price at which it is cut. Prices and costs are divided by the weight
of the root.
"""

import numpy as np
from attrs import field, frozen

from treealgo.arrays import Floats
from treealgo.contracts.pruner import noted
from treealgo.model.tree import Tree, derived, node_arrays, parents
from treealgo.pruning.cutting import cut_where, over_leaves
from treealgo.rounding import TIE, at_most


def savings(tree: Tree, cost: Floats) -> Floats:
    """What each node costs as a leaf, less what its children do."""
    saved: Floats = cost - np.bincount(derived(tree, parents)[1:], cost[1:], len(cost))
    return saved


def baseline(tree: Tree, cost: Floats) -> Floats:
    """For each node, the cost from which its own is measured where a ratio is wanted.

    That is 0, unless costs are negative. Such a loss has no natural zero, and may be 0 at the
    root, so the cost of the leaves below the node stands for a perfect fit.
    """
    is_signed = cost.min() < -TIE * cost.max()
    return over_leaves(tree, cost) if is_signed else np.zeros(len(cost))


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
        is_new = np.append(True, ~at_most(prices[1:], prices[:-1]))
        return cls(tree, cost, prices[is_new][is_new.cumsum() - 1][position[1:]], floor)

    def pruned(self, alpha: float, reason: str) -> Tree:
        return cut_where(self.tree, at_most(self.complexity, alpha), reason)

    def subtrees(self) -> "tuple[Subtree, ...]":
        """From the largest to the root alone."""
        alphas, step = np.unique(np.append(self.complexity, self.floor), return_inverse=True)
        is_leaf = node_arrays(self.tree).is_leaf
        branches = np.bincount(derived(self.tree, parents)[1:], minlength=len(is_leaf))

        def cut_so_far(figures: Floats) -> Floats:
            """For each alpha, the sum of the figures of the forks that it cuts."""
            return np.bincount(step[:-1], figures * ~is_leaf, len(alphas)).cumsum()

        costs = self.cost[is_leaf].sum() + cut_so_far(savings(self.tree, self.cost))
        leaves = is_leaf.sum() - cut_so_far(branches - 1.0)
        splits = (~is_leaf).sum() - cut_so_far(np.ones(len(is_leaf)))
        zero = float(baseline(self.tree, self.cost)[0])
        root = abs(float(self.cost[0]) - zero) or 1.0
        return tuple(
            Subtree(
                alpha, alpha / root, int(size), int(forks), cost, (cost - zero) / root, source=self
            )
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

    If the loss is negative, these ratios measure each cost from that of the whole tree's leaves.

    >>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "a", "b"])
    >>> smallest = ta.pruning.cost_complexity_path(tree)[-1]
    >>> smallest.alpha, smallest.tree
    (0.25, <Tree for 'y': leaves=1, depth=0>)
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
        """The subtree itself."""
        step = f"pruned at cp={self.cp!r}"
        return noted(self._source.pruned(self.alpha, step), step)
