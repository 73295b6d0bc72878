"""Sending weighted rows down a flattened tree together, so that spread rows can follow the rest.

See `descent` for the arrays.
"""

import numpy as np

from treealgo.arrays import Array, Floats, Ints
from treealgo.compiling import helper, kernel
from treealgo.model.arrays import SPREAD, STAY
from treealgo.prediction.descent import AFTER, COLUMN, LOW, step
from treealgo.rounding import LIGHTEST

# In `acting`, a node that has become a leaf.
CUT = -1


@helper
def _shares(way: Ints, weights: Floats, branches: int) -> Floats:
    """Each branch's part of the weight that has one. The order of the rows does not show."""
    rounded, lost = np.zeros(branches), np.zeros(branches)
    for i in range(len(way)):
        if way[i] >= 0:
            old = rounded[way[i]]
            new = old + weights[i]
            rounded[way[i]] = new
            lost[way[i]] += (old - (new - (new - old))) + (weights[i] - (new - old))
    total = 0.0
    for branch in range(branches):
        rounded[branch] += lost[branch]
        total += rounded[branch]
    for branch in range(branches):
        rounded[branch] = rounded[branch] / total if total else 1 / branches
    return rounded


@kernel
def send(
    X: Array,
    links: Ints,
    limit: Floats,
    probes: Ints,
    bounds: Floats,
    targets: Ints,
    share: Floats,
    acting: Ints,
    top: int,
    rows: Ints,
    weights: Floats,
) -> tuple[Ints, Ints, Ints, Floats, bool]:
    """Send rows from node `top`, and find where their pieces end.

    Returns the nodes where some do, ascending; where the pieces of each start; the row and the
    weight of each piece; and whether any row was spread. Node i applies the test of `acting[i]`.
    If `share` is empty, a spread row is divided as the other rows that arrive with it are.
    """
    pending, ends = [(top, rows, weights)], [(top, rows, weights)][:0]
    branch_of = np.empty(len(links), np.int64)
    pieces, divided = 0, False
    while pending:
        place, rows, weights = pending.pop()
        node = acting[place]
        if node == CUT:
            ends.append((place, rows.copy(), weights.copy()))  # Views would hold the parent's.
            pieces += len(rows)
            continue
        children = [node + 1]
        branch_of[node + 1] = 0
        while links[children[-1], AFTER] < links[node, AFTER]:
            children.append(int(links[children[-1], AFTER]))
            branch_of[children[-1]] = len(children) - 1
        # Rows that stay are gathered as if in a last branch.
        branches, spread = len(children), 0
        way, sizes = np.empty(len(rows), np.int64), np.zeros(branches + 1, np.int64)
        values, bound = X[:, links[node, COLUMN]], limit[node]
        low = int(max(links[node, LOW], ~links[node, LOW]) != node + 1)
        for i in range(len(rows)):
            value = values[rows[i]]
            if value == value and bound == bound:
                way[i] = low ^ int(value > bound)
                sizes[way[i]] += 1
                continue
            target = step(X, rows[i], node, links, probes, bounds, targets)
            way[i] = branch_of[target] if target >= 0 else target
            if target == SPREAD:
                spread += 1
            else:
                sizes[branches if target == STAY else way[i]] += 1
        parts = weights[:0]
        if spread:
            divided, parts = True, _shares(way, weights, branches)
            for branch in range(branches):
                if len(share):
                    parts[branch] = share[children[branch]]
                sizes[branch] += spread * int(parts[branch] > 0)
        cursor, total = np.empty(branches + 1, np.int64), 0
        for branch in range(branches + 1):
            cursor[branch] = total
            total += sizes[branch]
        new_rows, new_weights = np.empty(total, np.int64), np.empty(total)
        for i in range(len(rows)):
            if way[i] != SPREAD:
                branch = branches if way[i] == STAY else way[i]
                new_rows[cursor[branch]], new_weights[cursor[branch]] = rows[i], weights[i]
                cursor[branch] += 1
                continue
            for branch in range(branches):
                if parts[branch] > 0:
                    new_rows[cursor[branch]] = rows[i]
                    new_weights[cursor[branch]] = max(weights[i] * parts[branch], LIGHTEST)
                    cursor[branch] += 1
        for branch in range(branches, -1, -1):
            begin, end = cursor[branch] - sizes[branch], cursor[branch]
            if begin < end and branch < branches:
                pending.append((children[branch], new_rows[begin:end], new_weights[begin:end]))
            elif begin < end:
                ends.append((place, new_rows[begin:end], new_weights[begin:end]))
                pieces += end - begin
    nodes, start = np.empty(len(ends), np.int64), np.zeros(len(ends) + 1, np.int64)
    all_rows, all_weights = np.empty(pieces, np.int64), np.empty(pieces)
    for k, (place, rows, weights) in enumerate(ends):
        nodes[k], start[k + 1] = place, start[k] + len(rows)
        for i in range(len(rows)):
            all_rows[start[k] + i], all_weights[start[k] + i] = rows[i], weights[i]
    return nodes, start, all_rows, all_weights, divided
