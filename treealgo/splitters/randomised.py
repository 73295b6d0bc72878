"""Splits that are drawn at random, and not searched for."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from attrs import frozen

from treealgo.arrays import Floats
from treealgo.contracts import Histogram, Ranges, Splitter, number


@frozen
class random_cuts(Splitter):
    """Offer the best of `count` cuts, drawn evenly over a feature's range at the node.

    With one cut, this makes an extremely randomised tree (Geurts, Ernst and Wehenkel, 2006). With
    the path to a node, `seed` decides its draws. Levels without an order are put in a random one.
    `max_bins` is as for `threshold`.

    >>> algorithm = ta.cart(numeric=ta.splitters.random_cuts(seed=0))
    >>> 1 <= ta.grow({"x": [1, 9]}, ["a", "b"], algorithm).root.test.value < 9
    True
    """

    count: int = number(1, least=1, most=1024, whole=True)
    seed: int = number(0, whole=True, most=2**63, kw_only=True)
    max_bins: int | None = number(None, least=2, most=65_535, whole=True, kw_only=True)

    def cut_points(self, ranges: Ranges) -> Floats:
        share = ranges.random(self.seed, self.count)
        # An infinite value lies beyond every cut, and so cannot be an end to draw from.
        low, high = (np.nan_to_num(end)[:, None] for end in (ranges.lowest, ranges.highest))
        points: Floats = low * (1 - share) + high * share
        return np.where((points >= low) & (points < high), points, low)

    def groupings(self, histogram: Histogram) -> Iterable[Any]:
        if histogram.column.kind != "categorical":
            return super().groupings(histogram)
        seed = [self.seed, int(histogram.node.key[0]), histogram.feature_position]
        draws = np.random.default_rng(seed)
        levels = len(histogram)
        return [draws.permutation(levels) >= draws.integers(1, levels) for _ in range(self.count)]
