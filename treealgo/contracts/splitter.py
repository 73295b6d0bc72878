"""A splitter says which ways of splitting a column are tried."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Floats, Ints, objects
from treealgo.contracts.asking import Batch, ReadOnly, ask_each, naming_errors
from treealgo.contracts.criterion import Criterion
from treealgo.contracts.cuts import Cuts
from treealgo.contracts.draws import salts, uniform
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.policy import Policy
from treealgo.contracts.statistic import ROWS, STATS, WEIGHT
from treealgo.data.cells import decode
from treealgo.errors import PolicyError
from treealgo.model.schema import Column


@frozen(eq=False)
class Histogram(ReadOnly):
    """One `column` at one node, with a *bin* for each value or level that occurs there, ascending.

    - `values`: the value of each bin, or its highest under `max_bins`.
    - `lowest`, `highest`: the ends of each bin as numbers. A level counts as its position.
    - `stats`, `weights`, `rows`: the sums of each bin. `tables` has them side by side.
    - `criterion`: the one that will score the candidates.
    - `case_weight`: the weight that counts as one case.
    - `node`, `feature_position`: its node, as a batch of one, and its column's place.
    """

    column: Column
    tables: Floats
    lowest: Array
    highest: Array
    criterion: Criterion
    case_weight: float
    feature_position: int
    _nodes: Nodes
    _node: int

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def node(self) -> Nodes:
        return self._nodes._of_one_tree(np.array([self._node]))

    @property
    def values(self) -> list[Any]:
        return decode(self.column, self.highest)

    @property
    def stats(self) -> Floats:
        return self.tables[:, STATS]

    @property
    def weights(self) -> Floats:
        return self.tables[:, WEIGHT]

    @property
    def rows(self) -> Floats:
        return self.tables[:, ROWS]


@frozen(eq=False)
class Ranges(Batch):
    """The `lowest` and the `highest` value of some features, each at one of the `nodes`.

    Values are floats. A level counts as its position, a date in days and a time in microseconds.
    """

    _member = "range"

    nodes: Nodes
    feature_position: Ints
    lowest: Floats
    highest: Floats

    def __len__(self) -> int:
        return len(self.nodes)

    def random(self, seed: int, count: int) -> Floats:
        """Random numbers from 0 up to 1, of shape (ranges, count).

        The seed, the node's key and the feature decide them. They owe nothing to those that
        `nodes.random` gives for the same seed.
        """
        features = int(self.feature_position.max()) + 1
        by_feature = salts([seed, 1], features * count).reshape(features, count)
        return uniform(self.nodes.key[:, None], by_feature[self.feature_position])

    def _by_tree(self) -> list[tuple[Ints, "Ranges"]]:
        return [
            (own, Ranges(nodes, self.feature_position[own], self.lowest[own], self.highest[own]))
            for own, nodes in self.nodes._by_tree()
        ]


class Splitter(Policy):
    """Proposes the candidates of a feature. A subclass defines `groupings`, or else `cut_points`.

    `fits` names the parts of an `Algorithm` that it can be. With `every_level`, each level has a
    branch to itself, which is empty if no row at the node has that level.

    >>> class halves(ta.contracts.Splitter):
    ...     def groupings(self, histogram):
    ...         yield np.arange(len(histogram)) >= len(histogram) // 2
    >>> ta.grow({"x": [1, 2, 3, 4]}, list("abbb"), ta.cart(numeric=halves())).root.test.value
    2.5
    """

    __slots__ = ()
    role = "splitters"
    fits: ClassVar[tuple[str, ...]] = ("numeric", "categorical", "ordered")
    every_level: ClassVar[bool] = False

    def groupings(self, histogram: Histogram) -> Iterable[Any]:
        """Candidates for one feature at one node. Each gives a branch number to every bin.

        For a column without levels, the numbers may not fall from one bin to the next.
        """
        values = histogram.highest.astype(float)
        lowest = histogram.lowest[:1].astype(float)
        ranges = Ranges(histogram.node, np.array([histogram.feature_position]), lowest, values[-1:])
        is_above = np.greater_equal if self.strict else np.greater
        groupings: Array = is_above(values, ask_cut_points(self, ranges).T)
        return groupings

    def cut_points(self, ranges: Ranges) -> Floats:
        """Thresholds to try for many features and nodes at once: (ranges,) or (ranges, cuts).

        One that is NaN, or has all the values on one side, is no candidate.
        """
        raise NotImplementedError

    def thresholds(self, cuts: Cuts) -> Sequence[Any] | Array:
        """A number for each of the cuts that won. By default it is the midpoint."""
        return cuts.midpoints(strict=self.strict)

    @property
    def strict(self) -> bool:
        """Whether a value that equals a threshold goes with those above it."""
        return False

    @property
    def by_gain(self) -> bool:
        """Whether a feature offers the candidate with the best gain, and pays for the choice."""
        return False

    @property
    def max_bins(self) -> int | None:
        """The most bins for a column, or `None` for one for each distinct value."""
        return None


def ask_cut_points(splitter: Splitter, ranges: Ranges) -> Floats:
    """A splitter's cut points, held to its contract: (ranges, cuts)."""
    points = ask_each(splitter.cut_points, ranges)
    if points.ndim not in (1, 2) or len(points) != len(ranges) or points.dtype.kind not in "iuf":
        raise PolicyError(
            f"{splitter!r} returned {points.dtype} values of shape {points.shape}. It must return "
            f"one or more numbers for each range: shape ({len(ranges)},) or ({len(ranges)}, cuts)."
        )
    return np.column_stack([points]).astype(float)


