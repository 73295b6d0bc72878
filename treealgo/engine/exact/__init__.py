"""The frontier for exact search: every column is sorted once, and partitioned at each level."""

from treealgo.engine.exact.frontier import start

__all__ = ["start"]
