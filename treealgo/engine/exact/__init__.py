"""Exact search: every column is sorted once, and partitioned at each level."""