def ask_groupings(splitter: Splitter, histogram: Histogram) -> list[Ints]:
    """A splitter's groupings, held to its contract, with their branches numbered from 0."""
    with naming_errors(splitter):
        return [_checked(splitter, each, histogram) for each in splitter.groupings(histogram)]


def _checked(splitter: Splitter, grouping: Any, histogram: Histogram) -> Ints:
    column = histogram.column

    def fault(cure: str) -> PolicyError:
        return PolicyError(
            f"{splitter!r} gave the grouping {grouping!r:.80} for {column.name!r}{cure}"
        )

    given = np.asarray(grouping)
    if given.shape != (len(histogram),) or given.dtype.kind not in "biu":
        bins = len(histogram)
        raise fault(f". Each grouping must hold a branch number for each of the {bins} bins.")
    branch = np.unique(given, return_inverse=True)[1]
    if not column.has_levels and (np.diff(branch) < 0).any():
        raise fault(", which has no levels. Its branches must be intervals, numbered upwards.")
    if splitter.every_level and column.has_levels and 0 < branch.max() < len(branch) - 1:
        raise fault(
            ", in which levels share a branch. Give each its own, or set every_level to False."
        )
    return branch


def ask_thresholds(splitter: Splitter, cuts: Cuts) -> Array:
    """A splitter's thresholds, held to its contract: floats, or else Python's own numbers."""
    with naming_errors(splitter):
        given = splitter.thresholds(cuts)
        if isinstance(given, np.ndarray) and given.dtype.kind == "f":
            thresholds = np.array(given, float)
        else:
            thresholds = objects(x.item() if isinstance(x, np.generic) else x for x in given)
        if thresholds.shape != cuts.below.shape:
            raise PolicyError(
                f"{splitter!r} gave thresholds of shape {thresholds.shape} for "
                f"{cuts.column.name!r}. It must give one for each of the {len(cuts.below)} cuts."
            )
        is_sound = parts(cuts.below, thresholds, cuts.above, strict=splitter.strict)
    if not is_sound.all():
        cut = is_sound.argmin()
        raise PolicyError(
            f"{splitter!r} gave the threshold {thresholds.item(cut)!r} for a cut between "
            f"{cuts.below.item(cut)!r} and {cuts.above.item(cut)!r} in {cuts.column.name!r}. "
            "It must part those two values."
        )
    return thresholds


def parts(low: Any, threshold: Any, high: Any, *, strict: bool) -> Any:
    """Whether a threshold sends these two values different ways. They may all be arrays."""
    if np.asarray(low).dtype.kind != "f":  # Only Python compares large integers to floats exactly.
        threshold = np.asarray(threshold, object)
    if strict:
        return (low < threshold) & (threshold <= high)
    return (low <= threshold) & (threshold < high)
