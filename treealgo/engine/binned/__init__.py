"""Search over bins: the rows lie in shards, which give only sums."""
