"""Reports of how far growth has come."""

from collections.abc import Callable
from typing import TypeAlias

from attrs import define, frozen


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
    """Joins the progress of parts that grow one after another into that of all their `trees`."""

    report: Report | None
    trees: int
    _trees_begun: int = 0
    _nodes: int = 0

    def next_part(self, trees: int) -> Report | None:
        """Where the next part, which has this many trees, is to report."""
        if (report := self.report) is None:
            return None
        trees_before = self._trees_begun
        nodes_before = self._nodes
        self._trees_begun += trees

        def report_part(part: Progress) -> None:
            self._nodes = nodes_before + part.nodes
            settled = (trees_before + part.settled * trees) / self.trees
            report(Progress(self._nodes, part.depth, settled))

        return report_part
