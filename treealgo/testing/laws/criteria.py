"""Laws about what a criterion prefers, and about each property that it declares."""

import numpy as np
from attrs import evolve

from treealgo.arrays import Array, Floats
from treealgo.contracts import Algorithm
from treealgo.contracts.criterion import ask_scores
from treealgo.testing.laws.batches import batches, read_root
from treealgo.testing.laws.law import ROUNDING, close, law, scale
from treealgo.testing.plain.candidates import every_subset, rank
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.views import as_node, as_splits, sorting_keys
from treealgo.testing.table import Table

_MOST_LEVELS = 6


@law
def higher_is_better(algorithm: Algorithm, table: Table) -> None:
    """Parting the targets scores no lower than a split as uneven whose branches are alike.

    It applies where the statistic reads no side column.
    """
    root = read_root(algorithm, table)
    if algorithm.criterion.statistic.side or not root.features:
        return
    # Every row comes twice, so that a part of it can go each way.
    twice = np.tile(root.row, 2)
    alike = np.repeat([0, 1], len(root.row))
    pairs = []
    for value in np.unique(root.y)[1:]:
        high = root.y == value if root.sample.schema.classes else root.y >= value
        for second in (high, ~high):
            share = root.weight[second].sum() / root.weight.sum()
            rows = evolve(root, row=twice, weight=np.outer([1 - share, share], root.weight).ravel())
            pairs.append(_score(rows, [np.tile(second, 2), alike]))
    allowed = [(good, bad) for good, bad in pairs if min(good, bad) > -np.inf]
    margin = ROUNDING * scale(as_node(root))[0]
    if allowed and all(good < bad - margin for good, bad in allowed):
        raise AssertionError(
            f"{algorithm.criterion!r} scores {allowed[0][0]} for a split that parts the targets, "
            f"and {allowed[0][1]} for one that tells nothing. Is its sign flipped?"
        )


@law
def declared_nonnegative(algorithm: Algorithm, table: Table) -> None:
    """A criterion that is `nonnegative` scores at least 0, or -inf."""
    criterion = algorithm.criterion
    if not criterion.nonnegative:
        return
    for splits in map(as_splits, batches(algorithm, table)):
        score = ask_scores(criterion, splits)
        for bad in np.flatnonzero((score < -ROUNDING * scale(splits)) & (score > -np.inf)):
            raise AssertionError(
                f"{criterion!r} scores {score[bad]} for branches that hold\n{splits.stats[bad]}\n"
                "If that is meant, declare nonnegative=False."
            )


@law
def declared_symmetric(algorithm: Algorithm, table: Table) -> None:
    """A criterion that is `symmetric` gives the same scores when the classes change places."""
    criterion = algorithm.criterion
    if not criterion.symmetric or criterion.statistic.task == "regression":
        return
    # Candidates that depend on the classes would not pair up.
    groups = "multiway" if algorithm.categorical.every_level else "one_vs_rest"
    plain = Algorithm(criterion=criterion, missing=algorithm.missing, categorical=groups)
    first, *others = sorted(set(table.y))
    given = [as_splits(each) for each in batches(plain, table)]
    for other in others:
        swap = {first: other, other: first}
        swapped = batches(plain, evolve(table, y=[swap.get(label, label) for label in table.y]))
        for one, two in zip(given, map(as_splits, swapped), strict=True):
            before = ask_scores(criterion, one)
            after = ask_scores(criterion, two)
            for bad in np.flatnonzero(~np.isclose(before, after, ROUNDING, ROUNDING * scale(one))):
                raise AssertionError(
                    f"{criterion!r} scores {before[bad]} for\n{one.stats[bad]}\n"
                    f"and {after[bad]} for\n{two.stats[bad]}\n"
                    "If that is meant, declare symmetric=False."
                )


@law
def declared_concave(algorithm: Algorithm, table: Table) -> None:
    """For a `concave` criterion, no two groups of levels beat the best cut of the sorted levels.

    Any column stands in for levels here, and more than two classes are merged into two.
    """
    criterion = algorithm.criterion
    if not criterion.concave:
        return
    if criterion.statistic.task == "classification":
        labels = sorted(set(table.y))
        table = evolve(table, y=[labels[labels.index(label) % 2] for label in table.y])
    root = read_root(algorithm, table)
    if not root.features:
        return
    columns = {repr(name): root.bin(name) for name in root.features} | {"the row numbers": root.row}
    for name, values in columns.items():
        level = np.unique(values, return_inverse=True)[1] % _MOST_LEVELS
        keys = sorting_keys(root, level)
        if len(keys) < 3 or keys.shape[1] > 1:
            continue
        cuts = [rank(keys[:, 0], 0)[level] >= cut for cut in range(1, len(keys))]
        best = _score(root, [groups[level] for groups in every_subset(len(keys))]).max()
        by_sorting = _score(root, cuts + [~cut for cut in cuts]).max()
        if best > by_sorting and not close(best, by_sorting, scale(as_node(root))[0]):
            raise AssertionError(
                f"Take {name} as levels, so that the rows have {level.tolist()}. {criterion!r} "
                f"scores {best} for the best two groups, and {by_sorting} for the best sorted cut. "
                "Declare concave=False."
            )


def _score(rows: Subset, branches: list[Array]) -> Floats:
    """The scores of made-up splits, which pass for splits of the first feature."""
    name = next(iter(rows.features))
    candidates = [Candidate(rows, name, branch.astype(int)) for branch in branches]
    return ask_scores(rows.algorithm.criterion, as_splits(candidates))
