"""A small training set of plain values, which is what every law is tried on."""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve, field, frozen

from treealgo.contracts import Algorithm
from treealgo.data.kinds import KindChoice
from treealgo.growth import grow
from treealgo.model.schema import Name
from treealgo.model.tree import Tree


@frozen
class Table:
    """A small training set. `X`, `y`, `weights` and `kinds` are the arguments of `grow`.

    `X` is a dict of lists, with `None` for a missing value. For several targets, `y` has a tuple
    for each row. The `repr` of a table rebuilds it, and `str` lays it out in columns.

    >>> from treealgo.testing import Table
    >>> table = Table({"x": [1, 2, None]}, ["a", "b", "b"])
    >>> table.take([2, 0])
    Table({'x': [None, 1]}, ['b', 'a'])
    >>> table.grow("cart").root.test
    Threshold(feature='x', value=1.5, comparison='<=')
    """

    X: Mapping[Name, list[Any]]
    y: list[Any]
    weights: list[float] | None = field(default=None, kw_only=True)
    kinds: Mapping[Name, KindChoice] = field(factory=dict, kw_only=True)

    def __len__(self) -> int:
        return len(self.y)

    def grow(self, algorithm: Algorithm | str = "cart", **options: Any) -> Tree:
        """Grow a tree on this table. `algorithm` and `options` are as for `grow`."""
        return grow(self.X, self.y, algorithm, weights=self.weights, kinds=self.kinds, **options)

    def take(self, rows: Iterable[int]) -> "Table":
        """Make a table of the rows at these positions, in this order."""
        rows = list(rows)
        return evolve(
            self,
            X={name: [cells[row] for row in rows] for name, cells in self.X.items()},
            y=[self.y[row] for row in rows],
            weights=self.weights and [self.weights[row] for row in rows],
        )

    def __repr__(self) -> str:
        options = {"weights": self.weights, "kinds": self.kinds}
        given = "".join(f", {name}={value!r}" for name, value in options.items() if value)
        return f"Table({self.X!r}, {self.y!r}{given})"

    def __str__(self) -> str:
        named = [*self.X.items(), ("y", self.y)]
        if self.weights:
            named.append(("weight", self.weights))
        columns = [[str(cell) for cell in (name, *cells)] for name, cells in named]
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        return "\n".join("  ".join(row) for row in zip(*padded, strict=True))


def labels_of(table: Table) -> list[Any]:
    """The values that any of a table's targets has, in ascending order."""
    return sorted({each for row in table.y for each in (row if isinstance(row, tuple) else [row])})


def relabelled(table: Table, names: Mapping[Any, Any]) -> Table:
    """The table with other names for some labels, in every target."""

    def renamed(y: Any) -> Any:
        return tuple(map(renamed, y)) if isinstance(y, tuple) else names.get(y, y)

    return evolve(table, y=list(map(renamed, table.y)))
