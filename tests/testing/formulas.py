"""Criteria as researchers write them: sound ones, and the same with a slip."""

import numpy as np
from attrs import frozen

import treealgo as ta
from treealgo.contracts import Criterion, Impurity
from treealgo.criteria import moments


def gini(counts):
    return 1 - ((counts / counts.sum(-1, keepdims=True)) ** 2).sum(-1)


def entropy(counts):
    p = counts / counts.sum(-1, keepdims=True)
    return -(p * np.log2(p.clip(1e-300))).sum(-1)


def variance(sums):
    return sums[..., 2] / sums[..., 0] - (sums[..., 1] / sums[..., 0]) ** 2


def mean_of(values, sizes):
    return (sizes * values).sum(-1) / sizes.sum(-1)


def fall(impurity, splits, sizes=None):
    sizes = splits.weights if sizes is None else sizes
    return impurity(splits.stats.sum(1)) - mean_of(impurity(splits.stats), sizes)


def or_forbidden(scores):
    return np.where(np.isnan(scores), -np.inf, scores)


def two_way(score):
    return lambda s: score(s) if s.stats.shape[1] == 2 else np.full(len(s), -np.inf)


@ta.statistic(task="regression")
def powers(rows):
    return np.stack([np.ones_like(rows.y), rows.y, rows.y**2], 1)


@ta.statistic(task="regression", side=["gradient", "hessian"])
def gradients(rows):
    return np.stack([rows.side("gradient"), rows.side("hessian")], 1)


def objective(sums):
    return sums[..., 0] ** 2 / (sums[..., 1] + 1)


def newton(splits):
    return (objective(splits.stats).sum(-1) - objective(splits.stats.sum(1))) / 2 - 0.1


@ta.statistic(task="regression", side="treated")
def arms(rows):
    """The weight, sum and sum of squares of the controls, and then of the treated."""
    arm = np.eye(2)[rows.side("treated")]
    return arm[:, :, None] * (rows.y - rows.centre)[:, None, None] ** np.arange(3)


def effect(sums):
    return sums[..., 4] / sums[..., 3] - sums[..., 1] / sums[..., 0]


def noise(sums):
    return variance(sums[..., :3]) / sums[..., 0] + variance(sums[..., 3:]) / sums[..., 3]


def effect_gap(splits):
    return (effect(splits.stats[:, 0]) - effect(splits.stats[:, 1])) ** 2


def causal(splits, sizes=None):
    """The honest criterion of Athey and Imbens (2016), with the variance of each effect."""
    return fall(lambda sums: 2 * noise(sums) - effect(sums) ** 2, splits, sizes)


@ta.statistic(task="regression", side="event")
def risk_sets(rows):
    """For some spans of time, whether the row is at risk, and then whether it has its event."""
    span = np.searchsorted([0.05, 0.5, 1.5, 2.75, 5], rows.y)[:, None]
    return np.hstack([span >= np.arange(6), (span == np.arange(6)) * rows.side("event")[:, None]])


def log_rank(splits):
    at_risk, events = np.split(splits.stats, 2, -1)
    hazard = events.sum(1, keepdims=True) / at_risk.sum(1, keepdims=True).clip(1e-300)
    expected = (at_risk * hazard).sum(-1)
    return ((events.sum(-1) - expected) ** 2 / expected.clip(1e-300)).sum(-1)


@ta.statistic(side="group")
def group_and_class(rows):
    return np.hstack([np.eye(2)[rows.side("group")], np.eye(len(rows.classes))[rows.y]])


def unfairness(sums):
    return entropy(sums[..., 2:]) - entropy(sums[..., :2])


def signed(score, statistic=ta.criteria.classes):
    return ta.criterion(score, statistic=statistic, nonnegative=False)


def of_arms(score):
    return signed(lambda splits: or_forbidden(score(splits)), arms)


@frozen
class FlippedVariance(Impurity):
    statistic = moments

    def of_means(self, p):
        return -variance(p)


@frozen
class NodeAlone(Criterion):
    def score(self, splits):
        return gini(splits.parent)


