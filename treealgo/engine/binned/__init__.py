"""The frontier for search over bins: rows lie in shards, which give only sums."""

from treealgo.engine.binned.binning import find_bins
from treealgo.engine.binned.frontier import start

__all__ = ["find_bins", "start"]
