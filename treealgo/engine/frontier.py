"""What the loop asks of whatever holds the rows. It sees sums, and never the rows themselves.

    Frontier --open--> Batch --send--> Sent --divide--> Frontier

The rows may be sorted columns in memory, or bins in shards on other machines.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from treealgo.arrays import Array, Floats, Ints
from treealgo.contracts import Branches, Histograms, Nodes, Plans, Scale, Splits, StandIns
from treealgo.engine.parts import Parts
from treealgo.engine.totals import Totals

T = TypeVar("T")


class Frontier(Protocol):
    """New nodes, which have been counted and not yet searched."""

    @property
    def totals(self) -> Totals: ...

    @property
    def scales(self) -> Sequence[Scale]: ...

    def open(self, nodes: Ints) -> Iterable[tuple[Ints, "Batch"]]:
        """Keep these nodes and forget the others. Each batch comes after the nodes that it has."""


class Found(Protocol):
    """Offers, each the best of its `feature` at its `node`. A score of -inf is no offer.

    `tried` counts the admissible candidates of the pair, and is -1 if it had none of any kind.
    """

    @property
    def node(self) -> Ints: ...
    @property
    def feature(self) -> Ints: ...
    @property
    def score(self) -> Floats: ...
    @property
    def tried(self) -> Ints: ...

    def plans(self, chosen: Ints) -> Plans: ...
    def splits(self, chosen: Ints) -> Splits: ...


class Batch(Protocol):
    """Open nodes, few enough to search together. They are numbered from 0."""

    def scan(self, nodes: Nodes) -> tuple[list[Found], Ints]:
        """The offers that a shortcut can find, and the features that are left to search."""

    def histograms(self, features: Ints, use: Callable[[Histograms], T]) -> list[T]:
        """Apply `use` to the histograms of these features at every node, some at a time.

        A pair is left out if all its rows have the same code, or all are gaps.
        """

    def parts(self) -> Parts | None:
        """How much of its rows each node has, or `None` if all are known to be whole."""

    def raw(self, node: int, feature: int) -> tuple[Array, Floats, Ints]:
        """The targets, weights and codes of a node's rows."""

    def send(self, nodes: Ints, plans: Plans) -> "Sent":
        """Make forks of these nodes, in ascending order, and place the rows that `plans` place."""


class Sent(Protocol):
    """Forks whose rows are on their way. They are numbered from 0."""

    @property
    def complete(self) -> bool:
        """Whether every row is known to have a branch already."""

    def branches(self) -> Branches:
        """The rows placed so far."""

    def agreement(self, use: Callable[[Histograms], T], width: int) -> list[T]:
        """See `Forks.agreement`. After those sums come the weight and rows of all other rows."""

    def divide(self, stand_ins: StandIns | None, routes: Ints, shares: Floats) -> Frontier:
        """The children. Rows not yet placed follow `stand_ins`, and failing that `routes`.

        `shares` has each child's part of a row that is spread.
        """
