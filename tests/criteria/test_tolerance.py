"""A criterion that defines no `scale` still has a tolerance that only rounding falls within."""

import numpy as np
import pytest

import treealgo as ta
from tests.pruning.samples import forks

SCALES = [1e-12, 1, 1e12]


@ta.statistic(side="z")
def powers(rows):
    return rows.side("z")[:, None] ** np.arange(3)


@ta.criterion(statistic=powers, nonnegative=False)
def fall_in_squares(splits):
    after = (splits.stats[..., 1] ** 2 / splits.stats[..., 0]).sum(-1)
    return after - splits.parent[:, 1] ** 2 / splits.parent[:, 0]


@ta.criterion(statistic=powers)
def gap_between_means(splits):
    return np.ptp(splits.stats[..., 1] / splits.weights, axis=-1)


@ta.criterion(statistic=powers)
def squared_gap(splits):
    return gap_between_means.score(splits) ** 2


@ta.impurity(statistic=powers)
def variance(means):
    return means[..., 2] - means[..., 1] ** 2


@ta.criterion(statistic=ta.criteria.moments, raw=True)
def gap_between_raw_means(splits):
    return [
        abs(np.mean(rows.y[branch == 0] / 3) - np.mean(rows.y[branch == 1]) / 3)
        for rows in splits.raw()
        for branch in rows.branch
    ]


CRITERIA = [fall_in_squares, gap_between_means, squared_gap, variance, gap_between_raw_means]


def grow(criterion, features, z, order=slice(None), **changes):
    """The criterion reads z, as a side column or as the target. No node of classes is pure."""
    X = {name: np.asarray(cells)[order] for name, cells in features.items()}
    algorithm = ta.cart(criterion=criterion, **changes)
    if criterion.raw:
        return ta.grow(X, z[order], algorithm)
    return ta.grow(X | {"z": z[order]}, (np.arange(len(z)) % 2)[order], algorithm)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("criterion", CRITERIA, ids=repr)
def test_splits_that_gain_nothing_tie_in_any_order_of_the_rows(criterion, scale):
    rng = np.random.default_rng(0)
    z = np.tile(rng.uniform(1, 2, 10), 6) * scale
    features = {"a": np.arange(60) // 10, "b": np.arange(60) // 10 % 3}
    for order in (rng.permutation(60) for _ in range(4)):
        assert grow(criterion, features, z, order, stop="no_gain").root.reason == "no_gain()"
        stump = grow(criterion, features, z, order, stop="max_depth(1)")
        assert stump.root.test == ta.Threshold("a", 0.5, "<=")


@pytest.mark.parametrize("criterion", CRITERIA, ids=repr)
def test_the_tree_is_the_same_at_any_scale_and_far_from_zero(criterion):
    rng = np.random.default_rng(1)
    features = {"a": rng.integers(0, 6, 60), "b": rng.integers(0, 6, 60)}
    z = (features["b"] > 2) + rng.normal(size=60)
    expected = forks(grow(criterion, features, z, stop="max_depth(3)"))
    assert len(expected) > 2
    for other in (z * 1e-12, z * 1e12, z + 1e4):
        assert forks(grow(criterion, features, other, stop="max_depth(3)")) == expected


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("max_bins", [None, 8])
def test_sums_that_cancel_at_the_node_still_have_a_tolerance(scale, max_bins):
    @ta.statistic(side="z")
    def gradient(rows):
        return rows.side("z")[:, None]

    @ta.criterion(statistic=gradient)
    def newton_gain(splits):
        return (splits.stats[..., 0] ** 2 / (splits.weights + 1)).sum(-1)

    z, features = np.tile([0.1, 0.2, 0.4, -0.7], 15) * scale, {"a": np.arange(60) // 20}
    for order in (np.random.default_rng(seed).permutation(60) for seed in range(4)):
        tree = grow(newton_gain, features, z, order, stop="no_gain", max_bins=max_bins)
        assert tree.root.reason == "no_gain()"
    signed = grow(newton_gain, {"a": z}, z, stop="no_gain", max_bins=max_bins)
    assert signed.root.test.value / scale == pytest.approx(-0.3)


def test_a_jump_in_the_score_is_not_taken_for_rounding():
    @ta.criterion(statistic=powers)
    def rises(splits):
        means = splits.stats[..., 1] / splits.weights
        return (means[:, 1] > means[:, 0]) + 1e-3 * splits.weights[:, 0]

    tree = grow(rises, {"a": range(4)}, np.array([1.0, 2, 3, 4]), stop="max_depth(1)")
    assert tree.root.test.value == 2.5


def test_a_criterion_may_refuse_sums_that_no_rows_could_give():
    @ta.criterion(statistic=powers)
    def on_whole_counts(splits):
        assert (splits.stats[..., 0] % 1 == 0).all()
        return gap_between_means.score(splits)

    tree = grow(on_whole_counts, {"a": range(4)}, np.array([1.0, 1, 5, 5]), stop="max_depth(1)")
    assert tree.root.test.value == 1.5


@pytest.mark.parametrize("raw", [True, False])
def test_classes_have_a_tolerance_under_raw_rows_or_where_a_pure_branch_is_forbidden(raw):
    seen = []

    @ta.criterion(raw=raw)
    def mine(splits):
        is_pure = (splits.stats == 0).any((1, 2))
        return np.where(is_pure, -np.inf, 1e-9 * ta.criteria.gini.score(splits))

    @ta.stopping.before
    def noting(nodes):
        seen.extend(nodes.tolerance)
        return nodes.depth == 0

    ta.grow({"x": range(6)}, list("abaabb"), ta.cart(criterion=mine, stop=noting))
    assert 1e-26 < seen[0] < 1e-18
