"""Moving entries from forks to their children."""

from typing import NamedTuple

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, kernel
from treealgo.engine.coded_tests import UNPLACED
from treealgo.model.arrays import SPREAD
from treealgo.rounding import LIGHTEST


class Routing(NamedTuple):
    """Fork i has the entries from `begin[i]` to `end[i]`, and its children start at `first[i]`.

    An entry without a branch takes its fork's `route`. If that is to spread, each child gets its
    `share` of the entry's weight.
    """

    begin: Ints
    end: Ints
    first: Ints
    route: Ints
    share: Floats


@kernel
def move_to_children(
    row: Ints, weight: Floats, branch: Ints, forks: Routing
) -> tuple[Ints, Floats, Ints, Ints]:
    """The `row`, `weight` and `start` of the children's entries, and the entry that each was.

    Entries keep their order within a child. One whose route is to stay goes to no child.
    """
    begin, end, first, route, share = forks

    # Give every entry a way, and count those of each child.
    start = np.zeros(first[-1] + 1, np.int64)
    for fork in range(len(begin)):
        ways = branch[begin[fork] : end[fork]]
        spread = 0
        for i in range(len(ways)):
            ways[i] = route[fork] if ways[i] == UNPLACED else ways[i]
            spread += int(ways[i] == SPREAD)
        sizes = start[first[fork] + 1 :]
        for way in ways:
            sizes[max(way, 0) & INDEX] += int(way >= 0)
        for child in range(first[fork], first[fork + 1]):
            start[child + 1] += start[child] + spread

    # Each child's cursor is where its next entry goes.
    rows = np.empty(start[-1], np.int32)
    weights = np.empty(start[-1])
    origin = np.empty(start[-1], np.int32)
    all_cursors = start.copy()
    for fork in range(len(begin)):
        cursors = all_cursors[first[fork] : first[fork + 1]]
        for i in range(begin[fork], end[fork]):
            entry = i & INDEX
            way = branch[entry]
            if way >= 0:
                place = cursors[way] & INDEX
                cursors[way] = place + 1
                rows[place] = row[entry]
                weights[place] = weight[entry]
                origin[place] = entry
            elif way == SPREAD:
                for child, place in enumerate(cursors):
                    cursors[child] = place + 1
                    rows[place] = row[entry]
                    weights[place] = max(weight[entry] * share[first[fork] + child], LIGHTEST)
                    origin[place] = entry
    return rows, weights, start, origin
