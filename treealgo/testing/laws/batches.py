"""Laws about the answers that a criterion and the stopping rules give to a batch."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from attrs import astuple, evolve
from toolz import groupby

from treealgo.arrays import Array
from treealgo.contracts import Algorithm, Nodes, Plans, Splits, Stop
from treealgo.contracts.criterion import scores
from treealgo.contracts.policy import blaming
from treealgo.contracts.stop import verdicts
from treealgo.errors import PolicyError
from treealgo.rounding import TIE
from treealgo.testing.laws.law import close, law
from treealgo.testing.plain.candidates import candidates
from treealgo.testing.plain.rows import Subset, as_splits
from treealgo.testing.table import Table

_ALONE = 4


@law
def batch_untouched(algorithm: Algorithm, table: Table) -> None:
    """A criterion or a stopping rule does not write to what it is shown."""
    try:
        for policy, ask, batch in _questions(algorithm, table):
            before = [array.copy() for array in _arrays(batch)]
            ask(batch)
            for old, new in zip(before, _arrays(batch), strict=True):
                if not np.array_equal(old, new, equal_nan=True):
                    raise AssertionError(f"{policy!r} changed\n{old}\ninto\n{new}")
    except PolicyError as error:
        if "read-only" in str(error):  # Any other error is for `well_defined` to report.
            raise


@law
def well_defined(algorithm: Algorithm, table: Table) -> None:
    """There is one answer for each candidate or node, and never NaN, even if a class is absent."""
    for policy, ask, batch in _questions(algorithm, table):
        if (answer := ask(batch)).shape != (len(batch),) or np.isnan(answer).any():
            raise AssertionError(f"{policy!r} answered {answer} to a batch of {len(batch)}.")


@law
def batch_independence(algorithm: Algorithm, table: Table) -> None:
    """The answer for a candidate or a node does not depend on the others, or on its place."""
    for policy, ask, batch in _questions(algorithm, table):
        together, each = ask(batch), np.arange(len(batch))
        for some in (each[::-1], *each[:: -(len(each) // _ALONE + 1), None]):
            part = batch.take(some)
            if not close(apart := ask(part), together[some], scale(part)):
                raise AssertionError(
                    f"{policy!r} answered {together[some]} for numbers {some} of a batch of "
                    f"{len(batch)}, and {apart} when it was shown just those, in that order."
                )


def whole(algorithm: Algorithm, table: Table) -> Subset:
    return Subset.read(algorithm, table.X, table.y, table.weights, table.kinds)


def batches(algorithm: Algorithm, table: Table) -> list[Splits]:
    """The candidates of the root and of some parts of it, such as the rows without one class."""
    root = whole(algorithm, table)
    parts = [root.child(0, root.y != root.y[0]), root.child(1, np.arange(len(root.y)) % 2 == 0)]
    searches: list[tuple[Subset, Plans]] = [
        (rows, plans)
        for rows in (root, *parts)
        if len(set(rows.y.tolist())) > 1
        for feature in rows.varying()
        for plans in candidates(rows, feature)
    ]
    return list(map(as_splits, groupby(lambda search: search[1].branches[0], searches).values()))


def scale(batch: Nodes | Splits) -> Array:
    """The size of a good score, for judging rounding."""
    return np.where(batch.tolerance > 0, batch.tolerance / TIE, 1e-3)


def _questions(
    algorithm: Algorithm, table: Table
) -> Iterator[tuple[Any, Callable[[Any], Array], Nodes | Splits]]:
    """Each policy, a function that asks it, and a batch to ask about."""
    criterion = algorithm.criterion
    for splits in batches(algorithm, table):
        yield criterion, partial(scores, criterion), splits
        for rule in algorithm.stop.alternatives:
            if rule.acts("before"):
                yield rule, partial(verdicts, rule, "before"), splits.pairs.nodes
            if rule.acts("forbids"):
                yield rule, partial(verdicts, rule, "forbids"), splits
            if rule.acts("after"):
                score, gain = scores(criterion, splits), scores(criterion.gain, splits)
                if len(allowed := np.flatnonzero(score > -np.inf)):
                    winners = evolve(splits, score=score, gain=gain).take(allowed)
                    yield rule, partial(_budget, rule), winners


def _budget(rule: Stop, splits: Splits) -> Array:
    with blaming(rule):
        return np.asarray(rule.budget(splits), float)


def _arrays(batch: Nodes | Splits) -> list[Array]:
    holders = (batch,) if isinstance(batch, Nodes) else (batch, batch.pairs, batch.pairs.nodes)
    held = [each for holder in holders for each in astuple(holder, recurse=False)]
    return [each for each in held if isinstance(each, np.ndarray)]
