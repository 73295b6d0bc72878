"""Where a cut goes between two neighbouring values."""

from typing import Any

import numpy as np

from treealgo.arrays import Array
from treealgo.contracts.midpoints import midpoints
from treealgo.model.schema import Column

_HALVES_ARE_EXACT = 2**51


def halfway(column: Column, low: Array, high: Array, *, strict: bool, tidy: bool) -> list[Any]:
    """Numbers between `low` and `high`. Each may equal `high` if `strict`, and `low` otherwise.

    `tidy` drops the digits that only rounding put there, so 0.1 and 0.2 give 0.15.
    """
    if low.dtype.kind != "f":
        return [
            (a + b) / 2
            if column.kind == "numeric" and max(-a, b) < _HALVES_ARE_EXACT
            else (a + b + strict) // 2
            for a, b in zip(low.tolist(), high.tolist(), strict=True)
        ]
    digits = 0 if not tidy else 7 if low.dtype == np.float32 else 15
    cuts: list[float] = midpoints(low.astype(float), high.astype(float), strict, digits).tolist()
    return cuts
