"""Laws that a sound formula obeys whatever it declares. Each tries splits of a `Population`."""

from itertools import combinations

import numpy as np

from treealgo.arrays import Floats, Ints
from treealgo.contracts import Algorithm
from treealgo.contracts.criterion import ask_scores
from treealgo.testing.laws.law import Inapplicable, law
from treealgo.testing.laws.population import Population
from treealgo.testing.laws.questions import batches
from treealgo.testing.plain.views import as_splits
from treealgo.testing.table import Table

# A change in a score of less than this part of another is put down to a penalty.
_SLIGHT = 0.1
# A weight so near to 1 that it changes nothing but the rounding.
_NEARLY_ONE = 1 + 3e-13
_WIDE = 4
_INDIFFERENT = "The score does not follow what the branches hold."


@law
def some_split_allowed(algorithm: Algorithm, table: Table) -> None:
    """The criterion does not forbid every split, both of a table and of a large made-up node."""
    for candidates in batches(algorithm, table):
        criterion = candidates[0].rows.algorithm.criterion
        if (ask_scores(criterion, as_splits(candidates)) > -np.inf).any():
            return
    node = Population.of(algorithm, table)
    try:
        node.score([node.parted(branch) for branch in (node.even, *node.tilted)])
    except Inapplicable:
        raise AssertionError(
            f"{algorithm.criterion!r} scores -inf for them all, so no tree would grow. Is a "
            "condition the wrong way round? If it needs other data, give such `tables`."
        ) from None


