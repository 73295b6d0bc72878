"""Policies that are wrong on purpose, and others that are odd but lawful."""

import itertools

import numpy as np
from attrs import evolve, frozen

import treealgo as ta
from treealgo.contracts import Pruner


def fall_in_gini(splits):
    return ta.criteria.gini.score(splits)


@ta.impurity
def nan_on_an_absent_class(p):
    return -(p * np.log2(p)).sum(-1)


@ta.impurity
def flipped_sign(p):
    return (p * p).sum(-1) - 1


@ta.criterion
def favours_its_place(splits):
    return fall_in_gini(splits) + 1e-3 * np.arange(len(splits))


@ta.criterion
def normalised_over_the_batch(splits):
    return fall_in_gini(splits) / (1 + fall_in_gini(splits).max())


@ta.criterion
def divides_in_place(splits):
    p = splits.stats
    p /= p.sum(-1, keepdims=True)
    return np.abs(p[:, 0] - p[:, 1]).sum(-1)


@ta.criterion
def scribbles_on_the_tables(splits):
    score = fall_in_gini(splits)
    splits.tables[..., 0] += 1
    return score


@ta.criterion(concave=True)
def falsely_concave(splits):
    return splits.weights.min(-1) / splits.weights.sum(-1) + 0.1 * fall_in_gini(splits)


@ta.impurity(concave=True, nonnegative=False)
def concave_for_two_classes(p):
    return -np.log((p**2).sum(-1))


@ta.impurity
def falsely_symmetric(p):
    return p[..., 0] * (1 - p[..., 0])


@ta.criterion
def falsely_nonnegative(splits):
    return fall_in_gini(splits) - 0.01


@ta.criterion
def one_score_for_all(splits):
    return fall_in_gini(splits).max()


@ta.criterion
def raw_without_saying(splits):
    return np.concatenate([(rows.branch == 0).mean(1) for rows in splits.raw()])


@ta.statistic(task="regression")
def above_the_batch_mean(rows):
    return np.stack([rows.y > rows.y.mean(), rows.y <= rows.y.mean()], 1)


@ta.impurity(statistic=above_the_batch_mean)
def statistic_reads_other_rows(p):
    return 1 - (p * p).sum(-1)


@ta.stopping.before
def smaller_than_its_batch(nodes):
    return nodes.rows < nodes.rows.mean()


@ta.stopping.forbids
def answers_with_numbers(splits):
    return splits.rows.min(-1)


@frozen
class at_each_fork(Pruner):
    change: object

    def prune(self, tree, training):
        def changed(node, children):
            return self.change(evolve(node, children=tuple(children))) if children else node

        return evolve(tree, root=ta.fold(tree, changed))


drops_a_branch = at_each_fork(lambda fork: evolve(fork, children=fork.children[:-1]))
swaps_branches = at_each_fork(lambda fork: evolve(fork, children=fork.children[::-1]))
raises_without_recounting = at_each_fork(lambda fork: fork.children[0])
calls_everything_pure = at_each_fork(lambda fork: fork.as_leaf("pure()"))
keeps_a_childs_label = at_each_fork(
    lambda fork: evolve(fork.as_leaf("cut"), prediction=fork.children[0].prediction)
)


@frozen
class holds_out_by_position(Pruner):
    def prune(self, tree, training):
        return tree

    def reserve(self, sample):
        return np.arange(len(sample)) == 1


@frozen
class honest(Pruner):
    needs_rows = True

    def prune(self, tree, training):
        return ta.edits.refit(tree, training.sample)

    def reserve(self, sample):
        return sample.shuffled(0).argsort() % 2 == 1 if len(sample) > 1 else None


_calls = itertools.count()


@ta.selection.selector
def unseeded(offers):
    lots = np.random.default_rng(next(_calls)).random(offers.score.shape)
    return np.where(offers.made.any(1), (lots * offers.made).argmax(1), -1)


@ta.selection.selector
def minds_the_first_class(offers):
    return np.where(offers.nodes.counts[:, 0] > 0, offers.best(), -1)