SOUND = {
    "Newton gain": signed(newton, gradients),
    "Newton gain, clipped": ta.criterion(lambda s: newton(s).clip(0), statistic=gradients),
    "gap between effects": of_arms(two_way(effect_gap)),
    "causal gain": of_arms(causal),
    "causal gain less the variance": of_arms(
        lambda s: (
            -fall(lambda sums: effect(sums) ** 2, s)
            - mean_of(variance(s.stats[..., :3]) + variance(s.stats[..., 3:]), s.weights)
        )
    ),
    "log-rank": ta.criterion(log_rank, statistic=risk_sets),
    "fair gain": signed(lambda s: fall(unfairness, s), group_and_class),
    "gain less a penalty for few rows": signed(
        lambda s: fall(entropy, s) - np.log(s.rows.sum(-1)) / s.rows.sum(-1)
    ),
    "large branches only": ta.criterion(
        lambda s: np.where(s.rows.min(-1) < 50, -np.inf, fall(gini, s))
    ),
    "purest branch": ta.criterion(lambda s: (s.stats.max(-1) / s.weights).max(-1)),
    "evenness": ta.criterion(lambda s: s.weights.min(-1) / s.weights.sum(-1)),
    "variance from raw powers": ta.criterion(lambda s: fall(variance, s), statistic=powers),
    "impurity from raw powers": ta.impurity(variance, statistic=powers),
    "squares of raw sums": ta.criterion(
        lambda s: fall(lambda sums: -((sums[..., 1] / sums[..., 0]) ** 2), s), statistic=powers
    ),
    "Gini with an offset": ta.impurity(lambda p: 1e6 - (p * p).sum(-1)),
    "Gini through logarithms": ta.criterion(
        lambda s: fall(lambda counts: np.expm1(np.log1p(gini(counts))), s)
    ),
}

# By the law that is the first to catch them.
SLIPS = {
    "scores_vary": {
        "zeros": ta.criterion(lambda s: np.zeros(len(s))),
        "proportions that add up to 1": ta.impurity(lambda p: p.sum(-1)),
        "the node alone": NodeAlone(),
        "the node less itself": signed(
            lambda s: variance(s.parent) - mean_of(variance(s.parent)[:, None], s.weights), moments
        ),
        "1 where both arms are there": of_arms(lambda s: 1 + 0 * causal(s)),
    },
    "higher_is_better": {
        "variance": FlippedVariance(),
        "Newton gain": signed(lambda s: -newton(s), gradients),
        "Newton gain, undeclared": ta.criterion(lambda s: -newton(s), statistic=gradients),
        "gap between effects": of_arms(two_way(lambda s: -effect_gap(s))),
        "causal gain, but not its penalty": of_arms(
            lambda s: fall(lambda sums: 2 * noise(sums) + effect(sums) ** 2, s)
        ),
        "log-rank": signed(lambda s: -log_rank(s), risk_sets),
        "fair gain": signed(lambda s: -fall(unfairness, s), group_and_class),
    },
    "weights_not_rows": {
        "mean of the branches": ta.criterion(lambda s: fall(gini, s, s.rows)),
        "proportions": ta.criterion(
            lambda s: (
                mean_of(((s.stats / s.rows[..., None]) ** 2).sum(-1), s.weights)
                - 1
                + gini(s.parent)
            )
        ),
        "squares between branches": ta.criterion(
            lambda s: mean_of((s.stats[..., 1] / s.weights) ** 2, s.rows), statistic=moments
        ),
        "Newton gain for each row": signed(lambda s: newton(s) / s.rows.sum(-1), gradients),
        "causal gain": of_arms(lambda s: causal(s, s.rows)),
    },
    "parent_term": {
        "Gini": signed(lambda s: -mean_of(gini(s.stats), s.weights)),
        "purity": ta.criterion(lambda s: 1 - mean_of(gini(s.stats), s.weights)),
        "root of the variance": signed(
            lambda s: -np.sqrt(mean_of(variance(s.stats), s.weights).clip(0)), moments
        ),
        "Newton gain": ta.criterion(lambda s: objective(s.stats).sum(-1), statistic=gradients),
        "fair gain, but for its penalty": signed(
            lambda s: fall(unfairness, s) - entropy(s.parent[:, 2:]), group_and_class
        ),
        "effects": of_arms(lambda s: mean_of(effect(s.stats) ** 2, s.weights)),
        "fair gain": signed(lambda s: -mean_of(unfairness(s.stats), s.weights), group_and_class),
    },
    "every_branch_counts": {
        "the first two": ta.criterion(
            lambda s: gini(s.stats.sum(1)) - mean_of(gini(s.stats[:, :2]), s.weights[:, :2])
        ),
        "the first and the last": ta.criterion(
            lambda s: np.diff(s.stats[:, [0, -1], 1] / s.weights[:, [0, -1]])[:, 0] ** 2,
            statistic=moments,
        ),
        "the first and the rest": signed(
            lambda s: (
                objective(s.stats[:, 0]) + objective(s.parent - s.stats[:, 0]) - objective(s.parent)
            ),
            gradients,
        ),
        "gap between effects": of_arms(effect_gap),
    },
}
