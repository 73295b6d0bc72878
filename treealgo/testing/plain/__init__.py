"""Growth and routing done the slow and obvious way, for `grow` to be compared with.

It shares with `grow` the reading of tables, the policies and the types of a finished tree. It has
its own search, thresholds, bins, surrogates, class weights, priors, risks and path states.
"""
