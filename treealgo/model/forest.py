"""A forest: trees that were grown on random draws from one table."""

import numpy as np
from attrs import frozen

from treealgo.arrays import Ints
from treealgo.model.schema import Schema
from treealgo.model.tree import Tree


@frozen
class Bagging:
    """How each tree drew `size` of a table's `rows`, by one of the `seeds`.

    A row may be drawn again if the draws `replace` it. Those that are `unused` had no weight, and
    took no part.
    """

    rows: int
    size: int
    replace: bool
    seeds: tuple[int, ...]
    unused: tuple[int, ...] = ()

    def counts(self, tree: int) -> Ints:
        """How often a tree drew each row of the table."""
        counts = self.counts_of_used(tree)
        if not self.unused:
            return counts
        return np.insert(counts, np.array(self.unused) - np.arange(len(self.unused)), 0)

    def counts_of_used(self, tree: int) -> Ints:
        """The same, for just the rows that have weight."""
        rows = self.rows - len(self.unused)
        # NumPy promises that raw bits stay the same in every release, and not so its samplers.
        bits = np.random.PCG64(self.seeds[tree])
        if self.replace:
            drawn: Ints = (bits.random_raw(self.size) % np.uint64(rows)).astype(np.int64)
        else:
            drawn = bits.random_raw(rows).argpartition(self.size - 1)[: self.size]
        return np.bincount(drawn, minlength=rows)


@frozen
class Forest:
    """Some `trees` whose values are averaged, and the `schema` of the table that they grew on.

    >>> len(ta.grow_forest({"x": [1, 2, 3, 4]}, list("aabb"), trees=5).trees)
    5
    """

    trees: tuple[Tree, ...]
    schema: Schema
    bagging: Bagging
