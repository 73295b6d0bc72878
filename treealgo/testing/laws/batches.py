"""Laws about the answers that a criterion and the stopping rules give to a batch."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from toolz import groupby

from treealgo.arrays import Array
from treealgo.contracts import Algorithm, Nodes, Splits
from treealgo.contracts.algorithm import stop_of
from treealgo.contracts.asking import ask
from treealgo.contracts.criterion import ask_scores
from treealgo.contracts.stop import acts, alternatives
from treealgo.errors import PolicyError
from treealgo.model.targets import by_target
from treealgo.testing.laws.law import Inapplicable, close, law, scale
from treealgo.testing.plain.candidates import list_candidates
from treealgo.testing.plain.nodes import as_nodes
from treealgo.testing.plain.rows import Candidate, Subset
from treealgo.testing.plain.views import as_splits
from treealgo.testing.table import Table

# About this many members of a batch are also asked about alone.
_ALONE = 4


@law
def batch_untouched(algorithm: Algorithm, table: Table) -> None:
    """A criterion or a stopping rule does not write to what it is shown."""
    try:
        for _, question, batch in _questions(algorithm, table):
            question(batch)  # Every array in a batch is read-only.
    except PolicyError as error:
        if "read-only" in str(error):  # Any other error is for `well_defined` to report.
            raise


@law
def well_defined(algorithm: Algorithm, table: Table) -> None:
    """There is one answer for each candidate or node, and never NaN, even if a class is absent."""
    for policy, question, batch in _questions(algorithm, table):
        answer = question(batch)
        if answer.shape != (len(batch),) or np.isnan(answer).any():
            raise AssertionError(f"{policy!r} answered {answer} to a batch of {len(batch)}.")


@law
def batch_independence(algorithm: Algorithm, table: Table) -> None:
    """The answer for a candidate or a node does not depend on the others, or on its place."""
    for policy, question, batch in _questions(algorithm, table):
        together = question(batch)
        backwards = np.arange(len(batch))[::-1]
        alone = backwards[:: len(batch) // _ALONE + 1, None]
        for some in (backwards, *alone):
            part = batch.take(some)
            apart = question(part)
            if not close(apart, together[some], scale(part)):
                raise AssertionError(
                    f"{policy!r} answered {together[some]} for numbers {some} of a batch of "
                    f"{len(batch)}, and {apart} when it was shown just those, in that order."
                )


def read_root(algorithm: Algorithm, table: Table) -> Subset:
    return Subset.read(algorithm, table.X, table.y, table.weights, table.kinds)


def some_nodes(root: Subset) -> list[Subset]:
    """The root, and two made-up children: the rows unlike the first, and every other row."""
    if not root.features:
        raise Inapplicable("The table has no feature.")
    first_target = by_target(root.y)[0]
    shares = [first_target != first_target[0], root.row % 2 == 0]
    return [root, *root.children(next(iter(root.features)), shares)]


def batches(algorithm: Algorithm, table: Table) -> list[list[Candidate]]:
    """The candidates of the root and of some parts of it, by depth and by number of branches."""
    candidates = [
        candidate
        for rows in some_nodes(read_root(algorithm, table))
        if (rows.y != rows.y[:1]).any()
        for name in rows.features
        for candidate in list_candidates(rows, name)
    ]
    if not candidates:
        raise Inapplicable("No feature of the table can be split.")
    return list(groupby(lambda each: (len(each.rows.path), each.branches), candidates).values())


def _questions(
    algorithm: Algorithm, table: Table
) -> Iterator[tuple[Any, Callable[[Any], Array], Nodes | Splits]]:
    """Each policy, a function that asks it, and a batch to ask about."""
    for candidates in batches(algorithm, table):
        working = candidates[0].rows.algorithm
        criterion = working.criterion
        splits = as_splits(candidates)
        yield criterion, partial(ask_scores, criterion), splits
        for rule in alternatives(stop_of(working)):
            if acts(rule, "before"):
                nodes = as_nodes(list(dict.fromkeys(each.rows for each in candidates)))
                yield rule, partial(ask, rule.before, dtype=bool), nodes
            if acts(rule, "forbids"):
                yield rule, partial(ask, rule.forbids, dtype=bool), splits
            if acts(rule, "after") or acts(rule, "budget"):
                score = ask_scores(criterion, splits)
                winners = as_splits(
                    candidates, score=score, gain=ask_scores(criterion.gain, splits)
                )
                if len(allowed := np.flatnonzero(score > -np.inf)):
                    yield rule, partial(ask, rule.budget, dtype=float), winners.take(allowed)