# Each with the law that it is to be caught by, and the most rows that it takes to show.
BROKEN = {
    "nan on an absent class": (nan_on_an_absent_class, "well_defined", 2),
    "flipped sign": (flipped_sign, "higher_is_better", 2),
    "favours its place": (favours_its_place, "batch_independence", 3),
    "normalised over the batch": (normalised_over_the_batch, "batch_independence", 4),
    "divides in place": (divides_in_place, "batch_untouched", 2),
    "scribbles on the tables": (scribbles_on_the_tables, "batch_untouched", 2),
    "falsely concave": (falsely_concave, "declared_concave", 6),
    "concave for two classes": (concave_for_two_classes, "declared_concave", 3),
    "falsely symmetric": (falsely_symmetric, "declared_symmetric", 4),
    "falsely nonnegative": (falsely_nonnegative, "declared_nonnegative", 6),
    "one score for all": (one_score_for_all, "well_defined", 2),
    "raw without saying": (raw_without_saying, "well_defined", 2),
    "statistic reads other rows": (statistic_reads_other_rows, "brute_force_agreement", 6),
    "smaller than its batch": (smaller_than_its_batch, "batch_independence", 4),
    "answers with numbers": (answers_with_numbers, "well_defined", 2),
    "drops a branch": (drops_a_branch, "partition_completeness", 2),
    "swaps branches": (swaps_branches, "weight_conservation", 2),
    "raises without recounting": (raises_without_recounting, "weight_conservation", 2),
    "calls everything pure": (calls_everything_pure, "purity", 2),
    "keeps a child's label": (keeps_a_childs_label, "predictions", 3),
    "holds out by position": (holds_out_by_position(), "row_order", 4),
    "unseeded": (ta.cart(selector=unseeded), "repeatability", 30),
    "minds the first class": (minds_the_first_class, "relabelled_classes", 4),
}


@ta.criterion(nonnegative=False)
def always_negative(splits):
    return fall_in_gini(splits) - 5


@ta.impurity(symmetric=False)
def second_class_matters_most(p):
    return p[..., 1] * (1 - p[..., 1]) / (0.1 + 0.4 * p[..., 1])


@ta.criterion(symmetric=False, nonnegative=False)
def lift_in_the_last_branch(splits):
    share = splits.stats[..., 1] / splits.stats.sum(-1)
    return share[:, -1] - share[:, 0] if share.shape[1] == 2 else np.full(len(splits), -np.inf)


@ta.criterion
def for_two_branches_only(splits):
    left, right = (splits.stats / splits.stats.sum(-1, keepdims=True)).transpose(1, 0, 2)
    return np.abs(left - right).sum(-1)


@ta.criterion
def for_two_classes_only(splits):
    if splits.stats.shape[-1] > 2:
        raise ta.DataError("Give two classes.")
    return fall_in_gini(splits)


@ta.criterion
def tiny_and_forbidding(splits):
    return np.where(splits.rows.min(-1) < 2, -np.inf, 1e-12 * fall_in_gini(splits))


@ta.statistic(side=["treated"])
def treatment_by_outcome(rows):
    return np.eye(4)[2 * rows.side("treated") + (rows.y > 0)]


@ta.criterion(statistic=treatment_by_outcome, symmetric=False)
def spread_of_uplift(splits):
    cells = splits.stats + 1
    uplift = cells[..., 3] / cells[..., 2:].sum(-1) - cells[..., 1] / cells[..., :2].sum(-1)
    return np.ptp(uplift, axis=1)


@ta.criterion(statistic=ta.criteria.squared_error.statistic, raw=True, nonnegative=False)
def narrowest_ranges(splits):
    return np.array(
        [
            -sum(np.ptp(rows.y[branch == to]) for to in range(branch.max() + 1))
            for rows in splits.raw()
            for branch in rows.branch
        ]
    )


@ta.criterion
def shared_among_bins(splits):
    return fall_in_gini(splits) / splits.bins


@ta.stopping.forbids
def too_many_bins(splits):
    return splits.bins > 3


@ta.stopping.before
def seeded_coin(nodes):
    return (nodes.key % 3 == 0) & (nodes.depth > 1)


@ta.pruning.pruner
def saves_under_two_errors(fork):
    return fork.risk - sum(leaf.risk for leaf in ta.leaves(fork)) < 1.99


@ta.splitters.splitter
def in_thirds(histogram):
    yield np.arange(len(histogram)) * 3 // len(histogram)


@ta.splitters.splitter
def at_zero(histogram):
    if histogram.column.kind == "numeric":
        yield np.array([value > 0 for value in histogram.values])


LAWFUL = {
    "always negative": always_negative,
    "asymmetric": second_class_matters_most,
    "asymmetric in the branches too": lift_in_the_last_branch,
    "for two branches only": for_two_branches_only,
    "for two classes only": for_two_classes_only,
    "tiny and forbidding": tiny_and_forbidding,
    "side column": spread_of_uplift,
    "raw rows": narrowest_ranges,
    "criterion that counts bins": shared_among_bins,
    "rule that counts bins": too_many_bins,
    "seeded stop": seeded_coin,
    "pruner from a function": saves_under_two_errors,
    "pruner that refits on other rows": honest(),
    "intervals": in_thirds,
    "splitter that reads values": at_zero,
    "held out": ta.c45(prune="reduced_error"),
}
