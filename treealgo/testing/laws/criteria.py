"""Laws about each property that a criterion declares."""

from itertools import cycle

import numpy as np

from treealgo.arrays import Array, Floats
from treealgo.contracts import Algorithm, Criterion, Impurity, Splits
from treealgo.contracts.asking import naming_errors
from treealgo.contracts.criterion import ask_scores
from treealgo.criteria.concavity import class_impurity, spread_proportions
from treealgo.testing.laws.law import ROUNDING, Inapplicable, Misdeclared, close, law, scale
from treealgo.testing.laws.questions import batches, read_root
from treealgo.testing.plain.candidates import every_subset, rank
from treealgo.testing.plain.nodes import as_node
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.views import as_splits, sorting_keys
from treealgo.testing.table import Table, labels_of, relabelled

_MOST_LEVELS = 6
_CHORDS = 500
# The part of its scale by which a score may be off. A formula may work in single precision.
_SLACK = 10 * ROUNDING


@law
def declared_nonnegative(algorithm: Algorithm, table: Table) -> None:
    """A criterion that is `nonnegative` scores at least 0, or -inf."""
    criterion = algorithm.criterion
    if not criterion.nonnegative:
        raise Inapplicable("The criterion is not declared nonnegative.")
    for splits, score in _scored(algorithm, table):
        for bad in np.flatnonzero((score < -_SLACK * scale(splits)) & (score > -np.inf)):
            raise Misdeclared(
                "nonnegative",
                f"{criterion!r} scores {score[bad]} for branches that hold\n{splits.stats[bad]}",
            )


@law
def declared_symmetric(algorithm: Algorithm, table: Table) -> None:
    """A criterion that is `symmetric` gives the same scores when the classes change places."""
    criterion = algorithm.criterion
    require_symmetry(criterion)
    # Candidates that depend on the classes would not pair up.
    groups = "multiway" if algorithm.categorical.every_level else "one_vs_rest"
    plain = Algorithm(criterion=criterion, missing=algorithm.missing, categorical=groups)
    first, *others = labels_of(table)
    given = _scored(plain, table)
    for other in others:
        swapped = _scored(plain, relabelled(table, {first: other, other: first}))
        for (one, before), (two, after) in zip(given, swapped, strict=True):
            for bad in np.flatnonzero(~np.isclose(before, after, _SLACK, _SLACK * scale(one))):
                detail = (
                    f"{criterion!r} scores {before[bad]} for\n{one.stats[bad]}\n"
                    f"and {after[bad]} for\n{two.stats[bad]}"
                )
                if other == others[0]:
                    raise Misdeclared("symmetric", detail)
                raise AssertionError(
                    f"{detail}\nThe first two classes can change places. Does it read only those? "
                    "A formula for two classes must raise `DataError` where there are more."
                )


@law
def declared_concave(algorithm: Algorithm, table: Table) -> None:
    """For a `concave` criterion, no two groups of levels beat the best cut of the sorted levels.

    Any column stands in for levels here, and more than two classes are merged into two. An
    impurity of classes must also be a concave function, for as many classes as the table has.
    """
    criterion = algorithm.criterion
    if not criterion.concave:
        raise Inapplicable("The criterion is not declared concave.")
    if criterion.statistic.task == "classification":
        labels = labels_of(table)
        if len(labels) > 1 and (impurity := class_impurity(criterion)) is not None:
            _require_concavity(impurity, len(labels))
        table = relabelled(table, dict(zip(labels, cycle(labels[:2]))))
    root = read_root(algorithm, table)
    if not root.algorithm.criterion.concave:
        raise Inapplicable("Its mean over several targets is not concave.")
    if not root.features:
        raise Inapplicable("The table has no feature.")
    columns = {repr(name): root.bin(name) for name in root.features} | {"the row numbers": root.row}
    if len(root.row) < 3 or sorting_keys(root, root.row).shape[1] > 1:
        raise Inapplicable("It needs three levels, and a statistic that sorts them in one way.")
    for name, values in columns.items():
        level = np.unique(values, return_inverse=True)[1] % _MOST_LEVELS
        keys = sorting_keys(root, level)
        if len(keys) < 3:
            continue
        cuts = [rank(keys[:, 0], 0)[level] >= cut for cut in range(1, len(keys))]
        best = _score(root, [groups[level] for groups in every_subset(len(keys))]).max()
        by_sorting = _score(root, cuts + [~cut for cut in cuts]).max()
        if best > by_sorting and not close(best, by_sorting, scale(as_node(root))[0]):
            raise Misdeclared(
                "concave",
                f"Take {name} as levels, so that the rows have {level.tolist()}. {criterion!r} "
                f"scores {best} for the best two groups, and {by_sorting} for the best sorted cut.",
            )


def _require_concavity(impurity: Impurity, classes: int) -> None:
    """Halfway along a chord, long or short, the impurity is at least the mean of its ends."""
    one = spread_proportions(classes, _CHORDS)
    random = np.random.default_rng(0)
    lengths = 0.01 ** random.random((_CHORDS, 1))
    other = one + lengths * (random.permutation(one) - one)
    with naming_errors(impurity), np.errstate(all="ignore"):
        values = impurity.of_means(np.stack([one, (one + other) / 2, other], 1))
    shortfall = np.nan_to_num(values[:, ::2].mean(1) - values[:, 1])
    worst = shortfall.argmax()
    if shortfall[worst] > _SLACK * np.abs(np.nan_to_num(values)).max():
        low, middle, high = values[worst]
        raise Misdeclared(
            "concave",
            f"{impurity!r} is {low:.6g} at {one[worst].round(4)} and {high:.6g} at "
            f"{other[worst].round(4)}, but only {middle:.6g} halfway between them.",
        )


def require_symmetry(criterion: Criterion) -> None:
    """Skip a law about the order of the classes, unless that order should not matter."""
    if criterion.statistic.task == "regression":
        raise Inapplicable("A regression has no classes.")
    if not criterion.symmetric:
        raise Inapplicable("The criterion is not declared symmetric.")


def _scored(algorithm: Algorithm, table: Table) -> list[tuple[Splits, Floats]]:
    """Some batches of a table's candidates, and their scores."""
    found = batches(algorithm, table)
    criterion = found[0][0].rows.algorithm.criterion
    return [(splits, ask_scores(criterion, splits)) for splits in map(as_splits, found)]


def _score(rows: Subset, branches: list[Array]) -> Floats:
    """The scores of made-up splits, which pass for splits of the first feature."""
    name = next(iter(rows.features))
    candidates = [Candidate(rows, name, branch.astype(int)) for branch in branches]
    return ask_scores(rows.algorithm.criterion, as_splits(candidates))
