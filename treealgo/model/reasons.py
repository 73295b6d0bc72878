"""The reasons for a leaf that name no policy."""

# No feature has two different values among the leaf's rows.
INSEPARABLE = "inseparable"
# No training row took the leaf's branch.
EMPTY = "empty"
# Every split would leave a branch with only fractions of rows that weigh less than one row.
SLIVERS = "slivers"
# `edits.cut` made a leaf of a fork.
CUT = "cut"
# The leaf has other rows than it grew with, so its first reason no longer holds.
REFIT = "refit"
