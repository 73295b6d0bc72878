"""The machinery under `treealgo.growth`: what holds the rows, finds the sums and builds the trees.

Its words, beyond those of the manual:

- *entry*: a row, or a fraction of one, at a node.
- *code*: the number of a distinct value, bin or level within its column, in ascending order.
- *table*: the sums of a statistic over some rows, then their weight, then their number.
- *pair*: a node and a feature. Each pair has a histogram, with a table for each code there.
- *partition*: which entries are at which node. It is exact, or binned.
"""
