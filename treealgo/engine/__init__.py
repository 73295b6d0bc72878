"""`grow`: the loop, the search, and the frontier that holds the rows."""
