"""A tree as read-only arrays."""

# Where a row may go instead of to a child: nowhere, so that the fork answers, or to all of them.
STAY, SPREAD = -1, -2
