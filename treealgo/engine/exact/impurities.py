"""The best cut by any impurity of classes. Kernels do all but the impurity's own formula.

A group of rows has a *cost*, which is its size times its impurity, and a cut costs what both its
sides do. Its gain is the cost of the two together, less its own.
"""

from collections.abc import Sequence

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.compiling import INDEX, kernel
from treealgo.contracts import Impurity
from treealgo.contracts.argmax import to_beat
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.criterion import ask_impurity, nan_error
from treealgo.engine.entries import WeightedTerms
from treealgo.engine.exact.keys import Stretches
from treealgo.engine.exact.mixes import Cuts, Mixes, list_cuts, mixes_of
from treealgo.engine.exact.scans import BestCuts, Rules
from treealgo.engine.exact.skipping import Skipper
from treealgo.model.schema import Column

# What a skipped cut costs. It loses to any other, and yet it counts as admissible.
_HOPELESS = np.finfo(float).max / 4


class ImpurityScan:
    """Scans during one growth, over these `columns`. Threads share it."""

    def __init__(self, impurity: Impurity, columns: Sequence[Column]) -> None:
        self._impurity = impurity
        self._columns = columns
        self._skipper = Skipper(impurity)

    def scan(
        self,
        stretches: Stretches,
        feature: Ints,
        terms: WeightedTerms,
        rules: Rules,
        best: BestCuts,
    ) -> None:
        """As `scans.scan`. Each pair is of a `feature`."""
        cuts = list_cuts(stretches, terms.weight, rules, best.tried)
        if not len(cuts.pairs):
            return
        sides, whole = mixes_of(stretches, cuts, terms)

        contenders = self._skipper.contenders(cuts, sides, rules, self._costs)
        if contenders is None:
            cost = self._costs(sides)
        else:
            cost = np.full(len(cuts.place), _HOPELESS)
            cost[contenders] = self._costs(sides.take(contenders))

        if (bad := _keep_best(stretches, cuts, self._costs(whole), cost, rules, best)) >= 0:
            pair = cuts.pairs[cuts.start.searchsorted(bad, "right") - 1]
            sizes, shares = mixes_of(stretches, cuts, terms)[0]  # The formula may have spoilt them.
            sums = sizes[:, bad, None] * shares[..., bad]
            raise nan_error(self._impurity, self._columns[feature[pair]].name, sums)

    def _costs(self, mixes: Mixes) -> Floats:
        with naming_errors(self._impurity):
            impurity = ask_impurity(self._impurity, mixes.shares.transpose(2, 0, 1))
            return _weighted_totals(mixes.sizes, np.ascontiguousarray(impurity.T, float))


@kernel
def _weighted_totals(sizes: Floats, impurity: Floats) -> Floats:
    totals = np.zeros(sizes.shape[1])
    for side in range(len(sizes)):
        for group in range(len(totals)):
            totals[group] += sizes[side, group] * impurity[side, group]
    return totals


@kernel
def _keep_best(
    stretches: Stretches, cuts: Cuts, uncut: Floats, cost: Floats, rules: Rules, best: BestCuts
) -> int:
    """Fill in the `best` cut of each pair, whose rows cost so much `uncut`.

    Returns the first cut whose gain is NaN, or -1.
    """
    keys, begin, _ = stretches
    for i in range(len(cuts.pairs)):
        pair = cuts.pairs[i]
        margin = rules.tolerance[pair] * rules.size[pair]
        bar = -np.inf
        found = -1
        tried = 0
        for cut in range(cuts.start[i], cuts.start[i + 1]):
            gain = uncut[i] - cost[cut & INDEX]
            if np.isnan(gain):
                return cut
            tried += int(gain > -np.inf)
            if gain > bar:
                bar = to_beat(gain, margin)
                found = cut
        best.tried[pair] = tried
        if found >= 0:
            first_above = begin[pair] + cuts.place[found]
            best.score[pair] = (uncut[i] - cost[found]) / rules.size[pair]
            best.below[pair] = keys[first_above - 1] >> 32
            best.above[pair] = keys[first_above] >> 32
            best.missing[pair] = cuts.side[found]
    return -1
