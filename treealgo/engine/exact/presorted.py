"""Columns that are sorted once, and stay sorted as their rows go down the tree.

Each feature has a row of keys, in which each open node has a stretch. Every split moves the keys
of every feature, which pays where most of them are searched.
"""

from collections.abc import Callable

import numpy as np

from treealgo.arrays import Bools, Ints, offsets
from treealgo.compiling import INDEX, expect_work, kernel
from treealgo.engine.entries import Entries
from treealgo.engine.exact.keys import ENTRY, LONG, Parents, Stretches, look_ahead
from treealgo.engine.limits import check_keys
from treealgo.threads import Threads

# A thread takes on at most this many keys at a time, so that Ctrl-C is soon obeyed.
_KEYS_TO_MOVE = 2**23


class PresortedKeys:
    """See `Keys`. They move to a node only once it is known to be open.

    Until then they lie where they did at the `parents`, in whose rows of `keys` node i has its
    stretch from `begin[i]` on. The roots have `rows` entries in all.
    """

    most_at_once = 2**23

    def __init__(
        self, keys: Ints, begin: Ints, parents: Parents | None, rows: int, threads: Threads
    ) -> None:
        self._keys = keys
        self._begin = begin
        self._parents = parents
        self._rows = rows
        self._threads = threads

    @classmethod
    def of_roots(
        cls, table: Ints, is_used: Bools | None, entries: Entries, threads: Threads
    ) -> "PresortedKeys":
        """From the keys of a `table`, and which rows each root uses. A lone root takes them."""
        if is_used is not None:
            entry_of = np.full(is_used.shape, -1, np.int32)
            entry_of[is_used] = np.arange(len(entries))
            expect_work(len(table) * is_used.size)
            table = _keys_of_roots(table, entry_of, len(entries))
        return cls(table, entries.start, None, len(entries), threads)

    def open(self, entries: Entries, nodes: Ints) -> None:
        expect_work(3 * len(self._keys) * len(entries))
        self._sizes = entries.sizes()
        if (parents := self._parents) is None:
            return
        bounds = offsets(self._sizes[nodes])
        if parents.halved:
            bounds += self._halve(parents, entries, nodes)
        else:
            self._copy(parents, entries, nodes, bounds)
        self._begin = np.empty(len(self._sizes), np.int64)
        self._begin[nodes] = bounds[:-1]

    def stretches(self, node: Ints, feature: Ints, *, in_order: bool = True) -> Stretches:
        begin = feature * self._keys.shape[1] + self._begin[node]
        return Stretches(self._keys.ravel(), begin, begin + self._sizes[node])

    def of_children(self, parents: Parents) -> "PresortedKeys":
        return PresortedKeys(self._keys, self._begin, parents, self._rows, self._threads)

    def _halve(self, parents: Parents, entries: Entries, nodes: Ints) -> int:
        """Move the keys in place. Returns where those of the first open node begin."""
        begin = self._begin[parents.forks]
        forks = np.stack([begin, begin + parents.sizes], 1)
        is_open = np.zeros(2 * len(forks), bool)
        is_open[nodes] = True
        new_entry = np.empty(parents.entries.stop, np.int32)
        new_entry[parents.entries] = -1  # An entry that stayed at its fork keeps this.
        _invert(parents.origin, new_entry)

        def move(features: slice) -> None:
            _partition_in_two(self._keys[features], forks, entries.start, is_open, new_entry)

        self._for_features(move, len(entries))
        return int(begin[0])

    def _copy(self, parents: Parents, entries: Entries, nodes: Ints, bounds: Ints) -> None:
        """Make new keys, since there may now be more of them."""
        check_keys(int(bounds[-1]), self._rows, len(self._keys))
        new = np.empty((len(self._keys), bounds[-1]), np.int64)
        entry = entries.at(nodes)
        node = np.arange(len(nodes)).repeat(self._sizes[nodes])
        origin = parents.origin[entry]
        targets = (node << 32 | entry)[origin.argsort()]
        first = offsets(np.bincount(origin, minlength=parents.entries.stop))
        span = self._begin[parents.forks[[0, -1]]] + [0, parents.sizes[-1]]

        def move(features: slice) -> None:
            _partition_in_many(self._keys[features], span, first, targets, new[features], bounds)

        self._for_features(move, len(entry))
        self._keys = new

    def _for_features(self, task: Callable[[slice], None], entries: int) -> None:
        cells = len(self._keys) * entries
        self._threads.map(task, self._threads.divide(len(self._keys), cells, _KEYS_TO_MOVE), cells)


@kernel
def _keys_of_roots(table: Ints, entry_of: Ints, entries: int) -> Ints:
    """The keys of several roots, from those of the `table`.

    `entry_of` has the number of each row's entry at each root, or -1.
    """
    keys = np.empty((len(table), entries), np.int64)
    for feature in range(len(table)):
        column = keys[feature]
        place = 0
        for root in range(len(entry_of)):
            for key in table[feature]:
                entry = int(entry_of[root, key & ENTRY])
                if entry >= 0:
                    column[place & INDEX] = key & ~ENTRY | entry
                    place += 1
    return keys


@kernel
def _invert(origin: Ints, new_entry: Ints) -> None:
    for entry in range(len(origin)):
        new_entry[origin[entry] & ENTRY] = entry


@kernel
def _partition_in_two(
    keys: Ints, forks: Ints, start: Ints, is_open: Bools, new_entry: Ints
) -> None:
    """Move the keys of two-way forks to their open children, in place and still sorted.

    `forks` has the ends of each fork's keys. `new_entry` has each entry's number among the
    children, or -1, and the children's entries begin at `start`.
    """
    spare = np.empty(forks[-1, 1] - forks[0, 0], np.int64)
    for feature in range(len(keys)):
        column = keys[feature]
        # Keys only ever move down: `place` is never past the start of the fork being read.
        place = forks[0, 0]
        for fork in range(len(forks)):
            if not (is_open[2 * fork] or is_open[2 * fork + 1]):
                continue
            middle = start[2 * fork + 1]
            is_long = forks[fork, 1] - forks[fork, 0] > LONG
            first = place
            second = 0
            # A branch on the side would be mispredicted half the time. So each key is written for
            # both children, and only its own child's cursor moves on. An entry of -1 moves neither.
            for i in range(forks[fork, 0], forks[fork, 1]):
                if is_long:
                    look_ahead(new_entry, column, i)
                key = column[i & INDEX]
                entry = int(new_entry[key & ENTRY])
                column[first & INDEX] = spare[second & INDEX] = key & ~ENTRY | entry
                first += int(entry & ENTRY < middle)
                second += int(entry >= middle)
            if is_open[2 * fork]:
                place = first
            if is_open[2 * fork + 1]:
                for i in range(second):
                    column[(place + i) & INDEX] = spare[i]
                place += second


@kernel
def _partition_in_many(
    old: Ints, span: Ints, first: Ints, targets: Ints, keys: Ints, bounds: Ints
) -> None:
    """Copy the `old` keys within `span` to new nodes with these `bounds`, where they stay sorted.

    An entry goes to the `targets` from `first[entry]` to `first[entry + 1]`. Each has a new node in
    its upper bits, and the entry's number there in its lower.
    """
    for feature in range(len(old)):
        column = keys[feature]
        cursors = bounds.copy()
        for key in old[feature, span[0] : span[1]]:
            entry = key & ENTRY
            for i in range(first[entry], first[entry + 1]):
                target = targets[i & INDEX]
                node = target >> 32 & INDEX
                column[cursors[node] & INDEX] = key & ~ENTRY | target & ENTRY
                cursors[node] += 1
