"""The one loop that grows every tree."""

from collections.abc import Callable, Iterator

import numpy as np
from attrs import frozen

from treealgo.arrays import Ints
from treealgo.contracts import Algorithm, Forks, Missing, Nodes, StandIns
from treealgo.contracts.missing import routes
from treealgo.contracts.policy import blaming
from treealgo.contracts.stop import verdicts
from treealgo.engine.choice import Winners, choose
from treealgo.engine.draft import Draft
from treealgo.engine.frontier import Batch, Frontier
from treealgo.engine.limits import Footprint
from treealgo.engine.search import search
from treealgo.model.arrays import SPREAD
from treealgo.model.schema import Schema


@frozen
class Progress:
    """How far growth has come: the `nodes` so far, the `depth` being searched, and the share of
    the training weight that has `settled` in leaves."""

    nodes: int
    depth: int
    settled: float


def develop(
    frontier: Frontier,
    schema: Schema,
    algorithm: Algorithm,
    progress: Callable[[Progress], object] | None = None,
) -> Draft:
    """The unpruned tree below a frontier that holds a root."""
    draft = Draft(schema, algorithm, frontier.scales)
    with np.errstate(all="ignore"):  # A NaN from a policy is our error, not NumPy's warning.
        waiting = [(frontier, *draft.add_root(frontier.totals))]
        width = frontier.totals.tables.shape[1]
        footprint = Footprint(draft.root, algorithm, width, draft.root.rows)
        while waiting:
            if progress:
                progress(so_far := _progress(draft, [nodes for _, _, nodes in waiting]))
            frontier, numbers, nodes = waiting.pop()
            waiting += _split(draft, footprint, frontier, numbers, nodes)
            footprint.remove_entries(frontier.totals)
    if progress:
        progress(Progress(draft.size, so_far.depth, 1.0))
    return draft


def _split(
    draft: Draft, footprint: Footprint, frontier: Frontier, all_numbers: Ints, all_nodes: Nodes
) -> Iterator[tuple[Frontier, Ints, Nodes]]:
    """Make a leaf or a fork of each node of a frontier, and yield the forks' children."""
    algorithm, still_open = draft.algorithm, _stop_early(draft, all_numbers, all_nodes)
    for some, batch in frontier.open(still_open) if len(still_open) else ():
        numbers, nodes = all_numbers[some], all_nodes.take(some)
        winners, leaves = choose(search(batch, nodes, algorithm), algorithm)
        draft.leaves += [(numbers[stopped], reason) for stopped, reason in leaves]
        if winners:
            footprint.add_forks(winners.plans)
            children, stand_ins = _route(batch, nodes, winners, algorithm.missing, footprint)
            footprint.add_entries(children.totals)
            yield children, *draft.add_forks(numbers, nodes, winners, stand_ins, children.totals)


def _stop_early(draft: Draft, numbers: Ints, nodes: Nodes) -> Ints:
    """Make leaves of the nodes that need no search, and return the others."""
    is_open = draft.affordable(numbers) if draft.claims else nodes.depth >= 0
    for rule in draft.algorithm.stop.alternatives:
        if rule.acts("before"):
            stopped = (is_open & verdicts(rule, "before", nodes)).nonzero()[0]
            draft.leaves.append((numbers[stopped], repr(rule)))
            is_open[stopped] = False
    return is_open.nonzero()[0]


def _route(
    batch: Batch, nodes: Nodes, winners: Winners, missing: Missing, footprint: Footprint
) -> tuple[Frontier, StandIns | None]:
    """Send the winners' rows down, those with gaps too."""
    sent = batch.send(winners.node, winners.plans)
    if sent.complete and not missing.overrides(Missing, "stand_ins"):
        return sent.divide(None, np.zeros(len(winners.node), np.int64), np.zeros(0)), None
    branches = sent.branches()
    with blaming(missing):
        stand_ins = missing.stand_ins(Forks(winners.plans, branches, sent.agreement))
    route = routes(missing, "route", branches)
    if SPREAD in route:
        unplaced = nodes.rows[winners.node] - np.add.reduceat(branches.rows, branches.start[:-1])
        footprint.add_spread(winners.plans, np.where(route == SPREAD, unplaced, 0))
    return sent.divide(stand_ins, route, branches.shares()), stand_ins


def _progress(draft: Draft, waiting: list[Nodes]) -> Progress:
    unsettled = sum(float(nodes.weight.sum()) for nodes in waiting) / draft.root.weight
    return Progress(draft.size, int(waiting[-1].depth[0]), max(0, 1 - unsettled))
