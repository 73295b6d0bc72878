"""Moving entries from forks to their children."""

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, kernel
from treealgo.model.arrays import SPREAD
from treealgo.rounding import LIGHTEST

# The branch of an entry that has none yet.
UNPLACED = -1


@kernel
def divide(
    row: Ints,
    weight: Floats,
    begin: Ints,
    end: Ints,
    branch: Ints,
    first: Ints,
    route: Ints,
    share: Floats,
) -> tuple[Ints, Floats, Ints, Ints]:
    """The rows, weights and `start` of the children's entries, and the entry that each came from.

    Fork i has the entries from `begin[i]` to `end[i]`, and the children from `first[i]` to
    `first[i + 1]`. An entry without a `branch` takes its fork's `route`, with each child's `share`
    of its weight if that is to spread.
    """
    start = np.zeros(first[-1] + 1, np.int64)
    for fork in range(len(begin)):
        ways, child, spread = branch[begin[fork] : end[fork]], first[fork] + 1, 0
        for i in range(len(ways)):
            ways[i] = route[fork] if ways[i] == UNPLACED else ways[i]
            spread += int(ways[i] == SPREAD)
        for way in ways:
            start[(child + max(way, 0)) & INDEX] += int(way >= 0)
        for child in range(first[fork], first[fork + 1]):
            start[child + 1] += start[child] + spread
    rows, weights = np.empty(start[-1], np.int32), np.empty(start[-1])
    origin, cursor = np.empty(start[-1], np.int32), start.copy()
    for fork in range(len(begin)):
        cursors = cursor[first[fork] : first[fork + 1]]
        for i in range(begin[fork], end[fork]):
            entry = i & INDEX
            way = branch[entry]
            if way >= 0:
                place = cursors[way] & INDEX
                cursors[way] = place + 1
                rows[place], weights[place], origin[place] = row[entry], weight[entry], entry
            elif way == SPREAD:
                for child, place in enumerate(cursors):
                    cursors[child] = place + 1
                    rows[place], origin[place] = row[entry], entry
                    weights[place] = max(weight[entry] * share[first[fork] + child], LIGHTEST)
    return rows, weights, start, origin
