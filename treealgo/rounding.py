"""The one rule for numbers that are equal up to rounding."""

# Numbers that differ by less than this part of their scale are equal.
TIE = 1e-10

# A part of a row is never lighter than this, so that squares of weights do not round to zero.
LIGHTEST = 1e-150
