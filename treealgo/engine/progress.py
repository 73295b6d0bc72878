"""Reports of how far growth has come."""

from collections.abc import Callable
from fractions import Fraction
from threading import Lock, get_ident
from typing import TypeAlias

from attrs import define, field, frozen


@frozen
class Progress:
    """How far growth has come.

    - `nodes`: how many there are so far.
    - `depth`: that of the nodes which are being searched.
    - `settled`: the share of the training weight that has reached a leaf, from 0 to 1.

    >>> _ = ta.grow({"x": [1, 2]}, ["a", "b"], progress=print)
    Progress(nodes=1, depth=0, settled=0.0)
    ...
    Progress(nodes=3, depth=1, settled=1.0)
    """

    nodes: int
    depth: int
    settled: float


Report: TypeAlias = Callable[[Progress], object]


@define
class Tally:
    """Joins the progress of some parts into that of all their `trees`.

    The parts may grow on several threads. Only the thread that made the tally calls `report`.
    """

    report: Report | None
    trees: int
    _thread: int = field(init=False, factory=get_ident)
    _lock: Lock = field(init=False, factory=Lock)
    _whole: Progress = field(init=False, default=Progress(0, 0, 0.0))
    _reported: Progress | None = field(init=False, default=None)
    _settled_trees: Fraction = field(init=False, default=Fraction(0))  # Exact, so it ends at 1.

    def next_part(self, trees: int) -> Report | None:
        """Where a part that has this many trees is to report."""
        latest = Progress(0, 0, 0.0)

        def report_part(part: Progress) -> None:
            nonlocal latest
            with self._lock:
                nodes = self._whole.nodes + part.nodes - latest.nodes
                self._settled_trees += trees * (Fraction(part.settled) - Fraction(latest.settled))
                self._whole = Progress(nodes, part.depth, float(self._settled_trees / self.trees))
            latest = part
            if get_ident() == self._thread:
                self.catch_up()

        return report_part if self.report else None

    def catch_up(self) -> None:
        """Report what the parts have done since the last report, if anything."""
        if self.report and self._reported is not self._whole:
            self._reported = self._whole
            self.report(self._reported)
