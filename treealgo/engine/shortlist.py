"""Which features are searched at each node: those on the selector's shortlist, in its order."""

from collections.abc import Iterator

import numpy as np

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts import Features, Histogram, Selector
from treealgo.contracts.asking import overrides
from treealgo.contracts.selector import ask_enough, ask_shortlist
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
    enough = ask_enough(selector, features)
    search.is_listed = _highest(priority, enough)
    yield search.is_listed
    if enough >= features:
        return

    # A feature that makes no offer gives its turn to the next. To bound the turns, each asks for
    # twice as many as the last for each offer that is lacking.
    searched = search.is_listed
    made = search.final_offers().made
    node = short = np.flatnonzero(np.count_nonzero(made, axis=1) < enough)
    for_each_offer = 1
    while len(node):
        lacking = enough - np.count_nonzero(made[node], axis=1)
        untried = np.where(searched[node], -np.inf, priority[node])
        goes_on = (lacking > 0) & (untried.max(1) > -np.inf)
        if not len(node := node[goes_on]):
            break
        for_each_offer *= 2
        wanted = np.zeros_like(searched)
        wanted[node] = _highest(untried[goes_on], lacking[goes_on] * for_each_offer)
        searched |= wanted
        yield wanted
        made = search.final_offers().made
    if len(short):
        search.keep_only(short, _up_to_enough(priority[short], made[short], enough))


def _highest(priority: Floats, count: Ints | int) -> Bools:
    """So many listed features at each node, by priority. The earlier of two equal ones is first."""
    features = priority.shape[1]
    if np.min(count) >= features:
        return priority > -np.inf
    last = features - np.minimum(count, features)
    least = np.sort(priority, axis=1)[np.arange(len(priority)), last][:, None]
    chosen: Bools = priority >= np.maximum(least, -np.finfo(float).max)
    excess = np.count_nonzero(chosen, axis=1) - count
    if len(tied := np.flatnonzero(excess > 0)):
        is_least = priority[tied] == least[tied]
        equals_from_here = is_least[:, ::-1].cumsum(1)[:, ::-1]
        chosen[tied] &= ~is_least | (equals_from_here > excess[tied, None])
    return chosen


def _up_to_enough(priority: Floats, made: Bools, enough: int) -> Bools:
    """The features that a search of one after another would have reached."""
    kept = _highest(np.where(made, priority, -np.inf), enough)
    least = np.where(kept, priority, np.inf).min(1)
    least[np.count_nonzero(kept, axis=1) < enough] = -np.inf
    reached: Bools = kept | (priority > least[:, None])
    return reached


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
