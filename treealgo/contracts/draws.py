"""Random numbers that depend only on a seed and on the path to a node, and not on its batch."""

from typing import Any

import numpy as np

from treealgo.arrays import Array, Floats


def salts(seed: Any, count: int) -> Array:
    """So many random 64-bit numbers. A longer list begins with the same ones."""
    raw: Array = np.random.default_rng(seed).bit_generator.random_raw(count)
    return raw


def uniform(key: Array, salt: Array) -> Floats:
    """A number from 0 up to 1 for each pair of a node's key and a salt."""
    lots: Array = key ^ salt
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # The mixing of SplitMix64.
        lots ^= lots >> 31
        lots *= np.uint64(multiplier)
    lots >>= 11
    shares: Floats = lots.view(np.int64) * 2.0**-53
    return shares