@law
def scores_vary(algorithm: Algorithm, table: Table) -> None:
    """The splits of one node do not all get the same score."""
    node = Population.of(algorithm, table)
    pure = [2 * node.even * (branch > node.even) for branch in node.tilted]
    firsts = [node.even, node.even // 5, *node.tilted, *(each for each in pure if each.any())]
    splits = [node.parted(first) for first in firsts]
    scores = node.score(splits)
    if np.isfinite(scores).sum() < 3:
        raise Inapplicable("The criterion forbids nearly every split that it tries.")
    # A formula that cancels to nothing leaves rounding, which its own scale takes for a score.
    rounding = _largest(np.abs(node.score(splits, _NEARLY_ONE) - scores))
    if np.nanmax(scores) - np.nanmin(scores) <= max(node.margin, 10 * rounding):
        raise AssertionError(
            f"{algorithm.criterion!r} scores {np.nanmax(scores):.6g} for good and useless splits "
            "alike, of any sizes. Does it read the branches, and reduce the right axis?"
        )


@law
def higher_is_better(algorithm: Algorithm, table: Table) -> None:
    """Splits that part the targets score higher than one whose branches are alike.

    A criterion that does not heed the target is held to splits that part its side columns.
    """
    node = Population.of(algorithm, table)
    _, rises = _heeded(node)
    if _largest(rises) < _SLIGHT * _largest(-rises):
        raise AssertionError(
            f"{algorithm.criterion!r} scores a good split {_largest(-rises):.6g} lower than one "
            "that tells nothing. Is its sign flipped?"
        )


@law
def parent_term(algorithm: Algorithm, table: Table) -> None:
    """A score measures what a split gains over its node, and not how good the branches are.

    With no term for the node, a split into A and B scores between one into A and A and one into B
    and B. A criterion that rates just its best branch scores the higher of those, and passes.
    """
    node = Population.of(algorithm, table)
    branches, rises = _heeded(node)
    pairs = [[branch, node.even] for branch in branches] + list(map(node.parted, branches))
    mixed = node.score(pairs)
    alike = node.score([[branch, branch] for pair in pairs for branch in pair]).reshape(-1, 2)
    low = alike.min(1)
    high = alike.max(1)
    slack = _SLIGHT * max(_largest(high - low), _largest(np.abs(rises))) + node.margin
    is_between = max(_largest(mixed - high), _largest(low - mixed)) <= slack
    if is_between and _largest(high - mixed) > slack:
        worst = np.nanargmax(high - mixed)
        raise AssertionError(
            f"{algorithm.criterion!r} scores {low[worst]:.6g} at one node and {high[worst]:.6g} at "
            "another for splits that tell nothing, and a split that parts those two kinds of rows "
            f"scores only {mixed[worst]:.6g}. Is the node's own term missing? Rules such as "
            "`min_gain`, leaf budgets and missing values that are set aside all need it."
        )


@law
def every_branch_counts(algorithm: Algorithm, table: Table) -> None:
    """A score reads all the branches of a split, if there are more than two."""
    if all(some[0].branches == 2 for some in batches(algorithm, table)):
        raise Inapplicable("No candidate has more than two branches.")
    node = Population.of(algorithm, table)
    moves = {}
    for pair in combinations(range(_WIDE), 2):
        # Rows move between this pair alone, so the node and the other branches stay as they are.
        halves = [dict(zip(pair, node.parted(each), strict=True)) for each in node.tilted]
        splits = [[half.get(to, node.even) for to in range(_WIDE)] for half in ({}, *halves)]
        scores = node.score(splits)
        moves[pair] = _largest(np.abs(scores - scores[0]))
    # A penalty may read the branches that the gain overlooks.
    least = _SLIGHT / _WIDE * max(moves.values()) + node.margin
    heeded = [pair for pair, move in moves.items() if move > least]
    ignored = [pair for pair in moves if pair not in heeded]
    if not heeded:
        raise Inapplicable(_INDIFFERENT)
    if ignored:
        raise AssertionError(
            f"Of {_WIDE} branches, {algorithm.criterion!r} heeds how rows divide between the pair "
            f"{heeded[0]}, and not between the pair {ignored[0]}. Reduce over the whole branch "
            "axis. A formula for two branches must score -inf where there are more."
        )


@law
def weights_not_rows(algorithm: Algorithm, table: Table) -> None:
    """In a large node, a row scores about the same as four copies with a quarter of its weight."""
    node = Population.of(algorithm, table)
    firsts = [node.even, *node.tilted]
    whole = node.score([[first, 2 * node.even] for first in firsts])
    quartered = node.score([[first, 8 * node.even] for first in firsts], [1, 1 / 4])
    change = np.abs(quartered - whole)
    if _largest(change) > _SLIGHT * _largest(np.abs(whole - whole[0])) + node.margin:
        worst = np.nanargmax(change)
        raise AssertionError(
            f"{algorithm.criterion!r} scores {whole[worst]:.6g} for a split, and "
            f"{quartered[worst]:.6g} when one branch has the same sums and weight in four times "
            "the rows. Does it read `splits.rows` where `splits.weights` is meant?"
        )


@law
def _never_worse_than_nothing(algorithm: Algorithm, table: Table) -> None:
    """No uneven split that parts the targets scores lower than one whose branches are alike.

    Some sound criteria break this, so it is no law of theirs. It is evidence that a negative score
    comes from a penalty, and not from branches that are weighed wrongly.
    """
    node = Population.of(algorithm, table)
    mixtures = [node.even + 4 * branch for branch in node.by_target]
    parted = node.score([[5 * node.even, 20 * branch] for branch in node.by_target])
    rise = parted - node.score([[mixture, 4 * mixture] for mixture in mixtures])
    if _largest(-rise) > _SLIGHT * _largest(rise) + node.margin:
        raise AssertionError(f"{algorithm.criterion!r} loses {_largest(-rise):.6g} by one.")


def _heeded(node: Population) -> tuple[list[Ints], Floats]:
    """The tilted branches that the score follows, and what it gains by parting each from the rest.

    The target comes first, because a criterion may penalise a split that parts a side column.
    """
    for branches in node.by_target, node.by_side:
        scores = node.score([node.parted(branch) for branch in (node.even, *branches)])
        rises = scores[1:] - scores[0]
        if _largest(np.abs(rises)) > node.margin:
            return branches, rises
    raise Inapplicable(_INDIFFERENT)


def _largest(changes: Floats) -> float:
    """The largest of some changes that are not NaN, and at least 0."""
    return float(np.nanmax(changes, initial=0))
