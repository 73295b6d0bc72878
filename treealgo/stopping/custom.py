"""Stopping rules from plain NumPy functions: one decorator for each point where a rule can act."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools
from treealgo.contracts import Nodes, Splits, Stop
from treealgo.contracts.policy import FromFunction


@frozen(getstate_setstate=False)
class before(FromFunction, Stop):
    """Make a rule from a `function` that takes `Nodes`, and says which are not to be searched.

    >>> @ta.stopping.before
    ... def nearly_pure(nodes):
    ...     return nodes.counts.max(-1) >= 0.95 * nodes.weight
    """

    decorator = "before"

    def before(self, nodes: Nodes) -> Bools:
        return np.asarray(self.function(nodes))


@frozen(getstate_setstate=False)
class forbids(FromFunction, Stop):
    """Make a rule from a `function` that takes `Splits`, and says which candidates to pass over.

    >>> @ta.stopping.forbids
    ... def lopsided(splits):
    ...     return splits.weights.min(-1) < 0.1 * splits.weights.sum(-1)
    """

    decorator = "forbids"

    def forbids(self, splits: Splits) -> Bools:
        return np.asarray(self.function(splits))


@frozen(getstate_setstate=False)
class after(FromFunction, Stop):
    """Make a rule from a `function` that takes the winning `Splits`, and says which to refuse.

    >>> @ta.stopping.after
    ... def feeble(splits):
    ...     return splits.score < 0.2 * splits.nodes.impurity
    """

    decorator = "after"

    def after(self, splits: Splits) -> Bools:
        return np.asarray(self.function(splits))
