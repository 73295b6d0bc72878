"""From the offers of a batch to its winners: selection, and the stopping rules' last word."""

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Bools, Floats, Ints
from treealgo.contracts import Algorithm, Nodes, Plans, Selector
from treealgo.contracts.policy import blaming, one_each
from treealgo.engine.search import Search
from treealgo.engine.slivers import SLIVERS
from treealgo.errors import PolicyError

INSEPARABLE = "inseparable"


@frozen(eq=False)
class Winners:
    """The nodes that are to be split, in ascending order, and how.

    `budgets` has a row for each of the stopping rule's alternatives, if any acts on winners.
    """

    node: Ints
    plans: Plans
    score: Floats
    budgets: Floats


def choose(search: Search, algorithm: Algorithm) -> tuple[Winners | None, list[tuple[Ints, str]]]:
    """The winners, if there are any, and the other nodes with the reason that each is a leaf."""
    feature = _select(search, algorithm.selector)
    node = (feature >= 0).nonzero()[0]
    leaves = [] if len(node) == len(feature) else _without_split(search, feature < 0, algorithm)
    if not len(node):
        return None, leaves
    winners = _winners(search, node, feature[node], algorithm)
    if not len(winners.budgets):
        return winners, leaves
    refused = winners.budgets < 2
    first, kept = refused.argmax(0), ~refused.any(0)
    for number, rule in enumerate(algorithm.stop.alternatives):
        if refused[number].any():
            leaves.append((node[~kept & (first == number)], repr(rule)))
    if not kept.all():
        some = np.flatnonzero(kept)
        winners = Winners(
            node[some], winners.plans.take(some), winners.score[some], winners.budgets[:, some]
        )
    return winners if kept.any() else None, leaves


def _select(search: Search, selector: Selector) -> Ints:
    score = search.offers.score
    if not score.shape[1]:
        return np.full(len(score), -1)
    with blaming(selector):
        return one_each(selector, selector.select(search.offers), len(score), "node", int)


def _winners(search: Search, node: Ints, feature: Ints, algorithm: Algorithm) -> Winners:
    rules = algorithm.stop.alternatives if algorithm.stop.acts("after") else ()
    mirrors = algorithm.selector.overrides(Selector, "mirrors")
    with blaming(algorithm.selector):
        score = search.offers.score[node, feature]
    if -np.inf in score.tolist():
        raise PolicyError(
            f"{algorithm.selector!r} chose a feature that made no offer. "
            "Choose where `offers.made` is true, or return -1."
        )
    budgets = np.empty((len(rules), len(node)))
    parts, plans = search.gather(node, feature), []
    for which, found, places in parts:
        plans.append(found.plans(places))
        if rules or mirrors:
            gain = search.offers.gain[node[which], feature[which]]
            splits = evolve(found.splits(places), score=score[which], gain=gain)
            for number, rule in enumerate(rules):
                with blaming(rule):
                    budgets[number, which] = rule.budget(splits) if rule.acts("after") else np.inf
            if mirrors:
                plans[-1] = plans[-1].mirrored(
                    algorithm.selector.mirrors(splits, algorithm.criterion)
                )
    joined = Plans.join(plans)
    if len(parts) > 1:
        joined = joined.take(np.concatenate([which for which, _, _ in parts]).argsort())
    return Winners(node, joined, score, budgets)


def _without_split(search: Search, leaf: Bools, algorithm: Algorithm) -> list[tuple[Ints, str]]:
    node = np.flatnonzero(leaf)
    offered, tried = search.offers.made[node].any(1), search.tried[node].max(1, initial=-1)
    has_parts = holds_parts(search.offers.nodes)[node]
    causes = [
        (node[tried < 0], INSEPARABLE),
        (node[(tried == 0) & ~has_parts], forbidder(algorithm)),
        (node[(tried == 0) & has_parts], forbidder(algorithm, slivers=True)),
        (node[(tried > 0) & ~offered], algorithm.criterion),
        (node[offered], algorithm.selector),
    ]
    return [(some, str(cause)) for some, cause in causes if len(some)]


def holds_parts(nodes: Nodes) -> Bools:
    """The nodes at which a candidate may have been passed over for its slivers."""
    return np.zeros(len(nodes), bool) if nodes.row_weight is None else nodes.row_weight > 0


def forbidder(algorithm: Algorithm, *, slivers: bool = False) -> str:
    """Who is to blame where every candidate is forbidden."""
    names = [repr(rule) for rule in algorithm.stop.alternatives if rule.acts("forbids")]
    if slivers:
        names.append(SLIVERS)
    return " | ".join(names) or repr(algorithm.criterion)
