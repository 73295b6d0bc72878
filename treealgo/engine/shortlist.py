"""Which features are searched at each node: those on the selector's shortlist, in its order."""

from collections.abc import Iterator

import numpy as np

from treealgo.arrays import Bools, Ints
from treealgo.contracts import Features, Histogram, Selector
from treealgo.contracts.asking import naming_errors, overrides
from treealgo.contracts.selector import ask_shortlist
from treealgo.engine.candidates import Request
from treealgo.engine.partition import Partition
from treealgo.engine.search import Search


def turns(rows: Partition, search: Search) -> Iterator[Bools]:
    """What to search next, as (nodes, features), until each node has offers enough.

    Most selectors want every feature's offer, which takes one turn.
    """
    selector = search.algorithm.selector
    features = search.score.shape[1]
    narrows = any(overrides(selector, Selector, method) for method in ("shortlist", "enough"))
    if not (features and narrows):
        yield search.is_listed
        return
    priority = ask_shortlist(selector, as_features(rows, search))
    search.is_listed = priority > -np.inf
    with naming_errors(selector):
        enough = max(1, int(selector.enough(features)))
    if enough >= features:
        yield search.is_listed
        return

    order = (-priority).argsort(1, kind="stable")
    rank = order.argsort(1)
    # A feature that makes no offer gives its turn to the next. To bound the turns, each reaches
    # twice as far down the list as the last, and any offers too many are then withdrawn.
    made = np.zeros_like(search.is_listed)
    begin, end = 0, enough
    wanted = search.is_listed & (rank < end)
    while wanted.any():
        yield wanted
        made = search.final_offers().made
        begin, end = end, 2 * end
        is_lacking = made.sum(1, keepdims=True) < enough
        wanted = search.is_listed & is_lacking & (rank >= begin) & (rank < end)
    in_order = np.take_along_axis(made, order, 1)
    earlier_offers = np.take_along_axis(in_order.cumsum(1) - in_order, rank, 1)
    search.strike_off(earlier_offers >= enough)


def as_features(rows: Partition, search: Search) -> Features:
    """The nodes of a search, as a selector sees them before it."""

    def histograms(node: Ints, eligible: Bools) -> Iterator[tuple[int, int, Histogram]]:
        wanted = np.zeros(search.score.shape, bool)
        wanted[node] = eligible
        for feature in np.flatnonzero(eligible.any(0)):  # One at a time, to bound the memory.
            for some in rows.histograms(np.array([feature]), wanted, lambda some: some):
                request = Request(some, search.nodes, search.encoding, search.algorithm.criterion)
                place = node.searchsorted(some.node).tolist()
                for pair in np.flatnonzero(some.sizes() > 1).tolist():
                    yield place[pair], int(feature), request.histogram(pair)

    every = np.ones(search.score.shape, bool)
    return Features(search.nodes, every, np.arange(len(every)), histograms)
