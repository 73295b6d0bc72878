"""The shapes of split that are tried on a column."""

from treealgo.splitters.custom import cut_points, splitter
from treealgo.splitters.cuts import threshold
from treealgo.splitters.levels import multiway, one_vs_rest, subsets
from treealgo.splitters.randomised import random_cuts

__all__ = [
    "cut_points",
    "multiway",
    "one_vs_rest",
    "random_cuts",
    "splitter",
    "subsets",
    "threshold",
]
