"""Signs that the rows to predict are not written as the training rows were.

Every such row still gets a prediction, by the routes for missing values and unseen levels. But a
column that is spelt in another way sends all of its rows down those routes, and accuracy falls.
"""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from treealgo.arrays import Floats
from treealgo.data.cells import Cells
from treealgo.data.kinds import UNSEEN, cell_at
from treealgo.data.matching import read_given
from treealgo.data.tables import Table
from treealgo.errors import warn
from treealgo.model.conditions import Presence
from treealgo.model.schema import Column, Name
from treealgo.model.tree import Tree, derived, unpacked_tests
from treealgo.prediction.flat import flatten, positions_read

# Among more levels than this, only one that differs in case or spaces is looked for.
_MOST_COMPARED = 1_000


def warn_of_doubts(tree: Tree, table: Table, features: Sequence[Cells]) -> None:
    """One warning for all the tested columns that are empty or hold unseen levels."""
    doubts = []
    for cells in features:
        if len(cells) > 1 and cells.take(slice(1)).gaps()[0] and cells.gaps().all():
            doubts.append(_empty(tree, cells.column.name, len(cells)))
        elif cells.column.name in derived(tree, _told_by_level) and (cells.values == UNSEEN).any():
            doubts.append(_unseen(tree, cells, read_given(table, tree.schema, cells.column)))
    if doubts:
        scope = "In one partition of the table: " if table.is_partition else ""
        warn(scope + " ".join(doubts))


def warn_of_empty_columns(tree: Tree, matrix: Floats) -> None:
    """The same for an array of several rows of floats, in which no level can be unseen."""
    if not np.count_nonzero(np.isnan(matrix[0])):
        return
    empty = [
        tree.schema.features[position].name
        for position in derived(tree, positions_read)
        if np.isnan(matrix[:, position]).all()
    ]
    if empty:
        warn(" ".join(_empty(tree, name, len(matrix)) for name in empty))


def _told_by_level(tree: Tree) -> set[Name]:
    """The features of which some test asks the level, and not just whether there is one."""
    asked = {test.feature for test in unpacked_tests(tree) if not isinstance(test, Presence)}
    return {name for name in asked if tree.schema.feature(name).has_levels}


def _noun(tree: Tree) -> str:
    return "tree" if len(derived(tree, flatten).roots) == 1 else "forest"


def _empty(tree: Tree, name: Name, rows: int) -> str:
    return f"The {_noun(tree)} tests column {name!r}, which is missing in all {rows} rows."


def _unseen(tree: Tree, cells: Cells, given: Cells) -> str:
    unseen = np.flatnonzero(cells.values == UNSEEN)
    _, first, counts = np.unique(given.values[unseen], return_index=True, return_counts=True)
    commonest = cell_at(given, int(unseen[first[counts.argmax()]]))
    message = (
        f"Column {cells.column.name!r} has a level that the {_noun(tree)} has never seen in "
        f"{len(unseen)} of {len(cells)} rows, such as {commonest!r:.60}."
    )
    if isinstance(commonest, str) and (near := _near(tree, cells.column, commonest)) is not None:
        message += f" Did you mean {near!r:.60}?"
    return message


def _near(tree: Tree, column: Column, level: str) -> str | None:
    known = derived(tree, _loose_levels)[column.name]
    if _loosely(level) in known or len(known) > _MOST_COMPARED:
        return known.get(_loosely(level))
    return next((known[near] for near in get_close_matches(_loosely(level), known, 1)), None)


def _loose_levels(tree: Tree) -> dict[Name, dict[str, str]]:
    columns = map(tree.schema.feature, derived(tree, _told_by_level))
    return {
        column.name: {_loosely(level): level for level in map(str, column.levels)}
        for column in columns
    }


def _loosely(level: str) -> str:
    return "".join(level.casefold().split())
