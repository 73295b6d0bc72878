"""The one rule for numbers that are equal up to rounding."""

from typing import Any

# Numbers that differ by less than this part of their scale are equal.
TIE = 1e-10

# The same for the votes that pick a label, whose scale is 1. It stays apart because saved trees,
# and the SQL and Python that were written from them, must go on giving the labels that they gave.
VOTE_TOLERANCE = 1e-9

# A part of a row is never lighter than this, so that squares of weights do not round to zero.
LIGHTEST = 1e-150


def at_most(amount: Any, limit: Any) -> Any:
    """`amount <= limit` up to rounding, for numbers or arrays of them."""
    # The first product is the lower one for a positive amount, and the second for a negative.
    return (amount * (1 - TIE) <= limit) | (amount * (1 + TIE) <= limit)
