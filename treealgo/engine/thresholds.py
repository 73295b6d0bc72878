"""From cuts between codes to the thresholds that a tree tests."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Array, Bools, Floats, Ints, groups, objects
from treealgo.contracts import Cuts, Splitter
from treealgo.contracts.splitter import ask_thresholds, parts
from treealgo.data.cells import decode
from treealgo.data.times import TIME_UNITS
from treealgo.engine.codes import Codebook, Encoding
from treealgo.splitters import threshold


@frozen(eq=False)
class CodedCuts:
    """Cuts of a `feature` in a `tree`, each between the codes `below` and `above`.

    `point` is as in `CodedTests`. The cuts of one feature should stand together.
    """

    encoding: Encoding
    feature: Ints
    tree: Ints
    below: Ints
    above: Ints
    point: Floats

    def take(self, chosen: Ints) -> "CodedCuts":
        fields: tuple[Array, ...] = self.feature, self.tree, self.below, self.above, self.point
        return CodedCuts(self.encoding, *(each[chosen] for each in fields))

    def ends(self) -> tuple[Array, Array]:
        """The value below each cut, and the one above."""
        below = np.concatenate([book.highest(self.below[own]) for book, own in self._stretches])
        above = np.concatenate([book.lowest(self.above[own]) for book, own in self._stretches])
        return below + 0, above + 0  # Adding 0 turns -0.0 into 0.0.

    def find(self, values: Array) -> Ints:
        """The code that each cut's value has within that cut, or -1."""
        return np.concatenate(
            [
                book.find(values[own], self.below[own], self.above[own])
                for book, own in self._stretches
            ]
        )

    def training_values_up_to(self, points: Any) -> Array:
        """See `Cuts`."""
        exact = np.broadcast_to(np.array(points, object), self.feature.shape)
        found = []
        for book, own in self._stretches:
            values = book.highest(slice(None))
            code = values.searchsorted(exact[own].astype(values.dtype), "right") - 1
            code -= values[code].astype(object) > exact[own]  # The cast may have rounded up.
            code = np.clip(code, self.below[own], self.above[own] - 1)
            found.append(values[self._last_in_tree(own, code)])
        floors: Array = np.concatenate(found) + 0
        return floors

    def is_in_tree(self, codes: Ints) -> Bools:
        """Whether the rows of each cut's tree have its code."""
        last = [self._last_in_tree(own, codes[own]) for _, own in self._stretches]
        is_in_tree: Bools = np.concatenate(last) == codes
        return is_in_tree

    def _last_in_tree(self, own: slice, codes: Ints) -> Ints:
        """For some cuts of one feature, the last code up to this one that its tree's rows have."""
        if self.encoding.present is None:
            return codes
        present = self.encoding.present(self.feature.item(own.start))
        last: Ints = np.maximum.accumulate(present * np.arange(present.shape[1]), axis=1)
        return last[self.tree[own], codes]

    @cached_property
    def _stretches(self) -> list[tuple[Codebook, slice]]:
        """Each stretch of cuts that share a feature, after that feature's codebook."""
        starts = np.flatnonzero(np.diff(self.feature, prepend=-1, append=-1)).tolist()
        books = self.encoding.codebooks
        return [(books[self.feature.item(a)], slice(a, b)) for a, b in pairwise(starts)]


def find_thresholds(cuts: CodedCuts, splitter: Splitter) -> Iterator[tuple[Ints, Array]]:
    """Batches of the cuts, each with its thresholds as an array of floats or of objects.

    A splitter is asked about one column at a time. But the built-in ones read only its type, so
    they are shown all the columns of one type at once.
    """
    is_built_in = type(splitter).thresholds in (Splitter.thresholds, threshold.thresholds)
    batches: dict[Any, list[Ints]] = {}
    for own in groups(cuts.feature):
        feature = cuts.feature.item(own[0])
        column = cuts.encoding.columns[feature]
        sort = column.kind, column.utc, column.float16, cuts.encoding.codebooks[feature].dtype
        batches.setdefault(sort if is_built_in else feature, []).append(own)
    for batch in map(np.concatenate, batches.values()):
        yield batch, _thresholds(cuts.take(batch), splitter)


def _thresholds(cuts: CodedCuts, splitter: Splitter) -> Array:
    """The splitter's threshold for each cut, as a value of the column's kind.

    That is the cut's point, unless it is NaN or lies within a bin.
    """
    column = cuts.encoding.columns[cuts.feature[0]]
    below, above = cuts.ends()
    thresholds = ask_thresholds(splitter, Cuts(column, below, above, cuts.training_values_up_to))
    if len(asked := np.flatnonzero(np.isfinite(cuts.point))):
        points: Array = cuts.point[asked]
        if column.kind in TIME_UNITS:
            points = objects(map(math.ceil if splitter.strict else math.floor, points))
            thresholds = thresholds.astype(object)
        is_between = parts(below[asked], points, above[asked], strict=splitter.strict)
        thresholds[asked[is_between]] = points[is_between]
    if column.kind in TIME_UNITS:
        return objects(decode(column, thresholds.astype(np.int64)))
    if column.float16 or below.dtype == np.float32:
        narrow = np.float16 if column.float16 else np.float32
        _admit_decimals(thresholds, cuts, narrow, strict=splitter.strict)
    return thresholds


def _admit_decimals(thresholds: Array, cuts: CodedCuts, narrow: type, *, strict: bool) -> None:
    """Move each threshold that would part a narrow float from the decimal that prints it.

    The float32 that prints as 0.7 is 0.699999988. Written to a file and read as a float64, it is
    0.7, and the test `x <= 0.699999988` would send it the other way.
    """
    goes_low = np.less if strict else np.less_equal
    points = thresholds.astype(float)

    # A decimal rounds to its own value, so only the value that a threshold rounds to can be parted.
    nearest: Array = points.astype(narrow)
    codes = cuts.find(nearest)
    suspects = np.flatnonzero(codes >= 0)
    values = nearest[suspects]
    is_parted = goes_low(values, points[suspects]) != goes_low(_decimals(values), points[suspects])
    if not len(parted := suspects[is_parted]):
        return

    # The threshold goes onto that value, unless the value must stay on the far side of it.
    values = nearest[parted]
    parted_cuts = cuts.take(parted)
    below, above = parted_cuts.ends()
    if strict:
        values = np.where(values == below, above, values).astype(narrow)
        places = np.minimum(values, _decimals(values))
    else:
        values = np.where(values == above, below, values).astype(narrow)
        places = np.maximum(values, _decimals(values))

    # A value that only other trees have must leave no trace.
    moves = parted_cuts.is_in_tree(codes[parted])
    thresholds[parted[moves]] = places[moves] + 0.0


def _decimals(values: Array) -> Array:
    """The shortest decimal of each value, as a float64."""
    distinct, place = np.unique(values, return_inverse=True)  # Printing is slow.
    return distinct.astype(str).astype(float)[place]
