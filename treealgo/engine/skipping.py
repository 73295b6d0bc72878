"""Scoring only the candidates that could win, where an impurity is concave.

A candidate's *cost* is the sum over its branches of size times impurity. Among the candidates of
one histogram, the score falls as the cost rises. `impurity_grid` puts a floor under every cost.
The *favourite* is the candidate with the lowest floor. One whose floor is clearly above the
favourite's true cost cannot win, and is skipped. The others are the *contenders*.
"""

import numpy as np

from treealgo.arrays import Bools, Floats, Ints
from treealgo.compiling import INDEX, kernel
from treealgo.contracts import Criterion, Impurity, Splits
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.criterion import ask_scores
from treealgo.contracts.statistic import STATS, classes
from treealgo.criteria import gini
from treealgo.criteria.concavity import concave_impurity
from treealgo.engine.impurity_grid import Grid, floors, tabulate
from treealgo.rounding import TIE

# With more classes than these, a grid is too coarse to rule out much.
_CLASSES = range(2, 6)
# The points of ever finer grids. Each is made once there have been so many candidates for a point.
_POINTS = 2**13, 2**17
_CANDIDATES_FOR_A_POINT = 8
# Skipping pays where a block has this many candidates, and its histograms so many on average.
_FEWEST_IN_A_BLOCK = 2**11
_FEWEST_RIVALS = 8
# What a skipped candidate scores. It loses to any other, and yet it counts as admissible.
_HOPELESS = np.finfo(float).min


class Skipper:
    """Scores candidates during one growth by a `criterion`, or by its gain. Threads share it."""

    def __init__(self, criterion: Criterion) -> None:
        impurity = concave_impurity(criterion.gain)
        # Gini's own formula is as quick as its floor.
        self._impurity = None if type(impurity) is type(gini) else impurity
        self._candidates = 0
        self._points = 0
        self._grid: Grid | None = None

    def scores(self, criterion: Criterion, splits: Splits, forbidden: Bools | None) -> Floats:
        """As `ask_scores`, except that a candidate which cannot win may get less than its due."""
        impurity = self._impurity
        if impurity is None or concave_impurity(criterion) is not impurity:
            return ask_scores(criterion, splits, forbidden)
        if (grid := self._grid_for(impurity, splits)) is None:
            return ask_scores(criterion, splits, forbidden)
        contenders = _contenders(impurity, grid, splits, forbidden)
        scores = np.full(len(splits), _HOPELESS)
        scores[contenders] = ask_scores(criterion, splits.take(contenders))
        if forbidden is not None:
            scores[forbidden] = -np.inf
        return scores

    def _grid_for(self, impurity: Impurity, splits: Splits) -> Grid | None:
        """The finest grid that has paid for itself, if one would pay for these candidates."""
        fewest = max(_FEWEST_IN_A_BLOCK, _FEWEST_RIVALS * len(splits._pairs.node))
        if len(splits) < fewest or splits.stats.shape[-1] not in _CLASSES:
            return None
        # Threads may miscount, or make a grid twice. Any grid gives the same tree.
        self._candidates += len(splits)
        for points in _POINTS:
            if self._points < points <= self._candidates / _CANDIDATES_FOR_A_POINT:
                self._points = points
                self._grid = tabulate(impurity, splits.stats.shape[-1], points)
        return self._grid


def _contenders(impurity: Impurity, grid: Grid, splits: Splits, forbidden: Bools | None) -> Ints:
    floor = floors(grid, splits.tables)
    if forbidden is not None:
        floor[forbidden] = np.inf
    start, favourites = _favourites(splits._pair, floor)
    stats = splits.tables[favourites][..., STATS]
    sizes = stats.sum(-1)
    with naming_errors(impurity):
        cost = (sizes * impurity.of_means(stats / sizes[..., None])).sum(1)

    # Scores are costs over the node's size, and none is more than twice the largest impurity.
    nodes = splits._pairs.nodes
    node = splits._pairs.node[splits._pair[favourites]]
    size = classes.size(nodes.tables[node])
    tie = size * (nodes.tolerance[node] + 2 * TIE * grid.largest)
    return _within_reach(floor, start, cost + size * grid.slack, tie)


@kernel
def _favourites(pair: Ints, floor: Floats) -> tuple[Ints, Ints]:
    """Where the candidates of each histogram start, and which of them has the lowest floor."""
    start = np.zeros(len(pair) + 1, np.int64)
    favourites = np.empty(len(pair), np.int64)
    count = i = 0
    while i < len(pair):
        favourite = i
        current, lowest = pair[i], floor[i]
        while i < len(pair) and pair[i & INDEX] == current:
            if floor[i & INDEX] < lowest:
                favourite, lowest = i, floor[i & INDEX]
            i += 1
        favourites[count] = favourite
        count += 1
        start[count] = i
    return start[: count + 1], favourites[:count]


@kernel
def _within_reach(floor: Floats, start: Ints, cost: Floats, tie: Floats) -> Ints:
    """The candidates of each histogram whose floors are not far above the favourite's `cost`.

    Costs closer than `tie` are equal, and the earliest wins. So a chain of near ties lets even a
    poor candidate decide which good one wins. But if the `reach` holds more ties than there are
    candidates within it, every chain is broken, and none beyond it can matter.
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
                if not (floor[i & INDEX] > limit or floor[i & INDEX] == np.inf):
                    kept[count & INDEX] = i
                    count += 1
    return kept[:count]
