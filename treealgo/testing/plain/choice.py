"""What becomes of one node: each feature makes an offer, and one wins or the node is a leaf."""

import math

import numpy as np
from attrs import evolve, frozen

from treealgo.contracts import Offers, Plans, Splits
from treealgo.contracts.criterion import scores
from treealgo.contracts.stop import verdicts
from treealgo.engine.choice import INSEPARABLE, forbidder
from treealgo.engine.search import is_charged
from treealgo.rounding import TIE
from treealgo.testing.plain.candidates import candidates
from treealgo.testing.plain.rows import Subset, as_splits


@frozen(eq=False)
class Offer:
    """A feature's best candidate. `tried` counts those allowed, and is -1 if it has none."""

    tried: int
    plan: Plans | None = None
    score: float = -math.inf
    gain: float = -math.inf


@frozen(eq=False)
class Winner:
    """A node's split. `rule` lets it be made if the tree then has at most `budget` leaves."""

    plan: Plans
    score: float
    budget: float
    rule: str


def choose(rows: Subset) -> Winner | str:
    """The split of these rows, or the reason that they are a leaf."""
    algorithm = rows.setting.algorithm
    rules = algorithm.stop.alternatives
    for rule in rules:
        if verdicts(rule, "before", rows.node)[0]:
            return repr(rule)

    offers = [offer(rows, feature) for feature in range(len(rows.codes))]
    if all(each.tried < 0 for each in offers):
        return INSEPARABLE
    if all(each.tried <= 0 for each in offers):
        return forbidder(algorithm, slivers=rows.row_weight > 0)
    if all(each.score == -math.inf for each in offers):
        return repr(algorithm.criterion)

    score, gain = np.array([[[each.score, each.gain] for each in offers]]).transpose(2, 0, 1).copy()
    feature = int(algorithm.selector.select(Offers(rows.node, score, gain))[0])
    if feature < 0 or (plan := offers[feature].plan) is None:
        return repr(algorithm.selector)

    splits = as_winner(rows, plan, offers[feature].score, offers[feature].gain)
    budgets = [float(rule.budget(splits)[0]) for rule in rules]
    for rule, budget in zip(rules, budgets, strict=True):
        if budget < 2:
            return repr(rule)
    plan = plan.mirrored(algorithm.selector.mirrors(splits, algorithm.criterion))
    return Winner(plan, offers[feature].score, min(budgets), repr(rules[np.argmin(budgets)]))


def offer(rows: Subset, feature: int) -> Offer:
    """Score every candidate. A later one takes over only if it is better by the tolerance."""
    algorithm, tolerance = rows.setting.algorithm, float(rows.node.tolerance[0])
    criterion = algorithm.criterion
    splitter = algorithm.splitter(rows.setting.sample.schema.features[feature])
    stretches, best, bar, tried = candidates(rows, feature), None, -math.inf, 0
    for plans in stretches:
        splits = as_splits([(rows, plans)])
        slivers = (splits.weights >= rows.row_weight * (1 - TIE)).sum(-1) < 2
        forbidden = verdicts(algorithm.stop, "forbids", splits) | slivers
        for number, score in enumerate(scores(algorithm.judge(splitter), splits, forbidden)):
            tried += bool(score > -math.inf)
            if score > bar:
                best, bar = (plans, splits, number), score + tolerance + TIE * abs(score)
    if best is None:
        return Offer(0 if stretches else -1)

    plans, splits, number = best
    splits = splits.take(np.array([number]))
    if is_charged(algorithm, splitter):
        cases = rows.node.weight / rows.setting.root.case_weight
        splits = evolve(splits, charge=math.log2(tried) / cases)
    score = float(scores(criterion, splits)[0])
    if score == -math.inf:
        return Offer(tried)
    gain = score if criterion.gain is criterion else float(scores(criterion.gain, splits)[0])
    return Offer(tried, plans.take(np.array([number])), score, gain)


def as_winner(rows: Subset, plan: Plans, score: float, gain: float) -> Splits:
    return evolve(as_splits([(rows, plan)]), score=np.array([score]), gain=np.array([gain]))
