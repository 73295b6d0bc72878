"""Finding the few cuts that could win, where an impurity is concave. See `impurities`.

`impurity_grid` puts a floor under the cost of every cut. A pair's *favourite* is its cut with the
lowest floor. One whose floor is clearly above the favourite's true cost cannot win, and is skipped.
The others are the *contenders*.
"""

from collections.abc import Callable

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, kernel
from treealgo.contracts import Impurity
from treealgo.engine.exact.impurity_grid import Grid, floors, tabulate
from treealgo.engine.exact.mixes import Cuts, Mixes
from treealgo.engine.exact.scans import Rules
from treealgo.rounding import TIE

# With more classes than these, a grid is too coarse to rule out much.
_CLASSES = range(2, 6)
# The points of ever finer grids. Each is made once there have been so many cuts for a point.
_POINTS = 2**13, 2**17
_CUTS_FOR_A_POINT = 8
# Skipping pays where a task has this many cuts, and its pairs so many on average.
_FEWEST_IN_A_TASK = 2**11
_FEWEST_RIVALS = 8


class Skipper:
    """Keeps the grid of an `impurity`, if that is concave, during one growth. Threads share it."""

    def __init__(self, impurity: Impurity) -> None:
        self._impurity = impurity
        self._cuts = 0
        self._points = 0
        self._grid: Grid | None = None

    def contenders(
        self, cuts: Cuts, sides: Mixes, rules: Rules, costs: Callable[[Mixes], Floats]
    ) -> Ints | None:
        """Their positions among the `cuts`, or `None` if it is as quick to get all the `costs`."""
        _, classes, count = sides.shares.shape
        fewest = max(_FEWEST_IN_A_TASK, _FEWEST_RIVALS * len(cuts.pairs))
        if not self._impurity.concave or count < fewest or classes not in _CLASSES:
            return None
        if (grid := self._finest_grid(classes, count)) is None:
            return None
        size = rules.size[cuts.pairs]
        floor = floors(grid, sides)
        to_beat = costs(sides.take(_favourites(floor, cuts.start))) + size * grid.slack
        # Scores are costs over the node's size, and none is more than twice the largest impurity.
        tie = size * (rules.tolerance[cuts.pairs] + 2 * TIE * grid.largest)
        return _within_reach(floor, cuts.start, to_beat, tie)

    def _finest_grid(self, classes: int, more_cuts: int) -> Grid | None:
        """Of those that have paid for themselves."""
        # Threads may miscount, or make a grid twice. Any grid gives the same tree.
        self._cuts += more_cuts
        for points in _POINTS:
            if self._points < points <= self._cuts / _CUTS_FOR_A_POINT:
                self._points = points
                self._grid = tabulate(self._impurity, classes, points)
        return self._grid


@kernel
def _favourites(floor: Floats, start: Ints) -> Ints:
    favourites = start[:-1].copy()
    for pair in range(len(favourites)):
        lowest = np.inf
        for i in range(start[pair], start[pair + 1]):
            if floor[i & INDEX] < lowest:
                favourites[pair], lowest = i, floor[i & INDEX]
    return favourites


@kernel
def _within_reach(floor: Floats, start: Ints, cost: Floats, tie: Floats) -> Ints:
    """The cuts of each pair whose floors are not far above the favourite's `cost`.

    Costs closer than `tie` are equal, and the earliest wins. So a chain of near ties lets even a
    poor cut decide which good one wins. But if the `reach` holds more ties than there are
    cuts within it, every chain is broken, and none beyond it can matter.
    """
    kept = np.empty(len(floor), np.int64)
    count = 0
    for pair in range(len(cost)):
        first = count
        reach = 0
        while reach < count - first + 2:
            reach = 2 * (count - first) + 16
            limit = cost[pair] + reach * tie[pair]
            count = first
            for i in range(start[pair], start[pair + 1]):
                if not floor[i & INDEX] > limit:
                    kept[count & INDEX] = i
                    count += 1
    return kept[:count]
