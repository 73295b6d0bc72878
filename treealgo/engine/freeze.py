"""From a finished draft to frozen nodes."""

from itertools import compress, islice
from typing import Any

import numpy as np
from attrs import evolve

from treealgo.arrays import Bools, Ints, offsets, spans
from treealgo.contracts import Branches, Plans
from treealgo.contracts.missing import routes
from treealgo.contracts.statistic import ROWS, WEIGHT
from treealgo.engine.budget import replay
from treealgo.engine.bulk import blanks, fill, without_collection
from treealgo.engine.decoding import Leads, tests
from treealgo.engine.draft import Draft
from treealgo.engine.limits import check_tests
from treealgo.engine.totals import Totals
from treealgo.model.arrays import SPREAD, STAY
from treealgo.model.conditions import Surrogate, Test
from treealgo.model.nodes import Fork, Leaf, Node, Route
from treealgo.model.tree import Tree

EMPTY = "empty"

# A run takes twenty times as much memory while it is decoded as it does in a test.
_BLOCK_RUNS = 2**20
_NONE = np.zeros(0, np.int64)
_ROUTES: dict[int, Route] = {SPREAD: "spread", STAY: "stay"}


@without_collection()
def freeze(draft: Draft) -> Tree:
    reasons = np.full(draft.size, None)
    for numbers, reason in draft.leaves:
        reasons[numbers] = reason
    for number, reason in replay(draft.claims)[1].items():
        reasons[number] = reason
    is_leaf = reasons.astype(bool)
    nodes: list[Any] = list(map(object.__new__, map((Fork, Leaf).__getitem__, is_leaf.tolist())))
    blank = iter(nodes)
    for totals in Totals.in_blocks(draft.totals):
        fill(Node, list(islice(blank, len(totals.tables))), **totals.fields(draft.schema))
    fill(Leaf, list(compress(nodes, is_leaf.tolist())), reason=reasons[is_leaf].tolist())
    if draft.forks:
        _fill_forks(nodes, draft, is_leaf)
    return Tree(nodes[0], draft.schema, repr(draft.algorithm), algorithm=draft.algorithm)


def _fill_forks(nodes: list[Any], draft: Draft, is_leaf: Bools) -> None:
    plans = Plans.join([each.winners.plans for each in draft.forks])
    numbers = np.concatenate([each.number for each in draft.forks])
    made = np.flatnonzero(~is_leaf[numbers])  # The others are leaves, for want of budget.
    check_tests(plans, made, draft.root, draft.algorithm, primary=True)

    first = np.concatenate([each.first for each in draft.forks])
    end = first + plans.branches
    unseen = _fallbacks(draft, first, end)
    missing = np.where(plans.gaps >= 0, plans.gaps, unseen)[made].tolist()
    unseen = unseen[made].tolist()
    test, leads = _tests(plans, made, draft, primary=True)
    children = map(slice, first[made].tolist(), end[made].tolist())
    forks = fill(
        Fork,
        list(map(nodes.__getitem__, numbers[made].tolist())),
        test=test,
        children=map(tuple(nodes).__getitem__, children),
        score=np.concatenate([each.winners.score for each in draft.forks])[made].tolist(),
        missing=map(_ROUTES.get, missing, missing),
        unseen=map(_ROUTES.get, unseen, unseen),
        surrogates=map(_surrogates(draft, len(plans)).__getitem__, made.tolist()),
    )

    out_of_order = {each for each in set(leads) if each != tuple(range(len(each)))}
    for fork, branches in zip(forks, leads, strict=True):
        if branches in out_of_order:
            _arrange(fork, branches)


def _tests(
    plans: Plans, chosen: Ints, draft: Draft, *, primary: bool
) -> tuple[list[Test], list[Leads]]:
    """The tests of the chosen plans and where they lead, decoded a block of runs at a time."""
    columns, decoded, leads = draft.schema.features, [], []
    block_of = plans.sizes()[chosen].cumsum() // _BLOCK_RUNS
    for block in np.split(chosen, np.flatnonzero(np.diff(block_of)) + 1):
        more = tests(plans.take(block), columns, draft.scales, draft.algorithm, primary=primary)
        decoded += more[0]
        leads += more[1]
    return decoded, leads


def _fallbacks(draft: Draft, first: Ints, end: Ints) -> Ints:
    weight = np.concatenate([each.tables[:, WEIGHT] for each in draft.totals])
    rows = np.concatenate([each.tables[:, ROWS] for each in draft.totals])
    child = spans(first, end)
    children = Branches(offsets(end - first), weight[child], rows[child])
    return routes(draft.algorithm.missing, "fallback", children)


def _surrogates(draft: Draft, forks: int) -> list[tuple[Surrogate, ...]]:
    if not (found := [each.stand_ins for each in draft.forks if each.stand_ins]):
        return [()] * forks
    plans = Plans.join([each.plans for each in found])
    every = np.arange(len(plans))
    check_tests(plans, every, draft.root, draft.algorithm, primary=False)
    test, leads = _tests(plans, every, draft, primary=False)
    surrogates = fill(
        Surrogate,
        blanks(Surrogate, len(plans)),
        test=test,
        branches=leads,
        agreement=np.concatenate([each.agreement for each in found]).tolist(),
        adjusted=np.concatenate([each.adjusted for each in found]).tolist(),
    )
    counts = [
        np.bincount(each.stand_ins.fork if each.stand_ins else _NONE, minlength=len(each.number))
        for each in draft.forks
    ]
    start = offsets(np.concatenate(counts)).tolist()
    return list(map(tuple(surrogates).__getitem__, map(slice, start, start[1:])))


def _arrange(fork: Fork, leads: Leads) -> None:
    """Put the children in the order of `leads`. A -1 gets a leaf that predicts as the fork does."""
    zeros = (0.0,) * len(fork.counts), 0.0, None, (0.0,) * len(fork.stats)
    children = (*fork.children, Leaf(fork.prediction, 0, 0.0, *zeros, EMPTY))
    leads += tuple(range(max(leads) + 1, len(fork.children)))
    moved: dict[Route, Any] = {branch: place for place, branch in enumerate(leads)}
    surrogates = (
        evolve(each, branches=tuple(map(leads.index, each.branches))) for each in fork.surrogates
    )
    fill(
        Fork,
        [fork],
        children=[tuple(map(children.__getitem__, leads))],
        missing=[moved.get(fork.missing, fork.missing)],
        unseen=[moved.get(fork.unseen, fork.unseen)],
        surrogates=[tuple(surrogates)],
    )
