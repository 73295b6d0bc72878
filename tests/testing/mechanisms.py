"""Leaf models, selectors and path states with realistic slips, and unusual ones that are sound."""

import numpy as np
from attrs import frozen

import treealgo as ta
from treealgo import contracts, leaf_models


def squared(rows, value):
    return (rows.y - value) ** 2


def pinball(q):
    return leaf_models.quantile(q).loss


def regression(value, **declared):
    return ta.cart(criterion="squared_error", leaf=ta.leaf_model(value, **declared))


def classification(value, **declared):
    return ta.cart(leaf=ta.leaf_model(value, **declared))


def scaled_in_place(nodes):
    counts = nodes.counts
    counts /= nodes.weight[:, None]
    return counts


def towards_the_first_parent(nodes):
    return nodes.mean if nodes.parent is None else (nodes.mean + nodes.parent.value[0]) / 2


def parent_if_small(nodes):
    if nodes.parent is None:
        return nodes.mean
    return np.where(nodes.rows < 5, nodes.parent.value, nodes.mean)


def variance(nodes):
    return nodes.squared_error / nodes.weight


@frozen
class risk_of_the_plain_mean(leaf_models.m_estimate):
    def risk(self, nodes):
        return nodes.squared_error


@frozen
class Tested(contracts.PathState):
    __test__ = False

    def init(self, roots):
        return np.zeros((len(roots), len(roots.root.features)), bool)

    def update(self, tested, feature, children):
        return tested | (feature[:, None] == np.arange(tested.shape[1]))


@frozen
class MarksEveryForksFeature(Tested):
    def update(self, tested, feature, children):
        tested = tested.copy()
        tested[:, feature] = True
        return tested


@frozen
class SetOfFeatures(contracts.PathState):
    def init(self, roots):
        return [set() for _ in range(len(roots))]

    def update(self, sets, feature, children):
        return [own | {each} for own, each in zip(sets, feature, strict=True)]


@frozen
class AddsToItsParentsSet(SetOfFeatures):
    def update(self, sets, feature, children):
        for own, each in zip(sets, feature, strict=True):
            own.add(each)
        return sets


@frozen
class WeightOfTheFirstRoot(contracts.PathState):
    def init(self, roots):
        return np.full(len(roots), roots.weight[0])

    def update(self, state, feature, children):
        return state


@frozen
class GapBetweenSiblings(contracts.PathState):
    def init(self, roots):
        return np.zeros(len(roots))

    def update(self, state, feature, children):
        return [state + child.value[:, 0] - children[0].value[:, 0] for child in children]


@ta.selection.shortlist
def drawn_by_place(features):
    return np.random.default_rng(0).random(features.eligible.shape) < 0.7


@ta.selection.selector
def near_the_best_of_the_batch(offers):
    return offers.best(offers.gain >= 0.9 * offers.gain.max())


@ta.selection.selector
def lowest_score(offers):
    return offers.score.argmin(1)


@frozen
class widest_two(contracts.Selector):
    def shortlist(self, features):
        priority = np.full(features.eligible.shape, -np.inf)
        for node, feature, histogram in features.histograms():
            priority[node, feature] = len(histogram)
        return priority

    def enough(self, features):
        return 2


BRIER = leaf_models.majority(loss="brier").loss

# By the first law that each is to break.
SLIPS = {
    "batch_untouched": {"scales the counts in place": classification(scaled_in_place)},
    "well_defined": {
        "0/0 in a pure node": regression(lambda nodes: nodes.mean / variance(nodes)),
        "one loss for all": regression(lambda n: n.mean, loss=lambda *a: squared(*a).sum()),
        "picks a feature with no offer": ta.cart(selector=lowest_score),
    },
    "batch_independence": {
        "shrinks to the batch's mean": regression(lambda n: 0.9 * n.mean + 0.1 * n.mean.mean()),
        "shrinks to the first parent": regression(towards_the_first_parent),
        "loss in the batch's units": regression(
            lambda n: n.mean, loss=lambda rows, value: squared(rows, value) / (1 + rows.y.var())
        ),
        "draws by place": ta.cart(selector=drawn_by_place),
        "reduces over the batch": ta.cart(selector=near_the_best_of_the_batch),
    },
    "weights_as_rows": {
        "overlooks weights": regression(lambda n: [rows.y.mean() for rows in n.raw()], raw=True),
        "smooths by rows": regression(lambda n: n.mean * n.rows / (n.rows + 1)),
    },
    "loss_fits_value": {
        "loss is a merit": regression(lambda n: n.mean, loss=lambda *a: -squared(*a)),
        "value is negated": regression(lambda n: -n.mean, loss=squared),
        "the other quantile": regression(
            leaf_models.quantile(0.8).value, loss=pinball(0.2), raw=True
        ),
        "a variance judged as a mean": regression(variance, loss=squared),
        "classes reversed": classification(lambda n: n.shares[:, ::-1]),
    },
    "risk_is_loss": {
        "stale risk": ta.cart(criterion="squared_error", leaf=risk_of_the_plain_mean())
    },
}

BAD_STATES = [MarksEveryForksFeature(), AddsToItsParentsSet(), WeightOfTheFirstRoot()]
SOUND_STATES = [Tested(), SetOfFeatures(), GapBetweenSiblings()]

SOUND = {
    "ridge": regression(lambda n: n.mean * n.weight / (n.weight + 10), loss=squared),
    "learning rate": regression(lambda n: 0.1 * n.mean, loss=squared),
    "clipped": regression(lambda n: n.mean.clip(0.5, 2), loss=squared),
    "mean by absolute error": regression(lambda n: n.mean, loss=leaf_models.median().loss),
    "parent if small": regression(parent_if_small, loss=squared),
    "label smoothing": classification(
        lambda n: 0.7 * n.shares + 0.3 / n.shares.shape[1], loss=BRIER
    ),
    "a number with no loss": classification(lambda n: n.shares[:, 0]),
    "a named vector": regression(lambda n: np.c_[n.mean, variance(n)], outputs=["mean", "var"]),
    "histograms and priorities": ta.cart(selector=widest_two()),
}
