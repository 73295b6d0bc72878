"""Surrogate splits: other features that send most rows the same way as a fork's own.

Pickles name this module.
"""

import numpy as np
from attrs import frozen

from treealgo.arrays import Bools, Ints
from treealgo.contracts import Branches, Missing, Surrogates, number
from treealgo.data.sample import Sample


@frozen(kw_only=True)
class surrogates(Missing):
    """A row with a missing value follows the first surrogate that has a place for it.

    Each fork keeps up to `limit`, of those that beat going with the majority (Breiman et al.,
    1984). Failing all, the row joins the majority, and stays at the fork if there is none.

    Three options are there to be turned off, as rpart does. It refuses a `perfect` categorical
    surrogate. It drops rows that are `blank` in every feature, unless it is given weights. And when
    it seeks no surrogates, its training rows stay at the fork rather than join the `majority`.

    >>> X = {"x": [1, 2, 3, 4], "z": [10, 20, 30, 40]}
    >>> tree = ta.grow(X, list("aabb"), ta.cart(missing="surrogates"))
    >>> ta.predict(tree, {"x": [None], "z": [35]}).tolist()
    ['b']
    """

    limit: int = number(5, whole=True)
    perfect: bool = True
    blank: bool = True
    majority: bool = True

    @property
    def max_surrogates(self) -> int:
        return self.limit

    def admits(self, surrogates: Surrogates) -> Bools:
        # To rpart, a grouping that gets just one row wrong is still perfect.
        admitted: Bools = self.perfect | surrogates.has_order | (surrogates.dissent >= 2)
        return admitted

    def route(self, branches: Branches) -> Ints:
        if not self.majority:
            return branches.stay()
        return branches.largest(branches.weight, stay_on_tie=True)

    def fallback(self, children: Branches) -> Ints:
        return children.largest(children.rows, stay_on_tie=True)

    def ignores(self, sample: Sample) -> Bools | None:
        if self.blank or sample.weighted or not sample.features:
            return None
        blank: Bools = np.logical_and.reduce([cells.gaps() for cells in sample.features])
        return blank
