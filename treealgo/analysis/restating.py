"""Tests without the digits that only rounding put there, where that changes no row's branch.

rpart's threshold between 15.8 and 15.9 is 15.850000000000001. `x < 15.85` would send 15.85 itself
the other way, but `x <= 15.85` is the very same test, since no float lies between the two.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from attrs import evolve

from treealgo.arrays import Floats
from treealgo.data.sample import Sample
from treealgo.model.conditions import Comparison, Intervals, Test, Threshold
from treealgo.model.nodes import AnyNode, Fork, with_children
from treealgo.model.schema import Name
from treealgo.model.tree import Tree, fold

# A number has rounding in its last digits if it is this close to one of so few digits.
_ROUNDING = 1e-13
_FEW_DIGITS = 11

# Each comparison as it reads if the threshold itself is to go with the lower values, or the higher.
_GOING_LOW: dict[Comparison, Comparison] = {"<": "<=", "<=": "<=", ">=": ">", ">": ">"}
_GOING_HIGH: dict[Comparison, Comparison] = {"<": "<", "<=": "<", ">=": ">=", ">": ">="}


class Restater:
    """Shortens a threshold if no value in the `samples` tells the two apart.

    Without samples, it shortens one only if no float at all does.
    """

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._values = cache(self._sorted_values)

    def test(self, test: Test) -> Test:
        match test:
            case Threshold(name, float(value), comparison) if (short := _short(value)) != value:
                # The short number must stay on the side of the cut where it is now.
                new = (_GOING_LOW if short < value else _GOING_HIGH)[comparison]
                cuts = _lowest_above(value, comparison), _lowest_above(short, new)
                return Threshold(name, short, new) if self._are_alike(name, *cuts) else test
            case Intervals(name, cuts):
                return Intervals(name, tuple(self._upper_end(name, cut) for cut in cuts))
        return test

    def tree(self, tree: Tree) -> Tree:
        """The tree with its tests and surrogates restated."""
        root = fold(tree, self._node)
        return tree if root is tree.root else evolve(tree, root=root)

    def _node(self, node: AnyNode, children: list[AnyNode]) -> AnyNode:
        if not isinstance(node, Fork):
            return node
        test = self.test(node.test)
        surrogates = tuple(evolve(each, test=self.test(each.test)) for each in node.surrogates)
        if (test, surrogates) != (node.test, node.surrogates):
            node = evolve(node, test=test, surrogates=surrogates)
        return with_children(node, children)

    def _upper_end(self, name: Name, cut: object) -> object:
        if not isinstance(cut, float) or (short := _short(cut)) == cut:
            return cut
        is_alike = self._are_alike(name, _lowest_above(cut, "<="), _lowest_above(short, "<="))
        return short if is_alike else cut

    def _are_alike(self, name: Name, one: float, other: float) -> bool:
        """Whether two cuts, each given by the lowest float above it, part the values alike."""
        if one == other or not self._samples:
            return one == other
        first, second = self._values(name).searchsorted([one, other])
        return bool(first == second)

    def _sorted_values(self, name: Name) -> Floats:
        features = (cells for sample in self._samples for cells in sample.features)
        values = [cells.values for cells in features if cells.column.name == name]
        return np.sort(np.concatenate(values, dtype=float))


def _short(value: float) -> float:
    short = float(f"{value:.{_FEW_DIGITS}g}")
    return short if math.isclose(short, value, rel_tol=_ROUNDING) and value % 1 else value


def _lowest_above(value: float, comparison: Comparison) -> float:
    """The lowest float on the upper side of a threshold."""
    return math.nextafter(value, math.inf) if comparison in ("<=", ">") else value
