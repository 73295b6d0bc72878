"""Which features are searched at each node: those on the selector's shortlist, in its order."""

from collections.abc import Iterator

import numpy as np

from treealgo.arrays import Bools, Floats, Ints, read_only
from treealgo.compiling import INDEX, expect_work, kernel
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
    if enough >= features:
        search.is_listed = priority > -np.inf
        yield search.is_listed
        return

    # A feature that makes no offer gives its turn to the next. To bound the turns, each asks for
    # more features for every offer that is lacking, and any offers too many are then withdrawn.
    expect_work(priority.size)
    order = _descending(priority)
    reached = np.zeros(len(order), np.int64)
    made = read_only(np.zeros(order.shape, bool))
    for_each_offer = 1
    while (wanted := _next_turn(priority, order, made, reached, enough, for_each_offer)).any():
        yield wanted
        made = search.final_offers().made
        for_each_offer *= 3
    search.is_listed = _withdraw(order, made, reached, enough, search.score, search.tried)


def _descending(priority: Floats) -> Ints:
    """The features of each node by priority. The earlier of two equal ones comes first."""
    order = (-priority).argsort(1)
    if len(tied := _with_ties(priority, order)):  # A stable sort takes several times as long.
        order[tied] = (-priority[tied]).argsort(1, kind="stable")
    return order


@kernel
def _with_ties(priority: Floats, order: Ints) -> Ints:
    """The nodes where two listed features have the same priority."""
    is_tied = np.zeros(len(order), np.bool_)
    for node in range(len(order)):
        previous = np.nan
        for feature in order[node]:
            own = priority[node, feature & INDEX]
            is_tied[node] |= own == previous and own > -np.inf
            previous = own
    return is_tied.nonzero()[0]


@kernel
def _next_turn(
    priority: Floats, order: Ints, made: Bools, reached: Ints, enough: int, for_each_offer: int
) -> Bools:
    """The features to search next. Each node has `reached` so far down its order, and moves on."""
    wanted = np.zeros(order.shape, np.bool_)
    for node in range(len(order)):
        lacking = enough
        for place in range(reached[node]):
            lacking -= int(made[node, order[node, place] & INDEX])
        end = min(reached[node] + lacking * for_each_offer, order.shape[1])
        while reached[node] < end and priority[node, order[node, reached[node]]] > -np.inf:
            wanted[node, order[node, reached[node]]] = True
            reached[node] += 1
    return wanted


@kernel
def _withdraw(
    order: Ints, made: Bools, reached: Ints, enough: int, score: Floats, tried: Ints
) -> Bools:
    """Leave no trace of the features that come after enough offers. Returns the others."""
    is_listed = np.zeros(order.shape, np.bool_)
    for node in range(len(order)):
        offers = 0
        for place in range(reached[node]):
            feature = order[node, place] & INDEX
            if offers < enough:
                is_listed[node, feature] = True
                offers += int(made[node, feature])
            else:
                score[node, feature] = -np.inf
                tried[node, feature] = -1
    return is_listed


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
