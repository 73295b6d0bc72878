"""What becomes of one node: each feature makes an offer, and one wins or the node is a leaf."""

import math
from collections.abc import Iterable
from itertools import groupby

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Floats
from treealgo.contracts.algorithm import stop_of
from treealgo.contracts.asking import ask
from treealgo.contracts.criterion import ask_scores
from treealgo.contracts.selector import ask_selector, ask_shortlist
from treealgo.contracts.stop import acts, alternatives
from treealgo.model.reasons import INSEPARABLE, SLIVERS
from treealgo.model.schema import Name
from treealgo.rounding import TIE
from treealgo.testing.plain.candidates import judge, list_candidates
from treealgo.testing.plain.nodes import as_node
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.views import as_features, as_offers, as_splits


@frozen(eq=False)
class Winner:
    """A node's split. `rule` lets it be made if the tree then has at most `budget` leaves."""

    split: Candidate
    score: float
    budget: float
    rule: str


@frozen(eq=False)
class Offer:
    """A feature's best split, if it has one, and its final score and gain."""

    split: Candidate | None = None
    score: float = -math.inf
    gain: float = -math.inf


def choose(rows: Subset) -> Winner | str:
    """The split of these rows, or the reason that they are a leaf."""
    algorithm = rows.algorithm
    rules = alternatives(algorithm.stop)
    for rule in rules:
        if ask(rule.before, as_node(rows), bool)[0]:
            return repr(rule)

    listed = shortlist(rows)
    offers = gather_offers(rows, listed)
    if not any(offer.split for offer in offers):
        if not is_inseparable(rows, listed):
            return blame(rows)
        return INSEPARABLE if len(listed) == len(offers) else repr(algorithm.selector)
    scores = [offer.score for offer in offers]
    gains = [offer.gain for offer in offers]
    if max(scores) == -math.inf:
        return repr(algorithm.criterion)

    (chosen,) = ask_selector(algorithm.selector, as_offers([rows], [scores], [gains]))
    if chosen < 0 or (split := offers[chosen].split) is None:
        return repr(algorithm.selector)

    shown = as_splits([split], score=[scores[chosen]], gain=[gains[chosen]])
    budgets = [float(rule.budget(shown)[0]) for rule in rules]
    for rule, budget in zip(rules, budgets, strict=True):
        if budget < 2:
            return repr(rule)
    can_mirror = split.branches == 2 and not split.is_on_presence
    if can_mirror and algorithm.selector.mirrors(shown, algorithm.criterion)[0]:
        split = evolve(split, branch=np.where(split.branch < 0, -1, 1 - split.branch))
    return Winner(split, scores[chosen], min(budgets), repr(rules[np.argmin(budgets)]))


def shortlist(rows: Subset) -> list[Name]:
    """The features that the selector would have searched, those with the highest priority first."""
    if not rows.features:
        return []
    (priorities,) = ask_shortlist(rows.algorithm.selector, as_features([rows]))
    priority = dict(zip(rows.features, priorities, strict=True))
    listed = [name for name in priority if priority[name] > -math.inf]
    return sorted(listed, key=lambda name: -priority[name])


def gather_offers(rows: Subset, listed: list[Name]) -> list[Offer]:
    """An offer for each feature. The `listed` ones are searched in turn, until enough make one."""
    offers = dict.fromkeys(rows.features, Offer())
    wanted = max(1, rows.algorithm.selector.enough(len(offers)))
    for name in listed:
        best, allowed = search(rows, name)
        offers[name] = Offer(best, *appraise(best, allowed))
        wanted -= offers[name].score > -math.inf
        if not wanted:
            break
    return list(offers.values())


def search(rows: Subset, name: Name) -> tuple[Candidate | None, int]:
    """A feature's best candidate, and how many were allowed.

    A later candidate takes over only if it is better by more than the tolerance.
    """
    tolerance = as_node(rows).tolerance[0]
    best = None
    to_beat = -math.inf
    allowed = 0
    for _, stretch in groupby(list_candidates(rows, name), lambda each: each.branches):
        alike = list(stretch)
        for candidate, score in zip(alike, score_allowed(alike), strict=True):
            allowed += bool(score > -math.inf)
            if score > to_beat:
                best = candidate
                to_beat = score + tolerance + TIE * abs(score)
    return best, allowed


def score_allowed(alike: list[Candidate]) -> Floats:
    """The scores of candidates on one feature. A rule, or a split of slivers, makes one -inf."""
    rows = alike[0].rows
    splits = as_splits(alike)
    has_slivers = (splits.weights >= rows.row_weight * (1 - TIE)).sum(-1) < 2
    forbidden = ask(stop_of(rows.algorithm).forbids, splits, bool) | has_slivers
    return ask_scores(judge(rows, alike[0].feature), splits, forbidden)


def appraise(best: Candidate | None, allowed: int) -> tuple[float, float]:
    """The score and the gain of a feature's offer, once a cut has paid for being chosen."""
    if best is None:
        return -math.inf, -math.inf
    algorithm = best.rows.algorithm
    criterion = algorithm.criterion
    splitter = best.rows.splitter(best.feature)
    makes_cuts = splitter == algorithm.numeric or "categorical" not in splitter.fits
    if splitter.by_gain or (makes_cuts and criterion.pays_for_cuts):
        cases = best.rows.weight.sum() / best.rows.sample.schema.costs.case_weight
        shown = as_splits([best], charge=[math.log2(allowed) / cases])
    else:
        shown = as_splits([best])
    score = float(ask_scores(criterion, shown)[0])
    if score == -math.inf or criterion.gain is criterion:
        return score, score
    return score, float(ask_scores(criterion.gain, shown)[0])


def is_inseparable(rows: Subset, names: Iterable[Name]) -> bool:
    """Whether none of these features has any candidate."""
    return not any(any(list_candidates(rows, name)) for name in names)


def blame(rows: Subset) -> str:
    """The reason of a leaf at which every candidate is forbidden."""
    names = [repr(rule) for rule in alternatives(stop_of(rows.algorithm)) if acts(rule, "forbids")]
    if rows.row_weight:
        names.append(SLIVERS)
    return " | ".join(names) or repr(rows.algorithm.criterion)
